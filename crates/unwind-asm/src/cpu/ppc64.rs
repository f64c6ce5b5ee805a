//! ppc64, encoded by reading the disassembler's table backwards.
//!
//! Source: Power ISA 3.1, appendix C, for the extended mnemonics.
//!
//! Registers may be bare numbers, so every operand is reduced to a number first.

use object::{Architecture, elf};
use unwind_isa::{Endian, TARGET_OPERAND, encode_ppc64};

use crate::cpu::context::{Context, Cpu};
use crate::cpu::encoding::{Encoding, bits, numbered, position, split_base};
use crate::dialect::{Dialect, repeated};
use crate::object::{Field, Piece, Tail};

pub(super) static CPU: Cpu = Cpu {
    directive: |name, rest, context| {
        let version = (name == ".abiversion").then(|| context.constant(rest))?;
        Some(
            version.map(|version| context.object.target.flags = version as u32 & elf::EF_PPC64_ABI),
        )
    },
    ..Cpu::new(DIALECT, |_, mnemonic, operands, context| encode(mnemonic, operands, context))
};

const DIALECT: Dialect = Dialect {
    machine: elf::EM_PPC64,
    architectures: &[Architecture::PowerPc64],
    marks: &["mflr", "mtlr", "stdu"],
    word_size: 2,
    nops: |target, size| repeated(target, 0x6000_0000, 4, size),
    spoil: |bytes| bytes.fill(0),
    data_relocations: [
        Some(elf::R_PPC64_ADDR32),
        Some(elf::R_PPC64_REL32),
        Some(elf::R_PPC64_ADDR64),
        Some(elf::R_PPC64_REL64),
    ],
    code_factor: 4,
    pads_last_entry: false,
    cfi_register: |letters, number, _| match (letters, number) {
        ("rtoc", None) => Some(2),
        ("cr", None) => Some(70),
        ("vr", Some(n @ 0..32)) => Some(77 + n),
        _ => None,
    },
    preamble: |target, _, _| if target.endian == Endian::Big { &[".abiversion 2"] } else { &[] },
    raw_instruction: |bytes, _| matches!(bytes.len(), 4 | 8).then_some((".long", 4)),
    ..Dialect::USUAL
};

const JUMP: Field =
    Field::distance(4, 26, 4, |value| bits(value, 25, 2, 2)).relocated_by(elf::R_PPC64_REL24);
const BRANCH: Field =
    Field::distance(4, 16, 4, |value| bits(value, 15, 2, 2)).relocated_by(elf::R_PPC64_REL14);

fn encode(mnemonic: &str, operands: &[&str], context: &mut Context) -> Encoding {
    let is_prefixed = [
        "pl",
        "pst",
        "pm",
        "padd",
        "psub",
        "pnop",
        "xxblend",
        "xxeval",
        "xxpermx",
        "xxspltidp",
        "xxspltiw",
        "xxsplti32",
    ];
    if is_prefixed.iter().any(|start| mnemonic.starts_with(start)) {
        context.object.append_tail(Tail::PrefixGuard);
        return Encoding::opaque(8);
    }
    piece(mnemonic, operands, context).map_or(Encoding::opaque(4), Encoding::Fixed)
}

fn piece(mnemonic: &str, operands: &[&str], context: &mut Context) -> Option<Piece> {
    let target = context.object.target;
    let stem = mnemonic.trim_end_matches(['+', '-']);
    let is_to_register = ["lr", "lrl", "ctr", "ctrl", "tar"].iter().any(|end| stem.ends_with(end));
    let has_label = mnemonic.starts_with('b') && !is_to_register && !mnemonic.starts_with("bperm");
    let (label, operands) = match operands.split_last() {
        Some((label, others)) if has_label => (Some(*label), others),
        _ => (None, operands),
    };
    let mut plain =
        operands.iter().map(|text| plain_operand(text, context)).collect::<Option<Vec<_>>>()?;
    let numbers: Vec<i64> = plain
        .iter()
        .map_while(|text| text.parse().ok().filter(|n: &i64| n.unsigned_abs() >> 32 == 0))
        .collect();
    let word = match (stem, &numbers[..]) {
        ("bc" | "bcl", &[options, bit]) => {
            16 << 26 | bits(options, 4, 0, 21) | bits(bit, 4, 0, 16) | u64::from(stem == "bcl")
        }
        _ => {
            let (name, record) = mnemonic.split_at(mnemonic.find('.').unwrap_or(mnemonic.len()));
            let general = general_form(name, &numbers);
            if let Some((_, numbers)) = &general {
                plain = numbers.iter().map(i64::to_string).collect();
            }
            plain.extend(label.map(|_| TARGET_OPERAND.to_owned()));
            encode_ppc64(
                &[general.map_or(name, |(name, _)| name), record].concat(),
                &plain.join(","),
            )?
        }
    };
    let piece = Piece::word(target, 4, word);
    let Some(label) = label else { return Some(piece) };
    // `__tls_get_addr(x@tlsgd)` names the variable for the linker, and `$` is the location.
    let label = split_base(label)
        .filter(|(_, inside)| inside.contains("@tls"))
        .map_or(label, |(name, _)| name);
    let label = context
        .operand(&label.strip_prefix('$').map_or(label.to_owned(), |rest| format!(".{rest}")))?;
    Some(piece.with(if word >> 26 == 18 { JUMP } else { BRANCH }, label))
}

