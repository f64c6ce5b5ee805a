//! The flow and the effects of AArch64 instructions.
//!
//! Source: the Arm Architecture Reference Manual, "A64 instruction set encoding".
//!
//! What an instruction writes follows from its encoding group, so extensions that a disassembler
//! does not know are still covered. Register 31 is `sp` in some fields and zero in the others.
//! Of the scalable vectors' stores, only those of a whole vector are followed.

use unwind_protocol::Address;

use crate::effects::{Condition, Destination, Effect, Effects, Flow, Reg, Sum, field};
use crate::instruction::{Code, Decoded, DecoderState, Reference, signed};

const LINK: Reg = Reg(30);
const SP: Reg = Reg(31);
/// A vector's length in units of eight bytes.
const VG: Reg = Reg(64);
/// Makes the next signing or authenticating hint take in a PC.
const PACM: u32 = 0xd503_24ff;

pub(super) fn decode(code: &Code, out: &mut Effects) -> Option<Decoded> {
    let word = Word(code.read(0, 4)? as u32);
    let mut flow = Flow::Next;
    match word.bits(25, 4) {
        0b0000 if word.bits(16, 16) == 0 => flow = Flow::Trap,
        0b0000 if word.bit(31) => {}
        0b0010 => match scalable_vector(word) {
            Some(effect) => out.push(effect),
            None => out
                .extend((0..vectors_written(word)).map(|n| Effect::Clobber(word.later_vector(n)))),
        },
        0b1001 if word.matches(0xffc0_001f, 0xf380_001f) => out.push(Effect::Sign(LINK, false)),
        0b1000 | 0b1001 => out.extend(with_immediate(word, code.address)),
        0b1010 | 0b1011 => flow = control(word, code, out),
        0b0101 | 0b1101 => out.extend(with_registers(word)),
        0b0111 | 0b1111 => out.extend(floating_point(word)),
        0b0100 | 0b0110 | 0b1100 | 0b1110 => memory(word, out),
        _ => flow = Flow::Unknown,
    }
    let is_exception_return = word.matches(0xffe0_0000, 0xd680_0000);
    let is_after_pacm = code.state.carried != 0 && word.matches(0xffff_ff1f, 0xd503_231f);
    Some(Decoded {
        signs_with_pc: is_after_pacm
            || signs_with_pc(word).is_some()
            || word.matches(0xffc0_001f, 0xf380_001f),
        next: DecoderState { is_thumb: false, carried: (word.0 == PACM).into() },
        reference: reference(word, code),
        is_landing_pad: word.matches(0xffff_ff3f, 0xd503_241f),
        ..Decoded::new(4, flow, !is_exception_return)
    })
}

/// `paciasppc` and its kin sign, and `autiasppcr` does not.
fn signs_with_pc(w: Word) -> Option<bool> {
    w.matches(0xffff_dbff, 0xdac1_83fe)
        .then_some(true)
        .or(w.matches(0xffff_f81f, 0xdac1_901e).then_some(false))
}

fn reference(w: Word, code: &Code) -> Option<Reference> {
    let words = w.signed(5, 19);
    let distance = words * 4 + i64::from(w.bits(29, 2));
    let literal = |size| Reference::Literal(code.relative(words * 4), size);
    Some(match w.bits(24, 8) {
        0x10 | 0x30 | 0x50 | 0x70 => Reference::Address(code.relative(distance)),
        0x90 | 0xb0 | 0xd0 | 0xf0 => {
            Reference::Page(Address(code.relative(distance << 12).0 & !0xfff))
        }
        0x18 | 0x1c | 0x98 => literal(4),
        0x58 | 0x5c => literal(8),
        0x9c => literal(16),
        0xd8 => Reference::Address(code.relative(words * 4)),
        0x55 | 0xf3
            if w.matches(0xffc0_001f, 0x5500_001f) || w.matches(0xffc0_001f, 0xf380_001f) =>
        {
            Reference::Address(code.relative(-4 * i64::from(w.bits(5, 16))))
        }
        _ => return None,
    })
}

