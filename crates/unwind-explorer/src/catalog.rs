//! Says what a set of files holds, and which of them belong together.

use unwind_core::Identity;
use unwind_core::{NameMatch, TypedName};
use unwind_protocol::explore::{Catalog, FileItem, FileKind, LinkItem, ProgramItem};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::stack::Setting;
use unwind_stack::StackError;

use crate::error::Error;
use crate::files::{Content, Files};
use crate::link::{OpenedLink, same_build};

/// Whether it is named as the source of a compiled program is.
pub fn is_source(name: &str) -> bool {
    const EXTENSIONS: &str =
        "c h cc hh cp cpp hpp cxx hxx inl ipp tcc rs go zig d ml f90 adb swift s asm inc";
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}

impl Files {
    /// What the file is by itself. Any that is nothing else may be a stack.
    pub fn kind(&self, id: FileId) -> Result<FileKind, Error> {
        Ok(match *self.content(id)? {
            Content::Elf(..) => FileKind::Program,
            Content::Archive(_) => FileKind::Archive,
            Content::Link(_) => FileKind::Link,
            Content::Other(..) => FileKind::Stack,
        })
    }

    /// Whether it is an ELF file, whole or damaged, or an archive that holds one. A core is not.
    pub fn holds_code(&self, id: FileId) -> bool {
        self.input(id).is_ok_and(|input| input.holds_code())
    }

    pub fn identify(&self, files: &[FileId]) -> Catalog {
        let (mut catalog, wholes) = (Catalog::default(), self.paired(files));
        for &id in files {
            match self.list(id, &wholes, &mut catalog) {
                Ok(item) => catalog.files.push(item),
                Err(error) => catalog.problems.push((id, error.into())),
            }
        }
        catalog
    }

    /// The stack in a core, a scenario file, a debugger's output or a link.
    pub fn scenario(&self, id: FileId, programs: &[ProgramId]) -> Result<Scenario, Error> {
        let target = |program: &ProgramId| match &*self.content(program.file).ok()? {
            Content::Elf(identity, _) => Some(identity.target),
            _ => None,
        };
        match &*self.content(id)? {
            Content::Link(link) => Ok(link.view.scenario.clone().unwrap_or_default()),
            Content::Other(input, _) => Ok(unwind_stack::recognise(
                input,
                &Vec::from_iter(programs.iter().filter_map(target)),
            )?),
            _ => Err(Error::NotAStack),
        }
    }

    /// The walk of a stack's file among `ids`, the programs and links that go with it.
    pub fn setting(&self, stack: FileId, ids: &[FileId], scenario: Scenario) -> Setting {
        let Catalog { programs, links, .. } = self.identify(ids);
        let program = links.first().and_then(|link| link.shown);
        let selection = links.first().and_then(|link| link.view.selection);
        Setting { programs, files: vec![stack], program, selection, scenario: scenario.into() }
    }

    /// Those of `programs` that have a symbol of the name in `text`, or else of that own name.
    pub fn defining(&self, programs: &[ProgramId], text: &str) -> Vec<ProgramId> {
        let name = text.rsplit_once('+').map_or(text, |(name, _)| name).trim();
        let typed = TypedName::new(name);
        let rank = |&id: &ProgramId| {
            let program = self.binary_once(id).ok()?.program;
            let best = program.image.symbols.name(program.symbols_named(name).first()?);
            Some((typed.matches(&best).unwrap_or(NameMatch::Whole), id))
        };
        let found = Vec::from_iter(programs.iter().filter_map(rank));
        let best = found.iter().map(|&(how, _)| how).min();
        found.into_iter().filter(|&(how, _)| Some(how) == best).map(|(_, id)| id).collect()
    }

