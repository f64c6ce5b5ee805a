//! ppc64's loads and stores. No other thread runs, so a conditional store succeeds.

use super::{FLOATS, Power, SUMMARY};
use crate::effects::field;
use crate::exact::{Halt, Value};
use crate::instruction::{bits, signed};

#[derive(Clone, Copy)]
enum Move {
    Load(u32),
    LoadSigned(u32),
    Store(u32),
    LoadDouble,
    StoreDouble,
    /// A `float` is converted on the way, which is arithmetic.
    LoadSingle,
    StoreSingle,
}

/// By half the primary opcode, less 16. The indexed forms have the same order.
fn ordinary(number: u32) -> Option<Move> {
    use Move::*;
    let first = [Load(4), Load(1), Store(4), Store(1), Load(2), LoadSigned(2), Store(2)];
    let floats = [LoadSingle, LoadDouble, StoreSingle, StoreDouble];
    first.get(number as usize).or_else(|| floats.get((number as usize).checked_sub(8)?)).copied()
}

impl Power<'_, '_> {
    fn transfer(&mut self, how: Move, address: Value, updates: bool) -> Option<()> {
        let float = FLOATS + self.number(21);
        match how {
            Move::Load(size) | Move::LoadSigned(size) => {
                let loaded = self.core.load(address, size);
                self.set(21, loaded.extended(8 * size, matches!(how, Move::LoadSigned(_))));
            }
            Move::Store(size) => self.core.store(address, size, self.get(21)),
            Move::LoadDouble => {
                let loaded = self.core.load(address, 8);
                self.core.set_vector(float, [loaded, Value::UNKNOWN]);
            }
            Move::StoreDouble => self.core.store(address, 8, self.core.get(float)),
            Move::LoadSingle => self.core.set_vector(float, [Value::UNKNOWN; 2]),
            Move::StoreSingle => self.core.smear(address, 4),
        }
        if updates {
            self.set(16, address);
        }
        Some(())
    }

    pub(super) fn displaced(&mut self) -> Option<()> {
        let (w, opcode) = (self.w, self.w >> 26);
        let at = |unused_bits: u32| self.base() + signed(w & 0xffff & !unused_bits, 16) as u64;
        match (opcode, w & 3) {
            (58, kind @ ..2) => self.transfer(Move::Load(8), at(3), kind == 1),
            (58, 2) => self.transfer(Move::LoadSigned(4), at(3), false),
            (62, kind @ ..2) => self.transfer(Move::Store(8), at(3), kind == 1),
            (61, 1) => self.whole_vector(self.number(21) | (w & 8) << 2, at(15), w & 4 == 0),
            (61, 2 | 3) => {
                self.core.smear(at(3), 8 >> (w & 1));
                Some(())
            }
            (57, 2 | 3) => {
                self.forget_vector(32 + self.number(21));
                Some(())
            }
            _ if let Some(how) = opcode.checked_sub(32).and_then(|it| ordinary(it / 2)) => {
                self.transfer(how, at(0), opcode & 1 == 1)
            }
            _ => self.refuse(),
        }
    }

    fn refuse(&mut self) -> Option<()> {
        self.core.stop(Halt::Unsupported);
        None
    }

    pub(super) fn indexed(&mut self) -> Option<()> {
        let (kind, address) = (field(self.w, 1, 10), self.base() + self.get(11));
        let updates = kind & 32 != 0;
        match kind {
            21 | 53 => self.transfer(Move::Load(8), address, updates),
            149 | 181 => self.transfer(Move::Store(8), address, updates),
            341 | 373 => self.transfer(Move::LoadSigned(4), address, updates),
            20 | 52 | 84 | 116 => {
                self.transfer(Move::Load([4, 1, 8, 2][kind as usize / 32]), address, false)
            }
            150 | 214 | 694 | 726 => {
                self.set_field(0, self.core.flag(SUMMARY) | 2);
                self.transfer(
                    Move::Store([4, 8, 1, 2][(kind / 512 * 2 + field(kind, 6, 1)) as usize]),
                    address,
                    false,
                )
            }
            532 | 534 | 790 | 660 | 662 | 918 => {
                let size = if kind & 256 != 0 { 2 } else { 8 >> field(kind, 1, 1) };
                if kind & 128 != 0 {
                    self.core.store(address, size, self.get(21).bytes_reversed(8 * size));
                    return Some(());
                }
                let loaded = self.core.load(address, size);
                self.set(21, loaded.bytes_reversed(8 * size));
                Some(())
            }
            855 | 887 => {
                let loaded = self.core.load(address, 4).extended(32, kind == 855);
                self.core.set_vector(FLOATS + self.number(21), [loaded, Value::UNKNOWN]);
                Some(())
            }
            983 => {
                self.core.store(address, 4, self.core.get(FLOATS + self.number(21)));
                Some(())
            }
            _ if let Some(how) = ordinary(kind / 64).filter(|_| kind & 31 == 23) => {
                self.transfer(how, address, updates)
            }
            _ if let Some(()) = self.indexed_vector(kind, address) => Some(()),
            // Arithmetic and logic that are not modelled, and moves from the time base.
            _ if matches!(kind & 31, 8..=11 | 24 | 26..=28) || kind == 371 => {
                self.core.forget([SUMMARY, super::CARRY]);
                if self.w & 1 == 1 {
                    self.set_field(0, Value::UNKNOWN);
                }
                None
            }
            _ => self.refuse(),
        }
    }

    pub(super) fn prefixed(&mut self, pair: u64) -> Option<()> {
        let distance = signed(bits(pair, 49, 32) << 16 | bits(pair, 15, 0), 34) as u64;
        let address = if bits(pair, 52, 52) == 1 { self.pc.into() } else { self.base() } + distance;
        let how = match (bits(pair, 57, 56), self.w >> 26) {
            (2, 14) => {
                self.set(21, address);
                return Some(());
            }
            (2, opcode @ 32..) => ordinary((opcode - 32) / 2),
            (0, 41) => Some(Move::LoadSigned(4)),
            (0, 57) => Some(Move::Load(8)),
            (0, 61) => Some(Move::Store(8)),
            (0, opcode @ (50 | 51 | 54 | 55)) => {
                return self.whole_vector(
                    self.number(21) | (opcode & 1) << 5,
                    address,
                    opcode < 54,
                );
            }
            (3, 0) => return Some(()),
            _ => None,
        };
        match how {
            Some(how) => self.transfer(how, address, false),
            None => self.refuse(),
        }
    }
}
