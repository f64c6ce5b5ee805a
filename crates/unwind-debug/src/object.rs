//! Where a variable's bits are, and how to read some of them.
//!
//! Bits are counted in memory order: from the least significant on a little-endian target, and
//! from the most significant on a big-endian one. A register holds a short value at its low end.

use gimli::{AttributeValue, Reader};
use num_bigint::{BigInt, BigUint};
use unwind_isa::Endian;
use unwind_protocol::Register;

use crate::activation::Activation;
use crate::die::Die;
use crate::number::{Kind, Number, Type, low_bits};
use crate::types::{MAX_BITS, base_type, plain};
use crate::unknown::Unknown;

pub(crate) const NOWHERE: &str = "nowhere known";

pub(crate) enum Storage {
    Memory(u64),
    Register(Register),
    Computed(Number),
    Constant(Vec<u8>),
    Unknown(Unknown),
}

pub(crate) struct Piece {
    pub storage: Storage,
    pub bits: u64,
    /// Where in its storage it starts, in bits.
    pub offset: u64,
}

pub(crate) enum Object {
    Whole(Storage),
    Pieces(Vec<Piece>),
}

/// Some bits of an object that has `total` bits.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: u64,
    pub bits: u64,
    pub total: u64,
}

pub(crate) fn from_bytes(bytes: &[u8], endian: Endian) -> BigUint {
    match endian {
        Endian::Little => BigUint::from_bytes_le(bytes),
        Endian::Big => BigUint::from_bytes_be(bytes),
    }
}

/// The span's bits, from a number that holds the whole object.
fn extract(whole: &BigUint, span: Span, endian: Endian) -> BigUint {
    let shift = match endian {
        Endian::Little => span.start,
        Endian::Big => span.total.saturating_sub(span.start.saturating_add(span.bits)),
    };
    low_bits(&(whole >> shift), span.bits)
}

/// `DW_AT_const_value` as a number. The fixed-size forms have no sign, and are not extended.
pub(crate) fn constant(die: &Die, name: gimli::DwAt, endian: Endian) -> Option<BigInt> {
    match die.own(name)? {
        AttributeValue::Sdata(value) => Some(value.into()),
        AttributeValue::Data16(value) => Some(value.into()),
        AttributeValue::Block(bytes) => Some(from_bytes(&bytes.to_slice().ok()?, endian).into()),
        other => other.udata_value().map(BigInt::from),
    }
}

impl Activation<'_> {
    pub fn object(&self, variable: &Die) -> Object {
        let located = variable.owner_of(gimli::DW_AT_location).and_then(|owner| {
            Some(self.locate(&owner, owner.expression(gimli::DW_AT_location, self.pc)?, Vec::new()))
        });
        let fixed = || {
            let owner = variable.owner_of(gimli::DW_AT_const_value)?;
            Some(match owner.own(gimli::DW_AT_const_value)? {
                AttributeValue::Block(bytes) => {
                    Storage::Constant(bytes.to_slice().ok()?.into_owned())
                }
                _ => match constant(&owner, gimli::DW_AT_const_value, self.target().endian) {
                    Some(value) => {
                        Storage::Computed(Type { kind: Kind::Signed, bits: 129 }.wrap(value))
                    }
                    None => Storage::Constant(
                        (owner.string(gimli::DW_AT_const_value)? + "\0").into_bytes(),
                    ),
                },
            })
        };
        located.unwrap_or_else(|| {
            Object::Whole(fixed().unwrap_or(Storage::Unknown(Unknown::OptimizedOut)))
        })
    }

    /// The value of a variable that another entry depends on, such as an array's length.
    pub fn integer_variable(&self, variable: &Die) -> Result<Number, Unknown> {
        let type_ = variable
            .type_()
            .and_then(|type_| plain(&type_))
            .map_or(Ok(self.generic()), |type_| base_type(&type_))?;
        let raw = self
            .read(&self.object(variable), Span { start: 0, bits: type_.bits, total: type_.bits })?;
        type_.wrap(raw).convert(self.generic())
    }

    pub fn read(&self, object: &Object, span: Span) -> Result<BigUint, Unknown> {
        let pieces = match object {
            Object::Whole(storage) => return self.read_storage(storage, span, 0),
            Object::Pieces(pieces) => pieces,
        };
        let (mut value, mut done, mut piece_start) = (BigUint::ZERO, 0, 0u64);
        for piece in pieces {
            let start = span.start.saturating_add(done).saturating_sub(piece_start);
            let bits = piece.bits.saturating_sub(start).min(span.bits - done);
            if bits > 0 {
                let part = self.read_storage(
                    &piece.storage,
                    Span { start, bits, total: piece.bits },
                    piece.offset,
                )?;
                value = match self.target().endian {
                    Endian::Little => value | part << done,
                    Endian::Big => value << bits | part,
                };
                done += bits;
            }
            piece_start = piece_start.saturating_add(piece.bits);
        }
        if done == span.bits { Ok(value) } else { Err(Unknown::OptimizedOut) }
    }

    fn read_storage(&self, storage: &Storage, span: Span, offset: u64) -> Result<BigUint, Unknown> {
        let endian = self.target().endian;
        let start = span.start.saturating_add(offset);
        let size = (start % 8 + span.bits).div_ceil(8);
        let within = Span { start: start % 8, bits: span.bits, total: 8 * size };
        let needed = span.total.saturating_add(offset).clamp(1, MAX_BITS);
        let bytes = match storage {
            Storage::Unknown(why) => return Err(why.clone()),
            Storage::Register(register) => {
                return Ok(extract(&(self.register(*register, needed)? >> offset), span, endian));
            }
            Storage::Computed(number) => {
                let widened = Type { kind: Kind::Unsigned, bits: needed }.wrap(number.integer());
                return Ok(extract(&(widened.raw >> offset), span, endian));
            }
            Storage::Memory(address) => {
                self.memory(address.wrapping_add(start / 8), size as usize)?
            }
            Storage::Constant(bytes) => {
                let part = usize::try_from(start / 8)
                    .ok()
                    .and_then(|first| bytes.get(first..)?.get(..size as usize));
                part.ok_or(Unknown::OptimizedOut)?.to_vec()
            }
        };
        Ok(extract(&from_bytes(&bytes, endian), within, endian))
    }

    /// Where the object is, in words.
    pub fn describe(&self, object: &Object) -> String {
        let piece = |piece: &Piece| {
            let size = if piece.bits.is_multiple_of(8) {
                format!("{} bytes", piece.bits / 8)
            } else {
                format!("{} bits", piece.bits)
            };
            format!("{size} {}", self.describe_storage(&piece.storage))
        };
        match object {
            Object::Whole(storage) => self.describe_storage(storage),
            Object::Pieces(pieces) => pieces.iter().map(piece).collect::<Vec<_>>().join(", "),
        }
    }

    fn describe_storage(&self, storage: &Storage) -> String {
        match storage {
            Storage::Memory(address) => {
                let is_static = self.thread.is_in_module(*address);
                let distance = self.cfa().ok().map(|cfa| address.wrapping_sub(cfa) as i64);
                match distance.filter(|distance| !is_static && distance.unsigned_abs() < 1 << 20) {
                    Some(distance) => format!("at CFA{distance:+} ({address:#x})"),
                    None => format!("at {address:#x}"),
                }
            }
            Storage::Register(register) => format!("in {}", self.target().register_name(*register)),
            Storage::Computed(_) | Storage::Constant(_) => "worked out, not stored".to_owned(),
            Storage::Unknown(_) => NOWHERE.to_owned(),
        }
    }
}
