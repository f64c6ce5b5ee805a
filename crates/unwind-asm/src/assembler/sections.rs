//! The directives that choose a section, and those that pad one.

use super::Assembler;

use crate::error::{Problem, Result};
use crate::object::{Filler, Section, Stream, Tail};
use crate::syntax::{operands, unquote};

impl Assembler {
    /// `None` if `name` is not one of them.
    pub(super) fn section_directive(&mut self, name: &str, rest: &str) -> Option<Result<()>> {
        let align_takes_bytes = self.context.object.dialect.align_takes_bytes;
        Some(match name {
            ".text" | ".data" | ".bss" => self.enter(name, "", None, rest),
            ".section" => self.section(rest),
            ".pushsection" => {
                self.pushed_streams.push((self.context.object.stream, self.previous_stream));
                self.section(rest)
            }
            ".popsection" => match self.pushed_streams.pop() {
                Some(streams) => {
                    (self.context.object.stream, self.previous_stream) = streams;
                    Ok(())
                }
                None => Err(Problem::NotOpened(name.to_owned(), ".pushsection")),
            },
            ".previous" => {
                self.switch_to(self.previous_stream);
                Ok(())
            }
            ".subsection" => {
                let section = self.object().stream.0;
                self.context.constant(rest).map(|number| self.switch_to((section, number)))
            }
            ".align" => self.align(rest, align_takes_bytes),
            ".p2align" | ".p2alignw" | ".p2alignl" => self.align(rest, false),
            ".balign" | ".balignw" | ".balignl" => self.align(rest, true),
            ".even" => self.align("2", true),
            ".org" => self.org(rest),
            _ => return None,
        })
    }

    fn switch_to(&mut self, stream: Stream) {
        self.previous_stream = std::mem::replace(&mut self.object().stream, stream);
    }

    fn section(&mut self, rest: &str) -> Result<()> {
        let (name, subsection, details) = match &operands(rest)[..] {
            [] => return Err(Problem::expected("a section name", "")),
            [name, number, more @ ..] if number.parse::<u32>().is_ok() => {
                (*name, *number, more.to_vec())
            }
            [name, more @ ..] => (*name, "", more.to_vec()),
        };
        let letters = details.first().map(|letters| unquote(letters));
        let is_one_of_several =
            letters.is_some_and(|l| l.contains('G')) || details.contains(&"unique");
        let group = if is_one_of_several {
            details.get(2..).unwrap_or(&[]).join(",")
        } else {
            String::new()
        };
        self.enter(unquote(name), &group, letters, subsection)
    }

    fn enter(
        &mut self,
        name: &str,
        group: &str,
        letters: Option<&str>,
        subsection: &str,
    ) -> Result<()> {
        let flag = |letter| match letter {
            'a' => Section::ALLOC,
            'w' => Section::WRITE,
            'x' => Section::CODE,
            _ => 0,
        };
        let given = letters.unwrap_or("").chars().fold(0, |flags, letter| flags | flag(letter));
        let section = self.object().section_named(name, group, given | usual_flags(name));
        let number = if subsection.is_empty() { 0 } else { self.context.constant(subsection)? };
        self.switch_to((section, number));
        Ok(())
    }

    fn align(&mut self, rest: &str, takes_bytes: bool) -> Result<()> {
        let operands = operands(rest);
        let mut optional = |index: usize| {
            let text = operands.get(index).filter(|text| !text.is_empty());
            text.map(|text| self.context.constant(text)).transpose()
        };
        let (amount, byte, most) = (optional(0)?, optional(1)?, optional(2)?);

        let boundary = match amount.unwrap_or(self.context.object.dialect.usual_alignment) {
            0 => 1,
            bytes @ 1..=0x4000_0000 if takes_bytes && bytes.count_ones() == 1 => bytes as u64,
            power @ 1..=30 if !takes_bytes => 1 << power,
            _ => {
                let rule = "an alignment is a power of 2, up to 2^30";
                return Err(Problem::OutOfRange(
                    operands.first().copied().unwrap_or("").to_owned(),
                    rule,
                ));
            }
        };
        let filler = byte.map_or_else(|| self.context.filler(), |byte| Filler::Byte(byte as u8));
        let most = most.filter(|&most| most > 0).map_or(u64::MAX, |most| most as u64);
        self.context.align(boundary, most, filler)
    }

    pub(super) fn org(&mut self, rest: &str) -> Result<()> {
        let (offset, byte) = self.amount_and_byte(rest)?;
        self.object().append_tail(Tail::Until { offset, byte });
        Ok(())
    }
}

fn usual_flags(name: &str) -> u64 {
    match name.split('.').nth(1).unwrap_or("") {
        "text" | "init" | "fini" => Section::ALLOC | Section::CODE,
        "data" | "bss" | "tdata" | "tbss" | "toc" | "opd" => Section::ALLOC | Section::WRITE,
        "rodata" | "eh_frame" | "gcc_except_table" => Section::ALLOC,
        _ => 0,
    }
}
