//! Assembles the draft on show, and opens each result that has no error as any file is opened.

use std::collections::HashSet;
use std::mem;
use std::rc::Rc;

use unwind_protocol::explore::{Catalog, Find, Selection};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::playground::{
    Design, Job, LocateSections, Outcome, Placement, Source, StatementKind,
};

use super::{catalog, places, stacks, writing};
use crate::state::answers::Ready;
use crate::state::bench::{Built, DraftText, Report};
use crate::state::effect::NamedFile;
use crate::state::errand::Errand;
use crate::state::intent::Move;
use crate::state::mode::Editor;
use crate::state::source_map::SourceMap;
use crate::state::spot::Spot;
use crate::state::turn::Turn;

pub fn assemble(turn: &mut Turn, editor: Editor) {
    if editor != Editor::Exercise && writing::show_any_draft(turn, editor).is_err() {
        return;
    }
    let bench = turn.page.bench(editor);
    let Some(of) = bench.on_show().filter(|_| bench.is_assembling()) else {
        return follow_caret(turn, editor);
    };

    let target = bench.drafts.get(of.0).target;
    let job = match editor {
        Editor::Playground | Editor::Exercise => {
            Job::Assemble(Source { target, text: (*of.1).to_owned() })
        }
        Editor::Designer => {
            Job::Design(Design::parse(&of.1).unwrap_or(Design { target, slots: vec![] }))
        }
    };
    match turn.answers.assembler(job) {
        Ok(Ok(outcome)) => take_outcome(turn, editor, of, outcome),
        Ok(Err(problem)) => turn.page.bench_mut(editor).trouble = Some(problem),
        Err(_) => {}
    }
}

fn take_outcome(turn: &mut Turn, editor: Editor, of: DraftText, outcome: Rc<Outcome>) {
    let mut report = Report::default();
    let file = match &*outcome {
        Outcome::Assembled(assembled) => {
            report.diagnostics = Rc::new(assembled.diagnostics.clone());
            report.likely_target = assembled.likely_target;
            assembled.elf.as_deref().map(|elf| NamedFile::new("playground.o", elf))
        }
        Outcome::Designed(designed) => {
            report.designed = Some(designed.clone().map(Rc::new).map_err(Problem::error));
            designed.as_ref().ok().map(|designed| NamedFile::new("frame.o", &designed.elf[..]))
        }
        Outcome::Transcribed(_) => None,
    };

    let bench = turn.page.bench_mut(editor);
    (bench.report, bench.reported, bench.trouble) = (Rc::new(report), Some(of.clone()), None);
    if let Some(file) = file {
        let file = turn.add_file(file);
        turn.workspace_mut().errands.cancel(|errand| matches!(errand, Errand::Build(..)));
        turn.add_errand(Errand::Build(file, of, outcome));
    }
}

/// Moves the PC to the caret's line, as soon as there is a map of the text as it stands.
fn follow_caret(turn: &mut Turn, editor: Editor) {
    let program = turn.workspace().program_id();
    let bench = turn.page.bench_mut(editor);
    let Some(built) = bench.current().filter(|it| Some(it.program) == program).cloned() else {
        return;
    };
    if let Some(pc) = bench.caret.take().and_then(|line| built.map.address_of(line, &built.of.1)) {
        turn.add_errand(Errand::Go(Move::Scrub(pc)));
    }
}

pub fn show_program(turn: &mut Turn, file: FileId, of: &DraftText, outcome: &Outcome) -> Ready {
    let Some(editor) = turn.editor() else { return Ok(()) };
    let program = ProgramId::from(file);
    let before = turn.page.bench(editor).built.clone();

    // Files that the user added for the stack stay.
    let open = turn.workspace().catalog.clone();
    let is_kept = |id: &FileId| before.as_ref().is_none_or(|before| before.program.file != *id);
    let files = open.files.iter().map(|file| file.id).filter(is_kept).chain([file]);
    let (catalog, sections) =
        (catalog::identify(turn, files), turn.ask(LocateSections { program }));
    let (catalog, sections): (Rc<Catalog>, _) = (catalog?.unwrap_or_default(), sections?);

    let is_same_draft = before.as_ref().is_some_and(|before| before.of.0 == of.0);
    let arrival = turn.page.bench_mut(editor).arrival.take().filter(|it| it.draft == of.0);
    let wanted = arrival.as_ref().and_then(|arrival| arrival.selection);
    let spot = match outcome {
        Outcome::Designed(Ok(designed)) if wanted.is_none() => {
            let deepest = turn.ask(Find { program, text: designed.deepest.clone() })?.ok();
            Spot { program, selection: deepest.map(|pc| Selection::from(*pc)) }
        }
        _ => places::nearest(turn, program, wanted.or(turn.workspace().selection))?,
    };

    if let Some(before) = before {
        let mut used_on = Some(before.program);
        if !is_same_draft {
            used_on = swap_stacks(turn, editor, &before, of);
        }
        used_on.into_iter().for_each(|old| turn.workspace_mut().hand_over(old, program));
    }
    turn.workspace_mut().catalog = catalog;
    places::show(turn, Some(spot))?;
    if let Some(scenario) = arrival.and_then(|arrival| arrival.scenario) {
        let is_running = scenario.run.is_some();
        stacks::arrive(turn, Some(spot), scenario, None);
        if is_running {
            stacks::follow(turn);
        }
    }

    let placements = if let Outcome::Assembled(it) = outcome { &it.placements[..] } else { &[] };
    let map = SourceMap::new(placements, &sections.unwrap_or_default());
    let opaque_lines = Rc::new(opaque_lines(placements));
    let built = Built { of: of.clone(), program, map, opaque_lines };
    turn.page.bench_mut(editor).built = Some(Rc::new(built));
    Ok(())
}

/// Each draft has a stack of its own. Returns the program that the new one was last used on.
fn swap_stacks(
    turn: &mut Turn,
    editor: Editor,
    before: &Built,
    of: &DraftText,
) -> Option<ProgramId> {
    let (stack, used_on) = turn.page.bench_mut(editor).parked.remove(&of.0).unzip();
    let old = mem::replace(&mut turn.workspace_mut().stack, stack.unwrap_or_default());
    turn.page.bench_mut(editor).parked.insert(before.of.0, (old, before.program));
    used_on
}

fn opaque_lines(placements: &[Placement]) -> HashSet<u32> {
    let opaque = placements.iter().filter(|it| matches!(it.kind, StatementKind::Opaque { .. }));
    opaque.map(|it| it.line).collect()
}
