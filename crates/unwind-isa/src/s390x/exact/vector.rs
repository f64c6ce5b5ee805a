//! The moves to and from s390x's floating-point and vector registers, and what the others spoil.

use super::Z;
use crate::exact::core::VECTORS;
use crate::exact::{Halt, Value};
use crate::s390x::effects::float;

/// The first sixteen vectors have the floats as their high halves.
fn cell(number: u8) -> u32 {
    if number < 16 { float(number).0.into() } else { VECTORS + u32::from(number) }
}

impl Z<'_, '_> {
    fn float(&self, at: u32) -> Value {
        self.core.get(cell(self.w.nibble(at)))
    }

    fn set_float(&mut self, at: u32, value: Value) {
        self.core.set_vector(cell(self.w.nibble(at)), [value, Value::UNKNOWN]);
    }

    pub(super) fn on_floats(&mut self, opcode: u32) -> Option<()> {
        let address = self.indexed(opcode > 0xff);
        let single = |high: Value| Value::UNKNOWN.merged(high, !0 << 32);
        match opcode {
            0x28 => self.set_float(2, self.float(3)),
            0x38 => self.set_float(2, single(self.float(3))),
            0xb3c1 => self.set_float(6, self.get(7)),
            0xb3cd => self.set(6, 64, self.float(7)),
            0xb374 => self.set_float(6, single(Value::ZERO)),
            0xb375 => self.set_float(6, Value::ZERO),
            0x60 | 0xed67 => self.core.store(address, 8, self.float(2)),
            0x70 | 0xed66 => self.core.store(address, 4, self.float(2) >> 32),
            0x68 | 0xed65 | 0x78 | 0xed64 => {
                let is_double = matches!(opcode, 0x68 | 0xed65);
                let loaded = self.core.load(address, if is_double { 8 } else { 4 });
                self.set_float(2, if is_double { loaded } else { single(loaded << 32) });
            }
            0xb29c => self.core.smear(self.based(false), 4),
            0xb299 | 0xb29d | 0xb2b8 | 0xb2b9 | 0xb384 => {}
            0xe700..=0xe7ff => self.on_vectors(opcode & 0xff)?,
            0x20..=0x3f | 0x67..=0x7f | 0xb300..=0xb3ff | 0xed00..=0xed5f => {
                self.spoil_floats(opcode);
                return None;
            }
            _ => {
                self.core.stop(Halt::Unsupported);
                return None;
            }
        }
        Some(())
    }

    fn spoil_floats(&mut self, opcode: u32) {
        // Products, quotients, roots and most conversions to a float leave the condition alone.
        let keeps_condition = matches!(opcode >> 8, 0xb3 | 0xed)
            && matches!(opcode & 0xff, 0x04..=0x07 | 0x0c..=0x0f | 0x14..=0x17 | 0x1c..=0x1f)
            || matches!(opcode, 0xb344..=0xb347 | 0xb34c | 0xb34d | 0xb357 | 0xb35f | 0xb365)
            || matches!(opcode, 0xb370..=0xb376 | 0xb38c | 0xb390..=0xb396 | 0xb3a0..=0xb3a6);
        if !keeps_condition {
            self.set_condition(Value::UNKNOWN);
        }
        // An extended result has its second half two registers on.
        let at = if opcode >> 8 == 0xb3 { 6 } else { 2 };
        let is_extended = matches!(opcode, 0x25..=0x27 | 0x36 | 0x37 | 0x67 | 0xb340..=0xb34d)
            || matches!(opcode, 0xb305..=0xb307 | 0xb316 | 0xb325 | 0xb326 | 0xb336 | 0xb360..=0xb367)
            || matches!(opcode, 0xb376 | 0xb392 | 0xb396 | 0xb3a2 | 0xb3a6 | 0xb3b6 | 0xb3c6)
            || matches!(opcode, 0xb3d8.. if opcode >> 8 == 0xb3)
            || matches!(opcode, 0xed05..=0xed07 | 0xed25 | 0xed26 | 0xed38..);
        if is_extended {
            self.core.set_vector(cell(self.w.nibble(at) | 2), [Value::UNKNOWN; 2]);
        }
    }

    fn on_vectors(&mut self, kind: u32) -> Option<()> {
        let (w, address) = (self.w, self.indexed(false));
        let number = |at: u32, extra: u32| (w.nibble(9) >> extra & 1) << 4 | w.nibble(at);
        let (first, second) = (number(2, 3), number(3, 2));
        let result = match kind {
            0x06 => self.core.load_pair(address),
            0x0e => {
                self.core.store_pair(address, self.core.vector(cell(first)));
                return Some(());
            }
            0x56 => self.core.vector(cell(second)),
            0x44 if matches!(w.immediate(), 0 | -1) => [self.short(); 2],
            0x45 => [self.short().repeated(8 << (w.nibble(8) & 3)); 2],
            0x62 => [self.get(3), self.get(4)],
            0x36 | 0x3e => {
                let start = self.based(false);
                for (number, offset) in (first..=second).zip((0..).step_by(16)) {
                    if kind == 0x3e {
                        self.core.store_pair(start + offset, self.core.vector(cell(number)));
                    } else {
                        let loaded = self.core.load_pair(start + offset);
                        self.core.set_vector(cell(number), loaded);
                    }
                }
                return Some(());
            }
            0x08..=0x0b => {
                self.core.smear(address, [1, 2, 8, 4][kind as usize & 3]);
                return Some(());
            }
            0x1a | 0x1b | 0x3f => {
                self.core.stop(Halt::Unsupported);
                return Some(());
            }
            _ => {
                self.core.set_vector(cell(first), [Value::UNKNOWN; 2]);
                if matches!(kind, 0x27 | 0x4a | 0x5c | 0x80..=0x8b | 0x95 | 0x97 | 0xca | 0xcb | 0xd8..=0xdb | 0xe8..=0xfb)
                {
                    self.set_condition(Value::UNKNOWN);
                }
                return None;
            }
        };
        self.core.set_vector(cell(first), result);
        Some(())
    }
}
