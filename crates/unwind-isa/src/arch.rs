//! All that the other crates know of a CPU.

use object::elf;
use unwind_protocol::{Format, Register, TargetName};

use crate::kernel::Kernel;
use crate::linking::Linking;
use crate::{Abi, Endian};

pub struct Arch {
    pub(crate) machine: elf::Machine,
    /// The usual size first.
    pub(crate) address_sizes: &'static [u8],
    /// Each name, with its byte order and its usual `e_flags`.
    pub(crate) targets: &'static [(TargetName, Endian, u32)],
    /// For a machine that has no target's name.
    pub(crate) title: Option<&'static str>,
    pub abi: Option<&'static Abi>,
    pub(crate) code_endian: fn(Endian, u32) -> Endian,
    /// The flags that a section of build attributes stands for.
    pub attribute_flags: Option<fn(&[u8]) -> u32>,
    /// An odd pointer to code leads to a second instruction set.
    pub has_thumb: bool,
    /// `DW_CFA_GNU_window_save` spills sixteen registers.
    pub has_register_windows: bool,
    /// The format that only this CPU has.
    pub own_format: Option<Format>,
    pub sframe: Option<Sframe>,
    pub chain: Chain,
    /// What a return address means if the CPU itself made it, on entering an exception's handler.
    pub exception_return: fn(u64) -> Option<ExceptionReturn>,
    pub linking: Linking,
    pub kernel: Kernel,
}

impl Arch {
    /// A machine of which nothing is known. It still has tables, with numbered registers.
    pub(crate) const UNKNOWN: Self = Self {
        machine: elf::EM_NONE,
        address_sizes: &[8, 4],
        targets: &[],
        title: None,
        abi: None,
        code_endian: |_, _| Endian::Little,
        attribute_flags: None,
        has_thumb: false,
        has_register_windows: false,
        own_format: None,
        sframe: None,
        chain: Chain::Records(&[]),
        exception_return: |_| None,
        linking: Linking::UNKNOWN,
        kernel: Kernel::UNKNOWN,
    };
}

pub enum ExceptionReturn {
    /// The link register is as the CPU's reset left it.
    Reset,
    Frame(ExceptionFrame),
}

/// The registers that a CPU pushes when it takes an exception.
pub struct ExceptionFrame {
    /// What points at them, if not the handler's own stack pointer at its start.
    pub stack: Option<Register>,
    /// Each one's offset from there. The PC is among them.
    pub saved: Vec<(Register, u64)>,
    pub size: u64,
    /// The offset of a word, and its bit that says that a word of padding follows the frame.
    pub padding: (u64, u64),
}

/// What the SFrame format says of a CPU.
pub struct Sframe {
    /// The numbers that a header names its ABI by.
    pub abi_ids: &'static [u8],
    pub first_version: u8,
    /// A stored CFA offset is multiplied by this, and then the ABI's entry offset is added.
    pub cfa_factor: Option<i64>,
    /// A row may name a register in place of an offset, and may skip the return address.
    pub has_register_rules: bool,
}

/// How frames are linked where a compiler keeps a chain. The usual layout comes first.
pub enum Chain {
    Records(&'static [FrameRecord]),
    /// Each frame holds its caller's stack pointer, and the return address is in the caller's.
    Back {
        links: &'static [BackLink],
        /// The ABI asks it of every function that calls.
        is_required: bool,
    },
}

/// A frame record. Offsets are from the register that points at it.
#[derive(Clone, Copy)]
pub struct FrameRecord {
    pub register: u16,
    pub link: i64,
    /// Absent in a leaf that keeps its return address in the link register.
    pub return_address: Option<i64>,
    /// Absent if the compiler may put the record anywhere in the frame.
    pub cfa: Option<i64>,
    pub is_thumb: bool,
    /// Where the record also holds the PC, and so reads as another layout unless it is tried first.
    pub holds_pc: bool,
}

impl FrameRecord {
    pub const fn new(
        register: u16,
        link: i64,
        return_address: Option<i64>,
        cfa: Option<i64>,
    ) -> Self {
        Self { register, link, return_address, cfa, is_thumb: false, holds_pc: false }
    }
}

/// Offsets from the stack pointer: the frame's own for the link, and its caller's for the address.
#[derive(Clone, Copy)]
pub struct BackLink {
    pub link: i64,
    pub return_address: i64,
}