#[derive(Clone, Copy)]
pub(super) struct Word(pub u32);

impl Word {
    pub fn bits(self, low: u32, count: u32) -> u32 {
        field(self.0, low, count)
    }

    pub fn bit(self, at: u32) -> bool {
        self.bits(at, 1) == 1
    }

    pub fn signed(self, low: u32, count: u32) -> i64 {
        signed(self.bits(low, count), count)
    }

    pub fn matches(self, mask: u32, value: u32) -> bool {
        self.0 & mask == value
    }

    /// The register in a field where 31 means `sp`.
    fn or_sp(self, low: u32) -> Reg {
        Reg(self.bits(low, 5) as u8)
    }

    /// The register in a field where 31 means zero.
    fn or_zero(self, low: u32) -> Option<Reg> {
        Some(self.or_sp(low)).filter(|&register| register != SP)
    }

    fn vector(self, low: u32) -> Reg {
        Reg(32 + self.bits(low, 5) as u8)
    }

    /// The one `n` after the first of a list.
    fn later_vector(self, n: u32) -> Reg {
        Reg(32 + ((self.bits(0, 5) + n) % 32) as u8)
    }

    /// The register that a load or store moves.
    fn data(self, low: u32) -> Option<Reg> {
        if self.bit(26) { Some(self.vector(low)) } else { self.or_zero(low) }
    }
}

fn clobber(register: Option<Reg>) -> Option<Effect> {
    register.map(Effect::Clobber)
}

fn with_immediate(w: Word, address: Address) -> Option<Effect> {
    let is_wide = w.bit(31);
    let set = |to, sum| Some(Effect::Set { to, sum });
    let constant = |to, value: u64| {
        set(to, Sum::constant(if is_wide { value as i64 } else { i64::from(value as u32) }))
    };
    match w.bits(23, 3) {
        0b000 | 0b001 => {
            let distance = w.signed(5, 19) << 2 | i64::from(w.bits(29, 2));
            let (from, unit) = if is_wide { (address.0 & !0xfff, 12) } else { (address.0, 0) };
            set(w.or_zero(0)?, Sum::constant((from as i64).wrapping_add(distance << unit)))
        }
        0b010 => {
            let to = if w.bit(29) { w.or_zero(0)? } else { w.or_sp(0) };
            let amount = i64::from(w.bits(10, 12)) << (12 * w.bits(22, 1));
            let sum = Sum::at(w.or_sp(5), if w.bit(30) { -amount } else { amount });
            if is_wide { set(to, sum) } else { clobber(Some(to)) }
        }
        0b100 => {
            let to = if w.bits(29, 2) == 3 { w.or_zero(0)? } else { w.or_sp(0) };
            match (w.bits(29, 2), w.or_zero(5), bit_mask(w)) {
                (0, Some(from), Some(mask)) if is_wide => Some(Effect::masked(to, from, mask)),
                (1, None, Some(mask)) => constant(to, mask),
                _ => clobber(Some(to)),
            }
        }
        0b101 => {
            let (to, shift) = (w.or_zero(0)?, 16 * w.bits(21, 2));
            let value = u64::from(w.bits(5, 16)) << shift;
            match w.bits(29, 2) {
                0 => constant(to, !value),
                2 => constant(to, value),
                _ => Some(Effect::Insert { to, bits: w.bits(5, 16) as u16, shift: shift as u8 }),
            }
        }
        _ => clobber(w.or_zero(0)),
    }
}

/// A logical instruction's immediate: a rotated run of ones, repeated.
pub(super) fn bit_mask(w: Word) -> Option<u64> {
    let width = 1 << (w.bits(22, 1) << 6 | !w.bits(10, 6) & 0x3f).checked_ilog2()?;
    let (ones, rotation) = (w.bits(10, 6) % width + 1, w.bits(16, 6) % width);
    let run = u64::MAX >> (64 - ones);
    let repeated = (0..64).step_by(width as usize).fold(0, |all, at| all | run << at);
    Some(repeated.rotate_right(rotation))
}

