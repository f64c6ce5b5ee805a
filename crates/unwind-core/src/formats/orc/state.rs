//! One 6-byte ORC state, and the row that it stands for.
//!
//! An offset from a scratch register is kept, as objtool keeps it, though the kernel's unwinder
//! leaves it out. `SP_INDIRECT` is read as since Linux 5.12: load, then add. No file says whether
//! it is from before then.

use unwind_protocol::{Place, Register};

use super::layout::Layout;
use crate::formats::reader::{DecodeError, Reader, Result};
use crate::formats::record::Meaning;
use crate::rules::{Cfa, Expression, Origin, Row, RowKind, Rule, signed};

pub(super) const RBP: Register = Register(6);
const RSP: Register = Register(7);
pub(super) const RIP: Register = Register(16);

/// The DWARF number of each word of `struct pt_regs` that an unwinder restores.
const PT_REGS: [(i64, u16); 17] = [
    (0, 15),
    (1, 14),
    (2, 13),
    (3, 12),
    (4, 6),
    (5, 3),
    (6, 11),
    (7, 10),
    (8, 9),
    (9, 8),
    (10, 0),
    (11, 2),
    (12, 1),
    (13, 4),
    (14, 5),
    (16, 16),
    (19, 7),
];
/// The same for the frame that the CPU pushes on an interrupt.
const INTERRUPT_FRAME: [(i64, u16); 2] = [(0, 16), (3, 7)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Base {
    None,
    Cfa,
    Sp,
    Bp,
    SpIndirect,
    BpIndirect,
    Scratch(Register, &'static str),
    Invalid(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Undefined,
    End,
    Call,
    Regs,
    PartialRegs,
    Invalid(u16),
}

pub(super) struct OrcEntry {
    place: Place,
    sp_offset: i64,
    bp_offset: i64,
    sp: Base,
    bp: Base,
    kind: Kind,
    signal: bool,
}

impl Base {
    fn decode(number: u16, layout: Layout) -> Self {
        use Base::{Bp, BpIndirect, Cfa, None, Scratch, Sp, SpIndirect};
        let [ax, dx, di, r10, r13] = [(0, "rax"), (1, "rdx"), (5, "rdi"), (10, "r10"), (13, "r13")]
            .map(|(n, name)| Scratch(Register(n), name));
        let order = match layout {
            Layout::Renumbered => [None, ax, dx, Sp, Bp, di, r10, r13, Cfa, SpIndirect, BpIndirect],
            _ => [None, Cfa, dx, di, Bp, Sp, r10, r13, BpIndirect, SpIndirect, ax],
        };
        order.get(usize::from(number)).copied().unwrap_or(Self::Invalid(number))
    }

    fn name(self) -> &'static str {
        match self {
            Self::None => "nothing",
            Self::Cfa => "the CFA",
            Self::Sp => "rsp",
            Self::Bp => "rbp",
            Self::SpIndirect => "the word at rsp",
            Self::BpIndirect => "a word near rbp",
            Self::Scratch(_, name) => name,
            Self::Invalid(_) => "no known register",
        }
    }
}

impl Kind {
    /// Also says whether it is a signal frame.
    fn decode(bits: u16, has_sp: bool, layout: Layout) -> (Self, bool) {
        let bit = |number: u16| bits >> number & 1 == 1;
        let (old_type, new_type) = (bits >> 8 & 3, bits >> 8 & 7);
        let (end, signal) = match layout {
            Layout::Original => (bit(10), old_type != 0),
            Layout::Signal => (bit(11), bit(10)),
            Layout::Typed | Layout::Renumbered => {
                let kinds = [Self::Undefined, Self::End, Self::Call, Self::Regs, Self::PartialRegs];
                return (
                    kinds.get(usize::from(new_type)).copied().unwrap_or(Self::Invalid(new_type)),
                    bit(11),
                );
            }
        };
        let kind = match (has_sp, end) {
            (false, true) => Self::End,
            (false, false) => Self::Undefined,
            (true, _) => {
                [Self::Call, Self::Regs, Self::PartialRegs, Self::Invalid(3)][usize::from(old_type)]
            }
        };
        (kind, signal)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Undefined => "undefined",
            Self::End => "end of stack",
            Self::Call => "call",
            Self::Regs => "saved registers",
            Self::PartialRegs => "interrupt frame",
            Self::Invalid(_) => "of no known type",
        }
    }
}

impl OrcEntry {
    pub fn read(reader: &mut Reader, layout: Layout) -> Result<Self> {
        let place = reader.place();
        let sp_offset = reader.int(2)?;
        reader.note("sp_offset", || signed(sp_offset));
        let bp_offset = reader.int(2)?;
        reader.note("bp_offset", || signed(bp_offset));
        let bits = reader.uint(2)? as u16;
        let (sp, bp) = (Base::decode(bits & 0x0f, layout), Base::decode(bits >> 4 & 0x0f, layout));
        let (kind, signal) = Kind::decode(bits, sp != Base::None, layout);
        reader.note("registers and type", || {
            let suffix = if signal { ", signal" } else { "" };
            Meaning::worked(
                format!("{}{suffix}; CFA from {}, rbp from {}", kind.name(), sp.name(), bp.name()),
                format!(
                    "sp_reg {}, bp_reg {}, type and flags {:#06b}",
                    bits & 0x0f,
                    bits >> 4 & 0x0f,
                    bits >> 8
                ),
            )
        });
        Ok(Self { place, sp_offset, bp_offset, sp, bp, kind, signal })
    }

    pub fn is_defined(&self) -> bool {
        self.kind != Kind::Undefined
    }

    /// Fills in a row that has no rules yet.
    pub fn lower(&self, row: &mut Row) -> Result<()> {
        let field =
            |distance| Origin::Entry(Place { offset: self.place.offset + distance, ..self.place });
        let invalid = |what: String| {
            Err(DecodeError::new(self.place, format!("{what} has no meaning in this ORC layout")))
        };
        row.cfa_origin = field(4);
        let saved: &[(i64, u16)] = match self.kind {
            Kind::Undefined => return Ok(()),
            Kind::End => {
                row.kind = RowKind::Outermost;
                row.set(RIP, Rule::Undefined, field(4));
                return Ok(());
            }
            Kind::Invalid(number) => return invalid(format!("type {number}")),
            Kind::Call => &[(-1, RIP.0)],
            Kind::Regs => &PT_REGS,
            Kind::PartialRegs => &INTERRUPT_FRAME,
        };
        let offset = self.sp_offset;
        row.cfa = match self.sp {
            Base::Sp => Cfa::Register { register: RSP, offset },
            Base::Bp => Cfa::Register { register: RBP, offset },
            Base::SpIndirect => {
                Cfa::Expression(Expression::register_offset(RSP, 0).load().plus(offset))
            }
            Base::BpIndirect => Cfa::Expression(Expression::register_offset(RBP, offset).load()),
            Base::Scratch(register, _) => Cfa::Register { register, offset },
            Base::None | Base::Cfa | Base::Invalid(_) => {
                return invalid(format!("a CFA from {}", self.sp.name()));
            }
        };
        row.cfa_origin = field(0);
        row.kind = if self.signal { RowKind::Signal } else { RowKind::Normal };
        for &(word, number) in saved {
            row.set(Register(number), Rule::Offset(8 * word), field(4));
        }
        match self.bp {
            Base::None => {}
            Base::Cfa => row.set(RBP, Rule::Offset(self.bp_offset), field(2)),
            Base::Bp => row.set(
                RBP,
                Rule::Expression(Expression::register_offset(RBP, self.bp_offset)),
                field(2),
            ),
            other => return invalid(format!("rbp from {}", other.name())),
        }
        Ok(())
    }
}
