//! The stack's depth at each address of a function: the true one, and what each table implies.

use std::ops::Range;

use unwind_check::{Checker, Moment};
use unwind_core::code::Listing;
use unwind_core::{Cfa, Program, Row};
use unwind_isa::effects::Flow;
use unwind_protocol::Address;
use unwind_protocol::explore::Height;

/// A stretch of code with one height and one CFA rule.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub start: Address,
    pub end: Address,
    pub height: Height,
}

#[derive(Default)]
pub(super) struct Depths {
    /// With a new level wherever the first table's rule changes.
    pub actual: Vec<Level>,
    /// What each table's rules imply.
    pub implied: Vec<Vec<Level>>,
    /// Whether the first table ever implies another depth than the true one.
    pub is_misstated: bool,
    /// Why the heights are only the rules' offsets.
    pub fallback: Option<String>,
    /// Padding never runs. It is part of the level before it, or it would cut the chart to pieces.
    padding: Vec<Range<Address>>,
}

impl Depths {
    /// `tables` are the rows of each table on show.
    pub fn new(
        program: &Program,
        code: Range<Address>,
        listing: Option<&Listing>,
        tables: &[&[Row]],
    ) -> Self {
        let mut checker = Checker::new(program);
        let followed = match checker.follow(code) {
            Ok(followed) => followed,
            Err(why) => return Self::of_rules_alone(tables, why.to_string()),
        };
        let is_padding = |address| {
            let flow = listing.and_then(|it| it.flow(&program.image, it.index_at(address)?));
            flow == Some(Flow::Padding)
        };
        // An offset from any other register is no depth, and does not belong on this axis.
        let sp = program.image.target.abi().map(|abi| abi.stack_pointer);
        let unconfirmed = |rule: Option<&Cfa>| match rule {
            Some(&Cfa::Register { register, offset }) if Some(register) == sp => {
                Height::Offset(offset)
            }
            _ => Height::Unknown,
        };

        let mut depths = Self::default();
        let mut actual = Levels::default();
        let mut implied: Vec<Levels> = tables.iter().map(|_| Levels::default()).collect();
        for (instruction, moment) in followed.moments() {
            if moment.is_none() && is_padding(instruction.start) {
                implied.iter_mut().chain([&mut actual]).for_each(|it| it.stretch(&instruction));
                depths.padding.push(instruction);
                continue;
            }

            let rule_in = |rows| row_at(rows, instruction.start).map(|row| &row.cfa);
            let own = tables.first().and_then(|&rows| rule_in(rows));
            let depth = moment.map(Moment::depth);
            actual.add(&instruction, depth.unwrap_or(unconfirmed(own)), own);

            for (index, (levels, &rows)) in implied.iter_mut().zip(tables).enumerate() {
                let rule = rule_in(rows);
                let stated = moment.zip(rule).and_then(|(moment, rule)| moment.depth_by(rule));
                depths.is_misstated |= index == 0 && stated.is_some() && stated != depth;
                levels.add(&instruction, stated.unwrap_or(unconfirmed(rule)), rule);
            }
        }
        let implied = implied.into_iter().map(|it| it.levels).collect();
        Self { actual: actual.levels, implied, ..depths }
    }

    fn of_rules_alone(tables: &[&[Row]], why: String) -> Self {
        let offsets = |rows: &&[Row]| {
            let mut levels = Levels::default();
            for row in *rows {
                let height = match row.cfa {
                    Cfa::Register { offset, .. } => Height::Offset(offset),
                    _ => Height::Unknown,
                };
                levels.add(&(row.start..row.end), height, Some(&row.cfa));
            }
            levels.levels
        };
        let implied: Vec<_> = tables.iter().map(offsets).collect();
        let actual = implied.first().cloned().unwrap_or_default();
        Self { actual, implied, fallback: Some(why), ..Self::default() }
    }

    pub fn at(&self, pc: Address) -> Height {
        let padding = self.padding.get(self.padding.partition_point(|it| it.end <= pc));
        let level = self.actual.get(self.actual.partition_point(|it| it.end <= pc));
        let runs = padding.is_none_or(|padding| pc < padding.start);
        level.filter(|level| runs && level.start <= pc).map_or(Height::Unknown, |it| it.height)
    }
}

pub(super) fn row_at(rows: &[Row], pc: Address) -> Option<&Row> {
    let count = rows.partition_point(|row| row.start <= pc);
    rows[..count].last().filter(|row| row.contains(pc))
}

/// Joins neighbours that are alike.
#[derive(Default)]
struct Levels<'a> {
    levels: Vec<Level>,
    last_rule: Option<&'a Cfa>,
}

impl<'a> Levels<'a> {
    fn add(&mut self, code: &Range<Address>, height: Height, rule: Option<&'a Cfa>) {
        let has_same_rule = std::mem::replace(&mut self.last_rule, rule) == rule;
        match self.levels.last_mut() {
            Some(last) if has_same_rule && (last.end, last.height) == (code.start, height) => {
                last.end = code.end;
            }
            _ => self.levels.push(Level { start: code.start, end: code.end, height }),
        }
    }

    fn stretch(&mut self, over: &Range<Address>) {
        if let Some(last) = self.levels.last_mut() {
            last.end = over.end;
        }
    }
}
