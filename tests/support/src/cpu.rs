//! What a test must know of a CPU, from its psABI and from gdb's register layouts.

use super::stub::Stub;

pub struct Cpu {
    pub key: &'static str,
    pub word: usize,
    pub is_big_endian: bool,
    /// The general registers' DWARF numbers in gdb's order, as far as that differs.
    order: &'static [u16],
    /// gdb's number for the first of them, and how many follow in its reply.
    general: (usize, u16),
    /// The DWARF number and gdb's of each register that must be asked for alone.
    others: &'static [(u16, usize)],
    pub pc: u16,
    pub sp: u16,
    pub fp: u16,
    pub link: Option<u16>,
    pub callee_saved: &'static [u16],
    /// How far the CFA lies above the caller's stack pointer.
    pub cfa_offset: u64,
    /// Where in the caller's frame a callee saves registers, and how many bytes.
    pub save_area: (u64, usize),
    /// How much of a function a direct call may skip.
    pub local_entry: u64,
}

#[rustfmt::skip]
const RISCV64: Cpu = Cpu {
    key: "riscv64", word: 8, is_big_endian: false, order: &[], general: (0, 33), others: &[],
    pc: 32, sp: 2, fp: 8, link: Some(1), callee_saved: &[8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27],
    cfa_offset: 0, save_area: (0, 0), local_entry: 0,
};

#[rustfmt::skip]
const PPC64: Cpu = Cpu {
    key: "ppc64", is_big_endian: true, general: (0, 32), others: &[(64, 64), (65, 67)],
    pc: 64, sp: 1, fp: 31, link: Some(65), save_area: (16, 8),
    callee_saved: &[14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31], ..RISCV64
};

#[rustfmt::skip]
const CPUS: [Cpu; 9] = [
    Cpu { key: "x86_64", order: &[0, 3, 2, 1], general: (0, 17), pc: 16, sp: 7, fp: 6, link: None, callee_saved: &[3, 6, 12, 13, 14, 15], ..RISCV64 },
    Cpu { key: "i386", word: 4, general: (0, 9), pc: 8, sp: 4, fp: 5, link: None, callee_saved: &[3, 5, 6, 7], ..RISCV64 },
    Cpu { key: "aarch64", sp: 31, fp: 29, link: Some(30), callee_saved: &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29], ..RISCV64 },
    Cpu { key: "arm", word: 4, general: (0, 16), pc: 15, sp: 13, fp: 7, link: Some(14), callee_saved: &[4, 5, 6, 7, 8, 9, 10, 11], ..RISCV64 },
    PPC64,
    Cpu { key: "ppc64le", is_big_endian: false, local_entry: 8, ..PPC64 },
    RISCV64,
    Cpu { key: "riscv32", word: 4, ..RISCV64 },
    // Leaves park general registers in f0 to f7.
    Cpu {
        key: "s390x", is_big_endian: true, general: (2, 16),
        others: &[(65, 1), (16, 35), (17, 37), (18, 39), (19, 41), (20, 36), (21, 38), (22, 40), (23, 42)],
        pc: 65, sp: 15, fp: 11, link: Some(14), callee_saved: &[6, 7, 8, 9, 10, 11, 12, 13], cfa_offset: 160, save_area: (16, 144), ..RISCV64
    },
];

impl Cpu {
    pub fn named(key: &str) -> &'static Self {
        CPUS.iter().find(|cpu| cpu.key == key).expect("the checker knows the CPU")
    }

    pub fn gdb_number(&self, register: u16) -> usize {
        let position = self.order.iter().position(|&number| number == register);
        self.general.0 + position.unwrap_or(register.into())
    }

    /// By DWARF number.
    pub fn registers(&self, stub: &mut Stub) -> Vec<u64> {
        let bytes = stub.registers();
        let value =
            |register| self.number(&bytes[self.gdb_number(register) * self.word..][..self.word]);
        let mut registers: Vec<_> = (0..self.general.1).map(value).collect();
        for &(register, number) in self.others {
            registers.resize(registers.len().max(usize::from(register) + 1), 0);
            registers[usize::from(register)] = self.number(&stub.register(number));
        }
        registers
    }

    /// Without the bit that marks Thumb code.
    pub fn code_address(&self, address: u64) -> u64 {
        address & !u64::from(self.key == "arm")
    }

    pub fn number(&self, bytes: &[u8]) -> u64 {
        let add = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        if self.is_big_endian { bytes.iter().fold(0, add) } else { bytes.iter().rfold(0, add) }
    }

    pub fn bytes(&self, value: u64) -> Vec<u8> {
        match self.is_big_endian {
            true => value.to_be_bytes()[8 - self.word..].to_vec(),
            false => value.to_le_bytes()[..self.word].to_vec(),
        }
    }
}
