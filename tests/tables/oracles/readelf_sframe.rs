//! Reads `readelf --sframe`.

use super::{base_and_offset, field, hex};
use crate::model::{Cfa, Entry, Row, Rule};

/// The DWARF numbers of the three registers that SFrame tracks.
#[derive(Clone, Copy)]
pub struct Abi {
    pub sp: u16,
    pub fp: u16,
    pub ra: u16,
    fixed_ra_offset: Option<i64>,
}

pub const AMD64: Abi = Abi { sp: 7, fp: 6, ra: 16, fixed_ra_offset: Some(-8) };
pub const AARCH64: Abi = Abi { sp: 31, fp: 29, ra: 30, fixed_ra_offset: None };
pub const S390X: Abi = Abi { sp: 15, fp: 11, ra: 14, fixed_ra_offset: None };

/// readelf does not print the block size. The only PC-mask FDEs are x86-64's PLTs.
const PLT_ENTRY_SIZE: u64 = 16;

pub fn parse(text: &str, abi: Abi) -> Vec<Entry> {
    text.split("func idx ").skip(1).map(|block| abi.entry(block)).collect()
}

impl Abi {
    fn entry(self, block: &str) -> Entry {
        let start = hex(field(block, "pc = ").unwrap());
        let size: u64 = field(block, "size = ").unwrap().parse().unwrap();
        let is_mask = block.contains("STARTPC[m]");
        let lines = block.trim_end().lines().skip(2);
        Entry {
            format: "sframe".into(),
            start,
            end: start + size,
            return_address: self.ra,
            repeat: is_mask.then_some(PLT_ENTRY_SIZE),
            rows: lines.map(|line| self.row(line, if is_mask { start } else { 0 })).collect(),
            ..Entry::default()
        }
    }

    fn row(self, line: &str, origin: u64) -> Row {
        let cells: Vec<&str> = line.split_whitespace().collect();
        let mut row = Row { start: origin + hex(cells[0]), ..Row::default() };
        let &[_, cfa, fp, ra] = cells.as_slice() else {
            assert!(line.ends_with("RA undefined"), "{line}");
            row.registers.insert(self.ra, Rule::Undefined);
            return row;
        };
        row.cfa = self.cfa(cfa);
        row.signed = ra.ends_with("[s]");
        let fixed = self.fixed_ra_offset.map(|offset| Rule::Offset { offset });
        let ra_rule = self.rule(ra.trim_end_matches("[s]")).or(fixed);
        row.registers.extend(self.rule(fp).map(|rule| (self.fp, rule)));
        row.registers.extend(ra_rule.map(|rule| (self.ra, rule)));
        row
    }

    fn cfa(self, cell: &str) -> Cfa {
        if cell.starts_with('(') {
            return Cfa::Expression;
        }
        let (base, offset) = base_and_offset(cell);
        Cfa::Register { register: self.number(base), offset }
    }

    fn rule(self, cell: &str) -> Option<Rule> {
        match cell {
            "u" | "U" | "f" => None,
            _ if cell.starts_with('(') => Some(Rule::Expression),
            _ if cell.starts_with('c') => Some(Rule::Offset { offset: base_and_offset(cell).1 }),
            _ => Some(Rule::Register { source: self.number(cell.trim_end_matches("+0")) }),
        }
    }

    fn number(self, name: &str) -> u16 {
        match name {
            "sp" => self.sp,
            "fp" => self.fp,
            _ => name[1..].parse().unwrap(),
        }
    }
}
