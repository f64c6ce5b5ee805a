//! The library's error: the door's words, and a kind that programs can act on.

use serde::Serialize;

use crate::error::Error as Cause;

/// Why a question has no answer. It displays as a sentence that names the cause and the place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file cannot be read, is not of a kind that fits here, or has changed since it was opened.
    Unusable,
    /// The program has no unwind tables.
    NoTables,
    /// The program has no such name or line.
    NotFound,
    /// No row covers the address.
    NoRow,
}

impl Error {
    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(super) fn unusable(message: String) -> Self {
        Self { kind: ErrorKind::Unusable, message }
    }
}

#[doc(hidden)]
impl From<Cause> for Error {
    fn from(error: Cause) -> Self {
        let kind = match error.cause() {
            Cause::NoTables(_) => ErrorKind::NoTables,
            Cause::Resolve(_) => ErrorKind::NotFound,
            Cause::NoRow { .. } => ErrorKind::NoRow,
            _ => ErrorKind::Unusable,
        };
        match error {
            // The door's advice is about the order of the CLI's arguments.
            Cause::InFile { name, cause } if *cause == Cause::NotAStack => {
                Self::unusable(format!("{name}: this is a program, not a stack"))
            }
            error => Self { kind, message: error.to_string() },
        }
    }
}
