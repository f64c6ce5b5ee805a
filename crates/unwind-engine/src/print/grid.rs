//! An entry's rows in aligned columns.

use unwind_core::{Cfa, Row, RowKind, Rule, Wording};
use unwind_protocol::{Address, Register, Style, Text, printable};

use super::{Look, append_short, hex, hex_len, integer, register_name};
use crate::code;

/// The space between columns.
const GAP: usize = 2;
/// A longer cell pushes the rest of its own row along, and does not widen its column.
const MAX_WIDTH: usize = 48;
/// Nearly every cell fits in this many bytes.
const SHORT: usize = 16;
const TITLE: &str = "Instruction";

/// What all of an entry's lines are printed by.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub base: Address,
    pub end: Address,
    pub wording: Wording,
    pub look: Look,
}

/// An entry's cells, gathered before the widths of its columns are known.
#[derive(Default)]
pub(super) struct Grid {
    /// The CFA, the return address, then the other registers as they appear.
    columns: Vec<Column>,
    /// The register of each column after the first. It is searched for every cell.
    registers: Vec<Register>,
    lines: Vec<Line>,
    /// For each line, a cell for each of the columns known by then.
    cells: Vec<Cell>,
    /// The cells' text.
    text: Vec<u8>,
}

struct Column {
    register: Option<Register>,
    title: Cell,
    width: usize,
    /// The latest rule and its cell: most rows repeat it.
    last: Option<(Rule, Cell)>,
}

struct Line {
    start: Address,
    cells: std::ops::Range<usize>,
    remark: &'static str,
}

#[derive(Clone, Copy)]
struct Cell {
    start: u32,
    len: u32,
}

/// The register has no rule. Every grid's text starts with this cell's.
const NO_RULE: Cell = Cell { start: 0, len: 1 };

impl Grid {
    pub fn clear(&mut self, wording: Wording) {
        self.columns.clear();
        self.registers.clear();
        self.lines.clear();
        self.cells.clear();
        self.text.clear();
        self.text.push(b'-');
        let title = self.cell(|text| text.extend_from_slice(b"CFA"));
        self.columns.push(Column { register: None, title, width: 3, last: None });
        self.column(wording.return_address, wording);
    }