fn with_registers(w: Word) -> Option<Effect> {
    let sign = if w.bit(30) { -1 } else { 1 };
    if w.matches(0xffe0_ffe0, 0xaa00_03e0) {
        let sum = w.or_zero(16).map_or(Sum::constant(0), |from| Sum::at(from, 0));
        return Some(Effect::Set { to: w.or_zero(0)?, sum });
    }
    if w.matches(0x9fe0_0000, 0x8b00_0000) && w.bits(10, 6) < 31 {
        let sum = Sum::indexed(w.or_zero(5), w.or_zero(16), sign << w.bits(10, 6));
        return Some(Effect::Set { to: w.or_zero(0)?, sum });
    }
    if w.matches(0x9fe0_0000, 0x8b20_0000) {
        if w.bit(29) && w.or_zero(0).is_none() {
            return w.or_zero(16).filter(|_| w.or_sp(5) == SP).map(Effect::CompareStack);
        }
        let sum = Sum::indexed(Some(w.or_sp(5)), w.or_zero(16), sign << w.bits(10, 3));
        return Some(match 1 << w.bits(13, 2) {
            8 => Effect::Set { to: w.or_sp(0), sum },
            size => Effect::SetExtended { to: w.or_sp(0), sum, size, signed: w.bit(15) },
        });
    }
    if let Some(signs) = signs_with_pc(w) {
        return Some(Effect::Sign(LINK, signs));
    } else if w.matches(0xffff_cbff, 0xdac1_8bfe) {
        return Some(Effect::Clobber(Reg(17)));
    }
    // `pacia x30, sp` and its kin; then `autia` and `xpaci`.
    if w.matches(0xffff_e81f, 0xdac1_001e) || w.0 == 0xdac1_43fe {
        return Some(Effect::Sign(LINK, w.bits(12, 3) == 0));
    }
    let is_conditional_compare = w.matches(0x1fe0_0000, 0x1a40_0000);
    let only_sets_flags = w.matches(0x1fe0_0000, 0x1a00_0000) && w.bits(10, 6) != 0;
    clobber(w.or_zero(0).filter(|_| !is_conditional_compare && !only_sets_flags))
}

fn control(w: Word, code: &Code, out: &mut Effects) -> Flow {
    let relative = |low, count| code.relative(w.signed(low, count) << 2);
    match w.bits(24, 8) {
        0x14..=0x17 => Flow::Jump(Destination::Direct(relative(0, 26))),
        0x94..=0x97 => Flow::Call(Destination::Direct(relative(0, 26))),
        0x34 | 0x35 | 0xb4 | 0xb5 => Flow::branch(relative(5, 19), Condition::Other),
        0x36 | 0x37 | 0xb6 | 0xb7 => Flow::branch(relative(5, 14), Condition::Other),
        0x54 => match w.bits(0, 4) {
            0 => Flow::branch(relative(5, 19), Condition::Equal),
            1 => Flow::branch(relative(5, 19), Condition::NotEqual),
            14 | 15 => Flow::Jump(Destination::Direct(relative(5, 19))),
            _ => Flow::branch(relative(5, 19), Condition::Other),
        },
        0x55 if w.matches(0xffc0_001f, 0x5500_001f) => Flow::RETURN,
        0x74 | 0x75 | 0xf4 | 0xf5 => Flow::branch(relative(5, 9), Condition::Other),
        0xd4 if w.bits(21, 3) == 0 => {
            out.push(Effect::Clobber(Reg(0)));
            Flow::Interrupt
        }
        0xd4 => Flow::Interrupt,
        0xd5 => system(w, out),
        0xd6 | 0xd7 => {
            let destination = Destination::Computed(Sum::at(w.or_sp(5), 0));
            match w.bits(21, 3) {
                0 => Flow::Jump(destination),
                1 => Flow::Call(destination),
                2 if w.bit(11) || w.or_sp(5) == LINK => Flow::RETURN,
                2 => Flow::Jump(destination),
                4 => Flow::RETURN,
                _ => Flow::Unknown,
            }
        }
        _ => Flow::Unknown,
    }
}

