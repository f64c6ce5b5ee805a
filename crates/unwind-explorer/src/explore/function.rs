//! The view of one function, and of one PC in it.

use unwind_core::{EntryId, Precision, ProblemKind, SymbolKind, Table, demangle};
use unwind_isa::effects::Flow;
use unwind_protocol::explore::{FunctionView, Part, PointView};
use unwind_protocol::message::Problem;
use unwind_protocol::{Address, Style, Text};

use super::lines;
use super::sentence::{sentence, term};
use super::sheet::{MAX_REGISTERS, Sheet};
use super::timeline::{actions, timeline};

/// A function with no more lines than this comes with all of them.
const WHOLE_LINES: u32 = 320;
const MAX_PROBLEMS: usize = 3;
const MAX_ALIASES: usize = 3;

impl Sheet {
    pub fn view(&self) -> FunctionView {
        let (image, subject) = (&self.binary.program.image, self.subject);
        let lines = self.lines(0..WHOLE_LINES).lines;
        let instructions = lines.iter().filter_map(|line| line.instruction.as_ref());
        let code_width = instructions.map(|text| text.to_string().len()).max().unwrap_or(0);
        let line_of = |pc: &Address| self.stops.partition_point(|stop| stop < pc) as u32;
        let name = name(self);
        FunctionView {
            subject,
            summary: summary(self, &name),
            name,
            base: Address(subject.start.0.wrapping_sub(image.location(subject.start).offset)),
            formats: self.formats.clone(),
            notes: notes(self),
            problems: problems(self),
            timeline: timeline(self),
            columns: lines::columns(self),
            code_width: code_width.try_into().unwrap_or(u16::MAX),
            stops: self.stops.iter().map(|&stop| stop - subject.start).collect(),
            row_lines: self.row_starts.iter().map(line_of).collect(),
            source_lines: self.marks.iter().map(|mark| line_of(&mark.address)).collect(),
            lines: (lines.len() == self.stops.len()).then_some(lines),
            parts: parts(self),
        }
    }

    pub fn point(&self, pc: Address) -> PointView {
        let label = self.binary.program.describe(pc);
        let found = self.tracks.first().and_then(|track| Some((track, track.row_at(pc)?)));
        let (cfa, sentence) = match found.zip(self.entry()) {
            Some(((track, row), (table, id))) => {
                let rules = sentence(&self.binary.program, table, id, row, pc);
                let sentence = rules.then(cause(self, row.start)).then(handler(self, pc));
                (format!("CFA = {}", track.wording.cfa(&row.cfa)), sentence)
            }
            None => {
                let why = " no row says how to find the caller, so an unwinder must stop or guess.";
                (String::new(), Text::from("At ").code(&label).plain(why))
            }
        };
        let sentence = sentence.then(self.binary.provenance(pc));
        PointView { subject: self.subject, pc, label, cfa, height: self.depths.at(pc), sentence }
    }
}

fn name(sheet: &Sheet) -> String {
    let (program, start) = (&sheet.binary.program, sheet.subject.start);
    let own = sheet.entry().filter(|(table, id)| table.entry(*id).start == start);
    let name = own.and_then(|(table, id)| program.entry_name(table, id));
    name.map_or_else(|| program.describe(start), |name| demangle(&name).into_owned())
}

fn summary(sheet: &Sheet, name: &str) -> Text {
    let (image, subject) = (&sheet.binary.program.image, sheet.subject);
    let start = image.location(subject.start);
    let end = start.offset.wrapping_add(subject.end - subject.start);
    let mut text = Text::from(format!("{start} – {end:#x}"));
    if let Some((table, id)) = sheet.entry() {
        let noun = term(table.traits.entry_noun.1, table.traits.entry_noun.0);
        let place = image.describe_place(table.entry(id).place);
        text = text.plain(" · ").then(noun).plain(format!(" at {place}"));
    }
    let symbols = image.symbols.at(subject.start).iter();
    let functions = symbols.filter(|symbol| symbol.kind == SymbolKind::Function);
    let mut aliases: Vec<String> = Vec::new();
    for alias in functions.map(|symbol| demangle(&image.symbols.name(symbol)).into_owned()) {
        let is_short = alias.len() <= 32;
        if alias != name && is_short && !aliases.contains(&alias) && aliases.len() < MAX_ALIASES {
            aliases.push(alias);
        }
    }
    if aliases.is_empty() { text } else { text.plain(format!(" · also {}", aliases.join(", "))) }
}

