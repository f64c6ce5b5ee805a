//! The rules that the checker's machine gives for one address of code with no table.

use unwind_check::Checker;
use unwind_core::{Cfa, Input};
use unwind_protocol::{Register, TargetName};

/// The CFA's register and offset after `code`, if the function is on the frame pointer chain then.
fn on_chain(key: &str, code: &str) -> Option<(u16, i64)> {
    let source = format!(".type f, %function\nf: {code}\nhere: nop\nret\n.size f, . - f\n");
    let elf = unwind_asm::assemble(&source, TargetName::from_key(key).unwrap()).elf.unwrap();
    let program = Input::from_bytes("f.o", elf).open_program().unwrap();
    let derived =
        Checker::new(&program).derive_at(program.resolve("here").unwrap(), false).unwrap();
    let Cfa::Register { register: Register(register), offset } = derived.row.unwrap().cfa else {
        panic!("{code}")
    };
    derived.is_on_chain.then_some((register, offset))
}

/// The offsets are those of each ABI's frame record.
#[test]
fn only_a_frame_record_puts_a_function_on_the_chain() {
    let cases = [
        ("x86_64", "endbr64; push %rbp; mov %rsp, %rbp", Some((6, 16))),
        ("x86_64", "push %rbp; push %rbx; mov %rsp, %rbp", None),
        ("x86_64", "push %rbp", None),
        ("riscv64", "addi sp, sp, -16; sd s0, 8(sp); addi s0, sp, 16", Some((8, 0))),
        ("riscv64", "addi sp, sp, -48; sd s0, 40(sp); addi s0, sp, 48", Some((8, 0))),
        ("riscv64", "addi sp, sp, -48; addi s0, sp, 16", None),
        ("aarch64", "paciasp; stp x29, x30, [sp, #-32]!; mov x29, sp", Some((29, 32))),
        ("aarch64", "sub sp, sp, #32; stp x29, x30, [sp, #-32]!; mov x29, sp", Some((29, 64))),
    ];
    for (key, code, expected) in cases {
        assert_eq!(on_chain(key, code), expected, "{key}: {code}");
    }
}