fn system(w: Word, out: &mut Effects) -> Flow {
    if w.matches(0xffff_f01f, 0xd503_201f) {
        match w.bits(5, 7) {
            0 => return Flow::Padding,
            24..=27 => out.push(Effect::Sign(LINK, true)),
            7 | 28..=31 => out.push(Effect::Sign(LINK, false)),
            kind @ (8 | 10 | 12 | 14) => out.push(Effect::Sign(Reg(17), kind < 12)),
            _ => {}
        }
    } else if w.bit(21) {
        out.extend(clobber(w.or_zero(0)));
    }
    Flow::Next
}

fn floating_point(w: Word) -> Option<Effect> {
    let copy = |to, from| Some(Effect::Set { to, sum: Sum::at(from, 0) });
    let is_scalar = w.matches(0x5f00_0000, 0x1e00_0000);
    if is_scalar && (!w.bit(21) || w.bits(10, 6) == 0) {
        return match (w.0 & 0xffff_fc00, w.or_zero(5)) {
            (0x9e66_0000, _) => copy(w.or_zero(0)?, w.vector(5)),
            (0x9e67_0000, Some(from)) => copy(w.vector(0), from),
            _ if matches!(w.bits(16, 3), 2 | 3 | 7) => clobber(Some(w.vector(0))),
            _ => clobber(w.or_zero(0)),
        };
    }
    if is_scalar && (w.bits(10, 4) == 0b1000 || w.bits(10, 2) == 0b01) {
        return None;
    }
    let is_move_to_general = w.matches(0xbfe0_ec00, 0x0e00_2c00);
    clobber(if is_move_to_general { w.or_zero(0) } else { Some(w.vector(0)) })
}

fn scalable_vector(w: Word) -> Option<Effect> {
    let vectors = |base, eighths: i64| Sum::indexed(base, Some(VG), eighths as i32);
    let (data, base) = (w.vector(0), Some(w.or_sp(5)));
    if w.matches(0xffa0_f800, 0x0420_5000) {
        let sum = vectors(Some(w.or_sp(16)), w.signed(5, 6) * if w.bit(22) { 1 } else { 8 });
        return Some(Effect::Set { to: w.or_sp(0), sum });
    } else if w.matches(0xffa0_f000, 0x0420_5000) {
        return Some(Effect::Displace { to: w.or_sp(0), from: w.or_sp(16) });
    } else if w.matches(0xffff_f800, 0x04bf_5000) {
        return Some(Effect::Set { to: w.or_zero(0)?, sum: vectors(None, w.signed(5, 6) * 8) });
    } else if w.matches(0xff20_fbe0, 0x0420_e3e0) {
        // `cnt`, `inc` and `dec`, of all the elements.
        let count = (8 >> w.bits(22, 2)) * i64::from(w.bits(16, 4) + 1);
        let (to, count) = (w.or_zero(0)?, if w.bit(10) { -count } else { count });
        return Some(Effect::Set { to, sum: vectors(w.bit(20).then_some(to), count) });
    } else if w.matches(0xffc0_e000, 0x8580_4000) || w.matches(0xffc0_e000, 0xe580_4000) {
        let count = w.signed(16, 6) << 3 | i64::from(w.bits(10, 3));
        return Some(Effect::transfer(data, vectors(base, count * 8), 16, !w.bit(30)));
    } else if w.matches(0xfff0_e000, 0xa5e0_a000) || w.matches(0xfff0_e000, 0xe5e0_e000) {
        return Some(Effect::transfer(data, vectors(base, w.signed(16, 4) * 8), 16, !w.bit(30)));
    }
    let reads_length = w.matches(0xffff_f000, 0x04bf_5000);
    let counts_elements = w.matches(0xff20_e000, 0x0420_e000);
    let counts_predicate =
        w.matches(0xff3f_c000, 0x2520_8000) || w.matches(0xff38_f800, 0x2528_8800);
    let extracts = w.matches(0xff2e_e000, 0x0520_a000);
    clobber(
        w.or_zero(0).filter(|_| reads_length || counts_elements || counts_predicate || extracts),
    )
}

