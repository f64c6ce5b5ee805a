//! The moves to and from ARM's floating-point registers, and what the other such instructions spoil.

use super::{Arm, PC, SP};
use crate::arm::float::{double, operand};
use crate::effects::field;
use crate::exact::core::THREAD;
use crate::exact::{Halt, Value, nzcv};

fn cell(number: u32) -> u32 {
    double(number).0.into()
}

impl Arm<'_, '_> {
    /// Half of a `d` register, numbered as the `s` registers are.
    fn half(&self, number: u32) -> Value {
        self.core.get(cell(number / 2)).field(32 * (number & 1), 32)
    }

    fn set_half(&mut self, number: u32, value: Value) {
        let whole = self.core.get(cell(number / 2));
        self.core.set(cell(number / 2), whole.with_field(32 * (number & 1), 32, value));
    }

    /// The first half of the register in a field of four bits, with a fifth at `extra`.
    fn first_half(w: u32, low: u32, extra: u32) -> u32 {
        match field(w, 8, 1) {
            1 => 2 * operand(w, low, extra, true),
            _ => field(w, low, 4) << 1 | field(w, extra, 1),
        }
    }

    fn move_half(&mut self, half: u32, general: u32, is_to_general: bool) {
        match is_to_general {
            true => self.set(general, self.half(half)),
            false => self.set_half(half, self.get(general)),
        }
    }

    pub(super) fn coprocessor(&mut self, w: u32) -> Option<()> {
        let (n, t, bit) = (field(w, 16, 4), field(w, 12, 4), |at| field(w, at, 1) == 1);
        let (is_float, kind) = (field(w, 9, 3) == 5 && w >> 28 != 15, field(w, 21, 5));
        match kind {
            _ if w & 0x0fff_0fff == 0x0e1d_0f70 => self.set(t, self.core.get(THREAD)),
            16.. if bit(4) && bit(20) && t == PC => self.core.forget(nzcv::ALL),
            2 if is_float => {
                let first = Self::first_half(w, 0, 5);
                self.move_half(first, t, bit(20));
                self.move_half(first + 1, n, bit(20));
            }
            ..16 if is_float => self.float_transfer(w),
            ..16 if kind != 2 && !bit(20) && w >> 28 != 15 => self.core.stop(Halt::Unsupported),
            16 | 17 if is_float && w & 0x7f == 0x10 => {
                self.move_half(Self::first_half(w, 16, 7) + field(w, 21, 1), t, bit(20));
            }
            21 | 23 if is_float && w & 0x1f_00d0 == 0x10_0040 => {
                let (to, from) = (Self::first_half(w, 12, 22), Self::first_half(w, 0, 5));
                (0..=field(w, 8, 1)).for_each(|n| self.set_half(to + n, self.half(from + n)));
            }
            _ => return None,
        }
        Some(())
    }

    /// `vldr`, `vldm` and `vpop`, and their stores.
    fn float_transfer(&mut self, w: u32) {
        let (n, words, bit) = (field(w, 16, 4), w & 0xff, |at| field(w, at, 1) == 1);
        let (base, distance) = (self.base(n), u64::from(4 * words));
        let moved = if bit(23) { base + distance } else { base - distance };
        let (address, first) = (if bit(24) { moved } else { base }, Self::first_half(w, 12, 22));
        let per_register = 1 + field(w, 8, 1);
        let count = if bit(24) && !bit(21) { 1 } else { words / per_register };
        for at in (0..count).map(|index| index * per_register) {
            let (address, half) = (address + u64::from(4 * at), first + at);
            match (bit(8), bit(20)) {
                (true, is_load) => self.transfer_double(half / 2, address, is_load),
                (false, true) => {
                    let loaded = self.core.load(address, 4);
                    self.set_half(half, loaded);
                }
                (false, false) => self.core.store(address, 4, self.half(half)),
            }
        }
        if bit(21) {
            self.set(n, moved);
        }
    }

    fn transfer_double(&mut self, number: u32, address: Value, is_load: bool) {
        if is_load {
            let loaded = self.core.load(address, 8);
            self.core.set(cell(number), loaded);
        } else {
            self.core.store(address, 8, self.core.get(cell(number)));
        }
    }

    /// `vld1` and `vst1` of whole registers are exact. No other such store writes over 32 bytes.
    pub(super) fn structures(&mut self, w: u32) -> Option<()> {
        let (n, m, is_load) = (field(w, 16, 4), w & 15, field(w, 21, 1) == 1);
        let (base, kind, is_one_lane) = (self.get(n), field(w, 8, 4), field(w, 23, 1) == 1);
        let count = [7, 10, 6, 2].iter().position(|&own| own == kind).map(|at| at as u32 + 1);
        let Some(count) = count.filter(|_| !is_one_lane) else {
            if !is_load {
                self.core
                    .smear(base, if is_one_lane { ((kind & 3) + 1) << (kind >> 2) } else { 32 });
            }
            return None;
        };
        for at in 0..count {
            self.transfer_double(operand(w, 12, 22, true) + at, base + u64::from(8 * at), is_load);
        }
        match m {
            PC => {}
            SP => self.set(n, base + u64::from(8 * count)),
            _ => self.set(n, base + self.get(m)),
        }
        Some(())
    }

    /// `vmov` of a constant. `top` is its highest bit.
    pub(super) fn vector_move(&mut self, w: u32, top: bool) -> Option<()> {
        (w & 0xb8_0090 == 0x80_0010).then_some(())?;
        let byte = u32::from(top) << 7 | field(w, 16, 3) << 4 | w & 15;
        let value = nzcv::vector_constant(byte, field(w, 8, 4), field(w, 5, 1) == 1)?;
        let first = operand(w, 12, 22, true);
        (first..=first + field(w, 6, 1)).for_each(|number| self.core.set(cell(number), value));
        Some(())
    }
}
