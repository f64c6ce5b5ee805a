//! The facts about a calling convention that unwinding depends on.

use std::fmt;

use unwind_protocol::Register;

/// One CPU's Linux calling convention.
#[derive(Debug)]
pub struct Abi {
    pub stack_pointer: Register,
    pub frame_pointer: Register,
    /// The usual return address column. A CIE may choose another.
    pub return_address: Register,
    /// The DWARF register that reads as the program counter, if there is one.
    pub program_counter: Option<Register>,
    pub entry_return_address: EntryReturnAddress,
    /// CFA minus the stack pointer at a function's first instruction.
    pub entry_cfa_offset: i64,
    /// The caller's stack pointer minus the CFA.
    pub caller_sp_offset: i64,
    /// The general registers, the stack pointer and any link register among them.
    pub general: &'static [u16],
    /// The general registers that calls preserve, besides the stack pointer.
    pub callee_saved: &'static [u16],
    /// The floating-point, vector and condition registers that calls preserve.
    pub other_callee_saved: &'static [(u16, u16)],
    /// How many bytes below the stack pointer a signal handler leaves alone.
    pub red_zone: u64,
    pub stack_alignment: u64,
    pub(crate) names: &'static [Names],
    /// Other spellings that assemblers and debuggers use.
    pub(crate) aliases: &'static [(&'static str, u16)],
}

/// Where a call leaves the return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryReturnAddress {
    /// At this offset from the CFA.
    OnStack(i64),
    LinkRegister,
}

/// The names of consecutive DWARF registers.
#[derive(Debug)]
pub(crate) enum Names {
    /// From this number on, one name each.
    Listed(u16, &'static [&'static str]),
    /// From this number on, the prefix followed by each index from the first to the last.
    Indexed(u16, &'static str, u16, u16),
}

/// A register's name, without an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterName {
    pub prefix: &'static str,
    pub index: Option<u16>,
}

impl fmt::Display for RegisterName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.prefix)?;
        self.index.map_or(Ok(()), |index| write!(f, "{index}"))
    }
}

impl Abi {
    pub fn is_callee_saved(&self, register: Register) -> bool {
        self.callee_saved.contains(&register.0)
            || self.other_callee_saved.iter().any(|&(low, high)| (low..=high).contains(&register.0))
    }

    pub(crate) fn name(&self, register: Register) -> Option<RegisterName> {
        self.names.iter().find_map(|names| match *names {
            Names::Listed(number, list) => {
                let prefix = list.get(usize::from(register.0.checked_sub(number)?))?;
                Some(RegisterName { prefix, index: None })
            }
            Names::Indexed(number, prefix, first, last) => {
                let index = register.0.checked_sub(number)?.checked_add(first)?;
                (index <= last).then_some(RegisterName { prefix, index: Some(index) })
            }
        })
    }

    /// The register that a lower-case name or alias stands for.
    pub(crate) fn register(&self, name: &str) -> Option<Register> {
        let named = self.names.iter().find_map(|names| match *names {
            Names::Listed(number, list) => {
                (number..).zip(list).find_map(|(number, known)| (*known == name).then_some(number))
            }
            Names::Indexed(number, prefix, first, last) => {
                let index: u16 = name.strip_prefix(prefix)?.parse().ok()?;
                (first..=last).contains(&index).then(|| number + (index - first))
            }
        });
        let alias = || self.aliases.iter().find(|(alias, _)| *alias == name).map(|&(_, n)| n);
        named.or_else(alias).map(Register)
    }
}
