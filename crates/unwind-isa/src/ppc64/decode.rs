//! The length and flow of ppc64 instructions.
//!
//! Source: Power ISA 3.1, books I and II. Bits are numbered here from the least significant, the
//! reverse of the manual. A prefixed instruction is two words, the prefix first in either byte
//! order; a word that only looks like a prefix, as in a traceback table, stands alone.

use unwind_protocol::Address;

use super::effects::{self, LINK};
use super::text::prefixed;
use crate::effects::{Condition, Destination, Effect, Effects, Flow, InlineTable};
use crate::instruction::{Code, Decoded, DecoderState, Reference, bits, signed};

/// `bcl 20,31,.+4`, by which code learns its address.
const GET_PC: u64 = 0x429f_0005;
/// What the linker makes of the `nop` after a call, in each ABI, even if the call never returns.
const RELOAD_TOC: [u64; 2] = [0xe841_0018, 0xe841_0028];
const AFTER_CALL: u32 = 3;

pub(super) fn decode(code: &Code, out: &mut Effects) -> Option<Decoded> {
    let word = code.read(0, 4)?;
    // A traceback table is a zero word, a word that starts with a zero byte, and any word.
    let carried = match (code.state.carried, word) {
        (1, ..0x100_0000) => 2,
        (0, 0) => 1,
        _ => 0,
    };
    if word >> 26 == 0 || code.state.carried == 2 {
        let next = DecoderState { is_thumb: false, carried };
        return Some(Decoded { next, ..Decoded::new(4, Flow::Trap, true) });
    } else if word == GET_PC {
        out.push(Effect::constant(LINK, code.relative(4).0 as i64));
        let reference = Some(Reference::Address(code.relative(4)));
        return Some(Decoded { reference, ..Decoded::new(4, Flow::Next, true) });
    }
    let Some((pair, _)) = prefixed(code) else {
        if out.are_wanted() {
            effects::add(word as u32, out);
        }
        let flow = match flow(code, word) {
            _ if code.state.carried == AFTER_CALL && RELOAD_TOC.contains(&word) => Flow::Padding,
            flow => flow,
        };
        let carried = if matches!(flow, Flow::Call(_)) { AFTER_CALL } else { 0 };
        let next = DecoderState { is_thumb: false, carried };
        return Some(Decoded { next, ..Decoded::new(4, flow, true) });
    };
    let distance = signed(bits(pair, 49, 32) << 16 | bits(pair, 15, 0), 34);
    let address = (bits(pair, 56, 52) == 1).then(|| code.relative(distance));
    effects::add_prefixed(pair, distance, address, out);
    Some(Decoded {
        reference: address.map(Reference::Address),
        ..Decoded::new(8, Flow::Next, true)
    })
}

fn flow(code: &Code, word: u64) -> Flow {
    let to = |width| {
        let distance = signed(word & !3, width);
        Destination::Direct(if word & 2 == 0 {
            code.relative(distance)
        } else {
            Address(distance as u64)
        })
    };
    let options = bits(word, 25, 21);
    let (flow, is_always) = match (word >> 26, bits(word, 10, 1)) {
        (18, _) => (Flow::Jump(to(26)), true),
        (16, _) => (Flow::Jump(to(16)), options & 0x14 == 0x14),
        (19, 16) => (Flow::RETURN, options & 0x14 == 0x14),
        (19, 528 | 560) => {
            (Flow::Jump(Destination::Inline(InlineTable::Distances)), options & 0x14 == 0x14)
        }
        (17, _) => return Flow::Interrupt,
        (31, 4) if options == 31 => return Flow::Trap,
        // `nop`, and the one that ends a group of instructions.
        _ if matches!(word, 0x6000_0000 | 0x6042_0000 | 0x6021_0000) => return Flow::Padding,
        _ => return Flow::Next,
    };
    match (word & 1 == 1, is_always, options & 0x1c, bits(word, 17, 16)) {
        (true, ..) => {
            Flow::Call(flow.destination().map_or(Destination::Unknown, Destination::Direct))
        }
        (_, true, ..) => flow,
        (.., 12, 2) => flow.conditional(Condition::Equal),
        (.., 4, 2) => flow.conditional(Condition::NotEqual),
        _ => flow.conditional(Condition::Other),
    }
}
