//! ARM and Thumb-2.
//!
//! Source: the ARMv7-A Architecture Reference Manual, chapters A5 to A7.
//!
//! Whether a Thumb instruction has two bytes or four decides every later address, so `narrow`
//! covers all the two-byte forms. What is left is four bytes, whether or not it is encoded.

mod classic;
mod form;
mod label;
mod narrow;
mod operand;
mod vector;
mod wide;

pub(crate) use operand::{register, register_list, vector_list};

use self::form::{ALWAYS, DATA, Instruction, SP, Width};
use self::operand::Operand::{self, Immediate, List, Register, Shift, ShiftBy, Updated};
use crate::cpu::context::{Context, Cpu};
use crate::cpu::encoding::{Encoding, condition, position};
use crate::dialect::{Dialect, Prologue, Relaxation, add_or_sub, repeated};
use crate::error::Result;
use crate::object::{Filler, Piece};
use object::{Architecture, elf};

pub(super) static CPU: Cpu = Cpu {
    directive,
    ..Cpu::new(DIALECT, |_, mnemonic, operands, context| encode(mnemonic, operands, context))
};

const DIALECT: Dialect = Dialect {
    machine: elf::EM_ARM,
    architectures: &[Architecture::Arm],
    marks: &[".fnstart", ".thumb", ".syntax", "vpush", "blx", "stmfd"],
    usual_alignment: 2,
    code_mapping: Some("$a"),
    relaxation: Relaxation::Thumb,
    nops: |target, size| repeated(target, 0xe320_f000, 4, size),
    spoil: |bytes| {
        if bytes.len() == 2 {
            bytes.copy_from_slice(&[0x00, 0xb8])
        }
    },
    data_relocations: [Some(elf::R_ARM_ABS32), Some(elf::R_ARM_REL32), None, None],
    has_addends: false,
    code_factor: 2,
    data_factor: -4,
    cfi_register: |letters, number, _| match (letters, number) {
        ("a", Some(n @ 1..=4)) => Some(n - 1),
        ("v", Some(n @ 1..=8)) => Some(n + 3),
        _ => None,
    },
    preamble: |_, is_thumb, _| {
        if is_thumb { &[".syntax unified", ".thumb"] } else { &[".syntax unified", ".arm"] }
    },
    raw_instruction: |bytes, is_thumb| match (bytes.len(), is_thumb) {
        (4, false) => Some((".inst", 4)),
        (2 | 4, true) => Some((".inst.n", 2)),
        _ => None,
    },
    designer: Some(PROLOGUE),
    ..Dialect::USUAL
};

pub(super) const PROLOGUE: Prologue = Prologue {
    // gdb reads `.debug_frame` on ARM, where `.eh_frame` is not the custom.
    preamble: &[".syntax unified", ".arm", ".cfi_sections .debug_frame", ".text"],
    float_preamble: &[".fpu vfp"],
    register_prefix: "",
    stack_pointer: "sp",
    frame_pointer: "fp",
    return_address: "lr",
    scratch: "ip",
    reach: 1020,
    call: "bl",
    return_: "bx lr",
    exit: ["mov r0, #0", "mov r7, #1", "svc #0"],
    float_letter: None,
    set: |register, value| {
        format!("{} {register}, #{value:#x}", if value > 0xff { "movw" } else { "mov" })
    },
    add_near: |to, from, amount| format!("{} {to}, {from}, #{}", add_or_sub(amount), amount.abs()),
    transfer_near: |register, base, offset, _, stores| {
        let prefix = if register.starts_with('d') { "v" } else { "" };
        format!("{prefix}{}", transfer(register, base, offset, stores))
    },
};

pub(super) fn transfer(register: &str, base: &str, offset: i64, stores: bool) -> String {
    format!("{} {register}, [{base}, #{offset}]", if stores { "str" } else { "ldr" })
}

const FLAG_SETTERS: &str = "orn lsl lsr asr ror rrx neg mul mla umull smull umlal smlal";
const OTHERS: &str = "b bl bx blx cbz cbnz adr ldr ldrb ldrh ldrsb ldrsh ldrd str strb strh strd \
    ldm ldmia ldmfd ldmdb ldmib ldmda stm stmia stmea stmdb stmfd stmib stmda push pop movw movt \
    addw subw sxth sxtb uxth uxtb rev rev16 revsh nop yield wfe wfi sev svc swi bkpt udf tbb tbh \
    vpush vpop vldr vstr vldm vldmia vldmdb vstm vstmia vstmdb mls clz ubfx sbfx bfi bfc cpsie cpsid \
    sxtab sxtah uxtab uxtah";

fn directive(name: &str, rest: &str, context: &mut Context) -> Option<Result<()>> {
    let mode = &mut context.mode;
    match (name, rest) {
        (".syntax", _) => mode.is_unified = rest == "unified",
        (".thumb" | ".force_thumb", _) | (".code", "16") => mode.is_thumb = true,
        (".thumb_func", _) => (mode.is_thumb, context.next_label_is_thumb_function) = (true, true),
        (".arm", _) | (".code", "32") => {
            if std::mem::take(&mut mode.is_thumb) {
                return Some(context.align(4, u64::MAX, Filler::Byte(0)));
            }
        }
        _ => return None,
    }
    Some(Ok(()))
}

fn encode(mnemonic: &str, operands: &[&str], context: &mut Context) -> Encoding {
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
