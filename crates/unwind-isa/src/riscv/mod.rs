//! RISC-V 64.
//!
//! Source: the RISC-V ELF psABI.

pub(crate) mod effects;
pub(crate) mod text;

use unwind_protocol::Register;

use crate::abi::Names::{Indexed, Listed};
use crate::abi::{Abi, EntryReturnAddress};

pub(crate) static ABI: Abi = Abi {
    stack_pointer: Register(2),
    frame_pointer: Register(8),
    return_address: Register(1),
    program_counter: None,
    entry_return_address: EntryReturnAddress::LinkRegister,
    entry_cfa_offset: 0,
    caller_sp_offset: 0,
    general: &[
        1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
        26, 27, 28, 29, 30, 31,
    ],
    callee_saved: &[8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27],
    other_callee_saved: &[(40, 41), (50, 59)],
    red_zone: 0,
    stack_alignment: 16,
    names: &[
        Listed(0, &["zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"]),
        Indexed(10, "a", 0, 7),
        Indexed(18, "s", 2, 11),
        Indexed(28, "t", 3, 6),
        Indexed(32, "ft", 0, 7),
        Indexed(40, "fs", 0, 1),
        Indexed(42, "fa", 0, 7),
        Indexed(50, "fs", 2, 11),
        Indexed(60, "ft", 8, 11),
        Indexed(96, "v", 0, 31),
        Indexed(4096, "csr", 0, 4095),
        // Second names: the first match names a register, but every entry finds one.
        Indexed(0, "x", 0, 31),
        Indexed(32, "f", 0, 31),
    ],
    aliases: &[("fp", 8)],
};
