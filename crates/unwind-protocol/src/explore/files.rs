//! What a set of files turned out to hold.

use serde::{Deserialize, Serialize};

use crate::id::{FileId, ProgramId};
use crate::link::LinkView;
use crate::problem::Problem;
use crate::scenario::Scenario;
use crate::{Format, Register, TargetName};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Catalog {
    /// Every usable file, in the order given.
    pub files: Vec<FileItem>,
    /// The programs in them. An archive gives one for each member.
    pub programs: Vec<ProgramItem>,
    pub links: Vec<LinkItem>,
    /// Why a file is of no use, or of less than it should be.
    pub problems: Vec<(FileId, Problem)>,
}

impl Catalog {
    /// The programs that a file stands for. If it has none, opening the one that is given says why.
    pub fn programs_of(&self, file: FileId) -> Vec<ProgramId> {
        let ids = || self.programs.iter().map(|item| item.id);
        let own = Vec::from_iter(ids().filter(|id| id.file == file));
        if !own.is_empty() {
            return own;
        }

        // A debug file has joined its program, or an open file stands in for all that a link holds.
        let shown = || self.links.iter().find(|link| link.file == file)?.shown;
        vec![ids().find(|id| id.uses(file)).or_else(shown).unwrap_or(file.into())]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileItem {
    pub id: FileId,
    pub name: String,
    pub kind: FileKind,
    /// The stack that it holds.
    pub scenario: Option<Scenario>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    Program,
    Archive,
    /// The debug file of one of the programs, or a file that debug info refers to.
    Debug,
    Link,
    Core,
    /// A scenario file or a debugger's output.
    Stack,
    /// A `perf.data`.
    Profile,
    /// The text of a program's source.
    Source,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramItem {
    pub id: ProgramId,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkItem {
    pub file: FileId,
    /// The program that it leads into: its own part of a file, or the file itself if that is open.
    pub shown: Option<ProgramId>,
    pub view: LinkView,
}

/// What every view needs to know about the program on show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramView {
    pub id: ProgramId,
    pub name: String,
    /// `None` for a machine whose ABI is not known.
    pub target: Option<TargetName>,
    pub target_title: String,
    pub formats: Vec<Format>,
    pub build_id: Option<Vec<u8>>,
    /// Only some of the file is here, as it came from a link.
    pub sparse: bool,
    pub has_lines: bool,
    pub palette: Palette,
    pub problems: Vec<Problem>,
}

/// Gives each register one colour in every panel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Palette {
    pub stack_pointer: Option<Register>,
    pub return_address: Option<Register>,
    /// The registers that functions save, the frame pointer first.
    pub saved: Vec<Register>,
}

/// What a register's colour is chosen by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hue {
    Cfa,
    ReturnAddress,
    /// Less than [`Palette::HUES`].
    Numbered(usize),
}

impl Palette {
    pub const HUES: usize = 7;

    pub fn has(&self, register: Register) -> bool {
        [self.stack_pointer, self.return_address].contains(&Some(register))
            || self.saved.contains(&register)
    }

    pub fn hue(&self, register: Register) -> Hue {
        if self.stack_pointer == Some(register) {
            return Hue::Cfa;
        }
        if self.return_address == Some(register) {
            return Hue::ReturnAddress;
        }
        let position = self.saved.iter().position(|&saved| saved == register);
        Hue::Numbered(position.unwrap_or(usize::from(register.0)) % Self::HUES)
    }
}
