//! No key is lost to a slow answer, and a download can be tried again.

use unwind_protocol::TargetName;
use unwind_protocol::explore::Order;

use super::samples::{file, source};
use super::tab::Tab;
use crate::state::effect::NamedFile;
use crate::state::intent::{Intent, Learning, Move};
use crate::state::mode::{Editor, Mode};
use crate::state::stride::{ListMove, Stride};

#[test]
fn forty_presses_go_forty_functions_on_and_make_one_step() {
    let text: String = (0..60).map(|number| source(&format!("f{number}"))).collect();
    let mut tab = Tab::new();
    tab.open([NamedFile::new("x.o", unwind_asm::assemble(&text, TargetName::X86_64).elf.unwrap())]);
    tab.find("f3");
    let steps = tab.history.len();

    for _ in 0..40 {
        tab.send(Intent::Go(Move::InFunctions(ListMove::By(1))));
    }
    tab.settle();
    assert_eq!((tab.function(), tab.history.len()), ("f43", steps + 1));
}

#[test]
fn the_keys_follow_the_order_of_the_list_which_ends_with_its_file() {
    let text: String = ["c", "a", "d", "b"].map(source).concat();
    let mut tab = Tab::new();
    tab.open([NamedFile::new("x.o", unwind_asm::assemble(&text, TargetName::X86_64).elf.unwrap())]);
    tab.find("a");
    tab.act(Intent::SetOrder(Order::Name));
    for expected in ["b", "c", "d"] {
        tab.act(Intent::Go(Move::InFunctions(ListMove::By(1))));
        assert_eq!(tab.function(), expected);
    }

    tab.open([file("a.so", "tables/targets/aarch64.so")]);
    assert_eq!(tab.workspace().functions.order, Order::Address);
}

#[test]
fn what_is_typed_while_a_file_opens_applies_to_that_file() {
    let mut tab = Tab::new();
    tab.send(Intent::OpenFiles(vec![file("a.so", "tables/targets/aarch64.so")]));
    assert_eq!(tab.workspace().arriving(), Some("a.so"));
    tab.send(Intent::TypeSearch("saves_registers".into()));
    tab.send(Intent::Go(Move::Find("saves_registers".into())));
    tab.send(Intent::Go(Move::Stride(Stride::NextLine)));
    while tab.workspace().arriving().is_some() {
        tab.answer_one();
    }
    assert_eq!(tab.function(), "saves_registers", "the overview is never on show");
    tab.act(Intent::Go(Move::Stride(Stride::NextLine)));

    assert_eq!(tab.view().frames[0].location, "saves_registers+0x8");
    assert_eq!(tab.workspace().functions.search, "saves_registers");
}

#[test]
fn a_view_that_is_chosen_while_a_link_loads_stays_on_show() {
    let mut sender = Tab::new();
    sender.find("main");
    let mut tab = Tab::new();
    tab.send(Intent::Travel(None, sender.address()));
    tab.show(Mode::Playground);
    assert_eq!((tab.page().mode, tab.function()), (Mode::Playground, "sum_two"));
    tab.show(Mode::Explore);
    assert_eq!(tab.function(), "main");

    tab.show(Mode::Glossary);
    tab.follow(&sender.address());
    assert_eq!(tab.page().mode, Mode::Explore);
}

#[test]
fn a_failed_download_says_so_and_can_be_tried_again() {
    let mut tab = Tab::new();
    tab.profile.borrow_mut().is_offline = true;
    tab.show(Mode::Playground);
    assert!(tab.page().bench(Editor::Playground).trouble.is_some());
    tab.act(Intent::ShowLesson(Some("cfa".into())));
    assert!(tab.page().course.problem.is_some());

    tab.profile.borrow_mut().is_offline = false;
    tab.act(Intent::Retry);
    assert_eq!((&tab.page().course.problem, tab.function()), (&None, "plot"));
    tab.show(Mode::Playground);
    assert_eq!((&tab.page().bench(Editor::Playground).trouble, tab.function()), (&None, "sum_two"));
}

#[test]
fn a_lessons_edits_outlast_a_look_at_the_glossary() {
    let mut tab = Tab::visit(Default::default(), "#v=1&view=lessons&lesson=cfa.walk");
    let frames = tab.frames();
    tab.act(tab.return_to("0x1234"));
    [Mode::Glossary, Mode::Lessons].into_iter().for_each(|mode| tab.show(mode));
    assert_eq!(tab.frames(), [frames[0], 0x1234]);

    tab.act(Intent::Learn(Learning::Restart));
    assert_eq!(tab.frames(), frames);
}
