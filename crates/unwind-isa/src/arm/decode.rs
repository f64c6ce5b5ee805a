//! The length and flow of ARM and Thumb instructions, and the constants that they load.
//!
//! Source: ARM Architecture Reference Manual, ARMv7-A and ARMv7-R edition, chapters A5 and A6.
//!
//! The PC reads 8 bytes ahead in ARM code and 4 in Thumb, where loads and `blx` also round it
//! down to a word. Any instruction that writes the PC is a jump.

use unwind_protocol::Address;

use super::{classic, thumb};
use crate::effects::{Condition, Destination, Effects, Flow, InlineTable, Reg, Sum};
use crate::instruction::{Code, Decoded, DecoderState, Reference, bits, signed};

/// The condition code of an instruction that has no condition.
pub(super) const ALWAYS: u64 = 14;
/// In the state's low byte is ITSTATE: the next condition, and a mask for the rest of the block.
/// Under this flag, the next byte is the constant of a `cmp` that only branches have followed.
const HAS_COMPARED: u32 = 1 << 16;
const UNNAMED: Destination = Destination::Unknown;

const SP: u64 = 13;
const LR: u64 = 14;
const PC: u64 = 15;

pub(super) fn decode(code: &Code, out: &mut Effects) -> Option<Decoded> {
    let (word, length) = fetch(code)?;
    let (flow, reference) = match (code.state.is_thumb, length) {
        (false, _) => (arm_flow(code, word), arm_reference(code, word)),
        (true, 2) => (narrow_flow(code, word), narrow_reference(code, word)),
        (true, _) => (wide_flow(code, word), wide_reference(code, word)),
    };
    let condition = match (code.state.is_thumb, word >> 12) {
        (true, 0xd) => bits(word, 11, 8),
        _ if length == 4 && code.state.is_thumb && matches!(flow, Flow::Branch(..)) => {
            bits(word, 25, 22)
        }
        _ => condition(code, word),
    };
    let flow = match condition {
        0 => flow.conditional(Condition::Equal),
        1 => flow.conditional(Condition::NotEqual),
        2..ALWAYS => flow.conditional(Condition::Other),
        _ => flow,
    };
    match (out.are_wanted(), code.state.is_thumb, length) {
        (false, ..) => {}
        (_, false, _) => classic::add(code, word as u32, out),
        (_, _, 2) => thumb::add_narrow(code, word as u32, out),
        _ => thumb::add_wide(code, word as u32, out),
    }
    let condition = (condition < ALWAYS).then_some(condition as u8);
    let next = if code.state.is_thumb { after_thumb(code.state, word, flow) } else { code.state };
    Some(Decoded { reference, next, condition, ..Decoded::new(length, flow, true) })
}

/// Most ARM instructions have the condition "always" in their top four bits. Few pairs of Thumb
/// halfwords look like that.
pub(crate) fn looks_like_thumb(code: &Code) -> bool {
    let words = code.bytes.chunks_exact(4).take(16).map(|word| code.endian.read(word));
    let (count, unconditional) = (words.len(), words.filter(|word| word >> 28 == ALWAYS).count());
    !code.address.0.is_multiple_of(4) || unconditional * 2 <= count
}

/// The instruction and its length. A wide Thumb instruction has its first halfword on top.
pub(super) fn fetch(code: &Code) -> Option<(u64, usize)> {
    if !code.state.is_thumb {
        return Some((code.read(0, 4)?, 4));
    }
    let first = code.read(0, 2)?;
    Some(if first < 0xe800 { (first, 2) } else { (first << 16 | code.read(2, 2)?, 4) })
}

pub(super) fn is_in_block(code: &Code) -> bool {
    code.state.carried as u8 != 0
}

pub(super) fn condition(code: &Code, word: u64) -> u64 {
    match code.state.is_thumb {
        false => word >> 28,
        true if is_in_block(code) => u64::from(code.state.carried >> 4 & 15),
        true => ALWAYS,
    }
}

