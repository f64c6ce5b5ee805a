//! The results of s390x instructions.
//!
//! Source: z/Architecture Principles of Operation, chapter 7. An opcode is written here as its first
//! byte and then its extension, wherever that lies: `0xa7a` is `ahi`, and `0xe304` is `lg`.

mod bits;
mod general;
mod operations;
mod storage;
mod vector;

use object::elf;

use super::decode::fetch;
use super::effects::Word;
use crate::exact::core::{Core, FLAGS, THREAD};
use crate::exact::operand::{Operand, Origin};
use crate::exact::{Halt, Routine, Semantics, Value};
use crate::instruction::{Code, Decoded, signed};

const CONDITION: u32 = FLAGS;

pub(crate) static RUN: Semantics = Semantics {
    operand,
    stack_arguments: |_| 160,
    save_area: (16, 160),
    canary: Some(40),
    ..Semantics::new(prepare, &[2, 3, 4, 5, 6], 2)
};

fn operand(kind: elf::RelocationType) -> Option<Operand> {
    let halfwords = Operand::new(Origin::Place, 4, |_, value| value >> 1);
    match kind {
        elf::R_390_PC32DBL | elf::R_390_PLT32DBL | elf::R_390_GOTPCDBL => Some(halfwords),
        elf::R_390_GOTENT => Some(halfwords.of_slot()),
        _ => None,
    }
}

fn prepare(code: &Code, _: &Decoded) -> Routine {
    let (word, length) = fetch(code).unwrap_or_default();
    let (pc, next) = (code.address.0, code.relative(length as i64).0);
    Box::new(move |core| Z { core, w: Word(word), pc, next }.run())
}

struct Z<'a, 'c> {
    core: &'a mut Core<'c>,
    w: Word,
    /// What distances count from.
    pc: u64,
    next: u64,
}

impl Z<'_, '_> {
    fn opcode(&self) -> u32 {
        let (w, first) = (self.w, u32::from(self.w.byte(0)));
        match first {
            0xa5 | 0xa7 | 0xc0 | 0xc2 | 0xc4 | 0xc6 | 0xc8 | 0xcc => {
                first << 4 | u32::from(w.nibble(3))
            }
            0x01 | 0xb2 | 0xb3 | 0xb9 | 0xe5 => first << 8 | u32::from(w.byte(1)),
            0xe3 | 0xe6 | 0xe7 | 0xeb..=0xed => first << 8 | u32::from(w.byte(5)),
            _ => first,
        }
    }

    fn run(&mut self) -> Option<()> {
        let opcode = self.opcode();
        if let Some(row) = general::row(opcode) {
            self.general(opcode, row);
            return Some(());
        }
        self.control(opcode)
            .or_else(|| self.on_bits(opcode))
            .or_else(|| self.on_storage(opcode))
            .or_else(|| self.on_floats(opcode))
    }

    /// The register that a nibble names.
    fn get(&self, at: u32) -> Value {
        self.core.get(self.w.nibble(at).into())
    }

    fn set(&mut self, at: u32, width: u32, value: Value) {
        self.set_numbered(self.w.nibble(at).into(), width, value);
    }

    /// A narrow result leaves the rest of the register alone.
    fn set_numbered(&mut self, number: u32, width: u32, value: Value) {
        self.core.set(number, self.core.get(number).with_field(0, width, value));
    }

    fn condition(&self) -> Value {
        self.core.get(CONDITION).low(2)
    }

    fn set_condition(&mut self, code: Value) {
        self.core.set(CONDITION, code);
    }

    /// Whether the mask in a nibble has the bit for a condition code.
    fn selects(&self, at: u32, code: Value) -> Value {
        let chosen = |code: u32| Value::from(self.w.nibble(at) & 8 >> code != 0);
        let low = code.bit(0);
        code.bit(1).select(low.select(chosen(3), chosen(2)), low.select(chosen(1), chosen(0)))
    }

    /// The constant in the second halfword, and that in the last two.
    fn short(&self) -> Value {
        (self.w.immediate() as u64).into()
    }

    fn long(&self) -> Value {
        (signed(self.w.0 & 0xffff_ffff, 32) as u64).into()
    }

    fn relative(&self, halfwords: Value) -> Value {
        (halfwords << 1) + self.pc
    }

    fn based(&self, is_long: bool) -> Value {
        self.core.sum(self.w.based(is_long))
    }

    fn indexed(&self, is_long: bool) -> Value {
        self.core.sum(self.w.indexed(is_long))
    }

