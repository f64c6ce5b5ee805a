//! The playground's own column.

use unwind_protocol::TargetName;
use yew::prelude::*;

use super::fixes::Fixes;
use super::source::SourcePane;
use super::toolbar::{DraftTools, EditorChoice, TargetChoice};
use super::verdicts::Verdicts;
use super::workbench::Workbench;
use crate::app::{on, on_key, use_app};
use crate::keys;
use crate::state::intent::{Intent, Writing};
use crate::state::mode::Editor;

const NO_FUNCTION: &str =
    "A function's table shows here. Put its code between .cfi_startproc and .cfi_endproc.";

#[component]
pub fn Playground() -> Html {
    let app = use_app();
    let Some(target) = app.bench(Editor::Playground).drafts.shown().map(|draft| draft.target)
    else {
        return Html::default();
    };
    let onkeydown = on_key(|event| Some(Intent::Write(Writing::Step(keys::undo(event)?))));
    html! {
        <Workbench editor={Editor::Playground} hint={NO_FUNCTION}>
            <section class="workbench-input playground" aria-label="Source">
                <EditorChoice editor={Editor::Playground} />
                <div class="playground-tools" {onkeydown}>
                    <TargetChoice targets={&TargetName::ALL[..]} {target} />
                    <button type="button" class="button" onclick={on(|_| Intent::Write(Writing::Preset(0)))}>
                        { "Starter" }
                    </button>
                    <DraftTools editor={Editor::Playground} />
                </div>
                <SourcePane />
                <Verdicts />
                <Fixes />
            </section>
        </Workbench>
    }
}
