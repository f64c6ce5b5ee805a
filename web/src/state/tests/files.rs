//! Opening, rebuilding and closing files, and following links.

use unwind_protocol::TargetName;
use unwind_protocol::explore::FileKind;
use unwind_protocol::message::Problem;

use super::samples::{IN_START, SCRAMBLE, dump, file, source};
use super::tab::{Tab, entry};
use crate::state::effect::NamedFile;
use crate::state::field::Field;
use crate::state::intent::{Intent, Move, StackChange};

const LIBRARY: &str = "tables/spellings/plain.so";

fn is_whole(tab: &Tab) -> bool {
    tab.workspace().program.as_ref().is_some_and(|program| !program.sparse)
}

/// A link to a stack whose first frame is in `lib.so`, and whose second is in `case.elf`.
fn link_across_two_files() -> (String, Vec<u64>) {
    let mut tab = Tab::new();
    tab.open([file("case.elf", SCRAMBLE.0), file("lib.so", "tables/targets/x86_64.so")]);
    tab.act(Intent::ShowProgram(tab.workspace().catalog.programs[1].id));
    tab.find("saves_registers");
    let pc = 0x7000_0000 + tab.workspace().pc().unwrap().0;

    tab.change(StackChange::Paste(dump(pc, &[IN_START]).into()));
    tab.change(entry(Field::LoadAddress("lib.so".into()), "70000000"));
    assert_eq!(tab.frames(), [pc, IN_START]);
    (tab.address(), tab.frames())
}

#[test]
fn either_file_of_a_links_stack_makes_its_part_whole() {
    let (link, frames) = link_across_two_files();
    for (name, path) in [("case.elf", SCRAMBLE.0), ("lib.so", "tables/targets/x86_64.so")] {
        let mut tab = Tab::visit(Default::default(), &link);
        tab.open([file(name, path)]);
        assert_eq!((tab.problems(), tab.frames()), (String::new(), frames.clone()), "{name}");
        assert_eq!((tab.function(), is_whole(&tab)), ("saves_registers", name == "lib.so"));

        let workspace = tab.workspace();
        let programs = tab.view().frames.iter().map(|frame| frame.code.unwrap().0);
        let whole: Vec<bool> = programs.map(|program| !workspace.is_excerpt(program)).collect();
        assert_eq!(whole, [name == "lib.so", name == "case.elf"]);
    }
}

#[test]
fn another_build_is_named_and_takes_no_part_in_the_links_stack() {
    let (link, frames) = link_across_two_files();
    let mut tab = Tab::visit(Default::default(), &link);
    tab.open([file("lib.so", LIBRARY)]);
    assert!(tab.problems().contains("lib.so is a different build from the link's lib.so"));
    assert_eq!(tab.frames(), frames);
    assert!(tab.workspace().is_excerpt(tab.view().frames[0].code.unwrap().0));
}

#[test]
fn a_debug_file_of_the_same_name_joins_its_binary_in_either_order() {
    let paths = ["tables/spellings/split-no-tables.so", "tables/spellings/split.debug"];
    for [first, second] in [paths, [paths[1], paths[0]]] {
        let mut tab = Tab::new();
        tab.open([file("x.so", first)]);
        tab.open([file("x.so", second)]);
        tab.find("local_helper");

        assert_eq!((tab.file_names(), tab.function()), (vec!["x.so"; 2], "local_helper"));
        assert!(tab.workspace().program_id().unwrap().debug.is_some());
    }
}

#[test]
fn a_debug_file_of_another_build_never_takes_the_place_of_a_binary() {
    let (binary, debug) = ("tables/spellings/split-no-tables.so", "tables/spellings/split.debug");
    let rebuilt = "tables/targets/x86_64.so";
    for (debug_name, files_left) in [("x.so", 1), ("x.debug", 2)] {
        let mut tab = Tab::new();
        tab.open([file("x.so", binary), file(debug_name, debug)]);
        tab.open([file("x.so", rebuilt)]);
        let on_show = tab.workspace().program_id().unwrap().file;
        assert_eq!(tab.workspace().catalog.files.last().unwrap().id, on_show, "{debug_name}");
        assert_eq!(tab.file_names().len(), files_left);

        tab.open([file(debug_name, debug)]);
        assert_eq!(tab.workspace().program_id().unwrap().file, on_show, "{debug_name}");
        assert!(!tab.workspace().program.as_ref().unwrap().problems.is_empty());
    }
}

#[test]
fn a_damaged_file_of_the_same_name_closes_nothing() {
    let mut tab = Tab::new();
    tab.open([file("x.so", LIBRARY)]);
    tab.open([NamedFile::new("x.so", &b"\x7fELF"[..])]);
    assert!(tab.problems().contains("truncated"), "{}", tab.problems());
    assert_eq!(tab.workspace().catalog.files[0].kind, FileKind::Program);
}

