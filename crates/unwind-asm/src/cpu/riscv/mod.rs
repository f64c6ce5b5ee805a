//! RISC-V. Pseudo-instructions and whatever names a label are expanded here, single
//! instructions are encoded by `asm-rs`, and `compress` shortens them where gas would.
//!
//! Source: the RISC-V Assembly Programmer's Manual and the psABI.
//!
//! Sizes are those of the object file. The linker may still shorten calls and padding.

mod compress;
mod dialect;

use asm_rs::Arch;
use object::elf;

use crate::cpu::context::{Context, Cpu};
use crate::cpu::encoding::{Encoding, bits, library_word, position, split_base};

use crate::expr::Expr;
use crate::object::{Field, Piece};

pub(super) static CPU: Cpu = Cpu {
    described: dialect::described,
    directive: dialect::directive,
    ..Cpu::new(dialect::DIALECT, |_, mnemonic, operands, context| {
        encode(mnemonic, operands, context).unwrap_or(Encoding::assumed(4))
    })
};

const BRANCH: Field = Field::distance(4, 13, 2, |v| {
    bits(v, 12, 12, 31) | bits(v, 10, 5, 25) | bits(v, 4, 1, 8) | bits(v, 11, 11, 7)
});
const JUMP: Field = Field::distance(4, 21, 2, |v| {
    bits(v, 20, 20, 31) | bits(v, 10, 1, 21) | bits(v, 11, 11, 20) | bits(v, 19, 12, 12)
})
.relocated_by(elf::R_RISCV_JAL);
const SHORT_BRANCH: Field = Field::distance(2, 9, 2, |v| {
    bits(v, 8, 8, 12) | bits(v, 4, 3, 10) | bits(v, 7, 6, 5) | bits(v, 2, 1, 3) | bits(v, 5, 5, 2)
});
const SHORT_JUMP: Field = Field::distance(2, 12, 2, |v| {
    let high = bits(v, 11, 11, 12) | bits(v, 4, 4, 11) | bits(v, 9, 8, 9) | bits(v, 10, 10, 8);
    high | bits(v, 6, 6, 7) | bits(v, 7, 7, 6) | bits(v, 3, 1, 3) | bits(v, 5, 5, 2)
});
/// An `auipc` and the instruction that adds the low twelve bits.
const PAIR: Field =
    Field::distance(8, 32, 1, |v| bits(v.wrapping_add(0x800), 31, 12, 12) | bits(v, 11, 0, 52));
const STORING_PAIR: Field = Field::distance(8, 32, 1, |v| {
    bits(v.wrapping_add(0x800), 31, 12, 12) | bits(v, 11, 5, 57) | bits(v, 4, 0, 39)
});

const LOADS: &str = "lb lh lw ld lbu lhu lwu flw fld";
const STORES: &str = "sb sh sw sd fsw fsd";

