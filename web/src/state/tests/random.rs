//! Random intents lose no edit, undo restores exactly, and the address bar reopens the same state.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use unwind_protocol::stack::Home;
use unwind_protocol::{Address, TargetName};

use super::samples::{SCRAMBLE, dump, file};
use super::tab::{Tab, entry};
use crate::state::field::Field;
use crate::state::intent::{Intent, Move, StackChange, Writing};
use crate::state::mode::{Desk, Editor, Mode};
use crate::state::picks::Pick;
use crate::state::stack::StackVersion;
use crate::state::stride::{ListMove, Stride};

const SEED: [u8; 32] = *b"the same random intents each run";
const CASES: u32 = 64;
const PLACES: [&str; 5] = ["main", "copy_block+0x1b", "fill", "scramble", "nonesuch"];
const MODES: [Mode; 4] = [Mode::Explore, Mode::Check, Mode::Playground, Mode::Glossary];

#[derive(Clone, Debug)]
enum Action {
    /// Edits the nth word, and then moves without waiting for anything.
    Edit(usize, Option<Move>),
    Paste,
    UseExample,
    Reset,
    Undo,
    Redo,
    Go(Move),
    PickFrame(usize),
    OpenFile,
    Show(Mode),
    Travel(isize),
    Type,
    SetTarget(TargetName),
    Starter,
}

fn moves() -> impl Strategy<Value = Move> {
    prop_oneof![
        3 => prop::sample::select(&PLACES[..]).prop_map(|place| Move::Find(place.to_owned())),
        2 => prop::sample::select(&Stride::ARROWS[..]).prop_map(Move::Stride),
        2 => (-2..3).prop_map(|distance| Move::InFunctions(ListMove::By(distance))),
        1 => Just(Move::Overview),
    ]
}

fn actions() -> impl Strategy<Value = Action> {
    prop_oneof![
        8 => (0..8_usize, prop::option::of(moves())).prop_map(|(word, to)| Action::Edit(word, to)),
        2 => Just(Action::Paste),
        1 => Just(Action::UseExample),
        1 => Just(Action::Reset),
        4 => Just(Action::Undo),
        2 => Just(Action::Redo),
        6 => moves().prop_map(Action::Go),
        1 => (0..3_usize).prop_map(Action::PickFrame),
        1 => Just(Action::OpenFile),
        3 => prop::sample::select(&MODES[..]).prop_map(Action::Show),
        3 => prop::sample::select(&[-1, -1, 1][..]).prop_map(Action::Travel),
        3 => Just(Action::Type),
        1 => prop::sample::select(&TargetName::ALL[..3]).prop_map(Action::SetTarget),
        1 => Just(Action::Starter),
    ]
}

/// Which stack is on show: a pasted text, or the example of a program's function.
type StackName = (Option<String>, Option<(String, Address)>);

/// The words that each of the explorer's stacks should have been given.
type Words = BTreeMap<StackName, BTreeMap<u64, u64>>;

/// A user, who remembers what they did.
struct User {
    tab: Tab,
    count: u64,
    words: Words,
    past: Vec<(StackVersion, Words)>,
    future: Vec<(StackVersion, Words)>,
    typed: BTreeSet<String>,
}

impl User {
    fn version(&self) -> StackVersion {
        self.tab.page().workspace_at(Desk::Files).stack.version().clone()
    }

    fn stack_name(&self) -> StackName {
        let workspace = self.tab.page().workspace_at(Desk::Files);
        let text = workspace.pasted_text().map(str::to_owned);
        let program = workspace.program.as_ref().map(|program| program.name.clone());
        let function = program.zip(workspace.subject().map(|subject| subject.start));
        (text.clone(), function.filter(|_| text.is_none()))
    }

    fn act(&mut self, action: &Action) {
        self.count += 1;
        let before = (self.version(), self.words.clone());
        let is_stack_on_show = matches!(self.tab.page().mode, Mode::Explore | Mode::Check);
        match action {
            Action::Undo | Action::Redo if is_stack_on_show => return self.step(action),
            Action::Edit(..) | Action::Paste | Action::UseExample | Action::Reset => {
                if is_stack_on_show {
                    self.change_stack(action);
                }
            }
            Action::Travel(distance) => {
                let name = self.stack_name();
                self.tab.travel(*distance);
                // Back may bring an earlier version of another pasted stack, as a step to undo.
                if self.stack_name().0.is_some() && self.stack_name() != name {
                    let words = self.version().given.unwrap().edits.words.clone();
                    self.words.insert(self.stack_name(), words);
                }
                assert_eq!(self.version().examples, before.0.examples);
            }
            other => {
                self.look_around(other);
                assert_eq!(self.version(), before.0, "{other:?} changed the stack");
            }
        }
        if self.version() != before.0 {
            self.past.push(before);
            self.future.clear();
        }
    }

