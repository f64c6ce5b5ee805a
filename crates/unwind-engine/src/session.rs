//! The files that the engine has been given, each opened when a request first names it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use unwind_core::{Archive, CORE_HAS_NO_TABLES, Input, Opened, Program, open_all};
use unwind_protocol::message::{FileId, Problem, ProgramId};

use crate::share::{self, OpenedLink};

/// What a file holds, once any compression is undone.
#[derive(Clone)]
pub(crate) enum Content {
    Program(Arc<Program>),
    Archive(Arc<Archive>),
    Core(Input),
    Link(Arc<OpenedLink>),
    /// It may be text or a raw stack. The problem says why it is no program.
    Other(Input, Problem),
}

#[derive(Default)]
pub(crate) struct Session {
    files: BTreeMap<FileId, Input>,
    contents: RefCell<BTreeMap<FileId, Content>>,
    /// Archive members, and programs joined to their debug files.
    composed: RefCell<BTreeMap<ProgramId, Arc<Program>>>,
}

impl Session {
    pub fn add(&mut self, id: FileId, input: Input) {
        self.files.insert(id, input);
    }

    pub fn remove(&mut self, id: FileId) {
        self.files.remove(&id);
        self.contents.get_mut().remove(&id);
        self.composed.get_mut().retain(|program, _| !program.uses(id));
    }

    /// The file exactly as it was given.
    pub fn raw_file(&self, id: FileId) -> Result<Input, Problem> {
        self.files.get(&id).cloned().ok_or_else(|| Problem::error("That file has been closed."))
    }

    /// The file, decompressed if it is a core or text.
    pub fn file(&self, id: FileId) -> Result<Input, Problem> {
        match self.content(id) {
            Ok(Content::Core(input) | Content::Other(input, _)) => Ok(input),
            _ => self.raw_file(id),
        }
    }

    pub fn content(&self, id: FileId) -> Result<Content, Problem> {
        if let Some(content) = self.contents.borrow().get(&id) {
            return Ok(content.clone());
        }
        let content = match self.raw_file(id)?.open().map_err(Problem::error)? {
            Opened::Program(program) => Content::Program(Arc::from(program)),
            Opened::Archive(archive) => Content::Archive(Arc::new(archive)),
            Opened::Core(input) => Content::Core(input),
            Opened::Other(input, why) => match OpenedLink::from_file(&input) {
                Some(link) => Content::Link(Arc::new(link.map_err(share::refusal)?)),
                None => Content::Other(input, Problem::error(why)),
            },
        };
        self.contents.borrow_mut().insert(id, content.clone());
        Ok(content)
    }

    pub fn program(&self, id: ProgramId) -> Result<Arc<Program>, Problem> {
        if let Some(program) = self.composed.borrow().get(&id) {
            return Ok(Arc::clone(program));
        }
        let program = match (self.content(id.file)?, id.debug) {
            (Content::Program(program), None) => return Ok(program),
            (Content::Program(_), Some(debug)) => {
                let joined = self.open_together(&[id.file, debug])?.into_iter().next();
                joined.ok_or_else(|| Problem::error("The file can no longer be read."))?.1
            }
            (Content::Archive(archive), _) => {
                let member = id.member.and_then(|index| archive.members.get(index as usize));
                let member = member.ok_or_else(|| Problem::error("There is no such member."))?;
                member.input.clone().open_program().map_err(Problem::error)?
            }
            (Content::Link(link), _) => {
                let program = link.programs.get(id.member.unwrap_or(0) as usize).cloned();
                return program.ok_or_else(|| Problem::error("That file is not in this link."));
            }
            (Content::Core(_), _) => return Err(Problem::error(CORE_HAS_NO_TABLES)),
            (Content::Other(_, why), _) => return Err(why),
        };
        Ok(self.keep(id, program))
    }

    /// Opens ELF files afresh, joining each debug file to its program.
    pub fn open_together(&self, files: &[FileId]) -> Result<Vec<(FileId, Program)>, Problem> {
        let inputs = files.iter().map(|&id| self.raw_file(id)).collect::<Result<_, _>>()?;
        let programs = open_all(inputs).into_iter().filter_map(|(index, opened)| match opened {
            Ok(Opened::Program(program)) => Some((files[index], *program)),
            _ => None,
        });
        Ok(programs.collect())
    }

    pub fn keep(&self, id: ProgramId, program: Program) -> Arc<Program> {
        let program = Arc::new(program);
        self.composed.borrow_mut().insert(id, Arc::clone(&program));
        program
    }
}
