//! The results of ARM and Thumb instructions.
//!
//! Source: ARM Architecture Reference Manual, ARMv7-A and ARMv7-R edition, chapter A8. The two
//! instruction sets differ in where their fields lie, and share the operations.

mod classic;
mod float;
mod operations;
mod thumb;

use object::elf;

use super::decode::{fetch, is_in_block};
use crate::effects::Flow;
use crate::exact::core::Core;
use crate::exact::operand::{Operand, Origin, put};
use crate::exact::{Halt, Routine, Semantics, Value, nzcv};
use crate::instruction::{Code, Decoded, signed};

pub(crate) static RUN: Semantics =
    Semantics { operand, ..Semantics::new(prepare, &[0, 1, 2, 3], 0) };

const SP: u32 = 13;
const LINK: u32 = 14;
const PC: u32 = 15;

fn operand(kind: elf::RelocationType) -> Option<Operand> {
    fn classic(word: u64, half: u64) -> u64 {
        put(put(word, 0, 12, half), 16, 4, half >> 12)
    }
    // The first halfword is the low one here.
    fn thumb(word: u64, half: u64) -> u64 {
        let pieces = [(16, 8, 0), (28, 3, 8), (10, 1, 11), (0, 4, 12)];
        pieces
            .into_iter()
            .fold(word, |word, (low, width, from)| put(word, low, width, half >> from))
    }
    let in_classic = |place| Operand {
        stored: |word| signed(word & 0xfff | word >> 4 & 0xf000, 16) as u64,
        ..Operand::new(Origin::Zero, 4, place)
    };
    let in_thumb = |place| Operand {
        stored: |word| {
            signed(word >> 16 & 0xff | word >> 20 & 0x700 | word << 1 & 0x800 | word << 12, 16)
                as u64
        },
        ..Operand::new(Origin::Zero, 4, place)
    };
    Some(match kind {
        elf::R_ARM_MOVW_ABS_NC => in_classic(classic),
        elf::R_ARM_MOVT_ABS => in_classic(|word, value| classic(word, value >> 16)),
        elf::R_ARM_THM_MOVW_ABS_NC => in_thumb(thumb),
        elf::R_ARM_THM_MOVT_ABS => in_thumb(|word, value| thumb(word, value >> 16)),
        elf::R_ARM_GOTPC => Operand::whole(Origin::Place, 4),
        elf::R_ARM_GOTOFF => Operand::whole(Origin::Zero, 4),
        elf::R_ARM_GOT32 => Operand::whole(Origin::Zero, 4).of_slot(),
        elf::R_ARM_GOT_PREL => Operand::whole(Origin::Place, 4).of_slot(),
        _ => return None,
    })
}

fn prepare(code: &Code, decoded: &Decoded) -> Routine {
    let w = fetch(code).unwrap_or_default().0 as u32;
    let (pc, is_thumb, is_in_block) = (code.address.0, code.state.is_thumb, is_in_block(code));
    let Decoded { length, flow, condition, .. } = *decoded;
    Box::new(move |core| {
        let runs = condition.map_or(Value::ONE, |condition| nzcv::holds(core, condition.into()));
        if runs.get().is_none() && matches!(flow, Flow::Next | Flow::Padding) {
            core.guard(runs);
        } else if !core.decide(runs) {
            return Some(());
        }
        let mut cpu = Arm { core, pc, is_thumb, flow };
        match (is_thumb, length) {
            // Erased flash, or what the playground could not encode.
            _ if w == u32::MAX => {
                cpu.core.stop(Halt::Unsupported);
                Some(())
            }
            (false, _) => cpu.classic(w),
            (true, 2) => cpu.narrow(w, !is_in_block),
            (true, _) => cpu.wide(w),
        }
    })
}

struct Arm<'a, 'c> {
    core: &'a mut Core<'c>,
    pc: u64,
    is_thumb: bool,
    flow: Flow,
}

impl Arm<'_, '_> {
    fn get(&self, number: u32) -> Value {
        match number {
            PC => Value::from(self.pc + if self.is_thumb { 4 } else { 8 }).low(32),
            _ => self.core.get(number).low(32),
        }
    }

    /// As the base of an address, the PC is rounded down to a word.
    fn base(&self, number: u32) -> Value {
        if number == PC { self.get(PC) & !3 } else { self.get(number) }
    }

    /// A value that goes to the PC says by its lowest bit which instruction set follows.
    fn set(&mut self, number: u32, value: Value) {
        match number {
            PC if self.flow == Flow::Next => self.core.stop(Halt::Unsupported),
            PC => self.core.go(value),
            _ => self.core.set(number, value.low(32)),
        }
    }

    /// A jump or a call to the place that the instruction names.
    fn jump(&mut self, length: u64, to_thumb: bool) -> Option<()> {
        self.jump_to((self.flow.destination()?.0 | u64::from(to_thumb)).into(), length)
    }

    fn jump_to(&mut self, to: Value, length: u64) -> Option<()> {
        if matches!(self.flow, Flow::Call(_)) {
            self.set(LINK, ((self.pc + length) | u64::from(self.is_thumb)).into());
        }
        self.core.go(to);
        Some(())
    }
}