    fn change_stack(&mut self, action: &Action) {
        let name = self.stack_name();
        match action {
            Action::Edit(nth, then) if self.tab.workspace().walk.view.is_some() => {
                let words = self.tab.words();
                let Some(address) = words.iter().rev().nth(*nth).map(|word| word.address) else {
                    return;
                };
                let value = 0xed17_0000 + self.count;
                self.words.entry(name).or_default().insert(address, value);

                self.tab.send(Intent::Stack(entry(
                    Field::At(Home::Word(address)),
                    &format!("{value:x}"),
                )));
                then.iter().for_each(|to| self.tab.send(Intent::Go(to.clone())));
                self.tab.settle();
            }
            Action::Paste => {
                let pc = self.tab.workspace().pc().map_or(SCRAMBLE.1, |pc| pc.0);
                self.tab.change(StackChange::Paste(dump(pc, &[self.count; 8]).into()));
            }
            Action::UseExample => self.tab.change(StackChange::UseExample),
            Action::Reset => {
                self.words.remove(&name);
                self.tab.change(StackChange::Reset);
            }
            _ => {}
        }
    }

    fn step(&mut self, action: &Action) {
        let now = (self.version(), self.words.clone());
        let (from, to) = match action {
            Action::Undo => (&mut self.past, &mut self.future),
            _ => (&mut self.future, &mut self.past),
        };
        let expected = from.pop().inspect(|_| to.push(now.clone())).unwrap_or(now);

        if matches!(action, Action::Undo) {
            self.tab.undo()
        } else {
            self.tab.redo()
        }
        assert_eq!(self.version(), expected.0);
        self.words = expected.1;
    }

    fn look_around(&mut self, action: &Action) {
        let tab = &mut self.tab;
        match action {
            // The playground has no overview.
            Action::Go(Move::Overview) if tab.page().mode == Mode::Playground => {}
            Action::Go(to) => tab.act(Intent::Go(to.clone())),
            Action::PickFrame(frame) => tab.act(Intent::Pick(Pick::Frame(*frame))),
            Action::OpenFile if tab.page().workspace_at(Desk::Files).catalog.files.is_empty() => {
                tab.open([file("case.elf", SCRAMBLE.0)]);
            }
            Action::Show(mode) => tab.show(*mode),
            Action::SetTarget(target) => tab.write(Writing::SetTarget(*target)),
            Action::Starter => tab.write(Writing::Preset(0)),
            Action::Type => {
                tab.show(Mode::Playground);
                let comment = format!("/* {} */\n", self.count);
                tab.write(Writing::Type((tab.text() + &comment).into()));
                self.typed.insert(comment);
            }
            _ => {}
        }
    }

    fn check_edits(&self) {
        let shown = &self.tab.page().workspace_at(Desk::Files).stack.scenario().edits.words;
        assert_eq!(*shown, self.words.get(&self.stack_name()).cloned().unwrap_or_default());

        let stored = &self.tab.profile.borrow().storage;
        for typed in &self.typed {
            assert!(stored.values().any(|text| text.contains(typed)), "{typed} is lost");
        }
    }
}

/// All that a link promises to carry.
fn screen(tab: &Tab) -> impl PartialEq + std::fmt::Debug + use<> {
    let (mode, workspace) = (tab.page().mode, tab.workspace());
    let text = (mode.desk().editor() == Some(Editor::Playground)).then(|| tab.text());
    let has_walk = workspace.walk.view.is_some() && mode != Mode::Glossary;
    let scenario = workspace.stack.scenario();
    let stack = (workspace.pasted_text().map(str::to_owned), scenario.edits.clone());
    (mode, text, workspace.pc(), stack, has_walk.then(|| tab.frames()))
}

#[test]
fn random_intents_lose_nothing() {
    let config = Config { cases: CASES, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &SEED));
    let outcome = runner.run(&prop::collection::vec(actions(), 1..40), |actions| {
        let (words, past, future, typed) = Default::default();
        let mut user = User { tab: Tab::new(), count: 0, words, past, future, typed };
        for action in &actions {
            user.act(action);
            user.check_edits();
            let elsewhere = Tab::visit(Default::default(), &user.tab.address());
            assert_eq!(screen(&elsewhere), screen(&user.tab), "the address bar, after {action:?}");
        }

        user.tab.show(Mode::Explore);
        while !user.past.is_empty() {
            user.step(&Action::Undo);
            user.check_edits();
        }
        assert_eq!(user.version(), StackVersion::default());
        Ok(())
    });
    outcome.unwrap();
}
