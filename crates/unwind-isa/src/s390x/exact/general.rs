//! The s390x instructions that combine a register with one more operand, a row each.
//!
//! An instruction's format says where that operand is, and its row what is done with it.

use super::Z;
use super::operations::Operation::{self, *};
use crate::exact::Value;

/// The operation, the width of its result, and the operand's width: negative if it is signed.
pub(super) type Row = (Operation, u32, i32);

#[rustfmt::skip]
pub(super) fn row(opcode: u32) -> Option<Row> {
    Some(match opcode {
        0x18 | 0x58 | 0xe358 | 0xc4d | 0xc09 => (Load, 32, 32),
        0xb904 | 0xe304 | 0xc48 => (Load, 64, 64),
        0xb914 | 0xe314 | 0xc4c | 0xc01 => (Load, 64, -32),
        0xb916 | 0xe316 | 0xc4e | 0xc0f => (Load, 64, 32),
        0x48 | 0xe378 | 0xb927 | 0xc45 | 0xa78 => (Load, 32, -16),
        0xb907 | 0xe315 | 0xc44 | 0xa79 => (Load, 64, -16),
        0xb995 | 0xe395 | 0xc42 => (Load, 32, 16),
        0xb985 | 0xe391 | 0xc46 => (Load, 64, 16),
        0xb926 | 0xe376 => (Load, 32, -8),
        0xb906 | 0xe377 => (Load, 64, -8),
        0xb994 | 0xe394 => (Load, 32, 8),
        0xb984 | 0xe390 => (Load, 64, 8),
        0x43 | 0xe373 => (Load, 8, 8),
        0xb917 | 0xe317 => (Load31, 64, 32),
        0xe31f => (Reverse, 16, 16),
        0xb91f | 0xe31e => (Reverse, 32, 32),
        0xb90f | 0xe30f => (Reverse, 64, 64),
        0x12 | 0xe312 => (Test, 32, 32),
        0xb902 | 0xe302 => (Test, 64, 64),
        0xb912 | 0xe332 => (Test, 64, -32),
        0x13 => (Negate, 32, 32), 0xb903 => (Negate, 64, 64), 0xb913 => (Negate, 64, -32),
        0x10 => (Positive, 32, 32), 0xb900 => (Positive, 64, 64), 0xb910 => (Positive, 64, -32),
        0x11 => (Negative, 32, 32), 0xb901 => (Negative, 64, 64), 0xb911 => (Negative, 64, -32),

        0x42 | 0xe372 => (Store, 8, 8),
        0x40 | 0xe370 | 0xc47 => (Store, 16, 16),
        0x50 | 0xe350 | 0xc4f => (Store, 32, 32),
        0xe324 | 0xc4b => (Store, 64, 64),
        0xe33f => (StoreReversed, 16, 16), 0xe33e => (StoreReversed, 32, 32), 0xe32f => (StoreReversed, 64, 64),

        0x1a | 0x5a | 0xe35a | 0xc29 | 0xb9f8 => (Add, 32, 32),
        0xb908 | 0xe308 | 0xb9e8 => (Add, 64, 64),
        0xb918 | 0xe318 | 0xc28 => (Add, 64, -32),
        0x4a | 0xe37a | 0xa7a | 0xecd8 => (Add, 32, -16),
        0xe338 | 0xa7b | 0xecd9 => (Add, 64, -16),
        0x1b | 0x5b | 0xe35b | 0xb9f9 => (Subtract, 32, 32),
        0xb909 | 0xe309 | 0xb9e9 => (Subtract, 64, 64),
        0xb919 | 0xe319 => (Subtract, 64, -32),
        0x4b | 0xe37b => (Subtract, 32, -16),
        0xe339 => (Subtract, 64, -16),
        0x1e | 0x5e | 0xe35e | 0xc2b | 0xb9fa => (AddLogical, 32, 32),
        0xb90a | 0xe30a | 0xb9ea => (AddLogical, 64, 64),
        0xb91a | 0xe31a | 0xc2a => (AddLogical, 64, 32),
        0xecda => (AddLogical, 32, -16), 0xecdb => (AddLogical, 64, -16),
        0x1f | 0x5f | 0xe35f | 0xc25 | 0xb9fb => (SubtractLogical, 32, 32),
        0xb90b | 0xe30b | 0xb9eb => (SubtractLogical, 64, 64),
        0xb91b | 0xe31b | 0xc24 => (SubtractLogical, 64, 32),
        0xb998 | 0xe398 => (AddCarry, 32, 32), 0xb988 | 0xe388 => (AddCarry, 64, 64),
        0xb999 | 0xe399 => (SubtractBorrow, 32, 32), 0xb989 | 0xe389 => (SubtractBorrow, 64, 64),

        0x14 | 0x54 | 0xe354 | 0xc0b | 0xb9f4 => (And, 32, 32),
        0xb980 | 0xe380 | 0xb9e4 => (And, 64, 64),
        0x16 | 0x56 | 0xe356 | 0xc0d | 0xb9f6 => (Or, 32, 32),
        0xb981 | 0xe381 | 0xb9e6 => (Or, 64, 64),
        0x17 | 0x57 | 0xe357 | 0xc07 | 0xb9f7 => (Xor, 32, 32),
        0xb982 | 0xe382 | 0xb9e7 => (Xor, 64, 64),
        0xb9f5 => (AndNot, 32, 32), 0xb9e5 => (AndNot, 64, 64),

        0x19 | 0x59 | 0xe359 | 0xc2d | 0xc6d => (Compare, 32, 32),
        0xb920 | 0xe320 | 0xc68 => (Compare, 64, 64),
        0xb930 | 0xe330 | 0xc2c | 0xc6c => (Compare, 64, -32),
        0x49 | 0xe379 | 0xa7e | 0xc65 => (Compare, 32, -16),
        0xe334 | 0xa7f | 0xc64 => (Compare, 64, -16),
        0x15 | 0x55 | 0xe355 | 0xc2f | 0xc6f => (CompareLogical, 32, 32),
        0xb921 | 0xe321 | 0xc6a => (CompareLogical, 64, 64),
        0xb931 | 0xe331 | 0xc2e | 0xc6e => (CompareLogical, 64, 32),
        0xc67 => (CompareLogical, 32, 16), 0xc66 => (CompareLogical, 64, 16),

        0x71 | 0xe351 | 0xb252 | 0xc21 => (Multiply, 32, 32),
        0xb90c | 0xe30c => (Multiply, 64, 64),
        0xb91c | 0xe31c | 0xc20 => (Multiply, 64, -32),
        0x4c | 0xe37c | 0xa7c => (Multiply, 32, -16),
        0xe33c | 0xa7d => (Multiply, 64, -16),
        0xb9fd | 0xe353 => (MultiplyAndTest, 32, 32), 0xb9ed | 0xe383 => (MultiplyAndTest, 64, 64),
        0x1c | 0x5c | 0xe35c => (MultiplyPair, 32, -32), 0xe384 => (MultiplyPair, 64, -64),
        0xb996 | 0xe396 => (MultiplyPair, 32, 32), 0xb986 | 0xe386 => (MultiplyPair, 64, 64),
        0x1d | 0x5d => (DividePair, 32, -32),
        0xb997 | 0xe397 => (DividePair, 32, 32), 0xb987 | 0xe387 => (DividePair, 64, 64),
        0xb90d | 0xe30d => (DivideSingle, 64, -64), 0xb91d | 0xe31d => (DivideSingle, 64, -32),

        0xb974 => (NotAnd, 32, 32), 0xb964 => (NotAnd, 64, 64),
        0xb975 => (OrNot, 32, 32), 0xb965 => (OrNot, 64, 64),
        0xb976 => (NotOr, 32, 32), 0xb966 => (NotOr, 64, 64),
        0xb977 => (NotXor, 32, 32), 0xb967 => (NotXor, 64, 64),
        0xe33b => (LoadRounded, 32, 32), 0xe32a => (LoadRounded, 64, 64), 0xe33a => (LoadRounded, 64, 32),
        _ => return high_row(opcode),
    })
}

