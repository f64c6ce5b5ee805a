//! What ppc64 instructions do to registers and the stack.
//!
//! Source: Power ISA 3.1, appendix "Power ISA Instruction Set Sorted by Opcode". Of the vectors
//! and the condition register's fields, only those that calls preserve are followed.

use unwind_protocol::Address;

use crate::effects::{Effect, Effects, Reg, Sum, field};
use crate::instruction::signed;

const SP: Reg = Reg(1);
/// The whole condition register's place, which holds a value for the length of one instruction.
const SPARE: Reg = Reg(64);
pub(super) const LINK: Reg = Reg(65);
const COUNT: Reg = Reg(66);
/// The comparisons and tests of primary opcode 60, which write only a condition.
const VECTOR_TESTS: [u32; 11] = [35, 43, 53, 59, 61, 85, 93, 117, 125, 149, 181];

fn float(number: u32) -> Reg {
    Reg(32 + number as u8)
}

fn vector(number: u32) -> Option<Reg> {
    number.checked_sub(20).map(|index| Reg(67 + index as u8))
}

fn condition(number: u32) -> Option<Reg> {
    (2..=4).contains(&number).then(|| Reg(77 + number as u8))
}

/// Adds what an instruction does with the condition register. `None` if it may do more.
fn on_conditions(w: u32, out: &mut Effects) -> Option<()> {
    let data = Reg(field(w, 21, 5) as u8);
    let is_chosen = |number: &u32| field(w, 19 - number, 1) == 1;
    match (w >> 26, field(w, 1, 10)) {
        (31, 19) => {
            let read = (2..=4).filter(|number| field(w, 20, 1) == 0 || is_chosen(number));
            out.push(Effect::Pack { to: data, fields: read.map(|number| 1 << (number - 2)).sum() });
        }
        (31, 144) => out.extend(
            (2..=4).filter(is_chosen).filter_map(condition).map(|to| Effect::copy(to, data, 0)),
        ),
        _ if writes_condition(w) => {
            out.extend(condition(field(w, 23, 3)).map(Effect::Clobber));
            return (w >> 26 == 60).then_some(());
        }
        _ => return None,
    }
    Some(())
}

/// Whether it writes the field of the condition register that bits 25 to 23 name.
pub(super) fn writes_condition(w: u32) -> bool {
    match (w >> 26, field(w, 1, 10)) {
        (10 | 11, _)
        | (19, 0 | 33 | 129 | 193 | 225 | 257 | 289 | 417 | 449)
        | (31, 0 | 32 | 192 | 224 | 512 | 576)
        | (59, 130 | 162 | 642 | 674 | 675)
        | (63, 0 | 32 | 64 | 128 | 130 | 132 | 160 | 162 | 164 | 642 | 644 | 708) => true,
        (opcode, kind) => opcode == 60 && VECTOR_TESTS.contains(&(kind >> 2)),
    }
}

/// The first 32 hold the floats, and the rest are the vectors.
fn vector_scalar(number: u32, is_high: bool) -> Option<Reg> {
    if is_high { vector(number) } else { Some(float(number)) }
}

/// A load or a store, and then with `updates` the address left in its base.
fn access(
    data: Option<Reg>,
    address: Sum,
    size: u8,
    is_load: bool,
    updates: bool,
    out: &mut Effects,
) {
    let moved = |data: Option<Reg>, address| match data {
        Some(data) => Some(Effect::transfer(data, address, size, is_load)),
        None => (!is_load).then_some(Effect::Store { from: None, address, size }),
    };
    let Some(base) = address.base.filter(|_| updates) else {
        return out.extend(moved(data, address));
    };
    // The base moves first, so that an address that is known only at run time has a name.
    let is_own = data == Some(base) && !is_load;
    out.extend(is_own.then_some(Effect::copy(SPARE, base, 0)));
    out.push(Effect::Set { to: base, sum: address });
    out.extend(moved(if is_own { Some(SPARE) } else { data }, Sum::at(base, 0)));
    out.extend(is_own.then_some(Effect::Clobber(SPARE)));
}

/// In an address, register 0 stands for zero.
fn based(w: u32, offset: i64) -> Sum {
    Sum {
        base: Some(Reg(field(w, 16, 5) as u8)).filter(|base| base.0 != 0),
        ..Sum::constant(offset)
    }
}

