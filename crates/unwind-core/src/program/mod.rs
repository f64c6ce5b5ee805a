//! An image together with its tables.

mod audit;
mod excerpt;
mod functions;
mod naming;
mod resolve;
mod spelling;
pub(crate) mod typed_name;

use std::sync::{Arc, OnceLock};

use unwind_protocol::explore::{self, Selection};
use unwind_protocol::{Address, Format};

pub use excerpt::{Cutter, Excerpt};
pub use functions::Function;
pub use naming::Named;
pub use resolve::ResolveError;

use crate::formats::eh_frame_hdr::Index;
use crate::formats::{self, EntryId, Table};
use crate::image::{FileKind, Image, demangle};
use crate::problem::{Problem, ProblemKind};
use crate::rules::Wording;

pub struct Program {
    /// The file's name, as given.
    pub name: String,
    pub image: Arc<Image>,
    /// The compression that was undone to read it, outermost first.
    pub wrappers: Vec<&'static str>,
    /// The name of the debug file that was joined to it.
    pub debug_file: Option<String>,
    /// Each format's table, indexed when first asked for.
    pub(crate) tables: [OnceLock<Option<Table>>; Format::ALL.len()],
    pub(crate) functions: OnceLock<Vec<Function>>,
}

impl Program {
    pub(crate) fn new(name: String, image: Image) -> Self {
        Self {
            name,
            image: Arc::new(image),
            wrappers: Vec::new(),
            debug_file: None,
            tables: Default::default(),
            functions: OnceLock::new(),
        }
    }

    /// The format's table, if its section is there, even with no entries.
    fn indexed(&self, format: Format) -> Option<&Table> {
        self.tables[format as usize]
            .get_or_init(|| formats::index(&self.image, format, None))
            .as_ref()
    }

    /// The format's table, if it has any entries.
    pub fn table(&self, format: Format) -> Option<&Table> {
        self.indexed(format).filter(|table| !table.entries().is_empty())
    }

