//! Marks an exercise by the state that has been reached: by what the simulator makes of the stack,
//! or the checker of the directives. No mark is ever read from storage or from a link.

use std::rc::Rc;

use unwind_protocol::check::{CheckFunction, Severity, Verdict};
use unwind_protocol::explore::{Locate, Selection};
use unwind_protocol::playground::Source;
use unwind_protocol::scenario::StackSource;

use super::places;
use super::readings::read;
use crate::state::answers::{Ready, Waiting};
use crate::state::course::edit::Edit;
use crate::state::course::probe::Probe;
use crate::state::course::task::Task;
use crate::state::course::work::Help;
use crate::state::course::{Mark, StepStart, Tone};
use crate::state::mode::Editor;
use crate::state::turn::Turn;

const NOT_YET: &str = "✗ Not yet.";

fn marked(tone: Tone, opening: &'static str, detail: impl Into<String>) -> Option<Mark> {
    Some(Mark { tone, opening, detail: detail.into(), reading: None })
}

/// The mark before stands while an answer is awaited.
pub fn mark(turn: &mut Turn, task: &Task, start: &StepStart) -> Ready {
    turn.page.course.attempt.mark = match task {
        Task::Predict { probe, edits } => prediction(turn, probe, edits, start)?,
        Task::Goal { probe, answer, .. } => goal(turn, probe, answer, task.needs_offer(), start)?,
        Task::Write => directives(turn, start)?,
    };
    Ok(())
}

/// `None` if it is not the step's stack, or cannot be walked, which the stack panel explains.
fn read_screen(turn: &mut Turn, probe: &Probe, start: &StepStart) -> Ready<Option<String>> {
    let (setting, pc) = (turn.workspace().stack_setting(), turn.workspace().pc());
    let is_same = match (&setting.scenario.source, &start.setting.scenario.source) {
        (StackSource::Example { .. }, StackSource::Example { .. }) => true,
        (now, then) => now == then,
    };
    Ok(read(turn, probe, setting, pc)?.ok().filter(|_| is_same))
}

/// Whether anything has been done that the probe could notice.
fn is_touched(turn: &Turn) -> bool {
    let edits = &turn.page.course.attempt.work.changes.edits;
    edits.iter().any(|edit| !matches!(edit, Edit::Select(_) | Edit::Watches(_)))
}

/// Whether the experiment runs the code further than it has been run.
fn is_on_the_way(turn: &Turn, edits: &[Edit]) -> bool {
    let position = turn.workspace().stack.run().map_or(0, |run| run.position);
    edits.iter().any(|edit| matches!(edit, Edit::Run(run) if position < run.position))
}

fn prediction(
    turn: &mut Turn,
    probe: &Probe,
    edits: &[Edit],
    start: &StepStart,
) -> Ready<Option<Mark>> {
    let place = Edit::selected(edits);
    let mut experiment = start.setting.clone();
    experiment.scenario = Rc::new(Edit::applied(edits, &experiment.scenario));
    if let Some((selection, pc)) = experiment.selection.as_mut().zip(place) {
        selection.pc = pc;
    }
    let (outcome, on_screen) =
        (read(turn, probe, experiment, place.or(start.pc)), read_screen(turn, probe, start));
    let outcome = match outcome? {
        Ok(outcome) => outcome,
        Err(problem) => return Ok(marked(Tone::Astray, "This cannot be marked.", problem.message)),
    };

    if !turn.page.course.attempt.work.is_settled {
        // Other edits do no harm if the outcome is the same with them.
        let (workspace, on_screen) = (turn.workspace(), on_screen?);
        let is_made = on_screen.as_ref() == Some(&outcome)
            && edits.iter().all(|edit| edit.is_made_in(workspace.stack.scenario()))
            && place.is_none_or(|pc| workspace.pc() == Some(pc));

        let is_touched = is_touched(turn) && !is_on_the_way(turn, edits);
        let attempt = &mut turn.page.course.attempt;

        // A choice made after the experiment must be offered, as arrow keys pass over the others.
        let is_new = attempt.was_made.replace(is_made) == Some(false);
        let has_chosen = attempt.work.choice.is_some();
        attempt.work.is_settled = is_made && has_chosen && (is_new || attempt.work.is_offered);

        if !attempt.work.is_settled {
            let astray = on_screen.filter(|_| has_chosen && is_touched && !is_made);
            let opening = "That is not the experiment yet.";
            return Ok(astray.and_then(|it| marked(Tone::Astray, opening, probe.describe(&it))));
        }
    }

    let course = &turn.page.course;
    let choices = course.opened.as_ref().map(|step| step.choices()).unwrap_or_default();
    let choice = course.attempt.work.choice.and_then(|position| choices.get(position));
    let is_right = choice.is_some_and(|choice| choice.value == outcome);
    let (tone, opening) = match course.attempt.work.help {
        _ if !is_right => (Tone::Wrong, "✗ Not so."),
        Help::None => (Tone::Right, "✓ Right."),
        Help::Hint => (Tone::Right, "✓ Right, with a hint."),
        Help::Answer => (Tone::Shown, "That is so, but you chose it after the experiment."),
    };
    Ok(Some(Mark { tone, opening, detail: probe.describe(&outcome), reading: Some(outcome) }))
}

