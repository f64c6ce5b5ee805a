//! The stack's column, from top to bottom.

use std::rc::Rc;

use unwind_protocol::scenario::Method;
use unwind_protocol::stack::{StackView, WriteBacktrace};
use yew::platform::spawn_local;
use yew::prelude::*;

use super::compare::MethodComparison;
use super::drawers::Drawers;
use super::field::Entries;
use super::frames::FrameList;
use super::run::{RunBar, calls_made};
use super::source::SourceBar;
use super::steps::Stepper;
use super::throw::{ThrowPanel, ThrowToggle};
use super::words::WordList;
use crate::app::{on, page, send, use_app};
use crate::browser::dom::value_of;
use crate::state::intent::{Intent, Move, StackChange};
use crate::state::mode::Mode;
use crate::state::picks::{Extra, Pick};
use crate::state::workspace::Workspace;
use crate::ui::{ProblemNote, use_chosen, use_copier};
use crate::worker::ask;

#[component]
pub fn StackPanel() -> Html {
    let app = use_app();
    let (workspace, walk) = (app.workspace(), &app.workspace().walk);
    let problems = walk.view.iter().flat_map(|view| &view.source.problems);
    let problems = walk.problem.iter().chain(problems).cloned();

    // A lesson may need words at the bottom of a frame that is taller than the list.
    let step = app.course.opened.as_ref().filter(|_| app.mode == Mode::Lessons);
    let from_bottom = step.is_some_and(|step| step.field("reveal").is_some());
    html! {
        <ContextProvider<Entries> context={Entries::of(workspace)}>
            <div class="stack-panel">
                <SourceBar />
                if workspace.has_stack() {
                    <RunBar />
                }
                // A list of its own, so that the paste box above stays mounted as problems come and go.
                for problem in problems {
                    <ProblemNote {problem} />
                }
                if let Some(view) = &walk.view {
                    { unwound(workspace, view, from_bottom) }
                } else if !walk.is_fresh && workspace.has_stack() {
                    <p class="dim" role="status">{ "Unwinding…" }</p>
                }
            </div>
        </ContextProvider<Entries>>
    }
}

fn unwound(workspace: &Workspace, view: &Rc<StackView>, from_bottom: bool) -> Html {
    let (picks, frame) = (&workspace.picks, view.selected);
    let toggle = |label: &'static str, extra: Extra, is_on: bool| {
        let next = if is_on { Extra::Nothing } else { extra };
        let onclick = on(move |_| Intent::Pick(Pick::Extra(frame, next)));
        html! {
            <button type="button" class="link" aria-pressed={is_on.to_string()} {onclick}>
                { label }
            </button>
        }
    };

    let step = match picks.extra {
        Extra::Steps(step) => Some(step.min(view.steps.len().saturating_sub(1))),
        _ => None,
    };
    let lit = picks.variable.or_else(|| view.steps.get(step?)?.slot);
    let is_comparing = picks.extra == Extra::Comparison;
    html! {
        <>
            <WordList view={view.clone()} {lit} {from_bottom} />
            { view.run.as_ref().map(calls_made).unwrap_or_default() }
            <div class="stack-heading">
                <h2 class="panel-title">{ "Unwinding" }</h2>
                <div class="stack-links">
                    <MethodChooser methods={view.methods.clone()} chosen={workspace.stack.scenario().method} />
                    { toggle("step by step", Extra::Steps(0), step.is_some()) }
                    { toggle("side by side", Extra::Comparison, is_comparing) }
                    <ThrowToggle />
                </div>
            </div>
            if let Some(step) = step {
                <Stepper view={view.clone()} {step} />
            }
            if is_comparing {
                <MethodComparison />
            }
            <ThrowPanel />
            <FrameList view={view.clone()} />
            if workspace.stack.given().is_some() && view.frame_count > 0 {
                <CopyBacktrace />
            }
            { way_back(workspace, frame).unwrap_or_default() }
            <Drawers view={view.clone()} open={picks.drawer} is_example={workspace.stack.given().is_none()} />
        </>
    }
}

#[derive(Properties, PartialEq)]
struct MethodChooserProps {
    methods: Vec<(Method, String)>,
    chosen: Method,
}

#[component]
fn MethodChooser(props: &MethodChooserProps) -> Html {
    let node = use_chosen(props.chosen.key().to_owned());
    let method = |event: Event| Method::from_key(&value_of(&event)).unwrap_or_default();
    let onchange = on(move |event| Intent::Stack(StackChange::SetMethod(method(event))));
    html! {
        <select ref={node} class="quiet" aria-label="Method of unwinding" {onchange}>
            for (method, title) in &props.methods {
                <option value={method.key()}>{ title }</option>
            }
        </select>
    }
}

#[component]
fn CopyBacktrace() -> Html {
    let (copy, status) = use_copier();
    let onclick = move |_| {
        let (copy, setting) = (copy.clone(), page().workspace().stack_setting());
        spawn_local(async move {
            match ask(WriteBacktrace { setting }).await {
                Ok(text) => copy.emit(text),
                Err(problem) => send(Intent::Notify(problem)),
            }
        });
    };
    html! {
        <div class="stack-links stack-copy">
            <button type="button" class="link" data-testid="copy-backtrace" {onclick}>{ "Copy the backtrace" }</button>
            { status }
        </div>
    }
}

/// A real stack stays where it is while the user looks at other code.
fn way_back(workspace: &Workspace, frame: usize) -> Option<Html> {
    let (program, pc) = workspace.frame_code().filter(|_| workspace.stack.given().is_some())?;
    let is_away = !workspace.is_on_line_of(program, pc) && !workspace.is_busy();
    is_away.then(|| {
        html! {
            <p class="dim">
                { "The table is at another place than this stack. " }
                <button type="button" class="link" onclick={on(|_| Intent::Go(Move::ToFrame))}>
                    { format!("Go to frame {frame}") }
                </button>
            </p>
        }
    })
}
