//! A student's work on the step on show: what they ask for, and what is kept of it.

use std::rc::Rc;

use unwind_protocol::playground::Source;

use super::{marking, stacks};
use crate::state::answers::Ready;
use crate::state::course::edit::Edit;
use crate::state::course::lesson::LessonStep;
use crate::state::course::probe::Probe;
use crate::state::course::progress::{Grade, Record};
use crate::state::course::task::Task;
use crate::state::course::work::{Changes, Help, Work};
use crate::state::course::{Attempt, GALLERY, StepStart, Tone};
use crate::state::effect::Effect;
use crate::state::errand::Errand;
use crate::state::intent::{Learning, Move, StackChange};
use crate::state::mode::{Desk, Editor};
use crate::state::turn::Turn;

/// Takes up a step that has just opened. Returns the work to go on from.
pub fn begin(turn: &mut Turn, step: &LessonStep, start: StepStart) -> Work {
    let course = &mut turn.page.course;
    let work = match course.attempt.is_linked {
        true => course.attempt.work.clone(),
        false => course.progress.work(&step.slug),
    };
    course.attempt =
        Attempt { is_offering: work.is_offered, work: work.clone(), ..Attempt::default() };
    course.start = Some(Rc::new(start));
    work
}

fn with_edits(turn: &Turn, edits: &[Edit]) -> Option<StackChange> {
    let start = turn.page.course.start.as_ref()?;
    Some(StackChange::Load(Edit::applied(edits, &start.setting.scenario).into()))
}

pub fn make_edits(turn: &mut Turn, edits: &[Edit]) -> Ready {
    with_edits(turn, edits).map_or(Ok(()), |change| stacks::change(turn, &change))
}

/// The student's text, while a step with directives to write is on show.
pub fn written_source(turn: &Turn) -> Option<Source> {
    let given = turn.page.course.start.as_ref()?.source.as_ref()?;
    let (_, text) = turn.page.bench(Editor::Exercise).on_show()?;
    (turn.desk == Desk::Lessons).then(|| Source { target: given.target, text: (*text).to_owned() })
}

pub fn asks_for_place(turn: &Turn) -> bool {
    let task = turn.page.course.start.as_ref().and_then(|start| start.task.as_ref());
    turn.desk == Desk::Lessons && matches!(task, Some(Task::Goal { probe: Probe::Selection, .. }))
}

pub fn learn(turn: &mut Turn, learning: Learning) {
    let Some(start) = turn.page.course.start.clone().filter(|_| turn.desk == Desk::Lessons) else {
        return;
    };
    let attempt = &mut turn.page.course.attempt;
    match learning {
        Learning::Choose(_) if attempt.work.is_settled => {}
        Learning::Choose(position) => {
            let is_seen = attempt.was_made == Some(true) && turn.page.course.assignment.is_none();
            if is_seen {
                attempt.work.help = Help::Answer;
            }
            attempt.work.choice = Some(position);
        }
        Learning::HandIn => match &start.task {
            Some(Task::Predict { .. }) if attempt.work.is_settled => {}
            Some(Task::Predict { .. }) if attempt.work.choice.is_none() => {}
            Some(Task::Predict { .. }) => show(turn, &start),
            _ => attempt.is_offering = true,
        },
        Learning::Offer => attempt.is_offering = true,
        Learning::Hint if attempt.work.is_settled && attempt.work.choice.is_some() => {}
        Learning::Hint => attempt.work.help = attempt.work.help.max(Help::Hint),
        Learning::Show => show(turn, &start),
        Learning::Restart => restart(turn, &start),
    }
}

fn show(turn: &mut Turn, start: &StepStart) {
    let attempt = &mut turn.page.course.attempt;
    attempt.is_offering = true;
    if !attempt.work.is_settled && !matches!(start.task, Some(Task::Predict { .. })) {
        attempt.work.help = Help::Answer;
    }

    match &start.task {
        Some(Task::Predict { edits, .. } | Task::Goal { edits, .. }) => go_to(turn, start, edits),
        Some(Task::Write) => {
            if let Some(of) = turn.page.bench(Editor::Exercise).on_show() {
                turn.add_errand(Errand::DeriveDirectives(of));
            }
        }
        None => {}
    }
}

