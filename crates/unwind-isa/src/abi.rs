//! The facts about a calling convention that unwinding depends on.

use std::fmt;

use unwind_protocol::Register;

use crate::Target;
use crate::effects::Reg;

/// One CPU's Linux calling convention.
#[derive(Debug)]
pub struct Abi {
    /// Bytes in a general register.
    pub word: u8,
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
    /// That holds even where the stack pointer has a rule, as every function saves it.
    pub cfa_gives_sp: bool,
    /// The general registers, the stack pointer and any link register among them.
    pub general: &'static [u16],
    /// The general registers that calls preserve, besides the stack pointer.
    pub callee_saved: &'static [u16],
    /// The floating-point, vector and condition registers that calls preserve.
    pub other_callee_saved: &'static [(u16, u16)],
    /// How many bytes below the stack pointer a signal handler leaves alone.
    pub red_zone: u64,
    pub stack_alignment: u64,
    /// A callee may take its own arguments off the stack, and need not find it aligned.
    pub callees_pop: bool,
    pub has_go_frame_pointer: bool,
    /// Scratch registers in which a compiler keeps a frame's size across calls that it knows to
    /// spare them. No result comes back in one.
    pub size_holders: &'static [u16],
    /// The profiling hook that pops into the link register a word that its caller has pushed.
    pub popping_hook: Option<&'static str>,
    /// The registers that keep their value for the life of a thread, like the thread pointer.
    pub fixed: &'static [u16],
    /// The registers, first and last, that are too narrow or too special to keep a saved word in.
    pub keep_no_word: Option<(u16, u16)>,
    /// Those in which a landing pad is handed the exception and the selector.
    pub landing_registers: [u16; 2],
    /// The pseudo-register that says whether the return address is signed.
    pub sign_state: Option<Register>,
    pub fields: Option<Fields>,
    /// The tracked register that the sizes of frames can be multiples of.
    pub vector_length: Option<Register>,
    /// The first of sixteen registers whose halves have columns too, and the first such column.
    pub halves: Option<(Register, Register)>,
    /// The registers, first and last, whose saved value has another size than a word.
    pub(crate) odd_sizes: &'static [(u16, u16, u8)],
    /// The registers, first and last, that hold narrow numbers in a way of their own.
    pub odd_floats: Option<(u16, u16, FloatLayout)>,
    /// `None` for IEEE's 128 bits.
    pub long_double: Option<FloatLayout>,
    /// The registers, first and last, that effects name. [`Reg`] numbers them in this order.
    pub(crate) tracked: &'static [(u16, u16)],
    pub(crate) names: &'static [Names],
    /// Other spellings that assemblers and debuggers use.
    pub(crate) aliases: &'static [(&'static str, u16)],
    /// Where assemblers know a register only by another name.
    pub(crate) assembler_names: &'static [Names],
    /// The registers, first and last, to whose names the assembler gives other numbers than the ABI.
    pub(crate) misnumbered: Option<(u16, u16)>,
    /// What compilers put before a register's name in a directive. `None` if they write numbers.
    pub(crate) register_prefix: Option<&'static str>,
    /// Some assembler takes no name without it.
    pub(crate) needs_prefix: bool,
    /// The return address column that marks an older numbering, and the names that differ in it.
    pub(crate) older_numbering: Option<(Register, &'static [Names])>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatLayout {
    /// The x87's 80 bits.
    Extended,
    /// As a `double`, or as the sum of two.
    Doubles,
    /// In the high bits.
    LeftAligned,
}

/// A register whose fields have columns of their own. Each one's slot holds a whole copy.
#[derive(Clone, Copy, Debug)]
pub struct Fields {
    pub whole: Register,
    /// The fields that calls preserve.
    pub preserved: &'static [u16],
    /// The bits of the copy that a column vouches for.
    pub mask: fn(Target, Register) -> Option<u64>,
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

fn name_in(names: &[Names], register: Register) -> Option<RegisterName> {
    names.iter().find_map(|names| match *names {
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

impl Abi {
    /// What most ABIs have, given the numbers of the registers that every one must name.
    pub(crate) const fn new(word: u8, stack_pointer: u16, frame_pointer: u16, link: u16) -> Self {
        Self {
            word,
            stack_pointer: Register(stack_pointer),
            frame_pointer: Register(frame_pointer),
            return_address: Register(link),
            program_counter: None,
            entry_return_address: EntryReturnAddress::LinkRegister,
            entry_cfa_offset: 0,
            caller_sp_offset: 0,
            cfa_gives_sp: false,
            general: &[],
            callee_saved: &[],
            other_callee_saved: &[],
            red_zone: 0,
            stack_alignment: 16,
            callees_pop: false,
            has_go_frame_pointer: false,
            size_holders: &[],
            popping_hook: None,
            fixed: &[],
            keep_no_word: None,
            landing_registers: [0, 1],
            sign_state: None,
            fields: None,
            vector_length: None,
            halves: None,
            odd_sizes: &[],
            odd_floats: None,
            long_double: None,
            tracked: &[],
            names: &[],
            aliases: &[],
            assembler_names: &[],
            misnumbered: None,
            register_prefix: Some(""),
            needs_prefix: false,
            older_numbering: None,
        }
    }

    pub fn is_callee_saved(&self, register: Register) -> bool {
        self.callee_saved.contains(&register.0)
            || self.other_callee_saved.iter().any(|&(low, high)| (low..=high).contains(&register.0))
    }

    /// How many bytes of a saved register are read. Of a vector register, that is the first eight.
    pub fn slot_size(&self, register: Register) -> u8 {
        let mut odd = self.odd_sizes.iter();
        odd.find(|&&(low, high, _)| (low..=high).contains(&register.0)).map_or(self.word, |it| it.2)
    }

    /// `None` if effects say nothing of `register`.
    #[inline]
    pub fn reg(&self, Register(number): Register) -> Option<Reg> {
        let mut before = 0;
        for &(low, high) in self.tracked {
            if (low..=high).contains(&number) {
                return Some(Reg((before + number - low) as u8));
            }
            before += high - low + 1;
        }
        None
    }

    /// The DWARF number of each [`Reg`], in order.
    pub fn tracked(&self) -> impl Iterator<Item = Register> {
        self.tracked.iter().flat_map(|&(low, high)| low..=high).map(Register)
    }

    /// Whether an entry with this return address column numbers registers as old compilers did.
    pub fn is_older_numbering(&self, column: Register) -> bool {
        self.older_numbering.is_some_and(|(older, _)| older == column)
    }

    /// The name in an entry with this return address column, if that is not the usual name.
    pub fn older_name(&self, column: Register, register: Register) -> Option<RegisterName> {
        name_in(self.older_numbering.filter(|(older, _)| *older == column)?.1, register)
    }

    pub(crate) fn name(&self, register: Register) -> Option<RegisterName> {
        name_in(self.names, register)
    }

    pub(crate) fn assembler_name(&self, register: Register) -> Option<RegisterName> {
        let is_safe =
            self.misnumbered.is_none_or(|(low, high)| !(low..=high).contains(&register.0));
        name_in(self.assembler_names, register).or_else(|| self.name(register)).filter(|_| is_safe)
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