/// The instruction that an extended mnemonic stands for.
fn general_form(name: &str, numbers: &[i64]) -> Option<(&'static str, Vec<i64>)> {
    Some(match (name, numbers) {
        ("mr", &[to, from]) => ("or", vec![to, from, from]),
        ("not", &[to, from]) => ("nor", vec![to, from, from]),
        ("sub", &[to, left, right]) => ("subf", vec![to, right, left]),
        ("subc", &[to, left, right]) => ("subfc", vec![to, right, left]),
        ("subi", &[to, from, n]) => ("addi", vec![to, from, -n]),
        ("rlwinm", &[to, from, n, mask]) => {
            // The mask's ones may wrap around.
            let mask = mask as u32;
            let first = (mask & !mask.rotate_right(1)).leading_zeros() % 32;
            let last = (mask & !mask.rotate_left(1)).leading_zeros().min(31);
            ("rlwinm", vec![to, from, n, first.into(), last.into()])
        }
        ("slwi", &[to, from, n]) => ("rlwinm", vec![to, from, n, 0, 31 - n]),
        ("srwi", &[to, from, n]) => ("rlwinm", vec![to, from, (32 - n) & 31, n, 31]),
        ("rotlwi", &[to, from, n]) => ("rlwinm", vec![to, from, n, 0, 31]),
        ("clrlwi", &[to, from, n]) => ("rlwinm", vec![to, from, 0, n, 31]),
        ("clrrwi", &[to, from, n]) => ("rlwinm", vec![to, from, 0, 0, 31 - n]),
        ("sldi", &[to, from, n]) => ("rldicr", vec![to, from, n, 63 - n]),
        ("srdi", &[to, from, n]) => ("rldicl", vec![to, from, (64 - n) & 63, n]),
        ("rotldi", &[to, from, n]) => ("rldicl", vec![to, from, n, 0]),
        ("clrldi", &[to, from, n]) => ("rldicl", vec![to, from, 0, n]),
        ("clrrdi", &[to, from, n]) => ("rldicr", vec![to, from, 0, 63 - n]),
        // gas takes a mask of one field for the faster form.
        ("mtcrf", &[mask, from]) if mask.count_ones() == 1 => ("mtocrf", vec![mask, from]),
        _ => return None,
    })
}

fn plain_operand(text: &str, context: &mut Context) -> Option<String> {
    match split_base(text) {
        Some((offset, base))
            if offset.ends_with(|c: char| c.is_alphanumeric() || c == ')' || c == '_') =>
        {
            Some(format!("{}({})", number(offset, context)?, number(base, context)?))
        }
        _ => number(text, context).map(|number| number.to_string()),
    }
}

/// A relocation such as `name@toc@ha` leaves its field zero.
fn number(text: &str, context: &mut Context) -> Option<i64> {
    let name = text.trim_start_matches('%');
    let register = ["r", "f", "v", "vs", "cr"].iter().find_map(|prefix| numbered(name, prefix, 64));
    if let Some(number) = register.or(position("- sp rtoc", name)) {
        return Some(number.into());
    }
    let Some((value, modifier)) = text.split_once('@') else { return context.number(text) };
    Some(match (modifier, context.constant(value)) {
        ("l", Ok(value)) => (value as i16).into(),
        ("h", Ok(value)) => ((value >> 16) as i16).into(),
        ("ha", Ok(value)) => ((value.wrapping_add(0x8000) >> 16) as i16).into(),
        ("tls", _) => 13,
        ("ha", _) if value.contains(".TOC.-") => {
            context.leave_to_linker(2, Some(elf::R_PPC64_REL16_HA), value)
        }
        ("l", _) if value.contains(".TOC.-") => {
            context.leave_to_linker(2, Some(elf::R_PPC64_REL16_LO), value)
        }
        ("ha" | "toc@ha", _) => context.leave_to_linker(2, Some(elf::R_PPC64_TOC16_HA), value),
        ("l" | "toc@l", _) => context.leave_to_linker(2, Some(elf::R_PPC64_TOC16_LO), value),
        _ => context.leave_to_linker(2, None, value),
    })
}