/// Those that work on the high half of a register.
#[rustfmt::skip]
fn high_row(opcode: u32) -> Option<Row> {
    Some(match opcode {
        0xe3c0 => (Load, 32, -8), 0xe3c2 => (Load, 32, 8),
        0xe3c4 => (Load, 32, -16), 0xe3c6 => (Load, 32, 16), 0xe3ca => (Load, 32, 32),
        0xe3c3 => (Store, 8, 8), 0xe3c7 => (Store, 16, 16), 0xe3cb => (Store, 32, 32),
        0xcc8 | 0xb9c8 | 0xb9d8 => (Add, 32, 32),
        0xb9c9 | 0xb9d9 => (Subtract, 32, 32),
        0xcca | 0xb9ca | 0xb9da => (AddLogical, 32, 32),
        0xb9cb | 0xb9db => (SubtractLogical, 32, 32),
        0xccd | 0xe3cd | 0xb9cd | 0xb9dd => (Compare, 32, 32),
        0xccf | 0xe3cf | 0xb9cf | 0xb9df => (CompareLogical, 32, 32),
        _ => return None,
    })
}

impl Z<'_, '_> {
    pub(super) fn general(&mut self, opcode: u32, (operation, width, size): Row) {
        let (format, is_signed, size) = (self.w.byte(0), size < 0, size.unsigned_abs());
        let low = if high_row(opcode).is_some() { 32 } else { 0 };
        let address = match format {
            0x40..=0x7f => Some(self.indexed(false)),
            0xe3 => Some(self.indexed(true)),
            0xc4 | 0xc6 => Some(self.relative(self.long())),
            _ => None,
        };
        if let (Store | StoreReversed, Some(address)) = (operation, address) {
            let value = self.get(2) >> low;
            let value = if operation == Store { value } else { value.bytes_reversed(size) };
            return self.core.store(address, size / 8, value);
        }

        // The nibbles of the result and the first operand, and that of a second register.
        let (to, first, second) = match format {
            ..0x40 => (2, 2, Some(3)),
            0xb9 if matches!(opcode & 0xff, 0x64..=0x77 | 0xc8..=0xcb | 0xd8..=0xdb | 0xe0..) => {
                (6, 7, Some(4))
            }
            0xb2 | 0xb9 => (6, 6, Some(7)),
            0xec => (2, 3, None),
            _ => (2, 2, None),
        };
        let operand = match (address, second) {
            (Some(address), _) => self.core.load(address, size / 8),
            (_, Some(at)) => self.get(at) >> if opcode >> 4 == 0xb9d { 0 } else { low },
            _ if matches!(format, 0xc0 | 0xc2 | 0xcc) => self.long(),
            _ => self.short(),
        };
        let operand = operand.extended(size, is_signed);
        let number = self.w.nibble(to).into();
        if matches!(operation, MultiplyPair | DividePair | DivideSingle) {
            return self.on_pair(operation, number, operand, width, is_signed);
        }

        let is_same = second.is_some_and(|at| self.w.nibble(at) == self.w.nibble(first));
        let cancels = is_same && size == width && low == 0 && operation.is_difference();
        let [a, b] = if cancels { [Value::ZERO; 2] } else { [self.get(first) >> low, operand] };
        if let Some(result) = self.operate(operation, a, b, width) {
            self.core.set(number, self.core.get(number).with_field(low, width, result));
        }
    }
}
