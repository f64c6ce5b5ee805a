//! Opens a file, and asks of it what the page and the CLI would.

use std::hint::black_box;
use std::sync::Arc;

use unwind_check::{Checker, structural_findings};
use unwind_core::{EntryId, Input, Opened, Program, Table};
use unwind_explorer::door::{Binary, Files, Place, Printing, Sheet};
use unwind_protocol::explore::{self, ListFields, Part, Selection};
use unwind_protocol::share::TableExport;
use unwind_protocol::{TargetName, brief};
use unwind_walk::Examples;

use crate::{stacks, views};

/// How many entries, rows or functions are looked at closely, so that a run stays short.
const SAMPLE: usize = 16;
/// Walks and views take ten times as long as decoding, so only one input in this many gets them.
const THOROUGH_EVERY: usize = 16;

pub(crate) fn programs_in(bytes: &[u8]) -> Vec<Arc<Program>> {
    match Input::from_bytes("input", bytes.to_vec()).open() {
        Ok(Opened::Elf(elf)) => vec![Arc::new(elf.into_program(None))],
        Ok(Opened::Archive(archive)) => {
            let members = archive.members.into_iter().take(SAMPLE);
            members.filter_map(|member| member.input.open_program().ok()).map(Arc::new).collect()
        }
        _ => Vec::new(),
    }
}

pub(crate) fn read(bytes: &[u8]) {
    let pick: usize = bytes.iter().map(|&byte| usize::from(byte)).sum();
    if pick.is_multiple_of(THOROUGH_EVERY) {
        programs_in(bytes).iter().for_each(explore);
        views::show(bytes, pick / THOROUGH_EVERY);
        look_up_entry_point(bytes);
    } else {
        programs_in(bytes).iter().for_each(decode);
    }
}

/// As `unwindx at` does, with only the symbols around it.
fn look_up_entry_point(bytes: &[u8]) {
    let mut files = Files::default();
    let (id, entry) = (files.free_id(), programs_in(bytes).first().map(|it| it.image.entry));
    files.only_at = entry;
    files.add(id, "input".to_owned(), Arc::new(bytes.to_vec()));

    let typed = entry.map(|entry| entry.to_string());
    let place = Place { typed: typed.as_deref(), format: None };
    black_box(files.binary(id.into()).and_then(|it| Ok(it.locate(place)?.lookup())).ok());
}

pub(crate) fn check(bytes: &[u8]) {
    programs_in(bytes).iter().for_each(|program| check_program(program));
}

/// The first byte picks the target.
pub(crate) fn assemble(bytes: &[u8]) {
    let Some((&target, source)) = bytes.split_first() else { return };
    let target = TargetName::ALL[usize::from(target) % TargetName::ALL.len()];
    if let Some(elf) = unwind_asm::assemble(&String::from_utf8_lossy(source), target).elf {
        let program = Input::from_bytes("assembled", elf).open_program();
        overview(&Arc::new(program.expect("the assembler writes a sound ELF file")));
    }
}

pub(crate) fn check_program(program: &Program) {
    black_box(structural_findings(program));
    let mut checker = Checker::new(program);
    for function in program.functions().iter().take(SAMPLE) {
        black_box(checker.check(function));
    }
}

fn overview(program: &Arc<Program>) {
    black_box(Binary::from(program.clone()).index().overview(usize::MAX));
}

fn decode(program: &Arc<Program>) {
    black_box(program.why_no_tables());
    for problem in program.problems().iter().chain(&program.audit()) {
        black_box(program.image.explain(problem));
    }
    let binary = Binary::from(program.clone());
    for table in program.tables() {
        for id in table.ids().take(SAMPLE) {
            black_box((table.lsda(id), table.directives(id), table.records(id)));
            for kind in [TableExport::Text, TableExport::Json] {
                black_box(binary.entry_text(table.entry_id(id), Printing::default(), kind).ok());
            }
        }
    }
}

pub(crate) fn explore(program: &Arc<Program>) {
    decode(program);
    overview(program);
    for function in program.functions().iter().take(SAMPLE) {
        let name = program.function_name(function).unwrap_or_default();
        black_box((brief(&unwind_core::demangle(&name)), program.resolve(&name).ok()));
    }
    for table in program.tables() {
        table.ids().take(SAMPLE).for_each(|id| explore_entry(program, table, id));
    }
}

fn explore_entry(program: &Arc<Program>, table: &Table, id: EntryId) {
    for field in table.records(id).iter().flat_map(|record| &record.fields).take(SAMPLE) {
        black_box(table.step(id, field.place));
    }
    let rows = table.rows(id).rows;
    let binary = Binary::from(program.clone());
    let selection =
        Selection { pc: table.entry(id).start, format: None, entry: Some(table.entry_id(id)) };
    let subject =
        binary.subject_at(selection).ok().filter(|it| it.end - it.start <= views::MAX_FUNCTION);
    if let Some(sheet) =
        subject.and_then(|subject| Sheet::new(&binary, subject, explore::Layout::default()).ok())
    {
        black_box(sheet.fields(&ListFields {
            subject: sheet.subject,
            part: Part::Entry,
            first: None,
            around: selection.pc,
        }));
        rows.iter().take(SAMPLE).for_each(|row| drop(black_box(sheet.point(row.start))));
    }
    if let Some(row) = rows.get(rows.len() / 2) {
        let process = Examples::default().make(program, row.start.into(), &[row.end]).process;
        stacks::walk(&process, Default::default());
    }
}

/// The lines and inlined calls of the first functions, and the way back from each line.
pub(crate) fn lines(bytes: &[u8]) {
    let inspector = unwind_debug::Inspector::default();
    for program in programs_in(bytes) {
        for function in program.functions().iter().take(8) {
            for (address, line) in
                inspector.lines_in(&program, function.start..function.end).iter().take(32)
            {
                black_box(inspector.inlined_at(&program, *address));
                black_box(inspector.text_at(&program, *address));
                black_box(inspector.address_of(&program, &line.file, line.line).ok());
            }
        }
    }
}
