//! The buttons that put the checker's directives into the source.

use unwind_protocol::check::{Finding, Kind};
use yew::prelude::*;

use crate::app::{send, use_app};
use crate::check::use_report;
use crate::state::intent::{Intent, Writing};
use crate::state::mode::Editor;
use crate::ui::Words;

const FIXES_SHOWN: usize = 3;

#[component]
pub fn Fixes() -> Html {
    let (app, report) = (use_app(), use_report());
    let bench = app.bench(Editor::Playground);
    let is_current = bench.current().is_some() && app.workspace().subject().is_some();

    let findings = report.iter().filter(|_| is_current).flat_map(|report| &report.findings);
    let fixable = findings.filter(|it| !it.fix.is_empty() && it.kind != Kind::MissingFde);
    let fix = |finding: &Finding| {
        let onclick = on_first_click(Writing::ApplyFix(finding.fix.clone()));
        html! {
            <button type="button" class="button primary" data-testid="apply-fix" {onclick}>
                { "Add " }<code>{ finding.fix[0].directives.join("; ") }</code>
            </button>
        }
    };
    // The last button stays where it is, as the others and the remark come and go above it.
    html! {
        <div class="playground-fixes">
            for finding in fixable.take(FIXES_SHOWN) {
                { fix(finding) }
            }
            <p role="status" class="dim">
                if let Some(text) = bench.remark() {
                    <Words text={text.clone()} />
                }
            </p>
            <button type="button" class="button" data-testid="derive" disabled={!is_current}
                onclick={on_first_click(Writing::DeriveDirectives)}>{ "Write the directives for me" }</button>
        </div>
    }
}

/// The second half of a double click would hit the next fix, which has moved under the pointer.
fn on_first_click(writing: Writing) -> impl Fn(MouseEvent) {
    move |event| {
        if event.detail() <= 1 {
            send(Intent::Write(writing.clone()));
        }
    }
}
