//! A stopped thread together with the files that it had loaded.

use std::sync::Arc;

use unwind_core::{EntryId, Program};
use unwind_isa::Target;
use unwind_protocol::scenario::Method;
use unwind_protocol::{Address, Format};
use unwind_stack::{Capture, Layout};

use crate::frame::Frame;

/// No program maps the first page.
const NULL_PAGE: u64 = 4096;

#[derive(Clone)]
pub struct Process {
    pub capture: Capture,
    pub layout: Layout,
    pub preferred: Option<Preferred>,
}

/// The table that is tried before the others, so that an example follows what is on show.
#[derive(Clone, Copy)]
pub struct Preferred {
    pub format: Format,
    /// Wins over the entries that overlap it. For a layout of one module.
    pub entry: Option<EntryId>,
}

impl Process {
    pub fn new(capture: Capture, layout: Layout) -> Self {
        Self { capture, layout, preferred: None }
    }

    pub fn target(&self) -> Target {
        self.capture.target
    }

    /// Reads the capture's memory, or else the code and constants of a file.
    pub fn read(&self, address: u64, buffer: &mut [u8]) -> Option<()> {
        self.capture.memory.read(address, buffer).or_else(|| self.layout.read(address, buffer))
    }

    pub(crate) fn integer(&self, address: u64, size: u8) -> Option<u64> {
        let bytes = &mut [0; 8][..usize::from(size)];
        self.read(address, bytes)?;
        Some(self.target().endian.read(bytes))
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        self.integer(address, self.target().address_size)
    }

    /// The file at an address, and the address within it.
    pub fn program_at(&self, address: u64) -> Option<(&Arc<Program>, Address)> {
        let module = self.layout.module_at(address)?;
        Some((module.program.as_ref()?, module.to_file(address)))
    }

    /// Whether there is, or may well be, code at `address`.
    pub(crate) fn is_code(&self, address: u64) -> bool {
        let is_executable = self.capture.is_executable(address);
        match self.layout.module_at(address).map(|module| (module, module.image())) {
            Some((module, Some(image))) => image.is_code(module.to_file(address)),
            Some((_, None)) => is_executable != Some(false),
            None => is_executable == Some(true),
        }
    }

    /// Whether there is certainly no code at `address`.
    pub(crate) fn cannot_run(&self, address: u64) -> bool {
        let is_forbidden =
            address < NULL_PAGE || self.capture.is_executable(address) == Some(false);
        is_forbidden && !self.is_code(address)
    }

    /// A return address without ARM's Thumb bit.
    pub(crate) fn code_address(&self, value: u64) -> u64 {
        self.target().code_address(value) & self.target().address_mask()
    }

    /// A failed authentication leaves the PC with a damaged signature.
    pub(crate) fn interrupted_pc(&self, value: u64) -> u64 {
        let can_sign = self.target().abi().is_some_and(|abi| abi.sign_state.is_some());
        let stripped = (can_sign && !self.is_code(value)).then(|| self.strip_signature(value));
        stripped.filter(|&pc| self.is_code(pc)).unwrap_or_else(|| self.code_address(value))
    }

    /// Replaces a pointer authentication code with copies of bit 55, as the CPU does.
    ///
    /// Where the source gives no mask, the address space is taken to be the largest of Linux's
    /// usual sizes that leaves an address in code.
    pub(crate) fn strip_signature(&self, value: u64) -> u64 {
        let strip = |mask: u64| if value >> 55 & 1 == 0 { value & !mask } else { value | mask };
        if let Some(mask) = self.capture.pac_mask {
            return strip(mask | 0xff << 56);
        }
        let candidates = [48, 52, 47, 42, 39, 36].map(|bits| strip(u64::MAX << bits));
        let is_return_address = |address: &u64| self.is_code(address.wrapping_sub(1));
        candidates.into_iter().find(is_return_address).unwrap_or(candidates[0])
    }

    pub(crate) fn is_thumb(&self, address: u64) -> bool {
        self.program_at(address)
            .is_some_and(|(program, address)| program.image.is_thumb(address) == Some(true))
    }

    pub(crate) fn function_start(&self, address: u64) -> Option<u64> {
        let (program, at) = self.program_at(address)?;
        let (symbol, _) = program.image.symbols.function_at(at)?;
        Some(address.wrapping_sub(at - symbol.address))
    }

    /// Whether `frame` is in the function where the program starts.
    pub fn starts_in(&self, frame: &Frame) -> bool {
        /// A stripped file does not say where `_start` ends. It is this short in every C library.
        const START_SIZE: u64 = 64;
        self.program_at(frame.lookup_pc()).is_some_and(|(program, at)| {
            let image = &program.image;
            let entry = match image.target.has_function_descriptors() {
                true => image.pointer_at(image.entry).unwrap_or(image.entry),
                false => Address(self.code_address(image.entry.0)),
            };
            let is_inside = match image.symbols.function_at(at) {
                Some((symbol, _)) => symbol.address == entry,
                None => (!frame.is_interrupted || at == entry) && at - entry < START_SIZE,
            };
            is_inside && entry.0 != 0
        })
    }

    /// The methods that the modules' tables allow, besides `auto`.
    pub fn methods(&self) -> Vec<Method> {
        let programs = || self.layout.modules.iter().filter_map(|module| module.program.as_ref());
        let has_table = |format: Format| programs().any(|program| program.table(format).is_some());
        let is_possible = |&method: &Method| match method {
            Method::Auto => false,
            Method::FramePointer => true,
            _ => method.formats().any(has_table),
        };
        Method::ALL.into_iter().filter(is_possible).collect()
    }
}
