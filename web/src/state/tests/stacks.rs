//! Edits stay with the stack that they were made for, and can be undone.

use unwind_protocol::Register;
use unwind_protocol::stack::{Home, SaveScenario};

use super::samples::{IN_START, SCRAMBLE, STACK, core_of_two_threads, dump, file};
use super::tab::{Tab, entry};
use crate::state::effect::NamedFile;
use crate::state::field::Field;
use crate::state::intent::{Intent, Move, StackChange};
use crate::state::mode::Mode;
use crate::state::picks::Pick;

const PC: u64 = SCRAMBLE.1;

fn in_scramble() -> Tab {
    let mut tab = Tab::new();
    tab.open([file("case.elf", SCRAMBLE.0)]);
    tab.find("scramble");
    tab
}

fn paste(text: &str) -> StackChange {
    StackChange::Paste(text.into())
}

#[test]
fn a_scenario_saved_on_the_example_gives_the_same_frames() {
    for open in [Intent::OpenFiles, Intent::AddFilesForStack] {
        let mut tab = Tab::new();
        let (frames, setting) = (tab.frames(), tab.workspace().stack_setting());
        assert!(frames.len() > 2);
        let saved = tab.engine().ask(SaveScenario { setting }).unwrap();

        tab.find("main");
        tab.act(open(vec![NamedFile::new("scenario.json", saved.as_bytes())]));
        assert_eq!((tab.frames(), tab.function()), (frames, "copy_block"));
    }
}

#[test]
fn a_core_never_runs_in_the_example() {
    let mut tab = Tab::new();
    let pc = tab.frames()[0];
    tab.open([core_of_two_threads(pc)]);
    assert_eq!((tab.frames(), tab.view().frames[0].code), (vec![pc], None));
}

#[test]
fn another_pasted_stack_starts_clean_and_the_old_one_is_a_step_to_undo() {
    let mut tab = in_scramble();
    tab.change(paste(&dump(PC, &[1, IN_START])));
    tab.act(tab.return_to("0x1234"));
    assert_eq!(tab.frames(), [PC, 0x1234]);

    tab.change(paste(&dump(PC, &[2, IN_START])));
    assert_eq!(tab.frames(), [PC, IN_START]);
    tab.undo();
    assert_eq!(tab.frames(), [PC, 0x1234]);
    assert_eq!(tab.workspace().pasted_text(), Some(&*dump(PC, &[1, IN_START])));
}

#[test]
fn correcting_pasted_text_keeps_its_edits_and_is_one_step() {
    let mut tab = in_scramble();
    let text = dump(PC, &[1, IN_START]);
    tab.change(paste(&text));
    tab.act(tab.return_to("0x1234"));
    for more in ["r", "rb", "rbp 0x5"] {
        tab.change(StackChange::Retype(format!("{text}{more}").into()));
    }
    assert_eq!(tab.frames(), [PC, 0x1234]);

    tab.undo();
    assert_eq!((tab.workspace().pasted_text(), tab.frames()), (Some(&*text), vec![PC, 0x1234]));
}

#[test]
fn a_load_address_outlasts_a_reload_but_not_its_stack() {
    let mut tab = in_scramble();
    let moved = [PC + 0x10_0000, IN_START + 0x10_0000];
    tab.change(paste(&dump(moved[0], &[1, moved[1]])));
    tab.change(entry(Field::LoadAddress("case.elf".into()), "500000"));
    tab.reload();
    assert_eq!(tab.frames(), moved);

    tab.change(paste(&dump(PC, &[1, IN_START])));
    assert_eq!(tab.frames(), [PC, IN_START]);
}

#[test]
fn an_edit_can_be_undone_after_a_visit_elsewhere() {
    let visits: [fn(&mut Tab); 4] = [
        |tab| [Mode::Check, Mode::Explore].into_iter().for_each(|mode| tab.show(mode)),
        |tab| [Mode::Playground, Mode::Explore].into_iter().for_each(|mode| tab.show(mode)),
        |tab| {
            tab.open([file("other.so", "tables/targets/aarch64.so")]);
            tab.travel(-1);
        },
        |tab| {
            let (function, pc) = (tab.function().to_owned(), tab.frames()[0]);
            tab.find("_start");
            assert_ne!(tab.function(), function);
            tab.find(&format!("{pc:#x}"));
        },
    ];
    for (mut tab, visit) in
        visits.into_iter().flat_map(|it| [(Tab::new(), it), (in_scramble(), it)])
    {
        let before = tab.frames();
        tab.act(tab.return_to("0x1234"));
        visit(&mut tab);
        assert_eq!(tab.frames(), [before[0], 0x1234]);
        tab.undo();
        assert_eq!(tab.frames(), before);
    }
}

#[test]
fn undo_and_redo_go_back_to_where_the_edit_was() {
    let mut tab = Tab::new();
    let before = tab.frames();
    tab.act(tab.return_to("0x1234"));
    tab.find("main");
    let main = tab.frames();
    assert!(tab.words().iter().all(|word| !word.is_edited));

    tab.undo();
    assert_eq!((tab.function(), tab.frames()), ("copy_block", before.clone()));
    tab.find("main");
    tab.redo();
    assert_eq!((tab.function(), tab.frames()), ("copy_block", vec![before[0], 0x1234]));
    tab.find("main");
    assert_eq!(tab.frames(), main);
}

