//! The length and flow of ARM and Thumb instructions, and the constants that they load.
//!
//! Source: ARM Architecture Reference Manual, ARMv7-A and ARMv7-R edition, chapters A5 and A6.
//!
//! The PC reads 8 bytes ahead in ARM code and 4 in Thumb, where loads and `blx` also round it
//! down to a word. Any instruction that writes the PC is a jump.

use unwind_protocol::Address;

use super::{ALWAYS, condition, fetch};
use crate::text::{Code, Flow, Reference, State, Step, bits, signed};

const SP: u64 = 13;
const LR: u64 = 14;
const PC: u64 = 15;

pub(crate) fn step(code: &Code) -> Option<Step> {
    let (word, length) = fetch(code)?;
    let (flow, reference) = match (code.state.thumb, length) {
        (false, _) => (arm_flow(code, word), arm_reference(code, word)),
        (true, 2) => (narrow_flow(code, word), narrow_reference(code, word)),
        (true, _) => (wide_flow(code, word), wide_reference(code, word)),
    };
    let flow = if condition(code, word) < ALWAYS { flow.conditional() } else { flow };
    let next =
        if code.state.thumb { after_thumb(code.state, word, flow) } else { State::default() };
    Some(Step { length, flow, reference, next })
}

fn after_thumb(state: State, word: u64, flow: Flow) -> State {
    let if_then = match state.if_then {
        _ if word >> 8 == 0xbf && word & 0xf != 0 => word as u8,
        last if last & 7 == 0 => 0,
        more => more & 0xe0 | more << 1 & 0x1f,
    };
    let compared = match flow {
        Flow::Branch(_) => state.compared,
        _ => (word >> 11 == 0b00101 || word & 0xfff0_ff00 == 0xf1b0_0f00).then_some(word as u8),
    };
    State { if_then, compared, ..state }
}

/// A jump to the value of a register, or to one loaded through it.
fn through(register: u64, returning: u64) -> Flow {
    if register == returning { Flow::Return } else { Flow::Jump(None) }
}

fn arm_flow(code: &Code, word: u64) -> Flow {
    let distance = 8 + signed(word, 24) * 4;
    let (base, writes_pc) = (bits(word, 19, 16), bits(word, 15, 12) == PC);
    let is_load = bits(word, 20, 20) == 1;
    match (word >> 28, bits(word, 27, 24)) {
        (15, half @ (10 | 11)) => Flow::Call(Some(code.relative(distance + (half as i64 & 1) * 2))),
        (15, _) => Flow::Next,
        (_, 10) => Flow::Jump(Some(code.relative(distance))),
        (_, 11) => Flow::Call(Some(code.relative(distance))),
        (_, 1) if bits(word, 23, 4) == 0x2fff3 => Flow::Call(None),
        (_, 1) if matches!(bits(word, 23, 4), 0x2fff1 | 0xa0f00) => through(word & 15, LR),
        (_, 0..=3) if writes_pc && is_arithmetic(word) => Flow::Jump(None),
        (_, 6 | 7) if word & 0x10 != 0 => Flow::Next,
        (_, 4..=7) if is_load && writes_pc => through(base, SP),
        (_, 8 | 9) if is_load && word & 0x8000 != 0 => through(base, SP),
        _ => Flow::Next,
    }
}

/// Tells data processing from the comparisons, multiplications and loads in the same space.
fn is_arithmetic(word: u64) -> bool {
    bits(word, 24, 23) != 2 && word & 0x0200_0090 != 0x90
}

fn narrow_flow(code: &Code, half: u64) -> Flow {
    let to = |halfwords: i64| Some(code.relative(4 + halfwords * 2));
    match half >> 8 {
        0x47 if half & 0x80 != 0 => Flow::Call(None),
        0x47 => through(bits(half, 6, 3), LR),
        0x46 if half & 0x87 == 0x87 => through(bits(half, 6, 3), LR),
        0x44 if half & 0x87 == 0x87 => Flow::Jump(None),
        0xb1 | 0xb3 | 0xb9 | 0xbb => {
            Flow::Branch(to((bits(half, 9, 9) << 5 | bits(half, 7, 3)) as i64))
        }
        0xbd => Flow::Return,
        0xd0..=0xdd => Flow::Branch(to(signed(half, 8))),
        0xe0..=0xe7 => Flow::Jump(to(signed(half, 11))),
        _ => Flow::Next,
    }
}