fn notes(sheet: &Sheet) -> Vec<Text> {
    let mut notes = Vec::new();
    if let Some(track) = sheet.tracks.first() {
        if track.info.precision == Precision::FinishedFrame {
            notes.push(Text::from("An ").then(term("ehabi", "EHABI")).plain(
                " entry describes only the finished frame. Its rules are wrong inside the prologue \
                 and the epilogue.",
            ));
        }
        if track.info.tracks_only.is_some() {
            notes.push(term(track.format.key(), track.format.section_name()).plain(
                " follows only the CFA, the return address and the frame pointer. \
                 It says nothing of other registers.",
            ));
        }
        if let Some(block) = track.info.repeat {
            notes.push(format!("The table stores the rows of {block} bytes, which repeat.").into());
        }
        if track.registers.len() == MAX_REGISTERS {
            notes.push(format!("Only the first {MAX_REGISTERS} registers have a column.").into());
        }
    }
    if let Some(lsda) = &sheet.lsda
        && let Some(personality) = &lsda.personality
    {
        let text = Text::from("The ").then(term("personality", "personality routine"));
        let text = text.plain(" is ").code(demangle(personality)).plain(".");
        notes.push(match lsda.call_sites.len() {
            0 if lsda.address.is_none() => text,
            1 => text.plain(" Its ").then(term("lsda", "LSDA")).plain(" has 1 call site."),
            count => text
                .plain(" Its ")
                .then(term("lsda", "LSDA"))
                .plain(format!(" has {count} call sites.")),
        });
    }
    let no_code = sheet.listing.as_ref().map_or_else(Some, |listing| listing.shortfall.as_ref());
    notes.extend(no_code.map(|why| Text::from(why.to_string())));
    notes
}

fn problems(sheet: &Sheet) -> Vec<Problem> {
    let (program, start) = (&sheet.binary.program, sheet.subject.start);
    let Some((table, id)) = sheet.entry() else {
        return vec![Problem::warning(program.why_not_covered(None, start))];
    };
    let guesses = table.problems.iter().filter(|problem| problem.kind == ProblemKind::Guess);
    let in_rows = sheet.tracks.iter().flat_map(|track| &track.problems);
    let in_lsda = sheet.lsda.iter().flat_map(|lsda| &lsda.problems);
    let faults = in_rows.chain(in_lsda).chain(guesses).cloned().chain(misfit(sheet, table, id));
    faults.take(MAX_PROBLEMS).map(|fault| Problem::warning(program.image.explain(&fault))).collect()
}

/// A stale index, or an EHABI entry that this function shares with another.
fn misfit(sheet: &Sheet, table: &Table, id: EntryId) -> Option<unwind_core::Problem> {
    let (program, start) = (&sheet.binary.program, sheet.subject.start);
    let runs_on = || program.neighbours_covered(table, id).next();
    program.audit_at(table, id, start).or_else(runs_on)
}

fn parts(sheet: &Sheet) -> Vec<(Part, String)> {
    let [own, shared] = sheet.entry().map_or([""; 2], |(table, _)| table.traits.record_titles);
    let titles = [(Part::Entry, own), (Part::Shared, shared), (Part::Lsda, "LSDA")];
    let present = titles.into_iter().filter(|&(part, _)| sheet.records(part).next().is_some());
    present.map(|(part, title)| (part, title.to_owned())).collect()
}

/// Names the instruction that ends where a row starts, unless control cannot come from there.
fn cause(sheet: &Sheet, row_start: Address) -> Text {
    let before = || {
        let listing = sheet.listing.as_ref().ok()?;
        let index = listing.index_at(row_start)?.checked_sub(1)?;
        lines::code_line(sheet, listing.address(index))
    };
    match before() {
        Some(line) if line.is_data => Text::new(),
        Some(line) if matches!(line.flow, Flow::Return { .. } | Flow::Jump(_)) => {
            " This row starts where a branch from elsewhere arrives.".into()
        }
        Some(line) => {
            Text::from(" The rules last changed after ").code(line.text.to_string()).plain(".")
        }
        None => Text::new(),
    }
}

fn handler(sheet: &Sheet, pc: Address) -> Text {
    let mut sites = sheet.lsda.iter().flat_map(|lsda| &lsda.call_sites);
    let site = sites.find(|site| (site.start..site.end).contains(&pc));
    let Some((site, pad)) = site.and_then(|site| Some((site, site.landing_pad?))) else {
        return Text::new();
    };
    Text::from(" An exception here lands at ")
        .styled(Style::Link(pad), sheet.binary.program.image.location(pad).to_string())
        .plain(": ")
        .code(actions(site))
        .plain(".")
}
