//! What the playground needs from a program: its sections' addresses, and a function as text.

use unwind_core::{Mapping, Program};
use unwind_isa::text::Syntax;
use unwind_protocol::explore::Subject;
use unwind_protocol::message::Problem;
use unwind_protocol::playground::{Code, CodeLine, Destination, Request, Response};
use unwind_protocol::{Style, Token};

use crate::code::{Line, Listing, Wording};
use crate::session::Session;

const MOST_INSTRUCTIONS: usize = 50_000;

pub(crate) fn answer(session: &Session, request: Request) -> Result<Response, Problem> {
    Ok(match request {
        Request::LocateSections(query) => {
            let program = session.program(query.program)?;
            Response::LocateSections(
                program.image.sections().iter().map(|section| section.address).collect(),
            )
        }
        Request::ListCode(query) => {
            let program = session.program(query.subject.program)?;
            Response::ListCode(list_code(&program, query.subject, query.att_syntax)?)
        }
    })
}

/// A function's instructions, with the directives that give its entry.
pub fn list_code(program: &Program, subject: Subject, att_syntax: bool) -> Result<Code, Problem> {
    let image = &program.image;
    let refuse =
        |why: String| Problem::error(format!("This cannot be opened in the playground: {why}."));
    let target = image
        .target
        .name()
        .filter(|&name| unwind_isa::Target::from(name).endian == image.target.endian);
    let target = target.ok_or_else(|| {
        refuse(format!("it has no assembler for this kind of {}", image.target.title()))
    })?;
    let entry = subject.entry.and_then(|entry| program.entry(entry));
    let directives = entry.map(|(table, id)| table.directives(id)).unwrap_or_default();
    let listing =
        Listing::new(image, subject.start..subject.end, directives.iter().map(|it| it.address));
    let listing = listing.map_err(|why| refuse(why.to_string()))?;
    if let Some(why) = &listing.shortfall {
        return Err(refuse(why.to_string()));
    }
    if listing.len() > MOST_INSTRUCTIONS {
        return Err(refuse(format!("it has more than {MOST_INSTRUCTIONS} instructions")));
    }
    let syntax = if att_syntax { Syntax::Att } else { Syntax::Intel };
    let lines = listing.lines(image, 0..listing.len(), Wording { syntax, demangle: false });
    let mapping = image.symbols.mappings().iter().rfind(|(address, _)| *address <= subject.start);
    let symbol = image.symbols.function_at(subject.start);
    Ok(Code {
        target,
        name: program.describe(subject.start),
        att_syntax,
        is_thumb: symbol.is_some_and(|(symbol, _)| symbol.thumb)
            || mapping.is_some_and(|(_, mapping)| *mapping == Mapping::Thumb)
            || target == unwind_protocol::TargetName::Arm
                && lines.iter().any(|line| !line.is_data && line.bytes.len() == 2),
        lines: lines.into_iter().map(|line| code_line(line, subject, &listing)).collect(),
        directives: directives
            .into_iter()
            .map(|it| (it.address.0.saturating_sub(subject.start.0), it.text))
            .collect(),
    })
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
