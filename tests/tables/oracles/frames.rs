//! Reads `readelf -wF`.
//!
//! It heads its columns with register names. Their numbers come from the `r6 (rbp)` pairs of
//! `readelf -wf`, which must be somewhere in the same text.

use std::collections::HashMap;
use std::path::Path;

use unwind_test_support::{Binutils, Run};

use super::{base_and_offset, field, hex};
use crate::model::{Cfa, Entry, Row, Rule};

/// readelf prints `u` both for undefined and for no rule, and does not show signing.
pub fn blur(row: &mut Row) {
    row.registers.retain(|_, rule| *rule != Rule::Undefined);
    row.signed = false;
}

pub fn live(file: &Path) -> Vec<Entry> {
    let dump = |option| Binutils::V2_46.tool("readelf").args([option, "-wN"]).arg(file).succeed();
    parse_with(&dump("-wF").stdout, register_numbers(&dump("-wf").stdout))
}

pub fn parse(text: &str) -> Vec<Entry> {
    parse_with(text, register_numbers(text))
}

pub fn register_numbers(text: &str) -> HashMap<&str, u16> {
    let pairs = text.match_indices(" (").filter_map(|(index, _)| {
        let before = text[..index].rsplit([' ', '\n']).next()?;
        let name = text[index + 2..].split(')').next()?;
        Some((name, before.strip_prefix('r')?.parse().ok()?))
    });
    pairs.collect()
}

fn parse_with(text: &str, numbers: HashMap<&str, u16>) -> Vec<Entry> {
    let mut format = "";
    let mut cies: HashMap<u64, Entry> = HashMap::new();
    let mut fdes = Vec::new();
    for block in text.split("\n\n").map(str::trim_start) {
        let head = block.lines().next().unwrap_or_default();
        if let Some(section) = field(block, "Contents of the .") {
            format = section;
        } else if head.contains(" CIE") {
            let return_address = field(head, "ra=").unwrap().parse().unwrap();
            let rows = Columns { numbers: &numbers, return_address }.rows(block);
            cies.insert(hex(&head[..8]), Entry { return_address, rows, ..Entry::default() });
        } else if let Some(cie) = field(head, " FDE cie=") {
            fdes.push(Entry { format: format.into(), ..fde(block, &cies[&hex(cie)], &numbers) });
        }
    }
    fdes
}

fn fde(block: &str, cie: &Entry, numbers: &HashMap<&str, u16>) -> Entry {
    let range = field(block.lines().next().unwrap(), "pc=").unwrap();
    let (start, end) = range.split_once("..").map(|(start, end)| (hex(start), hex(end))).unwrap();
    let return_address = cie.return_address;
    let mut rows = Columns { numbers, return_address }.rows(block);
    // An FDE with no instructions is printed with no rows, and has its CIE's.
    if rows.is_empty() {
        rows.push(Row { start, ..cie.rows.last().cloned().unwrap_or_default() });
    }
    Entry { start, end, return_address, rows, ..Entry::default() }
}

struct Columns<'a> {
    numbers: &'a HashMap<&'a str, u16>,
    return_address: u16,
}

impl Columns<'_> {
    fn rows(&self, block: &str) -> Vec<Row> {
        let mut lines = block.lines().skip(1);
        let names: Vec<&str> =
            lines.next().unwrap_or_default().split_whitespace().skip(2).collect();
        // Ambiguous on RISC-V, which has a register of that name, if the CIE names another column.
        let column =
            |name: &&str| if *name == "ra" { self.return_address } else { self.number(name) };
        let columns: Vec<u16> = names.iter().map(column).collect();
        lines.map(|line| self.row(line, &columns)).collect()
    }

    fn row(&self, line: &str, columns: &[u16]) -> Row {
        let mut cells = line.split_whitespace().filter(|cell| !cell.starts_with('('));
        let start = hex(cells.next().unwrap());
        let cfa = match cells.next().unwrap() {
            "exp" => Cfa::Expression,
            cell => {
                let (base, offset) = base_and_offset(cell);
                Cfa::Register { register: self.number(base), offset }
            }
        };
        let registers = columns.iter().copied().zip(cells.map(|cell| self.rule(cell))).collect();
        Row { start, cfa, registers, ..Row::default() }
    }

    fn rule(&self, cell: &str) -> Rule {
        match cell {
            "u" => Rule::Undefined,
            "s" => Rule::SameValue,
            "exp" => Rule::Expression,
            "vexp" => Rule::ValExpression,
            _ if cell.starts_with('c') => Rule::Offset { offset: base_and_offset(cell).1 },
            _ if cell.starts_with('v') => Rule::ValOffset { offset: base_and_offset(cell).1 },
            _ => Rule::Register { source: cell[1..].parse().unwrap() },
        }
    }

    fn number(&self, name: &str) -> u16 {
        let numbered = || name.strip_prefix('r')?.parse().ok();
        let number = self.numbers.get(name).copied().or_else(numbered);
        number.unwrap_or_else(|| panic!("readelf gave no number for {name}"))
    }
}
