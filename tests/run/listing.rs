//! The instructions of real code, as objdump lists them.

use std::path::Path;

use unwind_protocol::Address;
use unwind_test_support::{Run, Target};

#[derive(Clone)]
pub struct Listed {
    pub bytes: Vec<u8>,
    pub is_thumb: bool,
    pub text: String,
}

impl Listed {
    pub fn mnemonic(&self) -> &str {
        let mut words = self.text.split_whitespace();
        words
            .find(|word| {
                !["lock", "rep", "repz", "repnz", "cs", "data16", "notrack", "bnd"].contains(word)
            })
            .unwrap_or_default()
    }
}

pub fn instructions(target: Target, path: &Path) -> Vec<Listed> {
    let image = crate::open(path).image.clone();
    let listing = target.tool("objdump").args(["-d", "--insn-width=16"]).arg(path).succeed().stdout;
    let base = if image.is_relocatable() {
        image.section_named(".text").unwrap().address
    } else {
        Address(0)
    };
    let read = |line: &str| {
        let (address, rest) = line.split_once(":\t")?;
        let (digits, text) = rest.split_once('\t')?;
        let address = base + u64::from_str_radix(address.trim(), 16).ok()?;
        let length = digits.chars().filter(char::is_ascii_hexdigit).count() as u64 / 2;
        let is_thumb = target.key == "arm" && digits.split(' ').next()?.len() == 4;
        let text = text
            .split(['<', '@', ';'])
            .next()?
            .split("  #")
            .next()?
            .split(" # ")
            .next()?
            .trim()
            .to_owned();
        let is_data = text.is_empty() || text.starts_with(['.', '(']);
        (!is_data).then_some(Listed { bytes: image.read(address, length).ok()?, is_thumb, text })
    };
    listing.lines().filter_map(read).collect()
}
