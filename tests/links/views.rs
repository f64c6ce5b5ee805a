//! A link shows what its file shows.

use std::collections::BTreeSet;
use std::path::Path;

use unwind_core::{EntryId, Input, Program, Table};
use unwind_engine::print::{Job, Look, Sheet};
use unwind_engine::share::{Draft, OpenedLink, same_build};
use unwind_isa::text::Syntax;
use unwind_link::Link;
use unwind_protocol::explore::{self, Selection};
use unwind_protocol::share::url;
use unwind_protocol::{Address, Format};
use unwind_test_support::{files_in, fixture, target};

use crate::{link_to, path, unwindx};

fn open(path: &Path) -> Program {
    Input::from_bytes(&path.display().to_string(), std::fs::read(path).unwrap())
        .open_program()
        .unwrap()
}

fn fragment(program: &Program, selection: Selection, with_code: bool) -> String {
    let mut draft = Draft::new(Link::default());
    draft.show(program, selection, with_code);
    draft.finish().0.fragment().unwrap()
}

/// The name, rows, code, bytes, exception table and directives of an entry.
fn view(program: &Program, table: &Table, id: EntryId, with_code: bool) -> String {
    let mut sheet = Sheet::default();
    let code = with_code.then_some(Syntax::Intel);
    Job { code, bytes: true, ..Job::new(program, table, Look::default()) }.text(id, &mut sheet);
    let handlers = table.lsda(id).map(|lsda| (lsda.personality, lsda.call_sites));
    let text = String::from_utf8(sheet.bytes).unwrap();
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
        let program = open(&file);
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
            let link = OpenedLink::from_text(&fragment(&program, selection, with_code)).unwrap();
            let (part, chosen) = (&link.programs[0], link.view.selection.unwrap());
            let its_table = part.table(chosen.format.unwrap()).unwrap();
            let its_id = chosen
                .entry
                .map(|entry| EntryId(entry.index))
                .or(its_table.find(chosen.pc))
                .unwrap();
            let (theirs, ours) =
                (view(part, its_table, its_id, with_code), view(&program, table, id, with_code));
            let difference = theirs.lines().zip(ours.lines()).find(|(theirs, ours)| theirs != ours);
            assert!(theirs == ours, "{} at {pc}: {difference:#?}", file.display());
            assert!(same_build(part, &program), "{}", file.display());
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
    let link = OpenedLink::from_text(&fragment(&right, Address(0x4000e7).into(), false)).unwrap();
    assert_eq!(
        (same_build(&link.programs[0], &right), same_build(&link.programs[0], &other)),
        (true, false)
    );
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
    let program = open(&target("x86_64").libc());
    let table = program.table(Format::EhFrame).unwrap();
    let entries = table.entries();
    let length = |index: usize| {
        let pc = entries[index * entries.len() / 1000].start;
        url("https://example.org/unwind-explorer/", &fragment(&program, pc.into(), false)).len()
    };
    let mut lengths: Vec<_> = (0..1000).map(length).collect();
    lengths.sort_unstable();
    println!("median {}, 95th percentile {}, longest {}", lengths[500], lengths[950], lengths[999]);
    assert!(lengths[500] <= 700, "{}", lengths[500]);
}
