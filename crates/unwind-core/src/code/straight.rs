//! Decodes on from an address at which an instruction is known to start.

use unwind_isa::code::{Decoder, DecoderState};
use unwind_isa::effects::Flow;
use unwind_protocol::Address;

use super::listing::{linked, linked_flow};
use crate::image::Image;

/// Code is read this many bytes at a time, and again when fewer than an instruction's are left.
const STRETCH: u64 = 256;
const LONGEST_INSTRUCTION: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Passed {
    pub address: Address,
    pub next: Address,
    pub flow: Flow,
    /// The address that it leads or refers to.
    pub mentioned: Option<Address>,
}

/// The instructions that follow one another from `start`. A symbol's word on Thumb comes first.
pub fn straight_from(
    image: &Image,
    start: Address,
    is_thumb: bool,
) -> impl Iterator<Item = Passed> {
    let decoder = Decoder::new(image.target);
    let mut state = DecoderState::start(image.is_thumb(start).unwrap_or(is_thumb));
    let (mut address, mut bytes) = (start, Vec::new());

    std::iter::from_fn(move || {
        if bytes.len() < LONGEST_INSTRUCTION {
            bytes = image.read(address, STRETCH).ok().filter(|bytes| !bytes.is_empty())?;
        }
        let decoded = decoder?.decode(address, &bytes, state, None);
        let flow = linked_flow(decoded.flow, linked(image, address, &decoded).as_ref());

        let next = address + u64::from(decoded.length);
        let passed = Passed { address, next, flow, mentioned: decoded.mentioned() };
        bytes.drain(..bytes.len().min(decoded.length.into()));
        (address, state) = (next, decoded.next);
        Some(passed)
    })
}
