//! The entry as assembler source, ready to copy.

use unwind_protocol::explore::{ShowDirectives, Subject};
use yew::prelude::*;

use crate::ui::use_copier;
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
    let (copy, status) = use_copier();
    let Some(source) = answer.value else {
        return html! { <p class="dim">{ answer.problem.map(|problem| problem.message) }</p> };
    };
    let mut lines = source.split_inclusive('\n');
    let shown: String = lines.by_ref().take(SHOWN_LINES).collect();
    let hidden = lines.count();
    let onclick = copy.reform(move |_| String::clone(&source));
    html! {
        <div class="directives">
            <p class="copy">{ status }<button type="button" class="button" {onclick}>{ "Copy" }</button></p>
            <pre data-testid="directives">{ shown }</pre>
            if hidden > 0 {
                <p class="dim">{ format!("Copy includes {hidden} more lines.") }</p>
            }
        </div>
    }
}
