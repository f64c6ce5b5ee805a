//! The types that the files know, and the one that a name stands for.

use std::collections::{BTreeSet, HashMap};

use unwind_core::{FileKind, Filling, Image, Section, SymbolKind};
use unwind_protocol::Address;
use unwind_stack::Module;

use super::Type;
use super::spelling::{BUILT_IN, as_written, split_pointers, squeezed};
use crate::world::World;

/// The most data of one stripped file that is searched for types.
const MAX_SEARCHED: u64 = 4 << 20;
const MAX_LISTED: usize = 2_000;

pub(crate) struct Catalog<'a> {
    pub world: &'a World<'a>,
    /// The types that the stack's frames name. They come first.
    pub caught: Vec<Type>,
}

impl World<'_> {
    /// The object of the type with this mangled name, where a symbol or a link gives it.
    pub(super) fn object_named(&self, name: &str) -> Option<u64> {
        let (symbol, modules) = (format!("_ZTI{name}"), &self.process.layout.modules);
        let by_symbol = modules.iter().find_map(|module| {
            let mut named = module.image()?.symbols.named(&symbol);
            Some(module.to_runtime(named.find(|it| it.kind != SymbolKind::External)?.address))
        });
        let object = by_symbol.or_else(|| {
            let (owner, at) = self.facts.types.borrow().get(name).cloned()?;
            Some(modules.iter().find(|module| module.name == owner)?.bias.wrapping_add(at))
        })?;
        self.reads.borrow_mut().insert((object, 0));
        Some(object)
    }
}

impl Catalog<'_> {
    /// The names to choose from.
    pub fn titles(&self) -> Vec<String> {
        let is_thrown = |of: &Type| of.is_user_defined() && !of.name.starts_with("N10__cxxabiv1");
        let others = self.in_files().filter(is_thrown);
        let usual = ["i", "PKc"].map(Type::named);

        let mut seen = BTreeSet::new();
        let all = self.caught.iter().cloned().chain(usual).chain(others);
        all.map(|of| of.title())
            .filter(|title| seen.insert(title.clone()))
            .take(MAX_LISTED)
            .collect()
    }

    /// `typed` is mangled or not.
    pub fn find(&self, typed: &str) -> Option<Type> {
        let (inner, pointers) = split_pointers(typed);
        let mangled = typed.trim_start_matches("_ZTI").trim_start_matches("_ZTS");
        let built_in = BUILT_IN.iter().find(|(_, title)| squeezed(title) == inner);
        if let Some((name, _)) = built_in {
            return Some(Type::named(&format!("{pointers}{name}")));
        }

        // libstdc++ has some types twice, and the untagged one is for programs of its old ABI.
        let is_preferred = |of: &Type| {
            of.name.contains("B5cxx11") || self.caught.iter().any(|it| it.name == of.name)
        };
        let titled = |title: &str| {
            self.first(|of| is_preferred(of) && as_written(&of.title()) == title)
                .or_else(|| self.first(|of| squeezed(&of.title()) == title))
                .or_else(|| self.first(|of| as_written(&of.title()) == title))
        };
        let pointer_to = |inner: Type| Type::named(&format!("{pointers}{}", inner.name));
        // A short word such as `e` or `Pi` is a mangling too, but a class of that name comes first.
        let is_sure = mangled != typed || mangled.contains(|c: char| c.is_ascii_digit());
        let by_mangling = || self.first(|of| of.name == mangled);
        let as_mangled = || {
            let named = Type::named(mangled);
            let is_built_in =
                |(name, _): &(&str, _)| mangled.trim_start_matches(['P', 'K', 'V']) == *name;
            let is_valid = is_sure && named.title() != mangled || BUILT_IN.iter().any(is_built_in);
            is_valid.then_some(named)
        };

        let whole = if pointers.is_empty() { inner.clone() } else { squeezed(typed) };
        titled(&whole)
            .or_else(|| (!pointers.is_empty()).then(|| titled(&inner).map(pointer_to)).flatten())
            .or_else(by_mangling)
            .or_else(as_mangled)
    }

    fn first(&self, is_wanted: impl Fn(&Type) -> bool) -> Option<Type> {
        let world = self.world;
        let found = self.caught.iter().cloned().chain(self.in_files()).find(is_wanted)?;
        let Some(object) = found.address else { return Some(found) };

        if let Some(module) = world.module_at(object).filter(|_| world.symbol_at(object).is_none())
        {
            let place = (module.name.clone(), module.to_file(object).0);
            world.facts.types.borrow_mut().insert(found.name.clone(), place);
        }
        world.type_of(world.pointed(object)).or(Some(found))
    }

    fn in_files(&self) -> impl Iterator<Item = Type> {
        let world = self.world;
        let modules =
            || world.process.layout.modules.iter().filter_map(|it| Some((it, it.image()?)));
        let by_symbols = modules().flat_map(|(module, image)| {
            image.symbols.all().iter().filter_map(move |symbol| {
                let name = image.symbols.name_bytes(symbol).strip_prefix(b"_ZTI")?;
                let name = str::from_utf8(name).ok()?.split('@').next()?;
                Some(Type { address: Some(module.to_runtime(symbol.address)), ..Type::named(name) })
            })
        });

        let carried = Vec::from_iter(world.facts.types.borrow().keys().cloned());
        let carried = carried
            .into_iter()
            .map(|name| Type { address: world.object_named(&name), ..Type::named(&name) });
        let stripped = modules().filter(|(_, image)| image.section_named(".symtab").is_none());
        by_symbols
            .chain(carried)
            .chain(stripped.flat_map(|(module, image)| self.search(module, image)))
    }

    /// Each word that points at a `type_info` class's virtual table starts an object.
    fn search(&self, module: &Module, image: &Image) -> Vec<Type> {
        let world = self.world;
        let may_hold_types = |section: &&Section| match &*section.name {
            ".rodata" => image.kind == FileKind::Executable,
            name => name.starts_with(".data.rel.ro"),
        };

        let before = world.reads.take();
        let (mut found, mut tables) = (Vec::new(), HashMap::new());
        for section in image.sections().iter().filter(may_hold_types).filter(|_| !image.is_excerpt)
        {
            let size = (image.data(section).bytes().len() as u64).min(MAX_SEARCHED);
            for offset in (0..size).step_by(world.word as usize) {
                let at = section.address + offset;
                let stored = image.read_uint(at, image.target.address_size).unwrap_or(0);
                let filling = image.fixups(at..at.saturating_add(1)).pop().map(|it| it.filling);
                let table = match filling {
                    Some(Filling::Symbol { name, .. }) => Table::Named(name),
                    Some(Filling::Own(table)) => Table::At(table),
                    _ => Table::At(Address(stored)),
                };
                let may_be_table = match &table {
                    Table::Named(name) => name.ends_with("_type_infoE"),
                    Table::At(at) => image.section_at(*at).is_some_and(|it| !it.is_code()),
                };

                let object = module.to_runtime(at);
                let is_type = || world.kind_at(object).is_some();
                if may_be_table && *tables.entry(table).or_insert_with(is_type) {
                    found.extend(world.type_of(world.pointed(object)));
                }
            }
        }
        world.reads.replace(before);
        found
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Table {
    Named(String),
    At(Address),
}
