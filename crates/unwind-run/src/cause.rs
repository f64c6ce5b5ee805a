//! Why a value is unknown. Values carry only a number, which stands for one of these.

use std::collections::HashMap;

use unwind_protocol::Register;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    NotGiven(Register),
    /// A flag, or a register that has no DWARF number.
    NotGivenAtAll,
    /// Memory near this address, which nothing has written.
    Unwritten(u64),
    /// The instruction at this address is not modelled, or leaves its result undefined.
    Instruction(u64),
    /// A call of this function, which was stepped over.
    Call(String),
    /// What the dynamic linker puts in a word, or finds in another file, under this name.
    Linked(String),
    Signal,
}

#[derive(Default)]
pub(crate) struct Causes {
    list: Vec<Cause>,
    numbers: HashMap<Cause, u32>,
}

impl Causes {
    /// Never zero.
    pub fn number(&mut self, cause: Cause) -> u32 {
        *self.numbers.entry(cause).or_insert_with_key(|cause| {
            self.list.push(cause.clone());
            self.list.len() as u32
        })
    }

    pub fn get(&self, number: u32) -> Option<&Cause> {
        self.list.get(number.checked_sub(1)? as usize)
    }
}