fn wide_flow(code: &Code, word: u64) -> Flow {
    let is = |mask, value| word & mask == value;
    if is(0xf800_8000, 0xf000_8000) {
        wide_branch(code, word)
    } else if is(0xffd0_8000, 0xe890_8000)
        || is(0xffd0_8000, 0xe910_8000)
        || is(0xff70_f000, 0xf850_f000)
    {
        through(bits(word, 19, 16), SP)
    } else if is(0xfff0_ffe0, 0xe8d0_f000) {
        Flow::Jump(None)
    } else {
        Flow::Next
    }
}

fn wide_branch(code: &Code, word: u64) -> Flow {
    let (sign, j1, j2) = (bits(word, 26, 26), bits(word, 13, 13), bits(word, 11, 11));
    let low = bits(word, 10, 0) << 1;
    let top = sign << 2 | (j1 ^ sign ^ 1) << 1 | (j2 ^ sign ^ 1);
    let far = signed(top << 22 | bits(word, 25, 16) << 12 | low, 25);
    let near = signed(sign << 20 | j2 << 19 | j1 << 18 | bits(word, 21, 16) << 12 | low, 21);
    match word & 0x5000 {
        0x5000 => Flow::Call(Some(code.relative(4 + far))),
        0x4000 if word & 1 == 0 => Flow::Call(Some(from_pc(code, far))),
        0x1000 => Flow::Jump(Some(code.relative(4 + far))),
        0 if bits(word, 25, 22) < ALWAYS => Flow::Branch(Some(code.relative(4 + near))),
        _ => Flow::Next,
    }
}

/// The address at `distance` from the PC as a load reads it.
fn from_pc(code: &Code, distance: i64) -> Address {
    let ahead = if code.state.thumb { 4 - (code.address.0 & 2) as i64 } else { 8 };
    code.relative(ahead + distance)
}

/// A load from the PC plus or minus `offset`, as bit 23 says.
fn literal(code: &Code, word: u64, offset: u64, size: u8) -> Option<Reference> {
    let distance = if bits(word, 23, 23) == 1 { offset as i64 } else { -(offset as i64) };
    Some(Reference::Literal(from_pc(code, distance), size))
}

/// `vldr`, which has the same encoding in both instruction sets.
fn float_literal(code: &Code, word: u64) -> Option<Reference> {
    let size = 4 << bits(word, 8, 8);
    literal(code, word, (word & 0xff) * 4, size).filter(|_| word & 0x0f3f_0e00 == 0x0d1f_0a00)
}

fn arm_reference(code: &Code, word: u64) -> Option<Reference> {
    let rotated = i64::from((word as u32 & 0xff).rotate_right(2 * bits(word, 11, 8) as u32));
    match bits(word, 27, 16) {
        _ if word >> 28 == 15 => None,
        0x51f | 0x59f => literal(code, word, word & 0xfff, 4),
        0x14f | 0x1cf if word & 0xf0 == 0xd0 => {
            literal(code, word, bits(word, 11, 8) << 4 | word & 0xf, 8)
        }
        0x28f => Some(Reference::Address(from_pc(code, rotated))),
        0x24f => Some(Reference::Address(from_pc(code, -rotated))),
        _ => float_literal(code, word),
    }
}

fn narrow_reference(code: &Code, half: u64) -> Option<Reference> {
    let address = from_pc(code, (half & 0xff) as i64 * 4);
    match half >> 11 {
        0b01001 => Some(Reference::Literal(address, 4)),
        0b10100 => Some(Reference::Address(address)),
        _ => None,
    }
}

fn wide_reference(code: &Code, word: u64) -> Option<Reference> {
    match word >> 16 {
        0xf85f | 0xf8df => literal(code, word, word & 0xfff, 4),
        0xe95f | 0xe9df => literal(code, word, (word & 0xff) * 4, 8),
        0xe8df if word & 0xffe0 == 0xf000 => Some(Reference::BranchTable {
            start: code.relative(4),
            entry_size: 1 << bits(word, 4, 4),
            last_index: code.state.compared,
        }),
        0xed00..=0xedff => float_literal(code, word),
        _ => None,
    }
}
