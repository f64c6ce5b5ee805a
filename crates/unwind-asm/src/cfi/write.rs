//! Writes `.eh_frame` and `.debug_frame`, once every address is known.
//!
//! Source: the Linux Standard Base, "Exception Procedures", and DWARF 5, section 6.4.1.
//!
//! gas takes the newest CIE whose instructions begin the function's. If there is none, it makes one
//! of all the directives that come before the function's first instruction.

use super::step::{CfiStep, Conventions, Pointer};
use super::{Procedure, Procedures, Traits};
use crate::error::{Limit, Result};
use crate::expr::Expr;
use crate::limits;
use crate::object::{Definition, Object, Piece, Section, sleb128, uleb128};

/// `DW_EH_PE_pcrel | DW_EH_PE_sdata4`.
const START_ENCODING: u8 = 0x1b;

struct Table<'a> {
    object: &'a mut Object,
    conventions: Conventions,
    is_eh: bool,
    /// With each, its offset.
    cies: Vec<(Traits, &'a [CfiStep], u64)>,
}

impl Procedures {
    pub fn write(&self, object: &mut Object) -> Result<()> {
        for (index, name, flags) in [(0, ".eh_frame", Section::ALLOC), (1, ".debug_frame", 0)] {
            let frames: Vec<_> = self.all.iter().filter(|frame| frame.sections[index]).collect();
            if frames.is_empty() {
                continue;
            }
            let section = object.section_named(name, "", flags);
            object.stream = (section, 0);
            let conventions = Conventions::of(object);
            let mut table = Table { object, conventions, is_eh: index == 0, cies: Vec::new() };
            table.object.current_section().alignment = table.alignment(true);
            for (number, frame) in (1..).zip(&frames) {
                table.fde(frame, number == frames.len())?;
            }
        }
        Ok(())
    }
}

impl<'a> Table<'a> {
    fn offset(&mut self) -> u64 {
        let here = self.object.here();
        self.object.address(here)
    }

    fn word(&self, size: usize, value: u64) -> Piece {
        Piece::word(self.object.target, size, value)
    }

    fn alignment(&self, is_last: bool) -> u64 {
        let target = self.object.target;
        if self.is_eh && (!is_last || !self.object.dialect.pads_last_entry) {
            4
        } else {
            target.address_size.into()
        }
    }

    /// Adds the length and the padding.
    fn entry(&mut self, mut body: Piece, is_last: bool) -> Result<()> {
        let start = self.offset() + 4;
        let end = (start + body.bytes.len() as u64).next_multiple_of(self.alignment(is_last));
        body.bytes.resize((end - start) as usize, 0);
        self.object.append(self.word(4, end - start).then(body))
    }

    /// The CIE's offset, and the steps that it leaves to the FDE.
    fn cie_for(&mut self, frame: &'a Procedure) -> Result<(u64, &'a [CfiStep])> {
        let mut traits = frame.traits.clone();
        if !self.is_eh {
            (traits.personality, traits.lsda_encoding) = (None, None);
        }
        let known =
            self.cies.iter().rev().find(|cie| cie.0 == traits && frame.steps.starts_with(cie.1));
        if let Some(&(_, shared, offset)) = known {
            return Ok((offset, &frame.steps[shared.len()..]));
        }
        if self.cies.len() == limits::CIES {
            return Err(Limit::Cies.into());
        }
        let shared = frame.steps.iter().take_while(|step| step.is_shareable()).count();
        let (steps, own) = frame.steps.split_at(shared);
        let offset = self.offset();
        let mut body = self.cie_header(&traits);
        steps.iter().for_each(|step| body.push(self.conventions.encode(step)));
        self.entry(body, false)?;
        self.cies.push((traits, steps, offset));
        Ok((offset, own))
    }

    fn cie_header(&self, traits: &Traits) -> Piece {
        let letters = [
            (b'z', self.is_eh),
            (b'P', traits.personality.is_some()),
            (b'L', traits.lsda_encoding.is_some()),
            (b'R', self.is_eh),
            (b'B', self.is_eh && traits.uses_b_key),
            (b'G', self.is_eh && traits.is_tagged),
            (b'S', traits.is_signal_frame),
            (0, true),
        ];
        let letters: Vec<u8> =
            letters.iter().filter(|letter| letter.1).map(|letter| letter.0).collect();
        let version = self.object.dialect.cie_version;
        let column = if version == 1 {
            vec![traits.return_column as u8]
        } else {
            uleb128(traits.return_column.into())
        };
        let header =
            (self.word(4, if self.is_eh { 0 } else { u64::MAX }).then([version]).then(letters))
                .then(uleb128(self.conventions.dialect.code_factor))
                .then(sleb128(self.conventions.dialect.data_factor))
                .then(column);
        let mut data = Piece::default();
        if let Some(personality) = &traits.personality {
            data = Piece::from([personality.encoding]).then(self.conventions.pointer(personality));
        }
        data.bytes.extend(traits.lsda_encoding.into_iter().chain([START_ENCODING]));
        header.then(self.augmentation(data))
    }

    fn augmentation(&self, data: Piece) -> Piece {
        if self.is_eh { Piece::from([data.bytes.len() as u8]).then(data) } else { Piece::default() }
    }

    fn fde(&mut self, frame: &'a Procedure, is_last: bool) -> Result<()> {
        self.object.statement = frame.opener.clone();
        let (cie, own) = self.cie_for(frame)?;
        let mut body = self.fde_header(frame, cie);
        let mut address = self.object.address(frame.start);
        for step in own {
            match step {
                CfiStep::Advance(to) => {
                    let from = std::mem::replace(&mut address, self.object.address(*to));
                    body.push(self.conventions.advance(address - from));
                }
                CfiStep::Escape(items, statement) => {
                    self.object.statement = statement.clone();
                    for item in items {
                        body.push(item.encode(self.object)?);
                    }
                }
                CfiStep::Label(name) if self.is_eh => {
                    let place = Expr::At(self.object.here()).plus(4 + body.bytes.len() as i64);
                    self.object.symbols.define(name, Definition::Equated(place))?;
                }
                _ => body.push(self.conventions.encode(step)),
            }
        }
        self.entry(body, is_last)
    }

    fn fde_header(&mut self, frame: &Procedure, cie: u64) -> Piece {
        let (cie_pointer, encoding) =
            if self.is_eh { (self.offset() + 4 - cie, START_ENCODING) } else { (cie, 0) };
        let start = self.conventions.pointer(&Pointer { encoding, value: Expr::At(frame.start) });
        let length = self.object.address(frame.end) - self.object.address(frame.start);
        let length = self.word(start.bytes.len(), length);
        let lsda = frame.lsda.as_ref().map(|lsda| self.conventions.pointer(lsda));
        self.word(4, cie_pointer)
            .then(start)
            .then(length)
            .then(self.augmentation(lsda.unwrap_or_default()))
    }
}
