//! ARM and Thumb-2.
//!
//! Source: the ARMv7-A Architecture Reference Manual, chapters A5 to A7.
//!
//! Whether a Thumb instruction has two bytes or four decides every later address, so `narrow`
//! covers all the two-byte forms. What is left is four bytes, whether or not it is encoded.

mod classic;
mod label;
mod narrow;
mod operand;
mod vector;
mod wide;

pub(crate) use operand::{register, register_list, vector_list};

use self::operand::Operand::{self, Immediate, List, Register, Shift, ShiftBy, Updated};
use super::{Context, Encoding, condition, position};
use crate::object::Piece;

const SP: u32 = 13;
const LR: u32 = 14;
const PC: u32 = 15;
const ALWAYS: u32 = 14;

/// In the order of their ARM opcodes.
const DATA: &str = "and eor sub rsb add adc sbc rsc tst teq cmp cmn orr mov bic mvn";
const FLAG_SETTERS: &str = "orn lsl lsr asr ror rrx neg mul mla umull smull umlal smlal";
const OTHERS: &str = "b bl bx blx cbz cbnz adr ldr ldrb ldrh ldrsb ldrsh ldrd str strb strh strd \
    ldm ldmia ldmfd ldmdb ldmib ldmda stm stmia stmea stmdb stmfd stmib stmda push pop movw movt \
    addw subw sxth sxtb uxth uxtb rev rev16 revsh nop yield wfe wfi sev svc swi bkpt udf tbb tbh \
    vpush vpop vldr vstr vldm vldmia vldmdb vstm vstmia vstmdb mls clz ubfx sbfx bfi bfc cpsie cpsid";

/// An instruction in its general form: `lsl` as `mov`, `push` as `stmdb`, and three operands.
struct Instruction<'a> {
    name: &'a str,
    sets_flags: bool,
    condition: u32,
    operands: Vec<Operand>,
}

pub(super) fn encode(mnemonic: &str, operands: &[&str], context: &mut Context) -> Encoding {
    let is_thumb = context.mode.is_thumb;
    if let Some(pattern) = mnemonic
        .strip_prefix("it")
        .filter(|rest| rest.len() < 4 && rest.chars().all(|c| "te".contains(c)))
    {
        context.it_block = pattern.len() as u32 + 1;
        let half = operands
            .first()
            .and_then(|first| narrow::it(pattern, condition(&first.to_ascii_lowercase())?));
        return match half {
            _ if !is_thumb => Piece::default().into(),
            Some(half) => Piece::from(half.to_le_bytes()).into(),
            None => Encoding::opaque(2),
        };
    }
    let in_it_block = context.step_it_block();
    let (stem, qualifier) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
    let width = Width { is_thumb, in_it_block, may_narrow: is_thumb && qualifier != "w" };
    let encoding = split_mnemonic(stem).and_then(|mut instruction| {
        if let Some(encoding) = label::encode(&instruction, operands, width, context) {
            return Some(encoding);
        }
        instruction.operands = operand::parse_all(operands, context)?;
        // In the older syntax, two-byte instructions set the flags without saying so.
        let sets_flags_anyway = is_thumb && !context.mode.is_unified;
        instruction.generalise()?.piece(width, sets_flags_anyway).map(Encoding::Fixed)
    });
    let is_narrow = is_thumb && (qualifier == "n" || stem.starts_with("cpsi"));
    encoding.unwrap_or(Encoding::opaque(if is_narrow { 2 } else { 4 }))
}

#[derive(Clone, Copy)]
struct Width {
    is_thumb: bool,
    in_it_block: bool,
    may_narrow: bool,
}

impl Width {
    /// A four-byte Thumb instruction is stored as two halves, the high one first.
    fn piece(self, word: u32) -> Piece {
        if self.is_thumb { word.rotate_left(16) } else { word }.to_le_bytes().into()
    }
}

