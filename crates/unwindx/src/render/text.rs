//! One entry as a heading and aligned rows.

use unwind_core::{Cfa, Entry, EntryId, EntryInfo, Precision, Record, Row, RowKind, Rule, Wording};
use unwind_protocol::{Address, Register, Style, Text, printable};

use super::{Job, Sheet, append_short, hex, hex_len, integer, register_name};
use crate::output::Look;

/// The space between columns.
const GAP: usize = 2;
/// A longer cell pushes the rest of its own row along, and does not widen its column.
const MAX_WIDTH: usize = 48;
/// Nearly every cell fits in this many bytes.
const SHORT: usize = 16;
/// Bytes on one line of `--bytes`.
const BYTES_PER_LINE: usize = 8;

/// An entry's cells, gathered before the widths of its columns are known.
#[derive(Default)]
pub(super) struct Grid {
    /// The CFA, the return address, then the other registers as they appear.
    columns: Vec<Column>,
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
    end: Address,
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

pub(super) fn entry(job: Job, id: EntryId, look: Look, sheet: &mut Sheet) {
    let Sheet { bytes: out, row, grid, .. } = sheet;
    let (image, entry, info) = (&job.program.image, job.table.entry(id), job.table.info(id));
    let wording = Wording::new(image.target, info.return_address);
    let base = Address(entry.start.0.wrapping_sub(image.location(entry.start).offset));
    heading(job, id, &info, base, look, out);
    grid.clear(wording);
    let problems = job.rows(id, row, |row| grid.add(row, wording));
    grid.print(entry, base, wording, look, out);
    for problem in &problems {
        look.write(&Text::from(format!("  ! {}", image.explain(problem))), out);
        out.push(b'\n');
    }
    if job.extras.bytes {
        let lsda = job.table.lsda(id).map(|lsda| lsda.records).unwrap_or_default();
        job.table.records(id).iter().chain(&lsda).for_each(|each| record(job, each, look, out));
    }
    out.push(b'\n');
    sheet.problems.extend(problems);
}

fn heading(job: Job, id: EntryId, info: &EntryInfo, base: Address, look: Look, out: &mut Vec<u8>) {
    let (image, entry) = (&job.program.image, job.table.entry(id));
    let name = job.name(id, look);
    look.paint(&Style::Mnemonic, printable(name.as_deref().unwrap_or("(no name)")).as_bytes(), out);
    out.extend_from_slice(b"  ");
    if let Some(section) = image.location(entry.start).section {
        out.extend_from_slice(printable(section).as_bytes());
        out.push(b'+');
    }
    hex(entry.start - base, out);
    out.extend_from_slice(b"..");
    hex(entry.end - base, out);
    out.extend_from_slice(b"  ");
    out.extend_from_slice(printable(&image.section(entry.place.section).name).as_bytes());
    out.push(b'+');
    hex(entry.place.offset, out);
    let repeats = info.repeat.map(|block| format!("the rows repeat every {block} bytes"));
    let remarks = [
        info.signal.then_some("signal frame"),
        entry.leftover.then_some("left over from discarded code"),
        (entry.size() == 0).then_some("covers no bytes"),
        (info.precision == Precision::FinishedFrame).then_some("describes only the finished frame"),
        repeats.as_deref(),
    ];
    for remark in remarks.into_iter().flatten() {
        look.paint(&Style::Dim, format!("  ({remark})").as_bytes(), out);
    }
    out.push(b'\n');
}

impl Grid {
    fn clear(&mut self, wording: Wording) {
        self.columns.clear();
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
        self.columns.iter().position(|column| column.register == Some(register)).unwrap_or_else(
            || {
                let title = self.cell(|text| register_name(wording.name(register), text));
                self.columns.push(Column {
                    register: Some(register),
                    title,
                    width: title.len as usize,
                    last: None,
                });
                self.columns.len() - 1
            },
        )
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

    fn add(&mut self, row: &Row, wording: Wording) {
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
        self.lines.push(Line {
            start: row.start,
            end: row.end,
            cells: first..self.cells.len(),
            remark,
        });
    }

    fn print(
        &mut self,
        entry: &Entry,
        base: Address,
        wording: Wording,
        look: Look,
        out: &mut Vec<u8>,
    ) {
        if self.lines.is_empty() {
            return;
        }
        self.text.extend_from_slice(&[0; SHORT]);
        let address_width = hex_len(entry.end - base);
        out.extend_from_slice(b"  PC");
        let titles = self.columns.iter().map(|column| column.title);
        self.print_cells(address_width - 2, titles, wording, look, out);
        out.push(b'\n');
        for line in &self.lines {
            out.extend_from_slice(b"  ");
            hex(line.start - base, out);
            let cells =
                self.cells[line.cells.clone()].iter().copied().chain(std::iter::repeat(NO_RULE));
            let owed = self.print_cells(
                address_width.saturating_sub(hex_len(line.start - base)),
                cells,
                wording,
                look,
                out,
            );
            if !line.remark.is_empty() {
                pad(owed + GAP, out);
                look.paint(&Style::Dim, line.remark.as_bytes(), out);
            }
            out.push(b'\n');
        }
    }

    /// `owed` is the padding that the column before still needs; the result is that of the last.
    #[inline]
    fn print_cells(
        &self,
        mut owed: usize,
        cells: impl Iterator<Item = Cell>,
        wording: Wording,
        look: Look,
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

fn record(job: Job, record: &Record, look: Look, out: &mut Vec<u8>) {
    let Some(first) = record.fields.first() else { return };
    let mut line = |text: Text| {
        look.write(&text, out);
        out.push(b'\n');
    };
    let place = job.program.image.describe_place(first.place);
    line(Text::from("  ").styled(Style::Mnemonic, record.title).plain(format!(" at {place}")));
    for field in &record.fields {
        let width = 3 * BYTES_PER_LINE;
        let mut chunks = field
            .bytes
            .chunks(BYTES_PER_LINE)
            .map(|chunk| chunk.iter().map(|byte| format!("{byte:02x} ")).collect::<String>());
        let start = Text::new().styled(Style::Dim, format!("    {:#06x}  ", field.place.offset));
        let bytes = format!("{:width$} ", chunks.next().unwrap_or_default());
        let arithmetic = if field.arithmetic.is_empty() {
            String::new()
        } else {
            format!("  ({})", field.arithmetic)
        };
        line(
            start
                .code(bytes)
                .plain(format!("{}: {}", field.name, field.value))
                .styled(Style::Dim, arithmetic),
        );
        chunks.for_each(|more| line(format!("{:12}{}", "", more.trim_end()).into()));
    }
}
