//! The list of a program's functions: symbols and entries of every format, joined by address.

use unwind_protocol::{Address, Format};

use super::Program;
use crate::formats::EntryId;

/// A function, or a run of code that has an entry but no symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub start: Address,
    pub end: Address,
    /// Each format's entry, or `NONE`.
    entries: [u32; Format::ALL.len()],
    /// The format whose entry starts here, or `None` if only a symbol does.
    pub(super) owner: Option<Format>,
}

const NONE: u32 = u32::MAX;

impl Function {
    /// The entry of that format that covers its start.
    pub fn entry(&self, format: Format) -> Option<EntryId> {
        Some(EntryId(self.entries[format as usize])).filter(|id| id.0 != NONE)
    }

    /// In order of preference. With none, the function has no unwind data.
    pub fn entries(&self) -> impl Iterator<Item = (Format, EntryId)> + use<> {
        let function = *self;
        Format::ALL.into_iter().filter_map(move |format| Some((format, function.entry(format)?)))
    }
}

impl Program {
    /// In order of address. Empty and leftover entries are not here.
    pub fn functions(&self) -> &[Function] {
        self.functions.get_or_init(|| self.list_functions())
    }

    /// The position in `functions` of the one around `pc` that starts last.
    pub fn function_index(&self, pc: Address) -> Option<usize> {
        const NESTING: usize = 8;
        let functions = self.functions();
        let count = functions.partition_point(|function| function.start <= pc);
        let nearest = (0..count).rev().take(NESTING).find(|&index| pc < functions[index].end);
        nearest.or_else(|| {
            let (table, id) = self.find(None, pc)?;
            functions.binary_search_by_key(&table.entry(id).start, |function| function.start).ok()
        })
    }

    fn list_functions(&self) -> Vec<Function> {
        let new =
            |start, end, owner| Function { start, end, entries: [NONE; Format::ALL.len()], owner };
        let mut all = Vec::new();
        for table in self.tables() {
            let covering = table.by_address().iter().map(|&id| table.entry(id));
            all.extend(covering.map(|entry| new(entry.start, entry.end, Some(table.format))));
        }
        for (symbol, end) in
            self.image.symbols.functions().filter(|(symbol, end)| symbol.address < *end)
        {
            // An entry may start a byte before the symbol that names it.
            let is_late_name = || {
                let (table, id) = self
                    .find(None, symbol.address)
                    .filter(|(t, id)| t.entry(*id).start < symbol.address)?;
                self.entry_symbol(table.entry(id)).filter(|own| own.address == symbol.address)
            };
            if is_late_name().is_none() {
                all.push(new(symbol.address, end, None));
            }
        }
        all.sort_by_key(|function| function.start);
        all.dedup_by(|later, first| {
            // An EHABI entry runs on to the next one, so the symbol knows the end better.
            if later.start == first.start
                && first.owner == Some(Format::Ehabi)
                && later.owner.is_none()
            {
                first.end = first.end.min(later.end);
            }
            later.start == first.start
        });
        for table in self.tables() {
            for function in &mut all {
                function.entries[table.format as usize] =
                    table.find(function.start).map_or(NONE, |id| id.0);
            }
        }
        all
    }
}
