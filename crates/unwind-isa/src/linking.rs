//! How a CPU's code and data are linked: relocations, and the stubs that lead into libraries.

use object::elf::{DynamicTag, RelocationType};

use crate::Endian;
use crate::effects::Reg;

pub struct Linking {
    /// What a relocation in data does, if that is known.
    pub patch: fn(RelocationType) -> Option<Patch>,
    /// The bits of its symbol's address that a relocation puts into an instruction's operand.
    pub operand_bits: fn(RelocationType) -> Option<u64>,
    /// Relocations whose symbol is the instruction that they go with, and not what it refers to.
    pub paired: &'static [RelocationType],
    pub counts_from: CountsFrom,
    pub plt: Plt,
    pub dynamic: Dynamic,
    pub(crate) has_descriptors: fn(Endian, u32) -> bool,
    /// Where there are no descriptors, how many bytes of a function its own file's calls may skip.
    pub local_entry: u64,
    /// Bytes in a word of `DT_HASH`.
    pub hash_word: u8,
    /// In 64-bit files `r_info` is several fields, so it is not one little-endian number.
    pub has_split_info: bool,
}

impl Linking {
    pub(crate) const UNKNOWN: Self = Self {
        patch: |_| None,
        operand_bits: |_| None,
        paired: &[],
        counts_from: CountsFrom::Field,
        plt: Plt::Unknown,
        dynamic: Dynamic::NONE,
        has_descriptors: |_, _| false,
        local_entry: 0,
        hash_word: 4,
        has_split_info: false,
    };
}

/// The relocations that the dynamic linker applies. Any other gives a value that no file tells.
pub struct Dynamic {
    /// The load bias plus the addend.
    pub relative: RelocationType,
    /// What the function at that address returns.
    pub indirect: RelocationType,
    /// A symbol's address plus the addend.
    pub absolute: RelocationType,
    /// A symbol's address, in the GOT and for the PLT.
    pub slots: [RelocationType; 2],
    /// A copy of a library's object.
    pub copy: RelocationType,
}

impl Dynamic {
    const NONE: Self = Self::new([RelocationType(0); 6]);

    /// In the order of the fields.
    pub(crate) const fn new(
        [relative, indirect, absolute, got, plt, copy]: [RelocationType; 6],
    ) -> Self {
        Self { relative, indirect, absolute, slots: [got, plt], copy }
    }
}

/// With S the symbol, A the addend, P the place and V the stored value. Widths are in bits.
#[derive(Clone, Copy)]
pub enum Patch {
    Nothing,
    /// S + A.
    Absolute(u8),
    /// S + A − P.
    Relative(u8),
    /// V + S + A.
    Add(u8),
    /// V − S − A.
    Subtract(u8),
    SetLeb,
    AddLeb,
    SubtractLeb,
}

/// What the CPU counts a distance from. A relocation counts from its field, and its addend makes
/// up the difference.
#[derive(Clone, Copy)]
pub enum CountsFrom {
    Field,
    InstructionStart,
    InstructionEnd,
}

pub enum Plt {
    Unknown,
    /// Each entry jumps through its slot.
    Stubs {
        alignment: usize,
        usual_size: u64,
        /// The register in which callers leave the address of the GOT.
        got: Option<Reg>,
    },
    /// The entries follow the address in a dynamic tag, in the order of their slots.
    Listed {
        tag: DynamicTag,
        offset: u64,
        /// From whether the file has descriptors, and the entry's number.
        size: fn(bool, usize) -> u64,
    },
}
