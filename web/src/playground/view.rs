//! The playground's own column.

use unwind_protocol::TargetName;
use unwind_protocol::playground::Diagnostic;
use yew::prelude::*;

use super::editor::{Jump, Marks, SourceEditor};
use super::fixes::Fixes;
use super::toolbar::{DraftTools, TargetChoice};
use super::workbench::Workbench;
use crate::app::{on, use_app};
use crate::state::bench::Bench;
use crate::state::intent::{Intent, Writing};
use crate::state::mode::Editor;
use crate::state::workspace::Workspace;
use crate::ui::message;

const DIAGNOSTICS_SHOWN: usize = 20;
const NO_FUNCTION: &str =
    "A function's table shows here. Put its code between .cfi_startproc and .cfi_endproc.";

#[component]
pub fn Playground() -> Html {
    let (app, jump) = (use_app(), use_state(Jump::default));
    let bench = app.bench(Editor::Playground);
    let Some(target) = bench.drafts.shown().map(|draft| draft.target) else {
        return Html::default();
    };

    let (report, marks) = (&bench.report, marks(bench, app.workspace()));
    let opaque = marks.opaque.len();
    let switch = report.likely_target.filter(|&likely| likely != target).map(|likely| {
        let onclick = on(move |_| Intent::Write(Writing::Retarget(likely)));
        let label = format!("Assemble it for {}", likely.title());
        html! { <p><button type="button" class="button" {onclick}>{ label }</button></p> }
    });
    html! {
        <Workbench editor={Editor::Playground} hint={NO_FUNCTION}>
            <section class="workbench-input playground" aria-label="Source">
                <div class="playground-tools">
                    <TargetChoice targets={&TargetName::ALL[..]} {target} />
                    <button type="button" class="button" onclick={on(|_| Intent::Write(Writing::Preset(0)))}>
                        { "Starter" }
                    </button>
                    <DraftTools editor={Editor::Playground} />
                </div>
                <SourceEditor {marks} jump={*jump} />
                <div class="playground-report">
                    { switch }
                    { for report.diagnostics.iter().take(DIAGNOSTICS_SHOWN).map(|it| diagnostic(it, jump.clone())) }
                    if report.is_faulty() && bench.built.is_some() {
                        <p class="note">{ "The views show the last version that had no error." }</p>
                    }
                    if opaque > 0 {
                        <p class="note" data-testid="opaque">{ opaque_note(opaque) }</p>
                    }
                </div>
                <Fixes />
            </section>
        </Workbench>
    }
}

fn marks(bench: &Bench, workspace: &Workspace) -> Marks {
    let is_on_show = |program| workspace.program_id() == Some(program) && !bench.report.is_faulty();
    let built = bench.built.as_ref().filter(|built| is_on_show(built.program));
    let place = built.zip(workspace.subject().zip(workspace.pc()));
    let of_row = place.map(|(built, (subject, pc))| built.map.row_lines(subject.start, pc));
    Marks {
        diagnostics: bench.report.diagnostics.clone(),
        at_pc: place.and_then(|(built, (_, pc))| built.map.line_at(pc)),
        of_row: of_row.unwrap_or_default(),
        opaque: built.map(|built| built.opaque_lines.clone()).unwrap_or_default(),
    }
}

fn opaque_note(count: usize) -> String {
    let lines = if count == 1 {
        "The line marked ? has an instruction".to_owned()
    } else {
        format!("The {count} lines marked ? have instructions")
    };
    format!(
        "{lines} that the assembler cannot encode. The rules are still right, but the listing shows filler there, and the checker passes over that function."
    )
}

fn diagnostic(diagnostic: &Diagnostic, jump: UseStateHandle<Jump>) -> Html {
    let Diagnostic { is_error, line, column, .. } = *diagnostic;
    let onclick = move |_| jump.set(Jump { line, column, count: jump.count + 1 });
    html! {
        <div class={classes!("problem", if is_error { "error" } else { "warning" })} role="status" data-testid="problem">
            <strong><button type="button" {onclick}>{ format!("Line {line}:{column}") }</button></strong>
            <span>{ " " }{ message(&diagnostic.message) }</span>
        </div>
    }
}