pub(super) fn add(w: u32, out: &mut Effects) {
    if on_conditions(w, out).is_some() {
        return;
    }
    let (number, opcode) = (field(w, 21, 5), w >> 26);
    let (t, a, immediate) = (Reg(number as u8), Reg(field(w, 16, 5) as u8), signed(w & 0xffff, 16));
    let mut memory = |data, unused_bits: i64, size, is_load, updates| {
        access(data, based(w, immediate & !unused_bits), size, is_load, updates, out);
    };
    let is_odd = opcode & 1 == 1;
    let effect = match opcode {
        4 => match (w & 63, w & 0x7ff) {
            (48..=51, _) | (_, 1549 | 1613 | 1677 | 1805 | 1869 | 1933) => Some(Effect::Clobber(t)),
            (_, 1538) if a.0 < 2 => Some(Effect::Clobber(t)),
            (_, 1602) if matches!(a.0, 8..=12 | 24..) => Some(Effect::Clobber(t)),
            (_, 1228) => Some(Effect::Clobber(t)),
            (_, 1604) => None,
            _ => vector(number).map(Effect::Clobber),
        },
        7 | 8 | 12 | 13 => Some(Effect::Clobber(t)),
        14 | 15 => Some(Effect::Set { to: t, sum: based(w, immediate << (16 * (opcode - 14))) }),
        17 => Some(Effect::Clobber(Reg(3))),
        19 if field(w, 1, 5) == 2 => Some(Effect::Clobber(t)),
        24..=27 if immediate == 0 => (a != t).then_some(Effect::copy(a, t, 0)),
        24 | 25 => Some(Effect::Or { to: a, from: t, bits: (w & 0xffff) << (16 * (opcode - 24)) }),
        // `rldicr`: a mask, or a shift left.
        30 if field(w, 2, 3) == 1 => {
            let (shift, cleared) =
                (field(w, 1, 1) << 5 | field(w, 11, 5), 63 - (w & 32 | field(w, 6, 5)));
            Some(match shift {
                0 => Effect::Align { to: a, from: t, bits: cleared as u8 },
                ..31 if shift == cleared => {
                    Effect::Set { to: a, sum: Sum::indexed(None, Some(t), 1 << shift) }
                }
                _ => Effect::Clobber(a),
            })
        }
        20..=30 => Some(Effect::Clobber(a)),
        31 => return extended(w, out),
        32..=45 => {
            let size = [4, 1, 4, 1, 2, 2, 2][(opcode as usize - 32) / 2];
            return memory(Some(t), 0, size, matches!(opcode, 32..=35 | 40..=43), is_odd);
        }
        46 => return out.extend((t.0..32).map(Reg).map(Effect::Clobber)),
        48..=55 => {
            return memory(
                Some(float(number)),
                0,
                if opcode & 2 == 0 { 4 } else { 8 },
                opcode < 52,
                is_odd,
            );
        }
        56 => return out.extend([t, Reg(t.0 | 1)].map(Effect::Clobber)),
        57 => vector(number).map(Effect::Clobber),
        58 | 62 => {
            return memory(Some(t), 3, if w & 2 == 0 { 8 } else { 4 }, opcode == 58, w & 1 == 1);
        }
        61 if w & 3 == 1 => {
            return memory(vector_scalar(number, w & 8 != 0), 15, 16, w & 4 == 0, false);
        }
        60 if matches!(field(w, 2, 9), 347) && a.0 < 2 => Some(Effect::Clobber(t)),
        60 => vector_scalar(number, w & 1 == 1).map(Effect::Clobber),
        59 | 63 => match field(w, 1, 10) {
            72 if opcode == 63 => Some(Effect::copy(float(number), float(field(w, 11, 5)), 0)),
            0 | 32 | 38 | 64 | 70 | 128 | 130 | 132 | 134 | 160 | 162 | 164 | 642 | 644 | 708
            | 711 => None,
            low if opcode == 63 && matches!(low & 31, 4 | 5) => vector(number).map(Effect::Clobber),
            _ => Some(Effect::Clobber(float(number))),
        },
        _ => None,
    };
    out.extend(effect);
}

