//! The register notes of a core file, renumbered as DWARF numbers them.

use object::elf::NoteType;
use unwind_isa::{Endian, Target};

use crate::{Registers, Thread};

/// A structure's bytes, read in a target's byte order.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub bytes: &'a [u8],
    pub target: Target,
}

impl Fields<'_> {
    fn integer(self, offset: usize, size: usize) -> Option<u64> {
        Some(self.target.endian.read(self.bytes.get(offset..)?.get(..size)?))
    }

    pub fn word_size(self) -> usize {
        self.target.address_size.into()
    }

    pub fn word(self, index: usize) -> Option<u64> {
        self.integer(index.checked_mul(self.word_size())?, self.word_size())
    }
}

/// Reads `NT_PRSTATUS`.
pub(super) fn thread(status: Fields<'_>) -> Option<Thread> {
    let (id_at, registers_at) = if status.word_size() == 4 { (24, 72) } else { (32, 112) };
    let saved = Fields { bytes: status.bytes.get(registers_at..)?, ..status };
    let kernel = &status.target.arch.kernel;
    let mut registers =
        Registers { pc: Some(saved.word(kernel.thread_status.pc)?), ..Registers::default() };
    for (register, word) in kernel.thread_status.registers() {
        registers.values.insert(register, saved.word(word)?);
    }
    if let Some((_, word)) = kernel.thumb_status {
        registers.set_thumb_status(saved.word(word)?);
    }
    let id = status.integer(id_at, 4)? as u32;
    Some(Thread { id, signal: signal_name(status.integer(12, 2)?), registers })
}

fn signal_name(number: u64) -> Option<String> {
    const NAMES: [&str; 15] = [
        "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
        "PIPE", "ALRM", "TERM",
    ];
    Some(match NAMES.get(number.checked_sub(1)? as usize) {
        Some(name) => format!("SIG{name}"),
        None => format!("signal {number}"),
    })
}

/// Adds the registers of a floating-point note. Any other note adds nothing.
pub(super) fn add_floating_point(registers: &mut Registers, kind: NoteType, note: Fields<'_>) {
    for layout in note.target.arch.kernel.float_notes.iter().filter(|layout| layout.kind == kind) {
        let (half, is_wide) =
            (|offset| note.integer(offset, layout.size.min(8)), layout.size == 16);
        for (register, position) in layout.registers.registers() {
            let offset = layout.offset + position * layout.stride;
            let (mut low, mut high) = (half(offset), half(offset + 8).filter(|_| is_wide));
            if is_wide && note.target.endian == Endian::Big {
                (low, high) = (high, low);
            }
            registers.values.extend(low.map(|low| (register, low)));
            registers.upper_halves.extend(high.map(|high| (register, high)));
        }
    }
}
