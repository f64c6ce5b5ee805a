//! The PLT's stubs, which a linker writes and nobody counts as a program's functions.

use unwind_core::{Function, Program, SymbolKind};

/// Their positions among the program's functions, in order.
pub(crate) struct Stubs(Vec<u32>);

impl Stubs {
    /// An entry that covers a whole PLT is a function like any other, as it is to the checker.
    pub fn of(program: &Program) -> Self {
        let (image, functions) = (&program.image, program.functions());
        let first_from = |address| functions.partition_point(|it| it.start < address);
        let sections = image.sections().iter().filter(|section| section.is_plt());
        let in_sections = sections.flat_map(|it| first_from(it.address)..first_from(it.end()));
        let symbols = image.symbols.all().iter().filter(|symbol| symbol.kind == SymbolKind::Plt);
        let by_symbol =
            symbols.filter_map(|it| functions.binary_search_by_key(&it.address, |f| f.start).ok());

        let starts_entry = |function: &Function| {
            let entry = function.entries().next();
            let entry = entry.and_then(|(format, id)| Some(program.table(format)?.entry(id)));
            entry.is_some_and(|entry| entry.start == function.start)
        };
        let all = in_sections.chain(by_symbol).filter(|&index| !starts_entry(&functions[index]));
        let mut positions: Vec<u32> = all.map(|index| index as u32).collect();
        positions.sort_unstable();
        positions.dedup();
        Self(positions)
    }

    pub fn count(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn has(&self, index: u32) -> bool {
        self.0.last().is_some_and(|&last| index <= last) && self.0.binary_search(&index).is_ok()
    }

    /// The functions that are no stubs.
    pub fn others<'a>(&self, program: &'a Program) -> impl Iterator<Item = &'a Function> {
        let numbered = program.functions().iter().zip(0..);
        numbered.filter(|&(_, index)| !self.has(index)).map(|(function, _)| function)
    }
}
