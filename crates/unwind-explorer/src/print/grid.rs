//! An entry's rows in aligned columns.
//!
//! Most rows differ from the one before only in the CFA, so the rest of a line is shared.

use std::ops::Range;

use unwind_core::{Row, RowKind, Rule, Wording, code};
use unwind_protocol::{Address, Register, Style, Text, printable};

use super::bytes::{append_short, hex, hex_len};
use super::cells::{Cell, Cells, PADDED};
use super::look::Look;

/// The space between columns.
const GAP: usize = 2;
/// A longer cell pushes the rest of its own row along, and does not widen its column.
const MAX_WIDTH: usize = 48;
const TITLE: &str = "Instruction";

/// What all of an entry's lines are printed by.
#[derive(Clone, Copy)]
pub(super) struct Common {
    pub base: Address,
    pub end: Address,
    pub wording: Wording,
    pub look: Look,
}

/// An entry's cells, gathered before the widths of its columns are known.
#[derive(Default)]
pub(super) struct Grid {
    cfa_width: usize,
    /// The return address, then the other registers as they appear.
    columns: Vec<Column>,
    lines: Vec<Line>,
    tails: Vec<Tail>,
    /// For each tail, a cell for each of the columns known by then.
    tail_cells: Vec<Cell>,
    /// The rules of the last tail.
    latest: Vec<(Register, Rule)>,
    cells: Cells,
}

struct Column {
    register: Register,
    title: Cell,
    width: usize,
}

struct Line {
    start: Address,
    cfa: Cell,
    /// A position in `tails`.
    tail: usize,
}

/// What follows the CFA in a line.
struct Tail {
    cells: Range<usize>,
    remark: &'static str,
}

impl Grid {
    pub fn clear(&mut self, wording: &Wording) {
        self.cells.prepare(*wording);
        self.cfa_width = Cell::CFA_TITLE.len();
        self.columns.clear();
        self.lines.clear();
        self.tails.clear();
        self.tail_cells.clear();
        self.column(wording.return_address, wording);
    }

    #[inline]
    fn column(&mut self, register: Register, wording: &Wording) -> usize {
        self.columns.iter().position(|column| column.register == register).unwrap_or_else(|| {
            let title = self.cells.title(register, wording);
            self.columns.push(Column { register, title, width: title.len() });
            self.columns.len() - 1
        })
    }

    #[inline]
    pub fn add(&mut self, row: &Row, wording: &Wording) {
        let remark = match row.kind {
            RowKind::CannotUnwind => "cannot unwind",
            RowKind::Outermost => "outermost frame",
            _ if row.signed => "return address signed",
            _ => "",
        };
        let is_repeat = self.tails.last().is_some_and(|tail| tail.remark == remark)
            && self.latest.len() == row.registers.len()
            && (self.latest.iter().zip(&row.registers))
                .all(|((register, rule), new)| *register == new.register && *rule == new.rule);
        if !is_repeat {
            self.add_tail(row, remark, wording);
        }
        let cfa = self.cells.cfa(&row.cfa, wording);
        self.cfa_width = widened(self.cfa_width, cfa);
        self.lines.push(Line { start: row.start, cfa, tail: self.tails.len() - 1 });
    }

    fn add_tail(&mut self, row: &Row, remark: &'static str, wording: &Wording) {
        let first = self.tail_cells.len();
        self.tail_cells.resize(first + self.columns.len(), Cell::NO_RULE);
        self.latest.clear();
        for each in &row.registers {
            let (column, cell) =
                (self.column(each.register, wording), self.cells.rule(&each.rule, wording));
            match self.tail_cells.get_mut(first + column) {
                Some(slot) => *slot = cell,
                None => self.tail_cells.push(cell),
            }
            self.columns[column].width = widened(self.columns[column].width, cell);
            self.latest.push((each.register, each.rule.clone()));
        }
        self.tails.push(Tail { cells: first..self.tail_cells.len(), remark });
    }

    /// `only` is marked among the instructions, and `before` prints what stands above one.
    pub fn print(
        &self,
        common: &Common,
        code: &[code::Line],
        only: Option<Address>,
        before: impl Fn(Address, &mut Vec<u8>),
        out: &mut Vec<u8>,
    ) {
        if self.lines.is_empty() && code.is_empty() {
            return;
        }
        let widths = code.iter().map(|line| width_of(&line.text).clamp(TITLE.len(), MAX_WIDTH));
        let address_width = hex_len(common.end - common.base);
        let margin = Margin { common, only, address_width, code_width: widths.max() };
        margin.print_titles(out);
        self.print_cell(Cell::CFA_TITLE, self.cfa_width, None, common, out);
        self.print_tail(self.columns.iter().map(|column| column.title), "", common, out);

        let print_alone = |alone: &code::Line, out: &mut Vec<u8>| {
            before(alone.address, out);
            margin.print_alone(alone, out);
        };
        let mut code = code.iter().peekable();
        let mut printed: Option<(usize, Range<usize>)> = None;
        for line in &self.lines {
            while let Some(alone) = code.next_if(|next| next.address < line.start) {
                print_alone(alone, out);
            }
            let own = code.next_if(|next| next.address == line.start);
            own.inspect(|own| before(own.address, out));
            margin.print(line.start, own, out);
            self.print_cell(line.cfa, self.cfa_width, None, common, out);
            match &printed {
                Some((tail, bytes)) if *tail == line.tail => out.extend_from_within(bytes.clone()),
                _ => {
                    let (tail, start) = (&self.tails[line.tail], out.len());
                    self.print_tail(self.cells_of(tail), tail.remark, common, out);
                    printed = Some((line.tail, start..out.len()));
                }
            }
        }
        code.for_each(|alone| print_alone(alone, out));
    }