/// Primary opcode 31.
fn extended(w: u32, out: &mut Effects) {
    let number = field(w, 21, 5);
    let [t, a, b] = [21, 16, 11].map(|low| Reg(field(w, low, 5) as u8));
    let address = match based(w, 0).base {
        Some(_) => Sum::indexed(Some(a), Some(b), 1),
        None => Sum::at(b, 0),
    };
    let kind = field(w, 1, 10);
    let mut memory =
        |data, size, is_load| access(data, address, size, is_load, kind & 32 != 0, out);
    let special = || {
        [(8, LINK), (9, COUNT)].into_iter().find(|it| it.0 << 5 == field(w, 11, 10)).map(|it| it.1)
    };
    let wide = vector_scalar(number, w & 1 == 1);
    let effect = match kind {
        0 | 32 => (a == SP || b == SP).then_some(Effect::CompareStack(if a == SP { b } else { a })),
        21 | 53 | 149 | 181 => return memory(Some(t), 8, kind < 128),
        341 => Some(Effect::Load { to: t, address, size: 4, signed: true }),
        23 | 55 | 151 | 183 | 373 => return memory(Some(t), 4, kind & 128 == 0),
        87 | 119 | 215 | 247 | 279 | 311 | 343 | 375 | 407 | 439 => {
            return memory(Some(t), 1, kind & 128 == 0);
        }
        599 | 631 | 727 | 759 => return memory(Some(float(number)), 8, kind < 700),
        535 | 567 | 663 | 695 | 855 | 887 | 983 => {
            return memory(Some(float(number)), 4, kind & 128 == 0);
        }
        103 | 231 | 359 | 487 => {
            return access(vector(number), address, 16, kind & 128 == 0, false, out);
        }
        268 | 396 | 588 | 716 | 780 | 844 | 908 | 972 => {
            return access(
                wide,
                address,
                if matches!(kind, 588 | 716) { 8 } else { 16 },
                kind & 128 == 0,
                false,
                out,
            );
        }
        6 | 7 | 38 | 39 | 71 => vector(number).map(Effect::Clobber),
        12 | 76 | 269 | 301 | 332 | 364 | 524 | 781 | 812 | 813 | 876 | 211 | 243 | 403 | 435 => {
            wide.map(Effect::Clobber)
        }
        179 => wide.map(|to| Effect::copy(to, a, 0)),
        51 => Some(wide.map_or(Effect::Clobber(a), |from| Effect::copy(a, from, 0))),
        339 => Some(special().map_or(Effect::Clobber(t), |from| Effect::copy(t, from, 0))),
        467 => special().map(|to| Effect::copy(to, t, 0)),
        444 if t == b => (a != t).then_some(Effect::copy(a, t, 0)),
        28 => Some(Effect::Displace { to: a, from: t }),
        986 => Some(Effect::SetExtended {
            to: a,
            sum: Sum::indexed(None, Some(t), 1),
            size: 4,
            signed: true,
        }),
        266 => Some(Effect::Set { to: t, sum: Sum::indexed(Some(a), Some(b), 1) }),
        8 | 40 => Some(Effect::Set { to: t, sum: Sum::indexed(Some(b), Some(a), -1) }),
        104 => Some(Effect::Set { to: t, sum: Sum::indexed(None, Some(a), -1) }),
        20 | 52 | 83 | 84 | 116 | 128 | 276 | 371 | 532 | 534 | 755 | 790 => {
            Some(Effect::Clobber(t))
        }
        115 | 252 | 307 | 508 | 890 | 891 => Some(Effect::Clobber(a)),
        // The low five bits tell arithmetic and `isel` from logic and shifts.
        _ if matches!(kind & 31, 8..=11 | 15) => Some(Effect::Clobber(t)),
        _ if matches!(kind & 31, 24 | 26..=28) => Some(Effect::Clobber(a)),
        _ => None,
    };
    out.extend(effect);
}

/// `address` is there if the instruction counts from the PC.
pub(super) fn add_prefixed(pair: u64, offset: i64, address: Option<Address>, out: &mut Effects) {
    let (w, to) = (pair as u32, Reg(field(pair as u32, 21, 5) as u8));
    let sum = address.map_or(based(w, offset), |address| Sum::constant(address.0 as i64));
    out.extend(match (pair >> 56 & 3, w >> 26) {
        (2, 14) => Some(Effect::Set { to, sum }),
        (0, opcode @ (57 | 61)) => Some(Effect::transfer(to, sum, 8, opcode == 57)),
        (2, opcode @ (50 | 54)) => Some(Effect::transfer(float(to.0.into()), sum, 8, opcode == 50)),
        (2, 32 | 34 | 40 | 42) | (0, 41) => Some(Effect::Clobber(to)),
        _ => None,
    });
}

/// The routines that the linker supplies, as section 2.3.3 of the ELF V2 ABI has them.
pub(super) fn millicode(name: &str, _: u8, effects: &mut Vec<Effect>) -> Option<()> {
    let (kind, first) = name.trim_start_matches('.').strip_prefix('_')?.split_once('_')?;
    let (first, is_load) = (first.parse::<u32>().ok()?, kind.starts_with("rest"));
    let general = |number| Some(Reg(number as u8));
    let (register, base, size): (fn(u32) -> Option<Reg>, _, _) =
        match kind.strip_prefix("save").or(kind.strip_prefix("rest"))? {
            "gpr0" => (general, SP, 8),
            "gpr1" => (general, Reg(12), 8),
            "fpr" => (|number| Some(float(number)), SP, 8),
            "vr" => (vector, Reg(0), 16),
            _ => return None,
        };
    effects.extend((first..32).filter_map(|number| {
        let address = Sum::at(base, -i64::from(size) * i64::from(32 - number));
        Some(Effect::transfer(register(number)?, address, size, is_load))
    }));
    if base == SP {
        effects.push(Effect::transfer(Reg(0), Sum::at(SP, 16), 8, is_load));
        effects.extend(is_load.then_some(Effect::copy(LINK, Reg(0), 0)));
    }
    Some(())
}
