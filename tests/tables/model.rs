//! Entries and rows as `--json` gives them, and their comparison with an oracle's.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer};
pub use unwind_test_support::check_each;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(tag = "rule", rename_all = "snake_case")]
pub enum Cfa {
    #[default]
    Undefined,
    Register {
        register: u16,
        offset: i64,
    },
    Expression,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(tag = "rule", rename_all = "snake_case")]
pub enum Rule {
    Undefined,
    SameValue,
    Offset { offset: i64 },
    ValOffset { offset: i64 },
    Register { source: u16 },
    Expression,
    ValExpression,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Row {
    #[serde(deserialize_with = "hex")]
    pub start: u64,
    /// Oracles leave this 0: their rows end where the next begins.
    #[serde(deserialize_with = "hex")]
    pub end: u64,
    pub cfa: Cfa,
    #[serde(deserialize_with = "by_number")]
    pub registers: BTreeMap<u16, Rule>,
    #[serde(default)]
    pub signed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Entry {
    pub format: String,
    #[serde(deserialize_with = "hex")]
    pub start: u64,
    #[serde(deserialize_with = "hex")]
    pub end: u64,
    pub return_address: u16,
    pub repeat: Option<u64>,
    pub rows: Vec<Row>,
    pub name: Option<String>,
    pub section: Option<String>,
}

fn hex<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    serde_json::Value::deserialize(input).map(|value| unwind_test_support::hex(&value))
}

fn by_number<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<u16, Rule>, D::Error> {
    #[derive(Deserialize)]
    struct Listed {
        register: u16,
        #[serde(flatten)]
        rule: Rule,
    }
    let listed = Vec::<Listed>::deserialize(input)?;
    let rules: BTreeMap<_, _> = listed.iter().map(|one| (one.register, one.rule)).collect();
    assert_eq!(rules.len(), listed.len(), "a row lists a register twice");
    Ok(rules)
}

/// The rules in readelf's notation, with DWARF numbers: `r7+16 r6=c-16 r16=c-8`.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.cfa {
            Cfa::Undefined => write!(f, "u")?,
            Cfa::Register { register, offset } => write!(f, "r{register}{offset:+}")?,
            Cfa::Expression => write!(f, "exp")?,
        }
        for (register, rule) in &self.registers {
            write!(f, " r{register}=")?;
            match rule {
                Rule::Undefined => write!(f, "u")?,
                Rule::SameValue => write!(f, "s")?,
                Rule::Offset { offset } => write!(f, "c{offset:+}")?,
                Rule::ValOffset { offset } => write!(f, "v{offset:+}")?,
                Rule::Register { source } => write!(f, "r{source}")?,
                Rule::Expression => write!(f, "exp")?,
                Rule::ValExpression => write!(f, "vexp")?,
            }
        }
        f.write_str(if self.signed { " signed" } else { "" })
    }
}

impl Entry {
    /// Where the last row ends. A PC-mask entry's rows describe only its first block.
    pub fn rows_end(&self) -> u64 {
        self.repeat.map_or(self.end, |block| self.end.min(self.start + block))
    }

    /// Each row as `+offset rules`.
    pub fn listing(&self) -> Vec<String> {
        let line = |row: &Row| format!("+{} {row}", row.start - self.start);
        self.canonical(&|_| {}).rows.iter().map(line).collect()
    }

    /// Only what every reader agrees on: no names, no empty rows, and no row that changes nothing.
    fn canonical(&self, blur: &dyn Fn(&mut Row)) -> Self {
        let mut rows: Vec<Row> = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            let next = self.rows.get(index + 1).map_or(u64::MAX, |next| next.start);
            let mut row = Row { end: 0, ..row.clone() };
            blur(&mut row);
            let repeats = rows.last().is_some_and(|last| {
                (last.cfa, &last.registers, last.signed) == (row.cfa, &row.registers, row.signed)
            });
            if row.start < next.min(self.rows_end()) && !repeats {
                rows.push(row);
            }
        }
        Self { rows, name: None, section: None, format: self.format.clone(), ..*self }
    }

    fn describe(&self) -> String {
        let Self { format, start, end, return_address, repeat, .. } = self;
        let head = format!("{format} {start:#x}..{end:#x} ra={return_address} repeat={repeat:?}");
        let rows = self.rows.iter().map(|row| format!("\n    {:#x} {row}", row.start));
        head + &rows.collect::<String>()
    }
}

/// Requires the same entries with the same rows, in any order, once `blur` has removed from
/// each row what the oracle cannot tell.
pub fn compare(ours: &[Entry], oracle: &[Entry], blur: &dyn Fn(&mut Row)) -> Result<(), String> {
    if oracle.is_empty() {
        return Err("the oracle gave no entries".into());
    }
    let sorted = |entries: &[Entry]| {
        let mut entries: Vec<_> = entries.iter().map(|entry| entry.canonical(blur)).collect();
        entries.sort();
        entries
    };
    let (ours, oracle) = (sorted(ours), sorted(oracle));
    if ours == oracle {
        return Ok(());
    }
    let only_in = |these: &[Entry], those: &[Entry]| {
        let mut extra = these.iter().filter(|entry| those.binary_search(entry).is_err());
        let first = extra.next().map(Entry::describe);
        first.map_or("none".into(), |first| format!("{first}\n    and {} more", extra.count()))
    };
    Err(format!(
        "{} entries against the oracle's {}\n  only ours: {}\n  only the oracle's: {}",
        ours.len(),
        oracle.len(),
        only_in(&ours, &oracle),
        only_in(&oracle, &ours)
    ))
}

pub fn equal<T: PartialEq + fmt::Debug>(ours: T, expected: T) -> Result<(), String> {
    if ours == expected {
        return Ok(());
    }
    Err(format!("\n  ours:     {ours:?}\n  expected: {expected:?}"))
}

#[test]
fn the_comparison_sees_each_kind_of_difference() {
    let cfa = |offset| Cfa::Register { register: 7, offset };
    let row = |start, offset| Row { start, cfa: cfa(offset), ..Row::default() };
    let entry = Entry { end: 8, rows: vec![row(0, 8), row(4, 16)], ..Entry::default() };
    let compare_after = |change: &dyn Fn(&mut Entry)| {
        let mut changed = entry.clone();
        change(&mut changed);
        compare(&[changed], std::slice::from_ref(&entry), &|_| {})
    };
    assert!(compare_after(&|entry| entry.rows.push(row(6, 16))).is_ok());
    assert!(compare_after(&|entry| entry.rows.push(row(6, 24))).is_err());
    assert!(compare_after(&|entry| entry.rows[1].start = 5).is_err());
    assert!(compare_after(&|entry| entry.rows[1].signed = true).is_err());
    assert!(
        compare_after(&|entry| entry.rows[0].registers = [(3, Rule::SameValue)].into()).is_err()
    );
    assert!(compare_after(&|entry| entry.end = 9).is_err());
    assert!(compare(&[], &[], &|_| {}).is_err());
}