    #[inline]
    fn cell(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Cell {
        let start = self.text.len();
        write(&mut self.text);
        Cell { start: start as u32, len: (self.text.len() - start) as u32 }
    }

    #[inline]
    fn column(&mut self, register: Register, wording: Wording) -> usize {
        let known = self.registers.iter().position(|&known| known == register);
        known.map_or_else(|| self.add_column(register, wording), |position| position + 1)
    }

    #[inline(never)]
    fn add_column(&mut self, register: Register, wording: Wording) -> usize {
        let title = self.cell(|text| register_name(wording.name(register), text));
        self.columns.push(Column {
            register: Some(register),
            title,
            width: title.len as usize,
            last: None,
        });
        self.registers.push(register);
        self.registers.len()
    }

    #[inline]
    fn put(&mut self, first: usize, column: usize, cell: Cell) {
        if self.cells.len() <= first + column {
            self.cells.resize(first + self.columns.len(), NO_RULE);
        }
        self.cells[first + column] = cell;
        let width = &mut self.columns[column].width;
        *width = (*width).max((cell.len as usize).min(MAX_WIDTH));
    }

    pub fn add(&mut self, row: &Row, wording: Wording) {
        let first = self.cells.len();
        let cfa = self.cell(|text| match row.cfa {
            Cfa::Register { register, offset } => {
                register_name(wording.name(register), text);
                signed(offset, text);
            }
            _ => text.extend(wording.cfa(&row.cfa).to_string().bytes()),
        });
        self.put(first, 0, cfa);
        for each in &row.registers {
            let column = self.column(each.register, wording);
            let cell = match &self.columns[column].last {
                Some((rule, cell)) if *rule == each.rule => *cell,
                _ => {
                    let cell = self.cell(|text| rule(&each.rule, wording, text));
                    self.columns[column].last = Some((each.rule.clone(), cell));
                    cell
                }
            };
            self.put(first, column, cell);
        }
        let remark = match row.kind {
            RowKind::CannotUnwind => "cannot unwind",
            RowKind::Outermost => "outermost frame",
            _ if row.signed => "return address signed",
            _ => "",
        };
        self.lines.push(Line { start: row.start, cells: first..self.cells.len(), remark });
    }

    /// `only` is marked among the instructions.
    pub fn print(
        &mut self,
        frame: Frame,
        code: &[code::Line],
        only: Option<Address>,
        out: &mut Vec<u8>,
    ) {
        let Frame { base, end, look, .. } = frame;
        if self.lines.is_empty() && code.is_empty() {
            return;
        }
        self.text.extend_from_slice(&[0; SHORT]);
        let address_width = hex_len(end - base);
        let width_of = |text: &Text| printable(&text.to_string()).chars().count();
        let code_width =
            code.iter().map(|line| width_of(&line.text).clamp(TITLE.len(), MAX_WIDTH)).max();
        // Writes what comes before the rules, and returns the padding that is still owed.
        let margin = |address: Option<Address>,
                      instruction: Option<&Text>,
                      is_marked: bool,
                      out: &mut Vec<u8>| {
            let start = out.len();
            out.extend_from_slice(if is_marked { b"> " } else { b"  " });
            match address {
                Some(address) => hex(address - base, out),
                None => out.extend_from_slice(b"PC"),
            }
            let owed = (2 + address_width).saturating_sub(out.len() - start);
            let Some(width) = code_width else { return owed };
            pad(owed + GAP, out);
            instruction.inspect(|text| look.write(text, out));
            width.saturating_sub(instruction.map_or(0, width_of))
        };
        let owed = margin(None, code_width.map(|_| Text::from(TITLE)).as_ref(), false, out);
        self.print_cells(owed, self.columns.iter().map(|column| column.title), frame, out);
        out.push(b'\n');
        let is_marked =
            |line: &code::Line| only.is_some_and(|pc| pc - line.address < line.bytes.len() as u64);
        let mut code = code.iter().peekable();
        for line in self.lines.iter().map(Some).chain([None]) {
            while let Some(alone) =
                code.next_if(|next| line.is_none_or(|line| next.address < line.start))
            {
                margin(Some(alone.address), Some(&alone.text), is_marked(alone), out);
                out.push(b'\n');
            }
            let Some(line) = line else { break };
            let beside = code.next_if(|next| next.address == line.start);
            let owed = margin(
                Some(line.start),
                beside.map(|it| &it.text),
                beside.is_some_and(is_marked),
                out,
            );
            let owed = self.print_cells(owed, self.cells_of(line), frame, out);
            if !line.remark.is_empty() {
                pad(owed + GAP, out);
                look.paint(&Style::Dim, line.remark.as_bytes(), out);
            }
            out.push(b'\n');
        }
    }

    /// The titles, then each row, as plain cells.
    pub fn strings(&self, base: Address) -> Vec<Vec<String>> {
        let text = |cell: Cell| {
            String::from_utf8_lossy(&self.text[cell.start as usize..][..cell.len as usize])
                .into_owned()
        };
        let has_remarks = self.lines.iter().any(|line| !line.remark.is_empty());
        let row = |first: String, cells: &mut dyn Iterator<Item = Cell>, remark: &str| {
            [first]
                .into_iter()
                .chain(cells.map(text))
                .chain(has_remarks.then(|| remark.to_owned()))
                .collect()
        };
        let titles = row("PC".to_owned(), &mut self.columns.iter().map(|column| column.title), "");
        let rows = self.lines.iter().map(|line| {
            row(format!("{:#x}", line.start - base), &mut self.cells_of(line), line.remark)
        });
        [titles].into_iter().chain(rows).collect()
    }

    #[inline]
    fn cells_of(&self, line: &Line) -> impl Iterator<Item = Cell> {
        let known = &self.cells[line.cells.clone()];
        (0..self.columns.len()).map(|index| known.get(index).copied().unwrap_or(NO_RULE))
    }

    /// `owed` is the padding that the column before still needs; the result is that of the last.
    #[inline]
    fn print_cells(
        &self,
        mut owed: usize,
        cells: impl Iterator<Item = Cell>,
        Frame { wording, look, .. }: Frame,
        out: &mut Vec<u8>,
    ) -> usize {
        for (column, cell) in self.columns.iter().zip(cells) {
            pad(owed + GAP, out);
            let (text, len) = (&self.text[cell.start as usize..], cell.len as usize);
            match text.first_chunk::<SHORT>() {
                Some(short) if len <= SHORT && !look.colour => append_short(short, len, out),
                _ => look.paint(&column.style(wording), &text[..len], out),
            }
            owed = column.width.saturating_sub(len);
        }
        owed
    }
}

impl Column {
    fn style(&self, wording: Wording) -> Style {
        match self.register {
            None => Style::Cfa,
            Some(register) if register == wording.return_address => Style::ReturnAddress,
            Some(register) => Style::Register(register),
        }
    }
}

#[inline]
fn pad(count: usize, out: &mut Vec<u8>) {
    if count <= SHORT {
        append_short(&[b' '; SHORT], count, out)
    } else {
        out.resize(out.len() + count, b' ')
    }
}

#[inline]
fn signed(offset: i64, out: &mut Vec<u8>) {
    if offset >= 0 {
        out.push(b'+');
    }
    integer(offset, out);
}

/// What `Wording::rule` gives, with the commonest kind written directly.
fn rule(rule: &Rule, wording: Wording, out: &mut Vec<u8>) {
    match *rule {
        Rule::Offset(offset) => {
            out.extend_from_slice(b"[CFA");
            signed(offset, out);
            out.push(b']');
        }
        _ => out.extend(wording.rule(rule).to_string().bytes()),
    }
}
