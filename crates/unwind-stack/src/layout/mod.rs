//! Pairs the user's ELF files with the modules of a snapshot, and finds each one's load address.
//!
//! A load address is where the file's first byte lay, as `/proc/PID/maps` shows it. The bias is
//! what must be added to the linker's addresses. The two differ for a file not linked at zero.

mod annotations;
mod link_map;
mod matching;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use unwind_core::{FileKind, Image, Input, Program};
use unwind_isa::Target;
use unwind_protocol::Address;
use unwind_protocol::scenario::MappedModule;

use crate::elf::link_address;
use crate::mappings::{VDSO, file_name};
use crate::{Note, Snapshot};

/// Real ones have two to four pages.
const MAX_VDSO: u64 = 1 << 20;
const PAGE: u64 = 4096;

#[derive(Clone)]
pub struct Module {
    /// The file's name, without its folder. A load address is set under this name.
    pub name: String,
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
    /// How the load address was found.
    pub basis: String,
}

impl Module {
    fn placed(
        program: &Arc<Program>,
        file: Option<usize>,
        bias: u64,
        basis: impl Into<String>,
    ) -> Self {
        let image = &program.image;
        let extent = extent(image);
        let start = extent.start.wrapping_add(bias);
        Self {
            name: file_name(&program.name).to_owned(),
            program: Some(program.clone()),
            file,
            bias,
            load_address: link_address(&image.segments).wrapping_add(bias),
            range: start..start.saturating_add(extent.end.saturating_sub(extent.start)),
            build_id: image.build_id.clone(),
            basis: basis.into(),
        }
    }

    fn missing(loaded: &Loaded) -> Self {
        let MappedModule { path, start, end, build_id } = &loaded.module;
        Self {
            name: file_name(path).to_owned(),
            program: None,
            file: None,
            bias: *start,
            load_address: *start,
            range: *start..end.unwrap_or(*start),
            build_id: build_id.clone(),
            basis: loaded.basis.to_owned(),
        }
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

    fn move_to(&mut self, load_address: u64) {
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
        self.basis = "set by you".to_owned();
    }
}

/// The addresses that a file occupies, as linked.
fn extent(image: &Image) -> Range<u64> {
    let segments = image.segments.iter().filter(|segment| segment.is_load());
    let segments = segments
        .map(|segment| segment.address..segment.address.saturating_add(segment.memory_size));
    let sections = image.sections().iter().filter(|section| section.is_loaded());
    let all = segments.chain(sections.map(|section| section.address..section.end()));
    let whole = all.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
    whole.map_or(0..0, |range| range.start.0..range.end.0)
}

/// A module that the source tells of, before it is paired with a file.
struct Loaded {
    module: MappedModule,
    basis: &'static str,
    /// The bias, where the source gives that rather than a load address.
    bias: Option<u64>,
    /// Where its dynamic section lay, which tells builds apart when no build id was dumped.
    dynamic: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Layout {
    /// The user's files in the order given, then the other modules.
    pub modules: Vec<Module>,
    pub notes: Vec<Note>,
}

impl Layout {
    pub fn new(
        snapshot: &Snapshot,
        files: &[Arc<Program>],
        load_addresses: &BTreeMap<String, u64>,
    ) -> Self {
        let mut layout = Self::default();
        let usable = layout.files_of_target(snapshot.target, files);
        let loaded = loaded_modules(snapshot, &usable);
        for (loaded, file) in loaded.iter().zip(matching::pair(snapshot, &loaded, &usable)) {
            let module = match file {
                Some(file) => layout.place(snapshot, loaded, file, &files[file]),
                None => vdso(snapshot, loaded).unwrap_or_else(|| Module::missing(loaded)),
            };
            layout.modules.push(module);
        }
        let chosen =
            |name: &str| load_addresses.get(name).or_else(|| load_addresses.get(file_name(name)));
        for &(file, program) in &usable {
            if layout.modules.iter().all(|module| module.file != Some(file)) {
                layout.place_unlisted(snapshot, file, program, chosen(&program.name).is_some());
            }
        }
        for module in &mut layout.modules {
            let name = module
                .program
                .as_ref()
                .filter(|_| module.file.is_some())
                .map_or(&module.name, |program| &program.name);
            if let Some(&address) = chosen(name) {
                module.move_to(address);
            }
        }
        layout.modules.sort_by_key(|module| module.file.unwrap_or(usize::MAX));
        layout.note_unknown_addresses(snapshot);
        layout.note_missing_files();
        layout
    }

    fn files_of_target<'a>(&mut self, target: Target, files: &'a [Arc<Program>]) -> Vec<File<'a>> {
        let kind = |target: Target| (target.machine, target.endian, target.address_size);
        let (usable, others): (Vec<_>, Vec<_>) = files
            .iter()
            .enumerate()
            .partition(|(_, program)| kind(program.image.target) == kind(target));
        self.notes.extend(others.into_iter().map(|(_, program)| {
            let (name, theirs) = (&program.name, program.image.target.title());
            Note::warning(format!(
                "{name} was not used: it is for {theirs}, and the stack is from {}",
                target.title()
            ))
        }));
        usable
    }

    fn place(
        &mut self,
        snapshot: &Snapshot,
        loaded: &Loaded,
        file: usize,
        program: &Arc<Program>,
    ) -> Module {
        let bias = matching::bias(snapshot, loaded, &program.image);
        let mut module = Module::placed(program, Some(file), bias, loaded.basis);
        if let Some(difference) = matching::difference(snapshot, loaded, &program.image, bias) {
            self.notes.push(Note::warning(format!(
                "{} is the wrong build of {}: {difference}. Frames from there on may be wrong",
                module.name, loaded.module.path
            )));
        }
        module.build_id = loaded.module.build_id.clone().or(module.build_id);
        module
    }

