//! One crash as gdb, lldb, xxd and hexdump printed it, and as people pass such text on.

use proptest::prelude::*;
use serde_json::Value;
use unwind_isa::Target;
use unwind_protocol::TargetName;
use unwind_protocol::scenario::StackSource;
use unwind_stack::{Capture, MAX_TEXT, StackError};
use unwind_test_support::{Run, TARGETS, fixture, fixture_text, hex};

use crate::cores::seeded;
use crate::frames::*;

fn read_text(text: &str, program: Option<Target>) -> Result<Capture, StackError> {
    unwind_stack::open(&StackSource::Text(text.to_owned()), None, program.as_slice())
}

const DUMPS: [&str; 10] = [
    "gdb-gx",
    "gdb-wx",
    "gdb-bx",
    "gdb-a",
    "lldb-bytes",
    "lldb-words",
    "xxd",
    "xxd-e",
    "xxd-offsets",
    "hexdump",
];

pub fn text(parts: &[&str]) -> String {
    parts.iter().map(|part| fixture_text(format!("stacks/pasted/{part}.txt"))).collect()
}

pub fn expected() -> Vec<Value> {
    answers(&fixture("stacks/pasted/noreturn.jsonl.gz"))
}

/// The start of the first mapping that gdb lists.
pub fn load_address() -> u64 {
    text(&["gdb-mappings"])
        .split_whitespace()
        .find_map(|word| unwind_stack::parse_hex(word.strip_prefix("0x")?))
        .unwrap()
}

fn walk(text: impl AsRef<[u8]>) -> Value {
    let mut command = unwind("-");
    command.arg(fixture("stacks/pasted/program")).arg("--json");
    command.outcome_with_input(text.as_ref()).expect_status(0).json()
}

fn without_annotations(text: &str) -> String {
    text.lines().map(|line| line.split(" <").next().unwrap().to_owned() + "\n").collect()
}

#[test]
fn every_dialect_gives_gdbs_frames_and_every_byte() {
    let (expected, bytes) = (expected(), contents(&fixture("stacks/pasted/stack.bin")));
    for registers in ["gdb-registers", "lldb-registers"] {
        for dump in DUMPS {
            let text = text(&[registers, dump]);
            let found = walk(&text);
            assert_eq!(difference(&found, &expected), None, "{registers} {dump}");
            let has_offsets = matches!(dump, "xxd-offsets" | "hexdump");
            assert_eq!(
                list(&found["warnings"]).len(),
                usize::from(has_offsets),
                "{dump}: {}",
                found["warnings"]
            );
            let memory = read_text(&text, None).unwrap().memory;
            assert_eq!(memory.bytes(hex(&expected[0]["sp"]), 320).as_ref(), Some(&bytes), "{dump}");
            assert_eq!(
                memory.ranges().iter().map(|range| range.end - range.start).sum::<u64>(),
                320,
                "{dump}"
            );
        }
    }
}

#[test]
fn registers_may_be_printed_one_at_a_time() {
    let mut expected = expected();
    let [pc, sp] = ["pc", "sp"].map(|name| expected[0][name].as_str().unwrap().to_owned());
    let printed = format!(
        "(gdb) p $pc\n$1 = (void (*)()) {pc} <leaf>\n(gdb) print $sp\n$2 = (void *) {sp}\n\
         (gdb) p/x $rbp\n$3 = 0x1105\n(gdb) p $fp\n$4 = (void *) {sp}\n(gdb) p $rbx\n$5 = 4352\n"
    );
    let found = walk(printed + &text(&["gdb-gx", "gdb-mappings"]));
    for frame in &mut expected {
        frame["registers"].as_object_mut().unwrap().retain(|name, _| name == "rbp");
    }
    assert_frames(&found, &expected);
    let [warning] = list(&found["warnings"]) else { panic!("{}", found["warnings"]) };
    assert!(warning.to_string().contains("`4352` could be decimal or hex"), "{warning}");

    let bare = format!("$1 = (void (*)()) {pc} <leaf>\n{}", text(&["gdb-gx"]));
    let capture = read_text(&bare, Some(TargetName::X86_64.into())).unwrap();
    assert_eq!(capture.registers.pc, None);
    assert!(capture.notes.iter().any(|note| note.message.contains("which register")));
}

