//! What each fuzz target does with its input, and where its first inputs come from.
//!
//! A target passes if it returns: it looks for panics, hangs and runaway allocation.
#![doc(hidden)]

mod links;
mod programs;
mod seeds;
mod stacks;
mod throws;
mod views;

use std::ops::Range;

use object::{Object, ObjectSection};

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    all_seeds: fn() -> Vec<Vec<u8>>,
    /// If any are named, changes are kept inside sections whose names hold one of these. An
    /// input is then still a whole ELF file, which `unwindx` can open.
    sections: &'static [&'static str],
}

pub static TARGETS: [Target; 14] = [
    Target::whole("elf", programs::read, seeds::files),
    Target::within("dwarf", programs::read, &["eh_frame", "debug_frame", "gcc_except_table"]),
    Target::within("sframe", programs::read, &["sframe"]),
    Target::within("ehabi", programs::read, &["ARM.ex"]),
    Target::within("orc", programs::read, &["orc_"]),
    Target::within("check", programs::check, &[".text", "eh_frame", "sframe"]),
    Target { all_seeds: throws::seeds, ..Target::within("throw", throws::throw, throws::SECTIONS) },
    Target::whole("lines", programs::lines, seeds::with_lines),
    Target::whole("minidump", stacks::read, seeds::minidumps),
    Target::whole("profile", stacks::profile, seeds::profiles),
    Target::whole("core", stacks::read, seeds::cores),
    Target::whole("text", stacks::read, seeds::texts),
    Target::whole("link", links::open, links::seeds),
    Target::whole("source", programs::assemble, seeds::sources),
];

impl Target {
    const fn whole(name: &'static str, run: fn(&[u8]), all_seeds: fn() -> Vec<Vec<u8>>) -> Self {
        Self { name, run, all_seeds, sections: &[] }
    }

    const fn within(name: &'static str, run: fn(&[u8]), sections: &'static [&'static str]) -> Self {
        Self { name, run, all_seeds: seeds::files, sections }
    }

    pub fn named(name: &str) -> &'static Self {
        let found = TARGETS.iter().find(|target| target.name == name);
        found.unwrap_or_else(|| {
            panic!("the targets are {:?}", TARGETS.each_ref().map(|one| one.name))
        })
    }

    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let mut seeds = (self.all_seeds)();
        seeds.retain(|seed| self.sections.is_empty() || self.part_to_change(seed, 0).is_some());
        seeds
    }

    /// One of the target's sections, or `None` if any byte may change.
    pub fn part_to_change(&self, input: &[u8], choice: usize) -> Option<Range<usize>> {
        let file = object::File::parse(input).ok().filter(|_| !self.sections.is_empty())?;
        let is_wanted = |name: &str| self.sections.iter().any(|part| name.contains(part));
        let wanted = file.sections().filter(|section| section.name().is_ok_and(is_wanted));
        let parts: Vec<Range<usize>> = wanted
            .filter_map(|section| section.file_range())
            .map(|(start, size)| start as usize..start.saturating_add(size) as usize)
            .filter(|part| !part.is_empty() && part.end <= input.len())
            .collect();
        parts.get(choice.checked_rem(parts.len())?).cloned()
    }
}
