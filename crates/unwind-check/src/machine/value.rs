//! Symbolic values: a base that is fixed for the whole call, plus a constant.
//!
//! A value takes eight bytes, because the state is copied at every branch target. A constant that
//! needs more than 32 bits is forgotten; no frame is that large.

use unwind_isa::effects::Reg;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    /// Data that has nothing to do with the frame, as far as was seen.
    Other,
    /// Held something of the frame before a call, which the callee was free to overwrite.
    Unsure,
    Zero,
    /// The true CFA.
    Cfa,
    /// What the caller left in a preserved register, or the return address.
    Entry(Reg),
    /// The return address with a pointer authentication code.
    Signed,
    /// A copy of the condition register, with a bit for each field that is still the caller's.
    Fields(u8),
    /// The CFA plus the constant, with this many low bits cleared.
    Aligned(u8, i16),
    /// A stack address whose distance from the CFA is known only at run time, as after `alloca`.
    /// The number tells apart the instructions that make one.
    Moved(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value {
    pub base: Base,
    pub offset: i32,
}

impl Value {
    pub const OTHER: Self = Self::new(Base::Other);
    pub const UNSURE: Self = Self::new(Base::Unsure);
    pub const CFA: Self = Self::new(Base::Cfa);
    pub const SIGNED: Self = Self::new(Base::Signed);

    pub const fn new(base: Base) -> Self {
        Self { base, offset: 0 }
    }

    pub const fn entry(register: Reg) -> Self {
        Self::new(Base::Entry(register))
    }

    pub fn is_known(self) -> bool {
        !matches!(self.base, Base::Other | Base::Unsure)
    }

    pub fn is_stack_address(self) -> bool {
        matches!(self.base, Base::Cfa | Base::Aligned(..) | Base::Moved(_))
    }

    pub fn is_callers(self) -> bool {
        matches!(self.base, Base::Entry(_) | Base::Signed | Base::Fields(_))
    }

    pub fn is_fields(self) -> bool {
        matches!(self.base, Base::Fields(_))
    }

    /// Whether a rule could have a use for it.
    pub fn is_of_frame(self) -> bool {
        self.is_stack_address() || self.is_callers()
    }

    /// Whether it is surely not any other value that has a name.
    pub fn is_exact(self) -> bool {
        self.is_known() && !matches!(self.base, Base::Aligned(..) | Base::Moved(_))
    }

    pub fn as_number(self) -> Option<i64> {
        (self.base == Base::Zero).then_some(self.offset.into())
    }

    /// `self - origin`, if that is a constant.
    pub fn distance_from(self, origin: Self) -> Option<i64> {
        (self.base == origin.base && self.is_known())
            .then(|| i64::from(self.offset) - i64::from(origin.offset))
    }
}
