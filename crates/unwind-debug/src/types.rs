//! The names and sizes of types.
//!
//! A base type's width comes from `DW_AT_bit_size` or `DW_AT_byte_size` and never from its name:
//! clang's `DW_ATE_unsigned_1` has had the sizes 0 and 1.

use std::iter::successors;

use crate::die::{Die, MAX_CHAIN};
use crate::number::{Kind, Type};
use crate::unknown::Unknown;

/// The widest base type.
pub(crate) const MAX_BITS: u64 = 4096;

/// The type without typedefs and qualifiers. `None` is `void`.
pub(crate) fn plain(type_: &Die) -> Option<Die> {
    let is_wrapper = |die: &Die| {
        matches!(
            die.tag(),
            gimli::DW_TAG_typedef
                | gimli::DW_TAG_const_type
                | gimli::DW_TAG_volatile_type
                | gimli::DW_TAG_restrict_type
                | gimli::DW_TAG_atomic_type
        )
    };
    let found =
        successors(Some(type_.clone()), Die::type_).take(MAX_CHAIN).find(|die| !is_wrapper(die))?;
    found.follow(gimli::DW_AT_signature).or(Some(found))
}

pub(crate) fn stated_bits(type_: &Die) -> Option<u64> {
    type_.number(gimli::DW_AT_byte_size).map(|bytes| bytes.saturating_mul(8))
}

pub(crate) fn encoding(type_: &Die) -> gimli::DwAte {
    gimli::DwAte(type_.number(gimli::DW_AT_encoding).unwrap_or(0) as u8)
}

pub(crate) fn base_type(type_: &Die) -> Result<Type, Unknown> {
    let kind = match encoding(type_) {
        gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => Kind::Signed,
        gimli::DW_ATE_float => Kind::Float,
        _ => Kind::Unsigned,
    };
    match type_
        .number(gimli::DW_AT_bit_size)
        .filter(|&bits| bits != 0)
        .or_else(|| stated_bits(type_))
    {
        None | Some(0) => Err(Unknown::because(
            "it depends on a base type of unknown width: its byte size is 0 or absent",
        )),
        Some(bits @ ..=MAX_BITS) => Ok(Type { kind, bits }),
        Some(_) => {
            Err(Unknown::because(format!("it depends on a base type of more than {MAX_BITS} bits")))
        }
    }
}

pub(crate) fn is_pointer(type_: &Die) -> bool {
    matches!(
        type_.tag(),
        gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type
            | gimli::DW_TAG_ptr_to_member_type
            | gimli::DW_TAG_unspecified_type
    )
}

pub(crate) fn is_character(type_: &Die) -> bool {
    let is_byte = stated_bits(type_) == Some(8);
    is_byte && matches!(encoding(type_), gimli::DW_ATE_signed_char | gimli::DW_ATE_unsigned_char)
}

pub(crate) fn subranges(array: &Die) -> Vec<Die> {
    array.children_of_kind(gimli::DW_TAG_subrange_type)
}

/// The type as C would spell it, but with no parameter lists.
pub(crate) fn name(type_: Option<Die>) -> String {
    let (mut qualifiers, mut declarator) = (String::new(), String::new());
    let mut base = "void".to_owned();
    for die in successors(type_, Die::type_).take(MAX_CHAIN) {
        let keyword = match die.tag() {
            gimli::DW_TAG_structure_type => "struct ",
            gimli::DW_TAG_union_type => "union ",
            gimli::DW_TAG_enumeration_type => "enum ",
            _ => "",
        };
        if let Some(name) = die.name().or_else(|| (!keyword.is_empty()).then(|| "{...}".to_owned()))
        {
            base = format!("{keyword}{name}");
            break;
        }
        match die.tag() {
            gimli::DW_TAG_const_type if !qualifiers.contains("const") => qualifiers += "const ",
            gimli::DW_TAG_volatile_type if !qualifiers.contains("volatile") => {
                qualifiers += "volatile "
            }
            gimli::DW_TAG_pointer_type => {
                declarator = format!("*{}{declarator}", std::mem::take(&mut qualifiers))
            }
            gimli::DW_TAG_reference_type => declarator.insert(0, '&'),
            gimli::DW_TAG_rvalue_reference_type => declarator.insert_str(0, "&&"),
            gimli::DW_TAG_array_type | gimli::DW_TAG_subroutine_type => {
                if declarator.starts_with(['*', '&']) {
                    declarator = format!("({})", declarator.trim_end());
                }
                declarator += &suffix(&die);
            }
            _ => {}
        }
    }
    format!("{qualifiers}{base} {declarator}").trim_end().to_owned()
}

fn suffix(type_: &Die) -> String {
    if type_.tag() == gimli::DW_TAG_subroutine_type {
        return "()".to_owned();
    }
    let dimension = |range: &Die| {
        let count = range
            .number(gimli::DW_AT_count)
            .or_else(|| range.number(gimli::DW_AT_upper_bound)?.checked_add(1));
        format!("[{}]", count.map(|count| count.to_string()).unwrap_or_default())
    };
    subranges(type_).iter().map(dimension).collect()
}
