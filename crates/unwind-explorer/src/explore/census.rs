//! What kinds of rule each entry uses. A large file is counted over several calls.

use std::cell::OnceCell;
use std::ops::ControlFlow;

use unwind_core::{Cfa, EntryId, Function, Program, Row, RowKind, Rule, Table};
use unwind_isa::Abi;
use unwind_protocol::Format;
use unwind_protocol::explore::Filter;

use super::stubs::Stubs;

/// The filters that depend on an entry's contents, in the order in which the overview lists them.
pub(super) const TRAITS: [Filter; 11] = [
    Filter::Damaged,
    Filter::CannotUnwind,
    Filter::CfaStackPointer,
    Filter::CfaFramePointer,
    Filter::CfaOtherRegister,
    Filter::CfaExpression,
    Filter::RegisterExpression,
    Filter::SignalFrame,
    Filter::SignedReturnAddress,
    Filter::Outermost,
    Filter::HasLsda,
];

/// A set of `TRAITS`.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits(u16);

impl Traits {
    #[inline]
    fn bit(filter: Filter) -> u16 {
        TRAITS.iter().position(|&each| each == filter).map_or(0, |position| 1 << position)
    }

    #[inline]
    fn note(&mut self, filter: Filter, holds: bool) {
        if holds {
            self.0 |= Self::bit(filter);
        }
    }

    pub fn has(self, filter: Filter) -> bool {
        self.0 & Self::bit(filter) != 0
    }

    fn note_row(&mut self, row: &Row, abi: Option<&Abi>) {
        match (&row.cfa, abi) {
            (Cfa::Undefined, _) => {}
            (Cfa::Expression(_), _) => self.note(Filter::CfaExpression, true),
            (Cfa::Register { register, .. }, Some(abi)) if *register == abi.stack_pointer => {
                self.note(Filter::CfaStackPointer, true);
            }
            (Cfa::Register { register, .. }, Some(abi)) if *register == abi.frame_pointer => {
                self.note(Filter::CfaFramePointer, true);
            }
            (Cfa::Register { .. }, _) => self.note(Filter::CfaOtherRegister, true),
        }
        let is_expression =
            |rule: &Rule| matches!(rule, Rule::Expression(_) | Rule::ValExpression(_));
        self.note(Filter::RegisterExpression, row.registers.iter().any(|r| is_expression(&r.rule)));
        self.note(Filter::CannotUnwind, row.kind == RowKind::CannotUnwind);
        self.note(Filter::SignalFrame, row.kind == RowKind::Signal);
        self.note(Filter::Outermost, row.kind == RowKind::Outermost);
        self.note(Filter::SignedReturnAddress, row.signed);
    }
}

/// An entry's traits, its number of rows, and its faults.
pub(super) fn examine(
    program: &Program,
    table: &Table,
    id: EntryId,
    scratch: &mut Row,
) -> (Traits, u64, Vec<unwind_core::Problem>) {
    let (mut traits, mut rows, abi) = (Traits::default(), 0, program.image.target.abi());
    let faults = table.for_each_row(id, scratch, |row| {
        traits.note_row(row, abi);
        rows += 1;
        ControlFlow::Continue(())
    });
    traits.note(Filter::Damaged, !faults.is_empty());
    traits.note(Filter::HasLsda, table.has_lsda(id));
    let other_bases = [Filter::CfaFramePointer, Filter::CfaOtherRegister, Filter::CfaExpression];
    if other_bases.into_iter().any(|base| traits.has(base)) {
        traits.0 &= !Traits::bit(Filter::CfaStackPointer);
    }
    (traits, rows, faults)
}

#[derive(Default)]
pub(super) struct Census {
    /// By format, the traits of the entries that have been counted so far.
    traits: [Vec<Traits>; Format::ALL.len()],
    pub rows: [u64; Format::ALL.len()],
    pub faults: Vec<unwind_core::Problem>,
    stubs: OnceCell<Stubs>,
}

impl Census {
    pub fn stubs(&self, program: &Program) -> &Stubs {
        self.stubs.get_or_init(|| Stubs::of(program))
    }

    /// Counts up to `budget` more entries.
    pub fn count(&mut self, program: &Program, mut budget: usize) {
        let mut scratch = Row::default();
        for table in program.tables() {
            let known = &mut self.traits[table.format as usize];
            for id in table.ids().skip(known.len()).take(budget) {
                let (traits, rows, faults) = examine(program, table, id, &mut scratch);
                known.push(traits);
                self.rows[table.format as usize] += rows;
                self.faults.extend(faults.into_iter().take(1));
                budget -= 1;
            }
        }
    }

    pub fn is_complete(&self, program: &Program) -> bool {
        program
            .tables()
            .all(|table| self.traits[table.format as usize].len() == table.entries().len())
    }

    /// A function's traits are those of its preferred entry, but damage to any of them counts.
    pub fn traits(&self, function: &Function) -> Traits {
        let of_entry = |(format, id): (Format, EntryId)| {
            self.traits[format as usize].get(id.0 as usize).copied().unwrap_or_default()
        };
        let mut entries = function.entries().map(of_entry);
        let mut traits = entries.next().unwrap_or_default();
        traits.note(Filter::Damaged, entries.any(|other| other.has(Filter::Damaged)));
        traits
    }

    pub fn passes(&self, function: &Function, filter: Filter) -> bool {
        match filter {
            Filter::CoveredBy(format) => function.entry(format).is_some(),
            Filter::NoUnwindData => function.entries().next().is_none(),
            _ => self.traits(function).has(filter),
        }
    }
}
