//! The stack to unwind: its source, all that the user has done to it, and the way back.
//!
//! Edits lie inside the value that they were made for, so they cannot come to lie over another.
//! A stack that the user gave has its own, and so has each function's example.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::message::{FileId, ProgramId};
use unwind_protocol::run::Run;
use unwind_protocol::scenario::{Edits, Method, Scenario, StackSource, Throwing};

use super::spot::{FunctionId, Spot};
use super::undo::{Direction, UndoHistory};

/// A stack that came from the user: pasted, or in a core, a scenario file or a link. An example
/// becomes one while its code runs, as it then no longer follows the PC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GivenStack {
    /// Tells it from any other, and stays the same as it is edited.
    pub serial: u32,
    /// Versions share it, as pasted text can be large.
    pub source: Rc<StackSource>,
    /// The core, raw image or link that it came in.
    pub file: Option<FileId>,
    pub edits: Edits,
    pub load_addresses: BTreeMap<String, u64>,
    pub run: Option<Run>,
    /// The program of an example that runs.
    pub program: Option<ProgramId>,
    /// The register edits of the threads that are not on show. Threads share only their memory.
    other_threads: HashMap<u32, Edits>,
}

impl GivenStack {
    pub fn text(&self) -> Option<&str> {
        if let StackSource::Text(text) = &*self.source { Some(text) } else { None }
    }

    pub fn switch_thread(&mut self, from: u32, to: u32) {
        let StackSource::Core { thread, .. } = Rc::make_mut(&mut self.source) else { return };
        (*thread, self.run) = (Some(to), None);

        let words = mem::take(&mut self.edits.words);
        self.other_threads.insert(from, mem::take(&mut self.edits));
        self.edits = Edits { words, ..self.other_threads.remove(&to).unwrap_or_default() };
    }
}

/// What the user has changed in one function's example.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Example {
    /// If empty, the engine chooses.
    pub callers: Vec<Address>,
    pub edits: Edits,
    /// What to call the function with, as typed.
    pub arguments: String,
}

/// All that undo restores.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackVersion {
    /// Without one, the example of the function on show is unwound.
    pub given: Option<Rc<GivenStack>>,
    pub examples: HashMap<FunctionId, Rc<Example>>,
    pub method: Method,
    pub watches: Vec<String>,
    pub throw: Throwing,
}

impl StackVersion {
    pub fn given_mut(&mut self) -> Option<&mut GivenStack> {
        self.given.as_mut().map(Rc::make_mut)
    }

    pub fn example_mut(&mut self, function: FunctionId) -> &mut Example {
        Rc::make_mut(self.examples.entry(function).or_default())
    }

    /// The edits of the stack on show.
    pub fn edits_mut(&mut self, function: Option<FunctionId>) -> Option<&mut Edits> {
        match self.given {
            Some(_) => self.given_mut().map(|given| &mut given.edits),
            None => Some(&mut self.example_mut(function?).edits),
        }
    }

    /// Puts a new source in the old one's place, with no edits and no load addresses.
    pub fn give(&mut self, serial: u32, source: StackSource, file: Option<FileId>) {
        self.throw = Throwing::default();
        self.given = Some(Rc::new(GivenStack {
            serial,
            source: Rc::new(source),
            file,
            edits: Edits::default(),
            load_addresses: BTreeMap::new(),
            run: None,
            program: None,
            other_threads: HashMap::new(),
        }));
    }

