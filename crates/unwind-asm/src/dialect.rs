//! What gas does differently for one CPU, besides encoding its instructions.

use object::Architecture;
use object::elf::{Machine, RelocationType};
use unwind_isa::Target;

#[derive(Debug)]
pub(crate) struct Dialect {
    pub machine: Machine,
    /// One for each size of address.
    pub architectures: &'static [Architecture],
    /// Words that most of its functions have, and those of no other CPU.
    pub marks: &'static [&'static str],
    /// The CPU whose marks its code has too.
    pub narrower: Option<Machine>,
    /// A `/` at the start of a statement begins a comment.
    pub has_slash_comments: bool,
    /// Bytes in a `.word`.
    pub word_size: usize,
    /// The operand of `.align` counts bytes, and not bits.
    pub align_takes_bytes: bool,
    /// The operand of `.align` if it is left out.
    pub usual_alignment: i64,
    /// The mapping symbol for code, where the ABI has them.
    pub code_mapping: Option<&'static str>,
    /// An instruction after data starts at a multiple of this.
    pub realignment: u64,
    pub relaxation: Relaxation,
    /// Padding of this size that does nothing.
    pub nops: fn(Target, usize) -> Vec<u8>,
    /// Changes bytes of 0xff so that no CPU takes them for an instruction, and a decoder still
    /// gets their length right. The checker then gives up, rather than reason from them.
    pub spoil: fn(&mut [u8]),
    /// Absolute and relative, of 32 bits and then of 64.
    pub data_relocations: [Option<RelocationType>; 4],
    /// If not, an addend is left in the bytes.
    pub has_addends: bool,
    pub code_factor: u64,
    pub data_factor: i64,
    pub cie_version: u8,
    /// The CIE names the CFA's register, and leaves its offset at zero.
    pub cie_omits_offset: bool,
    /// The end of `.eh_frame` is padded to the size of an address.
    pub pads_last_entry: bool,
    /// gas's own names for registers in directives, from a name's letters and its number.
    pub cfi_register: fn(&str, Option<u16>, Target) -> Option<u16>,
    /// What a transcribed function starts with, by target, by whether it is Thumb, and AT&T.
    pub preamble: fn(Target, bool, bool) -> &'static [&'static str],
    /// How to give an instruction by its bytes, if it is Thumb or not.
    pub raw_instruction: fn(&[u8], bool) -> Option<Words>,
    pub designer: Option<Prologue>,
}

/// A directive, and the size of each of its operands.
type Words = (&'static str, usize);

impl Dialect {
    pub const USUAL: Self = Self {
        machine: object::elf::EM_NONE,
        architectures: &[],
        marks: &[],
        narrower: None,
        has_slash_comments: false,
        word_size: 4,
        align_takes_bytes: false,
        usual_alignment: 0,
        code_mapping: None,
        realignment: 1,
        relaxation: Relaxation::Growing,
        nops: |_, size| vec![0; size],
        spoil: |_| (),
        data_relocations: [None; 4],
        has_addends: true,
        code_factor: 1,
        data_factor: -8,
        cie_version: 1,
        cie_omits_offset: false,
        pads_last_entry: true,
        cfi_register: |_, _, _| None,
        preamble: |_, _, _| &[],
        raw_instruction: |_, _| None,
        designer: None,
    };
}

/// How the size of a branch is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relaxation {
    /// It starts short, and only grows.
    Growing,
    /// A wide one stays wide unless it has moved on. Code ends on a word.
    Thumb,
    /// Afresh in each pass. The linker may shorten it further, and cuts padding down.
    ByLinker,
}

/// The few instructions that the frame designer needs.
#[derive(Debug)]
pub(crate) struct Prologue {
    pub preamble: &'static [&'static str],
    /// What follows it if a floating-point register is saved.
    pub float_preamble: &'static [&'static str],
    pub register_prefix: &'static str,
    pub stack_pointer: &'static str,
    pub frame_pointer: &'static str,
    pub return_address: &'static str,
    /// No call preserves it, and it passes no argument.
    pub scratch: &'static str,
    /// The largest offset that every `add`, load and store can hold.
    pub reach: i64,
    pub call: &'static str,
    pub return_: &'static str,
    /// Linux's `exit(0)`.
    pub exit: [&'static str; 3],
    /// What a floating-point register is called in place of its ABI name's first letter, if that differs.
    pub float_letter: Option<&'static str>,
    pub set: fn(&str, usize) -> String,
    /// To, from and an amount that is within reach.
    pub add_near: fn(&str, &str, i64) -> String,
    /// A register, a base and an offset that is within reach, the bytes in a word, and whether to store.
    pub transfer_near: fn(&str, &str, i64, u8, bool) -> String,
}

impl Prologue {
    /// `to` changes only at the last instruction.
    pub fn add(&self, to: &str, from: &str, amount: i64) -> Vec<String> {
        if amount.abs() <= self.reach {
            return vec![(self.add_near)(to, from, amount)];
        }
        let set = (self.set)(self.scratch, amount.unsigned_abs() as usize);
        vec![set, format!("{} {to}, {from}, {}", add_or_sub(amount), self.scratch)]
    }

    /// Stores or loads a register, at an offset from the stack pointer.
    pub fn transfer(&self, register: &str, offset: i64, word: u8, stores: bool) -> Vec<String> {
        let (mut code, base, offset) = if offset > self.reach {
            (self.add(self.scratch, self.stack_pointer, offset), self.scratch, 0)
        } else {
            (Vec::new(), self.stack_pointer, offset)
        };
        code.push((self.transfer_near)(register, base, offset, word, stores));
        code
    }
}

pub(crate) fn add_or_sub(amount: i64) -> &'static str {
    if amount < 0 { "sub" } else { "add" }
}

/// One word over and over, after as many zeros as are left over.
pub(crate) fn repeated(target: Target, word: u32, width: usize, size: usize) -> Vec<u8> {
    let mut nop = vec![0; width];
    target.endian.write(word.into(), &mut nop);
    [vec![0; size % width], nop.repeat(size / width)].concat()
}