fn reached(turn: &mut Turn, detail: String) -> Option<Mark> {
    let work = &mut turn.page.course.attempt.work;
    work.is_settled = true;
    match work.help {
        Help::None => marked(Tone::Right, "✓ That is it.", detail),
        Help::Hint => marked(Tone::Right, "✓ That is it, with a hint.", detail),
        Help::Answer => marked(Tone::Shown, "This is the answer.", detail),
    }
}

fn goal(
    turn: &mut Turn,
    probe: &Probe,
    answer: &str,
    needs_offer: bool,
    start: &StepStart,
) -> Ready<Option<Mark>> {
    // A lesson's mark stays, so that the student can go on editing with the explanation in sight.
    // That of a teacher's exercise is always of what is on screen, which is what its link holds.
    let course = &turn.page.course;
    if course.attempt.work.is_settled && course.assignment.is_none() {
        return Ok(reached(turn, probe.describe(answer)));
    }

    let is_due = course.attempt.work.is_offered || !needs_offer && is_touched(turn);
    if !is_due {
        return Ok(None);
    }
    Ok(match read_screen(turn, probe, start)? {
        Some(reading) if reading == answer => reached(turn, probe.describe(answer)),
        Some(reading) => marked(Tone::Wrong, NOT_YET, probe.describe(&reading)),
        None => marked(Tone::Astray, "This is not the exercise's stack.", "Undo, or start again."),
    })
}

fn directives(turn: &mut Turn, start: &StepStart) -> Ready<Option<Mark>> {
    let work = &turn.page.course.attempt.work;
    let is_offered = work.is_offered;
    if !is_offered && work.help == Help::None {
        return Ok(None);
    }
    // The last text's mark must not be taken for this one's.
    turn.page.course.attempt.mark.take_if(|_| !is_offered);

    let fault = first_fault(turn, start)?;
    Ok(match fault {
        _ if !is_offered => None,
        Some(fault) => marked(Tone::Wrong, NOT_YET, fault),
        None => reached(turn, "The table agrees with the code at every instruction.".to_owned()),
    })
}

/// Says where the directives go wrong, and leaves what is wrong there as a clue.
fn first_fault(turn: &mut Turn, start: &StepStart) -> Ready<Option<String>> {
    let bench = turn.page.bench(Editor::Exercise);
    let text = bench.on_show().filter(|_| !bench.is_assembling()).ok_or(Waiting)?.1;
    let error = bench.report.diagnostics.iter().find(|diagnostic| diagnostic.is_error);
    let foul = match error {
        Some(error) => Some(format!("Line {} does not assemble.", error.line)),
        None => start.source.as_ref().and_then(|given| foul(given, &text)),
    };
    if foul.is_some() {
        turn.page.course.attempt.clue = None;
        return Ok(foul);
    }

    let (built, layout) = (bench.current().ok_or(Waiting)?.clone(), turn.page.layout);
    let program = built.program;
    let spot = places::nearest(turn, program, start.pc.map(Selection::from))?;
    let Some(selection) = spot.selection else { return Ok(Some("There is no function.".into())) };
    let report = match turn.ask(Locate { program, selection, layout })? {
        Ok(point) => turn.ask(CheckFunction { subject: point.subject, after_program: false })?,
        Err(problem) => Err(problem),
    };
    let report = match report {
        Ok(report) => report,
        Err(problem) => return Ok(Some(problem.message)),
    };

    let agrees = report.verdict == Verdict::Agrees;
    let faults =
        report.findings.iter().filter(|it| !agrees || it.kind.severity() != Severity::Note);
    let finding = faults.min_by_key(|finding| (finding.kind.severity(), finding.pc));
    turn.page.course.attempt.clue = finding.map(|finding| finding.message.clone());

    let error = finding.filter(|finding| finding.kind.severity() == Severity::Error);
    Ok(match error.and_then(|error| built.map.line_at(error.pc?)) {
        Some(line) => Some(format!("A program stopped at line {line} would unwind wrongly.")),
        None if agrees && finding.is_none() => None,
        None => Some("The checker cannot confirm this function's table.".to_owned()),
    })
}

/// The checker would agree with a function that has been emptied, or that says it has no caller.
fn foul(given: &Source, text: &str) -> Option<String> {
    let [before, after] =
        [&*given.text, text].map(|it| statements(it, given.target.comment_mark()));
    let code = |statements: &[String]| {
        statements.iter().filter(|it| !it.starts_with(".cfi_")).cloned().collect::<String>()
    };
    let given_up = |statements: &[String]| {
        statements.iter().filter(|it| it.starts_with(".cfi_undefined")).count()
    };

    if code(&before) != code(&after) {
        Some("Only the `.cfi_*` lines may change. Undo brings the code back.".to_owned())
    } else if given_up(&after) > given_up(&before) {
        Some("`.cfi_undefined` gives up a register. Say where its value is.".to_owned())
    } else {
        None
    }
}

/// Without comments or spaces.
fn statements(text: &str, comment_mark: &str) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let lines = lines.filter_map(|line| line.split("//").next()?.split(comment_mark).next());
    let statements = lines.flat_map(|line| line.split(';'));
    let statements = statements.map(|it| it.split_whitespace().collect::<String>());
    statements.filter(|it| !it.is_empty()).map(|it| it.to_ascii_lowercase()).collect()
}
