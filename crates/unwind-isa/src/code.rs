//! One instruction at an address, on any target: its length, its flow, its effects and its text.

use unwind_protocol::{Address, Style, Text};

use crate::effects::{Destination, Effect, Effects, Flow};
use crate::instruction::{Code, InstructionSet, Millicode};
pub use crate::instruction::{Decoded, DecoderState, LONGEST_INSTRUCTION, Reference, Syntax};
use crate::{Target, arm, tokens};

#[derive(Clone, Copy)]
pub struct Decoder {
    target: Target,
    set: &'static InstructionSet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelled {
    pub decoded: Decoded,
    /// The mnemonic, a space and the operands. The address that it mentions is a link.
    pub text: Text,
    /// If not, `text` is a directive that gives the bytes.
    pub is_known: bool,
}

impl Decoder {
    /// `None` if the machine's instructions are not known.
    pub fn new(target: Target) -> Option<Self> {
        Some(Self { target, set: target.instruction_set()? })
    }

    /// The number that the address of every instruction is a multiple of.
    pub fn alignment(self, is_thumb: bool) -> u64 {
        if is_thumb && self.target.arch.has_thumb { 2 } else { self.set.alignment }
    }

    pub fn millicode(self) -> Option<Millicode> {
        self.set.millicode
    }

    /// Guesses the instruction set of a function that no symbol describes.
    pub fn looks_like_thumb(self, address: Address, bytes: &[u8]) -> bool {
        let code = self.code(address, bytes, DecoderState::default());
        self.target.arch.has_thumb && arm::looks_like_thumb(&code)
    }

    /// Decodes the instruction at the start of `bytes`, and adds its effects to any list given.
    ///
    /// Bytes that are no instruction reach to where one could start. `bytes` must not be empty.
    #[inline]
    pub fn decode(
        self,
        address: Address,
        bytes: &[u8],
        state: DecoderState,
        effects: Option<&mut Vec<Effect>>,
    ) -> Decoded {
        let unit = self.alignment(state.is_thumb);
        let misalignment = address.0 & (unit - 1);
        let decode = || (self.set.decode)(&self.code(address, bytes, state), &mut Effects(effects));
        (misalignment == 0).then(decode).flatten().unwrap_or_else(|| {
            let length = bytes.len().min((unit - misalignment) as usize);
            let next = DecoderState::start(state.is_thumb);
            Decoded { next, ..Decoded::new(length, Flow::Unknown, false) }
        })
    }

    pub fn spell(
        self,
        address: Address,
        bytes: &[u8],
        state: DecoderState,
        syntax: Syntax,
    ) -> Spelled {
        let decoded = self.decode(address, bytes, state, None);
        let is_aligned = address.0.is_multiple_of(self.alignment(state.is_thumb));
        let line = (self.set.spell)(&self.code(address, bytes, state), &decoded, syntax);
        match line.filter(|_| is_aligned) {
            Some(line) => {
                let text = tokens::tokenize(self.target, self.set, &line, decoded.mentioned());
                Spelled { decoded, text, is_known: true }
            }
            None => Spelled {
                decoded,
                text: raw_bytes(&bytes[..decoded.length.into()]),
                is_known: false,
            },
        }
    }

    /// Every place in `bytes` that would be a direct call if an instruction started there, with its
    /// destination. Much quicker than decoding in order, but some of the places are inside others.
    pub fn possible_calls(
        self,
        start: Address,
        bytes: &[u8],
        is_thumb: bool,
    ) -> impl Iterator<Item = (Address, Address)> {
        let unit = self.alignment(is_thumb);
        let offsets =
            ((start.0.wrapping_neg() % unit) as usize..bytes.len()).step_by(unit as usize);
        let may_call =
            move |&at: &usize| self.set.call_opcode.is_none_or(|first| bytes[at] == first);
        let call_at = move |at: usize, state| {
            let rest = bytes.get(at..).filter(|rest| !rest.is_empty())?;
            Some((start + at as u64, self.decode(start + at as u64, rest, state, None)))
        };
        offsets.filter(may_call).filter_map(move |at| {
            let (mut address, mut found) = call_at(at, DecoderState::start(is_thumb))?;
            if found.next.carried != 0 && !matches!(found.flow, Flow::Call(_)) {
                (address, found) = call_at(at + usize::from(found.length), found.next)?;
            }
            let Flow::Call(Destination::Direct(to)) = found.flow else { return None };
            Some((address, to))
        })
    }

    pub(crate) fn code(self, address: Address, bytes: &[u8], state: DecoderState) -> Code<'_> {
        let (endian, address_mask) = (self.target.code_endian(), self.target.address_mask());
        Code { address, bytes, state, endian, address_mask, flags: self.target.flags }
    }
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

fn raw_bytes(bytes: &[u8]) -> Text {
    let values: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
    directive(".byte", values.join(", "))
}

fn directive(name: &str, values: String) -> Text {
    Text::new().styled(Style::Dim, name).plain(" ").code(values)
}
