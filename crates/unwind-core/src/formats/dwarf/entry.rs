//! The headers of CIEs and FDEs.
//!
//! The two sections differ in small ways: the id that marks a CIE, the direction of an FDE's CIE
//! pointer, and that pointer's width in the 64-bit format.

use unwind_protocol::{Address, Format, Place, Register};

use crate::formats::pointer::{Bases, Encoding, Pointer};
use crate::formats::reader::{DecodeError, Reader, Result};
use crate::formats::record::{Meaning, count, sum};
use crate::rules::{Row, RowKind, Rule, Wording};

pub(super) enum Kind {
    Cie,
    /// With the place of its CIE.
    Fde(Place),
}

/// Reads an entry's length and id, and limits the reader to the entry.
#[inline(always)]
pub(super) fn open(reader: &mut Reader, format: Format) -> Result<Kind> {
    let place = reader.place();
    let mut length = reader.uint(4)?;
    let is_64 = length == 0xffff_ffff;
    if is_64 {
        length = reader.uint(8)?;
    }
    if length > reader.left() {
        let cause = format!("the entry claims {length} bytes, but only {} remain", reader.left());
        return Err(DecodeError::new(place, cause));
    }
    reader.note("length", || match is_64 {
        true => Meaning::worked(count(length, "byte"), "0xffffffff, then the length in 8 bytes"),
        false => count(length, "byte").into(),
    });
    reader.limit(length);
    let field = reader.place().offset;
    let width = if is_64 && format == Format::DebugFrame { 8 } else { 4 };
    let id = reader.uint(width)?;
    let offset = match format {
        Format::EhFrame if id != 0 => field.checked_sub(id).ok_or_else(|| {
            DecodeError::new(place, format!("the CIE pointer {id:#x} leads to before the section"))
        })?,
        Format::DebugFrame if id != u64::MAX >> (64 - 8 * width) => id,
        _ => {
            reader.note("CIE id", || "this is a CIE");
            return Ok(Kind::Cie);
        }
    };
    reader.note("CIE pointer", || {
        let arithmetic = if format == Format::EhFrame {
            sum(field, -(id as i64), offset)
        } else {
            String::new()
        };
        Meaning::worked(format!("the CIE at {offset:#x}"), arithmetic)
    });
    Ok(Kind::Fde(Place { offset, ..place }))
}

pub(super) struct Cie {
    pub place: Place,
    pub address_size: u8,
    segment_size: u8,
    pub code_factor: u64,
    pub data_factor: i64,
    pub return_address: Register,
    /// Its FDEs say how long their augmentation data is.
    sized: bool,
    pub encoding: Encoding,
    lsda_encoding: Encoding,
    pub personality: Option<Pointer>,
    pub signal: bool,
    pub key_b: bool,
    pub tagged: bool,
}

impl Cie {
    /// The mask of an address, if its FDEs' ranges are signed 4-byte numbers relative to the field.
    pub fn usual_mask(&self) -> Option<u64> {
        let is_usual = self.encoding == Encoding(0x1b) && self.segment_size == 0;
        is_usual.then(|| u64::MAX >> (64 - 8 * self.address_size))
    }

    /// Reads from after the id to the first instruction.
    pub fn read(reader: &mut Reader, place: Place, format: Format) -> Result<Self> {
        let image = reader.image;
        let version = reader.number("version", 1)?;
        if !matches!(version, 1 | 3 | 4) {
            return Err(DecodeError::new(
                place,
                format!("the CIE has version {version}, not 1, 3 or 4"),
            ));
        }
        let mut letters = reader.string()?;
        reader.note("augmentation", || describe_augmentation(letters));
        let (mut address_size, mut segment_size) = (image.target.address_size, 0);
        if let Some(rest) = letters.strip_prefix(b"eh") {
            let table = reader.uint(address_size)?;
            reader.note("exception table", || format!("{table:#x}"));
            letters = rest;
        }
        if version == 4 {
            address_size = reader.number("address size", 1)? as u8;
            segment_size = reader.number("segment size", 1)? as u8;
            if !(1..=8).contains(&address_size) {
                let section = format.section_name();
                return Err(DecodeError::new(
                    place,
                    format!("{section} addresses cannot have {address_size} bytes"),
                ));
            }
        }
        let code_factor = reader.uleb()?;
        reader.note("code alignment factor", || code_factor.to_string());
        let data_factor = reader.sleb()?;
        reader.note("data alignment factor", || data_factor.to_string());
        let column = if version == 1 { reader.uint(1)? } else { reader.uleb()? };
        let return_address = register(reader, column)?;
        reader.note("return address column", || {
            let name = Wording::new(image.target, return_address).name(return_address);
            Meaning::worked(name.to_string(), format!("register {column}"))
        });
        let mut cie = Self {
            place,
            address_size,
            segment_size,
            code_factor,
            data_factor,
            return_address,
            sized: letters.starts_with(b"z"),
            encoding: Encoding::ABSOLUTE,
            lsda_encoding: Encoding::OMITTED,
            personality: None,
            signal: false,
            key_b: false,
            tagged: false,
        };
        cie.read_augmentation(reader, letters)?;
        Ok(cie)
    }

