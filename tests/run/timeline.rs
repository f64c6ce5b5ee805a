//! A run as the page has it: going back, edits, signals and links.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use proptest::prelude::*;
use unwind_explorer::door::{Files, Unwinder};
use unwind_link::{Data, Link, Stack};
use unwind_protocol::message::FileId;
use unwind_protocol::run::{Event, Goal, Next, Run};
use unwind_protocol::scenario::Scenario;
use unwind_protocol::share::{Extent, MakeLink};
use unwind_protocol::stack::{Focus, Home, Setting, StackView};
use unwind_protocol::{Address, Register};
use unwind_test_support::{Scratch, all_targets, check_each, hex, repository};

use crate::building::{compile, link};

struct Session {
    files: Files,
    unwinder: Unwinder,
    run: Run,
}

impl Session {
    fn new(path: &Path, function: &str, arguments: &str) -> Self {
        let mut files = Files::default();
        files.add(FileId(1), "program".into(), Arc::new(std::fs::read(path).unwrap()));
        let origin = Some(crate::open(path).resolve(function).unwrap());
        Self {
            files,
            unwinder: Unwinder::default(),
            run: Run { origin, arguments: Some(arguments.into()), ..Run::default() },
        }
    }

    fn setting(&self) -> Setting {
        let scenario = Rc::new(Scenario { run: Some(self.run.clone()), ..Scenario::default() });
        Setting { program: Some(FileId(1).into()), scenario, ..Setting::default() }
    }

    fn view(&mut self) -> StackView {
        let setting = self.setting();
        self.unwinder.unwind(&self.files, &setting).unwrap().show(&Focus::default())
    }

    fn go(&mut self, goal: Goal) -> StackView {
        let mut rest = Some(goal);
        while let Some(goal) = rest {
            let setting = self.setting();
            let progress = self.unwinder.run_on(&self.files, &setting, goal).unwrap();
            (self.run.position, rest) = (progress.position, progress.rest);
        }
        self.view()
    }
}

fn example() -> std::path::PathBuf {
    repository().join("web/example/reader.elf")
}

fn pcs(view: &StackView) -> Vec<u64> {
    view.frames.iter().map(|frame| frame.pc).collect()
}

pub fn link_to_run(path: &Path, function: &str, arguments: &str, position: u64) -> String {
    let mut session = Session::new(path, function, arguments);
    session.run.position = position;
    let selection = Some(Address(session.view().frames[0].pc).into());
    let (route, texts, parts) = Default::default();
    let ask = MakeLink {
        setting: session.setting(),
        selection,
        route,
        texts,
        parts,
        extent: Extent::ADDRESS_BAR,
    };
    format!(
        "https://example.org/#{}",
        session.files.link(&mut session.unwinder, ask).unwrap().fragment
    )
}

#[test]
fn any_position_is_the_same_however_it_is_reached() {
    let (lines, _) = crate::run(&example(), "main", &[]);
    let mut session = Session::new(&example(), "main", "");
    assert!(lines.len() > 513);
    for position in [513, 512, 511, 0, lines.len() - 1, 3, 512, 100] {
        session.run.position = position as u64;
        let (view, mut fresh) = (session.view(), Session::new(&example(), "main", ""));
        fresh.run = session.run.clone();
        assert_eq!(view, fresh.view());
        assert_eq!(view.frames[0].pc, hex(&lines[position]["pc"]));
    }
}

#[test]
fn a_return_goes_where_the_edited_word_says() {
    let (program, mut session) = (crate::open(&example()), Session::new(&example(), "main", ""));
    let [fill, elsewhere] = ["fill", "scramble"].map(|name| program.resolve(name).unwrap());
    let view = session.go(Goal::Place(fill));
    let sp = view.registers.iter().find(|register| register.name == "rsp").unwrap().value.unwrap();
    assert_eq!(view.run.unwrap().wrong, None);

    session.run.add(Event::Edit(Home::Word(sp), elsewhere.0));
    assert!(session.view().run.unwrap().wrong.unwrap().to_string().contains("overwritten"));
    assert_eq!(session.go(Goal::Out).frames[0].pc, elsewhere.0);
}

#[test]
fn a_branch_on_an_unknown_asks_and_asks_again_on_the_way_back() {
    let mut session = Session::new(&example(), "fill", "");
    let asking = session.go(Goal::End);
    let (position, at) = (session.run.position, asking.frames[0].pc);
    assert!(
        matches!(&asking.run.as_ref().unwrap().next, Next::Choice(why, _) if why.to_string().contains("not given"))
    );

    let ways = [false, true].map(|is_taken| {
        session.run.add(Event::Choice(is_taken));
        let pc = session.go(Goal::Step).frames[0].pc;
        session.run.go_to(position);
        assert_eq!(session.view(), asking);
        pc
    });
    assert!(ways[0] == at + 2 && ways[1] > ways[0], "{ways:x?}");
}

#[test]
fn a_link_opens_at_the_runs_position() {
    let (lines, _) = crate::run(&example(), "main", &[]);
    let link = link_to_run(&example(), "main", "", 40);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_unwindx"));
    let stack = unwind_test_support::Run::succeed(command.args(["unwind", "--json", &link])).json();
    assert_eq!(
        (&stack["frames"][0]["pc"], &stack["frames"][0]["sp"]),
        (&lines[40]["pc"], &lines[40]["sp"])
    );
    assert_eq!(stack["stop"]["reason"], "outermost");
}

#[test]
#[ignore = "live: needs the compilers"]
fn a_signal_frame_is_walked_through_and_changes_no_result() {
    check_each(all_targets(), |&target| {
        let folder = Scratch::new();
        let program = link(
            &folder,
            target,
            &compile(&folder, target, "gcc", "program.c", "-O1 -ffreestanding"),
        );
        let mut session = Session::new(&program, "entry", "5");
        let end = session.go(Goal::End).registers;
        session.run.position = 60;
        let before = session.view();

        session.run.add(Event::Interrupt);
        let during = session.view();
        assert_eq!(pcs(&during)[1..], pcs(&before), "{target:?}");
        assert_eq!((&*during.frames[0].basis, during.run.unwrap().wrong), ("signal context", None));
        assert_eq!(pcs(&session.go(Goal::Step)), pcs(&before));
        (session.go(Goal::End).registers == end)
            .then_some(())
            .ok_or("the signal changed the result".to_owned())
    });
}

fn event() -> impl Strategy<Value = Event> {
    let home = prop_oneof![
        Just(Home::Pc),
        any::<u16>().prop_map(|it| Home::Register(Register(it % 20))),
        any::<u64>().prop_map(Home::Word)
    ];
    prop_oneof![
        Just(Event::Interrupt),
        any::<bool>().prop_map(Event::Choice),
        (home, any::<u64>()).prop_map(|(home, value)| Event::Edit(home, value))
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 64, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_run_survives_a_link_and_can_be_shown(
        mut events in prop::collection::vec((0..40_u64, event()), 0..6),
        arguments in prop::option::of("(.|\n){0,12}"),
        position in 0..60_u64,
    ) {
        events.sort_by_key(|it| it.0);
        let mut session = Session::new(&example(), "main", "");
        (session.run.events, session.run.position) = (events, position);
        prop_assert!(session.view().run.unwrap().position <= position);

        let scenario = Scenario { run: Some(Run { arguments, ..session.run }), ..Scenario::default() };
        let link = Link { data: Data { stack: Some(Stack { scenario, example: None }), ..Data::default() }, ..Link::default() };
        prop_assert_eq!(Link::parse(&format!("#{}", link.fragment().unwrap())), Ok(link));
    }
}
