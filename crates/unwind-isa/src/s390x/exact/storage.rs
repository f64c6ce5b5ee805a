//! The s390x instructions that work on memory itself, on many registers, or on strings.

use super::Z;
use super::operations::Operation::{self, *};
use super::operations::order;
use crate::exact::{Halt, Value};
use crate::instruction::bits;

/// A string instruction stops after this many bytes, and says so for its loop to go on.
const STRIDE: u64 = 8192;

impl Z<'_, '_> {
    pub(super) fn on_storage(&mut self, opcode: u32) -> Option<()> {
        let (w, address) = (self.w, self.based(opcode >> 8 == 0xeb));
        let byte = Value::from(u64::from(w.byte(1)));
        let last_half = Value::from(w.0 & 0xffff);
        let wide_if = |is_wide: bool| if is_wide { 64 } else { 32 };
        match opcode {
            0x91 | 0xeb51 => {
                let value = self.core.load(address, 1);
                self.test_under_mask(value, byte.bits, false);
            }
            0x92 | 0xeb52 => self.core.store(address, 1, byte),
            0x94..=0x97 | 0xeb54..=0xeb57 => {
                self.update([And, CompareLogical, Or, Xor][opcode as usize & 3], address, byte, 8);
            }
            0xeb6a | 0xeb6e | 0xeb7a | 0xeb7e => {
                let operation = if opcode & 4 == 0 { Add } else { AddLogical };
                self.update(operation, address, byte.signed(8), wide_if(opcode >= 0xeb7a));
            }
            0xe544 | 0xe548 | 0xe54c | 0xe554 | 0xe555 | 0xe558 | 0xe559 | 0xe55c | 0xe55d => {
                let width = [16, 64, 32][(opcode as usize >> 2 & 3) - 1];
                match (opcode < 0xe550, opcode & 1 == 0) {
                    (true, _) => self.core.store(address, width / 8, last_half.signed(16)),
                    (_, true) => _ = self.update(Compare, address, last_half.signed(16), width),
                    _ => _ = self.update(CompareLogical, address, last_half, width),
                }
            }
            0xebe4 | 0xebe6..=0xebe8 | 0xebea | 0xebf4 | 0xebf6..=0xebf8 | 0xebfa => {
                let operation =
                    [And, And, Or, Xor, Add, Add, AddLogical][(opcode as usize & 15) - 4];
                let width = wide_if(opcode < 0xebf0);
                let old = self.update(operation, address, self.get(3), width);
                self.set(2, width, old);
            }
            0xba | 0xeb14 | 0xeb30 => {
                let width = wide_if(opcode == 0xeb30);
                let old = self.core.load(address, width / 8);
                let is_expected = old.equals(self.get(2).low(width));
                self.core.store(address, width / 8, is_expected.select(self.get(3), old));
                self.set(2, width, old);
                self.set_condition(is_expected ^ 1);
            }
            0xebe2 | 0xebe3 | 0xebf2 | 0xebf3 => {
                let (width, holds) = (wide_if(opcode < 0xebf0), self.selects(3, self.condition()));
                match holds.get() {
                    Some(0) => return Some(()),
                    Some(_) => {}
                    None => self.core.guard(holds),
                }
                self.transfer(w.nibble(2).into(), address, width, opcode & 1 == 0);
            }
            0xeb04 | 0xeb24 => self.core.follow_effects(),
            0x90 | 0x98 | 0xeb90 | 0xeb98 => {
                for (register, offset) in w.range().zip((0..).step_by(4)) {
                    self.transfer(register.0.into(), address + offset, 32, opcode & 8 != 0);
                }
            }
            0xbd..=0xbf | 0xeb21 | 0xeb2d | 0xeb81 => self.under_mask(opcode, address, 0),
            0xeb20 | 0xeb2c | 0xeb80 => self.under_mask(opcode, address, 32),
            0xd2 | 0xd4..=0xd7 => self.on_characters(opcode, address),
            0xb255 | 0xb25d | 0xb25e => _ = self.on_string(opcode),
            0xa8 => _ = self.move_long(address),
            _ => return None,
        }
        Some(())
    }

    /// Gives what was there before.
    fn update(
        &mut self,
        operation: Operation,
        address: Value,
        operand: Value,
        width: u32,
    ) -> Value {
        let old = self.core.load(address, width / 8);
        if let Some(new) = self.operate(operation, old, operand, width) {
            self.core.store(address, width / 8, new);
        }
        old
    }

    fn transfer(&mut self, number: u32, address: Value, width: u32, is_load: bool) {
        if is_load {
            let loaded = self.core.load(address, width / 8);
            self.set_numbered(number, width, loaded);
        } else {
            self.core.store(address, width / 8, self.core.get(number));
        }
    }

