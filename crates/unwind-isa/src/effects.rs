//! Instructions as effects on registers and memory.
//!
//! An effect says only what can matter to unwinding:
//! sums, whole-word loads and stores, and which registers are overwritten with something else.
//! An instruction's effects happen in order, and then its flow.

use unwind_protocol::Address;

/// A register that effects can name: its place among its ABI's tracked registers.
///
/// There are fewer than 127, and the general ones have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u8);

impl Reg {
    /// Its place in a set of registers.
    pub fn bit(self) -> u128 {
        1 << self.0
    }
}

/// `base + index × scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sum {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub scale: i32,
    pub offset: i64,
}

impl Sum {
    pub(crate) fn constant(offset: i64) -> Self {
        Self { base: None, index: None, scale: 0, offset }
    }

    pub(crate) fn at(base: Reg, offset: i64) -> Self {
        Self { base: Some(base), ..Self::constant(offset) }
    }

    pub(crate) fn plus(self, amount: i64) -> Self {
        Self { offset: self.offset.wrapping_add(amount), ..self }
    }

    pub(crate) fn indexed(base: Option<Reg>, index: Option<Reg>, scale: i32) -> Self {
        Self { base, index, scale, offset: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Set {
        to: Reg,
        sum: Sum,
    },
    /// As `Set`, but the index is first cut to `size` bytes and extended again.
    SetExtended {
        to: Reg,
        sum: Sum,
        size: u8,
        signed: bool,
    },
    /// Replaces sixteen bits, from bit `shift` up.
    Insert {
        to: Reg,
        bits: u16,
        shift: u8,
    },
    Or {
        to: Reg,
        from: Reg,
        bits: u32,
    },
    /// Clears the low `bits` of `from`.
    Align {
        to: Reg,
        from: Reg,
        bits: u8,
    },
    /// Moves `from` by an amount that is known only at run time.
    Displace {
        to: Reg,
        from: Reg,
    },
    Load {
        to: Reg,
        address: Sum,
        size: u8,
        signed: bool,
    },
    /// Adds the word at `address` to `to`.
    AddLoaded {
        to: Reg,
        address: Sum,
        size: u8,
    },
    /// `from` is `None` if what is stored is not a whole register.
    Store {
        from: Option<Reg>,
        address: Sum,
        size: u8,
    },
    /// Overwrites a register with something that effects do not describe.
    Clobber(Reg),
    Swap(Reg, Reg),
    /// Gathers fields of the condition register into one word. Bit 0 of `fields` stands for the
    /// first that calls preserve. Setting a field from such a word takes its own part.
    Pack {
        to: Reg,
        fields: u8,
    },
    /// Compares the stack pointer with a register, for the branch that follows.
    CompareStack(Reg),
    /// Adds a pointer authentication code to a register, or removes it.
    Sign(Reg, bool),
}

impl Effect {
    /// The registers that it changes.
    pub fn written(self) -> impl Iterator<Item = Reg> {
        let both = match self {
            Self::Set { to, .. }
            | Self::SetExtended { to, .. }
            | Self::Insert { to, .. }
            | Self::Or { to, .. }
            | Self::Align { to, .. }
            | Self::Displace { to, .. }
            | Self::Load { to, .. }
            | Self::AddLoaded { to, .. }
            | Self::Pack { to, .. }
            | Self::Clobber(to)
            | Self::Sign(to, _) => [Some(to), None],
            Self::Swap(one, other) => [Some(one), Some(other)],
            Self::Store { .. } | Self::CompareStack(_) => [None, None],
        };
        both.into_iter().flatten()
    }

    pub(crate) fn copy(to: Reg, from: Reg, offset: i64) -> Self {
        Self::Set { to, sum: Sum::at(from, offset) }
    }

    pub(crate) fn constant(to: Reg, value: i64) -> Self {
        Self::Set { to, sum: Sum::constant(value) }
    }

    /// A load or a store of a whole register.
    pub(crate) fn transfer(data: Reg, address: Sum, size: u8, is_load: bool) -> Self {
        match is_load {
            true => Self::Load { to: data, address, size, signed: false },
            false => Self::Store { from: Some(data), address, size },
        }
    }

    /// `from & mask`.
    pub(crate) fn masked(to: Reg, from: Reg, mask: u64) -> Self {
        match mask.wrapping_neg().is_power_of_two() {
            true => Self::Align { to, from, bits: mask.trailing_zeros() as u8 },
            false => Self::Clobber(to),
        }
    }
}

/// Where a jump or call goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Direct(Address),
    /// To the value of the sum.
    Computed(Sum),
    /// To the word that is stored at the sum.
    Loaded(Sum),
    /// Through a table that follows the instruction.
    Inline(InlineTable),
    /// Back to the caller, for a return that may not be taken.
    Caller,
    /// Into the kernel, by way of the vDSO.
    Kernel,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineTable {
    /// Distances from the table in halfwords, each of this many bytes.
    Halfwords(u8),
    /// Signed distances from the table, of four bytes each. It may not be there at all.
    Distances,
    /// Addresses of four bytes, after one more instruction.
    Addresses,
    /// Jumps, after one more instruction.
    Jumps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Equal,
    NotEqual,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// Does nothing; assemblers align code with it.
    Padding,
    /// A jump or a return that may not be taken.
    Branch(Destination, Condition),
    Jump(Destination),
    Call(Destination),
    /// Returns, and then takes this many bytes of arguments off the stack.
    Return {
        pops: u16,
    },
    /// A system call or a breakpoint: execution may go on, or not.
    Interrupt,
    /// Execution does not go on.
    Trap,
    /// Not an instruction.
    Unknown,
}

impl Flow {
    pub(crate) const RETURN: Self = Self::Return { pops: 0 };

    pub(crate) fn branch(to: Address, condition: Condition) -> Self {
        Self::Branch(Destination::Direct(to), condition)
    }

    /// Where it leads, if it names the place.
    pub fn destination(mut self) -> Option<Address> {
        self.destination_mut().copied()
    }

    pub fn destination_mut(&mut self) -> Option<&mut Address> {
        match self {
            Self::Call(Destination::Direct(to))
            | Self::Jump(Destination::Direct(to))
            | Self::Branch(Destination::Direct(to), _) => Some(to),
            _ => None,
        }
    }

    /// The same kind of flow, with another place for the one that it names.
    #[must_use]
    pub fn redirected(mut self, to: Option<Address>) -> Self {
        if let Self::Call(own) | Self::Jump(own) | Self::Branch(own, _) = &mut self
            && matches!(own, Destination::Direct(_))
        {
            *own = to.map_or(Destination::Unknown, Destination::Direct);
        }
        self
    }

    /// Whether it returns, if it is taken.
    pub fn is_return(self) -> bool {
        matches!(self, Self::Return { .. } | Self::Branch(Destination::Caller, _))
    }

    /// Whether it is a call or a jump to a place that it does not name.
    pub fn is_indirect(self) -> bool {
        matches!(self, Self::Call(_) | Self::Jump(_)) && self.destination().is_none()
    }

    /// The flow of the same instruction under a condition.
    pub(crate) fn conditional(self, condition: Condition) -> Self {
        match self {
            Self::Jump(to) => Self::Branch(to, condition),
            Self::Return { .. } => Self::Branch(Destination::Caller, condition),
            Self::Trap | Self::Padding => Self::Next,
            other => other,
        }
    }
}

/// Where a decoder puts effects. A listing wants none, and is spared the work.
pub(crate) struct Effects<'a>(pub Option<&'a mut Vec<Effect>>);

impl Effects<'_> {
    pub fn are_wanted(&self) -> bool {
        self.0.is_some()
    }

    pub fn push(&mut self, effect: Effect) {
        self.extend([effect]);
    }

    pub fn extend(&mut self, effects: impl IntoIterator<Item = Effect>) {
        if let Some(list) = &mut self.0 {
            list.extend(effects);
        }
    }
}

/// `count` bits of `word`, from bit `low` up.
pub(crate) fn field(word: u32, low: u32, count: u32) -> u32 {
    word >> low & ((1 << count) - 1)
}
