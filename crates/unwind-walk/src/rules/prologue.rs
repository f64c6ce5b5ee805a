//! Tells from its first instructions whether a function keeps a frame pointer.
//!
//! Optimised code also copies the stack pointer into that register to point at a local, so only
//! the sequences that compilers use for a frame record count.

use unwind_isa::{Cpu, Endian};

use crate::{Frame, Process};

/// The first instructions of the function, as far as it has run them.
pub(super) fn read(process: &Process, frame: &Frame) -> Option<Vec<u8>> {
    const RETURNS: [&[u8]; 3] = [&[0xc3], &[0xc0, 0x03, 0x5f, 0xd6], &[0x82, 0x80]];
    let is_at = |code: &[u8]| {
        let bytes = &mut [0; 4][..code.len()];
        process.read(frame.pc, bytes).is_some() && bytes == code
    };
    if frame.is_interrupted && RETURNS.into_iter().any(is_at) {
        return None;
    }
    let start = process.function_start(frame.lookup_pc())?;
    let mut code = vec![0; frame.pc.checked_sub(start)?.min(32) as usize];
    process.read(start, &mut code).and(Some(code))
}

pub(super) fn sets_frame_pointer(cpu: Cpu, code: &[u8]) -> bool {
    let after_endbr = match code {
        [0xf3, 0x0f, 0x1e, _, rest @ ..] => rest,
        _ => code,
    };
    match cpu {
        // push rbp; mov rbp, rsp
        Cpu::X86_64 => after_endbr.starts_with(&[0x55, 0x48, 0x89, 0xe5]),
        Cpu::I386 => after_endbr.starts_with(&[0x55, 0x89, 0xe5]),
        // add x29, sp, #n
        Cpu::Aarch64 => {
            code.chunks_exact(4).any(|word| Endian::Little.read(word) & 0xffc0_03ff == 0x9100_03fd)
        }
        Cpu::Riscv64 => riscv_sets_frame_pointer(code),
        _ => false,
    }
}

/// The n of `stp x29, x30, [sp, #-n]!` and `mov x29, sp`, if the function starts that way.
pub(super) fn aarch64_frame_size(code: &[u8]) -> Option<i64> {
    let is_hint = |word: &u64| word & 0xffff_f01f == 0xd503_201f;
    let mut words = code.chunks_exact(4).map(|word| Endian::Little.read(word)).skip_while(is_hint);
    let push = words.next().filter(|word| word & 0xffe0_7fff == 0xa9a0_7bfd)?;
    words.any(|word| word == 0x9100_03fd).then(|| (128 - (push >> 15 & 127) as i64) * 8)
}

/// Looks for `addi sp, sp, -n` and then `addi s0, sp, n`, in any of their encodings.
fn riscv_sets_frame_pointer(mut code: &[u8]) -> bool {
    let mut size = None;
    while let Some(&first) = code.first() {
        let Some((bytes, rest)) = code.split_at_checked(if first & 3 == 3 { 4 } else { 2 }) else {
            break;
        };
        let word = Endian::Little.read(bytes) as i32;
        let bits = |from: u32, count: u32, to: u32| (word >> from & ((1 << count) - 1)) << to;
        let s0_offset = match (word & 0xf_ffff, word & 0xef83, word & 0xe01f) {
            (0x1_0413, ..) => Some(word >> 20),
            (_, _, 0) => Some(bits(11, 2, 4) | bits(7, 4, 6) | bits(6, 1, 2) | bits(5, 1, 3)),
            _ => None,
        };
        let sp_change = match (word & 0xf_ffff, word & 0xef83) {
            (0x1_0113, _) => Some(word >> 20),
            (_, 0x0101) => Some(bits(2, 5, 0) - bits(12, 1, 5)),
            (_, 0x6101) => Some(
                (bits(6, 1, 4) | bits(2, 1, 5) | bits(5, 1, 6) | bits(3, 2, 7)) - bits(12, 1, 9),
            ),
            _ => None,
        };
        if s0_offset.is_some() {
            return s0_offset == size;
        }
        size = size.or(sp_change.map(|change| -change));
        code = rest;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_frame_record_counts() {
        let cases: &[(&str, Cpu, &[u8], bool)] = &[
            (
                "endbr64; push rbp; mov rbp, rsp",
                Cpu::X86_64,
                b"\xf3\x0f\x1e\xfa\x55\x48\x89\xe5",
                true,
            ),
            ("push rbp; push rbx; mov rbp, rsp", Cpu::X86_64, b"\x55\x53\x48\x89\xe5", false),
            ("push rbp, so far", Cpu::X86_64, b"\x55", false),
            (
                "addi sp, sp, -16; sd s0; addi s0, sp, 16",
                Cpu::Riscv64,
                b"\x41\x11\x22\xe4\x00\x08",
                true,
            ),
            (
                "addi sp, sp, -48; sd s0; addi s0, sp, 48",
                Cpu::Riscv64,
                b"\x79\x71\x22\xf4\x00\x18",
                true,
            ),
            ("addi sp, sp, -48; addi s0, sp, 16", Cpu::Riscv64, b"\x79\x71\x00\x08", false),
        ];
        for &(name, cpu, code, expected) in cases {
            assert_eq!(sets_frame_pointer(cpu, code), expected, "{name}");
        }
    }

    #[test]
    fn an_aarch64_frame_has_a_size_only_if_its_record_is_pushed_first() {
        let size = |words: &[u32]| {
            aarch64_frame_size(
                &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
            )
        };
        let (paciasp, push_32, mov, sub_sp) = (0xd503_233f, 0xa9be_7bfd, 0x9100_03fd, 0xd100_83ff);
        assert_eq!(size(&[paciasp, push_32, mov]), Some(32));
        assert_eq!(size(&[sub_sp, push_32, mov]), None);
    }
}
