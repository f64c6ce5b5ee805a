//! At every row of every table, right rules lead from an example to the callers planted in it.

use std::path::Path;

use unwind_core::{Cfa, Program, Row, RowKind, Rule};
use unwind_protocol::Register;
use unwind_protocol::explore::Selection;
use unwind_test_support::{TARGETS, files_in, fixture};
use unwind_walk::{Example, Examples, Reason, Recovered, Report, Stop};

use crate::open;

fn can_have_caller(row: &Row, column: Register, program: &Program) -> bool {
    let is_pc = program.image.target.abi().is_some_and(|abi| abi.program_counter == Some(column));
    matches!(row.kind, RowKind::Normal | RowKind::Signal)
        && row.cfa != Cfa::Undefined
        && match row.rule(column) {
            Some(Rule::Undefined) => false,
            None | Some(Rule::SameValue) => !is_pc,
            Some(_) => true,
        }
}

/// Tries every row of every `stride`th entry. Gives their number, and a line for each that failed.
fn try_rows(path: &Path, stride: usize) -> (usize, Vec<String>) {
    let (mut count, mut failures) = (0, Vec::new());
    let Some(program) = open(path).filter(|it| it.image.target.abi().is_some()) else {
        return (count, failures);
    };
    let mut examples = Examples::default();
    for table in program.tables() {
        // A search for callers reads all the code, so the last ones serve for as long as they can.
        let mut last = Vec::new();
        for &id in table.by_address().iter().step_by(stride) {
            let rows = table.rows(id);
            let is_wanted = |row: &&Row| can_have_caller(row, rows.info.return_address, &program);
            for row in rows.rows.iter().filter(is_wanted) {
                count += 1;
                let entry = Some(table.entry_id(id));
                let selection = Selection { pc: row.start, format: Some(table.format), entry };
                let mut example = examples.make(&program, selection, &last);
                let found = example.truth.frames.iter().skip(1).map(|frame| frame.pc);
                let suits = found.eq(last.iter().map(|caller| caller.0));
                if !suits || !matches!(example.truth.stop, Stop::Outermost(_)) {
                    example = examples.make(&program, selection, &[]);
                }
                let Example { process, callers, truth: walk, .. } = example;
                last.clone_from(&callers);
                let report = Report::new(&process, &walk);
                let is_lost = |register| {
                    let value = walk.frames[1].register(register);
                    matches!(value, Recovered::Unknown(Reason::Failed { .. }))
                };
                // In a file of leaf functions, no stand-in has a caller of its own.
                let is_clean = matches!(
                    walk.stop,
                    Stop::Outermost(_) | Stop::ReturnAddress(Reason::OverwrittenByCall)
                );
                if callers.is_empty()
                    || walk.frames.get(1).map(|frame| frame.pc) != Some(callers[0].0)
                    || row.registers.iter().any(|rule| is_lost(rule.register))
                    || !is_clean
                {
                    let (place, stop) = (program.describe(row.start), report.stop().message);
                    failures.push(format!("{} {:?} {place}: {stop}", path.display(), table.format));
                }
            }
        }
    }
    (count, failures)
}

fn assert_all_pass<'a>(paths: impl Iterator<Item = &'a Path>, stride: usize, least_rows: usize) {
    let (counts, failures): (Vec<_>, Vec<_>) = paths.map(|path| try_rows(path, stride)).unzip();
    let (count, failures) = (counts.iter().sum::<usize>(), failures.concat());

    assert!(
        failures.is_empty(),
        "{} of {count} rows:\n{}",
        failures.len(),
        failures[..failures.len().min(40)].join("\n")
    );
    assert!(count >= least_rows, "only {count} rows were tried");
}

#[test]
fn every_row_of_the_fixtures_leads_to_its_planted_caller() {
    let paths = ["tables", "cases", "lessons"].map(|folder| files_in(fixture(folder), "")).concat();
    assert_all_pass(paths.iter().map(|path| path.as_path()), 1, 2_000);
}

#[test]
#[ignore = "live: needs each target's libc"]
fn rows_throughout_each_libc_lead_to_their_planted_callers() {
    let paths = TARGETS.map(|target| target.libc());
    assert_all_pass(paths.iter().map(|path| path.as_path()), 8, 20_000);
}
