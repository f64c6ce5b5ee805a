//! The flow and the effects of RISC-V instructions.
//!
//! Source: the RISC-V unprivileged ISA, the opcode maps of RV32G, RV64G and of the C extension.
//!
//! What an instruction writes follows from its major opcode, so extensions that a disassembler
//! does not know are still covered. A far call, and most references to data, take two
//! instructions: the second has its address only if the `auipc` comes just before it.

use super::zcm;
use crate::effects::{Condition, Destination, Effect, Effects, Flow, Reg, Sum, field};
use crate::instruction::{Code, Decoded, Reference, signed};

const LINK: Reg = Reg(1);
const SP: Reg = Reg(2);
const RESULT: Reg = Reg(10);

pub(super) fn decode(code: &Code, out: &mut Effects) -> Option<Decoded> {
    let parcel = code.read(0, 2)? as u32;
    if let Some(instruction) = zcm::Instruction::read(code) {
        return Some(Decoded::new(2, instruction.map_or(Flow::Unknown, |it| it.run(out)), true));
    } else if parcel & 3 != 3 {
        return Some(Decoded::new(2, compressed(parcel, code, out), true));
    }
    // Longer encodings are reserved, and have no instructions yet.
    let w = code.read(0, 4).filter(|_| parcel & 0x1f != 0x1f)? as u32;
    let (opcode, rd) = (w & 0x7f, general(field(w, 7, 5)));
    // The routines of `-msave-restore` are called with another link, and build their caller's frame.
    let is_modelled = !matches!(opcode, 0x67 | 0x6f) || rd.is_none_or(|link| link == LINK);
    let mut decoded = Decoded::new(4, full(w, code, out), is_modelled);

    let low = match (opcode, field(w, 12, 3)) {
        (0x03, _) | (0x07, 1..=4) | (0x13 | 0x67, 0) => Some(signed(w >> 20, 12)),
        (0x23, _) | (0x27, 1..=4) => Some(store_offset(w)),
        _ => None,
    };
    let auipc = code.state.carried;
    if let Some(low) = low.filter(|_| auipc != 0 && field(auipc, 7, 5) == field(w, 15, 5)) {
        let address = code.relative(upper(auipc) + low - 4);
        decoded.completes = 4;
        match opcode {
            0x67 => decoded.flow = jump(rd, Destination::Direct(address)),
            _ => decoded.reference = Some(Reference::Address(address)),
        }
    }
    decoded.next.carried = if opcode == 0x17 && rd.is_some() { w } else { 0 };
    Some(decoded)
}

/// The routines of `-msave-restore`. Each moves as many registers as its frame has room for.
pub(super) fn millicode(name: &str, word: u8, effects: &mut Vec<Effect>) -> Option<()> {
    let (kind, count) = name.strip_prefix("__riscv_")?.split_once('_')?;
    let is_load = ["save", "restore"].iter().position(|&known| known == kind)? == 1;
    let size = ((count.parse::<u8>().ok().filter(|&it| it <= 12)? + 1) * word).next_multiple_of(16);
    let registers = [LINK].into_iter().chain((0..12).map(zcm::saved_register)).zip(1..=size / word);
    let top = if is_load { size.into() } else { 0 };
    effects.extend(registers.map(|(data, place)| {
        Effect::transfer(data, Sum::at(SP, top - i64::from(place * word)), word, is_load)
    }));
    effects.push(Effect::copy(SP, SP, if is_load { top } else { -i64::from(size) }));
    Some(())
}

fn upper(w: u32) -> i64 {
    ((w & 0xffff_f000) as i32).into()
}

fn store_offset(w: u32) -> i64 {
    signed(gather(w, &[(7, 5, 0), (25, 7, 5)]), 12)
}

/// The general register with this number; `None` for the zero register.
fn general(number: u32) -> Option<Reg> {
    (number != 0).then_some(Reg(number as u8))
}

fn float(number: u32) -> Option<Reg> {
    Some(Reg(32 + number as u8))
}

fn plus(base: Option<Reg>, offset: i64) -> Sum {
    Sum { base, ..Sum::constant(offset) }
}

fn set(to: Option<Reg>, sum: Sum) -> Option<Effect> {
    Some(Effect::Set { to: to?, sum })
}

fn clobber(to: Option<Reg>) -> Option<Effect> {
    Some(Effect::Clobber(to?))
}

fn displace(to: Option<Reg>, from: Option<Reg>) -> Option<Effect> {
    from.map_or(clobber(to), |from| Some(Effect::Displace { to: to?, from }))
}

fn mask(to: Option<Reg>, from: Option<Reg>, mask: i64) -> Option<Effect> {
    from.map_or(clobber(to), |from| Some(Effect::masked(to?, from, mask as u64)))
}

fn load(to: Option<Reg>, address: Sum, size: u8, is_signed: bool) -> Option<Effect> {
    Some(Effect::Load { to: to?, address, size, signed: is_signed })
}