    fn control(&mut self, opcode: u32) -> Option<()> {
        let (near, far) = (self.relative(self.short()), self.relative(self.long()));
        let to = match opcode {
            0x05..=0x07 | 0x0d => (self.w.nibble(3) != 0).then(|| self.get(3)),
            0x45..=0x47 | 0x4d => Some(self.indexed(false)),
            0xc04 | 0xc05 | 0xcc6 => Some(far),
            0xe347 => Some(self.core.load(self.indexed(true), 8)),
            _ => Some(near),
        };
        let truth = match opcode {
            0x07 | 0x47 | 0xa74 | 0xc04 | 0xe347 => self.selects(2, self.condition()),
            0x05 | 0x0d | 0x45 | 0x4d | 0xa75 | 0xc05 => {
                self.set(2, 64, self.next.into());
                Value::ONE
            }
            0x06 | 0x46 | 0xa76 | 0xa77 => {
                let width = if opcode == 0xa77 { 64 } else { 32 };
                self.set(2, width, self.get(2) - 1);
                self.get(2).low(width).is_zero() ^ 1
            }
            0xcc6 => {
                self.set(2, 64, self.get(2) - (1 << 32));
                (self.get(2) >> 32).is_zero() ^ 1
            }
            0x84 | 0x85 | 0xec44 | 0xec45 => {
                let (width, limit) = (
                    if opcode > 0xff { 64 } else { 32 },
                    self.core.get((self.w.nibble(3) | 1).into()),
                );
                self.set(2, width, self.get(2) + self.get(3));
                limit.is_less(self.get(2), width, true) ^ u64::from(opcode & 1)
            }
            0xec64 | 0xec65 | 0xec76 | 0xec77 => {
                let width = if opcode < 0xec70 { 64 } else { 32 };
                self.selects(8, operations::order(self.get(2), self.get(3), width, opcode & 1 == 0))
            }
            0xec7c..=0xec7f => {
                let (width, is_signed) = (if opcode < 0xec7e { 64 } else { 32 }, opcode & 1 == 0);
                let constant = Value::from(u64::from(self.w.byte(4))).extended(8, is_signed);
                self.selects(3, operations::order(self.get(2), constant, width, is_signed))
            }
            0xec70..=0xec73 | 0xb960 | 0xb961 | 0xb972 | 0xb973 => {
                let (width, is_signed) = (if opcode & 2 == 0 { 64 } else { 32 }, opcode & 1 == 0);
                let (mask, a, b) = match opcode >> 8 {
                    0xec => (8, self.get(2), self.short().extended(16, is_signed)),
                    _ => (4, self.get(6), self.get(7)),
                };
                self.core.trap_if(self.selects(mask, operations::order(a, b, width, is_signed)));
                return Some(());
            }
            0x0a => {
                self.core.stop(Halt::SystemCall);
                return Some(());
            }
            0x44 => return self.execute(self.indexed(false)),
            0xc60 => return self.execute(far),
            _ => return self.special(opcode),
        };
        to.into_iter().for_each(|to| self.core.branch(truth, to));
        Some(())
    }

    fn special(&mut self, opcode: u32) -> Option<()> {
        match opcode {
            0xc00 => self.set(2, 64, self.relative(self.long())),
            0x41 | 0xe371 => self.core.follow_effects(),
            0xb222 => self.set(6, 32, self.get(6).with_field(24, 8, self.condition() << 4)),
            // The first two access registers hold the thread pointer.
            0xb24f => match self.w.nibble(7) {
                half @ ..2 => self.set(6, 32, self.core.get(THREAD) >> (32 - 32 * u32::from(half))),
                _ => self.set(6, 32, Value::UNKNOWN),
            },
            0xb24e if self.w.nibble(6) < 2 => self.core.forget([THREAD]),
            // Prefetches, and the other access registers.
            0xb24e | 0xe336 | 0xc62 | 0xb2fa | 0xb2e8 => {}
            _ => return None,
        }
        Some(())
    }

    /// Runs the instruction at `address`, with a register's low byte laid over its second.
    fn execute(&mut self, address: Value) -> Option<()> {
        let overlay = if self.w.nibble(2) == 0 { Value::ZERO } else { self.get(2).low(8) };
        let first = self.core.load(address, 2);
        let length = [2, 4, 4, 6][(first.bits >> 14) as usize];
        let word = self.core.load(address, length) << (48 - 8 * length) | overlay << 32;
        let Some(word) = self.core.needed(word, Halt::Store) else { return Some(()) };
        let mut target = Z { core: self.core, w: Word(word), pc: address.bits, next: self.next };
        // The effects at hand are not the target's, so only those that need none can run.
        let is_run = matches!(target.opcode(), 0x91..=0x97 | 0xd2..=0xd7) && target.run().is_some();
        if !is_run {
            self.core.stop(Halt::Unsupported);
        }
        Some(())
    }
}
