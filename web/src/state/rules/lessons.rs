//! Downloads a lesson's text and a step's files, each when it is first wanted, and opens the step.

use std::rc::Rc;

use unwind_protocol::explore::{Find, Selection};
use unwind_protocol::message::{FileId, Problem};
use unwind_protocol::playground::Source;
use unwind_protocol::share::LinkView;
use unwind_protocol::{Address, Format, TargetName};

use super::{attempts, catalog, places, stacks};
use crate::state::answers::{Known, Ready, Waiting};
use crate::state::bench::{Arrival, Bench};
use crate::state::course::StepStart;
use crate::state::course::assignment::{ANSWER_PART, Assignment, EXERCISE_PART, SCENE_PART};
use crate::state::course::edit::Edit;
use crate::state::course::lesson::{Lesson, LessonStep, hex};
use crate::state::course::task::Task;
use crate::state::course::work::Work;
use crate::state::drafts::Draft;
use crate::state::effect::NamedFile;
use crate::state::errand::Errand;
use crate::state::keys;
use crate::state::mode::Editor;
use crate::state::picks::{Drawer, Extra, Pick};
use crate::state::spot::Spot;
use crate::state::turn::Turn;
use crate::state::workspace::Workspace;

const UNREADABLE: &str = "The link's exercise cannot be read. It may be from a later version.";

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

/// Goes to the step or the teacher's exercise that a link holds.
pub fn arrive(turn: &mut Turn, LinkView { route, parts, .. }: &LinkView) {
    turn.page.course.go_to(route.lesson.clone());
    let Some(text) = parts.get(EXERCISE_PART) else { return };
    let Some(assignment) = parts.get(SCENE_PART).and_then(|it| Assignment::parse(text, it)) else {
        return turn.page.notify(Problem::error(UNREADABLE));
    };

    let course = &mut turn.page.course;
    course.assignment = Some(Rc::new(assignment));
    if let Some(answer) = parts.get(ANSWER_PART) {
        (course.attempt.work, course.attempt.is_linked) = (Work::parse(answer), true);
    }
}

fn download_step(turn: &mut Turn) -> Result<(), Delay> {
    let has_progress = recall_progress(turn);
    let assignment = turn.page.course.assignment.clone();
    if assignment.is_none() {
        download_lesson(turn)?;
    }
    has_progress.map_err(|Waiting| Delay::Downloading)?;

    let course = &turn.page.course;
    let Some((lesson, position)) = course.step().filter(|_| course.opened.is_none()) else {
        return Ok(());
    };
    let step = lesson.steps[position].clone();
    let files = match assignment {
        Some(assignment) => {
            vec![("the link".to_owned(), Rc::new(assignment.scene.as_bytes().into()))]
        }
        None => download_files(turn, &step)?,
    };

    turn.workspace_mut().start_again();
    turn.page.course.opened = Some(step.clone());
    if let Some(key) = step.field("target") {
        let target = TargetName::from_key(key).ok_or(Delay::Failed(Problem::error(UNREADABLE)));
        let target = target.inspect_err(|_| turn.page.course.opened = None)?;
        let text = String::from_utf8_lossy(&files[0].1).replace("\r\n", "\n");
        open_source(turn, &step, Source { target, text });
    } else {
        let add = |(name, bytes): &Downloaded| turn.add_file(NamedFile::new(name, &bytes[..]));
        let files = files.iter().map(add).collect();
        turn.add_errand(Errand::OpenLesson(files, step));
    }
    Ok(())
}

fn recall_progress(turn: &mut Turn) -> Ready {
    if !turn.page.course.has_fresh_progress {
        let stored = turn.answers.stored(keys::LESSONS.to_owned())?.unwrap_or_default();
        let progress = Rc::make_mut(&mut turn.page.course.progress);
        stored.iter().for_each(|(key, text)| progress.set(key.clone(), text.as_str().into()));
        turn.page.course.has_fresh_progress = true;
    }
    Ok(())
}

fn download_lesson(turn: &mut Turn) -> Result<(), Delay> {
    if turn.page.course.index.is_none() {
        turn.page.course.index = Some(download_text(turn, "")?);
    }

    // Only a name from the list is ever fetched, whatever a link says.
    let course = &turn.page.course;
    let name = course.entries_onward().next().map(|entry| entry.slug.clone());
    if let Some(name) = name.filter(|name| course.lesson.as_ref().is_none_or(|it| it.name != *name))
    {
        turn.page.course.lesson = Some(download_text(turn, &name)?);
    }
    Ok(())
}

/// A file's name and contents.
type Downloaded = (String, Rc<Vec<u8>>);

fn download_files(turn: &mut Turn, step: &LessonStep) -> Result<Vec<Downloaded>, Delay> {
    let download = |(folder, name): (&str, String)| {
        arrived(turn.answers.download(format!("lessons/{folder}/{name}"))).map(|it| (name, it))
    };
    // Both are asked for before either is waited for.
    let files: Vec<Result<Downloaded, Delay>> = step.files().into_iter().map(download).collect();
    files.into_iter().collect()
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

    let link = catalog.links.first().map(|link| &link.view);
    let linked = link.and_then(|link| link.selection);
    let pc = match step.field("show").or(step.field("stop")) {
        Some(text) => turn.ask(Find { program, text: text.to_owned() })?.ok().map(|pc| *pc),
        None => linked.map(|selection| selection.pc),
    };
    let format = step.field("format").and_then(Format::from_key);
    let format = linked.map_or(format.or(Some(Format::EhFrame)), |selection| selection.format);
    let selection = pc.map(|pc| Selection { pc, format, entry: None });
    places::show(turn, Some(Spot { program, selection }))?;

    let of_file = catalog.files.iter().find_map(|file| file.scenario.clone());
    let mut scenario = link.and_then(|it| it.scenario.clone()).or(of_file).unwrap_or_default();
    if link.is_some() && step.field("ask") != Some("selection") {
        // The teacher's edits are the experiment, or the answer.
        Edit::take_values(&mut scenario);
    }
    stacks::arrive(turn, None, scenario, None);

    let setting = turn.workspace().stack_setting();
    let work =
        attempts::begin(turn, step, StepStart { task: Task::of(step), pc, setting, source: None });
    if let Some(pc) = Edit::selected(&work.changes.edits) {
        let selection = Some(Selection { pc, format, entry: None });
        places::show(turn, Some(Spot { program, selection }))?;
    }
    attempts::make_edits(turn, &work.changes.edits)?;
    set_picks(turn.workspace_mut(), step);
    Ok(())
}

fn open_source(turn: &mut Turn, step: &LessonStep, source: Source) {
    let mut bench = Bench::default();
    let draft = bench.drafts.add(Draft::given(source.target, &source.text));
    bench.drafts.show(draft);
    let pc = step.field("show").and_then(hex).map(Address);
    bench.expect(Arrival { draft, selection: pc.map(Selection::from), scenario: None });

    // If a link brings other work than is stored here, undo leads from that to this.
    let stored = turn.page.course.progress.work(&step.slug);
    let (task, setting, source) = (Some(Task::Write), Default::default(), Some(source));
    let work = attempts::begin(turn, step, StepStart { task, pc, setting, source });
    for text in [stored, work].into_iter().filter_map(|work| work.changes.source) {
        bench.drafts.edit(text, turn.now, false);
    }
    *turn.page.bench_mut(Editor::Exercise) = bench;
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
