//! The files that the user has given, each opened when a question first names it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use unwind_core::{Archive, Elf, Identity, Input, OpenError, Opened, Program, Source};
use unwind_debug::Inspector;
use unwind_protocol::Address;
use unwind_protocol::message::{FileId, ProgramId};

use crate::binary::Binary;
use crate::error::Error;
use crate::link::OpenedLink;
use crate::shelf::Shelf;

/// What a file holds, once any compression is undone.
pub(crate) enum Content {
    /// The file as it was read stays until a program is made of it.
    Elf(Identity, Cell<Option<Box<Elf>>>),
    Archive(Archive),
    Link(Box<OpenedLink>),
    /// It may be a stack. The error says why it is no program.
    Other(Input, OpenError),
}

pub struct Files {
    pub(crate) shelf: Rc<Shelf>,
    pub(crate) inspector: Rc<Inspector>,
    contents: RefCell<BTreeMap<FileId, Rc<Content>>>,
    binaries: RefCell<BTreeMap<ProgramId, Binary>>,
    /// The one address that will be asked about.
    pub only_at: Option<Address>,
}

impl Default for Files {
    fn default() -> Self {
        Self::on(Shelf::default())
    }
}

impl Files {
    fn on(shelf: Shelf) -> Self {
        let (shelf, contents, binaries) = (Rc::new(shelf), RefCell::default(), RefCell::default());
        let inspector = Rc::new(Inspector::new(shelf.clone()));
        Self { inspector, shelf, contents, binaries, only_at: None }
    }

    /// The same files, none of them opened. Adding to one set does not add to the other.
    #[must_use]
    pub fn afresh(&self) -> Self {
        Self::on(Shelf::clone(&self.shelf))
    }

    /// Nothing is read until a question names the file, or looks for one like it.
    pub fn add(&mut self, id: FileId, name: String, source: Arc<dyn Source>) {
        self.shelf.0.borrow_mut().insert(id, Rc::new(Input { name, source }.into()));
        self.inspector.forget();
    }

    /// An id that no open file has.
    pub fn free_id(&self) -> FileId {
        FileId(self.shelf.0.borrow().last_key_value().map_or(0, |(last, _)| last.0 + 1))
    }

    pub fn remove(&mut self, id: FileId) {
        self.shelf.0.borrow_mut().remove(&id);
        self.inspector.forget();
        self.contents.get_mut().remove(&id);
        self.binaries.get_mut().retain(|program, _| !program.uses(id));
    }

    /// Has a stack's file open for one question. What has been read of the others stays.
    pub(crate) fn with_stack<T>(&self, input: Input, ask: impl FnOnce(FileId) -> T) -> T {
        let id = self.free_id();
        self.shelf.0.borrow_mut().insert(id, Rc::new(input.into()));
        let answer = ask(id);

        self.shelf.0.borrow_mut().remove(&id);
        self.contents.borrow_mut().remove(&id);
        self.binaries.borrow_mut().retain(|program, _| !program.uses(id));
        answer
    }

    pub fn name(&self, id: FileId) -> Result<String, Error> {
        Ok(self.input(id)?.name)
    }

    /// Answers are worthless if a file changed while it was being read.
    pub fn ensure_unchanged(&self) -> Result<(), Error> {
        let items = self.shelf.0.borrow();
        let changed = items.values().map(|item| &item.input).find(|it| it.source.has_changed());
        changed.map_or(Ok(()), |input| Err(Error::Changed.in_file(&input.name)))
    }

    /// The file exactly as it was given.
    pub(crate) fn input(&self, id: FileId) -> Result<Input, Error> {
        Ok(self.shelf.get(id).ok_or(Error::Closed)?.input.clone())
    }

    pub(crate) fn content(&self, id: FileId) -> Result<Rc<Content>, Error> {
        if let Some(content) = self.contents.borrow().get(&id) {
            return Ok(content.clone());
        }
        let content = Rc::new(match self.input(id)?.open_near(self.only_at)? {
            Opened::Elf(elf) => Content::Elf(elf.identity(), Some(elf).into()),
            Opened::Archive(archive) => Content::Archive(archive),
            Opened::Other(input, why) => match OpenedLink::from_file(&input) {
                Some(link) => Content::Link(Box::new(link?)),
                None => Content::Other(input, why),
            },
        });
        self.contents.borrow_mut().insert(id, content.clone());
        Ok(content)
    }

    /// The program, which is kept for the next question.
    pub fn binary(&self, id: ProgramId) -> Result<Binary, Error> {
        let binary = self.binary_once(id)?;
        Ok(self.binaries.borrow_mut().entry(id).or_insert(binary).clone())
    }

    /// The same without keeping it, as an archive may have thousands.
    pub fn binary_once(&self, id: ProgramId) -> Result<Binary, Error> {
        if let Some(binary) = self.binaries.borrow().get(&id) {
            return Ok(binary.clone());
        }
        let position = id.member.unwrap_or(0) as usize;
        let (program, member, selection) = match &*self.content(id.file)? {
            Content::Elf(..) => {
                // Only the first reading of a file leaves out symbols.
                let is_enough = |it: &Program| self.only_at.is_none_or(|pc| it.knows_all_of(pc));
                let first = Some(self.program(id)?).filter(is_enough);
                (Arc::new(first.map_or_else(|| self.program(id), Ok)?), None, None)
            }
            Content::Archive(archive) => {
                let member = archive.members.get(position).ok_or(Error::NoSuchProgram)?;
                (Arc::new(member.input.clone().open_program()?), Some(member.name.clone()), None)
            }
            Content::Link(link) if link.programs.is_empty() => {
                return Err(Error::LinkWithoutTables.in_file(&self.name(id.file)?));
            }
            Content::Link(link) => {
                let OpenedLink { programs, view } = &**link;
                let program = programs.get(position).ok_or(Error::NoSuchProgram)?;
                let member = (programs.len() > 1).then(|| program.name.clone());
                (program.clone(), member, view.selection.filter(|_| position == 0))
            }
            Content::Other(_, why) => return Err(why.clone().into()),
        };
        Ok(Binary { id, member, selection, program, inspector: self.inspector.clone() })
    }

    fn program(&self, id: ProgramId) -> Result<Program, Error> {
        let debug = id.debug.map(|debug| self.elf(debug)).transpose()?;
        Ok(self.elf(id.file)?.into_program(debug))
    }

    fn elf(&self, id: FileId) -> Result<Elf, Error> {
        let kept = if let Content::Elf(_, elf) = &*self.content(id)? { elf.take() } else { None };
        kept.map_or_else(|| Ok(self.input(id)?.open_elf()?), |elf| Ok(*elf))
    }
}