/// The longest name that fits wins: `bls` is `b` with `ls`, as `bl` takes no `s`.
fn split_mnemonic(stem: &str) -> Option<Instruction<'_>> {
    (1..=stem.len()).rev().find_map(|length| {
        let (name, rest) = stem.split_at_checked(length)?;
        let may_set_flags = position(DATA, name).or(position(FLAG_SETTERS, name)).is_some();
        let flagless =
            rest.strip_prefix('s').or(rest.strip_suffix('s').filter(|_| rest.len() == 3));
        let flagless = flagless.filter(|_| may_set_flags);
        let condition = match flagless.unwrap_or(rest) {
            "" => ALWAYS,
            name => condition(name)?,
        };
        (may_set_flags || position(OTHERS, name).is_some()).then(|| Instruction {
            name,
            sets_flags: flagless.is_some(),
            condition,
            operands: Vec::new(),
        })
    })
}

impl Instruction<'_> {
    fn generalise(self) -> Option<Self> {
        let shift = operand::shift_kind(self.name);
        let takes_three =
            position("and eor sub rsb add adc sbc rsc orr bic orn addw subw", self.name).is_some();
        let (name, operands) = match (self.name, &self.operands[..]) {
            ("push", &[list]) => ("push", vec![Updated(SP), list]),
            ("pop", &[list]) => ("pop", vec![Updated(SP), list]),
            ("ldmia" | "ldmfd", all) => ("ldm", all.to_vec()),
            ("stmia" | "stmea", all) => ("stm", all.to_vec()),
            ("stmfd", all) => ("stmdb", all.to_vec()),
            ("swi", all) => ("svc", all.to_vec()),
            ("mul", &[to, by]) => ("mul", vec![to, by, to]),
            ("neg", &[to, from]) => ("rsb", vec![to, from, Immediate(0)]),
            ("ldrd" | "strd", &[Register(first), address]) => {
                (self.name, vec![Register(first), Register((first + 1) % 16), address])
            }
            ("rrx", &[to, from]) => {
                ("mov", vec![to, from, Shift(operand::Shift { kind: 3, amount: 0 })])
            }
            (_, &[to, by] | &[to, _, by]) if shift.is_some() => {
                let by = match by {
                    Register(by) => ShiftBy(shift?, by),
                    Immediate(amount) => Shift(operand::shift(shift?, amount)?),
                    _ => return None,
                };
                ("mov", vec![to, self.operands[self.operands.len() - 2], by])
            }
            (_, &[to, _] | &[to, _, Shift(_)]) if takes_three => {
                (self.name, [&[to], &self.operands[..]].concat())
            }
            (name, all) => (name, all.to_vec()),
        };
        Some(Self { name, operands, ..self })
    }

    fn piece(&self, width: Width, sets_flags_anyway: bool) -> Option<Piece> {
        let flags_suit = sets_flags_anyway || self.sets_flags != width.in_it_block;
        if let Some(half) = narrow::encode(self, flags_suit).filter(|_| width.may_narrow) {
            return Some((half as u16).to_le_bytes().into());
        }
        let word = match width.is_thumb {
            true => vector::encode(self)
                .map(|word| ALWAYS << 28 | word)
                .or_else(|| wide::encode(self))?,
            false => vector::encode(self).or_else(|| classic::encode(self))? | self.condition << 28,
        };
        Some(width.piece(word))
    }

    /// A push or pop of one register, as the store or load that four-byte forms use for it.
    fn as_single_transfer(&self) -> Option<Self> {
        let [_, List(mask)] = self.operands[..] else { return None };
        let (name, offset) = [("str", -4), ("ldr", 4)][position("push pop", self.name)? as usize];
        let address = operand::Memory {
            base: SP,
            offset: operand::Offset::Immediate(offset),
            is_indexed_first: offset < 0,
            writes_back: true,
        };
        let operands = vec![Register(mask.trailing_zeros()), Operand::Memory(address)];
        (mask.count_ones() == 1).then_some(Self { name, operands, ..*self })
    }
}

/// The operation that does the same with a negated or inverted constant, and that constant.
fn opposite(name: &str, value: i64) -> Option<(&'static str, i64)> {
    const PAIRS: [&str; 10] =
        ["add", "sub", "cmp", "cmn", "mov", "mvn", "and", "bic", "adc", "sbc"];
    let index = PAIRS.iter().position(|known| *known == name)?;
    Some((PAIRS[index ^ 1], if index < 4 { -value } else { !value }))
}
