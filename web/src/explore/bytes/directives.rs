//! The entry as assembler source, ready to copy.

use unwind_protocol::explore::{ShowDirectives, Subject};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::ui::browser::copy;
use crate::worker::use_query;

/// More than this is slow to lay out, so the rest is only copied.
const SHOWN_LINES: usize = 2_000;

#[derive(Properties, PartialEq)]
pub struct DirectivesProps {
    pub subject: Subject,
}

#[component]
pub fn Directives(props: &DirectivesProps) -> Html {
    let subject = props.subject;
    let answer = use_query(Some(ShowDirectives { subject }));
    let copied = use_state_eq(|| None);
    let Some(source) = answer.value else {
        return html! { <p class="dim">{ answer.problem.map(|problem| problem.message) }</p> };
    };
    let mut lines = source.split_inclusive('\n');
    let shown: String = lines.by_ref().take(SHOWN_LINES).collect();
    let hidden = lines.count();
    let label = match *copied {
        Some((of, true)) if of == subject => "Copied",
        Some((of, false)) if of == subject => "Select the text to copy it",
        _ => "Copy",
    };
    let onclick = move |_| {
        let (source, copied) = (source.clone(), copied.setter());
        spawn_local(async move { copied.set(Some((subject, copy(&source).await))) });
    };
    html! {
        <div class="directives">
            <button type="button" class="button" aria-live="polite" {onclick}>{ label }</button>
            <pre data-testid="directives">{ shown }</pre>
            if hidden > 0 {
                <p class="dim">{ format!("Copy includes {hidden} more lines.") }</p>
            }
        </div>
    }
}
