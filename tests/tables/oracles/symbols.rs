//! Reads `nm -S`.

use std::collections::BTreeMap;
use std::ops::Range;

use super::hex;

pub fn parse(text: &str) -> BTreeMap<&str, Range<u64>> {
    let mut symbols = BTreeMap::new();
    for line in text.lines() {
        let words: Vec<&str> = line.split(' ').collect();
        let start = hex(words[0]);
        symbols.insert(words[3], start..start + hex(words[1]));
    }
    symbols
}
