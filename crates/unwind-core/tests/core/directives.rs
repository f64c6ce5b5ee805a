//! Exported directives, assembled by gas, give the rows that they came from.

use std::fmt::Write;

use unwind_core::{Cfa, EntryId, Input, Rule, Table};
use unwind_isa::{Endian, Target};
use unwind_protocol::{Address, Format, Register};
use unwind_test_support::{Run, Scratch, target};

use crate::programs;

type Rules = (Cfa, Vec<(Register, Rule)>, bool);

/// The rules at each offset where they change.
fn changes(table: &Table, id: EntryId) -> Vec<(u64, Rules)> {
    let entry = table.entry(id);
    let rows = table.rows(id).rows;
    let blocks = (0..entry.size()).step_by(table.info(id).repeat.unwrap_or(entry.size()) as usize);
    let rules = |block: u64| {
        rows.iter().map(move |row| {
            let registers =
                row.registers.iter().map(|each| (each.register, each.rule.clone())).collect();
            ((row.start - entry.start) + block, (row.cfa.clone(), registers, row.signed))
        })
    };
    let mut changes: Vec<_> =
        blocks.flat_map(rules).filter(|(offset, _)| *offset < entry.size()).collect();
    // DWARF cannot take a CFA rule away again, so those rows are known by their registers alone.
    let mut last = Cfa::Undefined;
    for (_, (cfa, ..)) in &mut changes {
        if *cfa == Cfa::Undefined {
            *cfa = last.clone();
        }
        last = cfa.clone();
    }
    changes.dedup_by(|later, earlier| later.1 == earlier.1);
    changes
}

fn source(machine: Target, entries: &[(&Table, EntryId)]) -> String {
    let mut text = String::from("\t.text\n");
    for &(table, id) in entries {
        let mut at: Address = table.entry(id).start;
        for (address, directive) in table.directives(id) {
            if address > at {
                writeln!(text, "\t.skip {}", address - at).unwrap();
            }
            writeln!(text, "\t{:#}", directive.text(machine)).unwrap();
            at = address;
        }
    }
    text
}

#[test]
#[ignore = "live: needs the cross assemblers"]
fn gas_turns_the_directives_back_into_the_same_rows() {
    let scratch = Scratch::new();
    let mut compared = [0; Format::ALL.len()];
    for program in programs() {
        let machine = program.image.target;
        let Some(name) = machine.name() else { continue };
        let all = program.tables().flat_map(|table| table.ids().map(move |id| (table, id)));
        let is_whole = |&(table, id): &(&Table, EntryId)| {
            let rows = table.rows(id);
            rows.problems.iter().all(|problem| problem.kind != unwind_core::ProblemKind::Damage)
                && !rows.rows.is_empty()
                && table.entry(id).size() > 0
        };
        let entries: Vec<_> = all.filter(is_whole).collect();
        let (text, object) = (source(machine, &entries), scratch.join("out.o"));
        let mut gas = target(name.key()).tool("as");
        match (name.key(), machine.endian) {
            ("aarch64" | "arm", Endian::Big) => gas.arg("-EB"),
            ("x86_64", _) if machine.address_size == 4 => gas.arg("--x32"),
            _ => &mut gas,
        };
        gas.arg(scratch.write("in.s", &text)).arg("-o").arg(&object).succeed();
        let again =
            Input::from_bytes("out.o", std::fs::read(object).unwrap()).open_program().unwrap();
        for (index, &(table, id)) in (0..).zip(&entries) {
            let (made, context) =
                (again.table(Format::EhFrame).unwrap(), (&program.name, table.entry(id)));
            let (theirs, ours) = (made.info(EntryId(index)), table.info(id));
            assert_eq!(changes(made, EntryId(index)), changes(table, id), "{context:?}");
            assert_eq!(
                (theirs.return_address, theirs.signal),
                (ours.return_address, ours.signal),
                "{context:?}"
            );
            assert_eq!(made.entry(EntryId(index)).size(), table.entry(id).size(), "{context:?}");
            compared[table.format as usize] += 1;
        }
    }
    assert!(compared.iter().all(|&count| count > 20), "{compared:?}");
}