#[test]
fn gdbs_text_of_every_target_gives_its_frames() {
    for target in TARGETS {
        let folder = recorded(&format!("{}-bare", target.key));
        let walk = json(unwind(folder.join("noreturn.session.gz")).arg(folder.join("program")));
        let expected = answers(&folder.join("noreturn.jsonl.gz"));
        assert_eq!(difference(&walk, &expected), None, "{}", target.key);
        assert_eq!(list(&walk["warnings"]).first(), None, "{}", target.key);
    }
}

#[test]
fn the_way_that_text_travelled_changes_nothing() {
    let each_line = |text: &str, before: &str, after: &str| {
        String::from_iter(text.lines().map(|line| format!("{before}{line}{after}\n")))
    };
    let expected = expected();
    for dump in ["gdb-gx", "gdb-a", "lldb-bytes", "xxd", "hexdump"] {
        let clean = text(&["gdb-registers", dump, "gdb-mappings"]);
        let forms = [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace('\n', "\n\n"),
            clean.to_uppercase(),
            clean.replace(' ', "\u{a0}").replace('\t', "    "),
            clean.replace("0x7f", "\x1b[34m0x7f").replace(':', "\x1b[m:"),
            each_line(&clean, "> > ", " "),
            each_line(&clean, "> JD> # ", ""),
            each_line(&clean, "2026-01-02T10:11:12.1234567Z ", ""),
            format!(
                "\u{feff}GNU gdb (Debian 13.1-3) 13.1\nHi, it died at 10:30 in 2 threads:\n```\n{clean}```\n(gdb) "
            ),
            clean.lines().filter(|line| !line.starts_with('(')).collect::<Vec<_>>().join("\n"),
        ];
        let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let warnings = list(&walk(&clean)["warnings"]).len();
        for (index, form) in forms.map(String::into_bytes).into_iter().chain([utf16]).enumerate() {
            let found = walk(form);
            assert_eq!(difference(&found, &expected), None, "{dump}, form {index}");
            assert_eq!(
                list(&found["warnings"]).len(),
                warnings,
                "{dump}, form {index}: {}",
                found["warnings"]
            );
        }
    }
}

#[test]
fn a_load_address_comes_from_mappings_annotations_or_the_user() {
    let (expected, base) = (expected(), load_address());
    let bare = without_annotations(&text(&["gdb-registers", "gdb-gx"]));
    let (code, end) = (base + 0x1000, base + 0x2000);
    let cases = [
        (text(&["gdb-mappings"]), "from the pasted mappings"),
        (
            format!("{code:x}-{end:x} r-xp 00001000 fe:00 77   /srv/my app/program (deleted)"),
            "from the pasted mappings",
        ),
        (
            format!("#1  {} in busy () at scenes.c:17", expected[1]["pc"].as_str().unwrap()),
            "from `busy` on line",
        ),
    ];
    for (more, basis) in cases {
        let found = walk(format!("{bare}{more}"));
        assert_frames(&found, &expected);
        assert_says(&found["modules"][0]["from"], basis);
    }
    assert_says(&walk(&bare)["warnings"], "nothing says where it was loaded");
    let renamed = text(&["gdb-mappings"]).replace("program", "other");
    assert_says(&walk(format!("{bare}{renamed}"))["warnings"], "no listed file has its name");
    let program = format!("{}@{base:#x}", fixture("stacks/pasted/program").display());
    assert_frames(
        &unwind("-").args([&program, "--json"]).outcome_with_input(bare.as_bytes()).json(),
        &expected,
    );
}

