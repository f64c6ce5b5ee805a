//! Reads the output of `objdump -dzw`.

use unwind_isa::{Endian, Target};
use unwind_protocol::Address;

use crate::family;

pub struct Line {
    pub address: Address,
    /// In the order of the file.
    pub bytes: Vec<u8>,
    pub is_thumb: bool,
    pub text: String,
}

impl Line {
    /// Whether objdump gave up, or says that the encoding has no defined meaning.
    pub fn is_data(&self) -> bool {
        let doubts = ["(bad)", "UNDEFINED", "UNPREDICTABLE", "undefined", "illegal", "??"];
        self.text.is_empty()
            || self.text.starts_with('.')
            || doubts.iter().any(|doubt| self.text.contains(doubt))
    }
}

pub fn parse(target: Target, output: &str) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for line in output.lines().filter_map(|line| parse_line(target, line)) {
        match lines.last_mut() {
            // The second word of a prefixed instruction has a line to itself.
            Some(last) if line.text.is_empty() && family(target) == "ppc64" => {
                last.bytes.extend(line.bytes);
            }
            _ => lines.push(line),
        }
    }
    lines
}

fn parse_line(target: Target, line: &str) -> Option<Line> {
    let (address, rest) = line.split_once(":\t")?;
    let (hex, text) = rest.split_once('\t').unwrap_or((rest, ""));
    let mut bytes = Vec::new();
    for group in hex.split_whitespace() {
        let mut unit = vec![0; group.len() / 2];
        Endian::Little.write(u64::from_str_radix(group, 16).ok()?, &mut unit);
        bytes.extend(unit);
    }
    Some(Line {
        address: Address(u64::from_str_radix(address.trim(), 16).ok()?),
        bytes,
        is_thumb: family(target) == "arm" && hex.find(' ') == Some(4),
        text: text.split_whitespace().collect::<Vec<_>>().join(" "),
    })
}

/// Evens out what is only a matter of style: comments, symbols, case, spaces and the radix.
pub fn normalize(target: Target, text: &str) -> String {
    let code = [" # ", " @", " //", " ;"].iter().fold(text, |rest, mark| before(rest, mark));
    let mut text = before(code, " <").to_lowercase();
    if code.contains(" <") {
        text.insert_str(text.rfind([' ', ',']).map_or(0, |at| at + 1), "0x");
    }
    let mut words: Vec<_> = text
        .split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .map(in_decimal)
        .collect();
    match family(target) {
        // iced-x86 leaves out the sizes, scales and displacements that go without saying.
        "x86_64" | "i386" => {
            words[0] = words[0].replace("pushq", "push").replace("pushl", "push");
            words.retain(|word| !["ptr ", "byte "].contains(&&**word) && !word.ends_with("word "));
            let implied =
                [("+eiz*1", ""), ("*1", ""), ("+0]", "]"), ("+-", "-"), ("[", ""), ("]", "")];
            words = vec![
                implied.iter().fold(words.concat(), |text, (old, new)| text.replace(old, new)),
            ];
        }
        // Binutils 2.40 writes `add` for `addi`. Later releases do not.
        "riscv64" => words[0] = words[0].replace("i ", " ").replace("iw ", "w "),
        _ => {}
    }
    words.concat().replace(' ', "")
}

fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(head, _)| head)
}

fn in_decimal(word: &str) -> String {
    let Some(hex) = word.strip_prefix("0x") else { return word.to_owned() };
    let mark = hex.trim_start_matches(|c: char| c.is_ascii_hexdigit());
    match u64::from_str_radix(&hex[..hex.len() - mark.len()], 16) {
        Ok(value) => format!("{}{mark}", value as i32),
        Err(_) => word.to_owned(),
    }
}
