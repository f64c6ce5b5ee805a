//! Chooses among an x86 mnemonic's encodings as gas does: the shortest that takes the operands.
//!
//! A value that is not yet known always gets a field of full width.

use object::elf;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use iced_x86::{
    Code, DecoderOptions, Encoder, EncodingKind, Instruction, MemorySize, OpCodeInfo,
    OpCodeOperandKind as Kind, OpKind, Register, RoundingControl,
};
use unwind_isa::Target;

use super::names::Reading;
use super::operand::{Memory, Operand};
use crate::expr::Expr;
use crate::object::{Field, Fixup, Piece};

static CODES: LazyLock<HashMap<String, Vec<Code>>> = LazyLock::new(|| {
    let mut codes: HashMap<_, Vec<_>> = HashMap::new();
    for code in Code::values() {
        let info = code.op_code();
        if info.is_instruction() && info.decoder_option() == DecoderOptions::NONE {
            codes
                .entry(format!("{:?}", code.mnemonic()).to_ascii_lowercase())
                .or_default()
                .push(code);
        }
    }
    codes
});

const MOST_REMEMBERED: usize = 20_000;

thread_local! {
    /// Choosing tries every encoding, and the playground assembles nearly the same text at each key.
    static CHOSEN: RefCell<HashMap<(Reading, u8), Option<Piece>>> = RefCell::default();
}

pub(super) fn encode(reading: Reading, target: Target) -> Option<Piece> {
    CHOSEN.with_borrow_mut(|chosen| {
        if chosen.len() >= MOST_REMEMBERED {
            chosen.clear();
        }
        let entry = chosen.entry((reading, target.address_size));
        entry.or_insert_with_key(|(reading, _)| choose(reading, target)).clone()
    })
}

fn choose(reading: &Reading, target: Target) -> Option<Piece> {
    let bits = 8 * u32::from(target.address_size);
    // Without a suffix, `pushf` and `pusha` push whole words.
    let name = match (reading.name.as_str(), reading.size, bits) {
        (name @ ("pushf" | "popf"), None, 64) => format!("{name}q"),
        (name @ ("pushf" | "popf" | "pusha" | "popa" | "iret"), None, _) => format!("{name}d"),
        (name, ..) => name.to_owned(),
    };
    let infos = CODES.get(&name)?.iter().map(|code| code.op_code());
    let candidates = infos.filter(|info| info.is_available_in_mode(bits)).filter_map(|info| {
        let piece = assemble(&fill(info, reading, bits)?, reading, target)?;
        let rank = (
            misfit(info, reading, bits)?,
            info.encoding() == EncodingKind::EVEX,
            piece.bytes.len(),
        );
        Some((rank, piece))
    });
    candidates.min_by_key(|(rank, _)| *rank).map(|(_, piece)| piece)
}

fn memory(reading: &Reading) -> Option<&Memory> {
    reading.operands.iter().find_map(|operand| match operand {
        Operand::Memory(memory) => Some(memory),
        _ => None,
    })
}

/// How badly an encoding suits the stated size, or `None` if it is ruled out.
fn misfit(info: &OpCodeInfo, reading: &Reading, bits: u32) -> Option<u8> {
    let has_register = |size: Option<usize>| {
        reading.operands.iter().any(|operand| {
            matches!(operand, Operand::Register(it) if it.is_gpr() && size.is_none_or(|size| size == it.size()))
        })
    };
    let operand_size = info.operand_size() as usize / 8;
    let default_size = if info.default_op_size64() { bits as usize / 8 } else { 4 };
    let is_default = operand_size == 0 || operand_size == default_size || has_register(None);
    let Some(memory) = memory(reading) else {
        let is_stated = reading.size.is_some_and(|size| size == operand_size);
        return Some(if is_stated {
            0
        } else if is_default {
            1
        } else {
            2
        });
    };
    let kind = if memory.broadcasts { info.broadcast_memory_size() } else { info.memory_size() };
    if matches!(kind, MemorySize::SegPtr16 | MemorySize::SegPtr32 | MemorySize::SegPtr64) {
        return None;
    }
    match memory.size.or(reading.size.filter(|_| !memory.broadcasts)) {
        Some(size) if size == kind.size() || kind.size() == 0 => Some(0),
        Some(size) => {
            (has_register(Some(size)) || reading.name.starts_with("prefetch")).then_some(1)
        }
        None => Some(u8::from(!is_default) + u8::from(kind.size() == 1 && !has_register(None))),
    }
}