    /// The tables that have entries, in order of preference.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        Format::ALL.into_iter().filter_map(|format| self.table(format))
    }

    /// The entry that covers `pc`, in the format given or else in the first that has one.
    pub fn find(&self, format: Option<Format>, pc: Address) -> Option<(&Table, EntryId)> {
        let formats =
            Format::ALL.into_iter().filter(|&each| format.is_none_or(|only| only == each));
        formats
            .filter_map(|format| self.table(format))
            .find_map(|table| Some((table, table.find(pc)?)))
    }

    /// Whether it has every symbol that the row at `pc` needs. One that was opened near `pc` may not.
    pub fn knows_all_of(&self, pc: Address) -> bool {
        let Some(known) = &self.image.symbols_within else { return true };
        // Other formats take their entries' ranges from symbols.
        self.find(None, pc).is_some_and(|(table, id)| {
            let entry = table.entry(id);
            table.format.is_dwarf() && known.start < entry.start && entry.end < known.end
        })
    }

    /// The entry that a view names, if this program has it.
    pub fn entry(&self, id: explore::EntryId) -> Option<(&Table, EntryId)> {
        let table = self.table(id.format)?;
        ((id.index as usize) < table.entries().len()).then_some((table, EntryId(id.index)))
    }

    /// The entry that is picked, or else one that covers the PC, in the chosen format if possible.
    pub fn selected(&self, selection: Selection) -> Option<(&Table, EntryId)> {
        let Selection { pc, format, entry } = selection;
        let picked = entry.and_then(|id| self.entry(id));
        let picked = picked.filter(|(table, id)| table.entry(*id).contains(pc));
        picked.or_else(|| self.find(format, pc)).or_else(|| self.find(None, pc))
    }

    pub fn wording(&self, table: &Table, id: EntryId) -> Wording {
        Wording::new(self.image.target, table.info(id).return_address)
    }

    /// `.eh_frame_hdr`, if there is one.
    pub fn frame_index(&self) -> Option<Result<Index<'_>, Problem>> {
        Index::read(&self.image)
    }

    /// The faults met in opening the file and indexing its tables. See also [`Self::audit`].
    pub fn problems(&self) -> Vec<Problem> {
        let tables = Format::ALL.into_iter().filter_map(|format| self.indexed(format));
        let all = self.image.problems.iter().chain(tables.flat_map(|table| &table.problems));
        all.cloned().chain(self.needed_file().filter(|_| self.tables().next().is_some())).collect()
    }

    /// Why the file has no unwind tables, and what to do about it, if it has none.
    pub fn why_no_tables(&self) -> Option<String> {
        if self.tables().next().is_some() {
            return None;
        }
        let image = &self.image;
        let damage =
            self.problems().into_iter().find(|problem| problem.kind == ProblemKind::Damage);
        let cause = if let Some(damage) = damage {
            return Some(format!("no unwind table can be read: {}", image.explain(&damage)));
        } else if image.is_excerpt {
            "they are not in this link, which names the file but no function; open the file itself"
                .to_owned()
        } else if let Some(needed) = self.needed_file() {
            needed.message
        } else if image.sections().iter().any(|section| section.name.starts_with(".gnu.lto_")) {
            "it holds GCC's LTO bytecode, and no machine code yet; link it, or build without -flto"
                .to_owned()
        } else if !image.sections().iter().any(|section| section.is_code() && section.size > 0) {
            "it has no code".to_owned()
        } else {
            let [others @ .., last] = Format::ALL.map(Format::section_name);
            format!(
                "it has no entries in {} or {last}. They were stripped or never made: open the \
                 unstripped file, or build with -fasynchronous-unwind-tables or -g",
                others.join(", ")
            )
        };
        Some(format!("no unwind tables: {cause}"))
    }

    /// Why `find` gives nothing for `pc`.
    pub fn why_not_covered(&self, format: Option<Format>, pc: Address) -> String {
        let image = &self.image;
        match (self.find(None, pc), format, image.section_at(pc)) {
            (Some((table, _)), Some(format), _) => {
                format!("{} does not cover it, though {} does", format.section_name(), table.format.section_name())
            }
            _ if image.is_excerpt => "it is not in this link".to_owned(),
            (.., Some(section)) if section.is_code() => match self.name_of(pc) {
                Some(named) => format!("{} has no FDE or other unwind data there", demangle(&named.name)),
                None => format!("no FDE or other unwind data describes that part of {}", section.name),
            },
            (.., Some(section)) => format!("it is in {}, which is not code", section.name),
            _ if image.kind == FileKind::Shared => {
                "it is outside the file's sections; if it is from a running program, subtract the load address".to_owned()
            }
            _ => "it is outside the file's sections".to_owned(),
        }
    }

    /// Says which other file holds tables that this one lacks.
    fn needed_file(&self) -> Option<Problem> {
        let image = &self.image;
        let build = image.build_id_hex().map(|id| format!(" (build id {id})")).unwrap_or_default();
        let has_only_stubs =
            || self.tables().all(|table| table.traits.runs_on && table.entries().len() <= 2);
        let message = if image.is_debug_file() {
            format!(
                "this is a separate debug file, without the code or .eh_frame; open it together with the binary that it belongs to{build}"
            )
        } else if self.debug_file.is_some() || image.is_excerpt || !has_only_stubs() {
            return None;
        } else if let Some(link) = &image.debug_link {
            format!(
                "it was stripped; its .debug_frame would be in the debug file {}{build}, so open the two together",
                link.name
            )
        } else {
            let id = image
                .build_id_hex()
                .filter(|id| id.len() > 2 && image.section_named(".symtab").is_none())?;
            let (folder, file) = id.split_at(2);
            format!(
                "it was stripped; its .debug_frame would be in the debug file .build-id/{folder}/{file}.debug, so open the two together"
            )
        };
        Some(Problem::new(ProblemKind::NeedsFile, message))
    }
}
