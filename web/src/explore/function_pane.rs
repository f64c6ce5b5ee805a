//! The selected function: its timeline, the sentence for the PC, its table and its bytes.

use std::rc::Rc;

use unwind_protocol::explore::{FunctionView, Layout};
use unwind_protocol::{brief, printable};
use yew::prelude::*;

use super::bytes::BytesPanel;
use super::pending::Pending;
use super::pointer::Pointer;
use super::table::RuleTable;
use super::timeline::TimelineChart;
use crate::app::{on, use_app};
use crate::check::{FunctionFindings, Verdict, use_overlay};
use crate::share::ExportMenu;
use crate::state::intent::Intent;
use crate::state::mode::Desk;
use crate::state::workspace::Code;
use crate::ui::{ProblemNote, Words, scoped, use_ink};

#[derive(Properties, PartialEq)]
pub struct FunctionPaneProps {
    /// For a lesson in which the user is to find the bug.
    #[prop_or_default]
    pub hides_checker: bool,
    /// For a lesson about the bytes.
    #[prop_or_default]
    pub shows_encoding: bool,
}

/// Shows the selection of the workspace in use. It fills the height of its parent.
#[component]
pub fn FunctionPane(props: &FunctionPaneProps) -> Html {
    let shows_checker = !props.hides_checker;
    let app = use_app();
    let workspace = app.workspace();
    let truth = use_overlay().filter(|_| shows_checker);

    let (view, point, pc) = match workspace.code.clone().zip(workspace.pc()) {
        Some((Ok(Code { function, point, .. }), pc)) => (function, point, pc),
        Some((Err(problem), _)) => {
            return html! { <div class="function-pane"><ProblemNote {problem} /></div> };
        }
        None => return Html::default(),
    };
    let wanted = workspace.selection.and_then(|selection| selection.format);
    let missing =
        wanted.filter(|format| !view.formats.is_empty() && !view.formats.contains(format));
    html! {
        <section class="function-pane" aria-label="Function">
            <Heading view={view.clone()} {shows_checker} />
            if let Some(format) = missing {
                <p class="note">
                    { format!("{} does not cover this code.", format.section_name()) }
                </p>
            }
            if view.subject.entry.is_some() || !view.timeline.depth.steps.is_empty() {
                <TimelineChart
                    view={view.clone()}
                    {truth}
                    {shows_checker}
                    {pc}
                    point={point.clone()}
                />
            }
            <p class="sentence" data-testid="sentence" aria-live="polite">
                <Words text={point.sentence.clone()} />
            </p>
            if shows_checker {
                <FunctionFindings />
            }
            <Details shows_encoding={props.shows_encoding} />
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct DetailsProps {
    shows_encoding: bool,
}

#[derive(Properties, PartialEq)]
struct HeadingProps {
    view: Rc<FunctionView>,
    shows_checker: bool,
}

#[component]
fn Heading(HeadingProps { view, shows_checker }: &HeadingProps) -> Html {
    let name = printable(&view.name).into_owned();
    html! {
        <>
            <header class="function-heading">
                <h2 class="scoped" title={name.clone()} data-testid="function-name">{ scoped(&brief(&name)) }</h2>
                <p class="summary">
                    <Words text={view.summary.clone()} />
                    if *shows_checker {
                        <Verdict />
                    }
                </p>
                <div class="actions"><SourceSwitch /><OpenInPlayground /><ExportMenu function={name.clone()} /></div>
            </header>
            for problem in &view.problems {
                <ProblemNote problem={problem.clone()} />
            }
            for note in &view.notes {
                <p class="note"><Words text={note.clone()} /></p>
            }
        </>
    }
}

#[component]
fn SourceSwitch() -> Html {
    let app = use_app();
    let toggled = Layout { hides_source: !app.layout.hides_source, ..app.layout };
    html! {
        if app.workspace().program.as_ref().is_some_and(|program| program.has_lines) {
            <button type="button" class="link" data-testid="source-switch" onclick={on(move |_| Intent::SetLayout(toggled))}>
                { if app.layout.hides_source { "Show source" } else { "Hide source" } }
            </button>
        }
    }
}

/// Turns the function on show into source.
#[component]
fn OpenInPlayground() -> Html {
    let app = use_app();
    let has_assembler = app.workspace().program.as_ref().is_some_and(|it| it.target.is_some());
    if !has_assembler || app.mode.desk().editor().is_some() {
        return Html::default();
    }
    html! {
        if app.workspace_at(Desk::Playground).is_transcribing() {
            <Pending what="Starting the assembler…" />
        } else {
            <button type="button" class="link" data-testid="open-in-playground" onclick={on(|_| Intent::OpenInPlayground)}>
                { "Open in playground" }
            </button>
        }
    }
}

/// The table and the bytes, which light each other up.
#[component]
fn Details(props: &DetailsProps) -> Html {
    let (app, on_go) = (use_app(), use_ink().go_to);
    let pointer = use_state_eq(Pointer::default);
    let setter = pointer.setter();
    let on_point = use_callback((), move |pointer, ()| setter.set(pointer));
    let Some(view) = app.workspace().function() else { return Html::default() };
    let row = app.workspace().pc().and_then(|pc| view.row_start(pc));
    html! {
        <>
            if !view.stops.is_empty() {
                <RuleTable view={view.clone()} line={app.workspace().pc().and_then(|pc| view.line_at(pc))}
                    pointer={*pointer} on_point={on_point.clone()} on_go={on_go.clone()} />
            }
            if !view.parts.is_empty() {
                <BytesPanel
                    view={view.clone()}
                    row={row.unwrap_or(view.subject.start)}
                    pointer={*pointer}
                    {on_point}
                    {on_go}
                    starts_open={props.shows_encoding}
                />
            }
        </>
    }
}
