//! Picks from the user's folders the files that a stack or a program needs.

use std::cmp::Reverse;
use std::sync::Arc;

use unwind_core::{Identity, Input, Program};
use unwind_protocol::file_name;
use unwind_protocol::message::FileId;
use unwind_protocol::scenario::StackSource;
use unwind_stack::Wanted;

use crate::catalog::is_source;
use crate::files::{Content, Files};
use crate::stack::unwinder::file_of;

/// A core that lists no files names its libraries only once its executable is found.
const ROUNDS: usize = 2;
/// So many files of one name are opened.
const MAX_NAMESAKES: usize = 8;
/// So many programs of a folder are opened unasked.
const MAX_BROWSED: usize = 32;

impl Files {
    /// The dump that lies least deep among a folder's files, or else the programs that do.
    pub fn browse(&self, files: &[FileId]) -> Vec<FileId> {
        let mut inputs =
            Vec::from_iter(files.iter().filter_map(|&id| Some((id, self.input(id).ok()?))));
        inputs.retain(|(_, input)| !is_source(&input.name));
        inputs.sort_by_key(|(_, input)| input.name.matches('/').count());
        if let Some(&(dump, _)) =
            inputs.iter().find(|(_, input)| unwind_stack::is_binary_dump(input))
        {
            return vec![dump];
        }
        let is_program = |(id, input): &&(FileId, Input)| {
            input.holds_code() && self.identity(*id).is_some_and(|it| !it.is_debug_file)
        };
        inputs.iter().filter(is_program).map(|&(id, _)| id).take(MAX_BROWSED).collect()
    }

    /// What to open besides `open`: the files that the stack had loaded, and everyone's debug file.
    pub fn gather(&self, open: &[FileId], stack: Option<&StackSource>) -> Vec<FileId> {
        let mut all = open.to_vec();
        for source in stack.into_iter().cycle().take(ROUNDS) {
            let file = file_of(self, source, open);
            let wanted = unwind_stack::wanted(source, file.as_ref(), &self.programs_among(&all));
            let found = Vec::from_iter(wanted.iter().filter_map(|wanted| self.find(wanted)));
            let known = all.len();
            for id in found {
                all.extend((!all.contains(&id)).then_some(id));
            }
            if all.len() == known {
                break;
            }
        }

        for program in self.paired(&all).into_iter().filter(|it| it.debug.is_none()) {
            all.extend(self.debug_file_of(program.file).filter(|id| !all.contains(id)));
        }
        all.split_off(open.len())
    }

    fn programs_among(&self, files: &[FileId]) -> Vec<Arc<Program>> {
        let programs = self.identify(files).programs.into_iter();
        programs.filter_map(|item| Some(self.binary(item.id).ok()?.program)).collect()
    }

    fn identity(&self, id: FileId) -> Option<Identity> {
        match &*self.content(id).ok()? {
            Content::Elf(identity, _) if !identity.is_companion => Some(identity.clone()),
            _ => None,
        }
    }

    fn namesakes(&self, path: &str) -> Vec<FileId> {
        let mut found = self.shelf.namesakes(path);
        if found.is_empty() && path.ends_with(".ko") {
            // The kernel spells a module's `-` as `_`.
            found = self
                .shelf
                .matching(|item| file_name(&item.input.name).replace('-', "_").starts_with(path));
        }
        let programs = found.into_iter().filter(|(_, item)| item.input.holds_code());
        programs.map(|(id, _)| id).take(MAX_NAMESAKES).collect()
    }

    /// The right build under any name. Failing that, its debug file, and then the likeliest namesake.
    fn find(&self, wanted: &Wanted) -> Option<FileId> {
        let Wanted { path, build_id, .. } = wanted;
        let first = |ids: &[FileId], is_wanted: &dyn Fn(&Identity) -> bool| {
            ids.iter().copied().find(|&id| self.identity(id).is_some_and(|it| is_wanted(&it)))
        };
        let namesakes = self.namesakes(path);
        let by_build = build_id.as_ref().and_then(|id| {
            first(&namesakes, &|it| it.build_id == *build_id && !it.is_debug_file).or_else(|| {
                let copies = self.shelf.of_build(id);
                first(&copies, &|it| !it.is_debug_file).or_else(|| first(&copies, &|_| true))
            })
        });
        let programs =
            namesakes.iter().filter(|&&id| first(&[id], &|it| !it.is_debug_file).is_some());
        let fit = |&id: &FileId| self.binary(id.into()).map_or(0, |it| wanted.fit(&it.program));
        by_build.or_else(|| programs.copied().min_by_key(|id| Reverse(fit(id))))
    }

    fn debug_file_of(&self, program: FileId) -> Option<FileId> {
        let own = self.identity(program).filter(|it| !it.has_debug_info)?;
        let best = |ids: Vec<FileId>| {
            let fitting = ids.into_iter().filter_map(|id| {
                Some((id, self.identity(id).filter(|it| own.is_described_by(it))?))
            });
            fitting.max_by_key(|(_, it)| it.has_debug_info).map(|(id, _)| id)
        };
        let id = own.build_id.as_deref();
        best(id.map(|id| self.shelf.filed_under(id)).unwrap_or_default())
            .or_else(|| best(self.namesakes(&own.debug_link.as_ref()?.name)))
            .or_else(|| best(self.shelf.of_build(id?)))
    }
}
