//! A value is known with its origin, or unknown with a reason.
//!
//! A walk makes several of these for every frame, so they are small and hold no words:
//! [`crate::Report`] does the wording. `frame` is always the frame whose rule was applied.

use unwind_protocol::Register;

/// The most operations that one expression may run.
pub(crate) const OPERATION_LIMIT: usize = 1_000;

/// What can be said about one register of one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovered {
    Known { value: u64, origin: Origin },
    Unknown(Reason),
}

impl Recovered {
    pub fn value(self) -> Option<u64> {
        match self {
            Self::Known { value, .. } => Some(value),
            Self::Unknown(_) => None,
        }
    }
}

/// A register that a frame leaves alone keeps its origin in that frame's caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The register's value when the program stopped.
    Given,
    Loaded {
        frame: u32,
        slot: u64,
    },
    Copied {
        frame: u32,
        source: Register,
    },
    /// Given by an expression, or by an offset from the CFA.
    Computed {
        frame: u32,
    },
    /// The stack pointer, which follows from the CFA when it has no rule.
    Cfa {
        frame: u32,
    },
    /// The CPU pushed it on taking an exception.
    Pushed {
        slot: u64,
    },
    /// The stack pointer, which lay just above what the CPU pushed to run this handler.
    PastException {
        frame: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The stack's source does not hold the register.
    NotGiven,
    CallerSaved,
    /// The register took the return address when the frame made its call.
    OverwrittenByCall,
    Undefined {
        frame: u32,
    },
    /// The method cannot say whether the frame changed the register.
    NotTracked {
        frame: u32,
    },
    Failed {
        frame: u32,
        fault: Fault,
    },
}

/// Why a rule gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Register(Register),
    Memory(u64),
    Expression(ExpressionError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExpressionError {
    #[error("the expression cannot be decoded")]
    Malformed,
    #[error("operation {0:#04x} has no meaning in an unwind rule")]
    Unsupported(u8),
    #[error("the expression takes more values than its stack holds")]
    StackEmpty,
    #[error("the expression divides by zero")]
    DivisionByZero,
    #[error("a branch leads outside the expression")]
    BranchOutside,
    #[error("the expression runs for more than {OPERATION_LIMIT} operations")]
    TooLong,
}

impl From<ExpressionError> for Fault {
    fn from(error: ExpressionError) -> Self {
        Self::Expression(error)
    }
}