fn after_thumb(state: DecoderState, word: u64, flow: Flow) -> DecoderState {
    let if_then = match state.carried as u8 {
        _ if word >> 8 == 0xbf && word & 0xf != 0 => word as u8,
        last if last & 7 == 0 => 0,
        more => more & 0xe0 | more << 1 & 0x1f,
    };
    let is_comparison = word >> 11 == 0b00101 || word & 0xfff0_ff00 == 0xf1b0_0f00;
    let compared = match flow {
        Flow::Branch(..) => state.carried & !0xff,
        _ if is_comparison => HAS_COMPARED | (word as u32 & 0xff) << 8,
        _ => 0,
    };
    DecoderState { carried: compared | u32::from(if_then), ..state }
}

/// The constant of a data-processing instruction: a byte, rotated.
pub(super) fn rotated(word: u64) -> i64 {
    (word as u32 & 0xff).rotate_right(2 * bits(word, 11, 8) as u32).into()
}

/// The register in bits 19 to 16, plus `offset`.
fn based(code: &Code, word: u64, offset: i64) -> Sum {
    match bits(word, 19, 16) {
        PC => Sum::constant(from_pc(code, offset).0 as i64),
        base => Sum::at(Reg(base as u8), offset),
    }
}

/// A jump to the value of a register, or to one loaded through it.
fn through(register: u64, returning: u64) -> Flow {
    match register {
        _ if register == returning => Flow::RETURN,
        ..PC if returning == LR => {
            Flow::Jump(Destination::Computed(Sum::at(Reg(register as u8), 0)))
        }
        _ => Flow::Jump(UNNAMED),
    }
}

fn inline(table: InlineTable) -> Flow {
    Flow::Jump(Destination::Inline(table))
}

fn arm_flow(code: &Code, word: u64) -> Flow {
    let distance = 8 + signed(word, 24) * 4;
    let (base, writes_pc) = (bits(word, 19, 16), bits(word, 15, 12) == PC);
    let is_load = bits(word, 20, 20) == 1;
    match (word >> 28, bits(word, 27, 24)) {
        (15, half @ (10 | 11)) => {
            Flow::Call(Destination::Direct(code.relative(distance + (half as i64 & 1) * 2)))
        }
        (15, _) => Flow::Next,
        _ if matches!(word, 0xe320_f000 | 0xe1a0_0000) => Flow::Padding,
        (_, 15) => Flow::Interrupt,
        (_, 7) if word & 0xf0_00f0 == 0xf0_00f0 => Flow::Trap,
        _ if word & 0x0fff_fff0 == 0x008f_f100 => inline(InlineTable::Jumps),
        _ if word & 0x0fff_fff0 == 0x079f_f100 => inline(InlineTable::Addresses),
        // `subs pc, lr` and `movs pc, lr` return from an exception.
        _ if word & 0x0fff_ff00 == 0x025e_f000 || word & 0x0fff_ffff == 0x01b0_f00e => Flow::RETURN,
        (_, 10) => Flow::Jump(Destination::Direct(code.relative(distance))),
        (_, 11) => Flow::Call(Destination::Direct(code.relative(distance))),
        (_, 1) if bits(word, 23, 4) == 0x2fff3 => Flow::Call(UNNAMED),
        (_, 1) if matches!(bits(word, 23, 4), 0x2fff1 | 0xa0f00) => through(word & 15, LR),
        (_, 0..=3) if writes_pc && is_arithmetic(word) => Flow::Jump(UNNAMED),
        (_, 6 | 7) if word & 0x10 != 0 => Flow::Next,
        (_, 5) if is_load && writes_pc && base != SP && word & 1 << 23 != 0 => {
            Flow::Jump(Destination::Loaded(based(code, word, (word & 0xfff) as i64)))
        }
        (_, 4..=7) if is_load && writes_pc => through(base, SP),
        (_, 8 | 9) if is_load && word & 0xa000 == 0xa000 => Flow::RETURN,
        (_, 8 | 9) if is_load && word & 0x8000 != 0 => through(base, SP),
        _ => Flow::Next,
    }
}

