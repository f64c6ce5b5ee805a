//! x86-64 and i386.
//!
//! Source: the System V psABIs. The two number their registers differently.

pub(crate) mod effects;
pub(crate) mod text;

use unwind_protocol::Register;

use crate::abi::Names::{Indexed, Listed};
use crate::abi::{Abi, EntryReturnAddress};

pub(crate) static ABI_64: Abi = Abi {
    stack_pointer: Register(7),
    frame_pointer: Register(6),
    return_address: Register(16),
    program_counter: Some(Register(16)),
    entry_return_address: EntryReturnAddress::OnStack(-8),
    entry_cfa_offset: 8,
    caller_sp_offset: 0,
    general: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    callee_saved: &[3, 6, 12, 13, 14, 15],
    other_callee_saved: &[],
    red_zone: 128,
    stack_alignment: 16,
    names: &[
        Listed(
            0,
            &[
                "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11",
                "r12", "r13", "r14", "r15", "rip",
            ],
        ),
        Indexed(17, "xmm", 0, 15),
        Indexed(33, "st", 0, 7),
        Indexed(41, "mm", 0, 7),
        Listed(49, &["rflags", "es", "cs", "ss", "ds", "fs", "gs"]),
        Listed(58, &["fs.base", "gs.base"]),
        Listed(62, &["tr", "ldtr", "mxcsr", "fcw", "fsw"]),
        Indexed(67, "xmm", 16, 31),
        Indexed(118, "k", 0, 7),
        Indexed(130, "r", 16, 31),
    ],
    aliases: &[("eflags", 49), ("fs_base", 58), ("gs_base", 59), ("sp", 7), ("fp", 6), ("pc", 16)],
};

pub(crate) static ABI_32: Abi = Abi {
    stack_pointer: Register(4),
    frame_pointer: Register(5),
    return_address: Register(8),
    program_counter: Some(Register(8)),
    entry_return_address: EntryReturnAddress::OnStack(-4),
    entry_cfa_offset: 4,
    caller_sp_offset: 0,
    general: &[0, 1, 2, 3, 4, 5, 6, 7],
    callee_saved: &[3, 5, 6, 7],
    other_callee_saved: &[],
    red_zone: 0,
    stack_alignment: 16,
    names: &[
        Listed(0, &["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eip", "eflags"]),
        Indexed(11, "st", 0, 7),
        Indexed(21, "xmm", 0, 7),
        Indexed(29, "mm", 0, 7),
        Listed(37, &["fcw", "fsw", "mxcsr", "es", "cs", "ss", "ds", "fs", "gs"]),
        Indexed(93, "k", 0, 7),
    ],
    aliases: &[("sp", 4), ("fp", 5), ("pc", 8)],
};
