//! The `DW_EH_PE` pointer encodings of `.eh_frame`, `.eh_frame_hdr` and LSDAs.
//!
//! Source: Linux Standard Base, "DWARF Exception Header Encoding".
//!
//! A stored zero is a null pointer and gets no base added, as in libgcc.

use std::fmt;

use unwind_protocol::Address;

use super::reader::{Reader, Result};
use super::record::{Meaning, sum};
use crate::image::Image;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding(pub u8);

/// What the relative encodings count from, where the context says.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bases {
    /// Stands in for the GOT.
    pub data: Option<Address>,
    pub function: Option<Address>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub stored: u64,
    base: u64,
    pub address: Address,
    /// `address` is that of a slot which holds the real pointer.
    pub indirect: bool,
}

impl Encoding {
    pub const ABSOLUTE: Self = Self(0);
    pub const OMITTED: Self = Self(0xff);

    /// The bytes in a value, unless that varies.
    pub fn width(self, address_size: u8) -> Option<u8> {
        match self.0 & 0x0f {
            0 | 8 => Some(address_size),
            2 | 0xa => Some(2),
            3 | 0xb => Some(4),
            4 | 0xc => Some(8),
            _ => None,
        }
    }

    /// Reads a bare value, such as a length. Signed ones are sign-extended.
    #[inline(always)]
    pub fn value(self, reader: &mut Reader, address_size: u8) -> Result<u64> {
        match (self.0 & 0x0f, self.width(address_size)) {
            (1, _) => reader.uleb(),
            (9, _) => Ok(reader.sleb()? as u64),
            (0 | 2..=4, Some(width)) => reader.uint(width),
            (_, Some(width)) => Ok(reader.int(width)? as u64),
            (_, None) => Err(self.invalid(reader)),
        }
    }

    #[inline(always)]
    pub fn pointer(self, reader: &mut Reader, address_size: u8, bases: Bases) -> Result<Pointer> {
        let image = reader.image;
        let start_of =
            |name: &str| image.sections().iter().find(|s| s.name == name).map(|s| s.address);
        let base = match self.0 & 0x70 {
            0x00 => Some(Address(0)),
            0x10 => Some(reader.address()),
            0x20 => start_of(".text"),
            0x30 => bases.data.or_else(|| start_of(".got.plt")).or_else(|| start_of(".got")),
            0x40 => bases.function,
            0x50 => {
                reader.take(reader.address().0.wrapping_neg() % u64::from(address_size))?;
                Some(Address(0))
            }
            _ => return Err(self.invalid(reader)),
        };
        let base = base.ok_or_else(|| {
            reader.error(format!("a pointer is {self}, but that base is unknown"))
        })?;
        let stored = self.value(reader, address_size)?;
        let mask = u64::MAX >> (64 - 8 * u32::from(address_size));
        let address = Address(if stored == 0 { 0 } else { (base + stored).0 & mask });
        if matches!(self.0 & 0x70, 0x20 | 0x30) {
            reader.depend_on(base, 0);
        }
        if image.is_relocatable() {
            reader.depend_on(address, 0);
        }
        Ok(Pointer { stored, base: base.0, address, indirect: self.0 & 0x80 != 0 })
    }

    #[cold]
    fn invalid(self, reader: &Reader) -> super::reader::DecodeError {
        reader.error(format!("{:#04x} is not a pointer encoding", self.0))
    }

    /// Reads and names an encoding byte.
    pub fn read(reader: &mut Reader, name: &'static str) -> Result<Self> {
        let encoding = Self(reader.u8()?);
        reader.note(name, || encoding.to_string());
        Ok(encoding)
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::OMITTED {
            return f.write_str("absent");
        }
        let width = match self.0 & 0x0f {
            0 | 8 => "address-sized",
            1 => "ULEB128",
            2 => "unsigned 2 bytes",
            3 => "unsigned 4 bytes",
            4 => "unsigned 8 bytes",
            9 => "SLEB128",
            0xa => "signed 2 bytes",
            0xb => "signed 4 bytes",
            0xc => "signed 8 bytes",
            _ => "of no known size",
        };
        let base = match self.0 & 0x70 {
            0x00 => "absolute",
            0x10 => "relative to the field",
            0x20 => "relative to the text",
            0x30 => "relative to the data",
            0x40 => "relative to the function",
            0x50 => "aligned",
            _ => "from no known base",
        };
        write!(f, "{width}, {base}{}", if self.0 & 0x80 == 0 { "" } else { ", indirect" })
    }
}

impl Pointer {
    /// A pointer that is `distance` bytes from `base`.
    pub fn relative(image: &Image, base: Address, distance: i64) -> Self {
        let address = Address((base + distance as u64).0 & image.target.address_mask());
        Self { stored: distance as u64, base: base.0, address, indirect: false }
    }

    pub fn is_null(self) -> bool {
        self.stored == 0
    }

    /// The address pointed to, after following any slot.
    pub fn resolve(self, image: &Image) -> Option<Address> {
        if self.indirect { image.pointer_at(self.address) } else { Some(self.address) }
    }

    /// Names the field that was just read, for a pointer that will be followed.
    #[inline]
    pub fn note(self, reader: &mut Reader, name: &'static str) {
        let image = reader.image;
        reader.note(name, || self.meaning(image));
        if self.indirect {
            reader.depend_on(self.address, image.target.address_size.into());
        }
    }

    /// The name of what is pointed to.
    pub fn name(self, image: &Image) -> Option<String> {
        if self.indirect { image.pointee_name(self.address) } else { image.name_at(self.address) }
    }

    pub fn meaning(self, image: &Image) -> Meaning {
        if self.is_null() && self.address.0 == 0 {
            return "0".into();
        }
        // An undefined symbol's address is made up.
        let is_external = image.is_relocatable() && image.location(self.address).section.is_none();
        let external = is_external.then(|| image.name_at(self.address)).flatten();
        let location = external.unwrap_or_else(|| image.location(self.address).to_string());
        let value = if self.indirect { format!("the pointer at {location}") } else { location };
        let arithmetic = match self.base {
            _ if image.is_relocatable() => "filled in by a relocation".to_owned(),
            0 => String::new(),
            base => sum(base, self.stored as i64, self.address.0),
        };
        Meaning::worked(value, arithmetic)
    }
}
