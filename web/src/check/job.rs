//! Runs the whole-file check a slice at a time, and the check of the function on show.
//!
//! Both live above the views, so that moving between them loses nothing.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::check::{CheckFunction, CheckProgram, FunctionReport, Progress};
use unwind_protocol::message::{Problem, ProgramId};
use yew::prelude::*;

use crate::app::use_app;
use crate::state::effect::Pace;
use crate::state::mode::{Desk, Mode};
use crate::worker::use_query_at;

/// A program with more functions than this is checked only when the user asks.
const CHECKED_UNASKED: u32 = 10_000;

/// The whole-file check of the program on show.
#[derive(Clone, Default, PartialEq)]
pub struct Job {
    pub progress: Option<Rc<Progress>>,
    pub problem: Option<Problem>,
    pub is_running: bool,
    /// Starts or stops it.
    pub set_running: Callback<bool>,
    /// How many errors each function has, by its start.
    marks: Rc<RefCell<HashMap<Address, u32>>>,
}

impl Job {
    pub fn errors_at(&self, start: Address) -> Option<u32> {
        self.marks.borrow().get(&start).copied()
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Report(pub Option<Rc<FunctionReport>>);

#[hook]
pub fn use_job() -> Job {
    use_context().unwrap_or_default()
}

#[derive(Properties, PartialEq)]
pub struct CheckingProps {
    pub children: Html,
}

#[component]
pub fn Checking(props: &CheckingProps) -> Html {
    let app = use_app();
    let subject = app.workspace().subject();
    let job = use_rounds(app.workspace_at(Desk::Files).program_id(), app.mode == Mode::Check);
    let checked = job.progress.as_ref().filter(|it| it.is_complete()).map(|it| it.program);
    let query =
        subject.map(|it| CheckFunction { subject: it, after_program: checked == Some(it.program) });
    // While the user types, the findings should not be gone for a frame.
    let pace = if app.editor().is_some() { Pace::Now } else { Pace::Later };
    let report = use_query_at(pace, query).value;
    let report = Report(report.filter(|report| Some(report.subject) == subject));
    html! {
        <ContextProvider<Job> context={job}>
            <ContextProvider<Report> context={report}>{ props.children.clone() }</ContextProvider<Report>>
        </ContextProvider<Job>>
    }
}

/// Asks for the next round whenever one is answered, for as long as the job is wanted.
#[hook]
fn use_rounds(program: Option<ProgramId>, is_in_view: bool) -> Job {
    let asked = use_state(|| None::<CheckProgram>);
    let choice = use_state(|| None::<(Option<ProgramId>, bool)>);
    let marks = use_memo(program, |_| RefCell::new(HashMap::new()));
    let query = program.map(|program| {
        let first = CheckProgram { program, round: 0, marks_from: 0 };
        (*asked).clone().filter(|query| query.program == program).unwrap_or(first)
    });
    let answer = use_query_at(Pace::Later, query.clone());
    let progress = answer.value.filter(|progress| Some(progress.program) == program);

    let chosen = choice.filter(|(of, _)| *of == program).map(|(_, runs)| runs);
    let is_running = answer.problem.is_none()
        && progress.as_ref().is_some_and(|progress| {
            let unasked =
                is_in_view || progress.functions <= CHECKED_UNASKED || progress.checked > 0;
            !progress.is_complete() && chosen.unwrap_or(unasked)
        });
    let answered =
        query.zip(progress.as_ref()).filter(|_| answer.fresh).map(|(query, progress)| {
            marks.borrow_mut().extend(progress.marks.iter().copied());
            let marks_from = query.marks_from + progress.marks.len() as u32;
            CheckProgram { round: query.round + 1, marks_from, ..query }
        });
    use_effect_with(answered.filter(|_| is_running), move |next| {
        if next.is_some() {
            asked.set(next.clone());
        }
    });
    let setter = choice.setter();
    let set_running =
        use_callback(program, move |runs, &program| setter.set(Some((program, runs))));
    Job { progress, problem: answer.problem, is_running, set_running, marks }
}
