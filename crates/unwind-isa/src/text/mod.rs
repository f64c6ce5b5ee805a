//! Instructions as text: one instruction at an address, on any target.
//!
//! Each CPU's `text` module has two functions. `step` finds the length and the flow of control
//! without allocating; `spell` writes the instruction as GNU objdump would. Bytes that `spell`
//! does not know still have a length, so a listing stays in step.

pub(crate) mod table;
mod tokens;

use unwind_protocol::{Address, Style, Text};

use crate::{Cpu, Endian, Target, aarch64, arm, ppc64, riscv, s390x, x86};

pub use arm::text::looks_like_thumb;
pub use table::reverse::{TARGET_OPERAND, encode};

/// No instruction on any target has more bytes than this.
pub const LONGEST_INSTRUCTION: usize = 16;

/// How x86 instructions are written. The other targets have one syntax.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Intel,
    Att,
}

/// What earlier instructions say about the next one. Start with `default` or `thumb`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub(crate) thumb: bool,
    /// Thumb's ITSTATE: the next condition, and a mask for the rest of the block.
    pub(crate) if_then: u8,
    /// The constant of a Thumb `cmp` since which there have been only conditional branches.
    pub(crate) compared: Option<u8>,
    /// The register and the offset of a RISC-V `auipc` just before.
    pub(crate) upper: Option<(u8, i32)>,
}

impl State {
    /// The start of Thumb code.
    pub fn thumb() -> Self {
        Self { thumb: true, ..Self::default() }
    }

    pub fn is_thumb(self) -> bool {
        self.thumb
    }

    /// Whether the instruction before is a RISC-V `auipc`, whose address this one may complete.
    pub fn follows_auipc(self) -> bool {
        self.upper.is_some()
    }
}

/// Where control goes after an instruction. An indirect transfer has no destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Call(Option<Address>),
    Jump(Option<Address>),
    /// A jump or a return that may not be taken.
    Branch(Option<Address>),
    Return,
}

impl Flow {
    pub fn destination(self) -> Option<Address> {
        match self {
            Self::Call(to) | Self::Jump(to) | Self::Branch(to) => to,
            Self::Next | Self::Return => None,
        }
    }

    /// The flow of the same instruction under a condition.
    pub(crate) fn conditional(self) -> Self {
        match self {
            Self::Jump(to) => Self::Branch(to),
            Self::Return => Self::Branch(None),
            other => other,
        }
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

/// All that is known of an instruction but its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// At least 1, and no more than the bytes given.
    pub length: usize,
    pub flow: Flow,
    pub reference: Option<Reference>,
    /// The state in which to decode the instruction that follows.
    pub next: State,
}

impl Step {
    pub(crate) fn new(length: usize, flow: Flow) -> Self {
        Self { length, flow, reference: None, next: State::default() }
    }

