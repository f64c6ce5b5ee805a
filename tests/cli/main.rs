//! The terminal output and the handling of bad input.

mod library;
mod safety;

use std::io::Read;
use std::process::{Command, Stdio};

use unwind_test_support::{Outcome, Run, Scratch, fixture, fixture_bytes, hex, target};

const CASE: &str = "cases/nested-remember-restore/case.elf";

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unwindx"));
    command.current_dir(fixture("")).args(arguments);
    command
}

fn unwindx(arguments: &[&str]) -> Outcome {
    command(arguments).outcome()
}

/// Each line's words, so that the widths of columns do not matter.
fn lines(arguments: &[&str]) -> Vec<String> {
    let text = unwindx(arguments).expect_status(0).stdout;
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn assert_has_line(arguments: &[&str], wanted: &str) {
    let lines = lines(arguments);
    assert!(lines.iter().any(|line| line == wanted), "no line {wanted:?} in {lines:#?}");
}

#[test]
fn text_shows_rows_code_and_bytes() {
    // The expected lines are worked out from the cases' sources.
    let cases: &[(&[&str], &str)] = &[
        (&["table", CASE], "0x4000e8 rsp+48 [CFA-8] [CFA-16]"),
        (
            &["at", "cases/cfa-deref-expression/case.elf", "cfa_in_memory"],
            "0x4000d5 [rsp + rcx*8] + 8 [CFA-8]",
        ),
        (
            &["at", "cases/register-expressions/case.elf", "all_scrambled"],
            "0x4000d7 rsp+16 [CFA-8] [CFA - 16] ~r12 CFA+24",
        ),
        (
            &["at", "cases/negate-ra-state/case.elf", "signed_in_lr"],
            "0x4000d0 sp+0 - return address signed",
        ),
        (&["at", CASE, "first_ret", "--code"], "> 0x4000e7 ret rsp+8 [CFA-8]"),
        (&["table", CASE, "--code", "--att"], "0x4000d4 push %rbx rsp+8 [CFA-8] -"),
        (
            &["table", CASE, "--bytes"],
            "0x0058 83 02 offset: rbx at CFA-16 (register 3, 2 × −8 = CFA−16)",
        ),
        (
            &["table", "cases/exidx-covers-neighbour/case.elf", "--bytes"],
            "0x000e 03 adjust vsp: vsp += 16 ((3 + 1) × 4 = 16)",
        ),
        (&["info", "cases/missing-cfi-after-push/case.elf"], "0x4000d2 no_fde"),
    ];
    for (arguments, wanted) in cases {
        assert_has_line(arguments, wanted);
    }
}

#[test]
fn a_place_may_be_written_as_debuggers_print_it() {
    let expected = unwindx(&["at", CASE, "0x4000e8", "--json"]).expect_status(0).stdout;
    let spellings = [
        "4000e8",
        "0X4000E8",
        " 0x00000000004000e8: ",
        "three_exits+20",
        "three_exits + 0x14",
        "<three_exits+20>",
        "0x4000e8 <three_exits+20>:",
        "three_exits+0x14/0x1c",
        "0x5555555540e8 <three_exits+20>",
    ];
    for place in spellings {
        assert_eq!(unwindx(&["at", CASE, place, "--json"]).stdout, expected, "{place}");
    }
}

#[test]
fn a_misspelt_name_gets_the_nearest_one() {
    const CPP: &str = "tables/lsda/x86_64.so";
    for (file, typed, nearest) in [
        (CASE, "three_exist", "three_exits"),
        (CASE, "Three_Exits", "three_exits"),
        (CASE, "tree_exit+0x4", "three_exits"),
        (CPP, "must_not_trhow()", "must_not_throw()"),
        (CPP, "__cxa_begin_catch", "__cxa_begin_catch@plt"),
    ] {
        for call in [&["at", file, typed][..], &["table", file, "--function", typed]] {
            let Outcome { stderr, .. } = unwindx(call).expect_status(2);
            assert!(stderr.ends_with(&format!("the nearest name is \"{nearest}\"\n")), "{stderr}");
        }
    }
    let Outcome { stderr, .. } = unwindx(&["at", CASE, "four_exits"]).expect_status(2);
    assert!(stderr.ends_with("no symbol is named \"four_exits\"\n"), "{stderr}");
}

#[test]
fn names_are_demangled_only_on_request_and_found_either_way() {
    let name = |extra: &[&str]| {
        let outcome = unwindx(&[&["at", "tables/lsda/x86_64.so", "--json"], extra].concat());
        outcome.expect_status(0).json()["name"].clone()
    };
    assert_eq!(name(&["catches_types"]), "_Z13catches_typesv");
    assert_eq!(name(&["catches_types()+4"]), "_Z13catches_typesv");
    assert_eq!(name(&["_Z13catches_typesv", "-C"]), "catches_types()");
}

#[test]
fn info_says_what_a_file_has() {
    let info = unwindx(&["info", "cases/missing-cfi-after-push/case.elf", "--json"])
        .expect_status(0)
        .json();
    assert_eq!((&info["target"], &info["functions"]), (&"x86_64".into(), &3.into()));
    assert_eq!(
        (&info["formats"][0]["format"], &info["formats"][0]["entries"]),
        (&"eh_frame".into(), &2.into())
    );
    assert_eq!(
        info["no_unwind_data"],
        serde_json::json!([{ "name": "no_fde", "start": "0x4000d2" }])
    );
    let stale = unwindx(&["info", "cases/zero-length-fde/case.elf"]).expect_status(0);
    assert!(stale.stderr.contains("is led to the empty FDE at .eh_frame+0x18"), "{}", stale.stderr);
}

#[test]
fn a_file_may_come_through_a_pipe() {
    let piped = command(&["table", "-", "--json"])
        .outcome_with_input(&fixture_bytes(CASE))
        .expect_status(0);
    assert_eq!(piped.stdout, unwindx(&["table", CASE, "--json"]).stdout);
}

#[test]
fn escapes_in_a_name_reach_no_terminal() {
    let mut bytes = fixture_bytes(CASE);
    let at = bytes.windows(11).position(|window| window == b"three_exits").unwrap();
    bytes[at..at + 11].copy_from_slice("\x1b[2J\u{9b}\u{202e}\n!".as_bytes());
    let scratch = Scratch::new();
    let file = scratch.write("named\x1b[1m.elf", bytes).display().to_string();
    for arguments in [
        &["table", "--code"][..],
        &["table", "--json"],
        &["info"],
        &["at", "0x4000e8"],
        &["at", "0x1"],
        &["check"],
    ] {
        let outcome = unwindx(&[&arguments[..1], &[&file], &arguments[1..]].concat());
        let all = outcome.stdout + &outcome.stderr;
        assert!(
            !all.is_empty() && !all.contains(['\x1b', '\u{9b}', '\u{202e}']),
            "{arguments:?}: {all:?}"
        );
    }
    assert_eq!(
        unwindx(&["at", &file, "0x4000e8", "--json"]).json()["name"],
        "\x1b[2J\u{9b}\u{202e}\n!"
    );
}

#[test]
#[ignore = "live: needs the machine's libc"]
fn a_closed_pipe_ends_the_program_quietly() {
    let libc = target("x86_64").libc().display().to_string();
    let mut child =
        command(&["table", &libc]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
#[ignore = "live: needs script, for a terminal"]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let line = format!("'{}' table '{}'", env!("CARGO_BIN_EXE_unwindx"), fixture(CASE).display());
    let has_colour = |no_color: &str| {
        let mut script = Command::new("script");
        script
            .args(["-qec", &line, "/dev/null"])
            .env("TERM", "xterm")
            .env("NO_COLOR", no_color)
            .succeed()
            .stdout
            .contains("\x1b[")
    };
    assert_eq!((has_colour(""), has_colour("1")), (true, false));
    assert!(!unwindx(&["table", CASE]).stdout.contains('\x1b'));
}

#[test]
#[ignore = "live: needs g++ and nm"]
fn a_function_is_found_by_each_name_that_people_know_it_by() {
    let scratch = Scratch::new();
    let source = r#"
        namespace ns { template <class T> T twice(T x) { return x + x; } template int twice<int>(int); }
        struct A { int get() const; int over(int); int over(long); };
        int A::get() const { return 1; }
        int A::over(int) { return 2; }
        int A::over(long) { return 3; }
        extern "C" int old_wait() { return 4; }
        extern "C" int new_wait() { return 5; }
        asm(".symver old_wait, wait@V1\n.symver new_wait, wait@@V2");
        int drop() asm("_ZN40_$LT$m..S$u20$as$u20$core..ops..Drop$GT$4drop17h0123456789abcdefE");
        int drop() { return 6; }
    "#;
    let script =
        format!("-Wl,--version-script={}", scratch.write("map", "V1 {}; V2 {} V1;").display());
    let library = scratch.join("names.so").display().to_string();
    let mut compiler = target("x86_64").tool("g++");
    compiler
        .args(["-shared", "-fPIC", "-s", &script, "-o", &library])
        .arg(scratch.write("names.cc", source))
        .succeed();
    let symbols = target("x86_64").tool("nm").args(["-D", &library]).succeed().stdout;
    let cases = [
        ("ns::twice", "twice"),
        ("ns::twice<int>", "twice"),
        ("ns::twice<int>(int)", "twice"),
        ("int ns::twice<int>(int)", "twice"),
        ("A::get", "3get"),
        ("A::over(long)", "overEl"),
        ("wait", "new_wait"),
        ("wait@@V2", "new_wait"),
        ("wait@V1", "old_wait"),
        ("<m::S as core::ops::Drop>::drop", "4drop"),
    ];
    for (name, stored) in cases {
        let line = symbols.lines().find(|line| line.contains(stored)).unwrap();
        let entry = unwindx(&["at", &library, name, "--json"]).expect_status(0).json();
        assert_eq!(hex(&entry["start"]), u64::from_str_radix(&line[..16], 16).unwrap(), "{name}");
    }
    assert!(unwindx(&["at", &library, "A::over"]).stderr.contains("there is also one at"));
}

#[test]
fn a_landing_pad_is_printed_in_hex() {
    let throw = ["throw", "throws/at-throw.json", "../../web/lessons/site/programs/throw.elf"];
    assert_has_line(&throw, "#2 load+0x2c runs its cleanup (pc 0x400236, sp 0x7fffffffedf0)");
}
