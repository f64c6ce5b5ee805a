//! Stacks written out for small programs. The answers come from each ABI.

use serde_json::{Value, json};
use unwind_test_support::{Run, Scratch, target};

use crate::frames::{json, unwind};

/// Links `source` at 0x10000, and unwinds from `registers` with `words` at 0x7000.
fn walk(key: &str, source: &str, registers: Value, words: &[u64]) -> Value {
    let scratch = Scratch::new();
    let (program, flags) = (
        scratch.join("program"),
        ["-nostdlib", "-static", "-Wl,-e0,-Ttext=0x10000,--build-id=none", "-o"],
    );
    target(key)
        .tool("gcc")
        .arg(scratch.write("case.s", source))
        .args(flags)
        .arg(&program)
        .succeed();
    let stack = json!({ "version": 1, "registers": registers, "memory": [{ "address": 0x7000, "words": words }] });
    json(unwind(scratch.write("stack.json", stack.to_string())).arg(program))
}

#[test]
#[ignore = "live: needs the cross compilers"]
fn a_saved_field_goes_back_into_the_condition_register() {
    let source = ".cfi_startproc; .cfi_offset 70, 8; nop; nop; .cfi_endproc";
    let caller_cr = |key, slot| {
        let registers = json!({ "pc": 0x10000, "r1": 0x7000, "lr": 0x10008, "cr": 0x2222_2222 });
        walk(key, source, registers, &[0, slot])["frames"][1]["registers"]["cr"]["value"].clone()
    };
    assert_eq!(caller_cr("ppc64le", 0x8888_8888), "0x22822222");
    assert_eq!(caller_cr("ppc64", 0x8888_8888 << 32), "0x88888888");
}

#[test]
fn orc_passes_an_interrupt_entry_where_dwarf_ends() {
    let source = r#"
        .type entry, @function
entry:  .cfi_startproc; .cfi_undefined rip; nop; nop; .cfi_endproc
        .type idle, @function
idle:   .cfi_startproc; .cfi_undefined rip; nop; .cfi_endproc
        .section .orc_unwind_ip, "a"; .long entry - ., idle - .
        # sp+0 holds all the registers; then the end of the stack.
        .section .orc_unwind, "a"; .short 0, 0; .byte 5, 11; .short 0, 0; .byte 0, 1
        .section .orc_header, "a"
        .ascii "\xfe\x5d\x32\xbf\x58\x1b\xd6\x3b\x2c\xa9\xa5\xc6\x5b\xa5\xa6\x25\xea\xb3\xfe\x24"
"#;
    // `struct pt_regs` ends with ip, cs, flags, sp and ss.
    let words = [&[0; 16][..], &[0x10002, 0x10, 0x202, 0x9000, 0x18]].concat();
    let walk = walk("x86_64", source, json!({ "pc": 0x10001, "sp": 0x7000 }), &words);
    assert_eq!([&walk["frames"][1]["function"], &walk["frames"][1]["sp"]], ["idle", "0x9000"]);
}

#[test]
fn a_return_address_after_a_return_starts_a_fiber() {
    let source = "
        .type fiber, @function
fiber:  .cfi_startproc; nop; .cfi_endproc
        .type make, @function
make:   ret; push %rax; hlt
        .size make, . - make";
    let walk = walk("x86_64", source, json!({ "pc": 0x10000, "sp": 0x7000 }), &[0x10002, 0x10001]);
    assert_eq!(walk["frames"].as_array().map(Vec::len), Some(1));
    assert_eq!(walk["stop"]["reason"], "never-called");
}

#[test]
fn a_wild_pc_over_a_zero_is_not_the_outermost_frame() {
    let source = ".cfi_startproc; nop; .cfi_endproc";
    let walk = walk("x86_64", source, json!({ "pc": 0, "sp": 0x7000 }), &[0]);
    assert_eq!(walk["stop"]["reason"], "outside-code");
}

/// Each of its segments is a mapping of the file's first page. So is a view of it.
#[test]
#[ignore = "live: needs lld"]
fn a_small_library_is_placed_by_its_code() {
    let scratch = Scratch::new();
    let source = scratch
        .write("y.s", ".globl go; .type go, @function; go: .cfi_startproc; nop; .cfi_endproc");
    let library = scratch.join("liby.so");
    target("x86_64")
        .tool("gcc")
        .arg(source)
        .args(["-shared", "-nostdlib", "-fuse-ld=lld", "-o"])
        .arg(&library)
        .succeed();
    let symbols = target("x86_64").tool("nm").arg(&library).succeed().stdout;
    let go =
        symbols.lines().find_map(|line| u64::from_str_radix(line.strip_suffix(" T go")?, 16).ok());

    for layout in [&["r--", "r--", "r-x", "r--"][..], &["r--", "r-x", "r--", "r--", "r-x", "r--"]] {
        let pages = (0x7f00_0000_0000_u64..).step_by(0x1000).zip(layout);
        let line = |(at, access)| {
            format!("{at:x}-{:x} {access}p 00000000 08:01 7 /lib/liby.so\n", at + 0x1000)
        };
        let maps: String = pages.clone().map(line).collect();
        for (code, _) in pages.filter(|(_, access)| access.contains('x')) {
            let text = format!("rip {:#x}\nrsp 0x7000\n{maps}", code + go.unwrap() % 0x1000);
            let walk = json(unwind(scratch.write("stack.txt", text)).arg(&library));
            assert_eq!(walk["frames"][0]["function"], "go", "{layout:?} {code:#x}");
        }
    }
}