fn store(from: Option<Reg>, address: Sum, size: u8) -> Option<Effect> {
    Some(Effect::Store { from, address, size })
}

/// `addiw`, which with an offset of 0 extends a word's sign.
fn add_word(to: Option<Reg>, from: Option<Reg>, offset: i64) -> Option<Effect> {
    let sum = Sum { offset, ..Sum::indexed(None, from, 1) };
    Some(Effect::SetExtended { to: to?, sum, size: 4, signed: true })
}

fn shift_left(to: Option<Reg>, from: Option<Reg>, amount: u32) -> Option<Effect> {
    if amount < 31 { set(to, Sum::indexed(None, from, 1 << amount)) } else { clobber(to) }
}

/// Gathers an immediate from its pieces: (lowest bit in the word, bits, lowest bit in the value).
fn gather(word: u32, pieces: &[(u32, u32, u32)]) -> u32 {
    pieces.iter().fold(0, |value, &(low, count, to)| value | field(word, low, count) << to)
}

fn jump(link: Option<Reg>, destination: Destination) -> Flow {
    match link {
        None if destination == Destination::Computed(Sum::at(LINK, 0)) => Flow::RETURN,
        None => Flow::Jump(destination),
        Some(_) => Flow::Call(destination),
    }
}

fn full(w: u32, code: &Code, out: &mut Effects) -> Flow {
    let (rd, rs1, rs2) =
        (general(field(w, 7, 5)), general(field(w, 15, 5)), general(field(w, 20, 5)));
    let kind = field(w, 12, 3);
    let immediate = signed(w >> 20, 12);
    let stored_at = plus(rs1, store_offset(w));
    let effect = match (w & 0x7f, kind) {
        _ if w == 0x13 => return Flow::Padding,
        (0x1b | 0x3b, _) | (0x03, 3 | 6) | (0x23, 3) if !code.is_wide() => return Flow::Unknown,
        (0x03, _) => load(rd, plus(rs1, immediate), 1 << (kind & 3), kind < 4),
        (0x07, 1..=4) => load(float(field(w, 7, 5)), plus(rs1, immediate), 1 << kind, false),
        (0x23, _) => store(rs2, stored_at, 1 << (kind & 3)),
        (0x27, 1..=4) => store(float(field(w, 20, 5)), stored_at, 1 << kind),
        (0x07 | 0x27 | 0x0f, _) => None,
        (0x13, 0) => set(rd, plus(rs1, immediate)),
        (0x13, 1) => shift_left(rd, rs1, w >> 20),
        (0x13, 7) => mask(rd, rs1, immediate),
        (0x1b, 0) => add_word(rd, rs1, immediate),
        (0x17, _) => set(rd, Sum::constant(code.relative(upper(w)).0 as i64)),
        (0x37, _) => set(rd, Sum::constant(upper(w))),
        (0x33, _) => match (w >> 25, kind) {
            (0, 0) => set(rd, Sum::indexed(rs1, rs2, 1)),
            (0x20, 0) => set(rd, Sum::indexed(rs1, rs2, -1)),
            (0x10, 2 | 4 | 6) => set(rd, Sum::indexed(rs2, rs1, 1 << (kind / 2))),
            (0, 7) => displace(rd, rs1),
            _ => clobber(rd),
        },
        (0x13 | 0x1b | 0x2f | 0x3b, _) | (0x73, 1..) | (0x57, 7) => clobber(rd),
        (0x43 | 0x47 | 0x4b | 0x4f, _) => clobber(float(field(w, 7, 5))),
        (0x53, _) if matches!(w >> 27, 0x14 | 0x18 | 0x1c) => clobber(rd),
        (0x53, _) => clobber(float(field(w, 7, 5))),
        (0x57, 2) if w >> 26 == 0x10 => clobber(rd),
        (0x57, 1) if w >> 26 == 0x10 => clobber(float(field(w, 7, 5))),
        (0x57 | 0x77, _) => None,
        (0x63, _) => return branch(w, code, out),
        (0x67, _) => return jump(rd, Destination::Computed(plus(rs1, immediate))),
        (0x6f, _) => {
            let distance = gather(w, &[(21, 10, 1), (20, 1, 11), (12, 8, 12), (31, 1, 20)]);
            return jump(rd, Destination::Direct(code.relative(signed(distance, 21))));
        }
        (0x73, 0) if w >> 21 == 0 => {
            out.push(Effect::Clobber(RESULT));
            return Flow::Interrupt;
        }
        _ => return Flow::Unknown,
    };
    out.extend(effect);
    Flow::Next
}

fn branch(w: u32, code: &Code, out: &mut Effects) -> Flow {
    if let (Some(SP), Some(other)) | (Some(other), Some(SP)) =
        (general(field(w, 15, 5)), general(field(w, 20, 5)))
    {
        out.push(Effect::CompareStack(other));
    }
    let distance = gather(w, &[(8, 4, 1), (25, 6, 5), (7, 1, 11), (31, 1, 12)]);
    let condition = match field(w, 12, 3) {
        0 => Condition::Equal,
        1 => Condition::NotEqual,
        _ => Condition::Other,
    };
    Flow::branch(code.relative(signed(distance, 13)), condition)
}

