//! 32-bit ARM and Thumb.
//!
//! Source: `aapcs32` and `aadwarf32`. Thumb code keeps its frame pointer in r7, not r11.
//! GCC describes d8 to d15 as s16 to s31; clang uses the d numbers.

pub(crate) mod text;

use unwind_protocol::Register;

use crate::abi::Names::{Indexed, Listed};
use crate::abi::{Abi, EntryReturnAddress};

pub(crate) static ABI: Abi = Abi {
    stack_pointer: Register(13),
    frame_pointer: Register(11),
    return_address: Register(14),
    program_counter: Some(Register(15)),
    entry_return_address: EntryReturnAddress::LinkRegister,
    entry_cfa_offset: 0,
    caller_sp_offset: 0,
    general: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14],
    callee_saved: &[4, 5, 6, 7, 8, 9, 10, 11],
    other_callee_saved: &[(80, 95), (264, 271)],
    red_zone: 0,
    stack_alignment: 8,
    names: &[
        Indexed(0, "r", 0, 12),
        Listed(13, &["sp", "lr", "pc"]),
        Indexed(64, "s", 0, 31),
        Indexed(104, "wcgr", 0, 7),
        Indexed(112, "wr", 0, 15),
        Listed(143, &["ra_auth_code"]),
        Indexed(256, "d", 0, 31),
    ],
    aliases: &[
        ("r13", 13),
        ("r14", 14),
        ("r15", 15),
        ("sb", 9),
        ("sl", 10),
        ("fp", 11),
        ("ip", 12),
    ],
};
