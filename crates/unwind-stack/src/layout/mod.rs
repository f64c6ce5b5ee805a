//! Pairs the user's ELF files with the modules of a capture, and finds each one's load address.
//!
//! A load address is where the file's first byte lay, as `/proc/PID/maps` shows it. The bias is
//! what must be added to the linker's addresses. The two differ for a file not linked at zero.

mod annotations;
mod link_map;
mod linked;
mod listed;
mod matching;
mod module;
mod wanted;

use std::collections::BTreeMap;
use std::sync::Arc;

use unwind_core::{FileKind, Image, Input, Program};
use unwind_isa::Target;
use unwind_protocol::file_name;

use unwind_protocol::scenario::MappedModule;

pub use self::linked::Pointee;
pub use self::listed::Placed;
pub use self::module::Module;
use self::module::{Basis, File, Loaded};
pub use self::wanted::Wanted;
use crate::capture::ModulesFrom;
use crate::loaded::link_address;
use crate::mappings::VDSO;
use crate::{Capture, Note};

/// Real ones have two to four pages.
const MAX_VDSO: u64 = 1 << 20;

#[derive(Clone, Default)]
pub struct Layout {
    /// The user's files in the order given, then the other modules.
    pub modules: Vec<Module>,
    /// The frames that the source lists for the chosen thread, innermost first.
    pub listed: Vec<Placed>,
    pub notes: Vec<Note>,
}

