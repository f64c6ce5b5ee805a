//! Prints an object by its type, in gdb's notation.

use std::fmt::Write;

use gimli::AttributeValue;
use num_bigint::BigUint;
use unwind_isa::{Endian, FloatLayout, Target};

use crate::activation::Activation;
use crate::die::Die;
use crate::number::{Kind, Number, Type, low_word, wide_float};
use crate::object::{Object, Span, Storage, constant};
use crate::types::{
    MAX_BITS, base_type, encoding, is_character, is_pointer, plain, stated_bits, subranges,
};
use crate::unknown::Unknown;

/// Of one array or string.
const MAX_ELEMENTS: u64 = 200;
/// Of one variable's value.
const MAX_LENGTH: usize = 4000;

pub(crate) struct Printer<'a> {
    object: &'a Object,
    total: u64,
    text: String,
    /// Why the first part that is unknown is so.
    unknown: Option<Unknown>,
}

type Printed = Result<(), Unknown>;

fn unsupported() -> Unknown {
    Unknown::because("its type is not fully described")
}

impl<'a> Printer<'a> {
    pub fn print(
        frame: &Activation<'_>,
        object: &'a Object,
        type_: Option<Die>,
    ) -> (String, Option<Unknown>) {
        let total = type_.as_ref().and_then(|type_| frame.bits_of(type_).ok()).unwrap_or(0);
        let mut printer = Self { object, total, text: String::new(), unknown: None };
        match object {
            Object::Whole(Storage::Unknown(why)) => printer.mark(why.clone()),
            _ => printer.value(frame, type_, 0, None),
        }
        (printer.text, printer.unknown)
    }

    fn mark(&mut self, why: Unknown) {
        self.text += why.placeholder();
        self.unknown.get_or_insert(why);
    }

    fn put(&mut self, value: impl std::fmt::Display) -> Printed {
        write!(self.text, "{value}").map_err(|_| unsupported())
    }

    /// Writes the separator before a member or element, and says whether there is room for it.
    fn begin_item(&mut self) -> bool {
        let has_room = self.text.len() < MAX_LENGTH;
        self.text += if !has_room {
            "..."
        } else if self.text.ends_with('{') {
            ""
        } else {
            ", "
        };
        has_room
    }

    fn read(&self, frame: &Activation<'_>, start: u64, bits: u64) -> Result<BigUint, Unknown> {
        if !(1..=MAX_BITS).contains(&bits) {
            return Err(unsupported());
        }
        frame.read(self.object, Span { start, bits, total: self.total })
    }

    /// `width` is that of a bit field.
    fn value(
        &mut self,
        frame: &Activation<'_>,
        type_: Option<Die>,
        start: u64,
        width: Option<u64>,
    ) {
        let length = self.text.len();
        let printed = frame.spend().and(frame.nested()).and_then(|frame| {
            let type_ = type_.as_ref().and_then(plain).ok_or_else(unsupported)?;
            match type_.tag() {
                gimli::DW_TAG_array_type => {
                    let counts: Result<Vec<_>, _> =
                        subranges(&type_).iter().map(|range| frame.count_of(range)).collect();
                    self.array(&frame, &type_.type_().ok_or_else(unsupported)?, &counts?, start)
                }
                gimli::DW_TAG_structure_type
                | gimli::DW_TAG_class_type
                | gimli::DW_TAG_union_type => {
                    if type_.has(gimli::DW_AT_declaration) {
                        return Err(unsupported());
                    }
                    self.put('{')
                        .and_then(|()| self.members(&frame, &type_, start))
                        .and_then(|()| self.put('}'))
                }
                _ => self.scalar(&frame, &type_, start, width),
            }
        });
        if let Err(why) = printed {
            self.text.truncate(length);
            self.mark(why);
        }
    }

    fn members(&mut self, frame: &Activation<'_>, parent: &Die, start: u64) -> Printed {
        for member in
            parent.children().iter().filter(|member| !member.has(gimli::DW_AT_declaration))
        {
            let label = match member.tag() {
                gimli::DW_TAG_member => member.name(),
                gimli::DW_TAG_inheritance => {
                    member.type_().and_then(|base| Some(format!("<{}>", base.name()?)))
                }
                gimli::DW_TAG_variant_part => {
                    let variant = self.variant(frame, member, start)?;
                    self.members(&frame.nested()?, &variant, start)?;
                    continue;
                }
                _ => continue,
            };
            if !self.begin_item() {
                break;
            }
            self.put(label.map(|label| label + " = ").unwrap_or_default())?;
            match frame.offset_of(member) {
                Ok(offset) => self.value(
                    frame,
                    member.type_(),
                    start.saturating_add(offset),
                    member.number(gimli::DW_AT_bit_size),
                ),
                Err(why) => self.mark(why),
            }
        }
        Ok(())
    }

