//! One file as the program had loaded it.

use std::ops::Range;
use std::sync::Arc;

use unwind_core::{FileKind, Image, Program};

use unwind_protocol::scenario::MappedModule;
use unwind_protocol::{Address, file_name};

use crate::loaded::link_address;

pub(super) const PAGE: u64 = 4096;

#[derive(Clone)]
pub struct Module {
    /// The file's name, without its folder. A load address is set under this name.
    pub name: String,
    /// As the source spells it.
    pub(super) path: String,
    /// `None` for a file that the user has not added.
    pub program: Option<Arc<Program>>,
    /// The program's position among the files given. The vDSO has none: it comes from memory.
    pub file: Option<usize>,
    /// Wraps.
    pub bias: u64,
    pub load_address: u64,
    pub range: Range<u64>,
    /// The build id of what was running, as far as that is known.
    pub build_id: Option<Vec<u8>>,
    pub basis: Basis,
}

/// How a load address was found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Basis {
    #[error("as linked")]
    AsLinked,
    #[error("set by you")]
    User,
    #[error("from the auxiliary vector")]
    Auxv,
    #[error("from the dynamic linker's list")]
    LinkMap,
    #[error("from the core's list of mapped files")]
    MappedFiles,
    #[error("from the pasted mappings")]
    PastedMappings,
    #[error("from the pasted list of images")]
    ImageList,
    #[error("from the dump's list of modules")]
    Dump,
    #[error("from the frame on line {0}")]
    Frame(usize),
    /// The address is made up, to keep the file apart from others.
    #[error("unknown, so its frames have the file's own addresses")]
    Unknown,
    #[error("from the scenario")]
    Scenario,
    #[error("from `{symbol}` on line {line}")]
    Annotation { symbol: String, line: usize },
}

impl Module {
    pub(super) fn placed(
        program: &Arc<Program>,
        file: Option<usize>,
        bias: u64,
        basis: Basis,
    ) -> Self {
        let image = &program.image;
        let extent = extent(image);
        let start = extent.start.wrapping_add(bias);
        Self {
            name: file_name(&program.name).to_owned(),
            path: program.name.clone(),
            program: Some(program.clone()),
            file,
            bias,
            load_address: link_address(&image.segments).wrapping_add(bias),
            range: start..start.saturating_add(extent.end.saturating_sub(extent.start)),
            build_id: image.build_id.clone(),
            basis,
        }
    }

    pub(super) fn missing(loaded: &Loaded) -> Self {
        let MappedModule { path, start, end, build_id } = &loaded.module;
        Self {
            name: file_name(path).to_owned(),
            path: path.clone(),
            program: None,
            file: None,
            bias: *start,
            load_address: *start,
            range: *start..end.unwrap_or(*start),
            build_id: build_id.clone(),
            basis: loaded.basis.clone(),
        }
    }

    /// Whether it is known where it was loaded.
    pub fn is_placed(&self) -> bool {
        self.basis != Basis::Unknown
    }

    pub fn image(&self) -> Option<&Image> {
        self.program.as_ref().map(|program| &*program.image)
    }

    pub fn to_file(&self, address: u64) -> Address {
        Address(address.wrapping_sub(self.bias))
    }

    pub fn to_runtime(&self, address: Address) -> u64 {
        address.0.wrapping_add(self.bias)
    }

    pub(super) fn move_to(&mut self, load_address: u64) {
        // A program that is not position-independent is never at 0, so 0 means "as linked".
        let is_fixed = self.image().is_some_and(|image| image.kind == FileKind::Executable);
        let distance = match load_address {
            0 if is_fixed => self.bias.wrapping_neg(),
            _ => load_address.wrapping_sub(self.load_address),
        };
        let (start, size) = (
            self.range.start.wrapping_add(distance),
            self.range.end.saturating_sub(self.range.start),
        );
        self.bias = self.bias.wrapping_add(distance);
        self.load_address = self.load_address.wrapping_add(distance);
        self.range = start..start.saturating_add(size);
        self.basis = Basis::User;
    }
}

/// The addresses that a file occupies, as linked.
pub(super) fn extent(image: &Image) -> Range<u64> {
    let segments = image.segments.iter().filter(|segment| segment.is_load());
    let segments = segments
        .map(|segment| segment.address..segment.address.saturating_add(segment.memory_size));
    let sections = image.sections().iter().filter(|section| section.is_loaded());
    let all = segments.chain(sections.map(|section| section.address..section.end()));
    let whole = all.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
    whole.map_or(0..0, |range| range.start.0..range.end.0)
}

/// A module that the source tells of, before it is paired with a file.
pub(super) struct Loaded {
    pub(super) module: MappedModule,
    pub(super) basis: Basis,
    /// The bias, where the source gives that rather than a load address.
    pub(super) bias: Option<u64>,
    /// Where its dynamic section lay, which tells builds apart when no build id was dumped.
    pub(super) dynamic: Option<u64>,
}

/// One of the user's files, with its position among them.
pub(super) type File<'a> = (usize, &'a Arc<Program>);
