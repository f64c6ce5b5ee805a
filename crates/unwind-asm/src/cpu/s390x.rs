//! s390x, encoded by reading the disassembler's table backwards.
//!
//! Source: z/Architecture Principles of Operation, appendix J, for the extended mnemonics.
//!
//! The table has one name for each condition, so other names and numeric masks become that one.

use object::{Architecture, elf};
use unwind_isa::{TARGET_OPERAND, encode_s390x};

use crate::cpu::context::{Context, Cpu};
use crate::cpu::encoding::{Encoding, bits, numbered, position, split_base};
use crate::dialect::Dialect;
use crate::object::{Field, Piece};
use crate::syntax::operands;

pub(super) static CPU: Cpu = Cpu {
    described: |operands, context| match operands.get(1).map(|opcode| context.constant(opcode)) {
        Some(Ok(opcode)) => Encoding::opaque((opcode.max(1).ilog2() as usize / 16 + 1).min(3) * 2),
        _ => Encoding::assumed(4),
    },
    ..Cpu::new(DIALECT, |_, mnemonic, operands, context| encode(mnemonic, operands, context))
};

const DIALECT: Dialect = Dialect {
    machine: elf::EM_S390,
    architectures: &[Architecture::S390x],
    marks: &["stmg", "lmg", "aghi", "brasl"],
    word_size: 2,
    align_takes_bytes: true,
    nops: |_, size| vec![0x07; size],
    spoil: |bytes| match bytes.len() {
        2 => bytes.fill(0),
        4 => bytes[0] = 0x81,
        _ => {}
    },
    data_relocations: [
        Some(elf::R_390_32),
        Some(elf::R_390_PC32),
        Some(elf::R_390_64),
        Some(elf::R_390_PC64),
    ],
    // gas counts these in order, though the ABI, and so LLVM, numbers the even ones first.
    cfi_register: |letters, number, _| {
        number.filter(|&n| n < 16 && matches!(letters, "f" | "v")).map(|n| 16 + n)
    },
    ..Dialect::USUAL
};

const NEAR: Field = Field::distance(2, 17, 2, |value| bits(value, 16, 1, 0))
    .from(-2)
    .relocated_by(elf::R_390_PC16DBL);
const FAR: Field = Field::distance(4, 33, 2, |value| bits(value, 32, 1, 0))
    .from(-2)
    .relocated_by(elf::R_390_PLT32DBL);

/// By mask.
const CONDITIONS: [&str; 16] =
    ["nop", "o", "h", "nle", "l", "nhe", "lh", "ne", "e", "nlh", "he", "nl", "le", "nh", "no", ""];
/// What a comparison's conditions, and then any condition, may also be called.
const SYNONYMS: [(&str, &str); 12] = [
    ("nhe", "l"),
    ("nle", "h"),
    ("nlh", "e"),
    ("he", "nl"),
    ("le", "nh"),
    ("lh", "ne"),
    ("nz", "ne"),
    ("np", "nh"),
    ("nm", "nl"),
    ("z", "e"),
    ("p", "h"),
    ("m", "l"),
];

fn encode(mnemonic: &str, operands: &[&str], context: &mut Context) -> Encoding {
    piece(mnemonic, operands, context).map(Encoding::Fixed).unwrap_or_else(|| {
        let is_vector = mnemonic.starts_with(['v', 'w']);
        if is_vector {
            Encoding::opaque(6)
        } else {
            Encoding::assumed(if mnemonic.ends_with('r') { 4 } else { 6 })
        }
    })
}

