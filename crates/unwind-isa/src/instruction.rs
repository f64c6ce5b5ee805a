//! What a CPU's decoder is given, and what it says of one instruction.

use unwind_protocol::Address;

use crate::Endian;
use crate::effects::{Effect, Effects, Flow};

/// No instruction on any target has more bytes than this.
pub const LONGEST_INSTRUCTION: usize = 16;

pub type Millicode = fn(&str, u8, &mut Vec<Effect>) -> Option<()>;

pub(crate) struct InstructionSet {
    /// The number that every instruction's address is a multiple of. Thumb's is 2.
    pub alignment: u64,
    /// Allocates nothing. `None` if the bytes are cut short, or have no length that can be told.
    pub decode: fn(&Code, &mut Effects) -> Option<Decoded>,
    /// Writes the instruction as GNU objdump would. What it does not know still has a length.
    pub spell: fn(&Code, &Decoded, Syntax) -> Option<String>,
    /// The first byte of every direct call, where an instruction can start at any byte.
    pub call_opcode: Option<u8>,
    /// Where compilers call routines to save and restore registers: adds the effects of the one
    /// with this name, given the size of a word.
    pub millicode: Option<Millicode>,
    /// The name of the register that a name stands for a part of.
    pub whole_register: fn(&str) -> Option<String>,
}

/// How x86 instructions are written. The other targets have one syntax.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Intel,
    Att,
}

/// What earlier instructions say about the next one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DecoderState {
    pub is_thumb: bool,
    /// Each CPU's own business: the rest of an IT block, or the `auipc` or `pacm` just before.
    pub(crate) carried: u32,
}

impl DecoderState {
    /// Where no instruction comes before.
    pub fn start(is_thumb: bool) -> Self {
        Self { is_thumb, carried: 0 }
    }
}

/// Something that an instruction names by its distance from the PC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// An address that is computed, read or written.
    Address(Address),
    /// The 4 KiB page that `adrp` gives. A later instruction adds the rest.
    Page(Address),
    /// A constant of this many bytes, kept among the instructions.
    Literal(Address, u8),
    /// Thumb's `tbb` or `tbh` table. The last index is known if a comparison guards the branch.
    BranchTable { start: Address, entry_size: u8, last_index: Option<u8> },
}

impl Reference {
    pub fn address(self) -> Address {
        match self {
            Self::Address(at) | Self::Page(at) => at,
            Self::Literal(at, _) | Self::BranchTable { start: at, .. } => at,
        }
    }
}

/// All that is known of an instruction but its effects and its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    /// At least 1, and no more than the bytes given.
    pub length: u8,
    pub flow: Flow,
    pub reference: Option<Reference>,
    /// Its effects and its flow are all that it does to the registers and the stack.
    pub is_modelled: bool,
    /// The condition under which it has its effects. Opposite ones differ in the lowest bit.
    pub condition: Option<u8>,
    /// It only marks a place that an indirect branch may lead to.
    pub is_landing_pad: bool,
    /// It signs or authenticates with its own address, so a table describes it one row early.
    pub signs_with_pc: bool,
    /// Bytes of a prefix that a jump may skip, as x86 code skips `lock` in a lone thread.
    pub skippable: u8,
    /// The length of the instruction before, if that began the address which this one mentions.
    pub completes: u8,
    /// The state in which to decode the instruction that follows.
    pub next: DecoderState,
}

impl Decoded {
    pub(crate) fn new(length: usize, flow: Flow, is_modelled: bool) -> Self {
        Self {
            length: length as u8,
            flow,
            reference: None,
            is_modelled: is_modelled && flow != Flow::Unknown,
            condition: None,
            is_landing_pad: false,
            signs_with_pc: false,
            skippable: 0,
            completes: 0,
            next: DecoderState::default(),
        }
    }

    /// Bytes among the instructions that are not run.
    pub fn data(length: usize) -> Self {
        Self::new(length, Flow::Trap, true)
    }

    /// The address that the instruction leads to or refers to.
    pub fn mentioned(&self) -> Option<Address> {
        self.flow.destination().or(self.reference.map(Reference::address))
    }
}

/// The bytes from one instruction on, and all else that decides their meaning.
pub(crate) struct Code<'a> {
    pub address: Address,
    pub bytes: &'a [u8],
    pub state: DecoderState,
    pub endian: Endian,
    pub address_mask: u64,
    /// The target's.
    pub flags: u32,
}

impl Code<'_> {
    /// The `size` bytes at `offset` as a number, if they are all there.
    pub fn read(&self, offset: usize, size: usize) -> Option<u64> {
        Some(self.endian.read(self.bytes.get(offset..offset + size)?))
    }

    pub fn is_wide(&self) -> bool {
        self.address_mask > u32::MAX.into()
    }

    /// The address `distance` bytes from this instruction, wrapping as the machine does.
    pub fn relative(&self, distance: i64) -> Address {
        Address(self.address.0.wrapping_add_signed(distance) & self.address_mask)
    }
}

/// Bits `high` down to `low` of a word.
pub(crate) fn bits(word: u64, high: u32, low: u32) -> u64 {
    word << (63 - high) >> (63 - high + low)
}

/// The low `width` bits of a value, as a signed number.
pub(crate) fn signed(value: impl Into<u64>, width: u32) -> i64 {
    (value.into() << (64 - width)) as i64 >> (64 - width)
}
