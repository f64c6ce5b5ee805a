//! The results of ppc64 instructions.
//!
//! Source: Power ISA 3.1, book I. Bits are numbered here from the least significant. What the
//! manual calls undefined, as the top half of a 32-bit quotient, is unknown.

mod arithmetic;
mod memory;
mod vector;

use object::elf;
use unwind_protocol::Register;

use super::text::prefixed;
use crate::effects::field;
use crate::exact::core::{Core, FLAGS};
use crate::exact::operand::{Operand, Origin};
use crate::exact::{Halt, Routine, Semantics, Value};
use crate::instruction::{Code, Decoded, signed};

const FLOATS: u32 = 32;
const CONDITIONS: u32 = 64;
const LINK: u32 = 65;
const COUNT: u32 = 66;
const CARRY: u32 = FLAGS;
/// XER's summary overflow, which every comparison copies.
const SUMMARY: u32 = FLAGS + 1;

pub(crate) static RUN: Semantics = Semantics {
    operand,
    stack_arguments: |has_descriptors| if has_descriptors { 112 } else { 96 },
    save_area: (8, 24),
    entry_register: Some(Register(12)),
    data_pointer: Some((Register(2), ".TOC.")),
    thread_cell: 13,
    canary: Some(-0x7010),
    preserved: &[(CONDITIONS as usize, 0x00ff_f000)],
    ..Semantics::new(prepare, &[3, 4, 5, 6, 7, 8, 9, 10], 3)
};

fn operand(kind: elf::RelocationType) -> Option<Operand> {
    let high = |origin| Operand::new(origin, 2, |_, value| value.wrapping_add(0x8000) >> 16);
    Some(match kind {
        elf::R_PPC64_TOC16_HA | elf::R_PPC64_ADDR16_HA => high(Origin::Zero),
        elf::R_PPC64_REL16_HA => high(Origin::Place),
        // A doubleword's load or store has its kind in the lowest bits, where the address has zeros.
        elf::R_PPC64_TOC16_LO | elf::R_PPC64_TOC16_LO_DS | elf::R_PPC64_ADDR16_LO => {
            Operand::new(Origin::Zero, 2, |word, value| word & 3 | value)
        }
        elf::R_PPC64_REL16_LO => Operand::whole(Origin::Place, 2),
        _ => return None,
    })
}

fn prepare(code: &Code, decoded: &Decoded) -> Routine {
    let pair = prefixed(code).map(|(pair, _)| pair).filter(|_| decoded.length == 8);
    let (w, pc) = (pair.or(code.read(0, 4)).unwrap_or_default() as u32, code.address.0);
    Box::new(move |core| {
        let mut cpu = Power { core, w, pc };
        match (pair, w >> 26) {
            (Some(pair), _) => cpu.prefixed(pair),
            (_, 16..=19) => cpu.control(),
            (_, 4) if w & 0x3c == 0x30 => cpu.multiply_and_add(),
            (_, 4 | 59 | 60 | 63) => cpu.on_vectors(),
            (_, 31) => cpu.extended().or_else(|| cpu.indexed()),
            (_, 6 | 32..) => cpu.displaced(),
            _ => cpu.with_immediate(),
        }
    })
}

struct Power<'a, 'c> {
    core: &'a mut Core<'c>,
    w: u32,
    pc: u64,
}

impl Power<'_, '_> {
    /// The five bits from `low` up.
    fn number(&self, low: u32) -> u32 {
        field(self.w, low, 5)
    }

    fn get(&self, low: u32) -> Value {
        self.core.get(self.number(low))
    }

    /// The register from bit 16, where register 0 stands for zero.
    fn base(&self) -> Value {
        if self.number(16) == 0 { Value::ZERO } else { self.get(16) }
    }

    fn set(&mut self, low: u32, value: Value) {
        self.core.set(self.number(low), value);
    }

    fn condition(&self, number: u32) -> Value {
        self.core.get(CONDITIONS).bit(31 - number)
    }

    fn set_field(&mut self, number: u32, four_bits: Value) {
        let all = self.core.get(CONDITIONS).with_field(28 - 4 * number, 4, four_bits);
        self.core.set(CONDITIONS, all.low(32));
    }

    fn control(&mut self) -> Option<()> {
        let (w, options) = (self.w, self.number(21));
        let from = if w & 2 == 0 { self.pc } else { 0 };
        let named = |width| Value::from(from.wrapping_add_signed(signed(w & !3, width)));
        let to = match (w >> 26, field(w, 1, 10)) {
            (16, _) => named(16),
            (17, _) => {
                self.core.stop(Halt::SystemCall);
                return Some(());
            }
            (18, _) => named(26),
            (_, 16) => self.core.get(LINK) & !3,
            (_, 528) => self.core.get(COUNT) & !3,
            (_, kind) => return self.on_conditions(kind),
        };

        let mut truth = Value::ONE;
        if w >> 26 != 18 && options & 4 == 0 {
            self.core.set(COUNT, self.core.get(COUNT) - 1);
            truth = self.core.get(COUNT).is_zero() ^ u64::from(options & 2 == 0);
        }
        if w >> 26 != 18 && options & 16 == 0 {
            truth = truth & (self.condition(self.number(16)) ^ u64::from(options & 8 == 0));
        }
        if w & 1 == 1 {
            self.core.set(LINK, self.pc.wrapping_add(4).into());
        }
        self.core.branch(truth, to);
        Some(())
    }

    fn on_conditions(&mut self, kind: u32) -> Option<()> {
        let (w, all) = (self.w, self.core.get(CONDITIONS));
        let (a, b) = (self.condition(self.number(16)), self.condition(self.number(11)));
        match kind {
            0 => self.set_field(field(w, 23, 3), all >> (28 - 4 * field(w, 18, 3))),
            150 => {}
            // The opcode holds the truth table.
            _ if kind & 31 == 1 => {
                let row = |at: u32| Value::from(u64::from(kind >> (5 + at) & 1));
                let result = match self.number(16) == self.number(11) {
                    true => a.select(row(3), row(0)),
                    false => a.select(b.select(row(3), row(2)), b.select(row(1), row(0))),
                };
                self.core.set(CONDITIONS, all.with_field(31 - self.number(21), 1, result));
            }
            _ if kind & 31 == 2 => {
                let distance = signed(w & 0xffc1 | self.number(16) << 1, 16) << 16;
                self.set(21, self.pc.wrapping_add_signed(distance + 4).into());
            }
            _ => return None,
        }
        Some(())
    }
}
