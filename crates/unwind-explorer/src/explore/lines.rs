//! The lines of a function's table: instructions, and the rules where a row starts.

use std::ops::Range;
use std::rc::Rc;

use unwind_core::{
    Agreement, FieldRole, Origin, Precision, RecordKind, Row, RowKind, Rule, code, compare_rules,
};
use unwind_isa::code::Syntax;
use unwind_protocol::explore::{Cell, Column, Line, LinePage, RowView};
use unwind_protocol::{Address, Place, Register, Style};

use super::sentence::unmentioned;
use super::sheet::{Sheet, Track};

const MAX_PAGE: usize = 512;
/// Column widths are judged from this many rows.
const ROWS_MEASURED: usize = 512;
const MAX_OPCODES_NAMED: usize = 40;
const NO_RULE: &str = "–";

#[derive(Clone, Copy)]
enum Topic {
    Cfa,
    Register(Register),
    /// Whether the return address is signed, and the size of outgoing arguments.
    Marks,
}

fn topics(track: &Track) -> impl Iterator<Item = Topic> {
    let has_state = track.rows.iter().any(|row| row.signed || row.args_size != 0);
    let registers = track.registers.iter().copied().map(Topic::Register);
    [Topic::Cfa].into_iter().chain(registers).chain(has_state.then_some(Topic::Marks))
}

pub(super) fn register_style(track: &Track, register: Register) -> Style {
    let is_return_address = register == track.info.return_address;
    if is_return_address { Style::ReturnAddress } else { Style::Register(register) }
}

pub(super) fn columns(sheet: &Sheet) -> Vec<Column> {
    let column = |track: &Track, topic| {
        let (title, style) = match topic {
            Topic::Cfa => ("CFA".to_owned(), Style::Cfa),
            Topic::Register(r) => (track.wording.name(r).to_string(), register_style(track, r)),
            Topic::Marks => ("State".to_owned(), Style::Plain),
        };
        let texts = track.rows.iter().take(ROWS_MEASURED).map(|row| text(track, row, topic));
        let widest = texts.map(|text| text.chars().count()).fold(title.len(), usize::max);
        Column { format: track.format, title, style, width: widest.try_into().unwrap_or(u16::MAX) }
    };
    let of_track = |track| topics(track).map(move |topic| column(track, topic));
    sheet.tracks.iter().flat_map(of_track).collect()
}

impl Sheet {
    pub fn lines(&self, range: Range<u32>) -> LinePage {
        let first = self.stops.len().min(range.start as usize);
        let stops = &self.stops[first..];
        let stops = &stops[..stops.len().min(range.len()).min(MAX_PAGE)];
        let topics: Vec<Vec<Topic>> =
            self.tracks.iter().map(|track| topics(track).collect()).collect();
        let line = |&pc: &Address| {
            let starts_row = self.row_starts.binary_search(&pc).is_ok();
            let row = starts_row.then(|| row_view(self, &topics, pc));
            let mark = self.marks.binary_search_by_key(&pc, |mark| mark.address);
            let source = mark.ok().map(|index| self.marks[index].clone());
            Rc::new(Line {
                pc,
                source,
                instruction: code_line(self, pc).map(|line| line.text),
                row,
            })
        };
        LinePage {
            subject: self.subject,
            first: first as u32,
            lines: stops.iter().map(line).collect(),
        }
    }
}

/// The instruction that starts at `pc`.
pub(super) fn code_line(sheet: &Sheet, pc: Address) -> Option<code::Line> {
    let listing = sheet.listing.as_ref().ok()?;
    let index = listing.index_at(pc).filter(|&index| listing.address(index) == pc)?;
    let syntax = if sheet.layout.att_syntax { Syntax::Att } else { Syntax::Intel };
    let wording = code::Spelling { syntax, demangle: true };
    listing.lines(&sheet.binary.program.image, index..index + 1, wording).pop()
}

fn row_view(sheet: &Sheet, topics: &[Vec<Topic>], pc: Address) -> RowView {
    let own = &sheet.tracks[0];
    if sheet.tracks.iter().all(|track| track.row_at(pc).is_none()) {
        return RowView { cells: Vec::new(), set_by: Vec::new(), differs: false };
    }
    let mut cells = Vec::new();
    for (track, topics) in sheet.tracks.iter().zip(topics) {
        let before = pc.0.checked_sub(1).and_then(|before| track.row_at(Address(before)));
        cells.extend(topics.iter().map(|&topic| match track.row_at(pc) {
            Some(row) => cell(sheet, track, row, before, topic),
            None => Cell::default(),
        }));
    }
    let differs = sheet.tracks[1..].iter().any(|other| disagree(own, other, pc));
    RowView { cells, set_by: set_by(sheet, own, pc), differs }
}

