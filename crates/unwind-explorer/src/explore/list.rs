//! The function list, and the search that narrows it.

use unwind_core::{Program, ResolveError};
use unwind_protocol::Address;
use unwind_protocol::explore::{Choice, Filter, FunctionPage, ListFunctions, Order};

use super::census::Census;
use super::item::{has_scopes, item};
use super::names::Names;
use super::order::Sorter;
use crate::binary::Binary;
use crate::error::Error;

const MAX_PAGE: usize = 512;

#[derive(Default)]
pub(super) struct Finder {
    names: Option<Names>,
    sorter: Sorter,
    has_scopes: Option<bool>,
    /// The last choice, and the positions of the functions that it lists.
    last: Option<(Choice, Vec<u32>)>,
}

fn split_offset(typed: &str) -> (&str, Option<&str>) {
    match typed.rsplit_once('+') {
        Some((name, offset)) if !name.contains("operator") => (name.trim(), Some(offset)),
        _ => (typed, None),
    }
}

impl Finder {
    /// A browser optimises wasm only once it has run, so this also makes one search.
    pub fn prepare(&mut self, program: &Program) {
        self.names(program).search(program, "in");
    }

    fn names(&mut self, program: &Program) -> &mut Names {
        self.names.get_or_insert_with(|| Names::new(program))
    }

    fn search(&mut self, binary: &Binary, typed: &str) -> Vec<u32> {
        let program = &*binary.program;
        let (name, _) = split_offset(typed);
        let is_address = typed.starts_with("0x") || typed.starts_with("0X");
        let found = match is_address {
            true => Vec::new(),
            false => self.names(program).search(program, name),
        };
        if !found.is_empty() {
            return found;
        }
        let function = binary.resolve(typed).ok().and_then(|pc| program.function_index(pc));
        function.map(|index| index as u32).into_iter().collect()
    }

    pub fn find(&mut self, binary: &Binary, typed: &str) -> Result<Address, Error> {
        let program = &*binary.program;
        binary.resolve(typed).or_else(|error| {
            let is_name = !matches!(
                error,
                ResolveError::BadNumber(_) | ResolveError::Empty | ResolveError::NoLine(_)
            );
            let found = if is_name { self.search(binary, typed.trim()) } else { Vec::new() };
            let function = |index: &u32| &program.functions()[*index as usize];
            let address = match (split_offset(typed).1, &found[..]) {
                (None, _) => found.first().map(|best| function(best).start),
                // An offset means nothing in another function, so no best match is picked.
                (Some(offset), [only]) => program
                    .function_name(function(only))
                    .and_then(|name| program.resolve(&format!("{name}+{offset}")).ok()),
                (Some(_), []) => None,
                (Some(_), several) => return Err(Error::Ambiguous(several.len())),
            };
            address.ok_or_else(|| program.with_nearest_name(error).into())
        })
    }

    fn chosen(&mut self, binary: &Binary, census: &mut Census, choice: &Choice) -> Vec<u32> {
        let program = &*binary.program;
        let (functions, typed) = (program.functions(), choice.search.trim());
        let mut found = match typed {
            "" => (0..functions.len() as u32).collect(),
            _ => self.search(binary, typed),
        };

        let wants_stubs = choice.filter == Some(Filter::PltStub);
        if choice.filter.is_some() || typed.is_empty() {
            let stubs = census.stubs(program);
            found.retain(|&index| stubs.has(index) == wants_stubs);
        }
        if let Some(filter) = choice.filter.filter(|_| !wants_stubs) {
            census.count(program, usize::MAX);
            found.retain(|&index| census.passes(&functions[index as usize], filter));
        }
        if choice.order != Order::Address {
            self.sorter.sort(&mut found);
        }
        found
    }

    pub fn page(
        &mut self,
        binary: &Binary,
        census: &mut Census,
        ask: &ListFunctions,
    ) -> FunctionPage {
        let program = &*binary.program;
        let has_scopes = *self.has_scopes.get_or_insert_with(|| has_scopes(program));
        let sorting = self.sorter.advance(program, census.stubs(program), ask.choice.order);
        let order = if sorting.is_some() { Order::Address } else { ask.choice.order };
        let choice = Choice { order, ..ask.choice.clone() };
        let kept = self.last.take().filter(|(old, _)| *old == choice);
        let last = kept.unwrap_or_else(|| (choice.clone(), self.chosen(binary, census, &choice)));
        let matches = &self.last.insert(last).1;

        let position = |pc: Option<Address>| {
            let function = program.function_index(pc?)?;
            matches.iter().position(|&index| index as usize == function).map(|at| at as u32)
        };
        let (total, length) = (matches.len() as u32, ask.range.len().min(MAX_PAGE) as u32);
        let first = match position(ask.centre).filter(|at| !ask.range.contains(at)) {
            Some(centre) => centre.saturating_sub(length / 2).min(total.saturating_sub(length)),
            None if ask.range.start < total => ask.range.start,
            // A list that has just become shorter is still scrolled past its end.
            None => 0,
        };
        let shown = matches[first as usize..].iter().take(length as usize);
        let item = |&index: &u32| {
            let remark = self.sorter.remark(index).filter(|_| order != Order::Address);
            item(program, &program.functions()[index as usize], &choice.search, remark)
        };
        FunctionPage {
            program: Some(ask.program),
            total,
            stubs: census.stubs(program).count(),
            has_scopes,
            sorting,
            first,
            items: shown.map(item).collect(),
            around: position(ask.around),
            choice,
        }
    }
}