#[test]
fn a_doubtful_line_is_named_and_never_guessed_at() {
    let cases = [
        ("0x7010: 4198710 0", "not plainly hex"),
        ("0x7010: 0x1 0x401", "size of these values is not clear"),
        ("0x7008: 0x00007fff", "does not have 16 digits"),
        ("0x0000000000401136 0x0000000000000000", "no address"),
        ("0007010 1136 0040 0000 0000", "byte order"),
        ("rsp 0x8000", "0x7000 on line 2, which was used"),
        ("rbx 10", "could be decimal or hex"),
        ("rbx 0x12345678123456789", "not a value for rbx"),
        ("0x7000: 0x0000000000000002", "another value at 0x7000"),
    ];
    for (line, why) in cases {
        let capture = read_text(
            &format!("rip 0x401136\nrsp 0x7000\n0x7000: 0x0000000000000001\n{line}"),
            None,
        )
        .unwrap();
        let warnings: Vec<_> = capture.notes.iter().filter(|note| note.is_warning).collect();
        assert_eq!(Vec::from_iter(warnings.iter().map(|note| note.line)), [Some(4)], "{line}");
        assert_says(&warnings[0].message, why);
        assert_eq!(
            (capture.memory.ranges().pop(), capture.word(0x7000)),
            (Some(0x7000..0x7008), Some(1)),
            "{line}"
        );
        assert_eq!(capture.registers.values.values().collect::<Vec<_>>(), [&0x7000], "{line}");
    }
}

#[test]
fn awkward_lines_are_read_whole() {
    let cases: [(&str, &[u8]); 5] = [
        ("0x70000 <a<b>::operator>>(int)+8>:\t0x01\t0x02", &[1, 2]),
        ("0x70000:\t0x0102\tCannot access memory at address 0x70002", &[2, 1]),
        ("00070000: 6162 6364                                abcd", b"abcd"),
        ("0x70000: 31 32                                            12", b"12"),
        ("--Type <RET> for more, q to quit, c to continue without paging--0x70000:\t0x07", &[7]),
    ];
    for (line, bytes) in cases {
        let memory = read_text(line, Some(TargetName::X86_64.into())).unwrap().memory;
        let known = memory.range_around(0x70000).unwrap();
        assert_eq!(
            memory.bytes(known.start, known.end - known.start).as_deref(),
            Some(bytes),
            "{line}"
        );
    }
}

#[test]
fn unusable_text_is_refused_with_its_cause() {
    let error = |text: &str| read_text(text, Some(TargetName::Aarch64.into())).err().unwrap();
    assert_says(error("hello"), "no registers, memory or backtrace");
    assert_says(error(&text(&["gdb-registers"])), "x86-64's, but the program is for AArch64");
    assert_eq!(error(&" ".repeat(MAX_TEXT + 1)), StackError::TextTooLarge(32));
    let endless = read_text("rip 0x1\nrsp 0x2\n00070000  00  |.|\n*\nffffffffffff", None).unwrap();
    assert_says(&endless.notes.last().unwrap().message, "more than 64 MiB");
}

#[test]
fn a_dump_cut_anywhere_gives_only_true_bytes() {
    let (sp, bytes) = (hex(&expected()[0]["sp"]), contents(&fixture("stacks/pasted/stack.bin")));
    let registers = text(&["gdb-registers"]);
    let check = |(dump, cut): (&str, prop::sample::Index)| {
        let dump = text(&[dump]);
        let memory = read_text(&format!("{registers}{}", &dump[..cut.index(dump.len())]), None)
            .unwrap()
            .memory;
        for known in memory.ranges() {
            let read = memory.bytes(known.start, known.end - known.start).unwrap();
            prop_assert!(known.start == sp && bytes.starts_with(&read), "{:x?}", known);
        }
        Ok(())
    };
    // A cut through unpadded values, or through reversed groups, cannot be seen.
    let dumps = Vec::from_iter(
        DUMPS.into_iter().filter(|dump| !matches!(*dump, "gdb-a" | "xxd-e" | "lldb-words")),
    );
    seeded(300).run(&(prop::sample::select(dumps), any::<prop::sample::Index>()), check).unwrap();
}