fn encode(mnemonic: &str, operands: &[&str], context: &mut Context) -> Option<Encoding> {
    if let Some(full) = mnemonic.strip_prefix("c.") {
        return explicitly_compressed(full, operands, context);
    }
    if let Some(encoding) = branch(mnemonic, operands, context) {
        return Some(encoding);
    }
    let is_symbol =
        |text: &str| split_base(text).and_then(|(_, base)| register(base, context)).is_none();
    let (load, store) = (position(LOADS, mnemonic).is_some(), position(STORES, mnemonic).is_some());
    let load_pointer = if is_wide(context) { "ld" } else { "lw" };
    let piece = match (mnemonic, operands) {
        ("li", [to, value]) => {
            let value = context.number(value)?;
            let value = if is_wide(context) { value } else { (value as i32).into() };
            constant(to, value, "addi", context)?
        }
        ("call", [label]) => pair("ra", ("jalr", "ra"), label, context)?,
        ("call", [link, label]) => pair("t1", ("jalr", link), label, context)?,
        ("tail", [label]) => pair("t1", ("jalr", "zero"), label, context)?,
        ("jump", [label, scratch]) => pair(scratch, ("jalr", "zero"), label, context)?,
        ("la", [to, _]) if context.mode.is_pic => pair(to, (load_pointer, to), "", context)?,
        ("la.tls.ie" | "lga", [to, _]) => pair(to, (load_pointer, to), "", context)?,
        ("la.tls.gd", [to, _]) => pair(to, ("addi", to), "", context)?,
        ("la" | "lla", [to, label]) => pair(to, ("addi", to), label, context)?,
        (_, [to, label]) if load && is_symbol(label) => pair(to, (mnemonic, to), label, context)?,
        (_, [value, label, scratch]) if load || store => {
            pair(scratch, (mnemonic, value), label, context)?
        }
        ("zext.w" | "zext.h" | "sext.b" | "sext.h", [to, from]) => {
            let kept = 8 << position("b h w", &mnemonic[5..])?;
            let count = &(8 * context.object.target.address_size - kept).to_string();
            let back = if mnemonic.starts_with('z') { "srli" } else { "srai" };
            single("slli", &[to, from, count], context)?.then(single(
                back,
                &[to, to, count],
                context,
            )?)
        }
        ("unimp", []) if context.mode.compresses => [0, 0].into(),
        ("unimp", []) => 0xc000_1073u32.to_le_bytes().into(),
        _ => single(mnemonic, operands, context)?,
    };
    Some(piece.into())
}

fn is_wide(context: &Context) -> bool {
    context.object.target.address_size == 8
}

fn register(text: &str, context: &Context) -> Option<u32> {
    let register = context.object.target.register(text).filter(|_| !text.starts_with(['%', '$']));
    register.map(|register| register.0.into()).filter(|&number| number < 64)
}

fn single(mnemonic: &str, operands: &[&str], context: &mut Context) -> Option<Piece> {
    let word = word(mnemonic, operands, context)?;
    // A relocated instruction keeps its size, and only the short spelling of `jalr` is compressed.
    let is_fixed =
        operands.iter().any(|text| text.contains('%')) || mnemonic == "jalr" && operands.len() > 1;
    Some(
        match compress::compress(word, is_wide(context))
            .filter(|_| context.mode.compresses && !is_fixed)
        {
            Some(half) => half.to_le_bytes().into(),
            None => word.to_le_bytes().into(),
        },
    )
}

fn word(mnemonic: &str, operands: &[&str], context: &mut Context) -> Option<u32> {
    let is_register = |text: &str| register(text, context).is_some();
    let (name, operands): (String, Vec<&str>) = match (mnemonic, operands) {
        ("add", &[to, left, right, _relocation]) => ("add".into(), vec![to, left, right]),
        (
            "add" | "and" | "or" | "xor" | "sll" | "srl" | "sra" | "slt" | "addw" | "sllw" | "srlw"
            | "sraw" | "sltu",
            [.., last],
        ) if !is_register(last) => (
            format!(
                "{}i{}",
                mnemonic.trim_end_matches(['w', 'u']),
                &mnemonic[mnemonic.len().min(3)..]
            ),
            operands.to_vec(),
        ),
        ("sgt" | "sgtu", &[to, left, right]) => (mnemonic.replace('g', "l"), vec![to, right, left]),
        ("fgt.s" | "fgt.d" | "fge.s" | "fge.d", &[to, left, right]) => {
            (mnemonic.replace('g', "l"), vec![to, right, left])
        }
        ("zext.b", &[to, from]) => ("andi".into(), vec![to, from, "255"]),
        ("move", _) => ("mv".into(), operands.to_vec()),
        ("fmv.x.s" | "fmv.s.x", _) => (mnemonic.replace('s', "w"), operands.to_vec()),
        _ => (mnemonic.into(), operands.to_vec()),
    };
    if let ("fence", [before, after]) = (mnemonic, &operands[..]) {
        let set =
            |letters: &str| letters.chars().try_fold(0, |set, c| Some(set | 1 << "wroi".find(c)?));
        return Some(0x0f | set(before)? << 24 | set(after)? << 20);
    }
    let rounding = operands.last().and_then(|last| position("rne rtz rdn rup rmm - - dyn", last));
    let arch = if is_wide(context) { Arch::Rv64 } else { Arch::Rv32 };
    let plain = operands[..operands.len() - usize::from(rounding.is_some())].iter();
    let plain = plain.map(|text| plain_operand(text, &name, context));
    let word = library_word(arch, &name, &plain.collect::<Option<Vec<_>>>()?)?;
    // These conversions are exact, and gas leaves their rounding mode zero.
    let rounding = rounding.or(position("fcvt.d.s fcvt.d.w fcvt.d.wu", mnemonic).map(|_| 0));
    Some(rounding.map_or(word, |mode| word & !0x7000 | mode << 12))
}

