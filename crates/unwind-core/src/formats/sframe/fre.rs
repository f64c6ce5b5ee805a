//! An SFrame frame row entry, and the row that it stands for.
//!
//! What its words mean depends on the ABI and on the FDE's type. In a flexible FDE, a control
//! word of 0 stands alone, with no offset after it. On s390x the CFA's offset is scaled.

use unwind_isa::EntryReturnAddress;
use unwind_protocol::{Place, Register};

use super::fde::Fde;
use super::unit::Unit;
use crate::formats::reader::{DecodeError, Reader, Result};
use crate::formats::record::{FieldRole, Meaning, count};
use crate::rules::{Cfa, Expression, Origin, Row, RowKind, Rule, Wording};

pub(super) struct Fre {
    pub place: Place,
    /// From the start of the function, or of the repeated block.
    pub offset: u64,
    /// `None` in the outermost frame.
    cfa: Option<(Cfa, Place)>,
    return_address: Option<(Rule, Place)>,
    frame_pointer: Option<(Rule, Place)>,
    signed: bool,
    info_place: Place,
}

/// The words of one FRE.
struct Words<'a, 'b> {
    reader: &'b mut Reader<'a>,
    unit: &'b Unit,
    wording: Wording,
    pc: unwind_protocol::Address,
    width: u8,
    left: u8,
}

/// A control word and its offset.
struct Flexible {
    /// `None` for the CFA.
    base: Option<Register>,
    load: bool,
    offset: i64,
    control: u64,
}

impl Fre {
    pub fn read(reader: &mut Reader, unit: &Unit, fde: &Fde) -> Result<Self> {
        let (image, place) = (reader.image, reader.place());
        let offset = reader.uint(fde.start_width)?;
        let pc = fde.start + offset;
        reader.note_as(FieldRole::Header, "FRE start", Some(pc), || {
            Meaning::worked(
                image.location(pc).to_string(),
                format!("{} + {offset:#x}", image.location(fde.start)),
            )
        });
        let (info_place, info) = (reader.place(), reader.u8()?);
        let base = if info & 1 == 0 { unit.abi.frame_pointer } else { unit.abi.stack_pointer };
        let (left, signed) = (info >> 1 & 0x0f, info & 0x80 != 0);
        let width = match info >> 5 & 3 {
            3 => {
                return Err(DecodeError::new(info_place, "an FRE's words cannot have size code 3"));
            }
            code => 1 << code,
        };
        let wording = Wording::new(image.target, unit.abi.return_address);
        reader.note_as(FieldRole::Header, "FRE info", Some(pc), || {
            let words =
                format!("{} of {}", count(left.into(), "word"), count(width.into(), "byte"));
            let value = match left {
                0 => "no words: the outermost frame".to_owned(),
                _ if fde.flexible => words,
                _ => format!("CFA from {}, {words}", wording.name(base)),
            };
            Meaning::worked(
                value + if signed { ", return address signed" } else { "" },
                format!("{info:#010b}"),
            )
        });
        let mut fre = Self {
            place,
            offset,
            cfa: None,
            return_address: None,
            frame_pointer: None,
            signed,
            info_place,
        };
        let mut words = Words { reader, unit, wording, pc, width, left };
        if left > 0 {
            fre.cfa =
                Some(if fde.flexible { words.flexible_cfa()? } else { words.default_cfa(base)? });
            let rule = if fde.flexible { Words::flexible_rule } else { Words::default_rule };
            let is_in_register = unit.abi.entry_return_address == EntryReturnAddress::LinkRegister;
            if fde.flexible || unit.fixed_return_address.is_none() && is_in_register {
                fre.return_address = rule(&mut words, unit.abi.return_address)?;
            }
            fre.frame_pointer = rule(&mut words, unit.abi.frame_pointer)?;
        }
        words.reader.take(u64::from(words.left * width))?;
        words.reader.note_as(
            FieldRole::Padding,
            "padding",
            Some(pc),
            || "words with no meaning in this ABI",
        );
        Ok(fre)
    }

    /// Fills in a row that has no rules yet.
    pub fn lower(self, unit: &Unit, row: &mut Row) {
        row.signed = self.signed;
        let Some((cfa, place)) = self.cfa else {
            row.kind = RowKind::Outermost;
            return row.set(
                unit.abi.return_address,
                Rule::Undefined,
                Origin::Entry(self.info_place),
            );
        };
        (row.cfa, row.cfa_origin) = (cfa, Origin::Entry(place));
        for (register, own, fixed) in [
            (unit.abi.return_address, self.return_address, unit.fixed_return_address),
            (unit.abi.frame_pointer, self.frame_pointer, unit.fixed_frame_pointer),
        ] {
            match (own, fixed) {
                (Some((rule, place)), _) => row.set(register, rule, Origin::Entry(place)),
                (None, Some((offset, place))) => {
                    row.set(register, Rule::Offset(offset), Origin::Shared(place))
                }
                (None, None) => {}
            }
        }
    }
}

impl Words<'_, '_> {
    fn next(&mut self) -> Result<i64> {
        self.left = self
            .left
            .checked_sub(1)
            .ok_or_else(|| self.reader.error("a control word has no offset after it"))?;
        self.reader.int(self.width)
    }