    /// `icm`, `stcm` and `clm`, on the half of a register from bit `low`.
    fn under_mask(&mut self, opcode: u32, address: Value, low: u32) {
        let (mask, register) = (self.w.nibble(3), self.get(2));
        let places = (0..4).filter(|at| mask >> at & 1 == 1).map(|at| low + 8 * at);
        let size = mask.count_ones();
        let gathered =
            places.clone().rfold(Value::ZERO, |all, at| all << 8 | register.field(at, 8));
        match opcode {
            0xbe | 0xeb2c | 0xeb2d if size == 0 => {}
            _ if size == 0 => self.set_condition(Value::ZERO),
            0xbe | 0xeb2c | 0xeb2d => self.core.store(address, size, gathered),
            0xbd | 0xeb20 | 0xeb21 => {
                let loaded = self.core.load(address, size);
                self.set_condition(order(gathered, loaded, 32, false));
            }
            _ => {
                let loaded = self.core.load(address, size);
                let insert =
                    |all: Value, (at, n): (u32, u32)| all.with_field(at, 8, loaded >> (8 * n));
                self.set(2, 64, places.zip(0..).fold(register, insert));
                self.set_condition(order(loaded, Value::ZERO, 8 * size, true));
            }
        }
    }

    /// `mvc` and its kin go a byte at a time, which code uses to fill memory.
    fn on_characters(&mut self, opcode: u32, to: Value) {
        let w = self.w;
        let base = if w.nibble(8) == 0 { Value::ZERO } else { self.get(8) };
        let (from, is_same) = (base + bits(w.0, 11, 0), bits(w.0, 31, 16) == bits(w.0, 15, 0));
        let mut code = Value::ZERO;
        for offset in 0..=u64::from(w.byte(1)) {
            let b = self.core.load(from + offset, 1);
            let a = if opcode == 0xd2 { b } else { self.core.load(to + offset, 1) };
            let result = match opcode {
                0xd2 => b,
                0xd4 => a & b,
                0xd5 => {
                    code = code.is_zero().select(order(a, b, 8, false), code);
                    continue;
                }
                0xd6 => a | b,
                _ if is_same => Value::ZERO,
                _ => a ^ b,
            };
            code = code | (result.is_zero() ^ 1);
            self.core.store(to + offset, 1, result);
        }
        if opcode != 0xd2 {
            self.set_condition(code);
        }
    }

    /// `mvst`, `clst` and `srst`. Each loop ends on the byte in register 0.
    fn on_string(&mut self, opcode: u32) -> Option<()> {
        let (first, second, ending) = (self.get(6), self.get(7), self.core.get(0).low(8));
        for offset in 0..STRIDE {
            let (a_at, b_at) = (first + offset, second + offset);
            if opcode == 0xb25e && self.core.needed(b_at.equals(first), Halt::Store)? == 1 {
                self.set_condition(2.into());
                return Some(());
            }
            let b = self.core.load(b_at, 1);
            let is_end = self.core.needed(b.equals(ending), Halt::Store)? == 1;
            if opcode == 0xb25d {
                let a = self.core.load(a_at, 1);
                if self.core.needed(a.equals(b), Halt::Store)? == 0 {
                    self.set(6, 64, a_at);
                    self.set(7, 64, b_at);
                    let code = if is_end { 2.into() } else { order(a, b, 8, false) };
                    self.set_condition(a.equals(ending).select(Value::ONE, code));
                    return Some(());
                }
            } else if opcode == 0xb255 {
                self.core.store(a_at, 1, b);
            }
            if is_end {
                if opcode != 0xb25d {
                    self.set(6, 64, if opcode == 0xb255 { a_at } else { b_at });
                }
                self.set_condition((opcode != 0xb25d).into());
                return Some(());
            }
        }
        if opcode != 0xb25e {
            self.set(6, 64, first + STRIDE);
        }
        self.set(7, 64, second + STRIDE);
        self.set_condition(3.into());
        Some(())
    }

    /// `mvcle`. Each pair of registers is an address and a length.
    fn move_long(&mut self, padding: Value) -> Option<()> {
        let [to, from] = [2, 3].map(|at| u32::from(self.w.nibble(at)));
        let wanted = self.core.needed(self.core.get(to | 1), Halt::Store)?;
        let given = self.core.needed(self.core.get(from | 1), Halt::Store)?;
        // How far it goes at once is the CPU's choice. This one stops at the end of a page.
        let in_page = |pair| 4096 - self.core.get(pair).bits % 4096;
        let count = wanted.min(in_page(to));
        let count = if given == 0 { count } else { count.min(given).min(in_page(from)) };
        for offset in 0..count {
            let source = self.core.get(from) + offset;
            let byte = if offset < given { self.core.load(source, 1) } else { padding };
            self.core.store(self.core.get(to) + offset, 1, byte);
        }
        for (pair, moved) in [(to, count), (from, count.min(given))] {
            self.core.set(pair, self.core.get(pair) + moved);
            self.core.set(pair | 1, self.core.get(pair | 1) - moved);
        }
        let code = order(wanted.into(), given.into(), 64, false);
        self.set_condition(if count < wanted { 3.into() } else { code });
        Some(())
    }
}
