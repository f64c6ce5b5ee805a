//! Reads a section's bytes, and on request keeps a field for each run of them.
//!
//! A field takes every byte since the one before, so a record's fields tile it by construction.
//! The same code decodes rows and bytes, so the two cannot disagree.

use unwind_protocol::{Address, Place};

use super::record::{Field, FieldRole, Meaning, Record, RecordKind};
use crate::image::Image;
use crate::problem::Problem;

/// Bytes that could not be decoded. What was decoded before them is still shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DecodeError(Box<Problem>);

pub(crate) type Result<T> = std::result::Result<T, DecodeError>;

impl DecodeError {
    #[cold]
    pub fn new(place: Place, cause: impl Into<String>) -> Self {
        Self(Box::new(Problem::damage(cause).at(place)))
    }

    pub fn cause(&self) -> &str {
        &self.0.message
    }
}

impl From<DecodeError> for Problem {
    fn from(error: DecodeError) -> Self {
        *error.0
    }
}

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    pub image: &'a Image,
    bytes: &'a [u8],
    /// Where `bytes` starts.
    origin: Place,
    position: usize,
    /// Where the field being read starts.
    field_start: usize,
    fields: Option<Vec<Field>>,
    dependencies: Vec<(Place, u64)>,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(image: &'a Image, origin: Place) -> Self {
        let bytes = image.data(image.section(origin.section)).from(origin.offset);
        Self {
            image,
            bytes,
            origin,
            position: 0,
            field_start: 0,
            fields: None,
            dependencies: Vec::new(),
        }
    }

    pub fn annotating(image: &'a Image, origin: Place) -> Self {
        Self { fields: Some(Vec::new()), ..Self::new(image, origin) }
    }

    /// A reader of another place, which keeps fields if this one does.
    pub fn beside(&self, origin: Place) -> Self {
        Self { fields: self.fields.as_ref().map(|_| Vec::new()), ..Self::new(self.image, origin) }
    }

    #[inline]
    pub fn place(&self) -> Place {
        Place { offset: self.origin.offset.wrapping_add(self.position as u64), ..self.origin }
    }

    #[inline]
    pub fn address(&self) -> Address {
        self.image.address_of(self.place())
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    #[inline]
    pub fn left(&self) -> u64 {
        self.rest().len() as u64
    }

    /// Stops the reader `len` bytes from here, or sooner if there are fewer.
    #[inline]
    pub fn limit(&mut self, len: u64) {
        self.bytes = &self.bytes[..self.position + len.min(self.left()) as usize];
    }

    #[cold]
    pub fn error(&self, cause: impl Into<String>) -> DecodeError {
        DecodeError::new(self.place(), cause)
    }

    #[cold]
    fn too_short(&self, wanted: u64) -> DecodeError {
        self.error(format!("a field needs {wanted} bytes, but only {} remain", self.left()))
    }

    #[inline]
    pub fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        if len > self.left() {
            return Err(self.too_short(len));
        }
        let taken = &self.rest()[..len as usize];
        self.position += taken.len();
        Ok(taken)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        let byte = *self.bytes.get(self.position).ok_or_else(|| self.too_short(1))?;
        self.position += 1;
        Ok(byte)
    }

    /// An unsigned integer of one to eight bytes.
    #[inline]
    pub fn uint(&mut self, width: u8) -> Result<u64> {
        Ok(self.image.target.endian.read(self.take(width.into())?))
    }

    /// A signed integer of one to eight bytes.
    #[inline]
    pub fn int(&mut self, width: u8) -> Result<i64> {
        let unused = 64 - 8 * u32::from(width);
        Ok((self.uint(width)? << unused) as i64 >> unused)
    }

    #[inline]
    pub fn uleb(&mut self) -> Result<u64> {
        if let [byte @ ..0x80, ..] = *self.rest() {
            self.position += 1;
            return Ok(byte.into());
        }
        self.leb(gimli::leb128::read::unsigned)
    }

    pub fn sleb(&mut self) -> Result<i64> {
        self.leb(gimli::leb128::read::signed)
    }

    fn leb<T>(
        &mut self,
        read: impl Fn(&mut gimli::EndianSlice<'a, gimli::LittleEndian>) -> gimli::Result<T>,
    ) -> Result<T> {
        let mut rest = gimli::EndianSlice::new(self.rest(), gimli::LittleEndian);
        let value =
            read(&mut rest).map_err(|_| self.error("a LEB128 number is cut short or too large"))?;
        self.position = self.bytes.len() - rest.len();
        Ok(value)
    }

    pub fn string(&mut self) -> Result<&'a [u8]> {
        let len = self.rest().iter().position(|&byte| byte == 0);
        let len = len.ok_or_else(|| self.error("a string has no terminating zero"))?;
        Ok(&self.take(len as u64 + 1)?[..len])
    }

    /// Names the bytes read since the last field. `meaning` runs only if fields are kept.
    #[inline]
    pub fn note<M: Into<Meaning>>(&mut self, name: &'static str, meaning: impl FnOnce() -> M) {
        self.note_as(FieldRole::Header, name, None, meaning);
    }

    #[inline]
    pub fn note_as<M: Into<Meaning>>(
        &mut self,
        role: FieldRole,
        name: &'static str,
        pc: Option<Address>,
        meaning: impl FnOnce() -> M,
    ) {
        if self.fields.is_some() {
            self.keep(role, name, pc, meaning().into());
        }
    }

    /// Reads and names an unsigned integer that speaks for itself.
    #[inline]
    pub fn number(&mut self, name: &'static str, width: u8) -> Result<u64> {
        let value = self.uint(width)?;
        self.note(name, || value.to_string());
        Ok(value)
    }

    fn keep(&mut self, role: FieldRole, name: &'static str, pc: Option<Address>, meaning: Meaning) {
        let bytes = self.bytes[self.field_start..self.position].to_vec();
        let offset = self.origin.offset + self.field_start as u64;
        self.field_start = self.position;
        if let Some(fields) = self.fields.as_mut().filter(|_| !bytes.is_empty()) {
            let Meaning { value, arithmetic, cause } = meaning;
            let (place, offsets) =
                (Place { offset, ..self.origin }, (offset..).take(bytes.len()).collect());
            fields.push(Field { place, bytes, offsets, role, name, value, arithmetic, pc, cause });
        }
    }

    /// Notes that the record cannot be read without `len` bytes at `address`, or their section.
    #[inline]
    pub fn depend_on(&mut self, address: Address, len: u64) {
        if self.fields.is_some() {
            self.dependencies.extend(self.image.place_of(address).map(|place| (place, len)));
        }
    }

    /// Marks up to `len` more bytes, and any read since the last field, as not decoded.
    pub fn give_up(&mut self, error: &DecodeError, len: u64) {
        self.position += len.min(self.left()) as usize;
        self.note_as(FieldRole::Damaged, "not decoded", None, || error.cause());
    }

    /// The fields kept so far, as a record. The reader goes on with none.
    pub fn record(&mut self, kind: RecordKind, title: &'static str) -> Record {
        let fields = self.fields.as_mut().map(std::mem::take).unwrap_or_default();
        Record { kind, title, fields, dependencies: std::mem::take(&mut self.dependencies) }
    }
}
