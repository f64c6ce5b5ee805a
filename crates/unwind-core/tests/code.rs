//! Listings and call sites of real files.

use std::fs;
use std::ops::Range;
use std::path::Path;

use unwind_core::code::{CallSite, Line, Listing, NoCode, Spelling, call_sites};
use unwind_core::{Absent, Input, Program};
use unwind_isa::effects::Flow;
use unwind_protocol::{Address, Style};
use unwind_test_support::{Run, TARGETS, fixture, fixture_text};

fn open_path(path: &Path) -> Program {
    Input::from_bytes("test", fs::read(path).unwrap()).open_program().unwrap()
}

fn open(name: &str) -> Program {
    open_path(&fixture(name))
}

fn extent(program: &Program, name: &str) -> Range<Address> {
    let symbol = program.image.symbols.named(name).next().expect(name);
    symbol.address..symbol.address + symbol.size
}

fn lines(program: &Program, range: Range<Address>) -> Vec<Line> {
    let listing = Listing::new(&program.image, range, []).unwrap();
    listing.lines(&program.image, 0..usize::MAX, Spelling::default())
}

fn callers_of(program: &Program, function: Address) -> Vec<CallSite> {
    call_sites(program, function, 10)
}

/// Every build of `frames.c`: linked, and relocatable by two compilers.
fn builds() -> impl Iterator<Item = String> {
    let files =
        |key| [".so", ".o", "-clang.o"].map(|suffix| format!("tables/targets/{key}{suffix}"));
    TARGETS.into_iter().flat_map(move |target| files(target.key))
}

#[test]
fn calls_are_named_on_every_target() {
    for file in builds() {
        let program = open(&file);
        let helper = extent(&program, "local_helper");
        let lines = lines(&program, extent(&program, "saves_registers"));
        let calls = lines.iter().filter(|line| matches!(line.flow, Flow::Call(_)));
        let calls: Vec<_> = calls.map(|line| &line.text.0.last().unwrap().text).collect();
        let named =
            |name| calls.iter().filter(move |text| text.split(['@', '+']).next() == Some(name));
        // The source calls `use` three times and `local_helper` once.
        assert_eq!(named("use").count(), 3, "{file}: {calls:?}");
        assert_eq!(named("local_helper").count(), 1, "{file}: {calls:?}");
        let leads_to_helper =
            |style: &Style| matches!(style, Style::Link(to) if helper.contains(to));
        let tokens = lines.iter().flat_map(|line| &line.text.0);
        assert!(tokens.map(|token| &token.style).any(leads_to_helper), "{file}");
    }
}

#[test]
fn the_one_call_of_a_function_is_found_on_every_target() {
    for file in builds() {
        let program = open(&file);
        let sites = callers_of(&program, extent(&program, "local_helper").start);
        let [site] = &sites[..] else { panic!("{file}: {sites:?}") };
        assert_eq!(site.caller.start, extent(&program, "saves_registers").start, "{file}");
        assert!((2..=6).contains(&(site.return_address - site.call)), "{file}");
        assert_eq!(callers_of(&program, extent(&program, "leaf").start), [], "{file}");
    }
}

#[test]
fn the_bytes_of_a_call_inside_a_constant_are_no_call() {
    let program = open("code/long.so.gz");
    let sites = callers_of(&program, extent(&program, "callee").start);
    let returns: Vec<_> = sites.iter().map(|site| site.return_address + 1).collect();
    assert_eq!(returns, [extent(&program, "long").end]);
}

#[test]
fn any_window_of_a_long_function_can_be_had() {
    let program = open("code/long.so.gz");
    let range = extent(&program, "long");
    let listing = Listing::new(&program.image, range.clone(), []).unwrap();
    assert_eq!((listing.len(), listing.address(100_000)), (100_000, range.end));
    let window = listing.lines(&program.image, 99_996..100_010, Spelling::default());
    let texts: Vec<_> = window.iter().map(|line| line.text.to_string()).collect();
    assert_eq!(texts, ["push rbx", "pop r12", "call callee", "ret"]);
    // Each pair has three bytes, so this is the second byte of a `pop`.
    assert_eq!(listing.index_at(range.start + 3002), Some(2001));
    assert_eq!(listing.index_at(range.end), None);
    assert_eq!(listing.indices(range.start + 2..range.start + 7), 2..5);
}

#[test]
fn a_listing_falls_in_step_at_the_start_of_a_row() {
    let program = open("code/long.so.gz");
    let range = extent(&program, "decoy");
    let listing = Listing::new(&program.image, range.clone(), [range.start + 2]).unwrap();
    let lines = listing.lines(&program.image, 0..2, Spelling::default());
    assert!(lines[0].is_data && lines[0].bytes == [0x48, 0xb8]);
    assert_eq!(lines[1].text.to_string(), "call callee");
}