    fn read_augmentation(&mut self, reader: &mut Reader, letters: &[u8]) -> Result<()> {
        // Arm's compilers name themselves here, and add no data.
        if letters.starts_with(b"armcc") {
            return Ok(());
        }
        let end = self.sized.then(|| augmentation_end(reader)).transpose()?;
        for &letter in &letters[usize::from(self.sized)..] {
            match letter {
                b'R' => self.encoding = Encoding::read(reader, "FDE encoding")?,
                b'L' => self.lsda_encoding = Encoding::read(reader, "LSDA encoding")?,
                b'P' => self.personality = self.read_personality(reader)?,
                b'S' => self.signal = true,
                b'B' => self.key_b = true,
                b'G' => self.tagged = true,
                _ if self.sized => break,
                _ => {
                    let text = letters.escape_ascii();
                    let cause = format!(
                        "the augmentation \"{text}\" is unknown, and has no z to skip it by"
                    );
                    return Err(DecodeError::new(self.place, cause));
                }
            }
        }
        end.map_or(Ok(()), |end| skip_augmentation(reader, end))
    }

    fn read_personality(&self, reader: &mut Reader) -> Result<Option<Pointer>> {
        let image = reader.image;
        let encoding = Encoding::read(reader, "personality encoding")?;
        if encoding == Encoding::OMITTED {
            return Ok(None);
        }
        // Relative to each function in turn, so not one address.
        let per_function = encoding.0 & 0x70 == 0x40;
        let bases = Bases { function: Some(Address(0)), ..Bases::default() };
        let pointer = encoding.pointer(reader, self.address_size, bases)?;
        reader.note("personality", || pointer.meaning(image));
        Ok((!per_function).then_some(pointer))
    }

    #[inline]
    pub fn kind_of(&self, row: &Row) -> RowKind {
        match row.rule(self.return_address) {
            Some(Rule::Undefined) => RowKind::Outermost,
            _ if self.signal => RowKind::Signal,
            _ => RowKind::Normal,
        }
    }
}

fn describe_augmentation(letters: &[u8]) -> Meaning {
    let meanings = letters.iter().filter_map(|letter| match letter {
        b'z' => Some("z: data has a length"),
        b'R' => Some("R: FDE encoding"),
        b'P' => Some("P: personality"),
        b'L' => Some("L: LSDA"),
        b'S' => Some("S: signal frame"),
        b'B' => Some("B: signed with key B"),
        b'G' => Some("G: tagged stack"),
        _ => None,
    });
    Meaning::worked(
        format!("\"{}\"", letters.escape_ascii()),
        meanings.collect::<Vec<_>>().join(", "),
    )
}

/// Reads the length of the augmentation data, and gives the offset at which it ends.
#[inline]
fn augmentation_end(reader: &mut Reader) -> Result<u64> {
    let length = reader.uleb()?;
    reader.note("augmentation length", || count(length, "byte"));
    Ok(reader.place().offset.saturating_add(length))
}

#[inline]
fn skip_augmentation(reader: &mut Reader, end: u64) -> Result<()> {
    let unread = end.checked_sub(reader.place().offset);
    reader.take(
        unread.ok_or_else(|| {
            reader.error("the augmentation data is longer than its stated length")
        })?,
    )?;
    reader.note("augmentation data", || "padding, or data of an unknown letter");
    Ok(())
}

#[inline]
pub(super) fn register(reader: &Reader, number: u64) -> Result<Register> {
    u16::try_from(number)
        .map(Register)
        .map_err(|_| reader.error(format!("register {number} is past the limit of 65535")))
}

pub(super) struct Fde {
    pub lsda: Option<Pointer>,
}

impl Fde {
    /// Reads the start and the length, which follow the CIE pointer.
    #[inline(always)]
    pub fn range(reader: &mut Reader, cie: &Cie) -> Result<(Address, Address)> {
        let image = reader.image;
        reader.take(cie.segment_size.into())?;
        reader.note("segment selector", || "ignored");
        let pointer = cie.encoding.pointer(reader, cie.address_size, Bases::default())?;
        pointer.note(reader, "start");
        let start = pointer.resolve(image);
        let start =
            start.ok_or_else(|| reader.error("the start is indirect, and its slot is unknown"))?;
        let size =
            cie.encoding.value(reader, cie.address_size)? & u64::MAX >> (64 - 8 * cie.address_size);
        let end = start.saturating_add(size);
        reader.note("range", || {
            let (from, to) = (image.location(start), image.location(end));
            Meaning::worked(count(size, "byte"), format!("{from} + {size:#x} = {to}"))
        });
        Ok((start, end))
    }

    /// Reads from after the CIE pointer to the first instruction.
    #[inline]
    pub fn read(reader: &mut Reader, cie: &Cie) -> Result<Self> {
        let (start, _) = Self::range(reader, cie)?;
        let end = cie.sized.then(|| augmentation_end(reader)).transpose()?;
        let mut lsda = None;
        if cie.lsda_encoding != Encoding::OMITTED && end != Some(reader.place().offset) {
            let bases = Bases { function: Some(start), ..Bases::default() };
            let pointer = cie.lsda_encoding.pointer(reader, cie.address_size, bases)?;
            pointer.note(reader, "LSDA pointer");
            lsda = Some(pointer);
        }
        end.map_or(Ok(()), |end| skip_augmentation(reader, end))?;
        Ok(Self { lsda })
    }
}
