//! Reads `readelf -u`, and runs the opcodes that it decoded to get each entry's row.

use super::hex;
use crate::model::{Cfa, Entry, Row, Rule};

const SP: u16 = 13;
const LR: u16 = 14;
const PC: u16 = 15;

/// One entry for each of readelf's. It prints no ends, so each entry is given one byte.
pub fn parse(text: &str) -> Vec<Entry> {
    let blocks = text.split("\n\n").map(str::trim).filter(|block| block.starts_with("0x"));
    blocks.map(entry).collect()
}

/// The starts of the entries whose opcodes readelf leaves out, because it cannot name their
/// personality routine.
pub fn undecoded(text: &str) -> Vec<u64> {
    let is_undecoded = |block: &&str| block.contains("Personality") && !block.contains("\n  0x");
    text.split("\n\n").map(str::trim).filter(is_undecoded).map(|block| entry(block).start).collect()
}

fn entry(block: &str) -> Entry {
    let start = hex(block.split([' ', ':']).next().unwrap()) & !1;
    let mut machine = Machine { base: SP, ..Machine::default() };
    let mut opcodes = block.lines().filter_map(|line| line.strip_prefix("  0x"));
    let unwinds = !block.contains("[cantunwind]") && opcodes.all(|line| machine.run(line));
    let row = if unwinds { machine.row() } else { Row::default() };
    // A spare or reserved opcode is damage, which leaves no row.
    let is_damaged = !unwinds && !block.contains("[cantunwind]") && !block.contains("Refuse");
    Entry {
        format: "ehabi".into(),
        start,
        end: start + 1,
        return_address: if row.registers.contains_key(&PC) { PC } else { LR },
        rows: if is_damaged { Vec::new() } else { vec![Row { start, ..row }] },
        ..Entry::default()
    }
}

/// The virtual stack pointer is `base + offset`; `saved` holds offsets from the same base.
#[derive(Default)]
struct Machine {
    base: u16,
    offset: i64,
    saved: Vec<(u16, i64)>,
    finished: bool,
}

impl Machine {
    /// Runs one opcode's line. False if the entry refuses to unwind.
    fn run(&mut self, line: &str) -> bool {
        let opcode = hex(&line[..2]);
        let after = |key: &str| line.split_once(key).map(|(_, rest)| rest.trim_end_matches('}'));
        if self.finished || line.ends_with("finish") {
            self.finished = true;
        } else if let Some(step) = after("vsp = vsp ") {
            self.offset += step.replace(' ', "").parse::<i64>().unwrap();
        } else if let Some(register) = after("vsp = r") {
            assert!(self.saved.is_empty(), "a pop before a change of base is not modelled");
            (self.base, self.offset) = (register.parse().unwrap(), 0);
        } else if let Some(list) = after("pop {") {
            list.split(", ").for_each(|registers| self.pop(registers));
            let is_fstmx = matches!(opcode, 0xb3 | 0xb8..=0xbf);
            self.offset += if is_fstmx { 4 } else { 0 };
        } else {
            return line.contains("vsp as modifier");
        }
        true
    }

    fn pop(&mut self, registers: &str) {
        let (first, last) = registers.split_once('-').unwrap_or((registers, registers));
        let (first, size) = number_and_size(first);
        for register in first..=number_and_size(last).0 {
            self.saved.push((register, self.offset));
            self.offset += size;
        }
    }

    fn row(&self) -> Row {
        let pops_sp = self.saved.iter().any(|&(register, _)| register == SP);
        let mut row = Row::default();
        if pops_sp {
            row.cfa = Cfa::Expression;
            row.registers.extend(self.saved.iter().map(|&(number, _)| (number, Rule::Expression)));
        } else {
            row.cfa = Cfa::Register { register: self.base, offset: self.offset };
            let rule = |slot| Rule::Offset { offset: slot - self.offset };
            row.registers.extend(self.saved.iter().map(|&(number, slot)| (number, rule(slot))));
        }
        row
    }
}

/// From "DWARF for the Arm Architecture".
fn number_and_size(name: &str) -> (u16, i64) {
    let (bank, index) =
        name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    let (first, size) = match bank {
        "r" => (0, 4),
        "wCGR" => (104, 4),
        "wR" => (112, 8),
        "D" => (256, 8),
        "ra_auth_code" => return (143, 4),
        _ => panic!("unknown register {name}"),
    };
    (first + index.parse::<u16>().unwrap(), size)
}
