//! A link shows what its file shows.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use unwind_core::{EntryId, Input, Program};
use unwind_explorer::door::{Binary, Files, Printing, Unwinder};
use unwind_link::Link;
use unwind_protocol::explore::{self, Selection};
use unwind_protocol::message::FileId;
use unwind_protocol::share::{Extent, MakeLink, TableExport, url};
use unwind_protocol::stack::Setting;
use unwind_protocol::{Address, Format};
use unwind_test_support::{files_in, fixture, target};

use crate::{added, link_to, path, unwindx};

fn open(path: &Path) -> (Arc<Program>, Files) {
    let (name, bytes) = (path.display().to_string(), std::fs::read(path).unwrap());
    (
        Arc::new(Input::from_bytes(&name, bytes.clone()).open_program().unwrap()),
        added(&name, bytes).0,
    )
}

fn fragment(files: &Files, selection: Selection, code: bool) -> String {
    let setting = Setting { program: Some(FileId(0).into()), ..Setting::default() };
    let (route, texts) = Default::default();
    let extent = Extent { code, stack: false, lines: code, as_typed: false, unedited: false };
    let ask = MakeLink {
        setting,
        selection: Some(selection),
        route,
        texts,
        parts: Default::default(),
        extent,
    };
    files.link(&mut Unwinder::default(), ask).unwrap().fragment
}

/// The link's first program, and the row that it leads to.
fn follow(fragment: String) -> (Arc<Program>, Selection) {
    let part =
        Program::from_excerpt(Link::parse(&fragment).unwrap().data.programs.remove(0)).unwrap();
    let (files, id) = added("link", fragment.into_bytes());
    (Arc::new(part), files.identify(&[id]).links[0].view.selection.unwrap())
}

fn same_build(part: &Arc<Program>, file: &Arc<Program>) -> bool {
    Binary::from(part.clone()).is_part_of(&file.clone().into())
}

/// The name, rows, code, bytes, exception table and directives of an entry.
fn view(program: &Arc<Program>, format: Format, id: EntryId, code: bool) -> String {
    let (table, binary) = (program.table(format).unwrap(), Binary::from(program.clone()));
    let how = Printing { code, bytes: true, ..Printing::default() };
    let text = binary
        .entry_text(explore::EntryId { format, index: id.0 }, how, TableExport::Text)
        .unwrap();
    // A link leaves out the folders of source files.
    let without_folders = |line: &str| match line.rsplit_once('/') {
        Some((folders, name)) if !folders.trim().contains(' ') => format!("  {name}\n"),
        _ => format!("{line}\n"),
    };
    let text = String::from_iter(text.lines().map(without_folders));
    let handlers = table.lsda(id).map(|lsda| (lsda.personality, lsda.call_sites));
    format!("{text}{handlers:?}\n{:?}\n{:?}", table.info(id), table.directives(id))
}

#[test]
fn every_entry_of_every_fixture_looks_the_same_in_its_link() {
    let is_binary = |path: &Path| {
        ["elf", "so", "o", "ko", "vmlinux", "debug"]
            .iter()
            .any(|end| path.extension().is_some_and(|own| own == *end))
    };
    let files =
        ["tables", "cases", "lessons"].into_iter().flat_map(|folder| files_in(fixture(folder), ""));
    let mut kinds = BTreeSet::new();
    for file in files.filter(|path| is_binary(path)) {
        let (program, files) = open(&file);
        for (table, id) in program.tables().flat_map(|table| table.ids().map(move |id| (table, id)))
        {
            let (format, pc) = (table.format, table.entry(id).start);
            let has_code = program.image.read(pc, 1).is_ok();
            // Every other link has the code, where the file does.
            let with_code = id.0 % 2 == 1 && has_code;
            let selection = Selection {
                pc,
                format: Some(format),
                entry: Some(explore::EntryId { format, index: id.0 }),
            };
            let (part, chosen) = follow(fragment(&files, selection, with_code));
            let its_table = part.table(chosen.format.unwrap()).unwrap();
            let its_id = chosen
                .entry
                .map(|entry| EntryId(entry.index))
                .or(its_table.find(chosen.pc))
                .unwrap();
            let (theirs, ours) = (
                view(&part, its_table.format, its_id, with_code),
                view(&program, format, id, with_code),
            );
            let difference = theirs.lines().zip(ours.lines()).find(|(theirs, ours)| theirs != ours);
            assert!(theirs == ours, "{} at {pc}: {difference:#?}", file.display());
            assert!(same_build(&part, &program), "{}", file.display());
            assert!(
                with_code || part.image.read(pc, 1).is_err(),
                "{}: the link holds code",
                file.display()
            );
            kinds.insert((format, program.image.is_relocatable()));
        }
    }
    assert_eq!(kinds.len(), 2 * Format::ALL.len(), "{kinds:?}");
}

