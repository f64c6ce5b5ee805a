//! Writes a function of a file as source that assembles to the same addresses.
//!
//! A disassembler's text does not always assemble back: it may hide a prefix, or name a longer
//! encoding than an assembler would choose. So the source is assembled, and each line that comes
//! out differently is given as bytes, with its text as a comment.

use std::collections::BTreeSet;
use std::fmt::Write;

use object::{Object, ObjectSection};
use unwind_isa::Target;
use unwind_protocol::playground::{Code, CodeLine, Destination, Source, StatementKind};
use unwind_protocol::printable;

use crate::assembler::assemble;
use crate::cpu;
use crate::syntax::is_name_char;

/// Giving one branch as bytes can change the reach of another.
const ROUNDS: usize = 6;

pub fn transcribe(code: &Code) -> Source {
    let mut as_bytes = vec![false; code.lines.len()];
    for _ in 0..ROUNDS {
        let (text, line_numbers) = write(code, &as_bytes);
        let faulty = faulty_lines(code, &text, &line_numbers);
        let new: Vec<_> = faulty.into_iter().filter(|&index| !as_bytes[index]).collect();
        if new.is_empty() {
            return Source { target: code.target, text };
        }
        // Branches may be right once the lines between them are.
        let is_branch =
            |index: usize| matches!(code.lines[index].destination, Some(Destination::Inside(_)));
        let only_branches = new.iter().all(|&index| is_branch(index));
        new.into_iter()
            .filter(|&index| only_branches || !is_branch(index))
            .for_each(|index| as_bytes[index] = true);
    }
    Source { target: code.target, text: write(code, &vec![true; code.lines.len()]).0 }
}

fn faulty_lines(code: &Code, text: &str, line_numbers: &[u32]) -> Vec<usize> {
    let assembled = assemble(text, code.target);
    let index_of = |line| line_numbers.binary_search(&line).ok();
    let Some(elf) = &assembled.elf else {
        return assembled
            .diagnostics
            .iter()
            .filter_map(|diagnostic| index_of(diagnostic.line))
            .collect();
    };
    let file = object::File::parse(&elf[..]).ok();
    let bytes = file
        .as_ref()
        .and_then(|file| file.section_by_name(".text")?.data().ok())
        .unwrap_or_default();
    let mut is_right = vec![false; code.lines.len()];
    for placement in assembled.placements.iter().filter(|it| it.kind == StatementKind::Instruction)
    {
        let Some(index) = index_of(placement.line) else { continue };
        let line = &code.lines[index];
        let made = bytes
            .get(placement.offset as usize..(placement.offset + placement.size) as usize)
            .unwrap_or_default();
        let may_differ = line.destination.is_some() || line.refers_outside;
        is_right[index] = made == line.bytes || may_differ && made.len() == line.bytes.len();
    }
    (0..is_right.len()).filter(|&index| !is_right[index]).collect()
}

/// The source, and the number that each of the code's lines has in it.
fn write(code: &Code, as_bytes: &[bool]) -> (String, Vec<u32>) {
    let (name, target) = (symbol(&code.name), code.target.into());
    let preamble = (cpu::of(target).dialect.preamble)(target, code.is_thumb, code.att_syntax);
    let mut lines: Vec<String> = preamble.iter().map(|line| format!("\t{line}")).collect();
    lines.extend([format!("\t.type {name}, %function"), format!("{name}:")]);
    let labels: BTreeSet<u64> = (code.lines.iter())
        .filter_map(|line| match line.destination {
            Some(Destination::Inside(offset)) => Some(offset),
            _ => None,
        })
        .collect();
    let mut directives = code.directives.iter().peekable();
    let (mut offset, mut numbers) = (0, Vec::new());
    for (line, &as_bytes) in code.lines.iter().zip(as_bytes) {
        lines.extend(labels.contains(&offset).then(|| format!(".L{offset:x}:")));
        while let Some((_, directive)) = directives.next_if(|(at, _)| *at <= offset) {
            lines.push(format!("\t{directive}"));
        }
        lines.push(format!("\t{}", if as_bytes { raw(line, code) } else { spelled(line) }));
        numbers.push(lines.len() as u32);
        offset += line.bytes.len() as u64;
    }
    lines.extend(directives.map(|(_, directive)| format!("\t{directive}")));
    lines.push(format!("\t.size {name}, . - {name}\n"));
    (lines.join("\n"), numbers)
}

/// A name from a file may hold anything, but must stay one name.
fn symbol(name: &str) -> String {
    let name = name.strip_suffix("@plt").unwrap_or(name);
    let safe: String =
        name.chars().map(|c| if is_name_char(c) && c.is_ascii() { c } else { '_' }).collect();
    if safe.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        safe
    } else {
        format!("_{safe}")
    }
}

fn spelled(line: &CodeLine) -> String {
    let text = printable(&line.text).replace([';', '"', '\''], "_").replace("/*", "_");
    match &line.destination {
        Some(Destination::Inside(offset)) => format!("{text}.L{offset:x}"),
        Some(Destination::Named(name)) => format!("{text}{}", symbol(name)),
        None => text,
    }
}

fn raw(line: &CodeLine, code: &Code) -> String {
    let (target, comment) = (Target::from(code.target), code.target.comment_mark());
    let (directive, width) = (cpu::of(target).dialect.raw_instruction)(&line.bytes, code.is_thumb)
        .unwrap_or((".byte", 1));
    let mut text = directive.to_owned();
    for (index, word) in line.bytes.chunks(width).enumerate() {
        let separator = if index == 0 { " " } else { ", " };
        write!(text, "{separator}{:#0digits$x}", target.endian.read(word), digits = 2 + 2 * width)
            .ok();
    }
    format!("{text}  {comment} {}", spelled(line))
}
