//! Editing in the playground and the designer.

use std::rc::Rc;

use unwind_protocol::check::{DeriveDirectives, Edit};
use unwind_protocol::message::Problem;
use unwind_protocol::playground::{Design, Job, ListCode, Outcome, Source};
use unwind_protocol::{TargetName, Text};

use super::{keep, requests};
use crate::state::answers::{Ready, unreadable};
use crate::state::bench::DraftText;
use crate::state::design;
use crate::state::drafts::Draft;
use crate::state::errand::Errand;
use crate::state::intent::Writing;
use crate::state::keys::{self, TabRecord};
use crate::state::mode::{Desk, Editor, Mode};
use crate::state::turn::Turn;

const IN_MACRO: &str =
    "A directive would have to go inside a macro or a repeat, so nothing was changed.";
const OTHERS_KEPT: &str =
    "The .cfi directives are written. Those of the other table are as they were.";

/// The texts that a target starts from.
fn presets(editor: Editor, target: TargetName) -> Vec<String> {
    match editor {
        Editor::Playground => vec![target.starter().to_owned()],
        Editor::Designer => design::presets(target).map(|(_, it)| it.to_string()).collect(),
        Editor::Exercise => Vec::new(),
    }
}

/// Reads the stored drafts, the first time that they are needed.
pub fn load_drafts(turn: &mut Turn, editor: Editor) -> Ready {
    if turn.page.bench(editor).is_loaded {
        return Ok(());
    }
    let stored = turn.answers.stored(keys::drafts(editor))?.unwrap_or_default();

    let bench = turn.page.bench_mut(editor);
    bench.is_loaded = true;
    for (key, text) in stored.iter() {
        let Some((target, changed_at)) = keys::read_draft(editor, key) else { continue };
        let is_readable = editor == Editor::Playground || Design::parse(text).is_some();
        // Earlier releases stored starters and presets too.
        if is_readable && !presets(editor, target).contains(text) {
            bench.drafts.add(Draft::stored(key, target, text, changed_at));
        }
    }
    Ok(())
}

/// Sees to it that the editor shows something: what this tab had, or the user's newest draft.
pub fn show_any_draft(turn: &mut Turn, editor: Editor) -> Ready {
    load_drafts(turn, editor)?;
    let page = &turn.page;
    let drafts = &page.bench(editor).drafts;
    if drafts.shown().is_some() {
        return Ok(());
    }

    let kept = keep::kept(page, TabRecord::Draft, editor.mode());
    if let Some(draft) = kept.and_then(|key| drafts.stored_as(key)) {
        turn.page.bench_mut(editor).drafts.show(draft);
        return Ok(());
    }
    let targets: &[TargetName] = match editor {
        Editor::Playground | Editor::Exercise => &TargetName::ALL,
        Editor::Designer => &Design::TARGETS,
    };
    let last = page.storage.at_start.get(keys::last_target(editor));
    let last = targets.iter().find(|target| Some(target.key()) == last.map(String::as_str));
    set_target(turn, editor, *last.unwrap_or(&targets[0]));
    Ok(())
}

pub fn write(turn: &mut Turn, change: Writing) {
    let Some(editor) = turn.editor() else { return };
    let (now, bench) = (turn.now, turn.page.bench_mut(editor));
    let Some(shown) = bench.drafts.shown().cloned() else { return };

    match change {
        Writing::Caret(line) => return bench.caret = Some(line),
        Writing::Type(text) => bench.drafts.type_in(text, now),
        Writing::Slot(change) => {
            let is_typing = change.is_typing();
            if let Some(mut design) = Design::parse(&shown.text)
                && change.apply(&mut design.slots).is_some()
            {
                bench.drafts.edit(design.to_string().into(), now, is_typing);
            }
        }
        Writing::SetTarget(target) => set_target(turn, editor, target),
        Writing::Retarget(target) => show(turn, editor, Draft::written(target, shown.text, now)),
        Writing::Preset(index) => {
            if let Some(text) = presets(editor, shown.target).get(index) {
                show(turn, editor, Draft::given(shown.target, text));
            }
        }
        Writing::Show(draft) => bench.drafts.show(draft),
        Writing::Discard(draft) => bench.drafts.discard(draft, now),
        Writing::Step(direction) => bench.drafts.step(direction, now),
        Writing::ApplyFix(edits) => apply(turn, &edits, false, None),
        Writing::DeriveDirectives => {
            bench
                .on_show()
                .into_iter()
                .for_each(|of| turn.add_errand(Errand::DeriveDirectives(of)));
        }
    }

    let shown = turn.page.bench(editor).drafts.shown().filter(|_| editor != Editor::Exercise);
    if let Some(target) = shown.map(|shown| shown.target) {
        turn.remember(keys::last_target(editor), target.key());
    }
}

fn show(turn: &mut Turn, editor: Editor, draft: Draft) {
    let drafts = &mut turn.page.bench_mut(editor).drafts;
    let draft = drafts.add(draft);
    drafts.show_over_own(draft);
}

