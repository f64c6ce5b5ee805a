//! The symbol table.
//!
//! A name that is `.set` again becomes a new symbol, and so does each use of a numbered label,
//! so an expression keeps meaning what it meant where it was written.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use crate::error::{Problem, Result};
use crate::expr::{Expr, Position, SymbolId};

#[derive(Clone, Debug)]
pub(crate) enum Definition {
    Label(Position),
    Equated(Expr),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Binding {
    #[default]
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    #[default]
    Untyped,
    Object,
    Function,
    IndirectFunction,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Symbol {
    pub name: String,
    pub definition: Option<Definition>,
    pub binding: Binding,
    pub kind: SymbolKind,
    pub size: Option<Expr>,
    /// Hidden, internal or protected: no other file's definition can take its place.
    pub is_hidden: bool,
    pub is_thumb: bool,
    /// How far ppc64's local entry point lies after the global one.
    pub local_entry: Option<Expr>,
}

impl Symbol {
    pub fn is_numbered(&self) -> bool {
        self.name.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Whether it is left out of the file.
    pub fn is_temporary(&self) -> bool {
        self.name.is_empty() || self.name.starts_with(".L") || self.is_numbered()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Symbols {
    all: Vec<Symbol>,
    by_name: HashMap<String, SymbolId>,
    last_local: HashMap<u32, SymbolId>,
    next_local: HashMap<u32, SymbolId>,
}

impl Symbols {
    /// Adds a symbol that no lookup finds.
    pub fn add(&mut self, name: &str, definition: Option<Definition>) -> SymbolId {
        self.all.push(Symbol { name: name.to_owned(), definition, ..Symbol::default() });
        SymbolId(self.all.len() - 1)
    }

    pub fn named(&mut self, name: &str) -> SymbolId {
        if let Some(&id) = self.by_name.get(name) {
            return id;
        }
        let id = self.add(name, None);
        self.by_name.insert(name.to_owned(), id);
        id
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|&id| self[id].definition.is_some())
    }

    pub fn is_equated(&self, name: &str) -> bool {
        let definition = self.by_name.get(name).and_then(|&id| self[id].definition.as_ref());
        matches!(definition, Some(Definition::Equated(_)))
    }

    /// What `1b` means.
    pub fn last_local(&self, number: u32) -> Option<SymbolId> {
        self.last_local.get(&number).copied()
    }

    /// What `1f` means.
    pub fn next_local(&mut self, number: u32) -> SymbolId {
        let known = self.next_local.get(&number).copied();
        let id = known.unwrap_or_else(|| self.add(&format!("{number}f"), None));
        self.next_local.insert(number, id);
        id
    }

    pub fn define(&mut self, name: &str, definition: Definition) -> Result<SymbolId> {
        let id = match name.parse() {
            Ok(number) => {
                let id = self.next_local(number);
                self.next_local.remove(&number);
                self.last_local.insert(number, id);
                id
            }
            Err(_) => self.named(name),
        };
        match (&self[id].definition, &definition) {
            (None, _) => {
                self[id].definition = Some(definition);
                Ok(id)
            }
            (Some(Definition::Equated(_)), _) => {
                self[id].name.clear();
                self.by_name.remove(name);
                self.define(name, definition)
            }
            _ => Err(Problem::Redefined(name.to_owned())),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.all.iter().enumerate().map(|(index, symbol)| (SymbolId(index), symbol))
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.0]
    }
}
