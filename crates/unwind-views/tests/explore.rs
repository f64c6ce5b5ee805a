//! The page's questions, asked of every function of every table fixture.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use unwind_protocol::check::{Kind, ListFindings, Only};
use unwind_protocol::explore::{
    Choice, Filter, Find, FunctionItem, FunctionView, Identify, Layout, ListFields, ListFunctions,
    ListLines, ListTerms, Locate, Overview, PointView, Selection, ShowDirectives, ShowFunction,
    StepOpcodes, Summarise,
};
use unwind_protocol::message::{FileId, Problem, ProgramId, Query};
use unwind_protocol::stack::{Focus, Setting, ShowStack};
use unwind_protocol::{Address, Format, Style, Text};
use unwind_test_support::{Run, files_in, fixture, fixture_text, repository};
use unwind_views::Engine;

struct Page {
    engine: Engine,
    program: ProgramId,
}

impl Page {
    fn open(path: &Path) -> Self {
        let mut engine = Engine::default();
        engine.add_file(FileId(1), "file".to_owned(), Arc::new(std::fs::read(path).unwrap()));
        let mut page = Self { engine, program: FileId(1).into() };
        page.program = page.ask(Identify { files: vec![FileId(1)] }).programs[0].id;
        page
    }

    fn attempt<Q: Query>(&mut self, query: Q) -> Result<Q::Answer, Problem> {
        self.engine.ask(query)
    }

    fn ask<Q: Query>(&mut self, query: Q) -> Q::Answer {
        self.attempt(query).unwrap()
    }

    fn list(&mut self, filter: Option<Filter>, search: &str) -> Vec<FunctionItem> {
        let program = self.program;
        let choice = Choice { filter, search: search.to_owned(), ..Choice::default() };
        self.ask(ListFunctions {
            program,
            choice,
            round: 0,
            range: 0..512,
            centre: None,
            around: None,
        })
        .items
    }

    fn overview(&mut self) -> Overview {
        self.ask(Summarise { program: self.program, round: 0 })
    }

    fn show(&mut self, selection: Selection, layout: Layout) -> (PointView, FunctionView) {
        let point = self.ask(Locate { program: self.program, selection, layout });
        let view = self.ask(ShowFunction { subject: point.subject, layout });
        (point, view)
    }

    fn sentence(&mut self, place: &str) -> String {
        let pc = self.ask(Find { program: self.program, text: place.to_owned() });
        self.show(pc.into(), Layout::default()).0.sentence.to_string()
    }
}

fn terms_in(text: &Text) -> impl Iterator<Item = String> {
    text.0.iter().filter_map(|token| match &token.style {
        Style::Term(key) => Some(key.to_string()),
        _ => None,
    })
}

/// Checks that a function's views fit together, and gives the glossary keys that they use.
fn check_function(page: &mut Page, selection: Selection, context: &str) -> BTreeSet<String> {
    let layout = Layout { compare: true, ..Layout::default() };
    let (point, view) = page.show(selection, layout);
    let subject = view.subject;
    assert!(subject.contains(selection.pc), "{context}");
    assert!(view.stops.is_sorted_by(|a, b| a < b), "{context}");
    let texts = view.notes.iter().chain([&view.summary, &point.sentence]);
    let mut keys: BTreeSet<String> = texts.flat_map(terms_in).collect();

    let mut places = BTreeSet::new();
    for &(part, _) in &view.parts {
        let fields = page.ask(ListFields { subject, part, first: None, around: subject.start });
        keys.extend(fields.fields.iter().map(|field| field.name.clone()));
        places.extend(fields.fields.iter().map(|field| field.place));
    }
    let own_format = subject.entry.map(|entry| entry.format);
    for (line, index) in page.ask(ListLines { subject, layout, range: 0..48 }).lines.iter().zip(0..)
    {
        assert_eq!(view.line_at(line.pc), Some(index as usize), "{context}");
        assert_eq!(line.row.is_some(), view.row_lines.contains(&index), "{context}");
        let Some(row) = line.row.as_ref().filter(|row| !row.cells.is_empty()) else { continue };
        assert_eq!(row.cells.len(), view.columns.len(), "{context}");
        let own =
            row.cells.iter().zip(&view.columns).filter(|(_, of)| Some(of.format) == own_format);
        for origin in own.filter_map(|(cell, _)| cell.origin) {
            assert!(places.contains(&origin), "{context}: no field is at {origin:?}");
        }
    }
    if subject.entry.is_some() {
        assert!(page.ask(ShowDirectives { subject }).contains(".cfi_startproc"), "{context}");
        if let Ok(last) = page.attempt(StepOpcodes { subject, step: u32::MAX }) {
            assert_eq!(last.step + 1, last.total, "{context}");
        }
    }
    keys
}

