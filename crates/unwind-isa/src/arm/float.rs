//! What floating-point, vector and coprocessor instructions do. ARM and Thumb encode them alike.
//!
//! Source: ARM Architecture Reference Manual, ARMv7-A and ARMv7-R edition, chapter A7. Only whole
//! `d` registers are followed, so writing an `s` register overwrites the one that it is half of.

use super::effects::{Operand, PC, SP, clobber, general};
use crate::effects::{Effect, Effects, Reg, Sum, field};
use crate::instruction::Code;

pub(super) fn double(number: u32) -> Reg {
    Reg(15 + (number & 31) as u8)
}

/// The `d` register in a field of four bits, with a fifth at `extra` unless it names an `s` one.
pub(super) fn operand(w: u32, low: u32, extra: u32, is_double: bool) -> u32 {
    field(w, low, 4) | if is_double { field(w, extra, 1) << 4 } else { 0 }
}

/// Overwrites a `d` register, or the two that make a `q` register.
fn overwrite(first: u32, is_quad: bool, out: &mut Effects) {
    out.extend((first..=first + u32::from(is_quad)).map(double).map(Effect::Clobber));
}

/// Vector arithmetic. `u` is the one bit that ARM and Thumb have in different places.
pub(super) fn vector_results(w: u32, u: bool, out: &mut Effects) {
    let (bit, kind) = (|at| field(w, at, 1) == 1, field(w, 8, 4));
    let is_quad = match (bit(23), bit(4), field(w, 20, 2)) {
        (false, ..) => bit(6),
        // Shifts, of which some narrow and one widens.
        (_, true, _) if field(w, 19, 3) != 0 && (8..=10).contains(&kind) => kind == 10,
        (_, true, _) => bit(6),
        // Operands of different lengths, and then products with a scalar.
        (.., ..3) if !bit(6) => kind != 4 && kind != 6,
        (.., ..3) => u || bit(9) && kind < 12,
        // `vtbl` and `vtbx`.
        _ if u && kind >> 2 == 2 => false,
        _ if u && field(w, 16, 2) == 2 => match kind {
            // `vswp`, `vtrn`, `vuzp` and `vzip` write both their operands.
            0 | 1 => {
                overwrite(operand(w, 0, 5, true), bit(6), out);
                bit(6)
            }
            2 | 6 if kind == 2 || !bit(7) => false,
            3 | 7 if kind == 3 || !bit(7) => true,
            _ => bit(6),
        },
        _ => bit(6),
    };
    overwrite(operand(w, 12, 22, true), is_quad, out);
}

/// How many registers a load of interleaved elements writes, and how far apart they are.
fn interleaved(w: u32) -> (u32, u32) {
    let (kind, count) = (field(w, 8, 4), field(w, 8, 2) + 1);
    match (field(w, 23, 1), kind >> 2) {
        (0, _) if kind == 3 => (4, 1),
        (0, group) => (4 - group.min(2), 1 + (kind & 1)),
        (_, 0) => (count, 1),
        (_, 2) => (count, 1 + field(w, 6, 1)),
        (_, 3) if count == 1 => (1 + field(w, 5, 1), 1),
        _ => (count, 1 + field(w, 5, 1)),
    }
}

/// `vld1` to `vld4`, and their stores.
pub(super) fn structures(w: u32, out: &mut Effects) {
    let Some(base) = general(field(w, 16, 4)) else { return };
    let (first, is_load) = (operand(w, 12, 22, true), field(w, 21, 1) == 1);
    let count = [7, 10, 6, 2]
        .iter()
        .position(|&kind| kind == field(w, 8, 4))
        .filter(|_| field(w, 23, 1) == 0);
    let size = count.map(|at| 8 * (at as i64 + 1));
    match count {
        Some(last) => out.extend((0..=last as u32).map(|at| {
            Effect::transfer(double(first + at), Sum::at(base, i64::from(8 * at)), 8, is_load)
        })),
        None if is_load => {
            let (count, step) = interleaved(w);
            out.extend((0..count).map(|at| Effect::Clobber(double(first + at * step))));
        }
        None => {}
    }
    out.extend(match (w & 15, size) {
        (PC, _) => None,
        (SP, Some(size)) => Some(Effect::copy(base, base, size)),
        _ => Some(Effect::Displace { to: base, from: base }),
    });
}

pub(super) fn coprocessor(code: &Code, w: u32, out: &mut Effects) {
    let (n, t, bit) = (field(w, 16, 4), field(w, 12, 4), |at| field(w, at, 1) == 1);
    let (is_float, is_double) = (field(w, 9, 3) == 5, bit(8));
    let written = |number| is_float.then_some(Effect::Clobber(double(number)));
    let effect = match (field(w, 21, 5), bit(20)) {
        (2, true) => return out.extend([t, n].into_iter().filter_map(clobber)),
        (2, false) => written(operand(w, 0, 5, is_double)),
        (..16, _) => return transfer(code, w, out),
        (_, true) if bit(4) => clobber(t),
        // `vmsr`.
        (23, false) if bit(4) && !is_double => None,
        // `vdup` to a `q` register.
        (21 | 23, false) if bit(4) && is_float => {
            return overwrite(operand(w, 16, 7, true), true, out);
        }
        _ if bit(4) => written(operand(w, 16, 7, is_double)),
        // Comparisons, and conversions to the other size.
        (21 | 23, true) if bit(6) && w >> 28 != 15 => match n {
            4 | 5 => None,
            7 if bit(7) => written(operand(w, 12, 22, !is_double)),
            12 | 13 => written(t),
            0 if is_float && is_double && !bit(7) => Some(Effect::copy(
                double(operand(w, 12, 22, true)),
                double(operand(w, 0, 5, true)),
                0,
            )),
            _ => written(operand(w, 12, 22, is_double)),
        },
        _ => written(operand(w, 12, 22, is_double)),
    };
    out.extend(effect);
}

/// `vldr`, `vldm` and `vpop`, and their stores.
fn transfer(code: &Code, w: u32, out: &mut Effects) {
    let bit = |at| field(w, at, 1) == 1;
    let (n, words, is_load, is_double) = (field(w, 16, 4), w & 0xff, bit(20), bit(8));
    let moved =
        Operand::Constant(i64::from(words * 4)).added(code, n, if bit(23) { 1 } else { -1 });
    let address = if bit(24) { moved } else { general(n).map(|base| Sum::at(base, 0)) };
    let first = operand(w, 12, 22, is_double);
    let halves = if bit(24) && !bit(21) {
        1 + u32::from(is_double)
    } else {
        words.min(32) & !u32::from(is_double)
    };
    let is_whole = is_double || !bit(22) && halves % 2 == 0;
    if let Some(address) = address.filter(|_| field(w, 9, 3) == 5) {
        out.extend((0..halves.div_ceil(2)).map(|at| {
            match (double(first + at), address.plus(i64::from(8 * at))) {
                (data, address) if is_whole => Effect::transfer(data, address, 8, is_load),
                (data, _) if is_load => Effect::Clobber(data),
                (_, address) => Effect::Store { from: None, address, size: 4 },
            }
        }));
    }
    out.extend(general(n).zip(moved).filter(|_| bit(21)).map(|(to, sum)| Effect::Set { to, sum }));
}
