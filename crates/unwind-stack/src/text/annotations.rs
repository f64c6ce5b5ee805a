//! The symbol names that debuggers print beside addresses.
//!
//! C++ names hold `<`, `>`, `+` and spaces of their own, so an annotation ends only where what
//! follows could be the rest of the line.

use super::clean::Line;
use crate::capture::Annotation;
use crate::hex::{after_prefix, parse_prefixed};

/// Splits a line into stretches of plain text, each with the `<annotation>` that follows it.
fn stretches(mut rest: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let split = rest.split_once(" <").and_then(|(before, inside)| {
            let mut closers = inside.match_indices('>').map(|(at, _)| at);
            let end = closers.find(|&at| could_follow(&inside[at + 1..]))?;
            Some((before, Some(&inside[..end]), &inside[end + 1..]))
        });
        let (before, annotation, after) = split.unwrap_or((rest, None, ""));
        rest = after;
        Some((before, annotation))
    })
}

fn could_follow(rest: &str) -> bool {
    matches!(rest, "" | ":")
        || rest.starts_with(": ")
        || rest.strip_prefix(' ').and_then(after_prefix).is_some()
        || rest.starts_with(" Cannot")
}

pub(super) fn without_annotations(text: &str) -> String {
    stretches(text).map(|(plain, _)| plain).collect()
}

pub(super) fn in_line(line: &Line) -> Vec<Annotation> {
    let annotation = |address, (symbol, offset): (&str, _)| Annotation {
        address,
        symbol: symbol.to_owned(),
        offset,
        line: line.number,
    };
    let gdb = stretches(&line.text).filter_map(|(before, inside)| {
        let address = parse_prefixed(before.rsplit([' ', '=']).next()?)?;
        Some(annotation(address, symbol_and_offset(inside?, "+")))
    });
    let other = lldb(&line.text).or_else(|| backtrace(&line.text));
    let all = gdb.chain(other.map(|(address, name)| annotation(address, name)));
    all.filter(|annotation| !annotation.symbol.is_empty()).collect()
}

type Name<'a> = (&'a str, Option<u64>);

fn symbol_and_offset<'a>(text: &'a str, plus: &str) -> Name<'a> {
    let split = text.rsplit_once(plus).and_then(|(symbol, offset)| {
        Some((symbol, parse_prefixed(offset).or_else(|| offset.parse().ok())?))
    });
    split.map_or((text, Some(0)), |(symbol, offset)| (symbol, Some(offset)))
}

/// ``rip = 0x0000555555555138 demo`main + 18 at demo.c:7:3``
fn lldb(text: &str) -> Option<(u64, Name<'_>)> {
    let (before, name) = text.split_once('`')?;
    let address = before.split(' ').rev().find_map(parse_prefixed)?;
    let name = name.split(" at ").next()?.split(" [inlined]").next()?;
    let (symbol, offset) = symbol_and_offset(name, " + ");
    // In a backtrace, lldb drops the offset when it has a source line.
    Some((address, (symbol, offset.filter(|&offset| offset != 0 || before.contains('=')))))
}

/// `#1 0x0000555555555138 in main () at demo.c:7`
fn backtrace(text: &str) -> Option<(u64, Name<'_>)> {
    let (before, after) = text.split_once(" in ")?;
    let address = parse_prefixed(before.rsplit(' ').next()?)?;
    Some((address, (after.split(" (").next()?, None)))
}