fn text(track: &Track, row: &Row, topic: Topic) -> String {
    match topic {
        Topic::Cfa if row.kind == RowKind::CannotUnwind => "cannot unwind".to_owned(),
        Topic::Cfa => track.wording.cfa(&row.cfa).to_string(),
        Topic::Register(register) => row
            .rule(register)
            .map_or(NO_RULE.to_owned(), |rule| track.wording.rule(rule).to_string()),
        Topic::Marks => match (row.signed, row.args_size) {
            (false, 0) => NO_RULE.to_owned(),
            (true, 0) => "signed".to_owned(),
            (false, size) => format!("args {size}"),
            (true, size) => format!("signed, args {size}"),
        },
    }
}

fn cell(sheet: &Sheet, track: &Track, row: &Row, before: Option<&Row>, topic: Topic) -> Cell {
    let shown = text(track, row, topic);
    let changed = before.map_or(shown != NO_RULE, |before| text(track, before, topic) != shown);
    let (statement, origin) = match topic {
        Topic::Cfa => (format!("CFA = {shown}."), Some(row.cfa_origin)),
        Topic::Register(register) => match row.get(register) {
            Some(rule) => (statement(track, register, &rule.rule), Some(rule.origin)),
            None => (unmentioned(track.wording, track.info, register).to_string(), None),
        },
        Topic::Marks => (state_explanation(row), None),
    };
    let place = origin.and_then(|origin| match origin {
        Origin::Implied => None,
        Origin::Shared(place) | Origin::Entry(place) => Some(place),
    });
    let field = place.and_then(|place| track.field(place));
    let source = match (origin, field) {
        (_, Some((record, field))) => {
            let place = sheet.binary.program.image.describe_place(field.place);
            format!(" Set by {} in the {}, at {place}.", field.name, record.title)
        }
        (Some(Origin::Implied), _) => " The format itself implies this.".to_owned(),
        _ => String::new(),
    };
    let since = field.and_then(|(_, field)| field.pc);
    Cell { text: shown, changed, origin: place, since, explanation: statement + &source }
}

fn statement(track: &Track, register: Register, rule: &Rule) -> String {
    let (name, value) = (track.wording.name(register), track.wording.rule(rule));
    match rule {
        Rule::Undefined => format!("The caller's {name} cannot be recovered."),
        Rule::SameValue => format!("The caller's {name} is still in {name}."),
        _ => format!("The caller's {name} = {value}."),
    }
}

fn state_explanation(row: &Row) -> String {
    let signed = row.signed.then(|| "The return address is signed.".to_owned());
    let arguments = (row.args_size != 0)
        .then(|| format!("A landing pad must pop {} bytes of arguments.", row.args_size));
    signed.into_iter().chain(arguments).collect::<Vec<_>>().join(" ")
}

fn set_by(sheet: &Sheet, track: &Track, pc: Address) -> Vec<(Place, String)> {
    let mut names = Vec::new();
    if track.format.is_dwarf() && pc == sheet.subject.start {
        let cie = track.records.iter().filter(|record| record.kind == RecordKind::Shared);
        let first = cie.flat_map(|cie| &cie.fields).find(|field| field.role == FieldRole::Opcode);
        names.extend(first.map(|field| (field.place, "the CIE".to_owned())));
    }
    let stored_pc = match sheet.entry() {
        Some((table, id)) if table.traits.runs_on => table.entry(id).start,
        Some((table, id)) => table.row_address(id, pc),
        None => pc,
    };
    let causes = track.fields_for(stored_pc).take(MAX_OPCODES_NAMED);
    names.extend(causes.filter_map(|field| Some((field.place, field.cause.clone()?))));
    names
}

/// Whether two formats state different rules for something that both of them follow.
fn disagree(ours: &Track, theirs: &Track, pc: Address) -> bool {
    let is_exact = |track: &Track| track.info.precision == Precision::EveryInstruction;
    ours.row_at(pc).zip(theirs.row_at(pc)).is_some_and(|(our_row, their_row)| {
        let agreement = compare_rules(
            ours.wording.target,
            pc,
            [(our_row, &ours.info), (their_row, &theirs.info)],
        );
        is_exact(ours) && is_exact(theirs) && matches!(agreement, Agreement::Differ { .. })
    })
}
