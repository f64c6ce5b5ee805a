//! Styled text as bytes for a terminal. Text from files passes through `printable` on its way.

use std::borrow::Cow;

use unwind_protocol::{Style, Text, printable};

/// The user's choices about how things look.
#[derive(Clone, Copy, Default)]
pub struct Look {
    pub colour: bool,
    pub demangle: bool,
}

impl Look {
    /// A symbol's name as the user wants it.
    pub fn name(self, stored: Cow<'_, str>) -> Cow<'_, str> {
        if self.demangle { unwind_core::demangle(&stored).into_owned().into() } else { stored }
    }

    /// The escape sequence that starts a style, if colour is on and the style has one.
    fn start(self, style: &Style) -> Option<&'static [u8]> {
        const REGISTERS: [&[u8]; 4] = [b"\x1b[32m", b"\x1b[35m", b"\x1b[36m", b"\x1b[31m"];
        let sequence: &[u8] = match style {
            Style::Plain | Style::Code | Style::Term(_) => return None,
            Style::Dim => b"\x1b[2m",
            Style::Mnemonic => b"\x1b[1m",
            Style::Cfa | Style::Link(_) => b"\x1b[34m",
            Style::ReturnAddress => b"\x1b[33m",
            Style::Register(register) => REGISTERS[usize::from(register.0) % REGISTERS.len()],
        };
        self.colour.then_some(sequence)
    }

    /// Appends bytes that are known to be printable.
    #[inline]
    pub(super) fn paint(self, style: &Style, text: &[u8], out: &mut Vec<u8>) {
        match self.colour.then(|| self.start(style)).flatten() {
            Some(start) => out.extend([start, text, b"\x1b[0m"].concat()),
            None => out.extend_from_slice(text),
        }
    }

    pub fn write(self, text: &Text, out: &mut Vec<u8>) {
        for token in &text.0 {
            self.paint(&token.style, printable(&token.text).as_bytes(), out);
        }
    }
}

/// Appends JSON in which the control characters that JSON allows are escaped too.
pub fn write_json(value: &(impl serde::Serialize + ?Sized), out: &mut Vec<u8>) {
    let start = out.len();
    serde_json::to_writer(&mut *out, value).expect("plain data goes into memory without fail");
    // Unlike a search that stops early, this takes many bytes at a time.
    if out[start..].iter().copied().fold(0, u8::max) < 0x7f {
        return;
    }
    for c in String::from_utf8_lossy(&out.split_off(start)).chars() {
        let mut buffer = [0; 4];
        let text = c.encode_utf8(&mut buffer);
        match printable(text) {
            Cow::Borrowed(_) => out.extend(text.bytes()),
            Cow::Owned(_) => out.extend(format!("\\u{:04x}", u32::from(c)).bytes()),
        }
    }
}
