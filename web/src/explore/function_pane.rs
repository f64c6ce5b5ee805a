//! The selected function: its timeline, the sentence for the PC, its table and its bytes.

use std::rc::Rc;

use unwind_protocol::explore::{FunctionView, Locate, ShowFunction};
use unwind_protocol::{brief, printable};
use yew::prelude::*;

use super::bytes::BytesPanel;
use super::pointer::Pointer;
use super::table::RuleTable;
use super::timeline::TimelineChart;
use crate::check::{FunctionFindings, Verdict, use_overlay};
use crate::playground::OpenInPlayground;
use crate::share::ExportMenu;
use crate::state::{Action, use_app};
use crate::ui::{ProblemNote, Words, scoped};
use crate::worker::{Pace, use_query, use_query_ahead};

#[derive(Properties, PartialEq)]
pub struct FunctionPaneProps {
    /// For a lesson in which the user is to find the bug.
    #[prop_or_default]
    pub hides_checker: bool,
}

/// Shows the selection of the workspace in use. It fills the height of its parent.
#[component]
pub fn FunctionPane(props: &FunctionPaneProps) -> Html {
    let shows_checker = !props.hides_checker;
    let app = use_app();
    let workspace = app.workspace();
    let layout = app.layout;
    let locate = |selection| Some(Locate { program: workspace.program_id()?, selection, layout });
    let likely = workspace.neighbours().into_iter().filter_map(locate).collect();
    let point = use_query_ahead(Pace::Now, workspace.selection.and_then(locate), likely);
    let subject = point.value.as_ref().map(|point| point.subject);
    let view = use_query(subject.map(|subject| ShowFunction { subject, layout }));
    let overlay = use_overlay().filter(|_| shows_checker);
    let set_subject = app.callback(Action::SetSubject);
    use_effect_with((subject, workspace.subject), move |&(found, known)| {
        if let Some(subject) = found.filter(|_| found != known) {
            set_subject.emit(subject);
        }
    });
    let set_function = app.callback(Action::SetFunction);
    let drawn = view.value.clone().filter(|_| view.fresh);
    use_effect_with(drawn.as_ref().map(|view| (view.subject, layout)), move |_| {
        drawn.into_iter().for_each(|view| set_function.emit(view));
    });

    if let Some(problem) = point.problem.or(view.problem) {
        return html! { <div class="function-pane"><ProblemNote {problem} /></div> };
    }
    let (Some(point), Some(view), Some(pc)) = (point.value, view.value, workspace.pc()) else {
        return Html::default();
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
            if view.subject.entry.is_some() || overlay.is_some() {
                <TimelineChart
                    view={view.clone()}
                    {overlay}
                    {pc}
                    point={point.clone()}
                    on_move={app.callback(Action::Scrub)}
                />
            }
            <p class="sentence" data-testid="sentence" aria-live="polite">
                <Words text={point.sentence.clone()} />
            </p>
            if shows_checker {
                <FunctionFindings />
            }
            <Details {view} />
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct ViewProps {
    view: Rc<FunctionView>,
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
                <div class="actions"><OpenInPlayground /><ExportMenu function={name.clone()} /></div>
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

/// The table and the bytes, which light each other up.
#[component]
fn Details(ViewProps { view }: &ViewProps) -> Html {
    let app = use_app();
    let pointer = use_state_eq(Pointer::default);
    let setter = pointer.setter();
    let on_point = use_callback((), move |pointer, ()| setter.set(pointer));
    let on_go = use_memo((), |()| app.callback(Action::GoTo));
    let line = app.workspace().pc().and_then(|pc| view.line_at(pc));
    let row = app.workspace().pc().and_then(|pc| view.row_start(pc));
    html! {
        <>
            if !view.stops.is_empty() {
                <RuleTable
                    view={view.clone()}
                    {line}
                    pointer={*pointer}
                    on_point={on_point.clone()}
                    on_go={(*on_go).clone()}
                />
            }
            if !view.parts.is_empty() {
                <BytesPanel
                    view={view.clone()}
                    row={row.unwrap_or(view.subject.start)}
                    pointer={*pointer}
                    {on_point}
                    on_go={(*on_go).clone()}
                />
            }
        </>
    }
}
