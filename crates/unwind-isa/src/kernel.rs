//! How Linux and debuggers lay out a CPU's registers: in signal frames, core files and listings.
//!
//! Source: each architecture's `struct sigcontext` and `asm/ptrace.h`, and glibc's `sys/procfs.h`.

use object::elf::NoteType;
use unwind_protocol::Register;

use crate::Endian;

pub struct Kernel {
    pub trampolines: &'static [Trampoline],
    /// A trampoline may have an entry that is marked as a signal frame but misses the context.
    pub has_hollow_signal_entries: bool,
    pub signal_context: Words,
    /// `pr_reg` of `NT_PRSTATUS`.
    pub thread_status: Words,
    /// How many words `pr_reg` has.
    pub thread_status_size: usize,
    /// A later note wins over an earlier one.
    pub vector_length: &'static [VectorLength],
    /// The signals that report the address after the instruction that raised them.
    pub late_signals: &'static [u8],
    pub float_notes: &'static [FloatNote],
    /// The name and the word in `pr_reg` of the register whose bit 5 marks Thumb.
    pub thumb_status: Option<(&'static str, usize)>,
    /// Registers that a debugger lists together for this CPU, and for no CPU before it.
    pub telling_names: &'static [&'static str],
    /// By the numbers of `asm/perf_regs.h`.
    pub perf_sample: Words,
    pub minidump: &'static [MinidumpContext],
    /// What `uname` and Android call it, where that is not its target's name.
    pub other_names: &'static [&'static str],
}

/// A thread's registers in a minidump. Source: Breakpad's `minidump_cpu_*.h`.
pub struct MinidumpContext {
    /// The number that the dump names its CPU by.
    pub cpu: u16,
    pub word: u8,
    pub words: Words,
}

impl MinidumpContext {
    pub(crate) const fn new(
        cpu: u16,
        word: u8,
        pc: usize,
        runs: &'static [(usize, u16, u16)],
    ) -> Self {
        Self { cpu, word, words: Words { pc, runs } }
    }
}

impl Kernel {
    pub(crate) const UNKNOWN: Self = Self {
        trampolines: &[],
        has_hollow_signal_entries: false,
        signal_context: Words { pc: 0, runs: &[] },
        thread_status: Words { pc: 0, runs: &[] },
        thread_status_size: 0,
        vector_length: &[],
        late_signals: &[],
        float_notes: &[],
        thumb_status: None,
        telling_names: &[],
        perf_sample: Words { pc: 0, runs: &[] },
        minidump: &[],
        other_names: &[],
    };
}

/// Which register each word of a structure holds.
pub struct Words {
    pub pc: usize,
    /// A first word, and the DWARF numbers of the first and the last register from there on.
    /// The numbers may count down.
    pub(crate) runs: &'static [(usize, u16, u16)],
}

impl Words {
    /// Each register but the PC, with the number of its word.
    pub fn registers(&self) -> impl Iterator<Item = (Register, usize)> {
        self.runs.iter().flat_map(|&(word, first, last)| {
            let number = move |step| if first <= last { first + step } else { first - step };
            (0..=first.abs_diff(last)).map(move |step| Register(number(step))).zip(word..)
        })
    }
}

/// Registers of `size` bytes, one every `stride` bytes from `offset` on in a core file's note.
pub struct FloatNote {
    pub kind: NoteType,
    pub offset: usize,
    pub size: usize,
    pub stride: usize,
    pub registers: Words,
}

impl FloatNote {
    pub(crate) const fn new(
        kind: NoteType,
        offset: usize,
        size: usize,
        runs: &'static [(usize, u16, u16)],
    ) -> Self {
        Self { kind, offset, size, stride: size, registers: Words { pc: 0, runs } }
    }
}

/// Where a core file's note says how long vectors are.
pub struct VectorLength {
    pub kind: NoteType,
    pub offset: usize,
    pub size: usize,
    /// The offset of flags whose lowest bit must be set for the note to count.
    pub active: Option<usize>,
    /// The register counts in this many bytes.
    pub unit: u64,
    pub register: Register,
}

/// One way to call `sigreturn` or `rt_sigreturn`.
pub struct Trampoline {
    /// Instructions, or on ARM and x86 pieces of them, as integers of `unit` bytes.
    pub(crate) code: &'static [u32],
    pub(crate) unit: usize,
    /// For each offset at which the PC can be, the first saved register's offset from SP.
    pub stops: &'static [(u64, i64)],
    /// The offset of the signal's number from SP, where that matters.
    pub signal: Option<i64>,
}

impl Trampoline {
    pub(crate) const fn new(
        unit: usize,
        code: &'static [u32],
        stops: &'static [(u64, i64)],
    ) -> Self {
        Self { code, unit, stops, signal: None }
    }

    pub fn size(&self) -> usize {
        self.code.len() * self.unit
    }

    pub fn bytes(&self, endian: Endian) -> Vec<u8> {
        let mut bytes = vec![0; self.size()];
        let units = bytes.chunks_exact_mut(self.unit).zip(self.code);
        units.for_each(|(unit, &value)| endian.write(value.into(), unit));
        bytes
    }

    /// Whether `bytes` start with it.
    pub fn starts(&self, bytes: &[u8], endian: Endian) -> bool {
        let units = bytes.chunks_exact(self.unit).map(|unit| endian.read(unit) as u32);
        units.take(self.code.len()).eq(self.code.iter().copied())
    }
}