    /// The variant of a Rust enum that its discriminant selects.
    fn variant(&self, frame: &Activation<'_>, part: &Die, start: u64) -> Result<Die, Unknown> {
        let mut variants = part.children_of_kind(gimli::DW_TAG_variant);
        if let Some(member) = part.follow(gimli::DW_AT_discr) {
            let type_ =
                base_type(&member.type_().as_ref().and_then(plain).ok_or_else(unsupported)?)?;
            let found =
                self.read(frame, start.saturating_add(frame.offset_of(&member)?), type_.bits)?;
            let stated =
                |variant: &Die| constant(variant, gimli::DW_AT_discr_value, frame.target().endian);
            variants.retain(|variant| {
                stated(variant).is_none_or(|value| type_.wrap(value).raw == found)
            });
            variants.sort_by_key(|variant| stated(variant).is_none());
        }
        variants
            .into_iter()
            .next()
            .ok_or_else(|| Unknown::because("its discriminant selects no variant"))
    }

    fn array(
        &mut self,
        frame: &Activation<'_>,
        element: &Die,
        counts: &[u64],
        start: u64,
    ) -> Printed {
        let Some((&count, inner)) = counts.split_first() else {
            self.value(frame, Some(element.clone()), start, None);
            return Ok(());
        };
        let stride =
            inner.iter().fold(frame.bits_of(element)?, |bits, &count| bits.saturating_mul(count));
        let starts = (0..count.min(MAX_ELEMENTS))
            .map(|index| start.saturating_add(index.saturating_mul(stride)));
        let more = if count > MAX_ELEMENTS { "..." } else { "" };
        if inner.is_empty() && plain(element).is_some_and(|element| is_character(&element)) {
            let bytes: Result<Vec<_>, _> = starts
                .clone()
                .map(|start| Ok::<_, Unknown>(low_word(&self.read(frame, start, 8)?) as u8))
                .collect();
            if let Ok(bytes) = bytes {
                return self.put(quoted(bytes.strip_suffix(&[0]).unwrap_or(&bytes), '"') + more);
            }
        }
        let frame = frame.nested()?;
        self.put('{')?;
        for start in starts {
            if !self.begin_item() {
                return self.put('}');
            }
            self.array(&frame, element, inner, start)?;
        }
        self.put(format_args!("{more}}}"))
    }

    fn scalar(
        &mut self,
        frame: &Activation<'_>,
        type_: &Die,
        start: u64,
        width: Option<u64>,
    ) -> Printed {
        if is_pointer(type_) {
            let address = self.read(frame, start, frame.bits_of(type_)?)?;
            let remark = match type_.type_().as_ref().and_then(plain) {
                Some(pointee) if is_character(&pointee) => string_at(frame, low_word(&address)),
                Some(pointee) if pointee.tag() == gimli::DW_TAG_subroutine_type => {
                    function_at(frame, low_word(&address))
                }
                _ => None,
            };
            let is_reference = matches!(
                type_.tag(),
                gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type
            );
            let sign = if is_reference { "@" } else { "" };
            return self.put(format_args!("{sign}{address:#x}{}", remark.unwrap_or_default()));
        }
        let is_enum = type_.tag() == gimli::DW_TAG_enumeration_type;
        let stored = type_
            .type_()
            .filter(|_| is_enum)
            .as_ref()
            .and_then(plain)
            .unwrap_or_else(|| type_.clone());
        let base = base_type(&stored)?;
        let raw = self.read(
            frame,
            start,
            width.or(stated_bits(&stored).filter(|&bits| bits != 0)).unwrap_or(base.bits),
        )?;
        let number = Type { bits: width.unwrap_or(base.bits), ..base }.wrap(raw);
        let is_it = |item: &Die| {
            constant(item, gimli::DW_AT_const_value, frame.target().endian)
                .is_some_and(|value| number.type_.wrap(value) == number)
        };
        if let Some(name) = type_.children().into_iter().find(is_it).and_then(|item| item.name()) {
            return self.put(name);
        }
        match encoding(&stored) {
            gimli::DW_ATE_float => self.put(float(&number, frame.target())?),
            gimli::DW_ATE_complex_float if base.bits >= 64 => {
                let half = Type { kind: Kind::Float, bits: base.bits / 2 };
                let part =
                    |start| float(&half.wrap(self.read(frame, start, half.bits)?), frame.target());
                let text =
                    format!("{} + {}i", part(start)?, part(start.saturating_add(half.bits))?);
                self.put(text)
            }
            gimli::DW_ATE_boolean if number.raw.bits() <= 1 => self.put(number.word() == 1),
            _ if is_character(type_) => self.put(format_args!(
                "{} {}",
                number.integer(),
                quoted(&[number.word() as u8], '\'')
            )),
            _ => self.put(number.integer()),
        }
    }
}