fn set_target(turn: &mut Turn, editor: Editor, target: TargetName) {
    let (now, bench) = (turn.now, turn.page.bench_mut(editor));
    let last = bench.drafts.last_for(target);

    // Text that was pasted before its target was chosen goes along to that target.
    let is_unfit = bench.report.is_faulty()
        || bench.current().is_some_and(|built| !built.opaque_lines.is_empty());
    let has_own = last.is_some_and(|last| bench.drafts.get(last).is_own());
    let pasted = bench.drafts.shown().filter(|_| is_unfit && !has_own && !bench.is_assembling());

    let draft = match (pasted, last) {
        (Some(pasted), _) => Draft::written(target, pasted.text.clone(), now),
        (None, Some(last)) => return bench.drafts.show(last),
        (None, None) => {
            let empty = || Design { target, slots: Vec::new() }.to_string();
            Draft::given(target, &presets(editor, target).into_iter().next().unwrap_or_else(empty))
        }
    };
    let draft = bench.drafts.add(draft);
    bench.drafts.show(draft);
}

/// Puts the checker's directives into the source, if the program on show is of that source.
fn apply(turn: &mut Turn, edits: &[Edit], replaces_rules: bool, caveat: Option<Text>) {
    let (now, subject) = (turn.now, turn.workspace().subject());
    let Some(editor) = turn.editor() else { return };
    let bench = turn.page.bench_mut(editor);
    let Some((built, subject)) = bench.current().cloned().zip(subject) else { return };
    let (text, function) = (&*built.of.1, subject.start..subject.end);

    let added: Vec<_> = edits.iter().map(|edit| (edit.at, edit.directives.clone())).collect();
    let removed = if replaces_rules { built.map.rule_lines(text, &function) } else { Vec::new() };
    let remark = match built.map.edited(text, &function, &added, &removed) {
        None => IN_MACRO.into(),
        Some(edited) if edited == text => {
            caveat.unwrap_or("It already has all that it needs.".into())
        }
        Some(edited) => {
            bench.drafts.edit(edited.into(), now, false);
            caveat.unwrap_or("Done. Undo takes it back.".into())
        }
    };
    bench.say(remark);
}

pub fn derive_directives(turn: &mut Turn, of: &DraftText) -> Ready {
    let Some(editor) = turn.editor() else { return Ok(()) };
    let built = turn.page.bench(editor).current().filter(|it| it.of == *of).cloned();
    let Some((built, subject)) = built.zip(turn.workspace().subject()) else { return Ok(()) };

    let derivation = turn.ask(DeriveDirectives { subject })?;
    let (mut edits, mut caveat) = match derivation.map(Rc::unwrap_or_clone) {
        Ok(derivation) => (derivation.edits, derivation.caveat),
        Err(problem) => (Vec::new(), Some(problem.message.into())),
    };
    let is_inside =
        |line: &&u32| built.map.address_of(**line, &of.1).is_some_and(|at| subject.contains(at));
    if let Some(line) =
        built.opaque_lines.iter().filter(is_inside).min().filter(|_| caveat.is_some())
    {
        let why = format!(
            "The instruction on line {line} is not known here, so the directives after it are missing."
        );
        caveat = Some(why.into());
    }
    if let Some(why) = caveat.clone().filter(|_| edits.is_empty()) {
        turn.page.bench_mut(editor).say(why);
        return Ok(());
    }

    let has_other_table = subject.entry.is_some_and(|entry| !entry.format.is_dwarf());
    if subject.entry.is_none() || has_other_table && !built.map.has_startproc(&of.1, subject.start)
    {
        let edit = |at, directive: &str| Edit {
            at,
            place: Text::new(),
            directives: vec![directive.into()],
        };
        edits.insert(0, edit(subject.start, ".cfi_startproc"));
        edits.push(edit(subject.end, ".cfi_endproc"));
    }
    apply(turn, &edits, true, caveat.or_else(|| has_other_table.then(|| OTHERS_KEPT.into())));
    Ok(())
}

/// It waits among the playground's errands, so a slow download of the assembler holds up no others.
pub fn open_function(turn: &mut Turn) {
    let Some(subject) = turn.workspace().subject() else { return };
    let code = ListCode { subject, att_syntax: turn.page.layout.att_syntax };
    let playground = turn.page.workspace_mut(Desk::Playground);
    if !playground.is_transcribing() {
        playground.errands.add(Errand::Transcribe(code));
    }
}

pub fn transcribe(turn: &mut Turn, query: &ListCode) -> Ready {
    match transcription(turn, query)? {
        Ok(source) => return show_source(turn, &source),
        Err(problem) => turn.page.notify(problem),
    }
    Ok(())
}

pub fn transcription(turn: &mut Turn, query: &ListCode) -> Ready<Result<Source, Problem>> {
    let outcome = match turn.ask(query.clone())? {
        Ok(code) => turn.answers.assembler(Job::Transcribe((*code).clone()))?,
        Err(problem) => Err(problem),
    };
    Ok(outcome.and_then(|outcome| match &*outcome {
        Outcome::Transcribed(source) => Ok(source.clone()),
        _ => Err(unreadable()),
    }))
}

pub fn open_source(turn: &mut Turn, source: Source) {
    turn.add_errand(Errand::OpenSource(source));
}

pub fn show_source(turn: &mut Turn, source: &Source) -> Ready {
    load_drafts(turn, Editor::Playground)?;
    show(turn, Editor::Playground, Draft::given(source.target, &source.text));
    requests::set_mode(turn, Mode::Playground);
    Ok(())
}
