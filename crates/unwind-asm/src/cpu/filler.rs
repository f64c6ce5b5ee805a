//! The bytes of padding, and those that stand in for an opaque instruction.

use unwind_isa::{Cpu, Target};

use crate::object::Piece;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filler {
    Byte(u8),
    /// Instructions that do nothing.
    Code,
    Thumb,
}

/// By length. Source: the Intel SDM, "Recommended Multi-Byte Sequence of NOP Instruction".
const X86_NOPS: [&[u8]; 11] = [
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

impl Filler {
    pub fn bytes(self, target: Target, size: usize) -> Vec<u8> {
        let word = |width, value| Piece::word(target, width, value).bytes;
        let nop = match (self, target.cpu) {
            (Self::Byte(byte), _) => vec![byte],
            (Self::Thumb, _) => word(2, 0xbf00),
            (_, Cpu::Aarch64) => word(4, 0xd503_201f),
            (_, Cpu::Arm) => word(4, 0xe320_f000),
            (_, Cpu::Ppc64) => word(4, 0x6000_0000),
            (_, Cpu::Riscv64) if size % 4 == 2 => {
                return [word(2, 1), self.bytes(target, size - 2)].concat();
            }
            (_, Cpu::Riscv64) => word(4, 0x13),
            (_, Cpu::S390x) => vec![0x07],
            _ => {
                let longest = X86_NOPS[X86_NOPS.len() - 1];
                let last = (size % longest.len()).checked_sub(1).map_or(&[][..], |n| X86_NOPS[n]);
                return [&longest.repeat(size / longest.len()), last].concat();
            }
        };
        [vec![0; size % nop.len()], nop.repeat(size / nop.len())].concat()
    }
}

/// Bytes that no CPU takes for an instruction, but whose length a decoder still gets right.
/// The checker gives up on them, rather than reason from something that was not written.
pub(crate) fn opaque_bytes(target: Target, size: usize) -> Vec<u8> {
    let mut bytes = vec![0xff; size];
    match (target.cpu, size) {
        (Cpu::X86_64, _) => bytes.fill(0xd6),
        (Cpu::I386, 2) => bytes = vec![0x0f, 0x04],
        (Cpu::Aarch64, 4) => bytes[3] = 0x03,
        (Cpu::Ppc64, _) | (Cpu::S390x, 2) => bytes.fill(0),
        (Cpu::S390x, 4) => bytes[0] = 0x81,
        // The first custom opcode.
        (Cpu::Riscv64, _) => bytes[0] = 0x8b,
        (Cpu::Arm, 2) => bytes = vec![0x00, 0xb8],
        _ => {}
    }
    bytes
}
