//! Recorded captures, changed into those of other systems, signals and debuggers.

use std::process::Command;

use serde_json::Value;
use unwind_test_support::{Run, Scratch, fixture, fixture_text, hex};

use crate::frames::*;

const CORE: &str = "s390x-bare/calls.core.gz";

/// Unwinds a core after `change`, which is given its bytes and where its first note starts.
fn changed(core: &str, scratch: &Scratch, change: impl Fn(&mut [u8], usize)) -> Command {
    let mut bytes = contents(&recorded(core));
    let note = bytes.windows(5).position(|window| window == b"CORE\0").unwrap() - 12;
    change(&mut bytes, note);
    let mut command = unwind(scratch.write("core", bytes));
    command.arg(recorded(core).with_file_name("program"));
    command
}

#[test]
fn a_layout_that_is_not_known_is_refused_by_name() {
    let scratch = Scratch::new();
    for (machine, name) in [(20, "PowerPC 32"), (22, "s390"), (2, "SPARC")] {
        let mut command =
            changed("i386-bare/calls.core.gz", &scratch, |core, _| core[18] = machine);
        assert_says(refusal(&mut command), &format!("the core file is for {name},"));
    }
    let mut freebsd = changed(CORE, &scratch, |core, note| {
        core[note + 3] = 8;
        core[note + 12..][..8].copy_from_slice(b"FreeBSD\0");
    });
    assert_says(refusal(&mut freebsd), "from FreeBSD");
    let mut longer = changed(CORE, &scratch, |core, note| core[note + 7] += 8);
    assert_says(refusal(&mut longer), "NT_PRSTATUS has 344 bytes");
}

fn with_signal(number: u8) -> Value {
    json(changed(CORE, &Scratch::new(), |core, note| core[note + 33] = number).arg("--steps"))
}

#[test]
fn signals_have_the_names_that_the_shell_gives() {
    for number in [6, 16, 24, 25, 31] {
        let name = Command::new("bash").args(["-c", &format!("kill -l {number}")]).succeed().stdout;
        assert_eq!(with_signal(number)["threads"][0]["signal"], format!("SIG{}", name.trim()));
    }
}

/// The z/Architecture Principles of Operation: these exceptions suppress or complete.
#[test]
fn s390x_looks_up_the_instruction_that_trapped() {
    for (number, is_late) in [(4, true), (5, true), (8, true), (11, false)] {
        let lookup = with_signal(number)["frames"][0]["steps"][0]["text"].to_string();
        assert_eq!(lookup.contains("PC−1"), is_late, "{lookup}");
    }
}

#[test]
fn a_load_address_with_no_elf_header_is_doubted() {
    let folder = fixture("faults/mapped-twice");
    let walk = |library: &str| json(unwind("core.xz").current_dir(&folder).args(["prog", library]));
    let right = walk("libsum.so");
    assert_eq!(list(&right["warnings"]).len(), 0);
    let copies =
        Vec::from_iter(list(&right["modules"]).iter().filter(|it| it["name"] == "libsum.so"));
    assert_eq!(copies.len(), 1);
    let stack_page = hex(&right["frames"][0]["sp"]) & !0xfff;
    assert_says(&walk(&format!("libsum.so@{stack_page:#x}"))["warnings"], "holds no ELF header");
}

#[test]
fn gdbs_list_of_libraries_gives_load_addresses() {
    use object::{Object, ObjectSection};
    let program = fixture("faults/lldb-image-list/prog");
    let bytes = contents(&program);
    let file = object::File::parse(&*bytes).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let from = 0x55db_d754_2000 + text.address();
    let pasted = fixture_text("faults/lldb-image-list/lldb.txt");
    let (state, _) = pasted.split_once("(lldb) image list").unwrap();
    let listed =
        format!("{state}{from:#018x}  {:#018x}  Yes (*)     /opt/prog\n", from + text.size());
    let walk = unwind("-").arg(&program).arg("--json").outcome_with_input(listed.as_bytes()).json();
    assert_eq!(walk["frames"][3]["pc"], "0x7f5809a3224a");
}

#[test]
fn a_scenario_may_come_in_a_markdown_fence() {
    let (name, program) = ("faults/riscv-vlenb/stack.json", fixture("faults/riscv-vlenb/prog"));
    let clean = json(unwind(fixture(name)).arg(&program));
    for (before, after) in
        [("```json\n", "\n```\n"), ("Here it is:\r\n\r\n~~~\r\n", "\r\n~~~\r\nThanks")]
    {
        let scratch = Scratch::new();
        let fenced = scratch.write("issue.md", [before, &fixture_text(name), after].concat());
        assert_eq!(json(unwind(fenced).arg(&program)), clean);
    }
}
