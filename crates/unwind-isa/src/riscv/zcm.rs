//! Zcmp and Zcmt, which build and leave frames in one instruction, and jump through a table.
//!
//! Source: the RISC-V unprivileged ISA, "Zc* Extension for Code Size Reduction". They take the
//! encoding of `c.fsdsp`, and only `Tag_RISCV_arch` says which is meant.

use std::fmt;

use crate::effects::{Destination, Effect, Effects, Flow, Reg, Sum, field};
use crate::instruction::Code;

/// One of the bits of `e_flags` that the psABI leaves to others. Links store it.
const PRESENT: u32 = 1 << 31;
const SP: Reg = Reg(2);
const ARGUMENTS: [Reg; 2] = [Reg(10), Reg(11)];

pub(super) fn flags(attributes: &[u8]) -> u32 {
    let names = |word: &[u8]| {
        word.starts_with(b"zcmp") || word.starts_with(b"zcmt") || word.starts_with(b"zce")
    };
    if attributes.split(|&byte| byte == b'_').any(names) { PRESENT } else { 0 }
}

#[derive(Clone, Copy)]
pub(super) enum Instruction {
    /// `saved` counts the s registers. `kind` is a position in `FRAME_NAMES`.
    Frame {
        kind: u32,
        saved: u8,
        size: i64,
        word: u8,
    },
    Move {
        saved: [u8; 2],
        to_arguments: bool,
    },
    Table(u32),
}

const FRAME_NAMES: [&str; 4] = ["push", "pop", "popretz", "popret"];

pub(super) fn saved_register(number: u8) -> Reg {
    Reg(if number < 2 { 8 + number } else { 16 + number })
}

impl Instruction {
    /// `None` if the encoding is not theirs, and `Some(None)` if it is reserved.
    pub fn read(code: &Code) -> Option<Option<Self>> {
        let w = (code.flags & PRESENT != 0).then(|| code.read(0, 2))?? as u32;
        (w & 0xe003 == 0xa002).then(|| match (field(w, 10, 3), field(w, 4, 4) as u8) {
            (0, _) => Some(Self::Table(field(w, 2, 8))),
            (3, _) if field(w, 5, 1) == 1 => Some(Self::Move {
                saved: [7, 2].map(|low| field(w, low, 3) as u8),
                to_arguments: field(w, 6, 1) == 1,
            }),
            (6 | 7, list @ 4..) if field(w, 8, 1) == 0 => {
                let (saved, word) =
                    (list - 4 + u8::from(list == 15), if code.is_wide() { 8 } else { 4 });
                let size = u32::from((saved + 1) * word).next_multiple_of(16) + 16 * field(w, 2, 2);
                Some(Self::Frame { kind: field(w, 9, 2), saved, size: size.into(), word })
            }
            _ => None,
        })
    }

    pub fn run(self, out: &mut Effects) -> Flow {
        let set = |to, from, offset| Effect::Set { to, sum: Sum::at(from, offset) };
        match self {
            Self::Table(..32) => return Flow::Jump(Destination::Unknown),
            Self::Table(_) => return Flow::Call(Destination::Unknown),
            Self::Move { saved, to_arguments } => {
                let pairs = saved.map(saved_register).into_iter().zip(ARGUMENTS);
                out.extend(
                    pairs.map(|(s, a)| if to_arguments { set(a, s, 0) } else { set(s, a, 0) }),
                );
            }
            Self::Frame { kind, saved, size, word } => {
                let from_the_top = (0..saved).rev().map(saved_register).chain([Reg(1)]);
                out.extend(from_the_top.zip(1..).map(|(register, place)| {
                    let below = |top| Sum::at(SP, top - place * i64::from(word));
                    match kind {
                        0 => Effect::Store { from: Some(register), address: below(0), size: word },
                        _ => Effect::Load {
                            to: register,
                            address: below(size),
                            size: word,
                            signed: false,
                        },
                    }
                }));
                out.push(set(SP, SP, if kind == 0 { -size } else { size }));
                out.extend(
                    (kind == 2).then_some(Effect::Set { to: ARGUMENTS[0], sum: Sum::constant(0) }),
                );
                return if kind < 2 { Flow::Next } else { Flow::RETURN };
            }
        }
        Flow::Next
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Table(index) => {
                write!(f, "cm.{} {index}", if index < 32 { "jt" } else { "jalt" })
            }
            Self::Move { saved: [first, second], to_arguments } => {
                write!(
                    f,
                    "cm.{} s{first},s{second}",
                    if to_arguments { "mva01s" } else { "mvsa01" }
                )
            }
            Self::Frame { kind, saved, size, .. } => {
                let list = match saved {
                    0 => String::new(),
                    1 => ",s0".to_owned(),
                    _ => format!(",s0-s{}", saved - 1),
                };
                write!(
                    f,
                    "cm.{} {{ra{list}}},{}",
                    FRAME_NAMES[kind as usize],
                    if kind == 0 { -size } else { size }
                )
            }
        }
    }
}
