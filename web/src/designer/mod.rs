//! The frame designer: slots in, a prologue and epilogue out, and a stack of three such frames.

mod presets;
mod slots;

use std::rc::Rc;

use unwind_protocol::TargetName;
use unwind_protocol::message::Problem;
use unwind_protocol::playground::{Design, Designed, Job, Outcome};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::playground::assembler::use_job;
use crate::playground::{TargetChoice, Views, open_source};
use crate::state::{Action, App, Desk, Goal, Opening, use_app};
use crate::ui::ProblemNote;
use crate::ui::browser::{blob, copy, recall, remember};

const TEXT: &str = "design";
const LAST_KEY: &str = "unwind-explorer.v1.designer.last";

fn draft_key(target: TargetName) -> String {
    format!("unwind-explorer.v1.designer.draft.{}", target.key())
}

fn draft(target: TargetName) -> Design {
    recall(&draft_key(target))
        .and_then(|text| Design::parse(&text))
        .unwrap_or_else(|| presets::first(target))
}

fn show(app: &App, design: &Design) {
    app.set_texts(vec![(TEXT.to_owned(), design.to_string())]);
}

#[component]
pub fn Designer() -> Html {
    let app = use_app();
    let design = use_design(&app);
    let (designed, problem) = use_designed(&app, &design);
    let on_change = Callback::from(move |design: Design| {
        remember(LAST_KEY, design.target.key());
        remember(&draft_key(design.target), &design.to_string());
        show(&app, &design);
    });
    // The user's own frame, once a preset has taken its place.
    let replaced = use_state(|| None::<Design>);
    let is_own = presets::of(design.target).all(|(_, preset)| preset != *design);
    let bring_back = Option::clone(&replaced).filter(|own| !is_own && own.target == design.target).map(|own| {
        let onclick = on_change.reform(move |_| own.clone());
        html! { <button type="button" class="link" {onclick}>{ "Bring back my frame" }</button> }
    });
    let preset = |(title, preset): (&'static str, Design)| {
        let is_chosen = (preset == *design).to_string();
        let (replaced, own) = (replaced.setter(), is_own.then(|| Design::clone(&design)));
        let onclick = on_change.reform(move |_| {
            own.iter().for_each(|own| replaced.set(Some(own.clone())));
            preset.clone()
        });
        html! { <button type="button" aria-pressed={is_chosen} {onclick}>{ title }</button> }
    };
    let current = designed.filter(|_| problem.is_none());
    html! {
        <div class="workbench">
            <section class="workbench-input designer" aria-label="Frame">
                <div class="designer-row">
                    <TargetChoice targets={&Design::TARGETS[..]} target={design.target} on_change={on_change.reform(draft)} />
                    <div class="segmented" role="group" aria-label="Presets">{ for presets::of(design.target).map(preset) }</div>
                    { bring_back }
                </div>
                <h2 class="panel-title">{ "Slots, from high addresses to low" }</h2>
                <slots::Slots
                    design={design.clone()}
                    placed={current.as_ref().map(|designed| designed.slots.clone()).unwrap_or_default()}
                    {on_change}
                />
                if let Some(problem) = problem {
                    <ProblemNote {problem} />
                }
                if let Some(designed) = current {
                    <Output {designed} />
                }
            </section>
            <Views hint="The frame's table and a stack of three such frames show here." />
        </div>
    }
}

#[hook]
fn use_design(app: &App) -> Rc<Design> {
    let text = app.texts.get(TEXT).cloned();
    let design = use_memo(text.clone(), |text| {
        let last = || {
            recall(LAST_KEY)
                .and_then(|key| TargetName::from_key(&key))
                .unwrap_or(Design::TARGETS[0])
        };
        text.as_deref().and_then(Design::parse).unwrap_or_else(|| draft(last()))
    });
    let (app, shown) = (app.clone(), design.clone());
    use_effect_with(text, move |text| {
        if text.as_deref().is_some_and(|text| Design::parse(text).is_none()) {
            app.dispatch(Action::Notify(Problem::error(
                "The link's frame cannot be read. It may be from a later version.",
            )));
        }
        if text.is_none() {
            show(&app, &shown);
        }
    });
    design
}

/// The last frame that had no fault, which is also opened, and the fault of this one.
#[hook]
fn use_designed(app: &App, design: &Design) -> (Option<Rc<Designed>>, Option<Problem>) {
    let finished = use_job(Job::Design(design.clone()));
    let result = use_state(|| (None, None));
    let (app, handle) = (app.clone(), result.clone());
    use_effect_with(finished, move |finished| match finished.as_deref().map(|(_, reply)| reply) {
        Some(Ok(Outcome::Designed(Ok(designed)))) => {
            // A link, or an earlier visit, may have chosen a place already.
            let is_placed = handle.0.is_none() && app.workspace().selection.is_some();
            let goal =
                Some(if is_placed { Goal::Same } else { Goal::Named(designed.deepest.clone()) });
            let how = Opening {
                desk: Desk::Designer,
                replace: true,
                quietly: true,
                goal,
                ..Opening::default()
            };
            app.open([("frame.o".to_owned(), blob(&designed.elf))], how);
            handle.set((Some(Rc::new(designed.clone())), None));
        }
        Some(Ok(Outcome::Designed(Err(fault)))) => {
            handle.set((handle.0.clone(), Some(Problem::error(fault))))
        }
        Some(Err(problem)) => handle.set((handle.0.clone(), Some(problem.clone()))),
        _ => {}
    });
    (*result).clone()
}

#[derive(Properties, PartialEq)]
struct OutputProps {
    designed: Rc<Designed>,
}

#[component]
fn Output(OutputProps { designed }: &OutputProps) -> Html {
    let app = use_app();
    let copied = use_state(|| None::<(Rc<Designed>, bool)>);
    let status = copied.as_ref().filter(|(which, _)| which == designed).map(|&(_, succeeded)| {
        if succeeded { "Copied." } else { "The browser refused. Select the text and copy it." }
    });
    let on_copy = {
        let designed = designed.clone();
        move |_| {
            let (designed, copied) = (designed.clone(), copied.setter());
            spawn_local(async move {
                copied.set(Some((designed.clone(), copy(&designed.function).await)))
            });
        }
    };
    let program = designed.clone();
    html! {
        <>
            <p class="note">{ designed.summary.clone() }</p>
            <div class="designer-row">
                <h2 class="panel-title">{ "Prologue and epilogue" }</h2>
                <button type="button" class="link" onclick={on_copy}>{ "Copy" }</button>
                <button type="button" class="link" onclick={move |_| open_source(&app, &program.program)}>
                    { "Open in playground" }
                </button>
                <span role="status" class="dim">{ status.unwrap_or_default() }</span>
            </div>
            <pre class="designer-code" tabindex="0" role="region" aria-label="Assembly" data-testid="designed">
                { designed.function.clone() }
            </pre>
        </>
    }
}