    /// The address that the instruction leads to or refers to.
    pub fn mentioned(&self) -> Option<Address> {
        self.flow.destination().or(self.reference.map(Reference::address))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub step: Step,
    /// The mnemonic, a space and the operands. The address that the step mentions is a link.
    pub text: Text,
    /// If not, `text` is a directive that gives the bytes.
    pub decoded: bool,
}

/// Measures the instruction at the start of `bytes`. `None` means that there are no bytes.
pub fn step(target: Target, address: Address, bytes: &[u8], state: State) -> Option<Step> {
    let code = Code { target, address, bytes, state };
    (!bytes.is_empty()).then(|| code.step().unwrap_or_else(|| code.fragment()))
}

/// Decodes the instruction at the start of `bytes`. `None` means that there are no bytes.
pub fn decode(
    target: Target,
    address: Address,
    bytes: &[u8],
    state: State,
    syntax: Syntax,
) -> Option<Instruction> {
    if bytes.is_empty() {
        return None;
    }
    let code = Code { target, address, bytes, state };
    let Some(step) = code.step() else {
        let step = code.fragment();
        return Some(Instruction { step, text: raw_bytes(&bytes[..step.length]), decoded: false });
    };
    Some(match code.spell(&step, syntax) {
        Some(line) => {
            let text = tokens::tokenize(target, &line, step.mentioned());
            Instruction { step, text, decoded: true }
        }
        None => Instruction { step, text: raw_bytes(&bytes[..step.length]), decoded: false },
    })
}

/// Every place in `bytes` that would be a direct call if an instruction started there, with its
/// destination. Much quicker than decoding in order, but some of the places are inside others.
pub fn possible_calls(
    target: Target,
    start: Address,
    bytes: &[u8],
    state: State,
) -> impl Iterator<Item = (Address, Address)> {
    const X86_CALL: u8 = 0xe8;
    let is_x86 = matches!(target.cpu, Cpu::X86_64 | Cpu::I386);
    let unit = alignment(target, state);
    let offsets = ((start.0.wrapping_neg() % unit) as usize..bytes.len()).step_by(unit as usize);
    offsets.filter(move |&at| !is_x86 || bytes[at] == X86_CALL).filter_map(move |mut at| {
        if is_x86 {
            let distance = i32::from_le_bytes(*bytes[at + 1..].first_chunk()?);
            let destination = (start + at as u64 + 5 + distance as u64).0 & target.address_mask();
            return Some((start + at as u64, Address(destination)));
        }
        let mut found = step(target, start + at as u64, &bytes[at..], state)?;
        if found.next.follows_auipc() {
            at += found.length;
            found = step(target, start + at as u64, &bytes[at..], found.next)?;
        }
        let Flow::Call(destination) = found.flow else { return None };
        Some((start + at as u64, destination?))
    })
}

/// Data among instructions, as a directive: one value if it has 2 or 4 bytes, else its bytes.
pub fn data(target: Target, bytes: &[u8]) -> Text {
    let name = match bytes.len() {
        2 => ".short",
        4 => ".word",
        _ => return raw_bytes(bytes),
    };
    let width = 2 + 2 * bytes.len();
    directive(name, format!("{:#0width$x}", target.endian.read(bytes)))
}

/// The number that the address of every instruction is a multiple of.
pub fn alignment(target: Target, state: State) -> u64 {
    match target.cpu {
        Cpu::Arm if state.thumb => 2,
        Cpu::Aarch64 | Cpu::Arm | Cpu::Ppc64 => 4,
        Cpu::Riscv64 | Cpu::S390x => 2,
        Cpu::X86_64 | Cpu::I386 | Cpu::Other => 1,
    }
}

fn raw_bytes(bytes: &[u8]) -> Text {
    let values: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
    directive(".byte", values.join(", "))
}

fn directive(name: &str, values: String) -> Text {
    Text::new().styled(Style::Dim, name).plain(" ").code(values)
}

/// The bytes from one instruction on, and all else that decides their meaning.
pub(crate) struct Code<'a> {
    pub target: Target,
    pub address: Address,
    pub bytes: &'a [u8],
    pub state: State,
}

impl Code<'_> {
    /// The `size` bytes at `offset` as a number, if they are all there.
    pub fn read(&self, offset: usize, size: usize, endian: Endian) -> Option<u64> {
        Some(endian.read(self.bytes.get(offset..offset + size)?))
    }

    /// The address `distance` bytes from this instruction, wrapping as the machine does.
    pub fn relative(&self, distance: i64) -> Address {
        Address(self.address.0.wrapping_add_signed(distance) & self.target.address_mask())
    }

    /// `None` if the bytes are misaligned, cut short, or have no length that can be told.
    fn step(&self) -> Option<Step> {
        if !self.address.0.is_multiple_of(alignment(self.target, self.state)) {
            return None;
        }
        match self.target.cpu {
            Cpu::X86_64 | Cpu::I386 => x86::text::step(self),
            Cpu::Aarch64 => aarch64::text::step(self),
            Cpu::Arm => arm::text::step(self),
            Cpu::Ppc64 => ppc64::text::step(self),
            Cpu::Riscv64 => riscv::text::step(self),
            Cpu::S390x => s390x::text::step(self),
            Cpu::Other => None,
        }
    }

    fn spell(&self, step: &Step, syntax: Syntax) -> Option<String> {
        match self.target.cpu {
            Cpu::X86_64 | Cpu::I386 => x86::text::spell(self, syntax),
            Cpu::Aarch64 => aarch64::text::spell(self, step),
            Cpu::Arm => arm::text::spell(self, step),
            Cpu::Ppc64 => ppc64::text::spell(self, step),
            Cpu::Riscv64 => riscv::text::spell(self),
            Cpu::S390x => s390x::text::spell(self, step),
            Cpu::Other => None,
        }
    }

    /// Skips to the next address at which an instruction could start.
    fn fragment(&self) -> Step {
        let unit = alignment(self.target, self.state);
        let length = ((unit - self.address.0 % unit) as usize).min(self.bytes.len());
        let next = State { thumb: self.state.thumb, ..State::default() };
        Step { next, ..Step::new(length, Flow::Next) }
    }
}

/// Bits `high` down to `low` of a word.
pub(crate) fn bits(word: u64, high: u32, low: u32) -> u64 {
    word << (63 - high) >> (63 - high + low)
}

/// The low `width` bits of a value, as a signed number.
pub(crate) fn signed(value: u64, width: u32) -> i64 {
    (value << (64 - width)) as i64 >> (64 - width)
}
