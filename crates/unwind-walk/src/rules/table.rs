//! Finds the row of an unwind table for an address of the running program.

use unwind_core::{EntryId, Program, Row, RowKind, Table};
use unwind_isa::Target;
use unwind_protocol::Address;
use unwind_protocol::scenario::Method;

use crate::basis::{Basis, Rules, TableEntry};
use crate::process::Process;
use crate::stop::Stop;

/// The rules of the first table that can unwind at `address`, or else the first one's excuse.
pub(crate) fn find(process: &Process, method: Method, address: u64) -> Result<Rules, Stop> {
    find_among(process, address, |program, pc| entries(process, program, method, pc))
}

/// The same, of the entries that `candidates` gives for a file and an address in it.
pub(super) fn find_among<'a, Entries: IntoIterator<Item = (&'a Table, EntryId)>>(
    process: &'a Process,
    address: u64,
    candidates: impl FnOnce(&'a Program, Address) -> Entries,
) -> Result<Rules, Stop> {
    let absent = |stop| if process.is_code(address) { stop } else { Stop::OutsideCode };
    let position = process.layout.position_at(address).ok_or_else(|| absent(Stop::NoEntry))?;
    let module = &process.layout.modules[position];
    let program = module.program.as_deref().ok_or_else(|| absent(Stop::MissingModule))?;
    let pc = module.to_file(address);
    let (mut excuse, mut found): (_, Option<Rules>) = (None, None);
    // The kernel's DWARF knows nothing of its entry code, which ORC describes.
    let has_second_opinion = program.tables().any(|table| table.traits.is_from_code);
    for (table, id) in candidates(program, pc) {
        match row(program, table, id, pc) {
            Ok(row) => {
                let (entry, info) = (table.entry(id), table.info(id));
                let (bias, format, range) = (module.bias, table.format, entry.start..entry.end);
                let entry = TableEntry {
                    module: position,
                    bias,
                    format,
                    id,
                    range,
                    info,
                    is_premature: false,
                };
                let rules = rules(entry, row, process.target());
                let knows_more = |first: &Rules| {
                    table.traits.is_from_code
                        && !rules.is_outermost()
                        && (rules.is_signal() || first.is_outermost())
                };
                if !has_second_opinion
                    || process.preferred.is_some()
                    || found.as_ref().is_some_and(knows_more)
                {
                    return Ok(rules);
                }
                found = found.or(Some(rules));
            }
            Err(stop) => excuse = excuse.or(Some(stop)),
        }
    }
    if let Some(rules) = found {
        return Ok(rules);
    }
    let is_left_out = program.image.is_excerpt && program.name_of(pc).is_none();
    Err(excuse.unwrap_or_else(|| absent(if is_left_out { Stop::NotInLink } else { Stop::NoEntry })))
}

fn entries<'a>(
    process: &Process,
    program: &'a Program,
    method: Method,
    pc: Address,
) -> impl Iterator<Item = (&'a Table, EntryId)> {
    let preferred = process
        .preferred
        .filter(|preferred| method.formats().any(|format| format == preferred.format));
    let chosen = preferred.and_then(|preferred| {
        let table = program.table(preferred.format)?;
        let covers =
            |id: &EntryId| table.entries().get(id.0 as usize).is_some_and(|e| e.contains(pc));
        Some((table, preferred.entry.filter(covers).or_else(|| table.find(pc))?))
    });
    let others = method.formats().filter_map(move |format| program.find(Some(format), pc));
    chosen.into_iter().chain(others)
}

fn row(program: &Program, table: &Table, id: EntryId, pc: Address) -> Result<Row, Stop> {
    match table.row_at(id, pc) {
        Ok(row) if row.kind != RowKind::CannotUnwind => Ok(row),
        Ok(_) | Err(None) => Err(Stop::CannotUnwind(table.format)),
        Err(Some(problem)) => Err(Stop::DamagedEntry(program.image.explain(&problem))),
    }
}

fn rules(entry: TableEntry, mut row: Row, target: Target) -> Rules {
    let mut return_address = entry.info.return_address;
    if let Some(abi) = target.abi().filter(|abi| abi.is_older_numbering(return_address)) {
        let older = row.registers.iter_mut().filter(|rule| rule.register == return_address);
        older.for_each(|rule| rule.register = abi.return_address);
        return_address = abi.return_address;
    }
    Rules { basis: Basis::Table(entry), row, return_address }
}
