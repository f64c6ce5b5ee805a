//! One entry as plain text or as Markdown: a heading, its rows, and any bytes.

use unwind_core::{EntryId, EntryInfo, Precision, Record, Wording};
use unwind_protocol::explore::SourceMark;
use unwind_protocol::share::TableExport;
use unwind_protocol::{Address, Style, Text, printable};

use super::bytes::hex;
use super::grid::Common;
use super::job::{Job, Paper};

/// Bytes on one line of a field.
const BYTES_PER_LINE: usize = 8;

impl Job<'_> {
    /// Appends the entry to the paper as text.
    pub(super) fn text(self, id: EntryId, paper: &mut Paper) {
        let Paper { bytes: out, row, grid, .. } = paper;
        let (image, info) = (&self.program.image, self.table.info(id));
        let wording = Wording::new(image.target, info.return_address);
        heading(self, id, &info, out);
        grid.clear(&wording);
        let problems = self.rows(id, row, |row| grid.add(row, &wording));
        let (code, no_code) = self.instructions(id);
        let common = Common {
            base: self.base(id),
            end: self.table.entry(id).end,
            wording,
            look: self.how.look,
        };
        let only = self.only.map(|pc| self.table.row_address(id, pc));
        grid.print(&common, &code, only, |address, out| self.print_mark(address, out), out);
        let faults = problems.iter().map(|problem| image.explain(problem));
        for fault in faults.chain(no_code.map(|cause| cause.to_string())) {
            self.how.look.write(&Text::from(format!("  ! {fault}")), out);
            out.push(b'\n');
        }
        self.records(id).iter().for_each(|each| record(self, each, out));
        out.push(b'\n');
        paper.problems.extend(problems);
    }

    fn print_mark(self, address: Address, out: &mut Vec<u8>) {
        let Some(SourceMark { file, line, text, .. }) = self.mark(address) else { return };
        let text = text.as_ref().map(|text| format!("  {}", text.trim_start())).unwrap_or_default();
        self.how
            .look
            .write(&Text::new().styled(Style::Dim, format!("  {file}:{line}")).plain(text), out);
        out.push(b'\n');
    }

    pub fn export(self, id: EntryId, kind: TableExport) -> String {
        let mut paper = Paper::default();
        match kind {
            TableExport::Text => self.text(id, &mut paper),
            TableExport::Json => self.json(id, &mut paper),
            TableExport::Markdown => return self.markdown(id),
        }
        String::from_utf8_lossy(&paper.bytes).into_owned()
    }

    fn markdown(self, id: EntryId) -> String {
        let (mut paper, info) = (Paper::default(), self.table.info(id));
        let wording = self.program.wording(self.table, id);
        heading(self, id, &info, &mut paper.bytes);
        paper.grid.clear(&wording);
        let problems = self.rows(id, &mut paper.row, |row| paper.grid.add(row, &wording));
        let mut lines =
            vec![code_span(String::from_utf8_lossy(&paper.bytes).trim_end()), String::new()];
        for (index, cells) in paper.grid.strings(self.base(id)).iter().enumerate() {
            // A bar ends a cell even inside a code span, unless it is escaped.
            let spans: Vec<_> =
                cells.iter().map(|cell| code_span(cell).replace('|', "\\|")).collect();
            lines.push(format!("| {} |", spans.join(" | ")));
            if index == 0 {
                lines.push("|".to_owned() + &"---|".repeat(cells.len()));
            }
        }
        let faults = problems
            .iter()
            .map(|problem| printable(&self.program.image.explain(problem)).into_owned());
        lines.extend(faults.map(|fault| format!("\n{}", code_span(&fault))));
        lines.join("\n") + "\n"
    }
}

/// Markdown that shows `text` as it is: it is fenced by more backticks than it has in a row.
fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    if text.is_empty() { String::new() } else { format!("{fence}{space}{text}{space}{fence}") }
}

fn heading(job: Job, id: EntryId, info: &EntryInfo, out: &mut Vec<u8>) {
    let (look, base) = (job.how.look, job.base(id));
    let (image, entry) = (&job.program.image, job.table.entry(id));
    let name = job.name(id);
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

fn record(job: Job, record: &Record, out: &mut Vec<u8>) {
    let Some(first) = record.fields.first() else { return };
    let mut line = |text: Text| {
        job.how.look.write(&text, out);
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