#[test]
fn back_after_a_rebuild_shows_the_function_in_the_new_build_alone() {
    let build = |text: String| {
        NamedFile::new("x.o", unwind_asm::assemble(&text, TargetName::X86_64).elf.unwrap())
    };
    let mut tab = Tab::new();
    tab.open([build(source("kept") + &source("gone"))]);
    tab.find("gone");
    tab.find("kept");
    let old_pc = tab.workspace().pc();

    tab.open([build(source("gone_not") + &source("kept"))]);
    let program = tab.workspace().program_id();
    tab.travel(-1);
    assert_eq!((tab.function(), tab.workspace().program_id()), ("kept", program));
    assert_ne!(tab.workspace().pc(), old_pc);
    tab.travel(-1);
    assert_eq!((tab.workspace().selection, tab.file_names()), (None, vec!["x.o"]));
}

#[test]
fn a_link_opens_from_any_box_however_it_is_broken() {
    let (link, frames) = link_across_two_files();
    let ways: [fn(String) -> Intent; 3] = [
        Intent::Paste,
        |text| Intent::Stack(StackChange::Paste(text.into())),
        |text| Intent::Go(Move::Find(text)),
    ];
    for (way, at) in ways.into_iter().flat_map(|way| [0, 1, 2, 3].map(|at| (way, at))) {
        let mut tab = Tab::new();
        tab.act(way(format!("https://example.org/{}\r\n> {}", &link[..at], &link[at..])));
        assert_eq!(tab.frames(), frames, "broken at {at}");
    }
}

#[test]
fn the_search_and_old_errors_go_with_their_file() {
    let leavings: [fn(&mut Tab); 3] = [
        |tab| tab.open([file("c.so", LIBRARY)]),
        |tab| tab.act(Intent::CloseFile(tab.workspace().program_id().unwrap().file)),
        |tab| tab.act(Intent::ShowProgram(tab.workspace().catalog.programs[1].id)),
    ];
    for leave in leavings {
        let mut tab = Tab::new();
        tab.open([file("a.elf", SCRAMBLE.0), file("b.so", "tables/targets/aarch64.so")]);
        tab.act(Intent::TypeSearch("nonesuch".into()));
        tab.find("nonesuch");
        tab.act(Intent::Notify(Problem::error("This function has no table to export.")));
        assert!(tab.problems().contains("nonesuch"));

        leave(&mut tab);
        assert_eq!((&*tab.workspace().functions.search, &*tab.problems()), ("", ""));
    }
}

#[test]
fn closing_the_last_file_takes_it_out_of_the_address_bar() {
    let mut tab = Tab::new();
    tab.open([file("a.elf", SCRAMBLE.0)]);
    tab.find("scramble");
    tab.act(Intent::CloseFile(tab.workspace().catalog.files[0].id));
    assert_eq!((tab.workspace().program_id(), &*tab.address()), (None, "#v=1"));
}

#[test]
fn an_archive_opens_on_its_first_member_with_code() {
    let member = |(name, text): (&str, &str)| {
        let mut elf = unwind_asm::assemble(text, TargetName::X86_64).elf.unwrap();
        elf.resize(elf.len().next_multiple_of(2), 0);
        let header = format!("{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, elf.len());
        [header.into_bytes(), elf].concat()
    };
    let members = [("lib.rmeta/", ".section .rmeta\n.byte 1\n"), ("code.o/", &source("f"))];
    let archive = [b"!<arch>\n".to_vec(), members.map(member).concat()].concat();

    let mut tab = Tab::new();
    tab.open([NamedFile::new("libx.rlib", archive)]);
    assert_eq!(tab.workspace().catalog.programs.len(), 2);
    assert_eq!(tab.workspace().program_id().unwrap().member, Some(1));
}

#[test]
fn a_whole_name_in_any_member_beats_a_part_of_one_in_the_member_on_show() {
    let mut tab = Tab::new();
    tab.open([file("names.a", "faults/names/names.a")]);
    // The first member has `snprintf`, which holds the addresses 0xadd and 0xdec.
    for (typed, expected) in [
        ("printf", "printf"),
        ("add", "add"),
        ("dec", "dec"),
        ("nprint", "snprintf"),
        ("0xadd", "snprintf"),
        ("~Stack", "store::Stack<int>::~Stack()"),
        ("settle", "<ledger::Book>::settle"),
    ] {
        tab.act(Intent::ShowProgram(tab.workspace().catalog.programs[0].id));
        tab.find(typed);
        assert_eq!(tab.function(), expected, "{typed}");
    }
}

#[test]
fn a_rebuild_replaces_the_later_of_two_builds_and_a_link_is_neither() {
    let names = |tab: &Tab| tab.workspace().builds().map(|builds| builds.map(|it| it.file));
    let mut tab = Tab::new();
    tab.open([file("lib.so", LIBRARY)]);
    tab.find("medium_frame");
    tab.act(Intent::AddBuild(vec![file("lib.so", "tables/targets/x86_64.so")]));
    let [old, new] = names(&tab).unwrap();

    tab.open([file("lib.so", SCRAMBLE.0)]);
    let [kept, rebuilt] = names(&tab).unwrap();
    assert!(kept == old && rebuilt > new && tab.file_names().len() == 2);

    let mut tab = Tab::visit(Default::default(), &link_across_two_files().0);
    tab.act(Intent::AddBuild(vec![file("other.so", LIBRARY)]));
    assert_eq!(names(&tab), None);
}