/// The address and mnemonic of each instruction that objdump lists.
fn objdump_instructions(output: &str) -> Vec<(Address, &str)> {
    let instruction = |line| {
        let [address, _, text] = str::splitn(line, 3, '\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let address = u64::from_str_radix(address.trim().strip_suffix(':')?, 16).ok()?;
        Some((Address(address), text.split_whitespace().next().filter(|it| !it.starts_with('.'))?))
    };
    output.lines().filter_map(instruction).collect()
}

#[test]
fn arm_thumb_and_data_are_told_apart_with_and_without_mapping_symbols() {
    let recorded = fixture_text("code/pools.objdump");
    let expected = objdump_instructions(&recorded);
    let named = open("code/pools.so");
    let functions = ["choose", "unnamed", "in_arm", "unnamed_arm"].map(|name| extent(&named, name));
    for name in ["pools", "pools-be8", "pools-be32"] {
        for file in [format!("code/{name}.so"), format!("code/{name}-stripped.so")] {
            let program = open(&file);
            let lines: Vec<_> =
                functions.iter().flat_map(|it| lines(&program, it.clone())).collect();
            let code = lines.iter().filter(|line| !line.is_data);
            let found: Vec<_> = code.map(|line| (line.address, &*line.text.0[0].text)).collect();
            assert_eq!(found, expected, "{file}");
            assert!(lines.iter().any(|line| line.text.to_string() == ".word 0xf000e800"), "{file}");
        }
    }
}

#[test]
fn missing_code_has_a_reason() {
    let reason = |file| {
        let program = open(file);
        Listing::new(&program.image, extent(&program, "leaf"), []).err().expect(file)
    };
    assert_eq!(reason("tables/spellings/split.debug"), NoCode::Absent(Absent::NoBytes));
    let other = reason("tables/targets/other-mips.so");
    assert_eq!(other.to_string(), "There is no disassembler for MIPS.");
}

#[test]
#[ignore = "live: needs each target's objdump and libc"]
fn listings_of_libc_have_objdumps_boundaries() {
    // objdump cannot list a stripped ARM file; the next test covers that target.
    for target in TARGETS.into_iter().filter(|target| target.key != "arm") {
        let program = open_path(&target.libc());
        let output = target.tool("objdump").arg("-dzw").arg(target.libc()).succeed().stdout;
        let expected = objdump_instructions(&output);
        let (total, mut missed) = find_missed(&program, &expected);
        if target.key == "s390x" {
            // objdump takes four bytes for the two zero bytes that serve as a trap, and loses step.
            let is_listed_as_data = |at: u64| {
                let line =
                    output.split_once(&format!(" {at:x}:\t")).and_then(|it| it.1.lines().next());
                line.is_some_and(|line| line.contains(".long"))
            };
            missed.retain(|address| !(address.0 - 12..address.0).any(is_listed_as_data));
        }
        let missed = missed.len();
        println!("{}: {missed} of {total} missed", target.key);
        assert!(total > 100_000 && missed == 0, "{}: {missed} of {total} missed", target.key);
    }
}

#[test]
#[ignore = "live: needs ARM's gcc, binutils and libc"]
fn a_stripped_arm_program_is_listed_nearly_as_with_symbols() {
    let (target, scratch) =
        (unwind_test_support::target("arm"), unwind_test_support::Scratch::new());
    let (whole, stripped) = (scratch.join("whole"), scratch.join("stripped"));
    let source = scratch.write("main.c", "int main(void) { return 0; }");
    target.tool("gcc").arg("-static").arg(source).arg("-o").arg(&whole).succeed();
    target.tool("strip").arg(&whole).arg("-o").arg(&stripped).succeed();
    let output = target.tool("objdump").arg("-dzw").arg(&whole).succeed().stdout;
    let expected = objdump_instructions(&output);
    for (file, allowed_in_1000) in [(whole, 0), (stripped, 10)] {
        let (total, missed) = find_missed(&open_path(&file), &expected);
        let missed = missed.len();
        println!("{}: {missed} of {total} missed", file.display());
        assert!(total > 30_000 && missed * 1000 <= total * allowed_in_1000, "{missed} of {total}");
    }
}

/// How many of objdump's instructions lie in functions, and which of those start no line.
fn find_missed(program: &Program, expected: &[(Address, &str)]) -> (usize, Vec<Address>) {
    let (mut total, mut missed) = (0, Vec::new());
    for function in program.functions() {
        let listing = Listing::new(&program.image, function.start..function.end, []).unwrap();
        let first = expected.partition_point(|&(address, _)| address < function.start);
        for &(address, _) in expected[first..].iter().take_while(|it| it.0 < function.end) {
            total += 1;
            if listing.indices(address..address + 1).is_empty() {
                missed.push(address);
            }
        }
    }
    (total, missed)
}

#[test]
fn a_listing_stops_at_its_limit_and_says_so() {
    const SIZE: u64 = 5 << 20;
    let program = open("code/huge.so.gz");
    let range = extent(&program, "huge");
    assert_eq!(range.end - range.start, SIZE);
    let listing = Listing::new(&program.image, range.clone(), []).unwrap();
    assert_eq!(listing.shortfall, Some(NoCode::TooLong));
    assert_eq!(listing.address(listing.len()), range.start + (4 << 20));
}