    fn note(&mut self, name: &'static str, meaning: impl FnOnce(Wording) -> Meaning) {
        let wording = self.wording;
        self.reader.note_as(FieldRole::Header, name, Some(self.pc), || meaning(wording));
    }

    /// The CFA's offset in bytes.
    fn scale(&self, word: i64) -> i64 {
        self.unit
            .cpu
            .cfa_factor
            .map_or(word, |factor| word * factor + self.unit.abi.entry_cfa_offset)
    }

    fn describe_scale(word: i64, offset: i64) -> String {
        if word == offset { word.to_string() } else { format!("{word} × 8 + 160 = {offset}") }
    }

    fn default_cfa(&mut self, register: Register) -> Result<(Cfa, Place)> {
        let (place, word) = (self.reader.place(), self.next()?);
        let offset = self.scale(word);
        let cfa = Cfa::Register { register, offset };
        self.note("CFA offset", |w| {
            Meaning::worked(format!("CFA = {}", w.cfa(&cfa)), Self::describe_scale(word, offset))
        });
        Ok((cfa, place))
    }

    fn default_rule(&mut self, register: Register) -> Result<Option<(Rule, Place)>> {
        if self.left == 0 {
            return Ok(None);
        }
        let (place, word) = (self.reader.place(), self.next()?);
        let may_be_register = self.unit.cpu.has_register_rules;
        let (rule, is_shifted) = match word {
            0 if may_be_register && register == self.unit.abi.return_address => (None, false),
            _ if may_be_register && self.unit.version == 2 && word & 1 == 1 => {
                (Some(Rule::Register(Register((word >> 1) as u16))), true)
            }
            _ => (Some(Rule::Offset(word)), false),
        };
        self.note(
            if register == self.unit.abi.return_address { "RA offset" } else { "FP offset" },
            |w| {
                let arithmetic = if is_shifted {
                    format!("odd, so register {word} >> 1")
                } else {
                    word.to_string()
                };
                Meaning::worked(describe(w, register, rule.as_ref()), arithmetic)
            },
        );
        Ok(rule.map(|rule| (rule, place)))
    }

    fn flexible(&mut self) -> Result<Option<Flexible>> {
        let control = self.next()? as u64 & u64::MAX >> (64 - 8 * self.width);
        if control == 0 {
            return Ok(None);
        }
        let number = u16::try_from(control >> 3)
            .map_err(|_| self.reader.error("a control word's register is past 65535"))?;
        let base = (control & 1 == 1).then_some(Register(number));
        Ok(Some(Flexible { base, load: control & 2 != 0, offset: self.next()?, control }))
    }

    fn flexible_cfa(&mut self) -> Result<(Cfa, Place)> {
        let place = self.reader.place();
        let Some(pair @ Flexible { base: Some(register), .. }) = self.flexible()? else {
            return Err(DecodeError::new(place, "a flexible FRE's CFA has no base register"));
        };
        let offset = self.scale(pair.offset);
        let cfa = match pair.load {
            true => Cfa::Expression(Expression::register_offset(register, offset).load()),
            false => Cfa::Register { register, offset },
        };
        self.note("CFA rule", |w| {
            Meaning::worked(
                format!("CFA = {}", w.cfa(&cfa)),
                pair.describe(Self::describe_scale(pair.offset, offset)),
            )
        });
        Ok((cfa, place))
    }

    fn flexible_rule(&mut self, register: Register) -> Result<Option<(Rule, Place)>> {
        if self.left == 0 {
            return Ok(None);
        }
        let (place, pair) = (self.reader.place(), self.flexible()?);
        let rule = pair.as_ref().map(|pair| match (pair.base, pair.load, pair.offset) {
            (None, true, offset) => Rule::Offset(offset),
            (None, false, offset) => Rule::ValOffset(offset),
            (Some(base), true, offset) => {
                Rule::Expression(Expression::register_offset(base, offset))
            }
            (Some(base), false, 0) => Rule::Register(base),
            (Some(base), false, offset) => {
                Rule::ValExpression(Expression::register_offset(base, offset))
            }
        });
        self.note(
            if register == self.unit.abi.return_address { "RA rule" } else { "FP rule" },
            |w| {
                let arithmetic = pair
                    .map_or("a lone 0".to_owned(), |pair| pair.describe(pair.offset.to_string()));
                Meaning::worked(describe(w, register, rule.as_ref()), arithmetic)
            },
        );
        Ok(rule.map(|rule| (rule, place)))
    }
}

impl Flexible {
    fn describe(&self, offset: String) -> String {
        let base =
            self.base.map_or("the CFA".to_owned(), |register| format!("register {}", register.0));
        format!(
            "control {}: {}{base}; offset {offset}",
            self.control,
            if self.load { "load from " } else { "" }
        )
    }
}

fn describe(wording: Wording, register: Register, rule: Option<&Rule>) -> String {
    let name = wording.name(register);
    rule.map_or_else(
        || format!("no rule for {name}"),
        |rule| format!("{name} = {}", wording.rule(rule)),
    )
}