/// How many vectors a scalable instruction writes. The low half of each is a `d` register.
fn vectors_written(w: Word) -> u32 {
    /// Masks and values of those that write a predicate, a general register or nothing.
    const OTHERS: [(u32, u32); 14] = [
        (0xff20_e000, 0x0420_e000),
        (0xff20_f000, 0x0420_5000),
        (0xff20_e000, 0x0520_4000),
        (0xff2e_e000, 0x0520_a000),
        (0xff20_e000, 0x4520_8000),
        (0xff20_4000, 0x6500_4000),
        (0xff3c_e000, 0x6510_2000),
        (0xffc0_e000, 0x8580_0000),
        // Prefetches.
        (0xffa0_8000, 0x8420_0000),
        (0xffc0_8000, 0x85c0_0000),
        (0xfe60_c000, 0x8400_c000),
        (0xffe0_8000, 0xc460_8000),
        (0xffa0_8000, 0xc420_0000),
        (0xfe60_e000, 0xc400_e000),
    ];
    match w.bits(24, 8) {
        0x24 | 0xe4 | 0xe5 => 0,
        0x25 => (w.matches(0x20_c000, 0x20_c000) || w.matches(0x38_f800, 0x28_8000)).into(),
        0xa4 | 0xa5 if w.bits(13, 3) == 6 || w.matches(0x10_e000, 0xe000) => w.bits(21, 2) + 1,
        _ => (!OTHERS.iter().any(|&(mask, value)| w.matches(mask, value))).into(),
    }
}

fn memory(w: Word, out: &mut Effects) {
    match (w.bits(28, 2), w.bit(26)) {
        (0b00, false) => exclusive(w, out),
        (0b00, true) => vector_structure(w, out),
        (0b01, _) if !w.bit(24) => {
            let is_prefetch = w.bits(30, 2) == 3;
            out.extend(clobber(w.data(0).filter(|_| !is_prefetch)));
        }
        (0b01, _) => ordered_or_tagged(w, out),
        (0b10, _) => pair(w, out),
        _ => single(w, out),
    }
}

fn exclusive(w: Word, out: &mut Effects) {
    let (is_ordered, is_load, is_pair) = (w.bit(23), w.bit(22), w.bit(21));
    let is_compare_and_swap = is_pair && (is_ordered || !w.bit(31));
    if is_compare_and_swap || !(is_load || is_ordered) {
        out.extend(clobber(w.or_zero(16)));
    } else if is_load {
        out.extend(clobber(w.or_zero(0)));
        out.extend(clobber(w.or_zero(10).filter(|_| is_pair)));
    }
}

/// `ld1` to `ld4` and their stores. Hand-written code saves d8 to d15 with them, four at a time.
fn vector_structure(w: Word, out: &mut Effects) {
    let (base, is_load, is_one_lane) = (w.or_sp(5), w.bit(22), w.bit(24));
    let (count, is_in_order) = match w.bits(12, 4) {
        _ if is_one_lane => ((w.bits(13, 1) << 1 | w.bits(21, 1)) + 1, false),
        0b0111 => (1, true),
        kind @ (0b1010 | 0b1000) => (2, kind == 0b1010),
        kind @ (0b0110 | 0b0100) => (3, kind == 0b0110),
        kind => (4, kind == 0b0010),
    };
    let size = 8 << w.bits(30, 1);
    for n in 0..count {
        let register = w.later_vector(n);
        if is_in_order {
            let address = Sum::at(base, i64::from(n) * i64::from(size));
            out.extend(transfer(Some(register), address, size, is_load, false));
        } else if is_load {
            out.push(Effect::Clobber(register));
        }
    }
    if w.bit(23) {
        out.push(match w.or_zero(16) {
            None if is_one_lane => Effect::Displace { to: base, from: base },
            None => {
                Effect::Set { to: base, sum: Sum::at(base, i64::from(count) * i64::from(size)) }
            }
            index => Effect::Set { to: base, sum: Sum::indexed(Some(base), index, 1) },
        });
    }
}