#[test]
fn every_view_of_every_fixture_fits_together_and_its_terms_are_explained() {
    let mut used = BTreeSet::new();
    let endings = [".so", ".elf", ".ko", ".vmlinux"];
    let paths: Vec<_> =
        endings.iter().flat_map(|ending| files_in(fixture("tables"), ending)).collect();
    for path in &paths {
        let mut page = Page::open(path);
        let overview = page.overview();
        for count in &overview.counts {
            let listed = page.list(Some(count.filter), "").len() as u32;
            assert_eq!(listed, count.functions, "{path:?}: {:?}", count.filter);
        }
        let formats = overview.tables.iter().map(|table| Some(table.format)).chain([None]);
        for format in formats {
            let filter = format.map_or(Filter::NoUnwindData, Filter::CoveredBy);
            for function in page.list(Some(filter), "") {
                let selection = Selection { pc: function.start, format, entry: None };
                let context = format!("{path:?}: {} in {format:?}", function.name);
                used.extend(check_function(&mut page, selection, &context));
            }
        }
    }
    used.extend(Format::ALL.map(|format| format.key().to_owned()));
    let terms = Page::open(&paths[0]).ask(ListTerms { with_names: false });
    let explained: BTreeSet<String> = terms.into_iter().flat_map(|term| term.keys).collect();
    assert_eq!(used.difference(&explained).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn the_overview_counts_what_readelf_prints() {
    for target in ["x86_64", "i386", "aarch64", "riscv64", "ppc64", "s390x"] {
        let dump = fixture_text(format!("tables/targets/{target}.so.frames"));
        let section = dump.split("Contents of the ").find(|part| part.starts_with(".eh_frame "));
        let ranges =
            section.unwrap().lines().filter_map(|line| line.split_once(" pc=")?.1.split_once(".."));
        let hex = |text: &str| u64::from_str_radix(text, 16).unwrap();
        let sizes: Vec<u64> = ranges.map(|(start, end)| hex(end) - hex(start)).collect();

        let overview = Page::open(&fixture(format!("tables/targets/{target}.so"))).overview();
        let table = &overview.tables[0];
        assert_eq!(
            (table.entries as usize, table.covered),
            (sizes.len(), sizes.iter().sum()),
            "{target}"
        );
    }
}

#[test]
fn the_sentence_says_where_everything_is() {
    // The rules are those of each file's `.frames` or `.ehabi`.
    let cases = [
        ("targets/x86_64.so", "leaf", "is rsp+8. The return address is saved at CFA-8."),
        ("targets/aarch64.so", "leaf", "is sp+0. The return address is still in x30."),
        ("targets/s390x.so", "leaf", "(the caller's stack pointer + 160) is r15+160."),
        (
            "ehabi/thumb.so",
            "saves_floats",
            "is sp+40. The return address is saved at CFA-4, r3 at CFA-8",
        ),
    ];
    for (file, place, expected) in cases {
        let sentence = Page::open(&fixture(format!("tables/{file}"))).sentence(place);
        assert!(sentence.contains(expected), "{file}: {sentence}");
    }
}

#[test]
fn the_search_takes_parts_of_names_offsets_and_addresses() {
    // Names and addresses are those that `nm -C` prints.
    let mut page = Page::open(&fixture("tables/lsda/x86_64.so"));
    let cases: &[(&str, &[u64])] = &[
        ("must_not_throw()", &[0x740]),
        ("MUST_NOT", &[0x740]),
        ("_Z14must_not_throwv", &[0x740]),
        (" must_not_throw+0x4 ", &[0x740]),
        ("0x744", &[0x740]),
        ("catches_all", &[0x6d0, 0x673]),
        ("catch", &[0x630, 0x673, 0x6b0, 0x6d0, 0x5f0, 0x620]),
        ("nothing_like_it", &[]),
        ("0xffffffffffffffffff", &[]),
    ];
    for &(typed, expected) in cases {
        let found: Vec<u64> = page.list(None, typed).iter().map(|item| item.start.0).collect();
        assert_eq!(found, expected, "{typed}");
    }
    let program = page.program;
    assert_eq!(page.ask(Find { program, text: "must_not".to_owned() }), Address(0x740));
    let shortened = Find { program, text: "must_not_throw(…)+0x4".to_owned() };
    assert_eq!(page.ask(shortened), Address(0x744));
    let two = page.attempt(Find { program, text: "catches_all(…)+0x4".to_owned() });
    assert!(two.unwrap_err().message.starts_with("2 functions match"));
    let outside = page.attempt(Find { program, text: "0x7f0000001000".to_owned() });
    assert!(outside.unwrap_err().message.contains("subtract the load address"));
}

#[test]
#[ignore = "live: needs c++ and its libstdc++"]
fn a_functions_own_name_is_its_best_match() {
    let path = Command::new("c++").arg("-print-file-name=libstdc++.so.6").outcome().stdout;
    let mut page = Page::open(Path::new(path.trim()));
    for typed in ["terminate", "std::terminate", "TERMINAT"] {
        assert_eq!(page.list(None, typed)[0].name, "std::terminate()", "{typed}");
    }
}

#[test]
fn a_search_finds_the_same_whatever_was_typed_before() {
    let path = fixture("tables/lsda/x86_64.so");
    let mut typist = Page::open(&path);
    let typed =
        ["m", "mu", "must", "mu", "mus", "catches_a", "catches_all", "es_", "catches::all", ""];
    for search in typed {
        let found = typist.list(None, search);
        assert!(!found.is_empty(), "{search}");
        assert_eq!(found, Page::open(&path).list(None, search), "{search}");
    }
}

#[test]
fn a_stretch_of_the_list_can_be_centred_on_an_address() {
    let mut page = Page::open(&fixture("tables/lsda/x86_64.so"));
    let (all, program) = (page.list(None, ""), page.program);
    let last = all.len() - 1;
    for (wanted, first) in [(2, 0), (5, 4), (last, last - 2)] {
        let (choice, centre) = (Choice::default(), Some(all[wanted].start));
        let query = ListFunctions { program, choice, round: 0, range: 0..3, centre, around: None };
        let stretch = page.ask(query);
        assert_eq!((stretch.first as usize, &stretch.items[..]), (first, &all[first..first + 3]));
    }
}

#[test]
fn an_examples_caller_is_marked_if_it_makes_no_such_call() {
    // `objdump -d` shows a call of checksum, and none of must_not_throw.
    let (called, uncalled) =
        (repository().join("web/example/reader.elf"), fixture("tables/lsda/x86_64.so"));
    for (path, name, is_marked) in [(called, "checksum", false), (uncalled, "must_not_throw", true)]
    {
        let mut page = Page::open(&path);
        let (program, programs) =
            (page.program, page.ask(Identify { files: vec![FileId(1)] }).programs);
        let selection = Some(page.ask(Find { program, text: name.to_owned() }).into());
        let setting = Setting { programs, program: Some(program), selection, ..Setting::default() };
        let caller = &page.ask(ShowStack { setting, focus: Focus::default() }).frames[1];
        let is_stand_in = caller.notes.iter().any(|note| note.to_string().contains("stand-in"));
        assert_eq!(is_stand_in, is_marked, "{name}");
    }
}

#[test]
fn an_engine_that_ran_no_round_still_lists_the_findings() {
    // The example's `checksum` is written with a directive missing.
    let mut page = Page::open(&repository().join("web/example/reader.elf"));
    let (program, only) = (page.program, Some(Only::Kind(Kind::CfaMismatch)));
    let found = page.ask(ListFindings { program, only, range: 0..8, checked: 10 }).items;
    let places: Vec<_> = found.iter().map(|item| item.place.split('+').next()).collect();
    assert_eq!(places, [Some("checksum")]);
}
