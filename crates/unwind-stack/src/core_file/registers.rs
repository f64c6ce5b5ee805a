//! The register notes of a core file, renumbered as DWARF numbers them.

use object::elf::NoteType;
use unwind_isa::{Abi, Endian, Target};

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

/// Reads `NT_PRSTATUS`. The error is the size that Linux gives the note, if this has another.
pub(super) fn thread(status: Fields<'_>, abi: &Abi) -> Result<Thread, usize> {
    let (id_at, registers_at) = if status.word_size() == 4 { (24, 72) } else { (32, 112) };
    // On x32, registers are wider than the words before them.
    let saved = Fields {
        bytes: status.bytes.get(registers_at..).unwrap_or_default(),
        target: Target { address_size: abi.word, ..status.target },
    };
    let size =
        registers_at + (status.target.arch.kernel.thread_status_size + 1) * saved.word_size();
    let read = || {
        let (id, signal) = (status.integer(id_at, 4)? as u32, status.integer(12, 2)?);
        let is_late = status.target.arch.kernel.late_signals.contains(&(signal as u8));
        Some(Thread {
            id,
            signal: signal_name(signal),
            registers: Registers { is_late, ..general(saved)? },
        })
    };
    read().filter(|_| status.bytes.len() == size).ok_or(size)
}

fn general(saved: Fields<'_>) -> Option<Registers> {
    let kernel = &saved.target.arch.kernel;
    let mut registers =
        Registers { pc: Some(saved.word(kernel.thread_status.pc)?), ..Registers::default() };
    for (register, word) in kernel.thread_status.registers() {
        registers.values.insert(register, saved.word(word)?);
    }
    if let Some((_, word)) = kernel.thumb_status {
        registers.set_thumb_status(saved.word(word)?);
    }
    Some(registers)
}

pub(crate) fn signal_name(number: u64) -> Option<String> {
    const NAMES: [&str; 31] = [
        "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
        "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG",
        "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS",
    ];
    // C libraries differ on where SIGRTMIN is, so real-time signals go by number, as in gdb.
    Some(match NAMES.get(number.checked_sub(1)? as usize) {
        Some(name) => format!("SIG{name}"),
        None => format!("SIG{number}"),
    })
}

/// Adds the registers of a floating-point or vector note. Any other note adds nothing.
pub(super) fn add_note(registers: &mut Registers, kind: NoteType, note: Fields<'_>) {
    for layout in note.target.arch.kernel.vector_length.iter().filter(|it| it.kind == kind) {
        let is_active = layout.active.is_none_or(|at| note.integer(at, 2).unwrap_or(0) & 1 == 1);
        let length = note.integer(layout.offset, layout.size).filter(|&it| is_active && it > 0);
        registers.values.extend(length.map(|length| (layout.register, length / layout.unit)));
    }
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