fn ordered_or_tagged(w: Word, out: &mut Effects) {
    let base = w.or_sp(5);
    if w.matches(0xff20_0400, 0xd920_0400) {
        out.push(Effect::Set { to: base, sum: Sum::at(base, w.signed(12, 9) * 16) });
    } else if !w.bit(21) && w.bits(10, 2) == 1 {
        // The memory copy and set instructions advance their operands.
        out.extend([0, 5].into_iter().filter_map(|low| clobber(w.or_zero(low))));
    } else if w.bits(22, 2) != 0 && w.bits(10, 2) == 0 {
        out.extend(clobber(w.or_zero(0)));
    }
}

fn transfer(
    data: Option<Reg>,
    address: Sum,
    size: u8,
    is_load: bool,
    signed: bool,
) -> Option<Effect> {
    Some(match is_load {
        true => Effect::Load { to: data?, address, size, signed },
        false => Effect::Store { from: data, address, size },
    })
}

fn pair(w: Word, out: &mut Effects) {
    let (base, is_load) = (w.or_sp(5), w.bit(22));
    let (size, unit) = match (w.bit(26), w.bits(30, 2)) {
        (false, 1) if !is_load => (8, 16),
        (false, kind) => (4 << (kind / 2), 4 << (kind / 2)),
        (true, kind) => (4 << kind, 4 << kind),
    };
    let step = w.signed(15, 7) * unit;
    let first = if w.bits(23, 2) == 0b01 { 0 } else { step };
    let mut halves = [(w.data(0), first), (w.data(10), first + i64::from(size))];
    if w.data(0) == Some(base) {
        halves.reverse();
    }
    for (data, offset) in halves {
        out.extend(transfer(data, Sum::at(base, offset), size, is_load, false));
    }
    if w.bit(23) {
        out.push(Effect::Set { to: base, sum: Sum::at(base, step) });
    }
}

fn single(w: Word, out: &mut Effects) {
    let (base, kind) = (w.or_sp(5), w.bits(22, 2));
    let is_vector = w.bit(26);
    let scale = if is_vector && kind >= 2 { 4 } else { w.bits(30, 2) };
    let is_load = if is_vector { kind & 1 == 1 } else { kind != 0 };
    let signed = !is_vector && kind >= 2;
    let mut step = None;
    let address = match (w.bit(24), w.bit(21), w.bits(10, 2)) {
        (true, ..) => Sum::at(base, i64::from(w.bits(10, 12)) << scale),
        (_, true, 0b10) => Sum::indexed(Some(base), w.or_zero(16), 1 << (scale * w.bits(12, 1))),
        // Atomic operations, and loads that authenticate.
        (_, true, _) => return out.extend(clobber(w.or_zero(0))),
        (_, false, mode) => {
            step = (mode & 1 == 1).then(|| w.signed(12, 9));
            Sum::at(base, if mode == 0b01 { 0 } else { w.signed(12, 9) })
        }
    };
    let is_prefetch = signed && scale == 3;
    if !is_prefetch {
        out.extend(transfer(w.data(0), address, 1 << scale, is_load, signed));
    }
    out.extend(step.map(|step| Effect::Set { to: base, sum: Sum::at(base, step) }));
}
