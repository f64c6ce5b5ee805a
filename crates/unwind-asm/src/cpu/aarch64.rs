//! AArch64. Whatever names a label, moves memory or signs a pointer is encoded here, and the rest
//! by `asm-rs`.
//!
//! Source: the Arm Architecture Reference Manual, chapter C4, and `aaelf64`.

use asm_rs::Arch;
use object::{Architecture, elf};

use crate::cpu::context::{Context, Cpu};
use crate::cpu::encoding::{Encoding, bits, condition, library_word, numbered, position, scaled};
use crate::dialect::{Dialect, Prologue, repeated};
use crate::object::{Field, Piece};
use crate::syntax::{operands, split_word};

pub(super) static CPU: Cpu = Cpu::new(DIALECT, |_, mnemonic, operands, context| {
    encode(mnemonic, operands, context).map_or(Encoding::opaque(4), Encoding::Fixed)
});

const DIALECT: Dialect = Dialect {
    machine: elf::EM_AARCH64,
    architectures: &[Architecture::Aarch64],
    marks: &["x29", "x30", "stp", "ldp", "paciasp"],
    code_mapping: Some("$x"),
    realignment: 4,
    nops: |target, size| repeated(target, 0xd503_201f, 4, size),
    spoil: |bytes| bytes[3] = 0x03,
    data_relocations: [
        Some(elf::R_AARCH64_ABS32),
        Some(elf::R_AARCH64_PREL32),
        Some(elf::R_AARCH64_ABS64),
        Some(elf::R_AARCH64_PREL64),
    ],
    code_factor: 4,
    cfi_register: |letters, number, _| match (letters, number) {
        ("w", Some(n @ 0..31)) => Some(n),
        ("wsp", None) => Some(31),
        ("b" | "h" | "s" | "d" | "q", Some(n @ 0..32)) => Some(64 + n),
        _ => None,
    },
    raw_instruction: |bytes, _| (bytes.len() == 4).then_some((".inst", 4)),
    designer: Some(Prologue {
        preamble: &[".text"],
        float_preamble: &[],
        frame_pointer: "x29",
        return_address: "x30",
        scratch: "x16",
        reach: 4095,
        return_: "ret",
        exit: ["mov x0, #0", "mov x8, #93", "svc #0"],
        set: |register, value| format!("mov {register}, #{value:#x}"),
        float_letter: Some("d"),
        transfer_near: |register, base, offset, _, stores| {
            super::arm::transfer(register, base, offset, stores)
        },
        ..super::arm::PROLOGUE
    }),
    ..Dialect::USUAL
};

const BRANCH: Field = Field::distance(4, 28, 4, |value| bits(value, 27, 2, 0));
const NEAR: Field = Field::distance(4, 21, 4, |value| bits(value, 20, 2, 5));
const TEST: Field =
    Field::distance(4, 16, 4, |value| bits(value, 15, 2, 5)).relocated_by(elf::R_AARCH64_TSTBR14);
const ADR: Field = Field::distance(4, 21, 1, |value| bits(value, 1, 0, 29) | bits(value, 20, 2, 5));

/// The names of `hint #0`, `hint #1` and so on.
const HINTS: &str = "nop yield wfe wfi sev sevl dgh xpaclri pacia1716 - pacib1716 - autia1716 - \
    autib1716 - esb - - - csdb - - - paciaz paciasp pacibz pacibsp autiaz autiasp autibz autibsp";

const ATOMICS: &str = "cas swp ldadd ldclr ldeor ldset stadd stclr steor stset";

/// A register that a load or store can name.
#[derive(Clone, Copy)]
struct Data {
    number: u32,
    /// The base-2 logarithm of its size in bytes.
    scale: u32,
    is_vector: bool,
}

enum Address {
    Offset(i64),
    Before(i64),
    After(i64),
    /// A register, how it is extended, and the shift if one is written.
    Indexed(u32, u32, Option<i64>),
}

