//! AArch64.
//!
//! Source: `aapcs64` and `aadwarf64`. Calls preserve only the low 64 bits of v8 to v15.

pub(crate) mod effects;
pub(crate) mod text;

use unwind_protocol::Register;

use crate::abi::Names::{Indexed, Listed};
use crate::abi::{Abi, EntryReturnAddress};

pub(crate) static ABI: Abi = Abi {
    stack_pointer: Register(31),
    frame_pointer: Register(29),
    return_address: Register(30),
    program_counter: Some(Register(32)),
    entry_return_address: EntryReturnAddress::LinkRegister,
    entry_cfa_offset: 0,
    caller_sp_offset: 0,
    general: &[
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
        25, 26, 27, 28, 29, 30, 31,
    ],
    callee_saved: &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29],
    other_callee_saved: &[(72, 79)],
    red_zone: 0,
    stack_alignment: 16,
    names: &[
        Indexed(0, "x", 0, 30),
        Listed(31, &["sp", "pc", "elr_mode", "ra_sign_state"]),
        Listed(46, &["vg", "ffr"]),
        Indexed(48, "p", 0, 15),
        Indexed(64, "v", 0, 31),
        Indexed(96, "z", 0, 31),
    ],
    aliases: &[("fp", 29), ("lr", 30), ("ip0", 16), ("ip1", 17)],
};
