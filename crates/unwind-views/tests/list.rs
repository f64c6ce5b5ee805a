//! The order of the function list, and the PLT's place in it.

use std::sync::Arc;

use unwind_protocol::TargetName;
use unwind_protocol::check::CheckProgram;
use unwind_protocol::explore::{Choice, Filter, FunctionPage, ListFunctions, Order, Summarise};
use unwind_protocol::message::FileId;
use unwind_test_support::fixture_bytes;
use unwind_views::Engine;

const FILE: FileId = FileId(1);

fn open(bytes: Vec<u8>) -> Engine {
    let mut engine = Engine::default();
    engine.add_file(FILE, "file".to_owned(), Arc::new(bytes));
    engine
}

fn assembled(functions: impl IntoIterator<Item = (String, String)>) -> Engine {
    let define = |(name, body)| {
        format!(".type {name}, %function\n{name}: {body}\n.size {name}, . - {name}\n")
    };
    let source: String = functions.into_iter().map(define).collect();
    open(unwind_asm::assemble(&source, TargetName::X86_64).elf.unwrap())
}

fn list(engine: &mut Engine, choice: Choice) -> FunctionPage {
    let (program, range) = (FILE.into(), 0..512);
    engine
        .ask(ListFunctions { program, choice, round: 0, range, centre: None, around: None })
        .unwrap()
}

fn by(order: Order) -> Choice {
    Choice { order, ..Choice::default() }
}

#[test]
fn each_order_follows_from_the_source() {
    let with_table = |body: &str| format!(".cfi_startproc; {body}; ret; .cfi_endproc");
    let framed = |allocation: &str| {
        with_table(&format!(
            "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16; mov %rsp, %rbp
             .cfi_def_cfa_register rbp; {allocation}; leave; .cfi_def_cfa rsp, 8"
        ))
    };
    let functions = [
        ("_ZN1a4leafEv", with_table("nop")),
        (
            "Wrong",
            with_table(
                "push %rax; push %rax; pop %rax; .cfi_def_cfa_offset 16; pop %rax; .cfi_def_cfa_offset 8",
            ),
        ),
        ("_ZN1z5largeEi", framed("sub $4096, %rsp")),
        ("bare", "sub $40, %rsp; add $40, %rsp; ret".to_owned()),
        ("grows", framed("sub %rdi, %rsp")),
    ];
    let mut engine = assembled(functions.map(|(name, body)| (name.to_owned(), body)));
    let cases = [
        (
            Order::Name,
            "bare: no unwind data, grows: 4 rows, large(…): 4 rows, leaf(): 1 row, Wrong: 3 rows",
        ),
        (
            Order::FrameSize,
            "large(…): 4,112 bytes, bare: 48 bytes, Wrong: 24 bytes, grows: 16+ bytes, leaf(): 8 bytes",
        ),
        (
            Order::Rows,
            "large(…): 4 rows, grows: 4 rows, Wrong: 3 rows, leaf(): 1 row, bare: no unwind data",
        ),
        (
            Order::Verdict,
            "Wrong: 1 error, bare: no unwind data, leaf(): agrees, large(…): agrees, grows: agrees",
        ),
        (
            Order::Address,
            "leaf(): 1 row, Wrong: 3 rows, large(…): 4 rows, bare: no unwind data, grows: 4 rows",
        ),
    ];
    for (order, expected) in cases {
        let items = list(&mut engine, by(order)).items;
        let lines = Vec::from_iter(items.iter().map(|it| format!("{}: {}", it.label, it.remark)));
        assert_eq!(lines.join(", "), expected, "{order:?}");
    }

    let found = list(&mut engine, Choice { search: "ro".to_owned(), ..by(Order::FrameSize) });
    assert_eq!(Vec::from_iter(found.items.iter().map(|it| &it.label)), ["Wrong", "grows"]);
}

#[test]
fn a_long_list_stays_in_order_of_address_until_all_is_measured() {
    let function = |number| (format!("f{number}"), format!("sub ${number}, %rsp; ud2"));
    let mut engine = assembled((0..5000).map(function));

    let mut percentages = Vec::new();
    let sorted = loop {
        let page = list(&mut engine, by(Order::FrameSize));
        let Some(percent) = page.sorting else { break page };
        assert_eq!(page.items[0].name, "f0");
        percentages.push(percent);
    };
    assert!(percentages.len() > 1 && percentages.is_sorted_by(|a, b| a < b), "{percentages:?}");
    assert_eq!((&*sorted.items[0].name, &*sorted.items[0].remark), ("f4999", "5,007 bytes"));
}

#[test]
fn plt_stubs_are_listed_apart_and_counted_as_the_checker_counts() {
    // The first file has an FDE over each PLT section, and the second has none.
    for path in ["tables/lsda/x86_64.so", "tables/targets/aarch64.so"] {
        let mut engine = open(fixture_bytes(path));
        let is_stub = |name: &str| name.ends_with("@plt");
        let functions = list(&mut engine, Choice::default());
        let stubs =
            list(&mut engine, Choice { filter: Some(Filter::PltStub), ..Choice::default() });
        assert!(stubs.total > 0 && stubs.items.iter().all(|it| is_stub(&it.name)), "{path}");
        assert!(!functions.items.iter().any(|it| is_stub(&it.name)), "{path}");

        let program = FILE.into();
        let overview = engine.ask(Summarise { program, round: 0 }).unwrap();
        let totals = engine.ask(CheckProgram { program, round: 1, marks_from: 0 }).unwrap().totals;
        let checked = totals.agree + totals.disagree + totals.not_checked;
        assert_eq!([overview.functions, functions.total], [checked; 2], "{path}");
        assert_eq!([overview.stubs, functions.stubs], [stubs.total; 2], "{path}");
        assert!(overview.counts.iter().all(|it| it.filter != Filter::NoUnwindData), "{path}");
    }
}

#[test]
fn only_a_file_with_scoped_names_gets_a_second_line() {
    for (name, scope) in [("plain", ""), ("_ZN2ns3Box4openEi", "Box")] {
        let page = list(&mut assembled([(name.to_owned(), "ret".to_owned())]), Choice::default());
        assert_eq!((page.has_scopes, &*page.items[0].scope), (!scope.is_empty(), scope));
    }
}
