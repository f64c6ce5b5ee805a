//! Links the lines of a source with the addresses of the program that it became, and edits the
//! source by address.

use std::collections::BTreeMap;
use std::ops::Range;

use unwind_protocol::Address;
use unwind_protocol::playground::{Placement, StatementKind};

/// Directives that say something of the whole function, and not of a row.
const NOT_RULES: [&str; 8] = [
    "startproc",
    "endproc",
    "sections",
    "personality",
    "lsda",
    "signal_frame",
    "b_key_frame",
    "label",
];

#[derive(Default, PartialEq)]
pub struct SourceMap {
    /// Both are in the order of assembly.
    instructions: Vec<Statement>,
    directives: Vec<Statement>,
}

#[derive(PartialEq)]
struct Statement {
    line: u32,
    column: u32,
    addresses: Range<Address>,
}

impl SourceMap {
    pub fn new(placements: &[Placement], sections: &[Address]) -> Self {
        let mut map = Self::default();
        for &Placement { line, column, section, offset, size, kind } in placements {
            let Some(start) = sections.get(section as usize).map(|&start| start + offset) else {
                continue;
            };
            let statement = Statement { line, column, addresses: start..start + size };
            match kind {
                StatementKind::Directive => map.directives.push(statement),
                _ if size > 0 => map.instructions.push(statement),
                _ => {}
            }
        }
        map
    }

    /// The instruction on this line, or the one at which this line's directive takes effect.
    pub fn address_of(&self, line: u32, text: &str) -> Option<Address> {
        let on_line = |statement: &&Statement| statement.line == line;
        let found = self.instructions.iter().find(on_line).or_else(|| {
            let at = self.directives.iter().find(on_line)?.addresses.start;
            // `.cfi_endproc` stands at the next function's address, but belongs to its own.
            let is_end = text.lines().nth(line as usize - 1)?.contains(".cfi_endproc");
            let next = self.instructions.iter().find(|it| it.addresses.start == at && !is_end);
            next.or_else(|| self.instructions.iter().find(|it| it.addresses.end == at))
        });
        found.map(|instruction| instruction.addresses.start)
    }

    pub fn line_at(&self, pc: Address) -> Option<u32> {
        self.instructions.iter().find(|it| it.addresses.contains(&pc)).map(|it| it.line)
    }

    /// The lines of the last directives at or before `pc`, from the function at `start` on.
    pub fn row_lines(&self, start: Address, pc: Address) -> Vec<u32> {
        let earlier =
            || self.directives.iter().filter(|it| (start..=pc).contains(&it.addresses.start));
        let row = earlier().map(|it| it.addresses.start).max();
        let lines: Vec<u32> =
            earlier().filter(|it| Some(it.addresses.start) == row).map(|it| it.line).collect();
        // The function before this one ends at the same address.
        if row == Some(start) { lines.last().copied().into_iter().collect() } else { lines }
    }

    /// Where directives for `at` go: before its instruction, or after the function's last.
    /// `None` inside a macro or a repeat, which has no such place in the source.
    fn place_for(&self, at: Address, function: &Range<Address>) -> Option<(u32, Option<u32>)> {
        let is_end = at == function.end;
        let mut inside =
            self.instructions.iter().filter(|it| function.contains(&it.addresses.start));
        // Constants may follow the last instruction.
        let found = match is_end {
            true => inside.max_by_key(|it| it.addresses.end),
            false => inside.find(|it| it.addresses.start == at),
        }?;
        let siblings: Vec<_> = self
            .instructions
            .iter()
            .filter(|it| (it.line, it.column) == (found.line, found.column))
            .collect();
        let is_at_edge = if is_end { siblings.last() } else { siblings.first() } == Some(&found);
        let is_unbroken =
            siblings.windows(2).all(|pair| pair[0].addresses.end == pair[1].addresses.start);
        (is_at_edge && is_unbroken).then_some((found.line, (!is_end).then_some(found.column)))
    }

    pub fn has_startproc(&self, text: &str, at: Address) -> bool {
        let there = self.directives.iter().filter(|it| it.addresses.start == at);
        there
            .filter_map(|it| text.lines().nth(it.line as usize - 1))
            .any(|line| line.contains(".cfi_startproc"))
    }

    /// The lines of the directives that set rules inside a function.
    pub fn rule_lines(&self, text: &str, function: &Range<Address>) -> Vec<u32> {
        let lines: Vec<&str> = text.lines().collect();
        let is_rule = |line: u32| lines.get(line as usize - 1).is_some_and(|text| sets_rule(text));
        let inside = self
            .directives
            .iter()
            .filter(|it| function.start < it.addresses.start && it.addresses.start < function.end);
        inside.map(|it| it.line).filter(|&line| is_rule(line)).collect()
    }

    /// The source with directives added at addresses, and without the lines of `removed`.
    pub fn edited(
        &self,
        text: &str,
        function: &Range<Address>,
        added: &[(Address, Vec<String>)],
        removed: &[u32],
    ) -> Option<String> {
        let mut places: BTreeMap<u32, BTreeMap<usize, Vec<String>>> = BTreeMap::new();
        for (at, directives) in added {
            let (line, column) = self.place_for(*at, function)?;
            let before = column.map_or(usize::MAX, |column| column as usize - 1);
            places
                .entry(line)
                .or_default()
                .entry(before)
                .or_default()
                .extend_from_slice(directives);
        }
        let kept = (1..).zip(text.lines()).filter(|(number, _)| !removed.contains(number));
        Some(kept.map(|(number, line)| with_directives(line, places.get(&number))).collect())
    }
}

/// Whether a line is a directive that sets a rule, and nothing else.
pub fn sets_rule(line: &str) -> bool {
    let name = line.trim_start().strip_prefix(".cfi_").filter(|_| !line.contains(';'));
    name.is_some_and(|name| !NOT_RULES.iter().any(|other| name.starts_with(other)))
}

/// Cuts `line` wherever directives go, so that they follow any label.
fn with_directives(line: &str, places: Option<&BTreeMap<usize, Vec<String>>>) -> String {
    let blank = &line[..line.len() - line.trim_start().len()];
    let indent = if blank.is_empty() { "\t" } else { blank };
    let mut parts = Vec::new();
    let mut start = 0;
    for (&before, directives) in places.into_iter().flatten() {
        let end = line.char_indices().nth(before).map_or(line.len(), |(offset, _)| offset);
        parts.push(format!(
            "{}{}",
            if start > 0 { indent } else { "" },
            line[start..end].trim_end()
        ));
        parts.extend(directives.iter().map(|directive| format!("{indent}{directive}")));
        start = end;
    }
    if places.is_none() {
        return format!("{line}\n");
    }
    parts.push(format!("{indent}{}", &line[start..]));
    parts.into_iter().filter(|part| !part.trim().is_empty()).map(|part| part + "\n").collect()
}
