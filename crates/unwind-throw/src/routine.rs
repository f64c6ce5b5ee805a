//! Tells which personality routine an entry names.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use unwind_core::{Program, Referent, demangle};
use unwind_protocol::{Address, Style, Text};
use unwind_stack::Module;

use crate::world::World;

/// The most LSDAs that are read to recognise a routine with no name.
const MAX_WITNESSES: usize = 4096;
/// A static glibc alone has more functions than this that use C's routine.
const MIN_C_WITNESSES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Language {
    Cxx,
    C,
    Rust,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Routine {
    pub name: Option<String>,
    pub language: Option<Language>,
}

impl Language {
    pub fn of_routine(name: &str) -> Option<Self> {
        match demangle(name).rsplit("::").next()? {
            "__gxx_personality_v0" => Some(Self::Cxx),
            "__gcc_personality_v0" => Some(Self::C),
            "rust_eh_personality" => Some(Self::Rust),
            _ => None,
        }
    }
}

impl World<'_> {
    /// `None` if a link does not say.
    pub fn routine(&self, module: &Module, referent: Referent) -> Option<Routine> {
        let (Referent::At(at) | Referent::Through(at)) = referent;
        self.facts.routines.recall(module, at, |program| {
            let before = self.reads.take();
            let name = self.routine_name(module, program, referent);
            let language = match &name {
                Some(name) => Language::of_routine(name),
                None => self.language_by_use(module, program, referent),
            };
            self.reads.replace(before);
            Routine { name, language }
        })
    }

    fn routine_name(
        &self,
        module: &Module,
        program: &Program,
        referent: Referent,
    ) -> Option<String> {
        let pointed = self.follow(module, referent);
        let in_file = || match referent {
            Referent::At(at) => program.image.name_at(at),
            Referent::Through(slot) => program.image.pointee_name(slot),
        };
        let in_code = || self.symbol_at(self.process.target().code_address(pointed.address?));

        let name = pointed.symbol.clone().or_else(in_code).or_else(in_file)?;
        name.split('@').next().map(str::to_owned)
    }

    /// A stripped static program names no routine, but its tables show whose they are: only C++'s
    /// name `type_info` objects, rustc signs its files, and the rest are the C library's.
    fn language_by_use(
        &self,
        module: &Module,
        program: &Program,
        referent: Referent,
    ) -> Option<Language> {
        let table = program.table(self.format())?;
        let address = self.follow(module, referent).address;
        let is_same = |other| {
            other == referent || address.is_some() && self.follow(module, other).address == address
        };
        let users = table.ids().filter(|&id| table.routine(id).is_some_and(is_same));

        let (mut count, mut has_actions) = (0, false);
        for lsda in users.take(MAX_WITNESSES).filter_map(|id| table.lsda(id)) {
            let clauses = || lsda.call_sites.iter().flat_map(|site| &site.clauses);
            let is_type = |&named| {
                self.follow(module, named).address.and_then(|at| self.kind_at(at)).is_some()
            };
            if clauses().flat_map(|clause| &clause.types).any(is_type) {
                return Some(Language::Cxx);
            }
            let only_cleans =
                clauses().all(|clause| clause.filter == 0) && lsda.problems.is_empty();
            has_actions |= !only_cleans;
            count += usize::from(only_cleans && !lsda.call_sites.is_empty());
        }

        let image = &program.image;
        let comment = image.section_named(".comment").map_or(&[][..], |it| image.data(it).bytes());
        if has_actions && comment.split(|&byte| byte == 0).any(|it| it.starts_with(b"rustc ")) {
            return Some(Language::Rust);
        }
        (count >= MIN_C_WITNESSES).then_some(Language::C)
    }

    /// Whether the function at `start` is a personality routine of a static program. A library's has
    /// a name.
    pub fn is_routine(&self, module: &Module, program: &Program, start: Address) -> bool {
        let is_static = program.image.section_named(".dynamic").is_none();
        let Some(table) = program.table(self.format()).filter(|_| is_static) else { return false };
        let routines = BTreeSet::from_iter(table.ids().filter_map(|id| table.routine(id)));

        let target = self.process.target();
        let code = |routine| Some(target.code_address(self.follow(module, routine).address?));
        self.attempt(|| routines.into_iter().find(|&it| code(it) == Some(module.to_runtime(start))))
            .is_some()
    }
}

impl Routine {
    pub fn sentence(&self) -> Text {
        let start =
            Text::from("Its ").styled(Style::Term("personality".into()), "personality routine");
        let named =
            |name: &str, words| start.clone().plain(" is ").code(demangle(name)).plain(words);
        match (&self.name, self.language) {
            (Some(name), Some(Language::Cxx)) => named(name, ", that of C++."),
            (Some(name), Some(Language::C)) => named(name, ", that of C, which only runs cleanups."),
            (Some(name), Some(Language::Rust)) => named(name, ", that of Rust."),
            (Some(name), None) => named(name, ", which is not that of C++, C or Rust."),
            (None, Some(Language::Cxx)) => start.plain(" has no symbol. Its tables name type_info objects, so it is that of C++."),
            (None, Some(Language::Rust)) => start.plain(" has no symbol. rustc made the file, and its tables name no C++ type, so it is that of Rust."),
            (None, Some(Language::C)) => start.plain(" has no symbol. Its tables have cleanups and name no type, so it is that of C."),
            (None, None) => start.plain(" has no symbol, and its tables do not show whose it is."),
        }
    }
}
