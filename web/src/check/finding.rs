//! One finding in full: what is wrong, the directives that fix it, and a way to see it happen.

use std::rc::Rc;

use unwind_protocol::check::{Demonstrate, Edit, Finding, Kind, Severity};
use unwind_protocol::explore::{FunctionView, ListLines};
use unwind_protocol::{Address, file_name};
use yew::prelude::*;

use crate::app::{on, use_app};
use crate::state::intent::{Intent, Move, StackChange};
use crate::ui::{Words, shown, use_ink};
use crate::worker::use_query;

/// A fix with more edits than this starts folded away.
const EDITS_SHOWN: usize = 3;

#[derive(Properties, PartialEq)]
pub struct FindingCardProps {
    pub finding: Finding,
    /// The function on show.
    pub function: Option<Rc<FunctionView>>,
}

/// The class that colours a finding. A note has none.
pub fn tone(severity: Severity) -> Option<&'static str> {
    (severity != Severity::Note).then(|| severity.key())
}

#[component]
pub fn FindingCard(FindingCardProps { finding, function }: &FindingCardProps) -> Html {
    let severity = finding.kind.severity();
    let edits = html! { <dl class="fix">{ for finding.fix.iter().map(edit) }</dl> };
    // The simulator follows no signatures, and needs a PC inside the function.
    let can_be_shown = severity == Severity::Error && finding.kind != Kind::SigningMismatch;
    let subject = function.as_ref().map(|function| function.subject);
    let query =
        subject.zip(finding.pc).filter(|(subject, pc)| can_be_shown && subject.contains(*pc));
    html! {
        <div class={classes!("finding", tone(severity))} data-testid="finding" data-kind={finding.kind.key()}>
            <p data-testid={(severity != Severity::Note).then_some("problem")}>
                <strong>{ finding.kind.title() }{ ": " }</strong>
                <Words text={finding.message.clone()} />{ "." }
            </p>
            if let Some(impact) = finding.impact {
                <p class="finding-impact" data-testid="impact" data-impact={impact.key()}>
                    { "It is " }{ impact.consequence() }{ ". " }{ finding.habit.clone() }
                </p>
            }
            if !finding.rewrite.is_empty() {
                <dl class="fix">
                    <dt>{ "In place of its directives" }</dt>
                    <dd class="code" data-testid="fix">{ finding.rewrite.join("\n") }</dd>
                </dl>
            }
            if finding.fix.len() > EDITS_SHOWN {
                <details><summary>{ "The directives that it needs" }</summary>{ edits }</details>
            } else if !finding.fix.is_empty() {
                { edits }
            }
            <p class="finding-links">
                if let Some(pc) = finding.pc {
                    <Culprit {pc} blamed={finding.blamed} function={function.clone()} />
                }
                if let Some((path, line)) = &finding.source {
                    <span class="code" data-testid="finding-source" title={shown(path)}>
                        { shown(file_name(path)) }{ ":" }{ line }
                    </span>
                }
                if let Some((subject, pc)) = query {
                    <ShowWalk query={Demonstrate { subject, pc, entry: finding.entry }} />
                }
            </p>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct CulpritProps {
    pc: Address,
    blamed: Option<Address>,
    function: Option<Rc<FunctionView>>,
}

/// The finding's address, and the instruction that made the table wrong or else the one there.
#[component]
fn Culprit(props: &CulpritProps) -> Html {
    let (ink, layout, pc) = (use_ink(), use_app().layout, props.pc);
    let named = props.blamed.unwrap_or(pc);
    let function = props.function.as_deref().filter(|function| function.subject.contains(named));
    let line = function.and_then(|function| function.line_at(named)).map(|line| line as u32);

    let long = function.filter(|function| function.lines.is_none()).zip(line);
    let query =
        long.map(|(it, line)| ListLines { subject: it.subject, layout, range: line..line + 1 });
    let fetched = use_query(query).value;
    let lines =
        fetched.as_ref().map(|page| &page.lines).or(function.and_then(|it| it.lines.as_ref()));
    let line = lines.and_then(|lines| lines.iter().find(|line| line.pc == named));

    let base = function.map(|function| function.base).unwrap_or_default();
    let link = |address: Address| {
        let onclick = on(move |_| Intent::Go(Move::To(address)));
        html! { <button type="button" class="link code" {onclick}>{ Address(address - base).to_string() }</button> }
    };
    html! {
        <span data-testid="finding-place">
            { "At " }{ link(pc) }
            if let Some(instruction) = line.and_then(|line| line.instruction.as_ref()) {
                { if named == pc { ": " } else { ", after " } }
                <span class="code">{ ink.draw_instruction(instruction) }</span>
                if named != pc {
                    { " at " }{ link(named) }
                }
            }
        </span>
    }
}

fn edit(edit: &Edit) -> Html {
    html! {
        <div>
            <dt>{ "Add " }<Words text={edit.place.clone()} /></dt>
            <dd class="code" data-testid="fix">{ edit.directives.join("\n") }</dd>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct ShowWalkProps {
    query: Demonstrate,
}

#[component]
fn ShowWalk(ShowWalkProps { query }: &ShowWalkProps) -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let shown = workspace.demonstration().filter(|_| workspace.pc() == Some(query.pc));
    let expected = shown.map(|shown| shown.expected.clone());
    let query = query.clone();
    let onclick = on(move |_| Intent::Stack(StackChange::Demonstrate(query.clone())));
    html! {
        <span>
            <button type="button" class="link" data-testid="show-walk" {onclick}>
                { "Show the walk going wrong" }
            </button>
            <span role="status">
                if let Some(text) = expected {
                    { " " }<Words {text} />
                }
            </span>
        </span>
    }
}
