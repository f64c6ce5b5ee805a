//! AArch64's loads and stores. No other thread runs, so an exclusive store succeeds.

use super::{A64, VECTORS};
use crate::exact::{Halt, Value};

impl A64<'_, '_> {
    pub(super) fn memory(&mut self) -> Option<()> {
        let w = self.w;
        match (w.bits(28, 2), w.bit(26), w.bit(24)) {
            (0b00, false, false) => self.exclusive(),
            (0b00, true, _) => self.structures(),
            (0b01, _, false) => self.literal(),
            (0b01, false, _) if !w.bit(21) && w.bits(10, 2) == 0 => {
                self.single_at(self.or_sp(5) + w.signed(12, 9) as u64);
                Some(())
            }
            (0b10, ..) => self.pair(),
            (0b11, ..) => self.single(),
            _ => {
                self.core.stop(Halt::Unsupported);
                Some(())
            }
        }
    }

    /// Moves a general register, or a vector if bit 26 says so. `signed_to` is a width.
    fn transfer(
        &mut self,
        number: u32,
        address: Value,
        size: u32,
        is_load: bool,
        signed_to: Option<u32>,
    ) {
        let vector = VECTORS + number;
        match (self.w.bit(26), is_load) {
            (true, true) if size == 16 => {
                let loaded = self.core.load_pair(address);
                self.core.set_vector(vector, loaded);
            }
            (true, false) if size == 16 => self.core.store_pair(address, self.core.vector(vector)),
            (true, true) => {
                let loaded = self.core.load(address, size);
                self.core.set_vector(vector, [loaded, Value::ZERO]);
            }
            (true, false) => self.core.store(address, size, self.core.get(vector)),
            (false, true) => {
                let loaded = self.core.load(address, size);
                self.set(
                    number,
                    signed_to.map_or(loaded, |width| loaded.signed(8 * size).low(width)),
                );
            }
            (false, false) => self.core.store(address, size, self.numbered(number)),
        }
    }

    fn literal(&mut self) -> Option<()> {
        let (w, kind) = (self.w, self.w.bits(30, 2));
        let address = self.pc.wrapping_add_signed(4 * w.signed(5, 19)).into();
        match (w.bit(26), kind) {
            (_, 3) => {}
            (false, 2) => self.transfer(w.bits(0, 5), address, 4, true, Some(64)),
            _ => self.transfer(w.bits(0, 5), address, 4 << kind, true, None),
        }
        Some(())
    }

    fn scale(&self) -> u32 {
        if self.w.bit(26) && self.w.bit(23) { 4 } else { self.w.bits(30, 2) }
    }

    fn single_at(&mut self, address: Value) {
        let (w, scale) = (self.w, self.scale());
        let signed_to = (!w.bit(26) && w.bit(23)).then_some(64 >> w.bits(22, 1));
        let is_prefetch = signed_to.is_some() && scale == 3;
        if !is_prefetch {
            let is_load = w.bit(22) || signed_to.is_some();
            self.transfer(w.bits(0, 5), address, 1 << scale, is_load, signed_to);
        }
    }

    fn single(&mut self) -> Option<()> {
        let (w, base, scale) = (self.w, self.or_sp(5), self.scale());
        match (w.bit(24), w.bit(21), w.bits(10, 2)) {
            (true, ..) => self.single_at(base + (u64::from(w.bits(10, 12)) << scale)),
            (_, true, 0b10) => self.single_at(base + (self.extended() << (scale * w.bits(12, 1)))),
            (_, true, 0b00) => self.atomic(base),
            (_, true, _) => self.core.stop(Halt::Unsupported),
            (_, false, mode) => {
                let moved = base + w.signed(12, 9) as u64;
                self.single_at(if mode == 0b01 { base } else { moved });
                if mode & 1 == 1 {
                    self.core.set(w.bits(5, 5), moved);
                }
            }
        }
        Some(())
    }

