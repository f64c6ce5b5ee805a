//! x86-64 and i386, in AT&T or Intel syntax, encoded by `iced-x86`.
//!
//! Prefixes, direct branches and string instructions are encoded here. For the rest, `names`
//! lists what the mnemonic may mean and `select` takes the shortest encoding that fits.

mod dialect;
mod names;
mod operand;
mod select;

use iced_x86::Register;
use object::elf;

use self::operand::Operand;
use crate::cpu::context::{Context, Cpu};
use crate::cpu::encoding::{Encoding, position};

use crate::object::{Field, Piece};
use crate::syntax::{operands, split_name};

const SHORT: Field = Field::distance(1, 8, 1, |value| value as u64).from(1);
/// `R_X86_64_PLT32` and `R_386_PLT32` share a number.
const NEAR: Field =
    Field::distance(4, 32, 1, |value| value as u64).from(4).relocated_by(elf::R_X86_64_PLT32);

pub(super) static X86_64: Cpu = Cpu {
    directive: dialect::directive,
    ..Cpu::new(dialect::X86_64, |text, _, _, context| {
        encode(text, context).unwrap_or(Encoding::assumed(1))
    })
};

pub(super) static I386: Cpu = Cpu {
    directive: dialect::directive,
    described: |_, _| Encoding::assumed(2),
    ..Cpu::new(dialect::I386, |text, _, _, context| {
        encode(text, context).unwrap_or(Encoding::assumed(2))
    })
};

fn encode(mut text: &str, context: &mut Context) -> Option<Encoding> {
    let mut prefixes = Vec::new();
    let (mnemonic, rest) = loop {
        let (word, rest) = split_name(text);
        let word = word.to_ascii_lowercase();
        let Some(byte) = prefix(&word) else { break (word, rest.trim_start()) };
        prefixes.push(byte);
        text = rest.trim_start();
    };
    let prefixed = |piece: Piece| Piece::from(prefixes.clone()).then(piece);
    if text.is_empty() {
        return Some(prefixed(Piece::default()).into());
    }
    let operands = operands(rest);
    if let [target] = operands[..]
        && let Some(mut forms) = direct_branch(&mnemonic, target, context)
    {
        forms = forms.into_iter().map(prefixed).collect();
        return Some(if forms.len() == 1 {
            forms.remove(0).into()
        } else {
            Encoding::Choice(forms)
        });
    }
    let parsed = operand::parse_all(&operands, context)?;
    let piece = string_instruction(&mnemonic, &parsed).or_else(|| {
        let readings = names::readings(&mnemonic, parsed, context.mode.is_intel);
        readings.into_iter().find_map(|reading| select::encode(reading, context.object.target))
    })?;
    Some(prefixed(piece).into())
}

fn prefix(name: &str) -> Option<u8> {
    Some(match name {
        "lock" => 0xf0,
        "rep" | "repe" | "repz" | "xrelease" => 0xf3,
        "repne" | "repnz" | "bnd" | "xacquire" => 0xf2,
        "notrack" | "ds" => 0x3e,
        "cs" => 0x2e,
        "fs" => 0x64,
        "gs" => 0x65,
        "data16" => 0x66,
        "addr32" | "addr16" => 0x67,
        "rex64" | "rex.w" => 0x48,
        _ => return None,
    })
}

fn direct_branch(mnemonic: &str, target: &str, context: &mut Context) -> Option<Vec<Piece>> {
    let (short, near) = match mnemonic {
        "jmp" | "jmpq" | "jmpl" => (vec![0xeb], vec![0xe9]),
        "call" | "callq" | "calll" => (vec![], vec![0xe8]),
        "jecxz" if context.object.target.address_size == 8 => (vec![0x67, 0xe3], vec![]),
        "jecxz" | "jrcxz" => (vec![0xe3], vec![]),
        "loop" => (vec![0xe2], vec![]),
        "loope" | "loopz" => (vec![0xe1], vec![]),
        "loopne" | "loopnz" => (vec![0xe0], vec![]),
        "xbegin" => (vec![], vec![0xc7, 0xf8]),
        _ => {
            let code = names::condition(mnemonic.strip_prefix('j')?)? as u8;
            (vec![0x70 | code], vec![0x0f, 0x80 | code])
        }
    };
    let target = target.strip_prefix("short ").unwrap_or(target);
    if target.contains(['%', '[', ':'])
        || operand::register(target).is_some() && context.mode.is_intel
    {
        return None;
    }
    let target = context.operand(target)?;
    let forms = [(short, SHORT), (near, NEAR)].into_iter().filter(|(opcode, _)| !opcode.is_empty());
    Some(
        forms
            .map(|(opcode, field)| Piece::from(opcode).then(Piece::field(field, target.clone())))
            .collect(),
    )
}

/// `movsb`, `stos %eax, (%rdi)` and the like, whose operands say nothing but the size.
fn string_instruction(mnemonic: &str, operands: &[Operand]) -> Option<Piece> {
    let (stem, suffix) = mnemonic.split_at_checked(4)?;
    let opcode =
        [0xa4, 0xa6, 0xaa, 0xac, 0xae][position("movs cmps stos lods scas", stem)? as usize];
    let may_name_accumulator = opcode >= 0xaa;
    let mut implied = None;
    for operand in operands {
        implied = match operand {
            Operand::Register(register)
                if may_name_accumulator && register.full_register() == Register::RAX =>
            {
                Some(register.size())
            }
            Operand::Memory(memory) => memory.size.or(implied),
            _ => return None,
        };
    }
    let size = if suffix == "d" { Some(4) } else { names::suffix_size(suffix).or(implied) };
    Some(match size? {
        1 => [opcode].into(),
        2 => [0x66, opcode + 1].into(),
        4 => [opcode + 1].into(),
        _ => [0x48, opcode + 1].into(),
    })
}
