//! One statement of a source.

use std::rc::Rc;

/// One instruction or directive with its labels, and no comments.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Statement {
    pub text: Rc<str>,
    pub line: u32,
    pub column: u32,
    /// The outermost macro call that this came from.
    pub call: Option<Rc<Statement>>,
}

impl Statement {
    /// The statement that a reader would say made this one.
    pub fn written(&self) -> &Self {
        self.call.as_deref().unwrap_or(self)
    }
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$') || !c.is_ascii()
}
