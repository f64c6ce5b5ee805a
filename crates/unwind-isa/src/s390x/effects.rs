//! What s390x instructions do to registers and the stack.
//!
//! Source: z/Architecture Principles of Operation, appendix B. Most instructions write their first
//! operand, so the lists are of those that do something else. A 32-bit result leaves half of a
//! register as it was, which is as good as overwriting it.

use crate::effects::{Effect, Effects, Reg, Sum};
use crate::instruction::{bits, signed};

const SP: Reg = Reg(15);

/// An instruction, filled with zeros to 48 bits. Its parts are counted from the left.
#[derive(Clone, Copy)]
pub(super) struct Word(pub u64);

impl Word {
    pub fn nibble(self, at: u32) -> u8 {
        bits(self.0, 47 - 4 * at, 44 - 4 * at) as u8
    }

    pub fn byte(self, at: u32) -> u8 {
        (self.0 >> (40 - 8 * at)) as u8
    }

    pub fn immediate(self) -> i64 {
        signed(bits(self.0, 31, 16), 16)
    }

    fn general(self, at: u32) -> Reg {
        Reg(self.nibble(at))
    }

    fn float(self, at: u32) -> Reg {
        float(self.nibble(at))
    }

    /// In an address, register 0 stands for none.
    fn address_part(self, at: u32) -> Option<Reg> {
        Some(self.general(at)).filter(|register| register.0 != 0)
    }

    pub fn based(self, is_long: bool) -> Sum {
        let low = bits(self.0, 27, 16);
        let offset = if is_long { signed(bits(self.0, 15, 8) << 12 | low, 20) } else { low as i64 };
        Sum { base: self.address_part(4), ..Sum::constant(offset) }
    }

    pub fn indexed(self, is_long: bool) -> Sum {
        match (self.based(is_long), self.address_part(3)) {
            (sum @ Sum { base: Some(_), .. }, index @ Some(_)) => Sum { index, scale: 1, ..sum },
            (sum, index) => Sum { base: sum.base.or(index), ..sum },
        }
    }

    /// From the first register to the second, wrapping at 15.
    pub fn range(self) -> impl Iterator<Item = Reg> {
        let first = self.nibble(2);
        (0..=self.nibble(3).wrapping_sub(first) & 15).map(move |step| Reg((first + step) & 15))
    }
}

/// DWARF has the even ones of each eight first.
pub(super) fn float(number: u8) -> Reg {
    Reg(16 + (number & 8 | (number & 1) << 2 | number >> 1 & 3))
}

fn pair(even: Reg) -> [Effect; 2] {
    [even, Reg(even.0 | 1)].map(Effect::Clobber)
}

fn compare(one: Reg, other: Reg) -> Option<Effect> {
    (one == SP || other == SP).then_some(Effect::CompareStack(if one == SP { other } else { one }))
}

fn overwrite(address: Sum, size: u8) -> Effect {
    Effect::Store { from: None, address, size }
}

