//! Watch expressions: arithmetic on a frame's registers, its CFA and memory.
//!
//! `fp = sp + 72` names a value for the watches after it, even where a register has that name.
//! Arithmetic wraps at the target's address size.

mod parse;

use std::collections::BTreeMap;

use crate::{Frame, Process};
pub use parse::WatchError;
use parse::{Names, evaluate};

/// The value of each watch in that frame, or why it has none.
pub fn values(
    process: &Process,
    frame: &Frame,
    watches: &[String],
) -> Vec<Result<u64, WatchError>> {
    let mut scope = Scope { process, frame, defined: BTreeMap::new() };
    let value = |watch: &String| {
        let (name, value) = evaluate(watch, &scope);
        scope.defined.extend(name.map(|name| (name, value.clone().ok())));
        value
    };
    watches.iter().map(value).collect()
}

struct Scope<'a> {
    process: &'a Process,
    frame: &'a Frame,
    defined: BTreeMap<String, Option<u64>>,
}

impl Names for Scope<'_> {
    fn word_size(&self) -> u8 {
        self.process.capture.target.address_size
    }

    fn value(&self, name: &str) -> Result<u64, WatchError> {
        let value = match (self.defined.get(name), name) {
            (Some(&value), _) => value,
            (None, "pc") => Some(self.frame.pc),
            (None, "cfa") => self.frame.cfa,
            (None, _) => {
                let register = self.process.capture.target.register(name);
                let register = register.ok_or_else(|| WatchError::NoSuchName(name.to_owned()))?;
                self.frame.register(register).value()
            }
        };
        value.ok_or_else(|| WatchError::UnknownValue(name.to_owned()))
    }

    fn load(&self, address: u64, size: u8) -> Result<u64, WatchError> {
        self.process.integer(address, size).ok_or(WatchError::UnknownMemory(address))
    }
}