/// Tells data processing from the comparisons, multiplications and loads in the same space.
fn is_arithmetic(word: u64) -> bool {
    bits(word, 24, 23) != 2 && word & 0x0200_0090 != 0x90
}

fn narrow_flow(code: &Code, half: u64) -> Flow {
    let to = |halfwords: i64| Destination::Direct(code.relative(4 + halfwords * 2));
    match half >> 8 {
        0x47 if half & 0x80 != 0 => Flow::Call(UNNAMED),
        // `bx pc` goes on in ARM code.
        0x47 if half == 0x4778 => {
            Flow::Jump(Destination::Computed(Sum::constant(from_pc(code, 0).0 as i64)))
        }
        0x47 => through(bits(half, 6, 3), LR),
        0x46 if half & 0x87 == 0x87 => through(bits(half, 6, 3), LR),
        0x44 if half & 0x87 == 0x87 => Flow::Jump(UNNAMED),
        0xb1 | 0xb3 | 0xb9 | 0xbb => {
            Flow::Branch(to((bits(half, 9, 9) << 5 | bits(half, 7, 3)) as i64), Condition::Other)
        }
        0xbd => Flow::RETURN,
        0xd0..=0xdd => Flow::Jump(to(signed(half, 8))),
        0xde => Flow::Trap,
        0xbe | 0xdf => Flow::Interrupt,
        _ if matches!(half, 0xbf00 | 0x46c0 | 0) => Flow::Padding,
        0xe0..=0xe7 => Flow::Jump(to(signed(half, 11))),
        _ => Flow::Next,
    }
}

fn wide_flow(code: &Code, word: u64) -> Flow {
    let is = |mask, value| word & mask == value;
    if word == 0xf3af_8000 {
        Flow::Padding
    } else if is(0xfff0_f000, 0xf7f0_a000) {
        Flow::Trap
    } else if is(0xffff_ff00, 0xf3de_8f00) {
        Flow::RETURN
    } else if is(0xf800_8000, 0xf000_8000) {
        wide_branch(code, word)
    } else if is(0xffd0_8000, 0xe890_8000)
        || is(0xffd0_8000, 0xe910_8000)
        || is(0xff70_f000, 0xf850_f000)
    {
        through(bits(word, 19, 16), SP)
    } else if is(0xffff_ffe0, 0xe8df_f000) {
        inline(InlineTable::Halfwords(1 << bits(word, 4, 4)))
    } else if is(0xfff0_ffe0, 0xe8d0_f000) {
        Flow::Jump(UNNAMED)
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
        0x5000 => Flow::Call(Destination::Direct(code.relative(4 + far))),
        0x4000 if word & 1 == 0 => Flow::Call(Destination::Direct(from_pc(code, far))),
        0x1000 => Flow::Jump(Destination::Direct(code.relative(4 + far))),
        0 if bits(word, 25, 22) < ALWAYS => Flow::branch(code.relative(4 + near), Condition::Other),
        _ => Flow::Next,
    }
}

/// The address at `distance` from the PC as a load reads it.
pub(super) fn from_pc(code: &Code, distance: i64) -> Address {
    let ahead = if code.state.is_thumb { 4 - (code.address.0 & 2) as i64 } else { 8 };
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
    match bits(word, 27, 16) {
        _ if word >> 28 == 15 => None,
        0x51f | 0x59f => literal(code, word, word & 0xfff, 4),
        0x14f | 0x1cf if word & 0xf0 == 0xd0 => {
            literal(code, word, bits(word, 11, 8) << 4 | word & 0xf, 8)
        }
        0x28f => Some(Reference::Address(from_pc(code, rotated(word)))),
        0x24f => Some(Reference::Address(from_pc(code, -rotated(word)))),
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
            last_index: (code.state.carried & HAS_COMPARED != 0)
                .then_some((code.state.carried >> 8) as u8),
        }),
        0xed00..=0xedff => float_literal(code, word),
        _ => None,
    }
}