/// `far` is the address that a 32-bit distance leads to.
pub(super) fn add(w: Word, far: i64, out: &mut Effects) {
    let (to, from) = (w.general(2), w.general(3));
    let (written, long) = (Effect::Clobber(to), signed(w.0 & 0xffff_ffff, 32));
    let unsigned = long & 0xffff_ffff;
    out.push(match (w.byte(0), w.nibble(3)) {
        (0x0a, _) => Effect::Clobber(Reg(2)),
        (0x0e | 0x0f | 0xa8 | 0xa9, _) => return out.extend([to, from].into_iter().flat_map(pair)),
        (0x12 | 0x14 | 0x16 | 0x18, _) if to == from => return,
        (0x1c | 0x1d | 0x5c | 0x5d | 0x8c..=0x8f | 0xbb, _) | (0xc8, 4 | 5) => {
            return out.extend(pair(to));
        }
        (0x28, _) => Effect::copy(w.float(2), w.float(3), 0),
        (0x15 | 0x19 | 0x29 | 0x39 | 0x49 | 0x55 | 0x59 | 0x69 | 0x79, _) => return,
        (0x40, _) => overwrite(w.indexed(false), 2),
        (0x41, _) => Effect::Set { to, sum: w.indexed(false) },
        (0x42, _) => overwrite(w.indexed(false), 1),
        (0x50 | 0x70, _) => overwrite(w.indexed(false), 4),
        (opcode @ (0x60 | 0x68), _) => {
            Effect::transfer(w.float(2), w.indexed(false), 8, opcode == 0x68)
        }
        (0x20..=0x3f | 0x67..=0x6f | 0x78..=0x7f, _) => Effect::Clobber(w.float(2)),
        (0x98, _) => return out.extend(w.range().map(Effect::Clobber)),
        (0xa5, 7) => Effect::masked(to, to, w.immediate() as u64 | !0xffff),
        (0xa5, low @ (14 | 15)) => {
            Effect::constant(to, (w.immediate() & 0xffff) << (16 * (15 - low)))
        }
        (0xa7, 9) => Effect::constant(to, w.immediate()),
        (0xa7, 11) => Effect::copy(to, to, w.immediate()),
        (0xc0, 0) => Effect::constant(to, far),
        (0xc0, 1) => Effect::constant(to, long),
        (0xc0, 11) => Effect::masked(to, to, long as u64 | !0xffff_ffff),
        (0xc0, 15) => Effect::constant(to, unsigned),
        (0xc2, 4) => Effect::copy(to, to, -unsigned),
        (0xc2, 8) => Effect::copy(to, to, long),
        (0xc2, 10) => Effect::copy(to, to, unsigned),
        (0xc4, 8) => Effect::transfer(to, Sum::constant(far), 8, true),
        (0x06 | 0x10..=0x1f | 0x43 | 0x46 | 0x48..=0x4c | 0x4f | 0x51..=0x5f | 0x71, _)
        | (0x84..=0x8b | 0xa5 | 0xba | 0xbf, _)
        | (0xa7, 6..=13)
        | (0xc0, 6..)
        | (0xc2, ..=11)
        | (0xc4, 2 | 4..=6 | 12..=14)
        | (0xcc, ..=11) => written,
        (0xb2 | 0xb3 | 0xb9, _) => return with_registers(w, out),
        (0xe3, _) => return with_memory(w, out),
        (0xe5, _) if w.byte(1) == 0x48 => overwrite(w.based(false), 8),
        (0xe7 | 0xeb..=0xed, _) => return others(w, out),
        _ => return,
    });
}

/// The formats RRE and RRF.
fn with_registers(w: Word, out: &mut Effects) {
    let (to, from, third) = (w.general(6), w.general(7), w.general(4));
    let sum =
        |base, index, scale| Effect::Set { to, sum: Sum::indexed(Some(base), Some(index), scale) };
    out.push(match (w.byte(0), w.byte(1)) {
        (0xb2, 0x22 | 0x4f | 0x52 | 0xec) => Effect::Clobber(to),
        (0xb2, 0x55 | 0x5d | 0x5e) => return out.extend([to, from].map(Effect::Clobber)),
        (0xb2, _) => return,
        (0xb3, 0xc1) => Effect::copy(w.float(6), from, 0),
        (0xb3, 0xcd) => Effect::copy(to, w.float(7), 0),
        (0xb3, 0x8c | 0x98..=0x9e | 0xa8..=0xae | 0xb8..=0xba | 0xc8..=0xca)
        | (0xb3, 0xe1..=0xe3 | 0xe5 | 0xe7 | 0xe9..=0xeb | 0xed | 0xef) => Effect::Clobber(to),
        (0xb3, 0x08 | 0x09 | 0x18 | 0x19 | 0x48 | 0x49 | 0x69 | 0x84 | 0x85)
        | (0xb3, 0xe0 | 0xe4 | 0xe8 | 0xec | 0xf4 | 0xfc) => return,
        (0xb3, 0x02 | 0x12 | 0x42) if to == from => return,
        (0xb3, low @ ..0x40) if low & 14 == 14 => Effect::Clobber(w.float(4)),
        (0xb3, _) => Effect::Clobber(w.float(6)),
        (_, 0x02 | 0x04) => Effect::copy(to, from, 0),
        (_, 0x08 | 0x0a) => sum(to, from, 1),
        (_, 0x09 | 0x0b) => sum(to, from, -1),
        (_, 0xe8 | 0xea) => sum(from, third, 1),
        (_, 0xe9 | 0xeb) => sum(from, third, -1),
        (_, low @ (0x14 | 0x16)) => Effect::SetExtended {
            to,
            sum: Sum::indexed(None, Some(from), 1),
            size: 4,
            signed: low == 0x14,
        },
        (_, 0x80) => Effect::Displace { to, from: to },
        (_, 0x20 | 0x21) => return out.extend(compare(to, from)),
        (_, 0x30 | 0x31 | 0x60 | 0x61 | 0x72 | 0x73 | 0xcd | 0xcf | 0xdd | 0xdf) => return,
        (_, 0x0d | 0x1d | 0x83 | 0x86 | 0x87 | 0x96 | 0x97 | 0xec) => return out.extend(pair(to)),
        _ => Effect::Clobber(to),
    });
}