/// Puts numbers in place of expressions, for `asm-rs`.
fn plain_operand(text: &str, mnemonic: &str, context: &mut Context) -> Option<String> {
    let named = |number: u32| format!("{}{}", if number < 32 { 'x' } else { 'f' }, number % 32);
    if let Some(number) = register(text, context) {
        return Some(named(number));
    }
    if let Some((offset, base)) = split_base(text)
        && let Some(base) = register(base, context)
    {
        return Some(format!("{}({})", immediate(offset, context)?, named(base)));
    }
    let is_csr_name = mnemonic.starts_with("csr")
        && text.starts_with(char::is_alphabetic)
        && !context.object.symbols.is_equated(text);
    if is_csr_name {
        Some(text.to_owned())
    } else {
        immediate(text, context).map(|number| number.to_string())
    }
}

/// A relocation such as `%lo(name)` leaves its field zero.
fn immediate(text: &str, context: &mut Context) -> Option<i64> {
    match split_base(text).filter(|_| text.starts_with('%')) {
        Some((operator, inside)) => Some(match (operator, context.constant(inside)) {
            ("%hi", Ok(value)) => bits(value.wrapping_add(0x800), 31, 12, 0) as i64,
            ("%lo", Ok(value)) => value << 52 >> 52,
            ("%hi", _) => context.leave_to_linker(4, Some(elf::R_RISCV_HI20), inside),
            ("%lo", _) => context.leave_to_linker(4, Some(elf::R_RISCV_LO12_I), inside),
            ("%pcrel_hi", _) => context.leave_to_linker(4, Some(elf::R_RISCV_PCREL_HI20), inside),
            ("%pcrel_lo", _) => context.leave_to_linker(4, Some(elf::R_RISCV_PCREL_LO12_I), inside),
            _ => context.leave_to_linker(4, None, inside),
        }),
        None if text.is_empty() => Some(0),
        None => context.number(text),
    }
}

/// The sequence that gas uses for `li`. Its last step from zero is `addiw` if more steps follow.
fn constant(to: &str, value: i64, from_zero: &str, context: &mut Context) -> Option<Piece> {
    let low = value << 52 >> 52;
    let high = value.wrapping_sub(low);
    let (mut piece, add) = if i32::try_from(value).is_err() {
        let shift = high.trailing_zeros();
        let upper = constant(to, high >> shift, "addiw", context)?;
        (upper.then(single("slli", &[to, to, &shift.to_string()], context)?), "addi")
    } else if high != 0 {
        (
            single("lui", &[to, &bits(high, 31, 12, 0).to_string()], context)?,
            if is_wide(context) { "addiw" } else { "addi" },
        )
    } else {
        return single(from_zero, &[to, "zero", &low.to_string()], context);
    };
    if low != 0 {
        piece.push(single(add, &[to, to, &low.to_string()], context)?);
    }
    Some(piece)
}

