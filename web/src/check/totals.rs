//! How far the whole-file check has come, and what it has found.

use unwind_protocol::check::{Kind, Progress, Totals};
use unwind_protocol::explore::{counted, grouped};
use yew::prelude::*;

use super::job::{Job, use_job};
use crate::app::{on, use_app};
use crate::state::intent::Intent;
use crate::state::mode::{Desk, Mode};
use crate::state::page::PageState;
use crate::ui::{ProblemNote, shown};

#[component]
pub fn JobStatus() -> Html {
    let job = use_job();
    if let Some(problem) = job.problem {
        return html! { <ProblemNote {problem} /> };
    }
    let Some(progress) = job.progress.as_deref() else { return Html::default() };
    let figure = |class: &'static str, number: u32, words: &'static str| {
        html! {
            <span class={classes!("tally", (number > 0).then_some(class))}>
                <strong>{ grouped(number.into()) }</strong>{ " " }{ words }{ " " }
            </span>
        }
    };
    let Totals { agree, disagree, not_checked, .. } = progress.totals;
    html! {
        <div class="job" data-testid="check-status" aria-busy={job.is_running.to_string()}>
            if let Some(caveat) = &progress.caveat {
                <p class="job-caveat" data-testid="check-caveat">{ shown(caveat) }{ "." }</p>
            }
            if progress.checked > 0 || progress.is_complete() {
                <p class="tallies">
                    { figure("agrees", agree, "agree") }
                    { figure("disagrees", disagree, "disagree") }
                    { figure("not-checked", not_checked, "not checked") }
                </p>
            }
            if !progress.is_complete() {
                { controls(&job, progress) }
            }
        </div>
    }
}

fn controls(job: &Job, progress: &Progress) -> Html {
    let (label, starts) = match (job.is_running, progress.checked) {
        (true, _) => ("Cancel", false),
        (false, 0) => ("Check every function", true),
        (false, _) => ("Resume", true),
    };
    // The job counts PLT stubs too, so its numbers would not be the overview's.
    let percent = u64::from(progress.checked) * 100 / u64::from(progress.functions.max(1));
    html! {
        <p class="job-controls">
            if job.is_running || progress.checked > 0 {
                <progress
                    aria-label="Functions checked"
                    value={progress.checked.to_string()}
                    max={progress.functions.to_string()}
                />
                <span class="dim">{ format!("{percent}%") }</span>
            }
            <button type="button" class="button" data-testid="check-toggle" onclick={job.set_running.reform(move |_| starts)}>
                { label }
            </button>
        </p>
    }
}

/// How many findings there are of each kind that the user is to see.
pub fn kinds_shown(app: &PageState, progress: &Progress) -> Vec<(Kind, u32)> {
    let is_shown =
        |&(kind, _): &(Kind, u32)| kind != Kind::NotInSframe || app.workspace().wants_sframe();
    progress.kinds.iter().copied().filter(is_shown).collect()
}

/// How many functions each version of SFrame can express.
#[component]
pub fn SframeTotals() -> Html {
    let app = use_app();
    let totals = use_job().progress.map(|progress| progress.totals).unwrap_or_default();
    if totals.sframe_tried == 0 {
        return Html::default();
    } else if !app.workspace().wants_sframe() {
        return html! {
            <p class="sframe-totals">
                <button type="button" class="link" data-testid="ask-sframe" onclick={on(|_| Intent::AskAboutSframe)}>
                    { "Could SFrame express this file?" }
                </button>
            </p>
        };
    }
    let [first, second, third] = totals.sframe_fits.map(|fits| grouped(fits.into()));
    let of = counted(totals.sframe_tried.into(), "function");
    html! {
        <p class="sframe-totals" data-testid="sframe-totals">
            { format!("Of {of} with DWARF rules, ") }
            <span class="term" tabindex="0" data-term="sframe">{ "SFrame" }</span>
            { format!(" can express {first} in version 1, {second} in version 2 and {third} in version 3.") }
        </p>
    }
}

#[component]
pub fn OverviewTotals() -> Html {
    let app = use_app();
    let has_findings = use_job().progress.is_some_and(|it| !kinds_shown(&app, &it).is_empty());
    if app.mode.desk() != Desk::Files {
        return Html::default();
    }
    html! {
        <>
            <h3 class="panel-title">{ "The tables against the code" }</h3>
            <JobStatus />
            <SframeTotals />
            if has_findings {
                <p>
                    <button type="button" class="link" onclick={on(|_| Intent::SetMode(Mode::Check))}>
                        { "See the findings" }
                    </button>
                </p>
            }
        </>
    }
}