    /// Takes on all of a scenario. An example in it is that of `function`.
    pub fn load(
        &mut self,
        serial: u32,
        scenario: Scenario,
        file: Option<FileId>,
        function: Option<FunctionId>,
    ) {
        let Scenario { source, edits, load_addresses, method, watches, run, throw } = scenario;
        (self.method, self.watches) = (method, watches);

        let is_example = matches!(source, StackSource::Example { .. });
        match (source, run.as_ref().zip(function)) {
            (StackSource::Example { callers }, None) => {
                (self.given, self.throw) = (None, throw);
                let example = Rc::new(Example { callers, edits, ..Example::default() });
                self.examples.extend(function.map(|function| (function, example)));
                return;
            }
            (source, running) => {
                if let Some((Run { origin: Some(start), arguments: Some(typed), .. }, function)) =
                    running
                {
                    self.example_mut(FunctionId { start: *start, ..function }).arguments =
                        typed.clone();
                }
                self.give(serial, source, file.filter(|_| !is_example));
            }
        }
        self.throw = throw;
        if let Some(given) = self.given_mut() {
            (given.edits, given.load_addresses, given.run) = (edits, load_addresses, run);
            given.program = function.filter(|_| is_example).map(|function| function.program);
        }
    }

    pub fn run_mut(&mut self) -> Option<&mut Run> {
        self.given.as_mut().filter(|given| given.run.is_some()).map(Rc::make_mut)?.run.as_mut()
    }

    /// Goes back to the stack that the run began from.
    pub fn end_run(&mut self) {
        self.given.take_if(|given| given.program.is_some());
        if self.run_mut().is_some() {
            self.given_mut().into_iter().for_each(|given| given.run = None);
        }
    }

    /// Drops every change to the stack on show.
    pub fn reset(&mut self, function: Option<FunctionId>) {
        if let Some(run) = self.run_mut() {
            run.events.clear();
        } else if let Some(given) = self.given_mut() {
            given.edits = Edits::default();
            given.load_addresses.clear();
            given.other_threads.clear();
        } else if let Some(function) = function {
            self.examples.remove(&function);
        }
    }

    fn scenario(&self, function: Option<FunctionId>) -> Scenario {
        let (source, edits, load_addresses) = match &self.given {
            Some(given) => {
                ((*given.source).clone(), given.edits.clone(), given.load_addresses.clone())
            }
            None => {
                let example = function.and_then(|function| self.examples.get(&function));
                let Example { callers, edits, .. } =
                    example.map(|it| (**it).clone()).unwrap_or_default();
                (StackSource::Example { callers }, edits, BTreeMap::new())
            }
        };
        Scenario {
            source,
            edits,
            load_addresses,
            method: self.method,
            watches: self.watches.clone(),
            run: self.given.as_ref().and_then(|given| given.run.clone()),
            throw: self.throw.clone(),
        }
    }
}

/// A version, and where the user was when they changed it.
type UndoStep = (StackVersion, Option<Spot>);

#[derive(Clone, Default)]
pub struct Stack {
    now: StackVersion,
    history: UndoHistory<UndoStep>,
    /// The last change was typing in the paste box, which more typing joins.
    is_typing: bool,
    /// The function on show, and the scenario that `now` comes to there.
    function: Option<FunctionId>,
    scenario: Rc<Scenario>,
}

impl Stack {
    #[cfg(all(test, not(target_arch = "wasm32")))]
    pub fn version(&self) -> &StackVersion {
        &self.now
    }

    pub fn given(&self) -> Option<&Rc<GivenStack>> {
        self.now.given.as_ref()
    }

    pub fn function(&self) -> Option<FunctionId> {
        self.function
    }

    pub fn run(&self) -> Option<&Run> {
        self.given()?.run.as_ref()
    }

    /// What the user has changed in the example of the function on show.
    pub fn example(&self) -> Option<&Example> {
        self.now.examples.get(&self.function?).map(|example| &**example)
    }

    /// What the engine walks.
    pub fn scenario(&self) -> &Rc<Scenario> {
        &self.scenario
    }

    pub fn can(&self, direction: Direction) -> bool {
        self.history.next(direction).is_some()
    }

    pub fn can_reset(&self) -> bool {
        let mut clean = self.now.clone();
        clean.reset(self.function);
        clean != self.now
    }

