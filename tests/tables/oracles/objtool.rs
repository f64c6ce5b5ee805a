//! Reads `objtool --dump=orc`, of Linux 6.1 and of 6.12.

use std::collections::BTreeMap;

use super::{base_and_offset, field, hex};
use crate::model::{Cfa, Row, Rule};

pub const RBP: u16 = 6;
pub const RIP: u16 = 16;
/// Where `struct pt_regs` holds them.
const RBP_IN_REGS: i64 = 32;
const RIP_IN_REGS: i64 = 128;

/// A section, which is empty in a linked file, and an address in it.
pub type Place = (String, u64);

/// The row that starts at each place; `None` where an entry only closes a range.
pub fn parse(text: &str) -> BTreeMap<Place, Option<Row>> {
    let mut rows = BTreeMap::new();
    for line in text.lines() {
        let (place, rest) = line.split_once(':').unwrap();
        let (section, address) = place.rsplit_once('+').unwrap_or(("", place));
        let slot: &mut Option<Row> = rows.entry((section.to_owned(), hex(address))).or_default();
        // At one address, a real entry beats one that closes the range before it.
        *slot = row(rest).or(slot.take());
    }
    rows
}

fn row(entry: &str) -> Option<Row> {
    let mut row = Row::default();
    if entry.contains("type:end") || entry.contains("sp:(und)") && entry.contains("end:1") {
        row.registers.insert(RIP, Rule::Undefined);
        return Some(row);
    }
    row.cfa = match field(entry, " sp:").unwrap() {
        "(und)" => return None,
        load if load.starts_with('(') => Cfa::Expression,
        sum => {
            let (base, offset) = base_and_offset(sum);
            Cfa::Register { register: number(base), offset }
        }
    };
    let (rip, rbp) = match field(entry, "type:").unwrap() {
        "(und)" => return None,
        "call" => (-8, None),
        _ if entry.contains("(partial)") => (0, None),
        _ => (RIP_IN_REGS, Some(Rule::Offset { offset: RBP_IN_REGS })),
    };
    let rbp = match field(entry, " bp:").unwrap() {
        "(und)" => rbp,
        slot if slot.starts_with("prevsp") => {
            Some(Rule::Offset { offset: base_and_offset(slot).1 })
        }
        _ => Some(Rule::Expression),
    };
    row.registers.insert(RIP, Rule::Offset { offset: rip });
    row.registers.extend(rbp.map(|rule| (RBP, rule)));
    Some(row)
}

fn number(name: &str) -> u16 {
    match name {
        "dx" => 1,
        "di" => 5,
        "bp" => RBP,
        "sp" => 7,
        _ => name[1..].parse().unwrap(),
    }
}
