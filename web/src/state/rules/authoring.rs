//! Makes a link that marks itself, from what is on a teacher's screen and in their form.

use std::rc::Rc;

use unwind_protocol::check::{CheckFunction, Verdict};
use unwind_protocol::message::Problem;
use unwind_protocol::playground::ListCode;
use unwind_protocol::share::{Extent, MadeLink, Route};

use super::readings::read;
use super::writing;
use crate::state::address::Linked;
use crate::state::answers::Waiting;
use crate::state::course::assignment::{EXERCISE_PART, Form, HEADER, Kind, SCENE_PART, Topic};
use crate::state::course::edit::Edit;
use crate::state::course::probe::Probe;
use crate::state::effect::Effect;
use crate::state::keys;
use crate::state::mode::{Editor, Mode};
use crate::state::page::PageState;
use crate::state::source_map::sets_rule;
use crate::state::turn::Turn;

const SCENE: Extent =
    Extent { code: true, stack: true, lines: false, as_typed: false, unedited: true };

/// Why there is no link.
enum Lack {
    Waiting,
    Problem(Problem),
}

impl From<Waiting> for Lack {
    fn from(Waiting: Waiting) -> Self {
        Self::Waiting
    }
}

impl From<Problem> for Lack {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

fn require(is_so: bool, otherwise: &str) -> Result<(), Lack> {
    if is_so { Ok(()) } else { Err(Problem::warning(otherwise).into()) }
}

/// The exercise's fields, and what the student is given.
type Setup = (Vec<(&'static str, String)>, String);

pub fn set_form(turn: &mut Turn, mut form: Form) {
    let text = form.texts().map(|text| text.as_str()).join("\0").into();
    turn.effects.push(Effect::KeepInTab { key: keys::EXERCISE_FORM.into(), text, is_typed: true });
    turn.page.authoring.form = form;
}

/// Brings back what was typed before a reload.
pub fn recover_form(page: &mut PageState) {
    let kept =
        page.storage.at_start.get(keys::EXERCISE_FORM).into_iter().flat_map(|it| it.split('\0'));
    for (field, text) in page.authoring.form.texts().into_iter().zip(kept) {
        *field = text.to_owned();
    }
}

pub fn fill_in(turn: &mut Turn) {
    let form = turn.page.authoring.form.clone();
    if !form.is_open {
        return;
    }
    let made = match make(turn, &form) {
        Ok(link) => Ok(link),
        Err(Lack::Problem(problem)) => Err(problem),
        Err(Lack::Waiting) => return turn.page.authoring.is_fresh = false,
    };
    (turn.page.authoring.made, turn.page.authoring.is_fresh) = (Some(made), true);
}

fn make(turn: &mut Turn, form: &Form) -> Result<Rc<MadeLink>, Lack> {
    require(turn.workspace().subject().is_some(), "Select a function first.")?;
    let (mut fields, scene) = match form.kind {
        Kind::Predict | Kind::Goal => about_stack(turn, form)?,
        Kind::Write => about_directives(turn)?,
    };
    require(!form.question.trim().is_empty(), "Write the question.")?;
    fields.extend(Some(("hint", form.hint.trim().to_owned())).filter(|(_, it)| !it.is_empty()));

    let line =
        |(key, value): &(_, String)| format!("{key}: {}\n", value.replace(['\n', '\r'], " "));
    let fields: String = fields.iter().map(line).collect();
    let text = format!("{HEADER}{fields}\n{}", form.question.trim());

    let route = Route { view: Some(Mode::Lessons.key().to_owned()), ..Route::default() };
    let parts = vec![(EXERCISE_PART, text.into()), (SCENE_PART, scene.into())];
    let link = Linked { route, parts, ..Linked::default() };
    Ok(turn.ask(link.request(Extent { stack: false, ..Extent::ADDRESS_BAR }))??)
}

fn about_stack(turn: &mut Turn, form: &Form) -> Result<Setup, Lack> {
    let workspace = turn.workspace();
    let (setting, selection, pc) = (workspace.stack_setting(), workspace.selection, workspace.pc());
    let frame = workspace.walk.view.as_ref().map_or(0, |view| view.selected);
    let entry = workspace.subject().map(|subject| subject.start.to_string()).unwrap_or_default();
    let mut start = setting.clone();
    let edits = Edit::take_values(Rc::make_mut(&mut start.scenario));

    let ask = match form.topic {
        Topic::Backtrace => "backtrace".to_owned(),
        Topic::Stop => "stop".to_owned(),
        Topic::Frame => format!("frame {frame}"),
        Topic::Watch => format!("watch {frame} {}", form.watch.trim()),
        Topic::Selection => "selection".to_owned(),
    };
    if form.topic == Topic::Watch && form.watch.trim().is_empty() {
        turn.page.authoring.reading = None;
        require(false, "Name a register, or write an expression.")?;
    }
    let probe = Probe::parse(&ask).unwrap_or(Probe::Backtrace);
    let reading = read(turn, &probe, setting.clone(), pc)??;
    turn.page.authoring.reading = Some((reading.clone(), probe.describe(&reading)));

    let mut fields = vec![("ask", ask), ("frame", frame.to_string())];
    if form.kind == Kind::Predict {
        fields.extend(edits.iter().map(|edit| ("edit", edit.to_string())));
        fields.extend(choices(form, &reading)?.into_iter().map(|choice| ("choice", choice)));
    } else if form.topic == Topic::Selection {
        fields.extend([("answer", reading), ("show", entry), ("checker", "hidden".to_owned())]);
    } else {
        require(
            read(turn, &probe, start, pc)?.as_ref() != Ok(&reading),
            "The student starts without your edits, and that already reaches this goal. \
             Close this, and edit the stack until it shows what they are to reach.",
        )?;
        fields.push(("answer", reading));
    }

    let selection = selection.filter(|_| setting.program == turn.workspace().program_id());
    let scene = Linked { setting, selection, ..Linked::default() };
    Ok((fields, format!("#{}", turn.ask(scene.request(SCENE))??.fragment)))
}

/// In order of their words, so that the position gives nothing away.
fn choices(form: &Form, reading: &str) -> Result<Vec<String>, Lack> {
    let right = Some(form.right.trim()).filter(|it| !it.is_empty()).unwrap_or(reading);
    let wrong: Vec<_> = form.wrong.lines().map(str::trim).filter(|it| !it.is_empty()).collect();
    require(!wrong.is_empty(), "Give at least one wrong answer.")?;
    require(
        !wrong.contains(&right) && !wrong.contains(&reading),
        "One of the wrong answers is the right one.",
    )?;

    let mut choices: Vec<String> = Vec::new();
    for (label, value) in wrong.into_iter().map(|label| (label, "-")).chain([(right, reading)]) {
        let choice = format!("{label} => {value}");
        if let Err(position) = choices.binary_search(&choice) {
            choices.insert(position, choice);
        }
    }
    Ok(choices)
}

fn about_directives(turn: &mut Turn) -> Result<Setup, Lack> {
    let Some(subject) = turn.workspace().subject() else { return Err(Lack::Waiting) };
    let report = turn.ask(CheckFunction { subject, after_program: false })??;
    require(
        report.verdict != Verdict::NotChecked && subject.entry.is_some(),
        "The checker cannot check this function, so it could not mark an answer.",
    )?;

    let mut fields = Vec::new();
    let (target, whole, bare) = match turn.editor().filter(|&editor| editor != Editor::Designer) {
        Some(editor) => {
            let bench = turn.page.bench(editor);
            require(!bench.report.is_faulty(), "Mend the source's errors first.")?;
            let built = bench.current().ok_or(Waiting)?;
            let (text, function) = (&*built.of.1, subject.start..subject.end);
            let bare =
                built.map.edited(text, &function, &[], &built.map.rule_lines(text, &function));

            fields.push(("show", subject.start.to_string()));
            (bench.drafts.get(built.of.0).target, text.to_owned(), bare.unwrap_or_default())
        }
        None => {
            let code = ListCode { subject, att_syntax: turn.page.layout.att_syntax };
            let source = writing::transcription(turn, &code)??;
            // That a function has no caller cannot be told from its code.
            let is_kept = |line: &&str| !sets_rule(line) || line.contains(".cfi_undefined");
            let bare = source.text.lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect();
            (source.target, source.text, bare)
        }
    };
    require(
        report.verdict == Verdict::Disagrees || bare.lines().count() < whole.lines().count(),
        "This function needs no directives, so there would be nothing to write.",
    )?;
    fields.push(("target", target.key().to_owned()));
    Ok((fields, bare))
}
