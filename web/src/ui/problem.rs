//! An error or a warning, as the user sees it.

use unwind_protocol::message::{Problem, Severity};
use unwind_protocol::printable;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct ProblemNoteProps {
    pub problem: Problem,
    #[prop_or_default]
    pub on_dismiss: Option<Callback<Problem>>,
}

#[component]
pub fn ProblemNote(props: &ProblemNoteProps) -> Html {
    let (class, label, role) = match props.problem.severity {
        Severity::Error => ("problem error", "Error", "alert"),
        Severity::Warning => ("problem warning", "Warning", "status"),
    };
    let dismiss = props.on_dismiss.as_ref().map(|on_dismiss| {
        let problem = props.problem.clone();
        let onclick = on_dismiss.reform(move |_| problem.clone());
        html! {
            <button type="button" class="close" aria-label="Dismiss" {onclick}>{ "×" }</button>
        }
    });
    html! {
        <div {class} {role} data-testid="problem">
            <strong>{ label }</strong>
            <span>{ " " }{ printable(&props.problem.message).into_owned() }</span>
            { dismiss }
        </div>
    }
}
