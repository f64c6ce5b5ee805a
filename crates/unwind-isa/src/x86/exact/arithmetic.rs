//! x86's arithmetic, logic and shifts, with their flags.

use iced_x86::{Mnemonic, OpKind, Register};

use super::{CARRY, OVERFLOW, PARITY, SIGN, X86, ZERO};
use crate::exact::value::{Addition, ones};
use crate::exact::{Halt, Value};

impl X86<'_, '_> {
    pub(super) fn arithmetic(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, width) = (self.i.mnemonic(), self.width(0));
        let carry = self.core.flag(CARRY);
        let result = match mnemonic {
            Add | Adc => {
                let [a, b] = self.both();
                let carry = if mnemonic == Adc { carry } else { Value::ZERO };
                self.add(a, b, carry)
            }
            Sub | Sbb | Cmp => {
                let [a, b] = self.differing();
                self.subtract(a, b, if mnemonic == Sbb { carry } else { Value::ZERO })
            }
            Inc | Dec => {
                let (a, step) = (self.read(0), if mnemonic == Inc { 1 } else { u64::MAX });
                let sum = self.add(a, step.into(), Value::ZERO);
                self.core.set(CARRY, carry);
                sum
            }
            Neg => {
                let a = self.read(0);
                self.subtract(Value::ZERO, a, Value::ZERO)
            }
            And | Test | Or | Xor => {
                let [a, b] = if mnemonic == Xor { self.differing() } else { self.both() };
                let result = match mnemonic {
                    Or => a | b,
                    Xor => a ^ b,
                    _ => a & b,
                };
                self.report(result, Value::ZERO, Value::ZERO)
            }
            Not => !self.read(0),
            Bswap if width > 16 => self.read(0).bytes_reversed(width),
            Xadd => {
                let [a, b] = self.both();
                let sum = self.add(a, b, Value::ZERO);
                // The address may be in the register that is exchanged.
                let order = if self.i.op0_kind() == OpKind::Memory { [0, 1] } else { [1, 0] };
                order.into_iter().for_each(|n| self.write(n, [sum, a][n]));
                return Some(());
            }
            Cmpxchg => return self.compare_and_exchange(),
            Shl | Sal | Shr | Sar | Rol | Ror | Shld | Shrd => self.shift(),
            Imul if self.i.op_count() > 1 => {
                let last = self.i.op_count() as usize - 1;
                let (a, b) = (self.read(last - 1), self.read(last));
                self.multiply(a, b, true)[1]
            }
            Mul | Imul | Div | Idiv => return self.on_accumulator(),
            Cbw | Cwde | Cdqe | Cwd | Cdq | Cqo => return self.widen(),
            Bt | Bts | Btr | Btc => return self.test_bit(),
            _ => self.on_bits()?,
        };
        if !matches!(mnemonic, Cmp | Test) {
            self.write(0, result);
        }
        Some(())
    }

    fn both(&mut self) -> [Value; 2] {
        [self.read(0), self.read(1)]
    }

    fn differing(&mut self) -> [Value; 2] {
        if self.operands.are_same() { [Value::ZERO; 2] } else { self.both() }
    }

    /// Sets every flag, and hands the result on.
    #[inline]
    fn report(&mut self, result: Value, carry: Value, overflow: Value) -> Value {
        let width = self.width(0);
        self.core.set(CARRY, carry);
        self.core.set(OVERFLOW, overflow);
        self.core.set(ZERO, result.low(width).is_zero());
        self.core.set(SIGN, result.bit(width - 1));
        self.core.set(PARITY, result.low(8).population() ^ 1);
        result
    }

    fn add(&mut self, a: Value, b: Value, carry: Value) -> Value {
        let added = Addition::of(a, b, carry, self.width(0));
        self.report(added.sum, added.carry, added.overflow)
    }

    pub(super) fn subtract(&mut self, a: Value, b: Value, borrow: Value) -> Value {
        let added = Addition::of(a, !b, borrow ^ 1, self.width(0));
        self.report(added.sum, added.carry ^ 1, added.overflow)
    }

    /// The high half and the low.
    fn multiply(&mut self, a: Value, b: Value, is_signed: bool) -> [Value; 2] {
        let width = self.width(0);
        let (high, low) = (a.high_product(b, width, is_signed), a * b);
        let extension = (low.extended(width, is_signed) >> (width - 1)).signed(1).low(width);
        let is_lost = high.equals(if is_signed { extension } else { Value::ZERO }) ^ 1;
        self.report(Value::UNKNOWN, is_lost, is_lost);
        [high, low]
    }

    /// The two registers of a product or a dividend, the high one first.
    fn accumulator(width: u32) -> [Register; 2] {
        match width {
            8 => [Register::AH, Register::AL],
            16 => [Register::DX, Register::AX],
            32 => [Register::EDX, Register::EAX],
            _ => [Register::RDX, Register::RAX],
        }
    }

    fn on_accumulator(&mut self) -> Option<()> {
        let (mnemonic, width, operand) = (self.i.mnemonic(), self.width(0), self.read(0));
        let is_signed = matches!(mnemonic, Mnemonic::Imul | Mnemonic::Idiv);
        let registers = Self::accumulator(width);
        let before = registers.map(|register| self.get(register));
        let after = if matches!(mnemonic, Mnemonic::Mul | Mnemonic::Imul) {
            self.multiply(before[1], operand, is_signed)
        } else if let Some([quotient, rest]) =
            Value::long_division(before, operand, width, is_signed)
        {
            self.core.forget(CARRY..=PARITY);
            [rest, quotient]
        } else {
            self.core.stop(Halt::Division);
            before
        };
        registers.into_iter().zip(after).for_each(|(register, value)| self.set(register, value));
        Some(())
    }

    fn widen(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (width, fills_high) = match self.i.mnemonic() {
            Cbw => (16, false),
            Cwde => (32, false),
            Cdqe => (64, false),
            Cwd => (16, true),
            Cdq => (32, true),
            _ => (64, true),
        };
        let [high, low] = Self::accumulator(width);
        match fills_high {
            true => self.set(high, self.get(low).bit(width - 1).signed(1)),
            false => self.set(low, self.get(low).signed(width / 2)),
        }
        Some(())
    }

    fn compare_and_exchange(&mut self) -> Option<()> {
        let ([old, new], [_, expected]) = (self.both(), Self::accumulator(self.width(0)));
        self.subtract(self.get(expected), old, Value::ZERO);
        let is_equal = self.core.flag(ZERO);
        if is_equal != Value::ZERO {
            self.write(0, is_equal.select(new, old));
        }
        match is_equal.get() {
            Some(0) => self.set(expected, old),
            Some(_) => {}
            None => self.set(self.whole(Register::RAX), Value::because(is_equal.why)),
        }
        Some(())
    }

    fn shift(&mut self) -> Value {
        use Mnemonic::*;
        let (mnemonic, width, value) = (self.i.mnemonic(), self.width(0), self.read(0));
        let count = self.read(self.i.op_count() as usize - 1).low(if width == 64 { 6 } else { 5 });
        let count = match count.get() {
            Some(0) => return value,
            Some(count) => count as u32,
            None => {
                let unknown = Value::because(count.why);
                return self.report(unknown, unknown, unknown);
            }
        };
        let last_left = width.checked_sub(count).map_or(Value::EITHER, |at| value.bit(at));
        let (result, carry) = match mnemonic {
            Shl | Sal => (value << count, last_left),
            Shr => (value >> count, value.bit(count - 1)),
            Sar => (value.signed(width).shift_signed(count), value.signed(width).bit(count - 1)),
            Rol | Ror => {
                let left = if mnemonic == Rol { count } else { width - count % width };
                let result = value.rotated_left(left, width);
                (result, result.bit(if mnemonic == Rol { 0 } else { width - 1 }))
            }
            _ if count > width => (Value::UNKNOWN, Value::EITHER),
            Shld => (value << count | self.read(1) >> (width - count), last_left),
            _ => (value >> count | self.read(1) << (width - count), value.bit(count - 1)),
        };
        let overflow = if count == 1 { (result ^ value).bit(width - 1) } else { Value::EITHER };
        if matches!(mnemonic, Rol | Ror) {
            self.core.set(CARRY, carry);
            self.core.set(OVERFLOW, overflow);
            return result;
        }
        self.report(result, carry, overflow)
    }

    fn test_bit(&mut self) -> Option<()> {
        let (width, number) = (self.width(0), self.read(1));
        let mask = (number & u64::from(width - 1)).map(|at| 1 << at);
        // A register's bit number reaches past the word that the operand names.
        let reaches = self.i.op0_kind() == OpKind::Memory && self.i.op1_kind() == OpKind::Register;
        let words = number.signed(width).shift_signed(width.ilog2());
        let far = reaches.then(|| self.address() + words * u64::from(width / 8));
        let old = match far {
            Some(address) => self.core.load(address, width / 8),
            None => self.read(0),
        };
        self.core.set(CARRY, (old & mask).is_zero() ^ 1);
        self.core.forget([SIGN, OVERFLOW, PARITY]);

        let new = match self.i.mnemonic() {
            Mnemonic::Bts => old | mask,
            Mnemonic::Btr => old & !mask,
            Mnemonic::Btc => old ^ mask,
            _ => return Some(()),
        };
        match far {
            Some(address) => self.core.store(address, width / 8, new),
            None => self.write(0, new),
        }
        Some(())
    }

    /// Counting and scanning, and the BMI extensions.
    fn on_bits(&mut self) -> Option<Value> {
        use Mnemonic::*;
        let (mnemonic, width) = (self.i.mnemonic(), self.width(0));
        if self.i.op_count() < 2 {
            return None;
        }
        let (a, b) = (self.read(1), self.read(2));
        let count = b & u64::from(width - 1);
        let (result, carry) = match mnemonic {
            Shlx => return Some(count.then(|count| a << count as u32)),
            Shrx => return Some(count.then(|count| a >> count as u32)),
            Sarx => return Some(count.then(|count| a.signed(width).shift_signed(count as u32))),
            Rorx => return Some(count.then(|count| a.rotated_right(count as u32, width))),
            Mulx => {
                let implied = self.get(Self::accumulator(width)[0]);
                self.write(1, implied * b);
                return Some(implied.high_product(b, width, false));
            }
            Bsf | Bsr => {
                self.core.forget(CARRY..=PARITY);
                self.core.set(ZERO, a.is_zero());
                let highest = a.leading_zeros(width) ^ u64::from(width - 1);
                let found = if mnemonic == Bsf { a.trailing_zeros(width) } else { highest };
                return Some(a.is_zero().select(Value::UNKNOWN, found));
            }
            Tzcnt => (a.trailing_zeros(width), a.is_zero()),
            Lzcnt => (a.leading_zeros(width), a.is_zero()),
            Popcnt => (a.population(), Value::ZERO),
            Andn => (!a & b, Value::ZERO),
            Blsr => (a & (a - 1), a.is_zero()),
            Blsmsk => (a ^ (a - 1), a.is_zero()),
            // Emulators disagree with the manual on the carry of these.
            Blsi => (a & -a, Value::EITHER),
            Bzhi => (a & b.low(8).map(|count| ones(count.min(64) as u32)), Value::EITHER),
            _ => return None,
        };
        self.report(result, carry, Value::ZERO);
        self.core.forget([PARITY]);
        if matches!(mnemonic, Tzcnt | Lzcnt) {
            self.core.forget([SIGN, OVERFLOW]);
        }
        Some(result)
    }
}
