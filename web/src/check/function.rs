//! What the checker adds to the view of one function.

use std::rc::Rc;

use unwind_protocol::check::{self, FunctionReport, Kind};
use unwind_protocol::explore::Overlay;
use yew::prelude::*;

use super::finding::FindingCard;
use super::job::Report;
use crate::app::use_app;
use crate::state::mode::Mode;
use crate::ui::Words;

/// The check of the function on show.
#[hook]
pub fn use_report() -> Option<Rc<FunctionReport>> {
    use_context::<Report>().unwrap_or_default().0
}

/// The true CFA rules, if the table has none or wrong ones.
#[hook]
pub fn use_overlay() -> Option<Rc<Overlay>> {
    let report = use_report();
    report?.truth.clone()
}

/// Follows the function's addresses in its heading.
#[component]
pub fn Verdict() -> Html {
    let Some(report) = use_report() else { return Html::default() };
    let class = match report.verdict {
        check::Verdict::Agrees => "agrees",
        check::Verdict::Disagrees => "disagrees",
        check::Verdict::NotChecked => "not-checked",
    };
    let reason = report.findings.iter().find(|finding| finding.kind == Kind::NotChecked);
    html! {
        <>
            { " · " }
            <span
                class={classes!("verdict", class)}
                data-testid="verdict"
                title={reason.map(|finding| finding.message.to_string())}
            >{ report.summary.clone() }</span>
        </>
    }
}

/// The function's errors and warnings. The Check view adds its notes.
#[component]
pub fn FunctionFindings() -> Html {
    let app = use_app();
    let is_check_view = app.mode == Mode::Check;
    let Some(report) = use_report() else { return Html::default() };
    let is_shown = |kind: Kind| match kind.severity() {
        check::Severity::Note => is_check_view && kind != Kind::NotInSframe,
        _ => true,
    };
    let shown: Vec<_> = report.findings.iter().filter(|finding| is_shown(finding.kind)).collect();
    html! {
        <>
            if !shown.is_empty() {
                <div class="findings" role="group" aria-label="Findings" tabindex="0">
                    for finding in shown {
                        <FindingCard finding={finding.clone()} function={app.workspace().function().cloned()} />
                    }
                </div>
            }
            if let Some(text) = report.sframe.clone().filter(|_| is_check_view && app.workspace().wants_sframe()) {
                <p class="note sframe-fit" data-testid="sframe-fit"><Words {text} /></p>
            }
        </>
    }
}
