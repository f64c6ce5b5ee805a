//! One stretch of code, decoded to effects, with its jumps and calls resolved.

use std::cell::LazyCell;
use std::ops::Range;

use unwind_core::{Absent, Image, Linked, code};
use unwind_isa::code::{Decoded, Decoder, DecoderState, Reference};
use unwind_isa::effects::{Destination, Effect, Flow, Reg, Sum};
use unwind_protocol::Address;

/// The longest function that is followed, in bytes.
pub(crate) const MAX_CODE: u64 = 4 << 20;

/// Where a jump or call to an undefined symbol of a relocatable file is said to go.
pub(crate) const ELSEWHERE: Address = Address(u64::MAX);

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub address: Address,
    pub length: u8,
    pub flow: Flow,
    /// Bytes of a prefix that a jump may skip.
    pub skippable: u8,
    /// It ends a call that is one line of source, as `call` is `auipc` and `jalr` on RISC-V.
    pub ends_far_call: bool,
    pub signs_with_pc: bool,
    /// It is a call that leaves its return address in another register than the usual one.
    pub has_odd_link: bool,
    /// It leads to a routine, whose effects are taken as its own.
    pub is_routine: bool,
    pub condition: Option<u8>,
    pub state: DecoderState,
    effects: Range<u32>,
}

impl Instruction {
    pub fn end(&self) -> Address {
        self.address + self.length.into()
    }

