//! Why a profile's stacks are broken: the share that is whole, and the causes by samples lost.

use unwind_protocol::brief;
use unwind_protocol::explore::{counted, grouped};
use unwind_protocol::message::{FileId, Problem};
use unwind_protocol::profile::{Cause, Culprit, ProfileView};
use unwind_protocol::scenario::StackSource;
use unwind_protocol::stack::WalkProfile;
use yew::prelude::*;

use crate::app::{FileButton, Wanted, on, use_app};
use crate::state::intent::{Intent, StackChange};
use crate::ui::{ProblemNote, Words, shown};
use crate::worker::use_rounds;

/// The rest are only counted.
const MAX_CAUSES: usize = 50;

#[component]
pub fn ProfilePane() -> Html {
    let app = use_app();
    let profile = app.workspace().profile();
    let query = |round| {
        let (file, programs) = profile.clone()?;
        Some(WalkProfile { file: file.id, programs, round })
    };
    let answer = use_rounds(query, |view: &ProfileView| view.is_finished);
    let Some((file, _)) = profile else { return Html::default() };

    let on_show = match app.workspace().stack.scenario().source {
        StackSource::Sample { number, .. } => Some(number),
        _ => None,
    };
    html! {
        <details class="profile" open=true data-testid="profile">
            <summary>
                <h2>{ shown(&file.name) }</h2>
                if let Some(view) = answer.value.as_deref() {
                    { share(view) }
                } else if answer.problem.is_none() {
                    <progress aria-label="Samples walked" />
                }
            </summary>
            if let Some(problem) = answer.problem {
                <ProblemNote {problem} />
            } else if let Some(view) = answer.value {
                for warning in &view.warnings {
                    <ProblemNote problem={Problem::warning(warning)} />
                }
                <ol aria-label="Causes of broken stacks">
                    { for view.causes.iter().take(MAX_CAUSES).map(|it| cause(it, view.samples, file.id, on_show)) }
                </ol>
                if view.causes.len() > MAX_CAUSES {
                    <p class="dim">{ counted((view.causes.len() - MAX_CAUSES) as u64, "rarer cause") }{ " not shown." }</p>
                }
            }
        </details>
    }
}

fn percent(part: u32, whole: u32) -> String {
    let tenths = (u64::from(part) * 1000 + u64::from(whole) / 2) / u64::from(whole.max(1));
    format!("{}.{}%", tenths / 10, tenths % 10)
}

fn share(view: &ProfileView) -> Html {
    let &ProfileView { complete, samples, progress: (done, total), .. } = view;
    html! {
        <span data-testid="profile-summary" aria-busy={(!view.is_finished).to_string()}>
            <strong>{ percent(complete, samples) }</strong>
            { format!(" of stacks unwind to the end: {} of {}", grouped(complete.into()), counted(samples.into(), "sample")) }
            if !view.is_finished {
                { " so far " }<progress aria-label="Samples walked" value={done.to_string()} max={total.to_string()} />
            }
        </span>
    }
}

fn cause(cause: &Cause, samples: u32, file: FileId, on_show: Option<u32>) -> Html {
    let &Cause { example, frame, .. } = cause;
    let onclick = on(move |_| Intent::Stack(StackChange::SelectSample(file, example, frame)));
    let name = cause.function.as_deref().or(cause.module.as_deref()).unwrap_or("unknown code");
    html! {
        <li class={classes!((on_show == Some(example)).then_some("selected"))}>
            <button type="button" data-testid="profile-cause" title="Open such a sample" {onclick}>
                <strong>{ percent(cause.samples, samples) }</strong>
                <span class="dim">{ " " }{ counted(cause.samples.into(), "sample") }{ " " }</span>
                <span class="code">{ shown(&brief(name)) }</span>
            </button>
            <p><Words text={cause.message.clone()} />{ "." }</p>
            <p class="dim">
                <Words text={cause.cure.clone()} />
                if cause.culprit == Culprit::MissingFile {
                    { " " }<FileButton label="add files" />
                    { " · " }<FileButton label="search a folder" wanted={Wanted::Folder} />
                }
            </p>
        </li>
    }
}