    /// The titles, then each row, as plain cells.
    pub fn strings(&self, base: Address) -> Vec<Vec<String>> {
        let text = |cell| String::from_utf8_lossy(self.cells.text(cell)).into_owned();
        let has_remarks = self.tails.iter().any(|tail| !tail.remark.is_empty());
        let row = |first: String, cfa, cells: &mut dyn Iterator<Item = Cell>, remark: &str| {
            let remark = has_remarks.then(|| remark.to_owned());
            [first, text(cfa)].into_iter().chain(cells.map(text)).chain(remark).collect()
        };
        let mut titles = self.columns.iter().map(|column| column.title);
        let rows = self.lines.iter().map(|line| {
            let (pc, tail) = (format!("{:#x}", line.start - base), &self.tails[line.tail]);
            row(pc, line.cfa, &mut self.cells_of(tail), tail.remark)
        });
        [row("PC".to_owned(), Cell::CFA_TITLE, &mut titles, "")].into_iter().chain(rows).collect()
    }

    fn cells_of(&self, tail: &Tail) -> impl Iterator<Item = Cell> {
        let known = &self.tail_cells[tail.cells.clone()];
        (0..self.columns.len()).map(|index| known.get(index).copied().unwrap_or(Cell::NO_RULE))
    }

    fn print_tail(
        &self,
        cells: impl Iterator<Item = Cell>,
        remark: &str,
        common: &Common,
        out: &mut Vec<u8>,
    ) {
        let mut padding = 0;
        for (column, cell) in self.columns.iter().zip(cells) {
            padding = self.print_cell(cell, column.width, Some(column.register), common, out);
        }
        match remark {
            "" => out.truncate(out.len() - padding),
            _ => common.look.paint(&Style::Dim, remark.as_bytes(), out),
        }
        out.push(b'\n');
    }

    /// Pads up to the next column, and returns by how much. With no register, it is the CFA's.
    #[inline(always)]
    fn print_cell(
        &self,
        cell: Cell,
        width: usize,
        register: Option<Register>,
        common: &Common,
        out: &mut Vec<u8>,
    ) -> usize {
        let padding = width.saturating_sub(cell.len()) + GAP;
        match self.cells.padded(cell) {
            Some(padded) if cell.len() + padding <= PADDED && !common.look.colour => {
                append_short(padded, cell.len() + padding, out);
            }
            _ => {
                let style = match register {
                    None => Style::Cfa,
                    Some(it) if it == common.wording.return_address => Style::ReturnAddress,
                    Some(register) => Style::Register(register),
                };
                common.look.paint(&style, self.cells.text(cell), out);
                pad(padding, out);
            }
        }
        padding
    }
}

/// What comes before the rules: the mark, the address and any instruction.
struct Margin<'a> {
    common: &'a Common,
    only: Option<Address>,
    address_width: usize,
    code_width: Option<usize>,
}

impl Margin<'_> {
    fn print_titles(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(b"  PC");
        pad(self.address_width - 2 + GAP, out);
        if let Some(width) = self.code_width {
            out.extend_from_slice(TITLE.as_bytes());
            pad(width - TITLE.len() + GAP, out);
        }
    }

    /// Pads up to the CFA's column, and returns by how much.
    #[inline(always)]
    fn print(&self, address: Address, code: Option<&code::Line>, out: &mut Vec<u8>) -> usize {
        let holds = |line: &code::Line, pc| pc - line.address < line.bytes.len() as u64;
        let is_marked = code.zip(self.only).is_some_and(|(line, pc)| holds(line, pc));
        out.extend_from_slice(if is_marked { b"> " } else { b"  " });
        let offset = address - self.common.base;
        hex(offset, out);
        let mut padding = self.address_width.saturating_sub(hex_len(offset)) + GAP;
        if let Some(width) = self.code_width {
            pad(padding, out);
            code.inspect(|line| self.common.look.write(&line.text, out));
            padding = width.saturating_sub(code.map_or(0, |line| width_of(&line.text))) + GAP;
        }
        pad(padding, out);
        padding
    }

    /// An instruction at which no row starts.
    fn print_alone(&self, line: &code::Line, out: &mut Vec<u8>) {
        let padding = self.print(line.address, Some(line), out);
        out.truncate(out.len() - padding);
        out.push(b'\n');
    }
}

fn widened(width: usize, cell: Cell) -> usize {
    width.max(cell.len().min(MAX_WIDTH))
}

fn width_of(text: &Text) -> usize {
    printable(&text.to_string()).chars().count()
}

#[inline]
fn pad(count: usize, out: &mut Vec<u8>) {
    const SPACES: [u8; 16] = [b' '; 16];
    if count <= SPACES.len() {
        append_short(&SPACES, count, out)
    } else {
        out.resize(out.len() + count, b' ')
    }
}