/// To the step's start, with only these edits.
fn go_to(turn: &mut Turn, start: &StepStart, edits: &[Edit]) {
    let is_example = start.setting.selection.is_some();
    let place = Edit::selected(edits).or(start.pc.filter(|_| is_example));
    let place = place.map(|pc| Errand::Go(Move::Scrub(pc)));
    let change = with_edits(turn, edits).map(Errand::Stack);
    let runs = edits.iter().any(|edit| matches!(edit, Edit::Run(_)));
    let follow = runs.then_some(Errand::Go(Move::ToFrame));
    place.into_iter().chain(change).chain(follow).for_each(|errand| turn.add_errand(errand));
}

/// Undo brings back what was typed.
fn restart(turn: &mut Turn, start: &StepStart) {
    let attempt = &mut turn.page.course.attempt;
    *attempt = Attempt { stored: attempt.stored.take(), ..Attempt::default() };

    let now = turn.now;
    match &start.source {
        Some(source) => {
            let drafts = &mut turn.page.bench_mut(Editor::Exercise).drafts;
            drafts.edit(source.text.as_str().into(), now, false);
        }
        None => go_to(turn, start, &Vec::from_iter(start.pc.map(Edit::Select))),
    }
}

/// Notes what the student has done, has it marked, and stores both.
pub fn track(turn: &mut Turn) {
    let course = &turn.page.course;
    let Some((step, start)) = course.opened.clone().zip(course.start.clone()) else { return };
    let is_at_rest = !turn.workspace().is_busy();

    // Typing is kept at once, but a stack only when all that was asked of it has been done.
    if is_at_rest || start.source.is_some() {
        let changes = changes(turn, &start);
        let attempt = &mut turn.page.course.attempt;
        if is_at_rest && std::mem::take(&mut attempt.is_offering) {
            attempt.offered = Some(changes.clone());
        }
        attempt.offered.take_if(|offered| *offered != changes);
        attempt.work.is_offered = attempt.offered.is_some() || attempt.is_offering;
        attempt.work.changes = changes;
    }
    if let Some(task) = &start.task
        && is_at_rest
    {
        _ = marking::mark(turn, task, &start);
    }

    store_work(turn, &step);
    if turn.page.course.assignment.is_none() {
        store_progress(turn, &step, &start);
    }
}

fn changes(turn: &Turn, start: &StepStart) -> Changes {
    if let Some(given) = &start.source {
        let text = turn.page.bench(Editor::Exercise).on_show().map(|(_, text)| text);
        return Changes { edits: Vec::new(), source: text.filter(|text| **text != given.text) };
    }

    let workspace = turn.workspace();
    let mut edits = Edit::between(&start.setting.scenario, workspace.stack.scenario());
    edits.extend(workspace.pc().filter(|&pc| Some(pc) != start.pc).map(Edit::Select));
    Changes { edits, source: None }
}

/// Only a change is stored, so looking at somebody's answer does not replace one's own.
fn store_work(turn: &mut Turn, step: &LessonStep) {
    let course = &mut turn.page.course;
    let work = course.attempt.work.clone();
    if course.attempt.stored.replace(work.clone()).is_none_or(|stored| stored == work) {
        return;
    }

    let (key, text) = (Record::Work.key(&step.slug), Rc::<str>::from(work.to_string()));
    Rc::make_mut(&mut course.progress).set(key.clone(), text.clone());
    let Changes { edits, source } = &work.changes;
    turn.effects.push(match source.is_some() || matches!(edits[..], [Edit::Paste(_), ..]) {
        true => Effect::StoreDraft { new: Some((key, text)), old: None },
        false => Effect::Remember(key.into(), text.to_string().into()),
    });
}

fn store_progress(turn: &mut Turn, step: &LessonStep, start: &StepStart) {
    let Some((lesson, _)) = step.slug.split_once('.').filter(|(name, _)| *name != GALLERY) else {
        return;
    };
    let course = &turn.page.course;
    let mark = course.attempt.mark.as_ref().filter(|_| course.attempt.work.is_settled);
    let grade = match (mark.map(|mark| mark.tone), &start.task) {
        (Some(Tone::Right), _) | (_, None) => Some(Grade::Right),
        (Some(_), _) => Some(Grade::Missed),
        (None, _) => None,
    };

    if let Some(grade) = grade.filter(|_| grade > course.progress.grade(&step.slug)) {
        record(turn, Record::Grade, &step.slug, grade.key());
    }
    record(turn, Record::Place, lesson, &step.slug);
}

fn record(turn: &mut Turn, record: Record, name: &str, text: &str) {
    let progress = &mut turn.page.course.progress;
    if progress.get(record, name) != Some(text) {
        Rc::make_mut(progress).set(record.key(name), text.into());
        turn.effects.push(Effect::Remember(record.key(name).into(), text.to_owned().into()));
    }
}