fn encode(mnemonic: &str, operands: &[&str], context: &mut Context) -> Option<Piece> {
    if let Some(piece) = with_label(mnemonic, operands, context) {
        return Some(piece);
    }
    let word = match (mnemonic, operands) {
        ("bti", []) => hint(32),
        ("bti", [kind]) => hint(34 + 2 * position("c j jc", kind)?),
        ("hint", [number]) => hint(scaled(immediate(number, context)?, 1, 0, 127)? as u32),
        ("udf", [number]) => scaled(immediate(number, context)?, 1, 0, 0xffff)? as u32,
        // `asm-rs` drops a comparison's shift, and gives atomic operations the wrong size.
        ("cmp" | "cmn" | "tst", [left, _, _]) => {
            let name = ["subs", "adds", "ands"][position("cmp cmn tst", mnemonic)? as usize];
            let zero = if left.starts_with(['w', 'W']) { "wzr" } else { "xzr" };
            return encode(name, &[&[zero], operands].concat(), context);
        }
        _ if ATOMICS.split(' ').any(|start| mnemonic.starts_with(start)) => return None,
        ("retaa", []) => 0xd65f_0bff,
        ("retab", []) => 0xd65f_0fff,
        ("addvl", [to, from, count]) => {
            let count = scaled(immediate(count, context)?, 1, -32, 31)?;
            0x0420_5000 | base(from)? << 16 | bits(count, 5, 0, 5) as u32 | base(to)?
        }
        ("ldp" | "stp" | "ldpsw", [first, second, address @ ..]) => {
            pair(mnemonic, [first, second], address, context)?
        }
        (_, []) if position(HINTS, mnemonic).is_some() => hint(position(HINTS, mnemonic)?),
        (_, [value, address @ ..]) if transfer_kind(mnemonic).is_some() => {
            transfer(mnemonic, value, address, context)?
        }
        _ => {
            let plain = operands.iter().map(|text| plain_operand(text, context));
            let plain = plain.collect::<Option<Vec<_>>>()?;
            let takes_mask = position("mov and orr eor ands tst bic", mnemonic).is_some();
            match plain.last().and_then(|last| last.parse().ok()).filter(|_| takes_mask) {
                Some(value) => with_constant(mnemonic, &operands[..operands.len() - 1], value)?,
                None => library_word(Arch::Aarch64, mnemonic, &plain)?,
            }
        }
    };
    let piece = Piece::from(word.to_le_bytes());
    Some(
        match operands.last().and_then(|last| last.trim_start_matches('#').strip_prefix(":lo12:")) {
            Some(symbol) => piece
                .with(Field::linked(4, elf::R_AARCH64_ADD_ABS_LO12_NC), context.operand(symbol)?),
            None => piece,
        },
    )
}

fn hint(number: u32) -> u32 {
    0xd503_201f | number << 5
}

fn with_label(mnemonic: &str, operands: &[&str], context: &mut Context) -> Option<Piece> {
    let wide = |register: Data| u32::from(register.scale == 3) << 31 | register.number;
    let (word, field) = match (mnemonic, operands) {
        ("b", [_]) => (0x1400_0000, BRANCH.relocated_by(elf::R_AARCH64_JUMP26)),
        ("bl", [_]) => (0x9400_0000, BRANCH.relocated_by(elf::R_AARCH64_CALL26)),
        ("cbz" | "cbnz", [tested, _]) => (
            0x3400_0000 | u32::from(mnemonic == "cbnz") << 24 | wide(data(tested)?),
            NEAR.relocated_by(elf::R_AARCH64_CONDBR19),
        ),
        ("tbz" | "tbnz", [tested, bit, _]) => {
            let bit = scaled(immediate(bit, context)?, 1, 0, 63)?;
            let bit = (bits(bit, 5, 5, 31) | bits(bit, 4, 0, 19)) as u32;
            (0x3600_0000 | u32::from(mnemonic == "tbnz") << 24 | bit | data(tested)?.number, TEST)
        }
        ("adr", [to, _]) => {
            (0x1000_0000 | data(to)?.number, ADR.relocated_by(elf::R_AARCH64_ADR_PREL_LO21))
        }
        ("adrp", [to, label]) if label.starts_with(':') => {
            return Some((0x9000_0000 | data(to)?.number).to_le_bytes().into());
        }
        ("adrp", [to, _]) => {
            (0x9000_0000 | data(to)?.number, Field::linked(4, elf::R_AARCH64_ADR_PREL_PG_HI21))
        }
        ("ldr", [to, label]) if !label.starts_with('[') => {
            let to = data(to)?;
            let word = 0x1800_0000
                | to.scale.checked_sub(2)? << 30
                | u32::from(to.is_vector) << 26
                | to.number;
            if let Some(value) = label.strip_prefix('=').filter(|_| to.scale <= 3) {
                let value = context.operand(value)?;
                return Some(
                    Piece::from(word.to_le_bytes())
                        .with(NEAR, context.literal(value, 1 << to.scale)),
                );
            }
            (word, NEAR.relocated_by(elf::R_AARCH64_LD_PREL_LO19))
        }
        (_, [_]) => (
            0x5400_0000 | condition(mnemonic.strip_prefix('b')?.trim_start_matches('.'))?,
            NEAR.relocated_by(elf::R_AARCH64_CONDBR19),
        ),
        _ => return None,
    };
    Some(Piece::from(word.to_le_bytes()).with(field, context.operand(operands.last()?)?))
}

