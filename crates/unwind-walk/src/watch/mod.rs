//! Watch expressions: arithmetic on a frame's registers, its CFA and memory.
//!
//! `fp = sp + 72` names a value for the watches after it, even where a register has that name.
//! Arithmetic wraps at the target's address size.

mod parse;

use std::collections::BTreeMap;

use crate::{Frame, Process};
use parse::{Names, evaluate};

/// The value of each watch in that frame, or why it has none.
pub fn values(process: &Process, frame: &Frame, watches: &[String]) -> Vec<Result<u64, String>> {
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
        self.process.snapshot.target.address_size
    }

    fn value(&self, name: &str) -> Result<u64, String> {
        let value = match (self.defined.get(name), name) {
            (Some(&value), _) => value,
            (None, "pc") => Some(self.frame.pc),
            (None, "cfa") => self.frame.cfa,
            (None, _) => {
                let register = self.process.snapshot.target.register(name);
                let register = register
                    .ok_or_else(|| format!("`{name}` is no register and no earlier watch"))?;
                self.frame.register(register).value()
            }
        };
        value.ok_or_else(|| format!("{name} is unknown in this frame"))
    }

    fn load(&self, address: u64, size: u8) -> Result<u64, String> {
        let mut bytes = vec![0; size.into()];
        self.process
            .read(address, &mut bytes)
            .ok_or_else(|| format!("the memory at {address:#x} is unknown"))?;
        Ok(self.process.snapshot.target.endian.read(&bytes))
    }
}