    /// The files that this version or any other is read from.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        let versions = self.history.versions().map(|(version, _)| version).chain([&self.now]);
        versions.filter_map(|version| version.given.as_ref()?.file)
    }

    pub(super) fn turn_to(&mut self, function: Option<FunctionId>) {
        let is_another = mem::replace(&mut self.function, function) != function;
        if is_another && self.now.given.is_none() {
            self.refresh();
        }
    }

    /// Makes a change that undo takes back. `spot` is where the user is.
    pub(super) fn change(&mut self, spot: Option<Spot>, change: impl FnOnce(&mut StackVersion)) {
        if let Some(before) = self.overwrite(change) {
            self.history.record((before, spot));
            self.is_typing = false;
        }
    }

    /// Amends the pasted text. A run of typing is one step to undo.
    pub(super) fn retype(&mut self, spot: Option<Spot>, text: String) {
        let amend = |version: &mut StackVersion| {
            if let Some(given) = version.given_mut() {
                given.source = Rc::new(StackSource::Text(text));
            }
        };
        if self.is_typing {
            self.overwrite(amend);
        } else {
            self.change(spot, amend);
        }
        self.is_typing = true;
    }

    /// Like `change`, but a stack that nobody has touched is not worth going back to.
    pub(super) fn arrive(&mut self, spot: Option<Spot>, change: impl FnOnce(&mut StackVersion)) {
        if self.now == StackVersion::default() && self.history.versions().next().is_none() {
            self.overwrite(change);
        } else {
            self.change(spot, change);
        }
    }

    /// Undoes or redoes one change, and says where that was made.
    pub(super) fn step(&mut self, direction: Direction) -> Option<Spot> {
        let &(_, spot) = self.history.next(direction)?;
        (self.now, _) = self.history.step(direction, (self.now.clone(), spot))?;
        self.is_typing = false;
        self.refresh();
        spot
    }

    /// Passes a program's examples to the same code in a fuller or newer form.
    pub(super) fn hand_over(&mut self, old: ProgramId, heir: ProgramId) {
        let rename = |function: FunctionId| match function.program == old {
            true => FunctionId { program: heir, ..function },
            false => function,
        };
        self.rewrite(|version| {
            let examples = mem::take(&mut version.examples).into_iter();
            version.examples = examples.map(|(function, it)| (rename(function), it)).collect();
            if version.given.as_ref().is_some_and(|given| given.program == Some(old)) {
                version.given_mut().into_iter().for_each(|given| given.program = Some(heir));
            }
        });
        let steps = self.history.sides_mut().into_iter().flatten();
        steps.filter_map(|(_, spot)| spot.as_mut()).for_each(|spot| spot.hand_over(old, heir));
        self.function = self.function.map(rename);
    }

    /// Forgets the examples of closed programs, and the steps that changed nothing else.
    pub(super) fn forget_examples(&mut self, is_open: impl Fn(ProgramId) -> bool) {
        self.rewrite(|version| {
            version.examples.retain(|function, _| is_open(function.program));
            version.given.take_if(|given| given.program.is_some_and(|program| !is_open(program)));
        });
        self.refresh();

        for steps in self.history.sides_mut() {
            let mut nearer = self.now.clone();
            steps.reverse();
            steps.retain(|(version, _)| mem::replace(&mut nearer, version.clone()) != *version);
            steps.reverse();
        }
    }

    fn rewrite(&mut self, change: impl Fn(&mut StackVersion)) {
        let steps = self.history.sides_mut().into_iter().flatten();
        steps.map(|(version, _)| version).chain([&mut self.now]).for_each(change);
    }

    /// Makes a change that is no step to undo. Returns the version that it replaced, if any.
    pub(super) fn overwrite(
        &mut self,
        change: impl FnOnce(&mut StackVersion),
    ) -> Option<StackVersion> {
        let before = self.now.clone();
        change(&mut self.now);
        self.now.examples.retain(|_, example| **example != Example::default());

        let has_changed = self.now != before;
        has_changed.then(|| self.refresh()).map(|()| before)
    }

    fn refresh(&mut self) {
        self.scenario = Rc::new(self.now.scenario(self.function));
    }
}