fn data(text: &str) -> Option<Data> {
    let general = |number, scale| Data { number, scale, is_vector: false };
    let vector = |(scale, prefix)| {
        Some(Data { number: numbered(text, prefix, 32)?, scale, is_vector: true })
    };
    match text.to_ascii_lowercase().as_str() {
        "xzr" => Some(general(31, 3)),
        "wzr" => Some(general(31, 2)),
        "fp" => Some(general(29, 3)),
        "lr" => Some(general(30, 3)),
        _ => (numbered(text, "x", 31).map(|number| general(number, 3)))
            .or(numbered(text, "w", 31).map(|number| general(number, 2)))
            .or((0..).zip(["b", "h", "s", "d", "q"]).find_map(vector)),
    }
}

fn base(text: &str) -> Option<u32> {
    let general = data(text).filter(|it| it.scale == 3 && !it.is_vector && it.number < 31);
    if text.eq_ignore_ascii_case("sp") { Some(31) } else { general.map(|it| it.number) }
}

/// A relocation such as `:lo12:name` leaves its field zero.
fn immediate(text: &str, context: &mut Context) -> Option<i64> {
    let text = text.trim_start_matches('#');
    let Some((operator, symbol)) = text.strip_prefix(':').and_then(|rest| rest.split_once(':'))
    else {
        return context.number(text);
    };
    let kind = (operator == "lo12").then_some(elf::R_AARCH64_ADD_ABS_LO12_NC);
    Some(context.leave_to_linker(4, kind, symbol))
}

/// Puts numbers in place of expressions for `asm-rs`, to which `#` starts a comment. It gets some
/// vector instructions wrong, so it is given none.
fn plain_operand(text: &str, context: &mut Context) -> Option<String> {
    let (first, amount) = split_word(text);
    let is_shift = position(
        "lsl lsr asr ror msl uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx",
        &first.to_ascii_lowercase(),
    );
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '[' || c == '{');
    Some(match is_shift {
        Some(_) if !amount.is_empty() => format!("{first} {}", immediate(amount, context)?),
        _ if is_word && text.contains(['.', '{', '#']) => return None,
        _ if is_word && !context.object.symbols.is_equated(crate::syntax::split_name(text).0) => {
            text.to_owned()
        }
        _ => immediate(text, context)?.to_string(),
    })
}

/// A move or a logical operation with a constant. `asm-rs` rotates bit masks the wrong way.
fn with_constant(mnemonic: &str, registers: &[&str], value: i64) -> Option<u32> {
    let first = registers.first()?;
    let is_wide = !first.starts_with(['w', 'W']);
    let width = if is_wide { u64::MAX } else { u32::MAX.into() };
    let value = value as u64 & width;
    let number =
        |text: &str| base(text).or(data(text).filter(|it| !it.is_vector).map(|it| it.number));
    let (operation, to, from, value) = match (mnemonic, registers) {
        ("mov", [to]) => {
            let half = |opcode: u32, value: u64| {
                let place = (0..4).find(|place| value & !(0xffff << (16 * place)) == 0)?;
                Some(opcode | place << 21 | ((value >> (16 * place)) as u32) << 5)
            };
            if let Some(word) = half(0x5280_0000, value).or(half(0x1280_0000, !value & width)) {
                return Some(u32::from(is_wide) << 31 | word | data(to)?.number);
            }
            (1, number(to)?, 31, value)
        }
        ("tst", [from]) => (3, 31, number(from)?, value),
        ("bic", [to, from]) => (0, number(to)?, number(from)?, !value & width),
        (_, [to, from]) => {
            (position("and orr eor ands", mnemonic)?, number(to)?, number(from)?, value)
        }
        _ => return None,
    };
    let mask = bit_mask(if is_wide { value } else { value << 32 | value })?;
    Some(u32::from(is_wide) << 31 | operation << 29 | 0x1200_0000 | mask << 10 | from << 5 | to)
}

/// The fields `N:immr:imms`, for a repeated element that holds one rotated run of ones.
fn bit_mask(value: u64) -> Option<u32> {
    let size =
        [2u32, 4, 8, 16, 32, 64].into_iter().find(|&size| value.rotate_left(size) == value)?;
    let ones = Some(value.count_ones() * size / 64).filter(|ones| (1..size).contains(ones))?;
    let rotation = (0..size).find(|&count| value.rotate_left(count).trailing_ones() == ones)?;
    Some(u32::from(size == 64) << 12 | rotation << 6 | !(2 * size - 1) & 0x3f | (ones - 1))
}