    /// Where it jumps, if it names the place.
    pub fn jump_target(&self) -> Option<Address> {
        match self.flow {
            Flow::Branch(..) | Flow::Jump(_) => self.flow.destination(),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Listing {
    pub instructions: Vec<Instruction>,
    effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NoCode {
    Absent(Absent),
    Empty,
    TooLong,
}

impl Listing {
    pub fn of(image: &Image, decoder: Decoder, range: Range<Address>) -> Result<Self, NoCode> {
        let mut listing = Self::default();
        listing.append(image, decoder, range)?;
        Ok(listing)
    }

    /// Returns the positions of the instructions that it added.
    pub fn append(
        &mut self,
        image: &Image,
        decoder: Decoder,
        range: Range<Address>,
    ) -> Result<Range<usize>, NoCode> {
        let length = range.end - range.start;
        if range.is_empty() {
            return Err(NoCode::Empty);
        } else if length > MAX_CODE {
            return Err(NoCode::TooLong);
        }
        let code = image.read(range.start, length).map_err(NoCode::Absent)?;
        if (code.len() as u64) < length {
            let absent = if image.is_excerpt { Absent::NotInLink } else { Absent::Unmapped };
            return Err(NoCode::Absent(absent));
        }
        let (first, relocations) = (self.instructions.len(), image.relocations_in(range.clone()));
        self.instructions.reserve(code.len() / 4);
        self.effects.reserve(code.len() / 4);
        // Where there are two instruction sets, there are constants among the instructions too.
        let scanned = image
            .target
            .arch
            .has_thumb
            .then(|| code::Listing::new(image, range.clone(), []).ok())
            .flatten();
        let mut pieces = scanned.iter().flat_map(code::Listing::pieces);
        let (mut address, mut rest, mut state) = (range.start, &code[..], DecoderState::default());
        let links = LazyCell::new(|| jumped_through(decoder, range.start, &code));
        let mut constants_end = range.start;
        while !rest.is_empty() {
            let done = self.effects.len();
            let decoded = match pieces.next() {
                None if address < constants_end => {
                    Decoded::data((constants_end - address).min(u8::MAX.into()) as usize)
                }
                None => decoder.decode(address, rest, state, Some(&mut self.effects)),
                Some((bytes, None)) => Decoded::data(bytes.len()),
                Some((bytes, Some(own))) => {
                    state = own;
                    decoder.decode(address, bytes, own, Some(&mut self.effects))
                }
            };
            let mut flow = match decoded.flow {
                Flow::Call(Destination::Kernel) => Flow::Interrupt,
                Flow::Call(_) => decoded.flow,
                _ if !decoded.is_modelled => Flow::Unknown,
                flow => flow,
            };
            if !relocations.is_empty()
                && let Some(linked) = image.linked(&relocations, address, &decoded)
            {
                relocate(&linked, &mut flow, &mut self.effects[done..]);
            } else if let (Some(Reference::Literal(at, 4)), [effect @ Effect::Load { .. }]) =
                (decoded.reference, &mut self.effects[done..])
                && let Effect::Load { to, size: 4, .. } = *effect
                && let Some(bytes) =
                    code.get((at - range.start) as usize..).and_then(|it| it.get(..4))
            {
                let offset = (image.target.endian.read(bytes) as i32).into();
                *effect =
                    Effect::Set { to, sum: Sum { base: None, index: None, scale: 0, offset } };
            }
            let Decoded { length, skippable, signs_with_pc, condition, .. } = decoded;
            // Code learns the address of its constants by a call over them that never comes back.
            if let (Flow::Jump(Destination::Direct(to)), [Effect::Set { to: link, sum }]) =
                (flow, &self.effects[done..])
                && (sum.base, sum.offset as u64) == (None, address.0 + u64::from(length))
                && range.contains(&to)
                && *links & link.bit() == 0
            {
                constants_end = to;
            }
            let is_call = matches!(flow, Flow::Call(_));
            self.instructions.push(Instruction {
                address,
                length,
                flow,
                skippable,
                ends_far_call: decoded.completes != 0 && is_call,
                signs_with_pc,
                has_odd_link: is_call && !decoded.is_modelled,
                is_routine: false,
                condition,
                state,
                effects: done as u32..self.effects.len() as u32,
            });
            (address, rest, state) =
                (address + length.into(), &rest[length.into()..], decoded.next);
        }
        Ok(first..self.instructions.len())
    }

    /// Makes an instruction do all that the routine which it leads to does.
    pub fn replace(&mut self, index: usize, flow: Flow, effects: impl Iterator<Item = Effect>) {
        let start = self.effects.len() as u32;
        self.effects.extend(effects);
        let instruction = &mut self.instructions[index];
        instruction.is_routine = true;
        (instruction.flow, instruction.effects) = (flow, start..self.effects.len() as u32);
    }

    pub fn effects(&self, index: usize) -> &[Effect] {
        let Range { start, end } = self.instructions[index].effects;
        &self.effects[start as usize..end as usize]
    }
}

/// The registers that the code may jump through, wherever its instructions start.
fn jumped_through(decoder: Decoder, start: Address, code: &[u8]) -> u128 {
    let through = |at: usize| match decoder
        .decode(start + at as u64, &code[at..], DecoderState::default(), None)
        .flow
    {
        Flow::Jump(Destination::Computed(sum)) | Flow::Branch(Destination::Computed(sum), _) => {
            sum.base.filter(|_| sum.index.is_none()).map(Reg::bit)
        }
        _ => None,
    };
    let starts = (0..code.len()).step_by(decoder.alignment(false) as usize);
    starts.filter_map(through).fold(0, |all, link| all | link)
}

/// Unrelocated, `jmp abort` would read as a jump to the next instruction, and code would not name
/// its jump tables.
fn relocate(linked: &Linked, flow: &mut Flow, effects: &mut [Effect]) {
    if let Some(target) = flow.destination_mut() {
        *target = linked.address.unwrap_or(ELSEWHERE);
    } else if let Some((address, bits)) = linked.address.zip(linked.operand_bits)
        && let (Flow::Jump(Destination::Loaded(sum)), _)
        | (_, [Effect::Set { sum, .. } | Effect::Load { address: sum, .. }]) = (flow, effects)
    {
        sum.offset = (address.0 & bits) as i64;
    }
}