    /// Places a file that the source does not list.
    fn place_unlisted(
        &mut self,
        snapshot: &Snapshot,
        file: usize,
        program: &Arc<Program>,
        is_chosen: bool,
    ) {
        let is_listed_in_full =
            !snapshot.threads.is_empty() && self.modules.iter().any(|module| module.name != VDSO);
        if is_listed_in_full && !is_chosen {
            let name = file_name(&program.name);
            let lacks_program = snapshot.hints.mappings.is_empty()
                && self.modules.iter().all(|module| module.file.is_none());
            let why = match lacks_program {
                true => {
                    "this core's libraries can be found only through its executable; add that too"
                }
                false => "the core names no file with its build id or name",
            };
            let message = format!("{name} was not used: {why}");
            return self.notes.push(Note::warning(message));
        }
        let (bias, basis) = annotations::bias(snapshot, program, &mut self.notes)
            .unwrap_or((0, AS_LINKED.to_owned()));
        let module = Module::placed(program, Some(file), bias, basis);
        // Annotations can recognise a listed file that has since been renamed.
        self.modules
            .retain(|other| other.program.is_some() || other.load_address != module.load_address);
        self.modules.push(module);
    }

    fn note_unknown_addresses(&mut self, snapshot: &Snapshot) {
        let advice = match snapshot.modules.is_empty() {
            true => "nothing says where it was loaded; add the output of `info proc mappings`",
            false => "no listed file has its name; give it the name that it ran under",
        };
        let is_lost = snapshot.registers.pc.is_some_and(|pc| self.module_at(pc).is_none());
        let is_relocated = is_lost || self.modules.iter().any(|module| module.bias != 0);
        for module in self.modules.iter().filter(|module| is_relocated && module.basis == AS_LINKED)
        {
            if module.image().is_some_and(|image| image.kind == FileKind::Shared) {
                self.notes.push(Note::warning(format!(
                    "{} is position-independent, and {advice}, or set its load address",
                    module.name
                )));
            }
        }
    }

    fn note_missing_files(&mut self) {
        let missing = self.modules.iter().filter(|module| module.program.is_none());
        let names: Vec<_> = missing.map(|module| module.name.as_str()).collect();
        if !names.is_empty() {
            self.notes
                .push(Note::understood(format!("loaded but not added: {}", names.join(", "))));
        }
    }

    /// Where modules overlap, the first whose code holds the address.
    pub fn module_at(&self, address: u64) -> Option<&Module> {
        self.position_at(address).map(|position| &self.modules[position])
    }

    pub fn position_at(&self, address: u64) -> Option<usize> {
        let has_code = |module: &Module| {
            module.image().is_some_and(|image| image.is_code(module.to_file(address)))
        };
        let holders =
            self.modules.iter().enumerate().filter(|(_, module)| module.range.contains(&address));
        holders.min_by_key(|(_, module)| !has_code(module)).map(|(position, _)| position)
    }

    /// Fills `buffer` from a file's code or constants. What the program could write is unknown.
    pub fn read(&self, address: u64, buffer: &mut [u8]) -> Option<()> {
        let module = self.module_at(address)?;
        let (image, address) = (module.image()?, module.to_file(address));
        if image.section_at(address)?.flags & object::elf::SHF_WRITE.0 != 0 {
            return None;
        }
        let bytes = image.read(address, buffer.len() as u64).ok()?;
        (bytes.len() == buffer.len()).then(|| buffer.copy_from_slice(&bytes))
    }
}

const AS_LINKED: &str = "as linked";

/// One of the user's files, with its position among them.
type File<'a> = (usize, &'a Arc<Program>);

fn loaded_modules(snapshot: &Snapshot, files: &[File<'_>]) -> Vec<Loaded> {
    let listed = snapshot.modules.iter().map(|module| {
        let basis = match (snapshot.threads.is_empty(), snapshot.hints.mappings.is_empty()) {
            (false, _) if module.path == VDSO => "from the auxiliary vector",
            (false, _) => "from the core's list of mapped files",
            (true, false) => "from the pasted mappings",
            (true, true) => "from the scenario",
        };
        Loaded { module: module.clone(), basis, bias: None, dynamic: None }
    });
    let is_unlisted = snapshot.hints.mappings.is_empty();
    let mut loaded = if is_unlisted { link_map::modules(snapshot, files) } else { Vec::new() };
    loaded.extend(listed);
    loaded
}

fn vdso(snapshot: &Snapshot, loaded: &Loaded) -> Option<Module> {
    let MappedModule { path, start, end, .. } = &loaded.module;
    if !path.eq_ignore_ascii_case(VDSO) {
        return None;
    }
    let size = end
        .unwrap_or(u64::MAX)
        .min(snapshot.memory.range_around(*start)?.end)
        .checked_sub(*start)?;
    let bytes = snapshot.memory.bytes(*start, size.min(MAX_VDSO))?;
    let program = Arc::new(Input::from_bytes(VDSO, bytes).open_program().ok()?);
    let bias = start.wrapping_sub(link_address(&program.image.segments));
    let module = Module::placed(&program, None, bias, loaded.basis);
    // Its section headers lie past its one segment, and a saved copy needs them.
    Some(Module { range: *start..start + size, ..module })
}
