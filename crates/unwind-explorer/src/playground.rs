//! What the playground needs from a program: its sections' addresses, and a function as text.

use unwind_core::code::{Line, Listing, Spelling};
use unwind_isa::Target;
use unwind_isa::code::Syntax;
use unwind_protocol::explore::Subject;
use unwind_protocol::playground::{Code, CodeLine, Destination};
use unwind_protocol::{Address, Style, Token};

use crate::binary::Binary;
use crate::error::{Error, NotTranscribed};

const MOST_INSTRUCTIONS: usize = 50_000;

impl Binary {
    pub fn section_addresses(&self) -> Vec<Address> {
        self.program.image.sections().iter().map(|section| section.address).collect()
    }

    /// A function's instructions, with the directives that give its entry.
    pub fn list_code(&self, subject: Subject, att_syntax: bool) -> Result<Code, Error> {
        let (program, image) = (&self.program, &self.program.image);
        let target =
            image.target.name().filter(|&name| Target::from(name).endian == image.target.endian);
        let target = target.ok_or_else(|| NotTranscribed::NoAssembler(image.target.title()))?;
        let entry = subject.entry.and_then(|entry| program.entry(entry));
        let directives = entry.map(|(table, id)| table.directives(id)).unwrap_or_default();
        let listing =
            Listing::new(image, subject.start..subject.end, directives.iter().map(|&(at, _)| at));
        let listing = listing.map_err(NotTranscribed::from)?;
        if let Some(why) = &listing.shortfall {
            return Err(NotTranscribed::from(why.clone()).into());
        }
        if listing.len() > MOST_INSTRUCTIONS {
            return Err(NotTranscribed::TooLong(MOST_INSTRUCTIONS).into());
        }
        let syntax = if att_syntax { Syntax::Att } else { Syntax::Intel };
        let lines = listing.lines(image, 0..listing.len(), Spelling { syntax, demangle: false });
        Ok(Code {
            target,
            name: program.describe(subject.start),
            att_syntax,
            is_thumb: image.is_thumb(subject.start) == Some(true)
                || image.target.arch.has_thumb
                    && lines.iter().any(|line| !line.is_data && line.bytes.len() == 2),
            lines: lines.into_iter().map(|line| code_line(line, subject, &listing)).collect(),
            directives: directives
                .into_iter()
                .map(|(at, it)| {
                    (at.0.saturating_sub(subject.start.0), format!("{:#}", it.text(image.target)))
                })
                .collect(),
        })
    }
}

fn code_line(line: Line, subject: Subject, listing: &Listing) -> CodeLine {
    let spell =
        |tokens: &[Token]| tokens.iter().map(|token| token.text.as_str()).collect::<String>();
    let remark = line.text.0.iter().position(|token| token.style == Style::Dim);
    let tokens = &line.text.0[..remark.unwrap_or(line.text.0.len())];
    let text = spell(tokens);
    let Some(address) = line.flow.destination() else {
        let refers_outside = tokens.iter().any(|token| matches!(token.style, Style::Link(_)));
        return CodeLine { bytes: line.bytes, text, destination: None, refers_outside };
    };
    let (before, name) = text.split_at(text.rfind([' ', ',']).map_or(0, |at| at + 1));
    let is_inside =
        listing.index_at(address).is_some_and(|index| listing.address(index) == address);
    let destination = if is_inside {
        Destination::Inside(address - subject.start)
    } else {
        Destination::Named(name.to_owned())
    };
    CodeLine {
        bytes: line.bytes,
        text: before.to_owned(),
        destination: Some(destination),
        refers_outside: false,
    }
}
