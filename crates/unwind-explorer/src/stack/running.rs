//! A stack whose code runs: the run that is kept from one question to the next, and its view.

use std::ops::Range;
use std::rc::Rc;

use unwind_protocol::run::{CallView, Event, Goal, Next, Progress, Run, RunView};
use unwind_protocol::scenario::{Edits, Scenario, StackSource};
use unwind_protocol::stack::{Home, Setting};
use unwind_run::{Changes, Origin, Runner, Timeline};

use super::unwinder::Unwinder;
use super::unwound::Unwound;
use crate::error::Error;
use crate::files::Files;

/// How many steps one request takes, so that the next can be heard soon.
const SLICE: u64 = 200_000;
/// A link holds what this many more steps need.
const STEPS_AHEAD: u64 = 50_000;
const CALLS_LISTED: usize = 8;

pub(super) struct Running {
    /// With a run that is at its start.
    setting: Setting,
    start: Rc<Unwound>,
    timeline: Timeline,
    /// The events and the position with which it last looked ahead.
    looked_from: Option<Run>,
}

/// What a stack has because it is part of a run.
#[derive(Clone)]
pub(crate) struct Moment {
    pub start: Rc<Unwound>,
    pub view: RunView,
    pub changes: Changes,
}

/// The instructions that a run has met, and the memory that it has used.
pub(crate) type Footprint = (Vec<u64>, Vec<Range<u64>>);

impl Unwinder {
    /// The stack that a run starts from, and the run before its first step.
    pub(super) fn start_run(
        &mut self,
        files: &Files,
        setting: &Setting,
    ) -> Result<(Unwound, Runner), Error> {
        let (start, truth) = self.walk(files, setting)?;
        let (scenario, run) = (&setting.scenario, setting.scenario.run.as_ref());
        let origin = match (&scenario.source, run.and_then(|run| run.arguments.as_ref())) {
            (StackSource::Example { .. }, Some(arguments)) => Origin::Call(arguments),
            (StackSource::Example { .. }, None) => Origin::Example,
            _ => Origin::Capture,
        };
        let runner = Runner::new(
            &start.process,
            truth.as_ref().unwrap_or(&start.walk),
            origin,
            scenario.method,
        )?;
        Ok((start, runner))
    }

    fn running(
        &mut self,
        files: &Files,
        setting: &Setting,
        run: &Run,
    ) -> Result<&mut Running, Error> {
        let run = Some(Run { events: Vec::new(), position: 0, ..run.clone() });
        let scenario =
            Rc::new(Scenario { run, watches: Vec::new(), ..Scenario::clone(&setting.scenario) });
        // A real stack is the same whichever of its programs is on show.
        let program =
            setting.program.filter(|_| matches!(scenario.source, StackSource::Example { .. }));
        let key = Setting { scenario: scenario.clone(), program, ..setting.clone() };
        let running = match self.running.take().filter(|old| old.setting == key) {
            Some(running) => running,
            None => {
                let (start, runner) =
                    self.start_run(files, &Setting { scenario, ..setting.clone() })?;
                Running {
                    setting: key,
                    start: Rc::new(start),
                    timeline: Timeline::new(runner),
                    looked_from: None,
                }
            }
        };
        Ok(self.running.insert(running))
    }

    pub(super) fn unwind_run(
        &mut self,
        files: &Files,
        setting: &Setting,
        run: &Run,
    ) -> Result<Unwound, Error> {
        let Running { start, timeline, .. } = self.running(files, setting, run)?;
        let changes = timeline.go_to(run);
        let view = view(timeline, &changes);

        let mut process = timeline.runner.process();
        let unedited = process.capture.clone();
        process.capture = process.capture.edited(&edits_at(run, view.position));
        let walk = process.walk(setting.scenario.method);
        let moment = Some(Moment { start: start.clone(), view, changes });
        Ok(Unwound {
            scenario: setting.scenario.clone(),
            unedited,
            process,
            walk,
            moment,
            has_stand_in: false,
            ..Unwound::clone(start)
        })
    }

    /// Takes the setting's run some way towards `goal`.
    pub fn run_on(
        &mut self,
        files: &Files,
        setting: &Setting,
        goal: Goal,
    ) -> Result<Progress, Error> {
        let run = setting.scenario.run.clone().unwrap_or_default();
        let Running { start, timeline, .. } = self.running(files, setting, &run)?;
        let is_on_show = |file: usize| start.programs.get(file).copied() == setting.program;
        let module =
            start.process.layout.modules.iter().find(|module| module.file.is_some_and(is_on_show));
        let place = module.and_then(|module| {
            if let Goal::Place(at) = goal { Some(module.to_runtime(at)) } else { None }
        });
        Ok(timeline.advance(&run, goal, place, SLICE))
    }

    /// Of the setting's run so far, and some way on.
    pub(crate) fn footprint(&mut self, files: &Files, setting: &Setting) -> Option<Footprint> {
        let run = setting.scenario.run.as_ref()?;
        let Running { timeline, looked_from, .. } = self.running(files, setting, run).ok()?;
        let is_seen =
            |old: &Run| old.events == run.events && run.position < old.position + STEPS_AHEAD / 2;
        if !looked_from.as_ref().is_some_and(is_seen) {
            timeline.go_to(run);
            timeline.look_ahead(STEPS_AHEAD);
            *looked_from = Some(run.clone());
        }
        Some(timeline.runner.footprint())
    }
}

/// Those since the last instruction or signal, which are marked as the user's.
fn edits_at(run: &Run, position: u64) -> Edits {
    let mut edits = Edits::default();
    for &(_, event) in run.events.iter().filter(|it| it.0 == position) {
        match event {
            Event::Edit(Home::Register(register), value) => {
                _ = edits.registers.insert(register, value)
            }
            Event::Edit(Home::Word(address), value) => _ = edits.words.insert(address, value),
            Event::Interrupt => edits = Edits::default(),
            Event::Edit(Home::Pc, _) | Event::Choice(_) => {}
        }
    }
    edits
}

fn view(timeline: &mut Timeline, changes: &Changes) -> RunView {
    let ending = timeline.look_ahead(1);
    let runner = &mut timeline.runner;
    let next = match ending.map(|ending| (ending.is_choice(), runner.explain(&ending, runner.pc())))
    {
        None => Next::Step,
        Some((true, stop)) => {
            Next::Choice(stop.message, runner.destination().map(|to| runner.place(to)))
        }
        Some((false, stop)) => Next::Stop(stop),
    };
    let verdict = runner.verdict();
    let found = verdict.parting.as_ref().map_or(usize::MAX, |it| runner.depth() - 1 - it.position);
    let calls = runner.callers().take(CALLS_LISTED).enumerate();
    RunView {
        position: runner.steps(),
        last: changes.text.clone(),
        next,
        calls: calls
            .map(|(number, (location, is_made_up))| CallView {
                location,
                is_made_up,
                is_missed: number >= found,
            })
            .collect(),
        call_count: runner.depth(),
        wrong: verdict.parting.map(|parting| parting.message.clone()),
        wrong_register: verdict.register,
    }
}
