//! One function in two builds, side by side.

use std::rc::Rc;

use unwind_protocol::check::{CheckFunction, FunctionChange};
use unwind_protocol::explore::{FunctionView, Layout, Locate, ShowFunction};
use unwind_protocol::message::ProgramId;
use unwind_protocol::{Address, brief};
use yew::prelude::*;

use crate::app::on;
use crate::explore::timeline::StillChart;
use crate::state::intent::Intent;
use crate::ui::{Words, scoped, shown, use_ink};
use crate::worker::use_query;

#[derive(Properties, PartialEq)]
pub struct PairProps {
    pub builds: [ProgramId; 2],
    pub change: Option<Rc<FunctionChange>>,
}

#[component]
pub fn Pair(PairProps { builds, change }: &PairProps) -> Html {
    let [old, new] = change.as_ref().map(|change| change.starts).unwrap_or_default();
    let (old, new) = (use_function(builds[0], old), use_function(builds[1], new));
    let Some(change) = change else { return Html::default() };
    let name = shown(change.function.as_deref().unwrap_or("A function with no name"));
    html! {
        <section class="diff-pair" aria-label="Function">
            <h2 class="scoped" title={name.clone()}>{ scoped(&brief(&name)) }</h2>
            <p class="diff-message">{ shown(&change.message) }{ "." }</p>
            <Side title="Old" view={old.clone()} beside={new.clone()} is_there={change.starts[0].is_some()} />
            <Side title="New" view={new} beside={old} is_there={change.starts[1].is_some()} />
        </section>
    }
}

#[hook]
fn use_function(program: ProgramId, start: Option<Address>) -> Option<Rc<FunctionView>> {
    let layout = Layout { hides_source: true, ..Layout::default() };
    let point = use_query(start.map(|pc| Locate { program, selection: pc.into(), layout })).value;
    use_query(point.map(|point| ShowFunction { subject: point.subject, layout })).value
}

#[derive(Properties, PartialEq)]
struct SideProps {
    title: &'static str,
    is_there: bool,
    view: Option<Rc<FunctionView>>,
    beside: Option<Rc<FunctionView>>,
}

#[component]
fn Side(props: &SideProps) -> Html {
    let subject = props.view.as_ref().map(|view| view.subject);
    let report =
        use_query(subject.map(|subject| CheckFunction { subject, after_program: false })).value;
    let report = report.filter(|report| Some(report.subject) == subject);
    html! {
        <div class="diff-side">
            <h3 class="panel-title">{ props.title }</h3>
            if let Some((view, subject)) = props.view.clone().zip(subject) {
                <p class="dim">
                    <Words text={view.summary.clone()} />
                    { report.as_ref().map(|report| format!(" · {}", report.summary)) }{ " · " }
                    <button type="button" class="link" onclick={on(move |_| Intent::Explore(subject.program, subject.start))}>
                        { "Explore" }
                    </button>
                </p>
                <StillChart view={view.clone()} beside={props.beside.clone()}
                    is_wrong={report.is_some_and(|report| report.truth.is_some())} />
                <Rows {view} />
            } else if !props.is_there {
                <p class="dim">{ "It is not in this build." }</p>
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct RowsProps {
    view: Rc<FunctionView>,
}

/// Each row by its distance from the start, which two builds can share. A long function has none.
#[component]
fn Rows(RowsProps { view }: &RowsProps) -> Html {
    let ink = use_ink();
    let lines = view.lines.iter().flatten().filter_map(|line| Some((line.pc, line.row.as_ref()?)));
    html! {
        if view.lines.is_some() && !view.columns.is_empty() {
            <div class="diff-rows" tabindex="0" role="group" aria-label="Rows">
                <table class="code">
                    <tr>
                        <th>{ "At" }</th>
                        for column in &view.columns {
                            <th class={classes!(ink.hue_class(&column.style))}>{ column.title.clone() }</th>
                        }
                    </tr>
                    for (pc, row) in lines {
                        <tr>
                            <td class="dim">{ format!("+{:#x}", pc - view.subject.start) }</td>
                            for cell in &row.cells {
                                <td class={classes!((!cell.changed).then_some("dim"))}>{ cell.text.clone() }</td>
                            }
                        </tr>
                    }
                </table>
            </div>
        }
    }
}
