//! 64-bit PowerPC, in both ABIs.
//!
//! Source: the 64-bit PowerPC ELF ABI 1.9 and the OpenPOWER ELF V2 ABI.

pub(crate) mod text;

use unwind_protocol::Register;

use crate::abi::Names::{Indexed, Listed};
use crate::abi::{Abi, EntryReturnAddress};

pub(crate) static ABI: Abi = Abi {
    stack_pointer: Register(1),
    frame_pointer: Register(31),
    return_address: Register(65),
    program_counter: None,
    entry_return_address: EntryReturnAddress::LinkRegister,
    entry_cfa_offset: 0,
    caller_sp_offset: 0,
    general: &[
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
        25, 26, 27, 28, 29, 30, 31, 65,
    ],
    callee_saved: &[14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31],
    other_callee_saved: &[(46, 63), (70, 72), (97, 108)],
    red_zone: 288,
    stack_alignment: 16,
    names: &[
        Indexed(0, "r", 0, 31),
        Indexed(32, "f", 0, 31),
        Listed(65, &["lr", "ctr"]),
        Indexed(68, "cr", 0, 7),
        Listed(76, &["xer"]),
        Indexed(77, "v", 0, 31),
        Listed(109, &["vrsave", "vscr"]),
        Listed(114, &["tfhar", "tfiar", "texasr"]),
    ],
    aliases: &[("sp", 1), ("toc", 2)],
};
