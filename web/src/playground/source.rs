//! The editor, and what the assembler says about its text.

use unwind_protocol::playground::Diagnostic;
use yew::prelude::*;

use super::editor::{Jump, Marks, SourceEditor};
use crate::app::{on, use_app};
use crate::state::bench::Bench;
use crate::state::intent::{Intent, Writing};
use crate::state::mode::Editor;
use crate::state::workspace::Workspace;
use crate::ui::message;

const DIAGNOSTICS_SHOWN: usize = 20;

#[component]
pub fn SourcePane() -> Html {
    let (app, jump) = (use_app(), use_state(Jump::default));
    let Some(bench) = app.editor().map(|editor| app.bench(editor)) else { return Html::default() };

    let (report, marks) = (&bench.report, marks(bench, app.workspace()));
    let opaque = marks.opaque.len();
    let target = bench.drafts.shown().map(|draft| draft.target);
    let likely = report.likely_target.filter(|_| app.editor() == Some(Editor::Playground));
    let switch = likely.filter(|&likely| Some(likely) != target).map(|likely| {
        let onclick = on(move |_| Intent::Write(Writing::Retarget(likely)));
        let label = format!("Assemble it for {}", likely.title());
        html! { <p><button type="button" class="button" {onclick}>{ label }</button></p> }
    });
    html! {
        <>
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
        </>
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
