//! An SFrame function descriptor.
//!
//! Version 3 splits it in two: an index entry, and attributes stored just before the FREs.

use unwind_protocol::{Address, Place};

use super::unit::Unit;
use crate::formats::pointer::Pointer;
use crate::formats::reader::{DecodeError, Reader, Result};
use crate::formats::record::{FieldRole, Meaning, count};

/// Version 1 has no field for the size of a repeated block: it is that of a PLT entry.
const FIRST_VERSION_BLOCK: u64 = 16;

#[derive(Clone, Copy)]
pub(super) struct Fde {
    pub start: Address,
    pub count: u64,
    pub count_place: Place,
    /// The bytes in each FRE's start offset.
    pub start_width: u8,
    pub repeat: Option<u64>,
    pub signal: bool,
    pub flexible: bool,
}

pub(super) fn range(reader: &mut Reader, unit: &Unit) -> Result<(Address, Address)> {
    let image = reader.image;
    let base = if unit.starts_from_field { reader.address() } else { image.address_of(unit.place) };
    let start = Pointer::relative(image, base, reader.int(if unit.version == 3 { 8 } else { 4 })?);
    reader.note("start", || start.meaning(image));
    let size = reader.uint(4)?;
    reader.note("range", || count(size, "byte"));
    Ok((start.address, start.address.saturating_add(size)))
}

impl Fde {
    /// Also gives a reader of the FREs. In version 3 it has read the attributes.
    pub fn read<'a>(reader: &mut Reader<'a>, unit: &Unit) -> Result<(Self, Reader<'a>)> {
        let place = reader.place();
        let (start, _) = range(reader, unit)?;
        let distance = reader.uint(4)?;
        let offset = unit.fres + distance;
        reader.note("FRE offset", || {
            Meaning::worked(format!("at {offset:#x}"), format!("{:#x} + {distance:#x}", unit.fres))
        });
        let room = unit.end.checked_sub(offset);
        let room = room
            .ok_or_else(|| DecodeError::new(place, "this FDE's FREs lie outside the FRE area"))?;
        let mut fres = reader.beside(Place { offset, ..place });
        fres.limit(room);
        let fde =
            Self::read_attributes(if unit.version == 3 { &mut fres } else { reader }, unit, start)?;
        Ok((fde, fres))
    }

    fn read_attributes(reader: &mut Reader, unit: &Unit, start: Address) -> Result<Self> {
        let count_place = reader.place();
        let refuse = |cause: String| Err(DecodeError::new(count_place, cause));
        let count = reader.number("FRE count", if unit.version == 3 { 2 } else { 4 })?;
        let info = reader.u8()?;
        let start_width = match info & 0x0f {
            code @ 0..=2 => 1 << code,
            code => return refuse(format!("FRE type {code} is not 0, 1 or 2")),
        };
        let (masked, key_b, signal) =
            (info & 0x10 != 0, info & 0x20 != 0, unit.version == 3 && info & 0x80 != 0);
        reader.note("FDE info", || {
            let kind = if masked {
                "rows repeat in blocks (PCMASK)"
            } else {
                "rows follow the PC (PCINC)"
            };
            let extras = [(key_b, ", key B"), (signal, ", signal frame")];
            let extras: String =
                extras.iter().filter(|(set, _)| *set).map(|(_, text)| *text).collect();
            Meaning::worked(
                format!("{start_width}-byte starts, {kind}{extras}"),
                format!("{info:#010b}"),
            )
        });
        let mut flexible = false;
        if unit.version == 3 {
            flexible = match reader.u8()? & 0x1f {
                kind @ 0..=1 => kind == 1,
                kind => {
                    return refuse(format!("FDE type {kind} is not default (0) or flexible (1)"));
                }
            };
            reader.note("FDE type", || if flexible { "flexible" } else { "default" });
        }
        let block = if unit.version == 1 {
            FIRST_VERSION_BLOCK
        } else {
            reader.number("repeat size", 1)?
        };
        if unit.version == 2 {
            reader.take(2)?;
            reader.note_as(FieldRole::Padding, "padding", None, || "unused");
        }
        if masked && block == 0 {
            return refuse("the rows repeat in blocks of 0 bytes".to_owned());
        }
        Ok(Self {
            start,
            count,
            count_place,
            start_width,
            repeat: masked.then_some(block),
            signal,
            flexible,
        })
    }
}
