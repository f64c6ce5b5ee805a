//! "Open in playground": a function, turned into source and assembled, keeps its rows.

use unwind_core::{EntryId, Input, Program, Table};
use unwind_protocol::explore::{self, Subject};
use unwind_protocol::message::FileId;
use unwind_protocol::{Format, Register};
use unwind_test_support::{TARGETS, fixture_bytes};

/// Each row's offset, CFA and rules.
fn rows(program: &Program, table: &Table, id: EntryId) -> Vec<String> {
    let (start, wording) = (table.entry(id).start, program.wording(table, id));
    let mut rows = Vec::new();
    table.for_each_row(id, &mut Default::default(), |row| {
        let rules: Vec<(Register, String)> = row
            .registers
            .iter()
            .map(|each| (each.register, wording.rule(&each.rule).to_string()))
            .collect();
        rows.push(format!(
            "{}..{} {} {rules:?}",
            row.start - start,
            row.end - start,
            wording.cfa(&row.cfa)
        ));
        std::ops::ControlFlow::Continue(())
    });
    rows
}

#[test]
fn every_function_keeps_its_rows_and_most_lines_stay_text() {
    for (target, suffix, att_syntax) in
        TARGETS.into_iter().flat_map(|it| [(it, ".so", false), (it, ".o", true)])
    {
        let name = format!("tables/targets/{}{suffix}", target.key);
        let program = std::sync::Arc::new(
            Input::from_bytes(&name, fixture_bytes(&name)).open_program().unwrap(),
        );
        let table = program.table(Format::EhFrame).unwrap();
        let (mut lines, mut as_bytes) = (0, 0);
        for id in table.ids() {
            let (entry, index) =
                (table.entry(id), explore::EntryId { format: Format::EhFrame, index: id.0 });
            let subject = Subject {
                program: FileId(0).into(),
                entry: Some(index),
                start: entry.start,
                end: entry.end,
            };
            let code = unwind_explorer::door::Binary::from(program.clone())
                .list_code(subject, att_syntax)
                .unwrap();
            let source = unwind_asm::transcribe(&code);
            let copy = crate::assembled(&source.text, source.target);
            let copied = copy.table(Format::EhFrame).unwrap();
            assert_eq!(
                rows(&copy, copied, EntryId(0)),
                rows(&program, table, id),
                "{name}\n{}",
                source.text
            );
            let is_raw = |line: &&str| {
                [".byte", ".ins", ".long"].iter().any(|start| line.trim().starts_with(start))
            };
            as_bytes += source.text.lines().filter(is_raw).count();
            lines += code.lines.len();
        }
        assert!(as_bytes * 4 < lines, "{name}: {as_bytes} of {lines} lines are bytes");
    }
}
