//! Downloads a lesson's text and a step's files, each when it is first wanted, and opens the step.

use std::rc::Rc;

use unwind_protocol::Format;
use unwind_protocol::explore::{Find, Selection};
use unwind_protocol::message::{FileId, Problem};

use super::{catalog, places, stacks};
use crate::state::answers::{Known, Ready, Waiting};
use crate::state::course::StepStart;
use crate::state::effect::NamedFile;
use crate::state::errand::Errand;
use crate::state::lesson::{Lesson, LessonStep, hex};
use crate::state::picks::{Drawer, Extra, Pick};
use crate::state::spot::Spot;
use crate::state::turn::Turn;
use crate::state::workspace::Workspace;

/// Why a step is not on show.
enum Delay {
    Downloading,
    Failed(Problem),
}

fn arrived<T>(answer: Known<T>) -> Result<Rc<T>, Delay> {
    answer.map_err(|Waiting| Delay::Downloading)?.map_err(Delay::Failed)
}

pub fn download(turn: &mut Turn) {
    let delay = download_step(turn).err();
    let course = &mut turn.page.course;
    course.is_downloading = matches!(delay, Some(Delay::Downloading));
    course.problem = if let Some(Delay::Failed(problem)) = delay { Some(problem) } else { None };
}

fn download_step(turn: &mut Turn) -> Result<(), Delay> {
    if turn.page.course.index.is_none() {
        turn.page.course.index = Some(download_text(turn, "")?);
    }

    // Only a name from the list is ever fetched, whatever a link says.
    let course = &turn.page.course;
    let Some(name) = course.entries_onward().next().map(|entry| entry.slug.clone()) else {
        return Ok(());
    };
    if course.lesson.as_ref().is_none_or(|lesson| lesson.name != name) {
        turn.page.course.lesson = Some(download_text(turn, &name)?);
    }

    let course = &turn.page.course;
    let Some((lesson, position)) = course.step().filter(|_| course.opened.is_none()) else {
        return Ok(());
    };
    let step = lesson.steps[position].clone();
    let mut download = |(folder, name): (&str, String)| {
        let bytes = arrived(turn.answers.download(format!("lessons/{folder}/{name}")))?;
        Ok(NamedFile::new(&name, &bytes[..]))
    };
    // Both are asked for before either is waited for.
    let files: Vec<Result<NamedFile, Delay>> =
        step.files().into_iter().map(&mut download).collect();
    let files = files.into_iter().collect::<Result<Vec<_>, _>>()?;

    turn.workspace_mut().start_again();
    turn.page.course.opened = Some(step.clone());
    let files = files.into_iter().map(|file| turn.add_file(file)).collect();
    turn.add_errand(Errand::OpenLesson(files, step));
    Ok(())
}

/// The empty name gives the list of lessons.
fn download_text(turn: &mut Turn, name: &str) -> Result<Rc<Lesson>, Delay> {
    let path = format!("lessons/{}.md", if name.is_empty() { "index" } else { name });
    let bytes = arrived(turn.answers.download(path.clone()))?;
    let lesson = str::from_utf8(&bytes).ok().and_then(|text| Lesson::parse(name, text));
    lesson
        .map(Rc::new)
        .ok_or_else(|| Delay::Failed(Problem::error(format!("{path} is not a lesson."))))
}

pub fn open_step(turn: &mut Turn, files: &[FileId], step: &Rc<LessonStep>) -> Ready {
    if turn.page.course.opened.as_ref() != Some(step) {
        return Ok(());
    }
    let catalog = catalog::identify(turn, files.iter().copied())?.unwrap_or_default();
    let workspace = turn.workspace_mut();
    workspace.problems = catalog.problems.iter().map(|(_, problem)| problem.clone()).collect();
    workspace.catalog = catalog.clone();
    let Some(program) = catalog.programs.first().map(|program| program.id) else { return Ok(()) };

    let text = step.field("show").or(step.field("stop")).unwrap_or_default().to_owned();
    let pc = turn.ask(Find { program, text })?.ok();
    let format = step.field("format").and_then(Format::from_key).or(Some(Format::EhFrame));
    let selection = pc.map(|pc| Selection { pc: *pc, format, entry: None });
    places::show(turn, Some(Spot { program, selection }))?;

    let scenario = catalog.files.iter().find_map(|file| file.scenario.clone());
    stacks::arrive(turn, None, scenario.unwrap_or_default(), None);
    set_picks(turn.workspace_mut(), step);

    let (pc, scenario) = (turn.workspace().pc(), turn.workspace().stack.scenario().clone());
    turn.page.course.start = Some(StepStart { serial: turn.page.next_serial(), pc, scenario });
    Ok(())
}

fn set_picks(Workspace { picks, .. }: &mut Workspace, step: &LessonStep) {
    let frame = step.field("frame").and_then(|frame| frame.parse().ok()).unwrap_or(0);
    let extra = step.field("compare").map_or(Extra::Nothing, |_| Extra::Comparison);
    picks.apply(Pick::Extra(frame, extra));

    picks.focus.revealed.extend(step.field("reveal").and_then(hex));
    picks.drawer = match step.field("drawer") {
        Some("registers") => Some(Drawer::Registers),
        Some("variables") => Some(Drawer::Variables),
        _ => None,
    };
}
