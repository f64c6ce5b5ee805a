//! Turns what each outside reader prints into entries.

pub mod frames;
pub mod gimli_table;
pub mod objtool;
pub mod readelf_ehabi;
pub mod readelf_sframe;
pub mod symbols;

#[track_caller]
pub fn hex(text: &str) -> u64 {
    match u64::from_str_radix(text.trim_start_matches("0x"), 16) {
        Ok(number) => number,
        Err(_) => panic!("{text:?} is not hex"),
    }
}

/// Splits `rsp+8` or `c-16` at the sign.
#[track_caller]
fn base_and_offset(text: &str) -> (&str, i64) {
    let (base, offset) = text.split_at(text.find(['+', '-']).expect("there is a sign"));
    (base, offset.parse().expect("the offset is a number"))
}

/// The text after `key`, up to the next space or comma.
fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_once(key)?.1.split([' ', ',']).next()
}
