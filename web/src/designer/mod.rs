//! The frame designer: slots in, a prologue and epilogue out, and a stack of three such frames.

mod size;
mod slots;

use std::rc::Rc;

use unwind_protocol::playground::{Design, Designed};
use yew::prelude::*;

use self::slots::Slots;
use crate::app::{on, on_key, use_app};
use crate::keys;
use crate::playground::{DraftTools, EditorChoice, TargetChoice, Workbench};
use crate::state::design::presets;
use crate::state::intent::{Intent, Writing};
use crate::state::mode::Editor;
use crate::ui::{ProblemNote, use_copier};

const HINT: &str = "The frame's table and a stack of three such frames show here.";

#[component]
pub fn Designer() -> Html {
    let app = use_app();
    let bench = app.bench(Editor::Designer);
    let Some(design) = bench.design() else { return Html::default() };

    let is_own = bench.drafts.shown().is_some_and(|draft| draft.is_own());
    let bring_back = bench.drafts.newest_other(design.target).filter(|_| !is_own).map(|own| {
        let onclick = on(move |_| Intent::Write(Writing::Show(own)));
        html! { <button type="button" class="link" {onclick}>{ "Bring back my frame" }</button> }
    });
    let preset = |(index, (title, preset)): (usize, (&'static str, Design))| {
        let onclick = on(move |_| Intent::Write(Writing::Preset(index)));
        html! { <button type="button" aria-pressed={(preset == design).to_string()} {onclick}>{ title }</button> }
    };

    let designed = bench.report.designed.clone().and_then(Result::ok);
    let problem = bench.report.designed.clone().and_then(Result::err);
    let onkeydown = on_key(|event| Some(Intent::Write(Writing::Step(keys::undo(event)?))));
    html! {
        <Workbench editor={Editor::Designer} hint={HINT}>
            <section class="workbench-input designer" aria-label="Frame" {onkeydown}>
                <EditorChoice editor={Editor::Designer} />
                <div class="playground-tools">
                    <TargetChoice targets={&Design::TARGETS[..]} target={design.target} />
                    <DraftTools editor={Editor::Designer} />
                </div>
                <div class="designer-row">
                    <div class="segmented" role="group" aria-label="Presets">
                        { for presets(design.target).enumerate().map(preset) }
                    </div>
                    { bring_back.unwrap_or_default() }
                </div>
                <h2 class="panel-title">{ "Slots, from high addresses to low" }</h2>
                <Slots placed={designed.as_ref().map(|designed| designed.slots.clone()).unwrap_or_default()} />
                if let Some(problem) = problem {
                    <ProblemNote {problem} />
                }
                if let Some(designed) = designed {
                    <Output {designed} />
                }
            </section>
        </Workbench>
    }
}

#[derive(Properties, PartialEq)]
struct OutputProps {
    designed: Rc<Designed>,
}

#[component]
fn Output(OutputProps { designed }: &OutputProps) -> Html {
    let (copy, status) = use_copier();
    let (function, program) = (designed.function.clone(), designed.program.clone());
    html! {
        <>
            <p class="note">{ designed.summary.clone() }</p>
            <div class="designer-row">
                <h2 class="panel-title">{ "Prologue and epilogue" }</h2>
                <button type="button" class="link" onclick={copy.reform(move |_| function.clone())}>{ "Copy" }</button>
                <button type="button" class="link" onclick={on(move |_| Intent::OpenSource(program.clone()))}>
                    { "Open in playground" }
                </button>
                { status }
            </div>
            <pre class="designer-code" tabindex="0" role="region" aria-label="Assembly" data-testid="designed">
                { designed.function.clone() }
            </pre>
        </>
    }
}