#[test]
fn another_build_is_told_from_the_same_one_without_a_build_id() {
    let [right, other] = ["nested-remember-restore", "missing-cfi-after-push"]
        .map(|case| open(&fixture(format!("cases/{case}/case.elf"))));
    let (part, _) = follow(fragment(&right.1, Address(0x4000e7).into(), false));
    assert_eq!((same_build(&part, &right.0), same_build(&part, &other.0)), (true, false));
}

#[test]
fn every_command_takes_a_link() {
    let file = "cases/nested-remember-restore/case.elf";
    let link = link_to(file, "after_inner_restore");
    assert!(link.starts_with("https://example.org/unwind/#v=1&pc=0x4000e8&d="), "{link}");
    let json = |arguments: &[&str]| {
        unwindx(&[arguments, &["--json"]].concat()).expect_status(0).json_lines()
    };
    let row = json(&["at", &path(file), "0x4000e8"]);
    for place in [&[][..], &["0x4000e8"], &["after_inner_restore"], &["three_exits+0x14"]] {
        assert_eq!(json(&[&["at", &link], place].concat()), row, "{place:?}");
    }
    assert_eq!(json(&["table", &link]), json(&["table", &path(file), "--function", "three_exits"]));
    assert_eq!(json(&["info", &link])[0]["formats"][0]["entries"], 1);
    assert_eq!(json(&["check", &link]).last().unwrap()["summary"]["not_checked"], 1);
    assert_eq!(json(&["unwind", &link])[0]["frames"][0]["pc"], "0x4000e8");
    assert_eq!(
        json(&["link", &link, "--base", "https://example.org/unwind/"])[0]["url"]
            .as_str()
            .unwrap()
            .split('&')
            .nth(1),
        Some("pc=0x4000e8")
    );
    for (place, status) in [("_start", 2), ("0x4000b0", 1)] {
        let outcome = unwindx(&["at", &link, place]).expect_status(status);
        assert!(outcome.stderr.contains("not in this link"), "{}", outcome.stderr);
    }
}

#[test]
fn a_link_holds_no_folder_names_and_warns_of_loopback() {
    let outcome = unwindx(&[
        "link",
        &path("cases/zero-length-fde/case.elf"),
        "real",
        "--base",
        "http://localhost:9/",
    ])
    .expect_status(0);
    assert!(outcome.stderr.contains("points at this machine"), "{}", outcome.stderr);
    assert_eq!(Link::parse(&outcome.stdout).unwrap().data.programs[0].name, "case.elf");
}

/// `docs/links.md` quotes the figures that this prints.
#[test]
#[ignore = "live: needs the machine's libc"]
fn the_median_link_to_a_libc_function_is_short() {
    let (program, files) = open(&target("x86_64").libc());
    let table = program.table(Format::EhFrame).unwrap();
    let entries = table.entries();
    let length = |index: usize| {
        let pc = entries[index * entries.len() / 1000].start;
        url("https://example.org/unwind-explorer/", &fragment(&files, pc.into(), false)).len()
    };
    let mut lengths: Vec<_> = (0..1000).map(length).collect();
    lengths.sort_unstable();
    println!("median {}, 95th percentile {}, longest {}", lengths[500], lengths[950], lengths[999]);
    assert!(lengths[500] <= 700, "{}", lengths[500]);
}
