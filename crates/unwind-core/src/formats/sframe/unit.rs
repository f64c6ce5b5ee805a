//! The header of one SFrame unit.

use unwind_isa::{Abi, Endian, Sframe, Target};
use unwind_protocol::Place;

use crate::formats::reader::{DecodeError, Reader, Result};
use crate::formats::record::count;
use crate::rules::signed;

const MAGIC: u64 = 0xdee2;
const SORTED: u8 = 1;
const FRAME_POINTER: u8 = 2;
const START_IS_RELATIVE_TO_FIELD: u8 = 4;

pub(super) fn has_magic(endian: Endian, bytes: &[u8]) -> bool {
    bytes.get(..2).is_some_and(|first| endian.read(first) == MAGIC)
}

/// An offset from the CFA that holds in every row, and the field that states it.
pub(super) type Fixed = Option<(i64, Place)>;

#[derive(Clone, Copy)]
pub(super) struct Unit {
    pub place: Place,
    pub version: u8,
    /// Function starts count from their own field, and not from the header.
    pub starts_from_field: bool,
    pub cpu: &'static Sframe,
    pub abi: &'static Abi,
    pub fixed_frame_pointer: Fixed,
    pub fixed_return_address: Fixed,
    pub fde_count: u64,
    /// The section offsets of the FDEs, of the FREs, and of the end of the FREs.
    pub fdes: u64,
    pub fres: u64,
    pub end: u64,
}

impl Unit {
    pub fn read(reader: &mut Reader) -> Result<Self> {
        let place = reader.place();
        let refuse = |cause: String| Err(DecodeError::new(place, cause));
        let magic = reader.uint(2)?;
        if magic != MAGIC {
            return refuse(format!("the SFrame magic number is {magic:#06x}, not {MAGIC:#x}"));
        }
        reader.note("magic", || format!("{MAGIC:#x}"));
        let version = reader.number("version", 1)? as u8;
        if !(1..=3).contains(&version) {
            return refuse(format!(
                "this is SFrame version {version}; versions 1 to 3 can be read"
            ));
        }
        let flags = reader.u8()?;
        reader.note("flags", || describe_flags(flags));
        let id = reader.u8()?;
        let named = |target: Target| {
            let cpu = target.arch.sframe.as_ref().filter(|cpu| cpu.abi_ids.contains(&id))?;
            Some((target, cpu, target.abi()?))
        };
        let Some((target, cpu, abi)) = Target::all().find_map(named) else {
            return refuse(format!("SFrame ABI {id} is not AArch64, AMD64 or s390x"));
        };
        reader.note("ABI", || target.title());
        let fixed_frame_pointer = fixed(reader, "fixed FP offset")?;
        let fixed_return_address = fixed(reader, "fixed RA offset")?;
        let extra = reader.number("auxiliary header length", 1)?;
        let fde_count = reader.number("FDE count", 4)?;
        reader.number("FRE count", 4)?;
        let fre_bytes = reader.uint(4)?;
        reader.note("FRE area length", || count(fre_bytes, "byte"));
        let (fdes, fres) =
            (reader.number("FDE area offset", 4)?, reader.number("FRE area offset", 4)?);
        reader.take(extra)?;
        reader.note("auxiliary header", || "not interpreted");
        let body = reader.place().offset;
        // Without the flag, GNU ld made starts count from the header, as it sorted them. Other
        // linkers left them as the assembler's relocations made them.
        let starts_from_field = flags & START_IS_RELATIVE_TO_FIELD != 0
            || flags & SORTED == 0
            || reader.image.is_relocatable();
        Ok(Self {
            place,
            version,
            starts_from_field,
            cpu,
            abi,
            fixed_frame_pointer,
            fixed_return_address,
            fde_count,
            fdes: body + fdes,
            fres: body + fres,
            end: body + fres + fre_bytes,
        })
    }

    pub fn fde_size(&self) -> u64 {
        [17, 20, 16][usize::from(self.version) - 1]
    }
}

fn fixed(reader: &mut Reader, name: &'static str) -> Result<Fixed> {
    let (place, offset) = (reader.place(), reader.int(1)?);
    reader.note(name, || {
        if offset == 0 { "none".to_owned() } else { format!("CFA{}", signed(offset)) }
    });
    Ok((offset != 0).then_some((offset, place)))
}

fn describe_flags(flags: u8) -> String {
    let known = [
        (SORTED, "sorted"),
        (FRAME_POINTER, "all code keeps a frame pointer"),
        (START_IS_RELATIVE_TO_FIELD, "starts are relative to their field"),
    ];
    let set: Vec<_> =
        known.iter().filter(|(bit, _)| flags & bit != 0).map(|(_, name)| *name).collect();
    if set.is_empty() { "none".to_owned() } else { set.join(", ") }
}