/// Leaves it to the encoder to refuse a register of the wrong class.
fn fill(info: &OpCodeInfo, reading: &Reading, bits: u32) -> Option<Instruction> {
    let mut instruction = Instruction::new();
    instruction.set_code(info.code());
    let mut kinds = (0..).zip(info.op_kinds());
    for operand in &reading.operands {
        match operand {
            Operand::Register(register) => {
                let (index, _) = kinds.next()?;
                instruction.try_set_op_register(index, *register).ok()?;
            }
            Operand::Immediate(value) => {
                let (index, &kind) = kinds.next()?;
                let is_second =
                    index > 0 && matches!(info.op_kind(index - 1), Kind::imm8 | Kind::imm16);
                let (kind, number) =
                    immediate(kind, value, reading.is_absolute && info.operand_size() == 64)?;
                instruction
                    .try_set_op_kind(index, if is_second { OpKind::Immediate8_2nd } else { kind })
                    .ok()?;
                instruction.try_set_immediate_i64(index, number).ok()?;
            }
            Operand::Memory(memory) => {
                let (index, &kind) = kinds.next()?;
                let wants_offset = reading.is_absolute || bits == 32 && kind == Kind::mem_offs;
                if wants_offset != (kind == Kind::mem_offs)
                    || memory.broadcasts && !info.can_broadcast()
                {
                    return None;
                }
                instruction.try_set_op_kind(index, OpKind::Memory).ok()?;
                address(&mut instruction, memory, bits)?;
            }
            _ if info.encoding() != EncodingKind::EVEX => return None,
            Operand::Mask(mask) => instruction.set_op_mask(*mask),
            Operand::Zeroing => instruction.set_zeroing_masking(true),
            Operand::Rounding(RoundingControl::None) => {
                instruction.set_suppress_all_exceptions(true)
            }
            Operand::Rounding(rounding) => instruction.set_rounding_control(*rounding),
        }
    }
    kinds.next().is_none().then_some(instruction)
}

fn immediate(kind: Kind, value: &Expr, must_be_wide: bool) -> Option<(OpKind, i64)> {
    // The size of the operation, and of the field that is sign-extended to it.
    let (stored_as, operation, field) = match kind {
        Kind::imm8_const_1 if *value == Expr::Number(1) => (OpKind::Immediate8, 8, 8),
        Kind::imm8 | Kind::imm4_m2z => (OpKind::Immediate8, 8, 8),
        Kind::imm8sex16 => (OpKind::Immediate8to16, 16, 8),
        Kind::imm8sex32 => (OpKind::Immediate8to32, 32, 8),
        Kind::imm8sex64 => (OpKind::Immediate8to64, 64, 8),
        Kind::imm16 => (OpKind::Immediate16, 16, 16),
        Kind::imm32 => (OpKind::Immediate32, 32, 32),
        Kind::imm32sex64 if !must_be_wide => (OpKind::Immediate32to64, 64, 32),
        Kind::imm64 => (OpKind::Immediate64, 64, 64),
        _ => return None,
    };
    let Expr::Number(number) = *value else {
        return (field > 8 || operation == 8).then_some((stored_as, 0));
    };
    let extended = |number: i64, bits: u32| number << (64 - bits) >> (64 - bits);
    let is_whole = operation == 64 || matches!(number >> operation, 0 | -1);
    let number = extended(number, operation);
    (is_whole && extended(number, field) == number).then_some((stored_as, number))
}

fn address(instruction: &mut Instruction, memory: &Memory, bits: u32) -> Option<()> {
    let addressing = [memory.base, memory.index].into_iter().find(|it| it.is_gpr() || it.is_ip());
    let full = addressing.map_or(bits / 8, |register| register.size() as u32);
    let (number, size) = match memory.displacement {
        Expr::Number(_) if memory.base.is_ip() => (0, full),
        Expr::Number(number) if memory.base == Register::None => (number, full),
        Expr::Number(number) => {
            (if full == 4 { (number as i32).into() } else { number }, u32::from(number != 0))
        }
        _ => (0, full),
    };
    let is_stack = matches!(memory.base.full_register(), Register::RSP | Register::RBP);
    if memory.segment != if is_stack { Register::SS } else { Register::DS } {
        instruction.set_segment_prefix(memory.segment);
    }
    instruction.set_memory_base(memory.base);
    instruction.set_memory_index(memory.index);
    instruction
        .set_memory_index_scale(Some(memory.scale).filter(|scale| matches!(scale, 1 | 2 | 4 | 8))?);
    instruction.set_memory_displacement64(number as u64);
    instruction.set_memory_displ_size(size);
    instruction.set_is_broadcast(memory.broadcasts);
    Some(())
}

fn assemble(instruction: &Instruction, reading: &Reading, target: Target) -> Option<Piece> {
    let mut encoder = Encoder::new(8 * u32::from(target.address_size));
    encoder.encode(instruction, 0).ok()?;
    let places = encoder.get_constant_offsets();
    let mut piece = Piece::from(encoder.take_buffer());
    let absolute = |size, is_extended| match Field::data(size) {
        field if is_extended && size == 4 && target.address_size == 8 => {
            field.relocated_by(elf::R_X86_64_32S)
        }
        field => field,
    };
    for operand in &reading.operands {
        let (offset, field, value) = match operand {
            Operand::Memory(Memory { base, displacement, .. }) if base.is_ip() => {
                let offset = places.displacement_offset();
                let to_end = (piece.bytes.len() - offset) as i64;
                let is_number = matches!(displacement, Expr::Number(_));
                let field = if is_number {
                    absolute(4, true)
                } else {
                    Field::relative_data(4).from(to_end)
                };
                (offset, field, displacement)
            }
            Operand::Memory(Memory { displacement: Expr::Number(_), .. })
            | Operand::Immediate(Expr::Number(_)) => continue,
            Operand::Memory(memory) => (
                places.displacement_offset(),
                absolute(places.displacement_size(), true),
                &memory.displacement,
            ),
            Operand::Immediate(value) => {
                let is_extended =
                    instruction.op_kinds().any(|kind| kind == OpKind::Immediate32to64);
                (places.immediate_offset(), absolute(places.immediate_size(), is_extended), value)
            }
            _ => continue,
        };
        piece.bytes[offset..offset + field.size].fill(0);
        piece.fixups.push(Fixup { offset, field, value: value.clone() });
    }
    Some(piece)
}
