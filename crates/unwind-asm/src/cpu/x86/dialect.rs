//! x86's directives, and gas's habits there.

use object::{Architecture, elf};

use crate::cpu::context::Context;
use crate::dialect::{Dialect, Prologue, add_or_sub};
use crate::error::Result;

/// By length. Source: the Intel SDM, "Recommended Multi-Byte Sequence of NOP Instruction".
const NOPS: [&[u8]; 11] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

pub(super) const X86_64: Dialect = Dialect {
    machine: elf::EM_X86_64,
    architectures: &[Architecture::X86_64],
    marks: &["rsp", "rbp", "rbx", "rdi", "rax"],
    narrower: Some(elf::EM_386),
    has_slash_comments: true,
    word_size: 2,
    align_takes_bytes: true,
    nops: |_, size| {
        let longest = NOPS[NOPS.len() - 1];
        let last = (size % longest.len()).checked_sub(1).map_or(&[][..], |n| NOPS[n]);
        [&longest.repeat(size / longest.len()), last].concat()
    },
    spoil: |bytes| bytes.fill(0xd6),
    data_relocations: [
        Some(elf::R_X86_64_32),
        Some(elf::R_X86_64_PC32),
        Some(elf::R_X86_64_64),
        Some(elf::R_X86_64_PC64),
    ],
    cfi_register: |letters, number, target| {
        let name = match (letters, number) {
            ("ymm" | "zmm", Some(n)) => format!("xmm{n}"),
            ("st", None) => "st0".to_owned(),
            ("st(", Some(n)) => format!("st{n}"),
            _ => return None,
        };
        target.register(&name).map(|register| register.0)
    },
    preamble: |_, _, is_att| if is_att { &[] } else { &[".intel_syntax noprefix"] },
    designer: Some(Prologue {
        preamble: &[".text"],
        float_preamble: &[],
        register_prefix: "%",
        stack_pointer: "%rsp",
        frame_pointer: "%rbp",
        return_address: "%rip",
        scratch: "%r11",
        reach: i64::MAX,
        call: "call",
        return_: "ret",
        exit: ["xor %edi, %edi", "mov $60, %eax", "syscall"],
        float_letter: None,
        set: |register, value| format!("mov ${value:#x}, {register}"),
        add_near: |to, from, amount| match to == from {
            true => format!("{} ${}, {to}", add_or_sub(amount), amount.abs()),
            false => format!("lea {amount}({from}), {to}"),
        },
        transfer_near: |register, base, offset, _, stores| match stores {
            true => format!("mov {register}, {offset}({base})"),
            false => format!("mov {offset}({base}), {register}"),
        },
    }),
    ..Dialect::USUAL
};

pub(super) const I386: Dialect = Dialect {
    machine: elf::EM_386,
    architectures: &[Architecture::I386],
    marks: &["esp", "ebp", "pushl", "popl"],
    spoil: |bytes| {
        if bytes.len() == 2 {
            bytes.copy_from_slice(&[0x0f, 0x04])
        }
    },
    data_relocations: [Some(elf::R_386_32), Some(elf::R_386_PC32), None, None],
    narrower: None,
    has_addends: false,
    data_factor: -4,
    designer: None,
    ..X86_64
};

pub(super) fn directive(name: &str, _: &str, context: &mut Context) -> Option<Result<()>> {
    match (name, context.object.target.address_size) {
        (".intel_syntax" | ".att_syntax", _) => context.mode.is_intel = name == ".intel_syntax",
        (".code64", 8) | (".code32", 4) => {}
        _ => return None,
    }
    Some(Ok(()))
}
