//! RISC-V's directives, and gas's habits there.

use object::{Architecture, elf};

use crate::cpu::context::Context;
use crate::cpu::encoding::Encoding;
use crate::dialect::{Dialect, Prologue, Relaxation, repeated};
use crate::error::Result;
use crate::object::Piece;
use crate::syntax::{operands, unquote};

pub(super) const DIALECT: Dialect = Dialect {
    machine: elf::EM_RISCV,
    architectures: &[Architecture::Riscv64, Architecture::Riscv32],
    marks: &["ra", "sd", "jalr", "auipc"],
    relaxation: Relaxation::ByLinker,
    nops: |target, size| {
        let short = if size % 4 == 2 { 2 } else { 0 };
        [repeated(target, 1, 2, short), repeated(target, 0x13, 4, size - short)].concat()
    },
    // The first custom opcode.
    spoil: |bytes| bytes[0] = 0x8b,
    data_relocations: [
        Some(elf::R_RISCV_32),
        Some(elf::R_RISCV_32_PCREL),
        Some(elf::R_RISCV_64),
        None,
    ],
    data_factor: -4,
    cie_version: 3,
    cie_omits_offset: true,
    preamble: |_, _, _| &[".option rvc"],
    raw_instruction: |bytes, _| {
        Some((".insn", bytes.len())).filter(|&(_, size)| size == size_of(bytes[0].into()))
    },
    designer: Some(Prologue {
        preamble: &[".text"],
        float_preamble: &[],
        register_prefix: "",
        stack_pointer: "sp",
        frame_pointer: "s0",
        return_address: "ra",
        scratch: "t0",
        reach: 2047,
        call: "call",
        return_: "ret",
        exit: ["li a0, 0", "li a7, 93", "ecall"],
        float_letter: None,
        set: |register, value| format!("li {register}, {value:#x}"),
        add_near: |to, from, amount| format!("addi {to}, {from}, {amount}"),
        transfer_near: |register, base, offset, word, stores| {
            format!(
                "{}{}{} {register}, {offset}({base})",
                if register.starts_with('f') { "f" } else { "" },
                if stores { 's' } else { 'l' },
                if word == 8 { 'd' } else { 'w' }
            )
        },
    }),
    ..Dialect::USUAL
};

fn size_of(word: i64) -> usize {
    if word & 3 == 3 { 4 } else { 2 }
}

/// `.insn` may give just the bits.
pub(super) fn described(operands: &[&str], context: &mut Context) -> Encoding {
    match operands.last().filter(|_| operands.len() <= 2).map(|last| context.constant(last)) {
        Some(Ok(word)) => Piece::word(context.object.target, size_of(word), word as u64).into(),
        _ => Encoding::assumed(4),
    }
}

pub(super) fn directive(name: &str, rest: &str, context: &mut Context) -> Option<Result<()>> {
    match (name, &operands(rest)[..]) {
        (".option", _) => option(rest, context),
        (".attribute", ["arch" | "5", architecture]) => {
            context.mode.compresses = has_compressed_instructions(unquote(architecture))
        }
        (".attribute", _) => {}
        _ => return None,
    }
    Some(Ok(()))
}

fn option(rest: &str, context: &mut Context) {
    let mode = &mut context.mode;
    for option in operands(rest) {
        match option {
            "rvc" | "+c" | "+zca" => mode.compresses = true,
            "norvc" | "-c" => mode.compresses = false,
            "relax" | "norelax" => mode.linker_relaxes = option == "relax",
            "pic" | "nopic" => mode.is_pic = option == "pic",
            "push" => context.pushed_modes.push(*mode),
            "pop" => *mode = context.pushed_modes.pop().unwrap_or(*mode),
            _ if option.starts_with("rv") => mode.compresses = has_compressed_instructions(option),
            _ => {}
        }
    }
}

/// Reads a RISC-V architecture string, such as `rv64gc` or `rv64i2p1_m2p0_c2p0_zicsr2p0`.
fn has_compressed_instructions(architecture: &str) -> bool {
    let single_letters =
        |part: &str| part.split(['z', 's', 'x']).next().unwrap_or("").contains('c');
    architecture.split('_').any(|part| part.starts_with("zca") || single_letters(part))
}
