//! Wording as typed tokens, so that the page and the terminal show the same words.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Address, Register};

/// What a piece of text is. Each front end chooses how that looks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    Plain,
    Dim,
    /// Numbers, operands, directives and symbol names.
    Code,
    Mnemonic,
    Cfa,
    ReturnAddress,
    /// Takes that register's colour.
    Register(Register),
    /// Leads to this address of the file on show.
    Link(Address),
    /// A word that the glossary explains under this key.
    Term(Cow<'static, str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub style: Style,
    pub text: String,
}

/// A run of tokens. `Display` gives the bare words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text(pub Vec<Token>);

impl Text {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, style: Style, text: impl Into<String>) {
        let text = text.into();
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.style == style => last.text.push_str(&text),
            _ => self.0.push(Token { style, text }),
        }
    }

    #[must_use]
    pub fn styled(mut self, style: Style, text: impl Into<String>) -> Self {
        self.push(style, text);
        self
    }

    #[must_use]
    pub fn plain(self, text: impl Into<String>) -> Self {
        self.styled(Style::Plain, text)
    }

    #[must_use]
    pub fn code(self, text: impl Into<String>) -> Self {
        self.styled(Style::Code, text)
    }

    #[must_use]
    pub fn then(mut self, more: Text) -> Self {
        for token in more.0 {
            self.push(token.style, token.text);
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::new().plain(text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::new().plain(text)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|token| f.write_str(&token.text))
    }
}

/// Spells out the characters that would steer a terminal or reorder the text around them.
pub fn printable(text: &str) -> Cow<'_, str> {
    fn steers(c: char) -> bool {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    }
    let is_plain_ascii = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain_ascii || !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if steers(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Two hex digits for each byte, as in a build id.
pub fn hex_bytes(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
