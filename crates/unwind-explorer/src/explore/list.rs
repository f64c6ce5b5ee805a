//! The function list, and the search that narrows it.

use unwind_core::{Function, ProblemKind, Program, ResolveError, Row, demangle};
use unwind_protocol::explore::{Filter, FunctionItem, FunctionPage, ListFunctions, counted};

use unwind_protocol::{Address, brief};

use super::census::{Census, examine};
use super::names::{Names, names_of};
use crate::error::Error;

const MAX_PAGE: usize = 512;
/// Nobody reads further, and some C++ names run to megabytes.
const MAX_NAME: usize = 1000;

#[derive(Default)]
pub(super) struct Finder {
    names: Option<Names>,
    /// The last filter and search, and the positions of the functions that pass them.
    last: Option<(Option<Filter>, String, Vec<u32>)>,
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

    fn search(&mut self, program: &Program, typed: &str) -> Vec<u32> {
        let (name, _) = split_offset(typed);
        let is_address = typed.starts_with("0x") || typed.starts_with("0X");
        let found = match is_address {
            true => Vec::new(),
            false => self.names(program).search(program, name),
        };
        if !found.is_empty() {
            return found;
        }
        let function = program.resolve(typed).ok().and_then(|pc| program.function_index(pc));
        function.map(|index| index as u32).into_iter().collect()
    }

    pub fn find(&mut self, program: &Program, typed: &str) -> Result<Address, Error> {
        program.resolve(typed).or_else(|error| {
            let is_name = !matches!(error, ResolveError::BadNumber(_) | ResolveError::Empty);
            let found = if is_name { self.search(program, typed.trim()) } else { Vec::new() };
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

    fn matches(&mut self, program: &Program, census: &mut Census, ask: &ListFunctions) -> &[u32] {
        let (functions, typed) = (program.functions(), ask.search.trim());
        let kept =
            self.last.take().filter(|(filter, old, _)| *filter == ask.filter && old == typed);
        let last = kept.unwrap_or_else(|| {
            let mut found = match typed {
                "" => (0..functions.len() as u32).collect(),
                _ => self.search(program, typed),
            };
            if let Some(filter) = ask.filter {
                census.count(program, usize::MAX);
                found.retain(|&index| census.passes(&functions[index as usize], filter));
            }
            (ask.filter, typed.to_owned(), found)
        });
        &self.last.insert(last).2
    }

    pub fn page(
        &mut self,
        program: &Program,
        census: &mut Census,
        ask: &ListFunctions,
    ) -> FunctionPage {
        let matches = self.matches(program, census, ask);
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
        let item = |&index: &u32| item(program, &program.functions()[index as usize], &ask.search);
        FunctionPage {
            search: ask.search.clone(),
            total,
            first,
            items: shown.map(item).collect(),
            around: position(ask.around),
        }
    }
}

fn item(program: &Program, function: &Function, typed: &str) -> FunctionItem {
    let typed = typed.trim().to_ascii_lowercase();
    let names = || names_of(program, function);
    let exact = names().find(|name| name.eq_ignore_ascii_case(&typed));
    let matching = || names().find(|name| name.to_ascii_lowercase().contains(&typed));
    let name = match exact.or_else(matching).or_else(|| names().next()) {
        Some(name) => demangle(&name).into_owned(),
        None => program.image.location(function.start).to_string(),
    };
    let cut = |name: &str| match name.char_indices().nth(MAX_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    };
    let short = brief(&name);
    let (name, whole_name) = (cut(&short), (short != name).then(|| cut(&name)));
    let entry = function.entries().find_map(|(format, id)| Some((program.table(format)?, id)));
    let examined = entry.map(|(table, id)| examine(program, table, id, &mut Row::default()));
    let (remark, trouble) = match examined {
        None => ("no unwind data".to_owned(), true),
        Some((.., faults)) if faults.iter().any(|fault| fault.kind == ProblemKind::Damage) => {
            ("damaged".to_owned(), true)
        }
        Some((.., faults)) if !faults.is_empty() => ("illegal opcode".to_owned(), true),
        Some((traits, 1, _)) if traits.has(Filter::CannotUnwind) => {
            ("cannot unwind".to_owned(), true)
        }
        Some((_, rows, _)) => (counted(rows, "row"), false),
    };
    FunctionItem { name, whole_name, start: function.start, end: function.end, remark, trouble }
}
