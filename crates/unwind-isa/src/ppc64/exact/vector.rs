//! The moves with which ppc64 compilers copy and fill memory, and what the other vector and
//! floating-point instructions spoil.
//!
//! Vectors are numbered as VSX does: the floats' 32, and then AltiVec's. The high half comes first.

use super::{FLOATS, Power};
use crate::Endian;
use crate::effects::field;
use crate::exact::Value;
use crate::exact::core::VECTORS;
use crate::instruction::signed;
use crate::ppc64::effects::writes_condition;

fn cell(number: u32) -> u32 {
    if number < 32 { FLOATS + number } else { VECTORS + number - 32 }
}

impl Power<'_, '_> {
    /// The vector in the field from `low`, whose sixth bit is at `extra`.
    fn wide_number(&self, low: u32, extra: u32) -> u32 {
        field(self.w, extra, 1) << 5 | self.number(low)
    }

    pub(super) fn forget_vector(&mut self, number: u32) {
        self.core.set_vector(cell(number), [Value::UNKNOWN; 2]);
    }

    /// `arrange` turns the two words in memory into the vector, and back.
    fn move_vector(
        &mut self,
        number: u32,
        address: Value,
        is_load: bool,
        arrange: impl Fn([Value; 2]) -> [Value; 2],
    ) {
        if is_load {
            let loaded = self.core.load_pair(address);
            self.core.set_vector(cell(number), arrange(loaded));
        } else {
            self.core.store_pair(address, arrange(self.core.vector(cell(number))));
        }
    }

    /// Moves sixteen bytes as one number.
    pub(super) fn whole_vector(
        &mut self,
        number: u32,
        address: Value,
        is_load: bool,
    ) -> Option<()> {
        let is_big = self.core.endian == Endian::Big;
        self.move_vector(number, address, is_load, |[a, b]| if is_big { [a, b] } else { [b, a] });
        Some(())
    }

    pub(super) fn indexed_vector(&mut self, kind: u32, address: Value) -> Option<()> {
        let (wide, altivec, is_load) =
            (self.wide_number(21, 0), 32 + self.number(21), kind & 128 == 0);
        let (vector, turn) =
            (self.core.vector(cell(wide)), 32 * u32::from(self.core.endian != Endian::Big));
        match kind {
            103 | 231 | 359 | 487 => self.whole_vector(altivec, address & !15, is_load)?,
            268 | 396 => self.whole_vector(wide, address, is_load)?,
            844 | 972 => self.move_vector(wide, address, is_load, |words| words),
            780 | 908 => self.move_vector(wide, address, is_load, |words| {
                words.map(|it| it.rotated_left(turn, 64))
            }),
            716 => self.core.store(address, 8, vector[0]),
            140 => self.core.store(address, 4, vector[0]),
            588 | 332 => {
                let loaded = self.core.load(address, 8);
                self.core.set_vector(
                    cell(wide),
                    [loaded, if kind == 332 { loaded } else { Value::UNKNOWN }],
                );
            }
            179 | 211 | 243 => {
                let width = if kind == 179 { 64 } else { 32 };
                let value = self.get(16).extended(width, kind == 211);
                self.core.set_vector(cell(wide), [value, Value::UNKNOWN]);
            }
            435 => self.core.set_vector(cell(wide), [self.base(), self.get(11)]),
            51 => self.set(16, vector[0]),
            115 => self.set(16, vector[0].low(32)),
            307 => self.set(16, vector[1]),
            135 | 167 | 199 => {
                let size = 1 << ((kind - 135) / 32);
                self.core.smear(address & !u64::from(size - 1), size);
            }
            652 | 909 | 941 => self.core.smear(address, 4),
            397 | 429 | 940 | 1004 => self.core.smear(address, 16),
            6 | 7 | 38 | 39 | 71 => self.forget_vector(altivec),
            12 | 76 | 269 | 301 | 364 | 403 | 524 | 781 | 812 | 813 | 876 => {
                self.forget_vector(wide)
            }
            _ => return None,
        }
        Some(())
    }

    /// Primary opcodes 4, 59, 60 and 63.
    pub(super) fn on_vectors(&mut self) -> Option<()> {
        let (w, opcode) = (self.w, self.w >> 26);
        let [to, a, b] = match opcode {
            4 => [21, 16, 11].map(|low| 32 + self.number(low)),
            60 => [(21, 0), (16, 2), (11, 1)].map(|(low, extra)| self.wide_number(low, extra)),
            _ => [21, 16, 11].map(|low| self.number(low)),
        };
        let (first, second) = (self.core.vector(cell(a)), self.core.vector(cell(b)));
        let small = Value::from(signed(self.number(16), 5) as u64);
        let result = match (opcode, w & 0x7ff, field(w, 3, 8)) {
            (4, 1156, _) | (60, _, 146) if a == b => first,
            (4, 1220, _) | (60, _, 154) if a == b => [Value::ZERO; 2],
            (60, _, 186) if a == b => [u64::MAX.into(); 2],
            (4, kind @ (780 | 844 | 908), _) => [small.repeated(8 << ((kind - 780) / 64)); 2],
            (60, _, kind) if kind & 0x9f == 10 => {
                [first[field(kind, 6, 1) as usize], second[field(kind, 5, 1) as usize]]
            }
            (60, 720 | 721, _) if field(w, 19, 2) == 0 => {
                [Value::from(u64::from(field(w, 11, 8))).repeated(8); 2]
            }
            (63, 144, _) => [second[0], Value::UNKNOWN],
            _ => {
                self.spoil(to);
                return None;
            }
        };
        self.core.set_vector(cell(to), result);
        Some(())
    }

    fn spoil(&mut self, to: u32) {
        let (w, opcode) = (self.w, self.w >> 26);
        if writes_condition(w) {
            return self.set_field(field(w, 23, 3), Value::UNKNOWN);
        }
        self.forget_vector(to);
        match opcode {
            // Comparisons and decimal arithmetic may record in field 6.
            4 if w & 0x400 != 0 && matches!(w & 63, 1 | 6 | 7) => self.set_field(6, Value::UNKNOWN),
            60 if matches!(field(w, 3, 8) & 0xc7, 0xc3) => self.set_field(6, Value::UNKNOWN),
            // Quadruple precision is in AltiVec's registers, and decimals take pairs.
            59 | 63 => {
                match field(w, 1, 5) {
                    4 | 5 => self.forget_vector(32 + to),
                    2 | 3 => self.forget_vector(to | 1),
                    _ => {}
                }
                if w & 1 == 1 {
                    self.set_field(1, Value::UNKNOWN);
                }
            }
            _ => {}
        }
    }
}