#[test]
fn an_edit_goes_to_the_stack_on_screen_though_a_move_is_under_way() {
    let mut tab = Tab::new();
    tab.send(Intent::Go(Move::Find("main".into())));
    tab.act(tab.return_to("give_up+1"));
    assert_eq!(tab.function(), "main");
    assert!(tab.words().iter().all(|word| !word.is_edited));

    tab.travel(-1);
    assert_eq!(tab.view().frames[1].location, "give_up+0x1");
}

#[test]
fn each_thread_keeps_its_own_register_edits() {
    let rbx = |tab: &Tab| tab.view().registers.iter().find(|it| it.name == "rbx").unwrap().value;
    let mut tab = Tab::new();
    tab.open([file("case.elf", SCRAMBLE.0), core_of_two_threads(PC)]);
    tab.change(entry(Field::At(Home::Register(Register(3))), "2a"));
    tab.change(StackChange::SelectThread(2));
    assert_eq!((tab.view().source.thread, rbx(&tab)), (Some(2), Some(0)));

    tab.change(entry(Field::At(Home::Register(Register(3))), "2b"));
    for (thread, value) in [(1, 0x2a), (2, 0x2b)] {
        tab.change(StackChange::SelectThread(thread));
        assert_eq!(rbx(&tab), Some(value));
    }
}

#[test]
fn a_core_of_the_same_name_replaces_the_old_one_until_undo() {
    let mut tab = Tab::new();
    tab.open([file("case.elf", SCRAMBLE.0), core_of_two_threads(PC)]);
    tab.open([core_of_two_threads(IN_START)]);
    assert_eq!((tab.file_names(), tab.frames()[0]), (vec!["case.elf", "core"], IN_START));
    tab.undo();
    assert_eq!((tab.frames()[0], tab.function()), (PC, "scramble"));
}

#[test]
fn a_reload_at_once_keeps_pasted_text_and_edits() {
    let mut tab = in_scramble();
    let frames = tab.frames();
    tab.send(tab.return_to("0x1234"));
    tab.reload();
    assert_eq!(tab.frames(), [frames[0], 0x1234]);

    let text = dump(PC, &[1, IN_START]);
    for typed in [&text[..9], &text] {
        tab.send(Intent::Stack(StackChange::Retype(typed.into())));
        tab.reload();
        assert_eq!(tab.workspace().pasted_text(), Some(typed));
    }
}

#[test]
fn a_stack_too_large_for_the_address_bar_outlasts_a_reload() {
    let noise = |seed: &u64| Some(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) + 1);
    let words = [1, IN_START].into_iter().chain(std::iter::successors(Some(1), noise));
    let text = dump(PC, &words.take(80_000).collect::<Vec<_>>());

    let mut tab = in_scramble();
    tab.change(paste(&text));
    assert!(tab.address().len() < 1000);
    assert!(tab.problems().contains("too large for the address bar"));
    tab.reload();
    assert!(tab.workspace().pasted_text() == Some(&text));
    assert_eq!(tab.frames(), [PC, IN_START]);
}

#[test]
fn pasted_text_outlasts_a_reload_whose_link_cannot_be_read() {
    let mut tab = in_scramble();
    tab.change(paste("rip 0x1"));
    tab.history.last_mut().unwrap().1.truncate(40);
    for _ in 0..2 {
        tab.reload();
        assert!(tab.problems().contains("cut short"));
        assert_eq!(tab.workspace().pasted_text(), Some("rip 0x1"));
    }
}

#[test]
fn pasted_text_outlasts_a_reload_in_another_view() {
    let mut tab = in_scramble();
    tab.change(paste("rip 0x1"));
    tab.show(Mode::Playground);
    tab.reload();
    tab.show(Mode::Explore);
    assert_eq!(tab.workspace().pasted_text(), Some("rip 0x1"));
}

#[test]
fn a_stack_pasted_on_the_overview_opens_and_other_text_changes_nothing() {
    let mut tab = Tab::new();
    tab.open([file("case.elf", SCRAMBLE.0)]);
    tab.act(Intent::Paste(dump(PC, &[1, IN_START])));
    assert_eq!((tab.function(), tab.frames()), ("scramble", vec![PC, IN_START]));

    tab.act(Intent::Paste("Dear reader,".into()));
    assert!(tab.problems().contains("neither a link"));
    assert_eq!((tab.file_names(), tab.frames()), (vec!["case.elf"], vec![PC, IN_START]));
}

#[test]
fn a_picked_frame_shows_its_code_and_a_refused_entry_is_kept() {
    let mut tab = Tab::new();
    tab.open([file("case.elf", SCRAMBLE.0)]);
    tab.send(Intent::Stack(paste(&dump(PC, &[1, IN_START]))));
    // The frames are here, and the table is still on its way to frame 0.
    tab.answer_one();
    assert_eq!((tab.frames().len(), tab.function()), (2, ""));
    tab.act(Intent::Pick(Pick::Frame(1)));
    assert_eq!(tab.function(), "_start");

    tab.change(entry(Field::At(Home::Word(STACK)), "nonesuch"));
    tab.show(Mode::Check);
    let [(entry, Some(why))] = &tab.workspace().unsettled_entries()[..] else { panic!() };
    assert!(entry.text == "nonesuch" && why.message.contains("nonesuch"));
}
