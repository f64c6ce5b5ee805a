//! The moves with which AArch64 compilers copy and fill memory, and what the other vector and
//! floating-point instructions spoil.

use super::{A64, VECTORS};
use crate::exact::{Halt, Value, nzcv};

impl A64<'_, '_> {
    pub(super) fn on_vectors(&mut self) -> Option<()> {
        let (w, to) = (self.w, VECTORS + self.w.bits(0, 5));
        let (source, general) = (self.core.vector(VECTORS + w.bits(5, 5)), self.or_zero(5));
        let sized = |[low, high]: [Value; 2]| [low, if w.bit(30) { high } else { Value::ZERO }];
        let scale = w.bits(16, 5).trailing_zeros().min(3);
        let (width, place) = (8 << scale, (w.bits(16, 5) >> (scale + 1)) << (scale + 3));
        let (half, low) = (place as usize / 64 % 2, place % 64);
        let result = match w.0 & 0xffff_fc00 {
            0x9e66_0000 => {
                self.set(w.bits(0, 5), source[0]);
                return Some(());
            }
            0x1e26_0000 => {
                self.set(w.bits(0, 5), source[0].low(32));
                return Some(());
            }
            0x9eae_0000 => {
                self.set(w.bits(0, 5), source[1]);
                return Some(());
            }
            0x9e67_0000 => [general, Value::ZERO],
            0x1e27_0000 => [general.low(32), Value::ZERO],
            0x9eaf_0000 => [self.core.get(to), general],
            // `cnt`, and the sums of its bytes, are how compilers count an integer's bits.
            0x0e20_5800 => [source[0].by_lanes(8, Value::population), Value::ZERO],
            kind @ (0x0e31_b800 | 0x2e30_3800) => {
                let sum = (0..8).fold(Value::ZERO, |sum, byte| sum + source[0].field(8 * byte, 8));
                [sum.low(if kind == 0x0e31_b800 { 8 } else { 16 }), Value::ZERO]
            }
            0x1e60_4000 => [source[0], Value::ZERO],
            0x1e20_4000 => [source[0].low(32), Value::ZERO],
            _ if w.matches(0xbfe0_fc00, 0x0ea0_1c00) && w.bits(16, 5) == w.bits(5, 5) => {
                sized(source)
            }
            _ if w.matches(0x9ff8_0c00, 0x0f00_0400) => {
                let byte = w.bits(16, 3) << 5 | w.bits(5, 5);
                sized([nzcv::vector_constant(byte, w.bits(12, 4), w.bit(29))?; 2])
            }
            // `dup`, `umov` and `ins`.
            _ if w.matches(0xbfe0_fc00, 0x0e00_0c00) => sized([general.repeated(width); 2]),
            _ if w.matches(0xbfe0_fc00, 0x0e00_3c00) => {
                self.set(w.bits(0, 5), source[half].field(low, width));
                return Some(());
            }
            _ if w.matches(0xffe0_fc00, 0x4e00_1c00) => {
                let mut vector = self.core.vector(to);
                vector[half] = vector[half].with_field(low, width, general);
                vector
            }
            _ => {
                let compares = w.bits(10, 4) == 0b1000 || w.bits(10, 2) == 0b01;
                if w.matches(0x5f20_0000, 0x1e20_0000) && compares || w.matches(!0x3ff, 0x1e7e_0000)
                {
                    self.core.forget(nzcv::ALL);
                }
                return None;
            }
        };
        self.core.set_vector(to, result);
        Some(())
    }

    /// How much a scalable store writes depends on the CPU.
    pub(super) fn scalable(&mut self) -> Option<()> {
        if self.w.bits(29, 3) == 7 || self.w.bits(25, 4) == 0 {
            self.core.stop(Halt::Unsupported);
        }
        self.core.forget(nzcv::ALL);
        None
    }
}