fn address(parts: &[&str], context: &mut Context) -> Option<(u32, Address)> {
    let (bracket, after) = parts.split_first()?;
    let (inside, mark) = bracket.strip_prefix('[')?.split_once(']')?;
    let inside = operands(inside);
    let address = match (&inside[1.min(inside.len())..], mark.trim(), after) {
        ([], "", []) => Address::Offset(0),
        ([], "", [offset]) => Address::After(immediate(offset, context)?),
        ([offset], "!", []) => Address::Before(immediate(offset, context)?),
        ([index], "", []) if data(index).is_some() => {
            Address::Indexed(data(index)?.number, 3, None)
        }
        ([offset], "", []) => Address::Offset(immediate(offset, context)?),
        ([index, extension], "", []) => {
            let (name, amount) = split_word(extension);
            let amount = if amount.is_empty() { None } else { Some(immediate(amount, context)?) };
            Address::Indexed(
                data(index)?.number,
                position("- - uxtw lsl - - sxtw sxtx", &name.to_ascii_lowercase())?,
                amount,
            )
        }
        _ => return None,
    };
    Some((base(inside.first()?)?, address))
}

fn pair(
    mnemonic: &str,
    registers: [&str; 2],
    parts: &[&str],
    context: &mut Context,
) -> Option<u32> {
    let (first, second) = (data(registers[0])?, data(registers[1])?);
    let (kind, scale) = match (mnemonic, first.is_vector) {
        ("ldpsw", _) => (1, 2),
        (_, true) => (first.scale.checked_sub(2)?, first.scale),
        (_, false) => (2 * (first.scale - 2), first.scale),
    };
    let (base, (mode, offset)) = match address(parts, context)? {
        (base, Address::After(offset)) => (base, (1, offset)),
        (base, Address::Offset(offset)) => (base, (2, offset)),
        (base, Address::Before(offset)) => (base, (3, offset)),
        _ => return None,
    };
    let offset = bits(scaled(offset, 1 << scale, -64, 63)?, 6, 0, 15) as u32;
    let opcode = kind << 30
        | u32::from(first.is_vector) << 26
        | mode << 23
        | u32::from(mnemonic != "stp") << 22;
    Some(0x2800_0000 | opcode | offset | second.number << 10 | base << 5 | first.number)
}

/// Whether it loads, whether it is the unscaled form, and the suffix that gives the size.
fn transfer_kind(mnemonic: &str) -> Option<(bool, bool, &str)> {
    let (direction, rest) = mnemonic.split_at_checked(2)?;
    let suffix = rest.trim_start_matches('u').strip_prefix('r')?;
    position(" b h sb sh sw", suffix)?;
    Some((position("st ld", direction)? == 1, rest.starts_with('u'), suffix))
}

fn transfer(mnemonic: &str, value: &str, parts: &[&str], context: &mut Context) -> Option<u32> {
    let (loads, is_unscaled, suffix) = transfer_kind(mnemonic)?;
    let value = data(value)?;
    let scale = position("b h w", suffix.trim_start_matches('s')).unwrap_or(value.scale);
    let operation = if suffix.starts_with('s') {
        2 + u32::from(value.scale == 2)
    } else {
        u32::from(loads) | scale >> 2 << 1
    };
    let (base, address) = address(parts, context)?;
    let unscaled =
        |offset, mode: u32| Some(bits(scaled(offset, 1, -256, 255)?, 8, 0, 12) as u32 | mode << 10);
    let addressing = match address {
        Address::Offset(offset) => {
            match scaled(offset, 1 << scale, 0, 4095).filter(|_| !is_unscaled) {
                Some(offset) => 1 << 24 | (offset as u32) << 10,
                None => unscaled(offset, 0)?,
            }
        }
        Address::After(offset) => unscaled(offset, 1)?,
        Address::Before(offset) => unscaled(offset, 3)?,
        Address::Indexed(index, extension, amount) => {
            0x0020_0800
                | index << 16
                | extension << 13
                | u32::from(amount == Some(scale.into())) << 12
        }
    };
    let opcode = (scale & 3) << 30 | u32::from(value.is_vector) << 26 | operation << 22;
    Some(0x3800_0000 | opcode | addressing | base << 5 | value.number)
}
