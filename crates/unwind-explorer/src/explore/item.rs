//! One function as the list shows it.

use std::borrow::Cow;

use unwind_core::{Function, ProblemKind, Program, Row, SymbolKind, demangle};
use unwind_protocol::explore::{Filter, FunctionItem, counted};
use unwind_protocol::own_name_and_scope;

use super::census::examine;
use super::names::names_of;

/// Nobody reads further, and some C++ names run to megabytes.
const MAX_NAME: usize = 1000;

/// What stands beside a name, and whether a backtrace is likely to go wrong there.
pub(super) type Remark = (String, bool);

/// Without a `remark`, it says how many rows the function has.
pub(super) fn item(
    program: &Program,
    function: &Function,
    typed: &str,
    remark: Option<Remark>,
) -> FunctionItem {
    let name = name(program, function, typed);
    let (label, scope) = own_name_and_scope(&name);
    let (remark, trouble) = remark.unwrap_or_else(|| match rows(program, function) {
        Ok(rows) => (counted(rows, "row"), false),
        Err(why) => (why.to_owned(), true),
    });
    let (name, label, scope) = (cut(name), cut(label), cut(scope));
    FunctionItem { name, label, scope, start: function.start, end: function.end, remark, trouble }
}

/// Whether any of the program's own functions has a mangled name with a path in it.
pub(super) fn has_scopes(program: &Program) -> bool {
    let symbols = &program.image.symbols;
    let functions = symbols.all().iter().filter(|symbol| symbol.kind == SymbolKind::Function);
    let mut names = functions.map(|symbol| symbols.name_bytes(symbol));
    names.any(|name| name.starts_with(b"_ZN") || name.starts_with(b"_RN"))
}

/// Of its names, the one that best explains why it matches `typed`.
pub(super) fn name(program: &Program, function: &Function, typed: &str) -> String {
    let typed = typed.trim().to_ascii_lowercase();
    let names = || names_of(program, function);
    let exact = names().find(|name| name.eq_ignore_ascii_case(&typed));
    let matching = || names().find(|name| name.to_ascii_lowercase().contains(&typed));
    let stored: Option<Cow<str>> = exact.or_else(matching).or_else(|| names().next());
    stored.map_or_else(
        || program.image.location(function.start).to_string(),
        |name| demangle(&name).into_owned(),
    )
}

/// How many rows it has, or why they are of no use.
pub(super) fn rows(program: &Program, function: &Function) -> Result<u64, &'static str> {
    let entry = function.entries().find_map(|(format, id)| Some((program.table(format)?, id)));
    let (table, id) = entry.ok_or("no unwind data")?;
    match examine(program, table, id, &mut Row::default()) {
        (.., faults) if faults.iter().any(|it| it.kind == ProblemKind::Damage) => Err("damaged"),
        (.., faults) if !faults.is_empty() => Err("illegal opcode"),
        (traits, 1, _) if traits.has(Filter::CannotUnwind) => Err("cannot unwind"),
        (_, rows, _) => Ok(rows),
    }
}

fn cut(name: String) -> String {
    match name.char_indices().nth(MAX_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    }
}
