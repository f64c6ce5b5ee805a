//! Throws from one stack.

use std::collections::BTreeSet;
use std::ops::Range;

use unwind_core::Lsda;
use unwind_protocol::Text;
use unwind_stack::Module;
use unwind_walk::{Process, Walk};

use crate::exception::{PANIC, Thrown};
use crate::origin::ThrowSite;
use crate::phases::Throw;
use crate::runtime::Role;
use crate::types::{Catalog, Type};
use crate::verdict::{Doubt, Outcome};
use crate::world::World;

pub struct Thrower<'a> {
    pub(crate) world: World<'a>,
    /// By every table and by the code, as the run-time's own frames may need.
    pub(crate) walk: &'a Walk,
    pub(crate) site: ThrowSite,
    pub(crate) is_example: bool,
}

/// What a link needs to repeat a throw, besides the frames' entries.
pub struct Baggage {
    /// For `Thrower::new`.
    pub facts: String,
    /// An empty range asks only for the symbol there.
    pub reads: Vec<Range<u64>>,
}

impl<'a> Thrower<'a> {
    /// `facts` are those of a link's baggage, or empty.
    pub fn new(process: &'a Process, walk: &'a Walk, is_example: bool, facts: &str) -> Self {
        let world = World::new(process, facts);
        let site = if is_example { ThrowSite::default() } else { world.throw_site(walk) };
        Self { world, walk, site, is_example }
    }

    /// The stack's own throw, if it is in one.
    pub fn own_throw(&self) -> Option<Throw> {
        self.site.called?;
        let is_unexplained = self.site.called == Some(Role::Terminate)
            && self.already_forbidden(self.walk).is_none();
        let is_own_call = is_unexplained && self.is_terminated_by_hand();
        if is_own_call && self.site.own.is_none() {
            return None;
        }

        let mut throw = match &self.site.own {
            Some((thrown, source)) => self.run(thrown, Some(source.clone())),
            None => self.throw_unread(),
        };
        let doubt = match throw.verdict.outcome {
            _ if is_unexplained && !is_own_call => Some(
                "the program terminated, but its stack does not show what called for that".into(),
            ),
            Outcome::Caught if self.site.has_terminated => Some(
                Text::from("the program terminated, but by these files ")
                    .then(throw.verdict.message.clone()),
            ),
            _ => None,
        };
        if let Some(message) = doubt {
            let advice =
                "Add the debug files, and check that each file is the build that ran.".into();
            (throw.verdict, throw.pads) = (Doubt { message, advice }.into(), Vec::new());
            throw.searched.clear();
        }
        let is_failed_rethrow = self.site.called == Some(Role::Raise) && self.site.has_terminated;
        if is_failed_rethrow && throw.verdict.outcome == Outcome::Unknown {
            let hint = Text::from("A ").code("throw;").plain(
                " with no exception being handled ends this way, and is the likeliest cause. ",
            );
            throw.verdict.advice = hint.then(throw.verdict.advice);
        }
        Some(throw)
    }

    /// Throws something of which nothing is known.
    pub fn throw_unread(&self) -> Throw {
        self.run(&Thrown::Unread, None)
    }

    /// Whether the program itself called `std::terminate`.
    pub fn is_terminated_by_hand(&self) -> bool {
        let pair =
            self.site.frame.checked_sub(1).and_then(|index| self.walk.frames.get(index..index + 2));
        self.site.called == Some(Role::Terminate)
            && pair.is_some_and(|pair| self.world.is_named(&pair[0]))
    }

    /// `name` is a type's, mangled or not.
    pub fn throw(&self, name: &str) -> Throw {
        let name = name.trim();
        let is_panic = |word: &&str| name.eq_ignore_ascii_case(word);
        let thrown = match self.catalog().find(name) {
            Some(found) => Thrown::Cxx(found),
            None if [PANIC, "panic", "rust_panic"].iter().any(is_panic) => Thrown::Panic,
            None => Thrown::Unknown(name.to_owned()),
        };

        let mut throw = self.run(&thrown, None);
        if matches!(thrown, Thrown::Unknown(_)) && throw.verdict.outcome != Outcome::Unknown {
            throw
                .notes
                .push("No open file knows this type, but the outcome is the same for any.".into());
        }
        if self.site.has_terminated && throw.verdict.outcome == Outcome::Caught {
            throw
                .notes
                .push("The program has terminated, so this is not the throw that it made.".into());
        }
        throw
    }

    /// The types to choose from, those that the stack catches first.
    pub fn types(&self) -> Vec<String> {
        let is_rust = |(_, lsda): &(_, Lsda)| {
            lsda.personality.as_ref().is_some_and(|it| it.ends_with("rust_eh_personality"))
        };
        let panic = self.lsdas().iter().any(is_rust).then(|| PANIC.to_owned());
        panic.into_iter().chain(self.catalog().titles()).collect()
    }

    fn lsdas(&self) -> Vec<(&'a Module, Lsda)> {
        let addresses =
            self.walk.frames.iter().skip(self.site.frame).map(|frame| frame.lookup_pc());
        let mut seen = BTreeSet::new();
        let lsda = |address| {
            let module = self.world.module_at(address)?;
            let (table, id) = module
                .program
                .as_ref()?
                .find(Some(self.world.format()), module.to_file(address))?;
            Some((module, table.lsda(id)?))
        };
        addresses.filter(|&address| seen.insert(address)).filter_map(lsda).collect()
    }

    fn catalog(&self) -> Catalog<'_> {
        let world = &self.world;
        let mut caught: Vec<Type> = Vec::new();
        for (module, lsda) in self.lsdas() {
            let clauses = lsda.call_sites.iter().flat_map(|site| &site.clauses);
            let named = BTreeSet::from_iter(clauses.flat_map(|clause| &clause.types));
            caught.extend(
                named.into_iter().filter_map(|&it| world.type_of(world.follow(module, it))),
            );
        }
        Catalog { world, caught }
    }

    /// Enough for the throws so far, and for one of any type that the stack catches.
    pub fn baggage(self) -> Baggage {
        let world = &self.world;
        self.catalog().caught.iter().for_each(|caught| world.read_whole(caught));
        self.site.own.iter().for_each(|(thrown, _)| {
            if let Thrown::Cxx(own) = thrown {
                world.read_whole(own);
            }
        });

        let frames = self.runtime_walk().frames;
        let code = frames.iter().skip(self.site.frame).map(|it| (it.lookup_pc(), it.is_thumb));
        for (address, is_thumb) in BTreeSet::from_iter(code) {
            let Some(((table, id), module)) = world.entry_at(address).zip(world.module_at(address))
            else {
                continue;
            };
            let Some(lsda) = table.lsda(id) else { continue };
            lsda.routine.and_then(|routine| world.routine(module, routine));

            let pc = module.to_file(address);
            let site = lsda.call_sites.iter().find(|site| (site.start..site.end).contains(&pc));
            site.and_then(|site| world.fate(module, site.landing_pad?, is_thumb));
        }

        let range = |(start, size): (u64, u64)| start..start.saturating_add(size);
        Baggage {
            facts: world.facts.to_text(),
            reads: world.reads.take().into_iter().map(range).collect(),
        }
    }
}
