//! What a Cortex-M pushes when it takes an exception, by the EXC_RETURN value that it leaves in lr.
//!
//! Source: the ARMv7-M and ARMv8-M Architecture Reference Manuals, on exception entry and return.

use unwind_protocol::Register;

use crate::arch::{ExceptionFrame, ExceptionReturn};

/// DWARF has no numbers for the banked stack pointers, so they take the first of the vendors'.
pub(super) const PSP: u16 = 8192;
pub(super) const STACK_POINTERS: [&str; 5] = ["psp", "msp_ns", "psp_ns", "msp_s", "psp_s"];

/// s0 to s15, FPSCR and a reserved word.
const FLOAT_SIZE: u64 = 72;

pub(super) fn decode(value: u64) -> Option<ExceptionReturn> {
    if value == 0xffff_ffff {
        return Some(ExceptionReturn::Reset);
    } else if value & !0x7d != 0xffff_ff80 {
        return None;
    }
    let bit = |number: u8| value >> number & 1 == 1;
    let (is_process_stack, is_secure) = (bit(2) && bit(3), bit(6));
    let crosses = is_secure != bit(0);
    let stack = match crosses {
        true => Some(PSP + 1 + u16::from(is_process_stack) + 2 * u16::from(is_secure)),
        false => is_process_stack.then_some(PSP),
    };

    // Secure code's r4 to r11 are pushed too before non-secure code runs, after two other words.
    let has_more = is_secure && (crosses || !bit(5));
    let start = if has_more { 40 } else { 0 };
    let more = (4..=11).zip((8..).step_by(4)).filter(|_| has_more);
    let saved = [0, 1, 2, 3, 12, 14, 15].into_iter().zip((start..).step_by(4)).chain(more);
    Some(ExceptionReturn::Frame(ExceptionFrame {
        stack: stack.map(Register),
        saved: saved.map(|(number, offset)| (Register(number), offset)).collect(),
        size: start + 32 + if bit(4) { 0 } else { FLOAT_SIZE },
        padding: (start + 28, 1 << 9),
    }))
}