/// The format RXY.
fn with_memory(w: Word, out: &mut Effects) {
    let (to, address) = (w.general(2), w.indexed(true));
    out.push(match w.byte(5) {
        0x02 | 0x04 => Effect::transfer(to, address, 8, true),
        0x08 | 0x0a => Effect::AddLoaded { to, address, size: 8 },
        0x09 | 0x0b | 0x80 => Effect::Displace { to, from: to },
        low @ (0x14 | 0x16) => Effect::Load { to, address, size: 4, signed: low == 0x14 },
        0x24 => Effect::transfer(to, address, 8, false),
        0x71 => Effect::Set { to, sum: address },
        0x50 => overwrite(address, 4),
        // Other stores, comparisons and branches.
        0x25 | 0x26 | 0x2e | 0x2f | 0x3e | 0x3f | 0x70 | 0x72 | 0x8e | 0xc3 | 0xc7 | 0xcb
        | 0x20 | 0x21 | 0x30 | 0x31 | 0x34 | 0x36 | 0x47 | 0x49 | 0x4d | 0x55 | 0x59 | 0x79
        | 0xcd | 0xcf => return,
        0x0d | 0x1d | 0x5c | 0x84 | 0x86 | 0x87 | 0x8f | 0x96 | 0x97 => {
            return out.extend(pair(to));
        }
        _ => Effect::Clobber(to),
    });
}

/// The other formats whose opcode ends in their last byte.
fn others(w: Word, out: &mut Effects) {
    let (to, from, address) = (w.general(2), w.general(3), w.based(true));
    out.push(match (w.byte(0), w.byte(5)) {
        (0xeb, low @ (0x04 | 0x24)) => {
            let moves = || {
                w.range().zip(0..).map(|(data, at)| {
                    (data, Effect::transfer(data, address.plus(8 * at), 8, low == 0x04))
                })
            };
            // The base must last until the others are loaded.
            for is_base in [false, true] {
                out.extend(
                    moves()
                        .filter(|(data, _)| (Some(*data) == address.base) == is_base)
                        .map(|it| it.1),
                );
            }
            return;
        }
        (0xeb, 0x96 | 0x98) => return out.extend(w.range().map(Effect::Clobber)),
        (0xeb, 0x0d) if address.base.is_none() && (0..31).contains(&address.offset) => {
            Effect::Set { to, sum: Sum::indexed(None, Some(from), 1 << address.offset) }
        }
        (0xeb, 0x31 | 0x3e) => return out.extend(pair(to)),
        (0xeb, 0x8e | 0x8f) => return out.extend([to, from].into_iter().flat_map(pair)),
        (0xec, 0x64 | 0x65) => return out.extend(compare(to, from)),
        (0xec, 0xd9 | 0xdb) => Effect::copy(to, from, w.immediate()),
        // `risbg` from bit 0, with the rest zeroed and no rotation.
        (0xec, 0x55 | 0x59) if w.byte(2) == 0 && w.byte(3) >= 128 && w.byte(4) == 0 => {
            Effect::Align { to, from, bits: 63 - (w.byte(3) & 63) }
        }
        (0xec, 0x54 | 0x56 | 0x57) if w.byte(2) >= 128 => return,
        (0xeb, 0x0a..=0x0d | 0x14 | 0x1c | 0x1d | 0x30 | 0x44 | 0x45 | 0x4c | 0x80 | 0x81)
        | (0xeb, 0xdc..=0xe0 | 0xe2 | 0xe4..=0xea | 0xf2 | 0xf4..=0xfa)
        | (0xec, 0x42..=0x5d | 0xd8 | 0xda)
        | (0xe7, 0x21 | 0x27) => Effect::Clobber(to),
        (0xed, low @ (0x65 | 0x67)) => {
            Effect::transfer(w.float(2), w.indexed(true), 8, low == 0x65)
        }
        (0xed, 0x08 | 0x09 | 0x10..=0x12 | 0x18 | 0x19) => return,
        (0xed, low @ ..0x40) if low & 14 == 14 => Effect::Clobber(w.float(8)),
        (0xed, ..0x38 | 0x64) => Effect::Clobber(w.float(2)),
        // Stores and tests write no vector. The first sixteen vectors hold the floats.
        (0xe7, 0x08..=0x0e | 0x1a | 0x1b | 0x3e | 0x3f | 0xca | 0xcb | 0xd8 | 0xd9 | 0xdb) => {
            return;
        }
        // `vlm`, whose last register may be among the second sixteen.
        (0xe7, 0x36) if w.nibble(9) & 8 == 0 => {
            let last = if w.nibble(9) & 4 == 0 { w.nibble(3) } else { 15 };
            return out.extend((w.nibble(2)..=last).map(float).map(Effect::Clobber));
        }
        (0xe7, _) if w.nibble(9) & 8 == 0 => Effect::Clobber(w.float(2)),
        _ => return,
    });
}
