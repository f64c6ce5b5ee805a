//! Why a walk ends.

use unwind_protocol::Format;

use crate::value::{Fault, Reason};

/// The most frames in one walk.
pub const FRAME_LIMIT: usize = 100_000;
/// The most registers recovered and expression operations run in one walk.
pub(crate) const WORK_LIMIT: usize = 4_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Outermost(End),
    NoPc,
    UnknownMachine,
    OutsideCode,
    /// The PC lies in a library that the user has not added.
    MissingModule,
    NoEntry,
    NotInLink,
    CannotUnwind(Format),
    DamagedEntry(String),
    /// A frame that was interrupted has a zero where its frame record should be.
    OffChain,
    /// The return address is this start of some code, with no call before it.
    NeverCalled(u64),
    NoCfaRule,
    NoReturnAddressRule,
    Cfa(Fault),
    ReturnAddress(Reason),
    /// The caller would be this frame again.
    Loop(usize),
    FrameLimit,
    WorkLimit,
}

/// How a stack marks its outermost frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Undefined,
    ZeroReturnAddress,
    ZeroLink,
    /// The function holds the program's entry point.
    EntryFunction,
}