impl Layout {
    pub fn new(
        capture: &Capture,
        files: &[Arc<Program>],
        load_addresses: &BTreeMap<String, u64>,
    ) -> Self {
        let mut layout = Self::default();
        let usable = layout.files_of_target(capture.target, files);
        let loaded = loaded_modules(capture, &usable);
        let pairs = Vec::from_iter(loaded.iter().zip(matching::pair(capture, &loaded, &usable)));
        let is_load = |loaded: &Loaded, file: usize| {
            let image = &files[file].image;
            !matching::contradicts_mappings(
                capture,
                loaded,
                image,
                matching::bias(capture, loaded, image),
            )
        };
        for &(loaded, file) in &pairs {
            let is_loaded_elsewhere =
                |file| pairs.iter().any(|&(other, its)| its == Some(file) && is_load(other, file));
            if file.is_some_and(|file| !is_load(loaded, file) && is_loaded_elsewhere(file)) {
                continue;
            }
            let module = match file {
                Some(file) => layout.place(capture, loaded, file, &files[file]),
                None => vdso(capture, loaded).unwrap_or_else(|| Module::missing(loaded)),
            };
            layout.modules.push(module);
        }
        let chosen =
            |name: &str| load_addresses.get(name).or_else(|| load_addresses.get(file_name(name)));
        let frames = &capture.hints.listed;
        let owners = listed::owners(frames, &usable, &mut layout.notes);
        for &(file, program) in &usable {
            if layout.modules.iter().any(|module| module.file == Some(file)) {
                continue;
            }
            let own = frames.iter().zip(&owners).filter(|(_, owner)| **owner == Some(file));
            match listed::bias(own.map(|(frame, _)| frame), (file, program)) {
                Some((bias, basis)) => {
                    layout.modules.push(Module::placed(program, Some(file), bias, basis))
                }
                None => {
                    layout.place_unlisted(capture, file, program, chosen(&program.name).is_some())
                }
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
        if capture.thread == capture.threads.first().map(|thread| thread.id) {
            let place = |(frame, &owner)| listed::place(frame, owner, &layout.modules);
            layout.listed = frames.iter().zip(&owners).map(place).collect();
        }
        layout.note_unknown_addresses(capture);
        layout.note_missing_headers(capture);
        layout.note_missing_files(capture);
        layout
    }

    fn files_of_target<'a>(&mut self, target: Target, files: &'a [Arc<Program>]) -> Vec<File<'a>> {
        let (usable, others): (Vec<_>, Vec<_>) =
            files.iter().enumerate().partition(|(_, program)| program.image.target.is_like(target));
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
        capture: &Capture,
        loaded: &Loaded,
        file: usize,
        program: &Arc<Program>,
    ) -> Module {
        let bias = matching::bias(capture, loaded, &program.image);
        let mut module = Module::placed(program, Some(file), bias, loaded.basis.clone());
        if let Some(difference) = matching::difference(capture, loaded, &program.image, bias) {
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
        capture: &Capture,
        file: usize,
        program: &Arc<Program>,
        is_chosen: bool,
    ) {
        let is_listed_in_full = (!capture.threads.is_empty()
            || capture.hints.modules_from == ModulesFrom::Dump)
            && self.modules.iter().any(|module| module.name != VDSO);
        if is_listed_in_full && !is_chosen {
            let name = file_name(&program.name);
            let lacks_program = capture.hints.auxv.entry.is_some()
                && capture.hints.mappings.is_empty()
                && self.modules.iter().all(|module| module.file.is_none());
            let why = match lacks_program {
                true => {
                    "this core's libraries can be found only through its executable; add that too"
                }
                false => "the dump names no file with its build id or name",
            };
            let message = format!("{name} was not used: {why}");
            return self
                .notes
                .extend((!capture.hints.has_siblings).then(|| Note::warning(message)));
        }
        let (bias, basis) =
            annotations::bias(capture, program, &mut self.notes).unwrap_or((0, Basis::AsLinked));
        let module = Module::placed(program, Some(file), bias, basis);
        // Annotations can recognise a listed file that has since been renamed.
        self.modules
            .retain(|other| other.program.is_some() || other.load_address != module.load_address);
        self.modules.push(module);
    }

    fn note_unknown_addresses(&mut self, capture: &Capture) {
        let advice = match capture.modules.is_empty() {
            true => {
                "nothing says where it was loaded; add the output of gdb's `info proc mappings` or lldb's `image list`"
            }
            false => "no listed file has its name; give it the name that it ran under",
        };
        let is_lost = capture.registers.pc.is_some_and(|pc| self.module_at(pc).is_none());
        let is_nowhere = |it: &Placed| {
            it.listed.module.is_none() && it.address.is_some_and(|at| self.module_at(at).is_none())
        };
        let is_lost = is_lost || self.listed.iter().any(is_nowhere);
        let is_relocated =
            is_lost || self.listed.is_empty() && self.modules.iter().any(|module| module.bias != 0);
        for module in
            self.modules.iter().filter(|module| is_relocated && module.basis == Basis::AsLinked)
        {
            if module.image().is_some_and(|image| image.kind == FileKind::Shared) {
                self.notes.push(Note::warning(format!(
                    "{} is position-independent, and {advice}, or set its load address",
                    module.name
                )));
            }
        }
    }

    fn note_missing_headers(&mut self, capture: &Capture) {
        let maps_header =
            |image: &Image| image.segments.iter().any(|it| it.is_load() && it.offset == 0);
        for module in self.modules.iter().filter(|module| module.image().is_some_and(maps_header)) {
            let (name, address) = (&module.name, module.load_address);
            if capture.memory.bytes(address, 4).is_some_and(|magic| magic != object::elf::ELFMAG) {
                self.notes.push(Note::warning(format!(
                    "the load address of {name}, {address:#x} ({}), looks wrong: the memory there holds no ELF header", module.basis
                )));
            }
        }
    }

    fn note_missing_files(&mut self, capture: &Capture) {
        let wanted = self.wanted(capture);
        let names: Vec<_> = wanted.iter().map(|file| file_name(&file.path)).collect();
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

fn loaded_modules(capture: &Capture, files: &[File<'_>]) -> Vec<Loaded> {
    let listed = capture.modules.iter().map(|module| {
        let basis = match (capture.threads.is_empty(), capture.hints.mappings.is_empty()) {
            _ if capture.hints.modules_from == ModulesFrom::Dump => Basis::Dump,
            (false, _) if module.path == VDSO => Basis::Auxv,
            (false, _) => Basis::MappedFiles,
            (true, false) => Basis::PastedMappings,
            (true, true) if capture.hints.modules_from == ModulesFrom::ImageList => {
                Basis::ImageList
            }
            (true, true) => Basis::Scenario,
        };
        Loaded { module: module.clone(), basis, bias: None, dynamic: None }
    });
    let is_unlisted = capture.hints.mappings.is_empty();
    let mut loaded = if is_unlisted { link_map::modules(capture, files) } else { Vec::new() };
    loaded.extend(listed);
    loaded
}

fn vdso(capture: &Capture, loaded: &Loaded) -> Option<Module> {
    let MappedModule { path, start, end, .. } = &loaded.module;
    if !path.eq_ignore_ascii_case(VDSO) {
        return None;
    }
    let size = end
        .unwrap_or(u64::MAX)
        .min(capture.memory.range_around(*start)?.end)
        .checked_sub(*start)?;
    let bytes = capture.memory.bytes(*start, size.min(MAX_VDSO))?;
    let program = Arc::new(Input::from_bytes(VDSO, bytes).open_program().ok()?);
    let bias = start.wrapping_sub(link_address(&program.image.segments));
    let module = Module::placed(&program, None, bias, loaded.basis.clone());
    // Its section headers lie past its one segment, and a saved copy needs them.
    Some(Module { range: *start..start + size, ..module })
}
