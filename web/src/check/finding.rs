//! One finding in full: what is wrong, the directives that fix it, and a way to see it happen.

use std::rc::Rc;

use unwind_protocol::check::{Demonstrate, Demonstration, Edit, Finding, Kind, Severity};
use unwind_protocol::explore::Subject;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::tone;
use crate::state::{Action, use_app};
use crate::ui::Words;
use crate::worker::ask;

/// A fix with more edits than this starts folded away.
const EDITS_SHOWN: usize = 3;

#[derive(Properties, PartialEq)]
pub struct FindingCardProps {
    pub finding: Finding,
    #[prop_or_default]
    pub subject: Option<Subject>,
}

#[component]
pub fn FindingCard(FindingCardProps { finding, subject }: &FindingCardProps) -> Html {
    let severity = finding.kind.severity();
    let edits = html! { <dl class="fix">{ for finding.fix.iter().map(edit) }</dl> };
    // The simulator follows no signatures, and needs a PC inside the function.
    let can_be_shown = severity == Severity::Error && finding.kind != Kind::SigningMismatch;
    let query =
        subject.zip(finding.pc).filter(|(subject, pc)| can_be_shown && subject.contains(*pc));
    html! {
        <div class={classes!("finding", tone(severity))} data-testid="finding" data-kind={finding.kind.key()}>
            <p data-testid={(severity != Severity::Note).then_some("problem")}>
                <strong>{ finding.kind.title() }{ ": " }</strong>
                <Words text={finding.message.clone()} />{ "." }
            </p>
            if finding.fix.len() > EDITS_SHOWN {
                <details><summary>{ "The directives that it needs" }</summary>{ edits }</details>
            } else if !finding.fix.is_empty() {
                { edits }
            }
            if let Some((subject, pc)) = query {
                <ShowWalk query={Demonstrate { subject, pc, entry: finding.entry }} />
            }
        </div>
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
    let shown = use_state(|| None::<Rc<Demonstration>>);
    let is_on_show = |shown: &&Rc<Demonstration>| {
        shown.scenario.source == app.workspace().scenario.source
            && app.workspace().pc() == Some(query.pc)
    };
    let expected = shown.as_ref().filter(is_on_show).map(|shown| shown.expected.clone());
    let query = query.clone();
    let onclick = move |_| {
        let (app, shown, query) = (app.clone(), shown.clone(), query.clone());
        spawn_local(async move {
            let pc = query.pc;
            match ask(query).await {
                Ok(demonstration) => {
                    app.dispatch(Action::GoTo(pc));
                    app.dispatch(Action::SetScenario(Rc::new(demonstration.scenario.clone())));
                    shown.set(Some(Rc::new(demonstration)));
                }
                Err(problem) => app.dispatch(Action::Notify(problem)),
            }
        });
    };
    html! {
        <p class="show-walk">
            <button type="button" class="link" data-testid="show-walk" {onclick}>
                { "Show the walk going wrong" }
            </button>
            <span role="status">
                if let Some(text) = expected {
                    { " " }<Words {text} />
                }
            </span>
        </p>
    }
}
