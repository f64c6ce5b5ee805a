//! ARM and Thumb operands.

use object::elf;

use crate::cpu::context::Context;
use crate::cpu::encoding::{numbered, position};
use crate::syntax::{operands, split_name};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operand {
    Register(u32),
    /// `sp!`.
    Updated(u32),
    Immediate(i64),
    Shift(Shift),
    /// `lsl r2`: the kind and the register.
    ShiftBy(u32, u32),
    Memory(Memory),
    List(u32),
    VectorList(VectorList),
    /// `s0` or `d0`, as a list of one.
    Vector(VectorList),
}

/// Kinds 0 to 3 are `lsl`, `lsr`, `asr` and `ror`. An amount of 32 is stored as 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Shift {
    pub kind: u32,
    pub amount: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Memory {
    pub base: u32,
    pub offset: Offset,
    pub is_indexed_first: bool,
    pub writes_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Offset {
    Immediate(i64),
    Register { index: u32, subtracts: bool, shift: Shift },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VectorList {
    pub first: u32,
    pub count: u32,
    pub is_double: bool,
}

pub(crate) fn register(text: &str) -> Option<u32> {
    let name = text.trim().to_ascii_lowercase();
    numbered(&name, "r", 16)
        .or(position("a1 a2 a3 a4 v1 v2 v3 v4 v5 v6 v7 v8", &name))
        .or(position("sb sl fp ip sp lr pc", &name).map(|index| index + 9))
}

/// A bit for each register of `{r4-r6, lr}`.
fn mask(list: &str, register: impl Fn(&str) -> Option<u32>) -> Option<u32> {
    list.strip_prefix('{')?.strip_suffix('}')?.split(',').try_fold(0, |mask, range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(
            (register(first.trim())?..=register(last.trim())?)
                .fold(mask, |mask, number| mask | 1 << number),
        )
    })
}

pub(crate) fn register_list(text: &str) -> Option<u32> {
    mask(text, register).filter(|&mask| mask != 0)
}

pub(crate) fn vector_list(text: &str) -> Option<VectorList> {
    let doubles = mask(text, |name| numbered(name, "d", 32));
    let mask = doubles.or(mask(text, |name| numbered(name, "s", 32))).filter(|&mask| mask != 0)?;
    let (first, count) = (mask.trailing_zeros(), mask.count_ones());
    ((mask >> first).trailing_ones() == count).then_some(VectorList {
        first,
        count,
        is_double: doubles.is_some(),
    })
}

pub(super) fn parse_all(texts: &[&str], context: &mut Context) -> Option<Vec<Operand>> {
    let bracket = texts.iter().position(|text| text.starts_with('[')).unwrap_or(texts.len());
    let (plain, address) = texts.split_at(bracket);
    let mut operands = plain.iter().map(|text| parse(text, context)).collect::<Option<Vec<_>>>()?;
    if let Some((bracket, after)) = address.split_first() {
        operands.push(Operand::Memory(memory(bracket, after, context)?));
    }
    Some(operands)
}

fn parse(text: &str, context: &mut Context) -> Option<Operand> {
    let (name, rest) = split_name(text);
    if let Some(kind) = shift_kind(&name.to_ascii_lowercase()) {
        return match register(rest) {
            Some(by) => Some(Operand::ShiftBy(kind, by)),
            None if name == "rrx" => Some(Operand::Shift(Shift { kind, amount: 0 })),
            None => shift(kind, immediate(rest.trim(), context)?).map(Operand::Shift),
        };
    }
    (register(text).map(Operand::Register))
        .or_else(|| register(text.strip_suffix('!')?).map(Operand::Updated))
        .or_else(|| register_list(text).map(Operand::List))
        .or_else(|| vector_list(text).map(Operand::VectorList))
        .or_else(|| vector_list(&format!("{{{text}}}")).map(Operand::Vector))
        .or_else(|| immediate(text, context).map(Operand::Immediate))
}

pub(super) fn shift_kind(name: &str) -> Option<u32> {
    position("lsl lsr asr ror", name).or(position("asl - - rrx", name))
}

pub(super) fn shift(kind: u32, amount: i64) -> Option<Shift> {
    match amount {
        0 => Some(Shift::default()),
        1..=32 => Some(Shift { kind, amount: amount as u32 % 32 }),
        _ => None,
    }
}

/// `:lower16:` and `:upper16:` of an address leave the field zero.
fn immediate(text: &str, context: &mut Context) -> Option<i64> {
    let text = text.trim_start_matches(['#', '$']);
    let mut half = |value, shift: u32, kinds: [_; 2]| {
        let kind = Some(kinds[usize::from(context.mode.is_thumb)]);
        let known = context.number(value).map(|number| number >> shift & 0xffff);
        known.or_else(|| Some(context.leave_to_linker(4, kind, value)))
    };
    match text.split_at_checked(":lower16:".len()) {
        Some((":lower16:", value)) => {
            half(value, 0, [elf::R_ARM_MOVW_ABS_NC, elf::R_ARM_THM_MOVW_ABS_NC])
        }
        Some((":upper16:", value)) => {
            half(value, 16, [elf::R_ARM_MOVT_ABS, elf::R_ARM_THM_MOVT_ABS])
        }
        _ => context.number(text).map(|number| (number as i32).into()),
    }
}

fn memory(bracket: &str, after: &[&str], context: &mut Context) -> Option<Memory> {
    let (inside, mark) = bracket.strip_prefix('[')?.split_once(']')?;
    let inside = operands(inside);
    let (base, before) = inside.split_first()?;
    let offset = match [before, after].concat()[..] {
        [] => Offset::Immediate(0),
        [first, ref more @ ..] => match (register(first.trim_start_matches(['+', '-'])), more) {
            (None, []) => Offset::Immediate(immediate(first, context)?),
            (Some(index), []) => Offset::Register {
                index,
                subtracts: first.starts_with('-'),
                shift: Shift::default(),
            },
            (Some(index), [shift]) => {
                let Operand::Shift(shift) = parse(shift, context)? else { return None };
                Offset::Register { index, subtracts: first.starts_with('-'), shift }
            }
            _ => return None,
        },
    };
    let is_indexed_first = after.is_empty();
    Some(Memory {
        base: register(base)?,
        offset,
        is_indexed_first,
        writes_back: !is_indexed_first || mark.trim() == "!",
    })
}
