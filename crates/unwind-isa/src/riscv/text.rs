//! RISC-V instructions as text, through disc-v.
//!
//! Source: The RISC-V Instruction Set Manual, volume I. A far call, and most references to data,
//! take two instructions: the second has its address only if the `auipc` comes just before it.

use disc_v::Isa;
use unwind_protocol::Address;

use crate::Endian;
use crate::text::{Code, Flow, Reference, Step, bits, signed};

const ZERO: u64 = 0;
const RA: u64 = 1;

pub(crate) fn step(code: &Code) -> Option<Step> {
    let parcel = code.read(0, 2, Endian::Little)?;
    if parcel & 3 != 3 {
        return Some(Step::new(2, compressed_flow(code, parcel)));
    }
    // Longer encodings are reserved, and have no instructions yet.
    if parcel & 0x1f == 0x1f {
        return None;
    }
    let word = code.read(0, 4, Endian::Little)?;
    let (rd, rs1) = (bits(word, 11, 7), bits(word, 19, 15));
    let immediate = signed(bits(word, 31, 20), 12);
    let paired = |low: i64| {
        let (_, upper) = code.state.upper.filter(|&(base, _)| u64::from(base) == rs1)?;
        Some(code.relative(i64::from(upper) + low - 4))
    };
    let mut step = Step::new(4, Flow::Next);
    match (word & 0x7f, bits(word, 14, 12)) {
        (0x17, _) if rd != ZERO => step.next.upper = Some((rd as u8, (word & !0xfff) as i32)),
        (0x6f, _) => {
            let to = offset(code, word, &[(31, 31), (19, 12), (20, 20), (30, 21)]);
            step.flow = if rd == ZERO { Flow::Jump(to) } else { Flow::Call(to) };
        }
        (0x67, 0) => step.flow = register_jump(rd, rs1, paired(immediate)),
        (0x63, 0 | 1 | 4..) => {
            step.flow = Flow::Branch(offset(code, word, &[(31, 31), (7, 7), (30, 25), (11, 8)]));
        }
        // Loads and `addi`, then stores.
        (0x03, _) | (0x07, 1..=4) | (0x13, 0) => {
            step.reference = paired(immediate).map(Reference::Address);
        }
        (0x23, _) | (0x27, 1..=4) => {
            step.reference = paired(immediate & !31 | rd as i64).map(Reference::Address);
        }
        _ => {}
    }
    Some(step)
}

pub(crate) fn spell(code: &Code) -> Option<String> {
    if code.bytes.starts_with(&[0, 0]) {
        return Some("unimp".to_owned());
    }
    let instruction = disc_v::decode_bytes(Isa::Rv64, code.address.0, code.bytes)?;
    (!instruction.is_illegal()).then(|| instruction.to_string())
}

fn compressed_flow(code: &Code, parcel: u64) -> Flow {
    const JUMP: [(u32, u32); 8] =
        [(12, 12), (8, 8), (10, 9), (6, 6), (7, 7), (2, 2), (11, 11), (5, 3)];
    const BRANCH: [(u32, u32); 5] = [(12, 12), (6, 5), (2, 2), (11, 10), (4, 3)];
    let rs1 = bits(parcel, 11, 7);
    match (parcel & 3, bits(parcel, 15, 13)) {
        (1, 5) => Flow::Jump(offset(code, parcel, &JUMP)),
        (1, 6 | 7) => Flow::Branch(offset(code, parcel, &BRANCH)),
        (2, 4) if bits(parcel, 6, 2) == 0 && rs1 != ZERO => {
            register_jump(bits(parcel, 12, 12), rs1, None)
        }
        _ => Flow::Next,
    }
}

fn register_jump(link: u64, base: u64, to: Option<Address>) -> Flow {
    match (link, base) {
        (ZERO, RA) if to.is_none() => Flow::Return,
        (ZERO, _) => Flow::Jump(to),
        _ => Flow::Call(to),
    }
}

/// The destination whose distance in halfwords is scattered over `fields`, sign first.
fn offset(code: &Code, word: u64, fields: &[(u32, u32)]) -> Option<Address> {
    let (value, width) = fields.iter().fold((0, 0), |(value, width), &(high, low)| {
        (value << (high - low + 1) | bits(word, high, low), width + high - low + 1)
    });
    Some(code.relative(signed(value, width) * 2))
}
