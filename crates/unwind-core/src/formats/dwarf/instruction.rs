//! Decodes one call frame instruction.
//!
//! `def_cfa` and `def_cfa_offset` take their offset as it is; every other offset is multiplied
//! by the CIE's data alignment factor. Opcode 0x2d means one thing on AArch64, another on SPARC.

use unwind_protocol::{Address, Place, Register};

use super::entry::{Cie, register};
use crate::formats::pointer::Bases;
use crate::formats::reader::{DecodeError, Reader, Result};
use crate::rules::{Expression, Rule};

pub(super) struct Instruction<'a> {
    pub place: Place,
    /// Without the operand that the three short forms carry in their low six bits.
    pub opcode: u8,
    pub op: Op<'a>,
}

/// An offset in bytes, and the operand that it came from if that was factored.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub bytes: i64,
    pub factored: Option<i64>,
}

#[derive(Clone, Copy)]
pub(super) enum Op<'a> {
    Nop,
    /// In units of the code alignment factor.
    Advance(u64),
    SetLocation(Address),
    DefCfa(Register, Offset),
    DefCfaRegister(Register),
    DefCfaOffset(Offset),
    DefCfaExpression(&'a [u8]),
    Undefined(Register),
    SameValue(Register),
    Offset(Register, Offset),
    ValOffset(Register, Offset),
    Register(Register, Register),
    Expression(Register, &'a [u8]),
    ValExpression(Register, &'a [u8]),
    Restore(Register),
    RememberState,
    RestoreState,
    ArgsSize(u64),
    NegateRaState,
    /// 0 is not signed, 1 is signed with the stack pointer, and 2 with the PC too.
    SetRaState(u64),
    /// A rule for a made-up register, whose number no machine has.
    Marker(u64),
    WindowSave,
}

impl Op<'_> {
    /// The rule that it gives a register, if it is of that kind.
    #[inline]
    pub fn rule(self) -> Option<(Register, Rule)> {
        let expression = |bytes: &[u8]| Expression(bytes.into());
        Some(match self {
            Self::Undefined(register) => (register, Rule::Undefined),
            Self::SameValue(register) => (register, Rule::SameValue),
            Self::Offset(register, offset) => (register, Rule::Offset(offset.bytes)),
            Self::ValOffset(register, offset) => (register, Rule::ValOffset(offset.bytes)),
            Self::Register(register, source) => (register, Rule::Register(source)),
            Self::Expression(register, bytes) => (register, Rule::Expression(expression(bytes))),
            Self::ValExpression(register, bytes) => {
                (register, Rule::ValExpression(expression(bytes)))
            }
            _ => return None,
        })
    }
}

impl<'a> Instruction<'a> {
    #[inline(always)]
    pub fn read(reader: &mut Reader<'a>, cie: &Cie, function: Address) -> Result<Self> {
        let place = reader.place();
        let byte = reader.u8()?;
        let (opcode, low) = if byte < 0x40 { (byte, 0) } else { (byte & 0xc0, byte & 0x3f) };
        let reg = |r: &mut Reader| r.uleb().and_then(|number| register(r, number));
        let block = |r: &mut Reader<'a>| r.uleb().and_then(|len| r.take(len));
        let plain = |n: u64| Offset { bytes: n as i64, factored: None };
        let scaled = |n: i64| Offset { bytes: n.wrapping_mul(cie.data_factor), factored: Some(n) };
        let mut marker = None;
        let mut subject = |r: &mut Reader| {
            let number = r.uleb()?;
            marker = (number > u16::MAX.into()).then_some(number);
            Ok::<_, DecodeError>(Register(number as u16))
        };
        let can_sign =
            |r: &Reader| r.image.target.abi().is_some_and(|abi| abi.sign_state.is_some());
        let r = reader;
        let op = match opcode {
            0x40 => Op::Advance(low.into()),
            0x80 => Op::Offset(Register(low.into()), scaled(r.uleb()? as i64)),
            0xc0 => Op::Restore(Register(low.into())),
            0x00 => Op::Nop,
            0x01 => {
                let bases = Bases { function: Some(function), ..Bases::default() };
                Op::SetLocation(cie.encoding.pointer(r, cie.address_size, bases)?.address)
            }
            0x02 => Op::Advance(r.uint(1)?),
            0x03 => Op::Advance(r.uint(2)?),
            0x04 => Op::Advance(r.uint(4)?),
            0x05 => Op::Offset(subject(r)?, scaled(r.uleb()? as i64)),
            0x06 => Op::Restore(subject(r)?),
            0x07 => Op::Undefined(subject(r)?),
            0x08 => Op::SameValue(subject(r)?),
            0x09 => Op::Register(subject(r)?, reg(r)?),
            0x0a => Op::RememberState,
            0x0b => Op::RestoreState,
            0x0c => Op::DefCfa(reg(r)?, plain(r.uleb()?)),
            0x0d => Op::DefCfaRegister(reg(r)?),
            0x0e => Op::DefCfaOffset(plain(r.uleb()?)),
            0x0f => Op::DefCfaExpression(block(r)?),
            0x10 => Op::Expression(subject(r)?, block(r)?),
            0x11 => Op::Offset(subject(r)?, scaled(r.sleb()?)),
            0x12 => Op::DefCfa(reg(r)?, scaled(r.sleb()?)),
            0x13 => Op::DefCfaOffset(scaled(r.sleb()?)),
            0x14 => Op::ValOffset(subject(r)?, scaled(r.uleb()? as i64)),
            0x15 => Op::ValOffset(subject(r)?, scaled(r.sleb()?)),
            0x16 => Op::ValExpression(subject(r)?, block(r)?),
            0x1d => Op::Advance(r.uint(8)?),
            0x2b if can_sign(r) => {
                let state = r.uleb()?;
                // Where the signing instruction is, which only authenticating needs.
                r.sleb()?;
                Op::SetRaState(state)
            }
            0x2d if !can_sign(r) => Op::WindowSave,
            0x2c | 0x2d => Op::NegateRaState,
            0x2e => Op::ArgsSize(r.uleb()?),
            0x2f => Op::Offset(subject(r)?, scaled((r.uleb()? as i64).wrapping_neg())),
            0x30 | 0x31 => {
                let base = reg(r)?;
                let offset = if opcode == 0x30 { plain(r.uleb()?) } else { scaled(r.sleb()?) };
                // The address space, which only GPUs have more than one of.
                r.uleb()?;
                Op::DefCfa(base, offset)
            }
            _ => {
                let cause = format!(
                    "{byte:#04x} is not a known opcode, so the rest of this entry cannot be read"
                );
                return Err(DecodeError::new(place, cause));
            }
        };
        Ok(Self { place, opcode, op: marker.map_or(op, Op::Marker) })
    }

    /// Whether it ends one row and starts the next.
    #[inline]
    pub fn moves(&self) -> bool {
        matches!(self.op, Op::Advance(_) | Op::SetLocation(_))
    }

    /// The standard's name, without `DW_CFA_`.
    pub fn name(&self) -> &'static str {
        match self.opcode {
            0x40 => "advance_loc",
            0x80 => "offset",
            0xc0 => "restore",
            0x2d if matches!(self.op, Op::NegateRaState) => "AARCH64_negate_ra_state",
            opcode => {
                let name =
                    gimli::DwCfa(opcode).static_string().and_then(|n| n.strip_prefix("DW_CFA_"));
                match opcode {
                    0x00 => "nop",
                    0x2b => "AARCH64_set_ra_state",
                    0x2c => "AARCH64_negate_ra_state_with_pc",
                    0x2d => "GNU_window_save",
                    0x30 => "LLVM_def_aspace_cfa",
                    0x31 => "LLVM_def_aspace_cfa_sf",
                    _ => name.unwrap_or("not decoded"),
                }
            }
        }
    }
}