fn compressed(w: u32, code: &Code, out: &mut Effects) -> Flow {
    let (rd, rs2) = (general(field(w, 7, 5)), general(field(w, 2, 5)));
    let (low, high) = (8 + field(w, 2, 3), general(8 + field(w, 7, 3)));
    let small = gather(w, &[(2, 5, 0), (12, 1, 5)]);
    let immediate = signed(small, 6);
    let from = |base, pieces: &[_]| plus(base, gather(w, pieces).into());
    let word = || from(high, &[(6, 1, 2), (10, 3, 3), (5, 1, 6)]);
    let double = || from(high, &[(10, 3, 3), (5, 2, 6)]);
    let popped = || from(Some(SP), &[(5, 2, 3), (12, 1, 5), (2, 3, 6)]);
    let popped_word = || from(Some(SP), &[(4, 3, 2), (12, 1, 5), (2, 2, 6)]);
    let pushed_word = || from(Some(SP), &[(9, 4, 2), (7, 2, 6)]);
    let pushed = || from(Some(SP), &[(10, 3, 3), (7, 3, 6)]);
    let relative = |pieces: &[_], count| code.relative(signed(gather(w, pieces), count));
    let far = || {
        let pieces = [
            (3, 3, 1),
            (11, 1, 4),
            (2, 1, 5),
            (7, 1, 6),
            (6, 1, 7),
            (9, 2, 8),
            (8, 1, 10),
            (12, 1, 11),
        ];
        Destination::Direct(relative(&pieces, 12))
    };
    let is_narrow = !code.is_wide();
    let effect = match (w & 3, w >> 13) {
        _ if w == 0 => return Flow::Trap,
        _ if w == 1 => return Flow::Padding,
        // RV32 has no use for the forms that RV64 gives to 64-bit integers.
        (0, 3) if is_narrow => load(float(low), word(), 4, false),
        (0, 7) if is_narrow => store(float(low), word(), 4),
        (1, 1) if is_narrow => return Flow::Call(far()),
        (2, 3) if is_narrow => load(float(field(w, 7, 5)), popped_word(), 4, false),
        (2, 7) if is_narrow => store(float(field(w, 2, 5)), pushed_word(), 4),
        (0, 0) => set(general(low), from(Some(SP), &[(6, 1, 2), (5, 1, 3), (11, 2, 4), (7, 4, 6)])),
        (0, 1) => load(float(low), double(), 8, false),
        (0, 2) => load(general(low), word(), 4, true),
        (0, 3) => load(general(low), double(), 8, false),
        (0, 4) => clobber(general(low).filter(|_| field(w, 11, 1) == 0)),
        (0, 5) => store(float(low), double(), 8),
        (0, 6) => store(general(low), word(), 4),
        (0, _) => store(general(low), double(), 8),
        (1, 0) => set(rd, plus(rd, immediate)),
        (1, 1) => add_word(rd, rd, immediate),
        (1, 2) => set(rd, Sum::constant(immediate)),
        (1, 3) if rd == Some(SP) => {
            let step = gather(w, &[(6, 1, 4), (2, 1, 5), (5, 1, 6), (3, 2, 7), (12, 1, 9)]);
            set(rd, plus(rd, signed(step, 10)))
        }
        (1, 3) => set(rd, Sum::constant(immediate << 12)).filter(|_| immediate != 0),
        (1, 4) if field(w, 10, 2) == 2 => mask(high, high, immediate),
        (1, 4) if w & 0x1c60 == 0x0c00 => set(high, Sum::indexed(high, general(low), -1)),
        (1, 4) => clobber(high),
        (1, 5) => return Flow::Jump(far()),
        (1, _) => {
            let pieces = [(3, 2, 1), (10, 2, 3), (2, 1, 5), (5, 2, 6), (12, 1, 8)];
            return Flow::branch(relative(&pieces, 9), Condition::Other);
        }
        (_, 0) => shift_left(rd, rd, small),
        (_, 1) => load(float(field(w, 7, 5)), popped(), 8, false),
        (_, 2) => load(rd, popped_word(), 4, true),
        (_, 3) => load(rd, popped(), 8, false),
        (_, 4) => match (field(w, 12, 1) == 1, rs2) {
            (true, None) if rd.is_none() => return Flow::Interrupt,
            (links, None) => {
                return jump(links.then_some(LINK), Destination::Computed(plus(rd, 0)));
            }
            (false, _) => set(rd, plus(rs2, 0)),
            (true, _) => set(rd, Sum::indexed(rd, rs2, 1)),
        },
        (_, 5) => store(float(field(w, 2, 5)), pushed(), 8),
        (_, 6) => store(rs2, pushed_word(), 4),
        _ => store(rs2, pushed(), 8),
    };
    out.extend(effect);
    Flow::Next
}
