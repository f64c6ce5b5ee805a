//! The list of a program's functions: symbols and entries of every format, joined by address.

use unwind_protocol::{Address, Format};

use super::Program;
use crate::formats::{EntryId, traits};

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

    /// The function around `pc` that starts last.
    pub fn function_at(&self, pc: Address) -> Option<&Function> {
        self.functions().get(self.function_index(pc)?)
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
            let found = covering.map(|entry| new(entry.start, entry.end, Some(table.format)));
            join(&mut all, found, |_| true);
        }
        let symbols = self.image.symbols.functions().filter(|(symbol, end)| symbol.address < *end);
        // An entry may start a byte before the symbol that names it.
        let is_late_name = |address| {
            let (table, id) = self.find(None, address)?;
            let entry = Some(table.entry(id)).filter(|entry| entry.start < address)?;
            self.entry_symbol(entry).filter(|own| own.address == address)
        };
        let named = symbols.map(|(symbol, end)| new(symbol.address, end, None));
        join(&mut all, named, |function| is_late_name(function.start).is_none());
        for table in self.tables() {
            for function in &mut all {
                function.entries[table.format as usize] =
                    table.find(function.start).map_or(NONE, |id| id.0);
            }
        }
        all
    }
}

/// Adds those of `more` that start where none does yet, if they are wanted. Both are in order.
fn join(
    all: &mut Vec<Function>,
    more: impl Iterator<Item = Function>,
    is_wanted: impl Fn(&Function) -> bool,
) {
    let mut added: Vec<Function> = Vec::with_capacity(more.size_hint().0);
    let mut known = all.iter_mut().peekable();
    for function in more {
        while known.next_if(|known| known.start < function.start).is_some() {}
        match known.peek_mut().filter(|known| known.start == function.start) {
            // An EHABI entry runs on to the next one, so the symbol knows the end better.
            Some(first)
                if first.owner.is_some_and(|owner| traits(owner).runs_on)
                    && function.owner.is_none() =>
            {
                first.end = first.end.min(function.end);
            }
            Some(_) => {}
            None if added.last().is_some_and(|last| last.start == function.start) => {}
            None => added.extend(Some(function).filter(&is_wanted)),
        }
    }
    if all.is_empty() {
        *all = added;
    } else if !added.is_empty() {
        all.reserve_exact(added.len());
        all.append(&mut added);
        all.sort_by_key(|function| function.start);
    }
}
