//! The results of AArch64 instructions.
//!
//! Source: the Arm Architecture Reference Manual, "A64 base instruction descriptions". Code runs as
//! on a CPU without pointer authentication, where signing changes nothing.

mod arithmetic;
mod memory;
mod vector;

use object::elf;

use super::decode::Word;
use crate::effects::Flow;
use crate::exact::core::{Core, THREAD};
use crate::exact::operand::{Operand, Origin, put};
use crate::exact::{Halt, Routine, Semantics, Value, nzcv};
use crate::instruction::{Code, Decoded};

pub(crate) static RUN: Semantics =
    Semantics { operand, ..Semantics::new(prepare, &[0, 1, 2, 3, 4, 5, 6, 7], 0) };

const LINK: u32 = 30;
/// The cell of `v0`.
const VECTORS: u32 = 32;

fn operand(kind: elf::RelocationType) -> Option<Operand> {
    fn near(word: u64, value: u64) -> u64 {
        put(put(word, 29, 2, value), 5, 19, value >> 2)
    }
    let page = Operand::new(Origin::Page, 4, |word, value| near(word, value >> 12));
    // A load or a store counts in its own size, which the instruction tells.
    let low = Operand::new(Origin::Zero, 4, |word, value| {
        let scale = match word as u32 {
            word if word & 0x3f00_0000 == 0x1100_0000 => 0,
            word if word & 0x0480_0000 == 0x0480_0000 => 4,
            word => word >> 30,
        };
        put(word, 10, 12, (value & 0xfff) >> scale)
    });
    Some(match kind {
        elf::R_AARCH64_ADR_PREL_LO21 => Operand::new(Origin::Place, 4, near),
        elf::R_AARCH64_LD_PREL_LO19 => {
            Operand::new(Origin::Place, 4, |word, value| put(word, 5, 19, value >> 2))
        }
        elf::R_AARCH64_ADR_PREL_PG_HI21 => page,
        elf::R_AARCH64_ADR_GOT_PAGE => page.of_slot(),
        elf::R_AARCH64_LD64_GOT_LO12_NC => low.of_slot(),
        elf::R_AARCH64_ADD_ABS_LO12_NC
        | elf::R_AARCH64_LDST8_ABS_LO12_NC
        | elf::R_AARCH64_LDST16_ABS_LO12_NC
        | elf::R_AARCH64_LDST32_ABS_LO12_NC
        | elf::R_AARCH64_LDST64_ABS_LO12_NC
        | elf::R_AARCH64_LDST128_ABS_LO12_NC => low,
        _ => return None,
    })
}

fn prepare(code: &Code, decoded: &Decoded) -> Routine {
    let w = Word(code.read(0, 4).unwrap_or_default() as u32);
    let (pc, flow) = (code.address.0, decoded.flow);
    Box::new(move |core| {
        let mut cpu = A64 { core, w, pc };
        match w.bits(25, 4) {
            0b1000 | 0b1001 => cpu.with_immediate(),
            0b0101 | 0b1101 => cpu.with_registers(),
            0b1010 | 0b1011 => cpu.control(flow),
            0b0111 | 0b1111 => cpu.on_vectors(),
            0b0100 | 0b0110 | 0b1100 | 0b1110 => cpu.memory(),
            _ => cpu.scalable(),
        }
    })
}

struct A64<'a, 'c> {
    core: &'a mut Core<'c>,
    w: Word,
    pc: u64,
}

impl A64<'_, '_> {
    fn width(&self) -> u32 {
        if self.w.bit(31) { 64 } else { 32 }
    }

    /// The register in the field from bit `low`, where 31 means `sp`.
    fn or_sp(&self, low: u32) -> Value {
        self.core.get(self.w.bits(low, 5))
    }

    fn or_zero(&self, low: u32) -> Value {
        self.numbered(self.w.bits(low, 5))
    }

    fn numbered(&self, number: u32) -> Value {
        if number == 31 { Value::ZERO } else { self.core.get(number) }
    }

    fn set(&mut self, number: u32, value: Value) {
        if number != 31 {
            self.core.set(number, value);
        }
    }

    fn control(&mut self, flow: Flow) -> Option<()> {
        let (w, after) = (self.w, Value::from(self.pc.wrapping_add(4)));
        let truth = match w.bits(24, 8) {
            0x14..=0x17 => Value::ONE,
            0x94..=0x97 => {
                self.core.set(LINK, after);
                Value::ONE
            }
            0x34 | 0x35 | 0xb4 | 0xb5 => {
                self.or_zero(0).low(self.width()).is_zero() ^ u64::from(w.bit(24))
            }
            0x36 | 0x37 | 0xb6 | 0xb7 => {
                self.or_zero(0).bit(w.bits(31, 1) << 5 | w.bits(19, 5)) ^ u64::from(!w.bit(24))
            }
            0x54 => nzcv::holds(self.core, w.bits(0, 4)),
            0x55 | 0xd6 | 0xd7 if w.bits(21, 3) != 4 || w.bits(24, 8) == 0x55 => {
                let is_return = matches!(flow, Flow::Return { .. });
                let to = if is_return { self.core.get(LINK) } else { self.or_zero(5) };
                if matches!(flow, Flow::Call(_)) {
                    self.core.set(LINK, after);
                }
                // Linux has the CPU ignore the top byte of an address.
                self.core.go(to.bit(55).select(to, to.low(56)));
                return Some(());
            }
            0xd4 => {
                self.core.stop(if w.bits(21, 3) == 0 { Halt::SystemCall } else { Halt::Trap });
                return Some(());
            }
            0xd5 => return self.system(),
            _ => return None,
        };
        self.core.branch(truth, flow.destination()?.0);
        Some(())
    }

    fn system(&mut self) -> Option<()> {
        let (w, data) = (self.w, self.w.bits(0, 5));
        match w.0 & !31 {
            // `chkfeat`.
            0xd503_2500 => {
                self.core.forget([16]);
                return Some(());
            }
            // `xpaclri`, which changes only an address that has been signed elsewhere.
            0xd503_20e0 => {
                let link = self.core.get(LINK);
                self.core.set(LINK, (link >> 48).is_zero().select(link, Value::UNKNOWN));
            }
            // Hints and barriers.
            0xd503_2000..0xd503_4000 => {}
            0xd53b_d040 => self.set(data, self.core.get(THREAD)),
            0xd51b_d040 => self.core.set(THREAD, self.or_zero(0)),
            0xd53b_4200 => self.set(data, nzcv::get(self.core) << 28),
            0xd51b_4200 => nzcv::set(self.core, self.or_zero(0) >> 28),
            // `dc zva` and its kin clear a block whose size only the CPU knows.
            0xd50b_7420..=0xd50b_7480 => self.core.stop(Halt::Unsupported),
            _ => {
                if w.bits(19, 2) == 0 || w.bits(12, 4) == 2 {
                    self.core.forget(nzcv::ALL);
                }
                return None;
            }
        }
        Some(())
    }
}
