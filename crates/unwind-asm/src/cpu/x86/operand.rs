//! x86 operands, read from either syntax into Intel's order.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::LazyLock;

use iced_x86::{Register, RoundingControl};

use crate::cpu::context::Context;
use crate::cpu::encoding::{position, split_base};
use crate::expr::Expr;
use crate::syntax::{operands, split_name};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    Register(Register),
    /// A constant is always an `Expr::Number`.
    Immediate(Expr),
    Memory(Memory),
    /// AVX-512's `{k1}`, `{z}` and `{rn-sae}`, which come after all other operands.
    Mask(Register),
    Zeroing,
    Rounding(RoundingControl),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Memory {
    pub segment: Register,
    pub base: Register,
    pub index: Register,
    pub scale: u32,
    pub displacement: Expr,
    pub size: Option<usize>,
    pub broadcasts: bool,
}

static REGISTERS: LazyLock<HashMap<String, Register>> = LazyLock::new(|| {
    let mut names = HashMap::from([("st".to_owned(), Register::ST0)]);
    for register in Register::values().skip(1) {
        let name = format!("{register:?}").to_ascii_lowercase();
        match name.strip_suffix('l').filter(|stem| stem.starts_with('r')) {
            Some(stem) => names.insert(format!("{stem}b"), register),
            None => names.insert(name, register),
        };
    }
    names
});

pub(super) fn register(text: &str) -> Option<Register> {
    let name = text.trim().trim_start_matches('%').to_ascii_lowercase();
    let name = if name.starts_with("st(") { name.replace(['(', ')'], "") } else { name };
    REGISTERS.get(&name).copied()
}

pub(super) fn parse_all(texts: &[&str], context: &mut Context) -> Option<Vec<Operand>> {
    let (mut operands, mut decorations) = (Vec::new(), Vec::new());
    for text in texts {
        let mut parts = text.split('{').map(|part| part.trim_matches([' ', '}']));
        let mut operand = match parts.next()? {
            "" => None,
            text if context.mode.is_intel => Some(intel(text, context)?),
            text => Some(att(text.trim_start_matches(['*', ' ']), context)?),
        };
        for part in parts {
            match &mut operand {
                Some(Operand::Memory(memory)) if part.starts_with("1to") => {
                    memory.broadcasts = true
                }
                _ => decorations.push(decoration(part)?),
            }
        }
        operands.extend(operand);
    }
    if !context.mode.is_intel {
        operands.reverse();
    }
    let kinds = HashSet::<_>::from_iter(decorations.iter().map(mem::discriminant));
    let has_repeats = kinds.len() < decorations.len();
    operands.extend(decorations);
    (!has_repeats).then_some(operands)
}

fn decoration(text: &str) -> Option<Operand> {
    let rounding = position("sae rn-sae rd-sae ru-sae rz-sae", text);
    match rounding.and_then(|number| RoundingControl::try_from(number as usize).ok()) {
        Some(rounding) => Some(Operand::Rounding(rounding)),
        None if text == "z" => Some(Operand::Zeroing),
        None => register(text).filter(|&it| it.is_k() && it != Register::K0).map(Operand::Mask),
    }
}

fn value(text: &str, context: &mut Context) -> Option<Expr> {
    let expr = if text.is_empty() { Expr::Number(0) } else { context.operand(text)? };
    Some(expr.constant(&context.object).map_or(expr, Expr::Number))
}

/// Takes a segment override off the front of `text`.
fn in_segment(text: &str) -> Option<(Memory, &str)> {
    let split = text.split_once(':').and_then(|(name, rest)| Some((register(name)?, rest.trim())));
    let (segment, rest) = split.unwrap_or((Register::None, text));
    let (base, index, displacement) = (Register::None, Register::None, Expr::Number(0));
    let memory =
        Memory { segment, base, index, scale: 1, displacement, size: None, broadcasts: false };
    (segment == Register::None || segment.is_segment_register()).then_some((memory, rest))
}

fn att(text: &str, context: &mut Context) -> Option<Operand> {
    if let Some(immediate) = text.strip_prefix('$') {
        return context.operand(immediate).and(value(immediate, context)).map(Operand::Immediate);
    }
    if text.starts_with('%') && !text.contains(':') {
        return register(text).map(Operand::Register);
    }
    let (mut memory, text) = in_segment(text)?;
    let parts = split_base(text).filter(|(_, inside)| inside.starts_with(['%', ',']));
    let (displacement, inside) = parts.unwrap_or((text, ""));
    memory.displacement = value(displacement, context)?;
    for (place, part) in
        operands(inside).into_iter().enumerate().filter(|(_, part)| !part.is_empty())
    {
        match place {
            0 => memory.base = register(part)?,
            1 => memory.index = register(part)?,
            2 => memory.scale = context.constant(part).ok()?.try_into().ok()?,
            _ => return None,
        }
    }
    Some(Operand::Memory(memory))
}

fn intel(text: &str, context: &mut Context) -> Option<Operand> {
    if let Some(register) = register(text) {
        return Some(Operand::Register(register));
    }
    let (first, rest) = split_name(text.trim_start_matches('['));
    if first.eq_ignore_ascii_case("offset") {
        return value(rest.trim_start().trim_start_matches("FLAT:"), context)
            .map(Operand::Immediate);
    }
    let sizes = "byte word dword qword tbyte xword xmmword oword ymmword zmmword";
    let size = position(sizes, &first.to_ascii_lowercase())
        .map(|n| [1, 2, 4, 8, 10, 10, 16, 16, 32, 64][n as usize]);
    let (keyword, after) = split_name(rest.trim_start());
    let (mut memory, address) = in_segment(if size.is_some() { after.trim_start() } else { text })?;
    (memory.size, memory.broadcasts) =
        (size, size.is_some() && keyword.eq_ignore_ascii_case("bcst"));
    let displacement = take_registers(&address.replace('[', "+").replace(']', ""), &mut memory)?;
    memory.displacement = value(&displacement, context)?;
    let is_bare = size.is_none() && !text.contains(['[', ':']);
    Some(match memory.displacement {
        Expr::Number(_) if is_bare => Operand::Immediate(memory.displacement),
        _ => Operand::Memory(memory),
    })
}

/// Moves the registers of a sum into `memory`, and returns the other terms.
fn take_registers(sum: &str, memory: &mut Memory) -> Option<String> {
    let mut others = Vec::new();
    for term in sum.replace('-', "+-").split('+').map(str::trim).filter(|term| !term.is_empty()) {
        let factors = term.split_once('*').and_then(|(left, right)| {
            register(left)
                .map(|index| (index, right))
                .or(register(right).map(|index| (index, left)))
        });
        match (factors, register(term)) {
            (_, Some(base)) if memory.base == Register::None && base.is_gpr() | base.is_ip() => {
                memory.base = base
            }
            (Some(_), _) | (_, Some(_)) if memory.index != Register::None => return None,
            (Some((index, scale)), _) => {
                (memory.index, memory.scale) = (index, scale.trim().parse().ok()?)
            }
            (_, Some(index)) => memory.index = index,
            _ => others.push(term.to_owned()),
        }
    }
    Some(others.join("+"))
}
