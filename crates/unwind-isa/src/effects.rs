//! Instructions as effects on registers and memory.
//!
//! This is all that the checker knows of a CPU. An effect says only what can matter to unwinding:
//! sums, whole-word loads and stores, and which registers are overwritten with something else.
//! An instruction's effects happen in order, and then its flow.

use unwind_protocol::{Address, Register};

use crate::{Cpu, Target, aarch64, riscv, x86};

/// A register that effects can name, numbered below [`Reg::COUNT`].
///
/// The number is the DWARF number, except that AArch64's v0 to v31 are 32 to 63.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u8);

impl Reg {
    pub const COUNT: usize = 64;

    /// `None` if effects say nothing of `register`.
    pub fn from_dwarf(cpu: Cpu, register: Register) -> Option<Self> {
        let number = match (cpu, register.0) {
            (Cpu::X86_64, n @ 0..16) | (Cpu::I386, n @ 0..8) => n,
            (Cpu::Aarch64, n @ 0..32) | (Cpu::Riscv64, n @ 0..64) => n,
            (Cpu::Aarch64, n @ 64..96) => n - 32,
            _ => return None,
        };
        Some(Self(number as u8))
    }

    pub fn to_dwarf(self, cpu: Cpu) -> Register {
        let is_vector = cpu == Cpu::Aarch64 && self.0 >= 32;
        Register(u16::from(self.0) + if is_vector { 32 } else { 0 })
    }

    pub fn bit(self) -> u64 {
        1 << self.0
    }
}

/// `base + index × scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sum {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub scale: i32,
    pub offset: i64,
}

impl Sum {
    pub(crate) fn constant(offset: i64) -> Self {
        Self { base: None, index: None, scale: 0, offset }
    }

    pub(crate) fn at(base: Reg, offset: i64) -> Self {
        Self { base: Some(base), ..Self::constant(offset) }
    }

    pub(crate) fn indexed(base: Option<Reg>, index: Option<Reg>, scale: i32) -> Self {
        Self { base, index, scale, offset: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Set {
        to: Reg,
        sum: Sum,
    },
    /// As `Set`, but the index is first cut to `size` bytes and extended again.
    SetExtended {
        to: Reg,
        sum: Sum,
        size: u8,
        signed: bool,
    },
    /// Replaces sixteen bits, from bit `shift` up.
    Insert {
        to: Reg,
        bits: u16,
        shift: u8,
    },
    /// Clears the low `bits` of `from`.
    Align {
        to: Reg,
        from: Reg,
        bits: u8,
    },
    /// Moves `from` by an amount that is known only at run time.
    Displace {
        to: Reg,
        from: Reg,
    },
    Load {
        to: Reg,
        address: Sum,
        size: u8,
        signed: bool,
    },
    /// Adds the word at `address` to `to`.
    AddLoaded {
        to: Reg,
        address: Sum,
        size: u8,
    },
    /// `from` is `None` if what is stored is not a whole register.
    Store {
        from: Option<Reg>,
        address: Sum,
        size: u8,
    },
    /// Overwrites each register whose [`Reg::bit`] is set.
    Clobber(u64),
    /// Compares the stack pointer with a register, for the branch that follows.
    CompareStack(Reg),
    /// Adds a pointer authentication code to the link register, or removes it.
    Sign(bool),
}

impl Effect {
    /// `from & mask`.
    pub(crate) fn masked(to: Reg, from: Reg, mask: u64) -> Self {
        match mask.wrapping_neg().is_power_of_two() {
            true => Self::Align { to, from, bits: mask.trailing_zeros() as u8 },
            false => Self::Clobber(to.bit()),
        }
    }
}

/// Where a jump or call goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Direct(Address),
    /// To the value of the sum.
    Computed(Sum),
    /// To the word that is stored at the sum.
    Loaded(Sum),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Equal,
    NotEqual,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// Does nothing; assemblers align code with it.
    Padding,
    Branch(Address, Condition),
    Jump(Destination),
    Call(Destination),
    /// Returns, and then takes this many bytes of arguments off the stack.
    Return {
        pops: u16,
    },
    /// A system call or a breakpoint: execution may go on, or not.
    Interrupt,
    /// Execution does not go on.
    Trap,
    /// Not an instruction, or one whose effects cannot be put in these terms.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    /// At least 1.
    pub length: u8,
    pub flow: Flow,
}

/// Turns one CPU's instructions into effects.
pub struct Decoder(Kind);

enum Kind {
    X86(Box<x86::effects::Decoder>),
    Aarch64,
    Riscv,
}

impl Decoder {
    /// `None` if the effects of the target's instructions are not known.
    pub fn new(target: Target) -> Option<Self> {
        Some(Self(match (target.cpu, target.address_size) {
            (Cpu::X86_64, 8) | (Cpu::I386, 4) => {
                Kind::X86(Box::new(x86::effects::Decoder::new(target.address_size)))
            }
            (Cpu::Aarch64, 8) => Kind::Aarch64,
            (Cpu::Riscv64, _) => Kind::Riscv,
            _ => return None,
        }))
    }

    /// Decodes all of `code`, which starts at `start`. Each instruction's effects are added to
    /// `effects`, and then `each` is given its address, and how many effects there now are.
    pub fn sweep(
        &mut self,
        code: &[u8],
        start: Address,
        effects: &mut Vec<Effect>,
        mut each: impl FnMut(Address, Decoded, usize),
    ) {
        let decode = match &mut self.0 {
            Kind::X86(decoder) => return decoder.sweep(code, start, effects, each),
            Kind::Aarch64 => aarch64::effects::decode,
            Kind::Riscv => riscv::effects::decode,
        };
        let mut offset = 0;
        while offset < code.len() {
            let address = start + offset as u64;
            let decoded = decode(&code[offset..], address, effects);
            each(address, decoded, effects.len());
            offset += usize::from(decoded.length);
        }
    }
}

/// `count` bits of `word`, from bit `low` up.
pub(crate) fn bits(word: u32, low: u32, count: u32) -> u32 {
    word >> low & ((1 << count) - 1)
}

/// The low `count` bits of `value`, as a signed number.
pub(crate) fn sign_extend(value: u32, count: u32) -> i64 {
    i64::from((value << (32 - count)) as i32 >> (32 - count))
}