fn piece(mnemonic: &str, operands: &[&str], context: &mut Context) -> Option<Piece> {
    let (name, operands) = with_named_condition(mnemonic, operands, context)?;
    let names = spellings(&name);

    let find =
        |plain: &[String]| names.iter().find_map(|name| encode_s390x(name, &plain.join(",")));
    let Some((last, others)) = operands.split_last() else { return find(&[]).map(bytes) };
    let mut plain =
        others.iter().map(|text| plain_operand(text, context)).collect::<Option<Vec<_>>>()?;
    if let Some(word) = find(&[&plain[..], &[TARGET_OPERAND.to_owned()]].concat()) {
        let mut piece = bytes(word);
        let field = if matches!(word >> 40, 0xc0..=0xcf) { FAR } else { NEAR };
        // What follows a colon marks a thread-local call for the linker.
        let value = context.operand(last.split(':').next()?)?;
        piece.fixups.push(crate::object::Fixup { offset: 2, field, value });
        return Some(piece);
    }
    plain.push(plain_operand(last, context)?);
    find(&plain).or_else(|| rotation(&name, plain)).map(bytes)
}

/// `risbg` with the flag that clears the other bits added to its fourth operand.
fn rotation(name: &str, mut plain: Vec<String>) -> Option<u64> {
    let end = plain.get_mut(3)?;
    *end = end.parse::<u8>().ok()?.checked_sub(128)?.to_string();
    encode_s390x(&format!("{name}z"), &plain.join(","))
}

fn bytes(word: u64) -> Piece {
    word.to_be_bytes()[2..][..[2, 4, 4, 6][(word >> 46 & 3) as usize]].to_vec().into()
}

fn with_named_condition<'a>(
    mnemonic: &str,
    operands: &[&'a str],
    context: &mut Context,
) -> Option<(String, Vec<&'a str>)> {
    let compares = position("crj cgrj clrj clgrj cij cgij clij clgij", mnemonic).is_some();
    let (before, after, place) = match mnemonic {
        "bcr" => ("b", "r", 0),
        "bc" => ("b", "", 0),
        "brc" => ("j", "", 0),
        "brcl" => ("jg", "", 0),
        "locr" | "locgr" | "loc" | "locg" | "stoc" | "stocg" | "lochi" | "locghi" => {
            (mnemonic, "", 2)
        }
        _ if compares => (mnemonic, "", 2),
        _ => return Some((mnemonic.to_owned(), operands.to_vec())),
    };
    let mut operands = operands.to_vec();
    let mask = context.number(operands.get(place)?)?;
    operands.remove(place);
    let name = [before, CONDITIONS.get(usize::try_from(mask).ok()?)?, after].concat();
    Some((name.replace("bnop", "nop"), operands))
}

fn spellings(name: &str) -> Vec<String> {
    let (stem, ending) = match name.strip_suffix('r') {
        Some(stem) if name.starts_with('b') => (stem, "r"),
        _ => (name, ""),
    };
    let renamed = SYNONYMS
        .iter()
        .filter_map(|(other, usual)| Some([stem.strip_suffix(other)?, usual, ending].concat()));
    let older = position("tml tmh jas jasl jct jctg llgfi", name)
        .map(|n| ["tmll", "tmlh", "bras", "brasl", "brct", "brctg", "llilf"][n as usize]);
    [older.unwrap_or(name).to_owned()].into_iter().chain(renamed).collect()
}

fn plain_operand(text: &str, context: &mut Context) -> Option<String> {
    let parts = split_base(text).filter(|(offset, inside)| {
        inside.contains(['%', ',']) || offset.ends_with(char::is_alphanumeric)
    });
    let Some((offset, inside)) = parts else { return number(text, context) };
    let inside = operands(inside)
        .into_iter()
        .map(|text| number(text, context))
        .collect::<Option<Vec<_>>>()?;
    Some(format!("{}({})", number(offset, context)?, inside.join(",")))
}

/// The value of a label is left zero, as the size does not depend on it.
fn number(text: &str, context: &mut Context) -> Option<String> {
    let register =
        ["%r", "%f", "%v", "%a", "%c"].iter().find_map(|prefix| numbered(text, prefix, 32));
    let number = match register {
        Some(number) => number.into(),
        None if text.is_empty() => 0,
        None => context.operand(text).map(|_| context.number(text).unwrap_or(0))?,
    };
    Some(number.to_string())
}
