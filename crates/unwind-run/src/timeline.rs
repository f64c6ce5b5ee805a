//! Goes to any step of a run, with what the user did on the way.
//!
//! Going back is running again from a copy of an earlier state. Copies lie close together near the
//! present and ever further apart before it, so a step back costs the same wherever it is taken.

use unwind_protocol::run::{Event, Goal, Progress, Run};

use crate::ending::Ending;
use crate::runner::Runner;
use crate::state::{Changes, State};

/// The steps between the closest copies.
const STRIDE: u64 = 512;

pub struct Timeline {
    pub runner: Runner,
    events: Vec<(u64, Event)>,
    /// Before any event.
    start: State,
    /// In order. Each is after the events of its step.
    copies: Vec<State>,
}

impl Timeline {
    pub fn new(runner: Runner) -> Self {
        Self { start: runner.state.clone(), runner, events: Vec::new(), copies: Vec::new() }
    }

    fn events_at(&self, step: u64) -> &[(u64, Event)] {
        let later = &self.events[self.events.partition_point(|it| it.0 < step)..];
        &later[..later.partition_point(|it| it.0 == step)]
    }

    fn arrive(&mut self) {
        for (_, event) in self.events_at(self.runner.steps()).to_vec() {
            match event {
                Event::Edit(home, value) => self.runner.edit(home, value),
                Event::Interrupt => _ = self.runner.interrupt(),
                Event::Choice(_) => {}
            }
        }
    }

    /// After an error the state is not defined.
    #[inline]
    fn step(&mut self) -> Result<(), Ending> {
        let now = self.runner.steps();
        let choice = self
            .events_at(now)
            .iter()
            .find_map(|it| if let Event::Choice(way) = it.1 { Some(way) } else { None });
        if now >= Run::STEP_LIMIT {
            return Err(Ending::StepLimit);
        }
        self.runner.step(choice)?;
        self.arrive();

        let strides = (now + 1) / STRIDE;
        if (now + 1).is_multiple_of(STRIDE)
            && self.copies.last().is_none_or(|last| last.steps <= now)
        {
            let is_kept = |own: u64| strides - own < 4 << own.trailing_zeros();
            self.copies.retain(|copy| is_kept(copy.steps / STRIDE));
            self.copies.push(self.runner.state.clone());
        }
        Ok(())
    }

    /// To a state no later than `position`.
    fn rewind(&mut self, position: u64) {
        self.copies.retain(|copy| copy.steps <= position);
        self.runner.state = self.copies.last().unwrap_or(&self.start).clone();
        if self.copies.is_empty() {
            self.arrive();
        }
    }

    /// To `position`, or as far as the run goes.
    fn seek(&mut self, position: u64) {
        if self.runner.steps() > position {
            self.rewind(position);
        }
        while self.runner.steps() < position {
            if self.step().is_err() {
                return self.recover();
            }
        }
    }

    /// Undoes a step that failed.
    fn recover(&mut self) {
        let last = self.runner.steps();
        self.rewind(last);
        self.seek(last);
    }

    fn adopt(&mut self, events: &[(u64, Event)]) {
        let same = self.events.iter().zip(events).take_while(|(old, new)| old == new).count();
        let first_change =
            [self.events.get(same), events.get(same)].into_iter().flatten().map(|it| it.0).min();
        self.events = events.to_vec();
        if let Some(step) = first_change.filter(|&step| step <= self.runner.steps()) {
            self.copies.retain(|copy| copy.steps < step);
            self.rewind(step);
        }
    }

    /// Goes to the run's position, and says what the step that led there did.
    pub fn go_to(&mut self, run: &Run) -> Changes {
        self.adopt(&run.events);
        self.seek(run.position);
        let now = self.runner.steps();
        if self.events_at(now).iter().any(|it| it.1 == Event::Interrupt) {
            let stores = self.runner.state.memory.stores.iter();
            let memory = stores.map(|&(at, size)| at..at.saturating_add(size.into())).collect();
            let text = "a signal arrived, and the kernel saved every register on the stack".into();
            return Changes { text, registers: vec![self.runner.world.abi.stack_pointer], memory };
        }
        let Some(last) = now.checked_sub(1) else { return Changes::default() };

        let edited = self.runner.state.clone();
        self.seek(last);
        let (before, events) = (self.runner.state.clone(), self.events.clone());
        // The user's edits are not the instruction's doing.
        self.events.retain(|it| it.0 < now);
        let copies = self.copies.clone();
        let changes = self.step().map(|()| self.runner.changes_since(&before));
        (self.runner.state, self.events, self.copies) = (edited, events, copies);
        changes.unwrap_or_default()
    }

    /// Tries up to `count` more steps and comes back. Says why they could not all be taken.
    pub fn look_ahead(&mut self, count: u64) -> Option<Ending> {
        let (now, copies) = (self.runner.state.clone(), self.copies.clone());
        let ending = (0..count).find_map(|_| self.step().err());
        (self.runner.state, self.copies) = (now, copies);
        ending
    }

    /// Takes the run towards `goal`, by no more than `budget` steps. `place` is a goal's address.
    pub fn advance(&mut self, run: &Run, goal: Goal, place: Option<u64>, budget: u64) -> Progress {
        self.adopt(&run.events);
        self.seek(run.position);
        let goal = match goal {
            Goal::Over => Goal::Depth(self.runner.depth()),
            Goal::Out => self.runner.depth().checked_sub(1).map_or(Goal::End, Goal::Depth),
            other => other,
        };
        let mut before = self.runner.verdict();
        let is_reached = (0..budget).any(|_| {
            if self.step().is_err() {
                self.recover();
                return true;
            }
            match goal {
                Goal::Depth(depth) => self.runner.depth() <= depth,
                Goal::Place(_) => Some(self.runner.pc()) == place,
                Goal::Fault => {
                    let last = std::mem::replace(&mut before, self.runner.verdict());
                    before.is_worse_than(&last)
                }
                Goal::End => false,
                Goal::Step | Goal::Over | Goal::Out => true,
            }
        });
        Progress { position: self.runner.steps(), rest: (!is_reached).then_some(goal) }
    }
}