fn float(number: &Number, target: Target) -> Result<String, Unknown> {
    let value = match (number.type_.bits, target.abi().and_then(|abi| abi.long_double)) {
        (32, _) => {
            return Ok(format!("{:?}", number.float()? as f32).trim_end_matches(".0").to_owned());
        }
        (80 | 96 | 128, Some(FloatLayout::Extended)) => wide_float(&number.raw, true),
        // IBM's long double is the sum of two doubles.
        (128, Some(FloatLayout::Doubles)) => {
            number.raw.iter_u64_digits().map(f64::from_bits).fold(0.0, |sum, part| sum + part)
        }
        (128, _) => wide_float(&number.raw, false),
        _ => number.float()?,
    };
    Ok(format!("{value:?}").trim_end_matches(".0").to_owned())
}

fn function_at(frame: &Activation<'_>, pointer: u64) -> Option<String> {
    let (program, address) = frame.thread.program_at(frame.target().code_address(pointer))?;
    Some(format!(" <{:#}>", program.name_of(address)?))
}

fn string_at(frame: &Activation<'_>, address: u64) -> Option<String> {
    let bytes = (0..MAX_ELEMENTS)
        .map_while(|index| frame.memory(address.wrapping_add(index), 1).ok()?.pop());
    let mut is_whole = false;
    let bytes: Vec<u8> =
        bytes.inspect(|&byte| is_whole = byte == 0).take_while(|&byte| byte != 0).collect();
    (is_whole || !bytes.is_empty())
        .then(|| format!(" {}{}", quoted(&bytes, '"'), if is_whole { "" } else { "..." }))
}

fn quoted(bytes: &[u8], quote: char) -> String {
    let escaped = bytes.iter().map(|&byte| match char::from(byte) {
        c if c == quote || c == '\\' => format!("\\{c}"),
        c @ ' '..='~' => c.to_string(),
        '\x07'..='\r' => format!("\\{}", char::from(b"abtnvfr"[usize::from(byte - 7)])),
        _ => format!("\\{byte:03o}"),
    });
    format!("{quote}{}{quote}", escaped.collect::<String>())
}

impl Activation<'_> {
    pub fn bits_of(&self, type_: &Die) -> Result<u64, Unknown> {
        let type_ = plain(type_).ok_or_else(unsupported)?;
        match stated_bits(&type_) {
            Some(bits) => Ok(bits),
            None if is_pointer(&type_) => Ok(self.generic().bits),
            None if type_.has(gimli::DW_AT_bit_size) => Ok(base_type(&type_)?.bits),
            None => {
                let element = self.nested()?.bits_of(&type_.type_().ok_or_else(unsupported)?)?;
                subranges(&type_)
                    .iter()
                    .try_fold(element, |bits, range| Ok(bits.saturating_mul(self.count_of(range)?)))
            }
        }
    }

    /// The length of one dimension. That of a variable-length array is worked out in the frame.
    fn count_of(&self, range: &Die) -> Result<u64, Unknown> {
        let bound = |name| {
            Some(match range.own(name)? {
                AttributeValue::Exprloc(code) => {
                    self.value_of(range, code.0).map(|number| number.word())
                }
                AttributeValue::Sdata(value) => Ok(value as u64),
                _ => match range.follow(name) {
                    Some(variable) => self.integer_variable(&variable).map(|number| number.word()),
                    None => range.number(name).ok_or_else(unsupported),
                },
            })
        };
        let lower = range.number(gimli::DW_AT_lower_bound).unwrap_or(0);
        let by_bounds = || {
            Some(
                bound(gimli::DW_AT_upper_bound)?
                    .map(|upper| upper.wrapping_sub(lower).wrapping_add(1)),
            )
        };
        bound(gimli::DW_AT_count).or_else(by_bounds).unwrap_or(Ok(0))
    }

    /// Where a member starts in its parent, in bits.
    fn offset_of(&self, member: &Die) -> Result<u64, Unknown> {
        if let Some(offset) = member.number(gimli::DW_AT_data_bit_offset) {
            return Ok(offset);
        }
        let bytes = match member.expression(gimli::DW_AT_data_member_location, self.pc) {
            None => member.number(gimli::DW_AT_data_member_location).unwrap_or(0),
            Some(code) => match self.locate(member, code, vec![self.generic().wrap(0)]) {
                Object::Whole(Storage::Memory(offset)) => offset,
                _ => return Err(Unknown::because("it has a virtual base class")),
            },
        };
        // Before DWARF 4, a bit field was counted from the most significant bit of its storage.
        let from_top = constant(member, gimli::DW_AT_bit_offset, Endian::Little)
            .and_then(|offset| i64::try_from(offset).ok());
        let within = match (from_top, self.target().endian) {
            (None, _) => 0,
            (Some(from_top), Endian::Big) => from_top as u64,
            (Some(from_top), Endian::Little) => {
                let storage = stated_bits(member)
                    .map_or_else(|| self.bits_of(&member.type_().ok_or_else(unsupported)?), Ok)?;
                storage
                    .wrapping_sub(from_top as u64)
                    .wrapping_sub(member.number(gimli::DW_AT_bit_size).unwrap_or(0))
            }
        };
        Ok(bytes.saturating_mul(8).wrapping_add(within))
    }
}