    /// Adds the file's programs to the catalog.
    fn list(
        &self,
        id: FileId,
        wholes: &[ProgramId],
        catalog: &mut Catalog,
    ) -> Result<FileItem, Error> {
        let name = &self.name(id)?;
        let item = |kind, scenario| Ok(FileItem { id, name: name.to_owned(), kind, scenario });
        match &*self.content(id)? {
            Content::Elf(..) => {
                let Some(&id) = wholes.iter().find(|whole| whole.file == id) else {
                    return item(FileKind::Debug, None);
                };
                catalog.programs.push(ProgramItem { id, name: name.to_owned() });
            }
            Content::Link(link) => self.list_link(id, link, wholes, catalog),
            Content::Archive(archive) => {
                catalog.programs.extend(archive.members.iter().zip(0..).map(|(member, index)| {
                    ProgramItem {
                        id: ProgramId { member: Some(index), ..id.into() },
                        name: member.name.clone(),
                    }
                }));
                let damage = archive.damage.iter().map(|why| format!("{name}: {why}"));
                catalog.problems.extend(damage.map(|why| (id, Problem::warning(why))));
            }
            Content::Other(..) if is_source(name) => {
                let advice = format!(
                    "{name} is source, not an ELF file: open a program that was built from it with -g to see its lines"
                );
                catalog.problems.extend(wholes.is_empty().then(|| (id, Problem::warning(advice))));
                return item(FileKind::Source, None);
            }
            Content::Other(_, not_elf) => {
                use StackError::{Empty, NotText, NothingUnderstood, TextTooLarge};
                let scenario = self.scenario(id, wholes).map_err(|error| match error {
                    Error::Stack(Empty | NotText | NothingUnderstood(_) | TextTooLarge(_)) => {
                        not_elf.clone().into()
                    }
                    error => error.in_file(name),
                })?;
                let kind = match scenario.source {
                    StackSource::Core { .. } => FileKind::Core,
                    StackSource::Sample { .. } => FileKind::Profile,
                    _ => FileKind::Stack,
                };
                return item(kind, Some(scenario));
            }
        }
        item(self.kind(id)?, None)
    }

    /// A file that is open stands in for the link's part of it.
    fn list_link(
        &self,
        file: FileId,
        link: &OpenedLink,
        wholes: &[ProgramId],
        catalog: &mut Catalog,
    ) {
        let mut shown = None;
        for (part, index) in link.programs.iter().zip(0..) {
            let is_it =
                |&id: &ProgramId| self.binary(id).is_ok_and(|it| same_build(part, &it.program));
            let id = wholes.iter().copied().find(is_it).unwrap_or_else(|| {
                let id = ProgramId { member: (index > 0).then_some(index), ..file.into() };
                catalog.programs.push(ProgramItem { id, name: part.name.clone() });
                id
            });
            shown.get_or_insert(id);
        }
        catalog.links.push(LinkItem { file, shown, view: link.view.clone() });
    }

    /// The ELF files that are no other's debug file, each with its own.
    ///
    /// One that was plainly meant for a program but does not match is given to it too, so that
    /// the program's warnings say why.
    pub(crate) fn paired(&self, files: &[FileId]) -> Vec<ProgramId> {
        let identity = |&id: &FileId| match &*self.content(id).ok()? {
            Content::Elf(identity, _) if !identity.is_companion => Some((id, identity.clone())),
            _ => None,
        };
        let elves: Vec<(FileId, Identity)> = files.iter().filter_map(identity).collect();
        let (mut programs, mut joined) = (Vec::new(), Vec::new());
        for (file, own) in &elves {
            let mut others =
                elves.iter().filter(|(other, _)| other != file && !joined.contains(other));
            let matching = others.clone().find(|(_, other)| own.is_described_by(other));
            let is_meant = |(_, other): &&(FileId, Identity)| {
                other.is_debug_file && !own.is_debug_file && (elves.len() == 2 || own.names(other))
            };
            let debug = matching.or_else(|| others.find(is_meant)).map(|&(debug, _)| debug);
            joined.extend(matching.map(|&(debug, _)| debug));
            programs.push(ProgramId { debug, ..(*file).into() });
        }
        programs.retain(|program| !joined.contains(&program.file));
        programs
    }
}