/// `auipc` into `scratch`, then an instruction based on it. No label means a slot of the GOT.
fn pair(
    scratch: &str,
    (mnemonic, register): (&str, &str),
    label: &str,
    context: &mut Context,
) -> Option<Piece> {
    let second = match mnemonic {
        "addi" | "jalr" => word(mnemonic, &[register, scratch, "0"], context)?,
        _ => word(mnemonic, &[register, &format!("0({scratch})")], context)?,
    };
    let field = if position(STORES, mnemonic).is_some() { STORING_PAIR } else { PAIR };
    // It is the one relocation that fills in both instructions.
    let field = field.relocated_by(elf::R_RISCV_CALL_PLT);
    let target = if label.is_empty() { Expr::Linked } else { context.operand(label)? };
    let first = word("auipc", &[scratch, "0"], context)?;
    Some(Piece::from(first.to_le_bytes()).then(second.to_le_bytes()).with(field, target))
}

fn branch(mnemonic: &str, operands: &[&str], context: &mut Context) -> Option<Encoding> {
    let (label, registers) = operands.split_last()?;
    let registers: Vec<u32> =
        registers.iter().map(|text| register(text, context)).collect::<Option<_>>()?;
    let jump = |link: u32, target| Piece::from((0x6f | link << 7).to_le_bytes()).with(JUMP, target);
    let (name, left, right) = match (mnemonic, &registers[..]) {
        ("jal", [] | [_]) => {
            return Some(jump(*registers.first().unwrap_or(&1), context.operand(label)?).into());
        }
        ("j", []) => {
            let target = context.operand(label)?;
            let short = Piece::from(0xa001u16.to_le_bytes()).with(SHORT_JUMP, target.clone());
            let short = context.mode.compresses.then_some(short);
            return Some(Encoding::Choice(short.into_iter().chain([jump(0, target)]).collect()));
        }
        (_, &[left]) => (mnemonic.strip_suffix('z')?, left, 0),
        (_, &[left, right]) => (mnemonic, left, right),
        _ => return None,
    };
    let (test, left, right) = match position("beq bne - - blt bge bltu bgeu", name) {
        Some(test) => (test, left, right),
        None => (position("- - - - bgt ble bgtu bleu", name)?, right, left),
    };
    let target = context.operand(label)?;
    let word = |test: u32| 0x63 | test << 12 | left << 15 | right << 20;
    let half = |test: u32| (0xc001 | test << 13 | (left & 7) << 7) as u16;
    let near = Piece::from(word(test).to_le_bytes()).with(BRANCH, target.clone());
    // Out of reach, the opposite test skips a jump.
    Some(Encoding::Choice(
        if context.mode.compresses && test < 2 && right == 0 && (8..16).contains(&left) {
            let skip = half(test ^ 1) | (SHORT_BRANCH.place)(6) as u16;
            let short = Piece::from(half(test).to_le_bytes()).with(SHORT_BRANCH, target.clone());
            vec![short, near, Piece::from(skip.to_le_bytes()).then(jump(0, target))]
        } else {
            let skip = word(test ^ 1) | (BRANCH.place)(8) as u32;
            vec![near, Piece::from(skip.to_le_bytes()).then(jump(0, target))]
        },
    ))
}

/// `c.addi sp, -16` and the like, by way of the full instruction.
fn explicitly_compressed(name: &str, operands: &[&str], context: &mut Context) -> Option<Encoding> {
    // gas never chooses this one by itself.
    if let ("jal", [label], false) = (name, operands, is_wide(context)) {
        return Some(
            Piece::from(0x2001u16.to_le_bytes()).with(SHORT_JUMP, context.operand(label)?).into(),
        );
    }
    let stem =
        ["16sp", "4spn", "sp"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    let keeps_operands = position("li lui mv j jr jalr beqz bnez", stem)
        .or(position(LOADS, stem))
        .or(position(STORES, stem));
    let operands = match operands {
        &[to, other] if keeps_operands.is_none() => vec![to, to, other],
        _ => operands.to_vec(),
    };
    let compressed = std::mem::replace(&mut context.mode.compresses, true);
    let encoding = if stem.starts_with("c.") { None } else { encode(stem, &operands, context) };
    context.mode.compresses = compressed;
    encoding
}
