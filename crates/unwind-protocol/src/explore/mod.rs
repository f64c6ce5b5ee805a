//! The views of a file and of one function.

mod bytes;
mod files;
mod function;
mod list;
mod overview;
mod source;
mod timeline;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use bytes::*;
pub use files::*;
pub use function::*;
pub use list::*;
pub use overview::*;
pub use source::*;
pub use timeline::*;

use crate::Address;
use crate::id::{FileId, ProgramId};
use crate::question::queries;
use crate::scenario::StackSource;
pub use crate::selection::{EntryId, Selection, Subject};

queries! {
    /// Says what each file is, and pairs debug files with their programs.
    Identify { files: Vec<FileId> } -> Catalog;
    /// What to open from the user's folders for the `open` files and their stack.
    Gather { open: Vec<FileId>, stack: Option<StackSource> } -> Vec<FileId>;
    /// What to open from a folder that came alone: its first dump, or else its first programs.
    Browse { files: Vec<FileId> } -> Vec<FileId>;
    Describe { program: ProgramId } -> ProgramView;
    /// Each `round` counts some more functions, until the overview is complete.
    Summarise { program: ProgramId, round: u32 } -> Overview;
    /// A stretch of the function list. `around` asks where that address stands in it, and
    /// `centre` moves the stretch to hold that address, in its middle if it must move at all.
    /// Each `round` measures some more functions, until the list can be sorted.
    ListFunctions {
        program: ProgramId,
        choice: Choice,
        round: u32,
        range: Range<u32>,
        centre: Option<Address>,
        around: Option<Address>
    } -> FunctionPage;
    /// Builds the index of names, so that the first letter typed need not wait for it.
    PrepareSearch { program: ProgramId } -> ();
    /// The address that a name, `name+offset` or number stands for.
    Find { program: ProgramId, text: String } -> Address;
    /// The member of its archive that best defines a name. If several do, `program` comes first.
    FindMember { program: ProgramId, text: String } -> Option<ProgramId>;
    /// The first member of an archive that has code.
    FindCode { file: FileId } -> Option<ProgramId>;
    /// What covers the selected PC, and what its rules say there.
    Locate { program: ProgramId, selection: Selection, layout: Layout } -> PointView;
    ShowFunction { subject: Subject, layout: Layout } -> FunctionView;
    ListLines { subject: Subject, layout: Layout, range: Range<u32> } -> LinePage;
    /// A stretch of fields. Without `first`, the one that sets the rules for `around`.
    ListFields { subject: Subject, part: Part, first: Option<u32>, around: Address } -> FieldPage;
    /// The state after `step + 1` opcodes, counting the CIE's.
    StepOpcodes { subject: Subject, step: u32 } -> OpcodeStep;
    ShowDirectives { subject: Subject } -> String;
    ListSearchTable { program: ProgramId, range: Range<u32> } -> SearchTablePage;
    /// The terms that explain themselves on hover. With names, those of directives and DWARF's too.
    ListTerms { with_names: bool } -> Vec<Term>;
}

/// A word of the glossary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    /// What `Style::Term` holds. Several keys may share an explanation.
    pub keys: Vec<String>,
    pub title: String,
    pub topic: String,
    pub explanation: String,
}

impl Term {
    /// Those that mention `text`, after those that have it in their titles.
    pub fn search<'a>(terms: &'a [Self], text: &str) -> Vec<&'a Self> {
        let plain = |text: &str| {
            let kept = text.chars().filter(|c| !matches!(c, ' ' | '`' | '-' | '−'));
            kept.map(|c| c.to_ascii_lowercase()).collect::<String>()
        };
        // `DW_OP_breg7` is found under `DW_OP_breg`.
        let wanted = plain(text);
        let family = wanted.trim_end_matches(|c: char| c.is_ascii_digit());
        let wanted = if wanted.starts_with("dw_") { family } else { &wanted };

        let (mut found, others): (Vec<_>, Vec<_>) =
            terms.iter().partition(|term| plain(&term.title).contains(wanted));
        found.extend(others.into_iter().filter(|term| plain(&term.explanation).contains(wanted)));
        found
    }
}
