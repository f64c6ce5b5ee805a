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
            <span>{ " " }{ message(&props.problem.message) }</span>
            { dismiss }
        </div>
    }
}

/// Draws a message, in which what stands between backticks is code.
pub fn message(text: &str) -> Html {
    let text = printable(text);
    if text.matches('`').count() % 2 == 1 {
        return text.into_owned().into();
    }
    let draw = |(index, part): (usize, &str)| match index % 2 {
        0 => Html::from(part.to_owned()),
        _ => html! { <span class="code">{ part }</span> },
    };
    text.split('`').enumerate().map(draw).collect()
}