    fn atomic(&mut self, address: Value) {
        let (w, size, operand) = (self.w, 1 << self.w.bits(30, 2), self.or_zero(16));
        let old = self.core.load(address, size);
        let is_less = old.is_less(operand, 8 * size, !w.bit(13));
        let new = match w.bits(12, 4) {
            0 => old + operand,
            1 => old & !operand,
            2 => old ^ operand,
            3 => old | operand,
            4 | 6 => is_less.select(operand, old),
            5 | 7 => is_less.select(old, operand),
            8 => operand,
            12 => return self.set(w.bits(0, 5), old),
            _ => return self.core.stop(Halt::Unsupported),
        };
        self.core.store(address, size, new);
        self.set(w.bits(0, 5), old);
    }

    fn pair(&mut self) -> Option<()> {
        let (w, base, kind) = (self.w, self.or_sp(5), self.w.bits(30, 2));
        let is_signed = !w.bit(26) && kind == 1;
        if is_signed && !w.bit(22) || kind == 3 {
            self.core.stop(Halt::Unsupported);
            return Some(());
        }
        let size = if w.bit(26) { 4 << kind } else { 4 << (kind / 2) };
        let moved = base + (w.signed(15, 7) * i64::from(size)) as u64;
        let first = if w.bits(23, 2) == 0b01 { base } else { moved };
        for (low, address) in [(0, first), (10, first + u64::from(size))] {
            self.transfer(w.bits(low, 5), address, size, w.bit(22), is_signed.then_some(64));
        }
        if w.bit(23) {
            self.core.set(w.bits(5, 5), moved);
        }
        Some(())
    }

    fn exclusive(&mut self) -> Option<()> {
        let (w, address, size) = (self.w, self.or_sp(5), 1 << self.w.bits(30, 2));
        let (is_ordered, is_load, is_pair) = (w.bit(23), w.bit(22), w.bit(21));
        if is_pair && is_ordered {
            let old = self.core.load(address, size);
            let is_expected = old.equals(self.or_zero(16).low(8 * size));
            self.core.store(address, size, is_expected.select(self.or_zero(0), old));
            self.set(w.bits(16, 5), old);
        } else if is_pair && !w.bit(31) {
            self.core.stop(Halt::Unsupported);
        } else {
            self.transfer(w.bits(0, 5), address, size, is_load, None);
            if is_pair {
                self.transfer(w.bits(10, 5), address + u64::from(size), size, is_load, None);
            }
            if !is_load && !is_ordered {
                self.set(w.bits(16, 5), Value::ZERO);
            }
        }
        Some(())
    }

    /// `ld1` and `st1` of whole vectors are exact.
    fn structures(&mut self) -> Option<()> {
        let (w, base, is_load) = (self.w, self.or_sp(5), self.w.bit(22));
        let whole = 8 << w.bits(30, 1);
        let (count, size, is_in_order) = match w.bits(12, 4) {
            kind if w.bit(24) => {
                let scale = match kind >> 2 {
                    2 => 2 + w.bits(10, 1),
                    3 => w.bits(10, 2),
                    scale => scale,
                };
                ((w.bits(13, 1) << 1 | w.bits(21, 1)) + 1, 1 << scale, false)
            }
            0b0111 => (1, whole, true),
            kind => (4 - (kind >> 2).min(2), whole, kind & 2 != 0),
        };
        for n in 0..count {
            let (number, address) = ((w.bits(0, 5) + n) % 32, base + u64::from(n * size));
            match (is_in_order, is_load) {
                (true, _) => self.transfer(number, address, size, is_load, None),
                (false, true) => self.core.set_vector(VECTORS + number, [Value::UNKNOWN; 2]),
                (false, false) => self.core.smear(address, size),
            }
        }
        if w.bit(23) {
            let is_constant = w.bits(16, 5) == 31;
            let step = if is_constant { u64::from(count * size).into() } else { self.or_zero(16) };
            self.core.set(w.bits(5, 5), base + step);
        }
        Some(())
    }
}
