//! s390x.
//!
//! Source: the s390x ELF ABI supplement. The CFA lies 160 bytes above the caller's stack
//! pointer, and the floating-point registers are numbered even ones first.

pub(crate) mod text;

use unwind_protocol::Register;

use crate::abi::Names::{Indexed, Listed};
use crate::abi::{Abi, EntryReturnAddress};

pub(crate) static ABI: Abi = Abi {
    stack_pointer: Register(15),
    frame_pointer: Register(11),
    return_address: Register(14),
    program_counter: Some(Register(65)),
    entry_return_address: EntryReturnAddress::LinkRegister,
    entry_cfa_offset: 160,
    caller_sp_offset: -160,
    general: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    callee_saved: &[6, 7, 8, 9, 10, 11, 12, 13],
    other_callee_saved: &[(24, 31)],
    red_zone: 0,
    stack_alignment: 8,
    names: &[
        Indexed(0, "r", 0, 15),
        Listed(
            16,
            &[
                "f0", "f2", "f4", "f6", "f1", "f3", "f5", "f7", "f8", "f10", "f12", "f14", "f9",
                "f11", "f13", "f15",
            ],
        ),
        Indexed(32, "c", 0, 15),
        Indexed(48, "a", 0, 15),
        Listed(64, &["pswm", "pswa"]),
        Listed(
            68,
            &[
                "v16", "v18", "v20", "v22", "v17", "v19", "v21", "v23", "v24", "v26", "v28", "v30",
                "v25", "v27", "v29", "v31",
            ],
        ),
    ],
    aliases: &[("sp", 15), ("pc", 65)],
};
