//! Each CPU's registers in a minidump, against the `minidump` crate's reading of the same bytes.

use minidump::format::{MINIDUMP_SIGNATURE, MINIDUMP_STREAM_TYPE, MINIDUMP_VERSION};
use minidump::{Minidump, MinidumpSystemInfo, MinidumpThreadList};
use unwind_test_support::{Scratch, check_each, hex};

use crate::frames::{json, unwind};

const LINUX: u32 = 0x8201;
const CONTEXT_SIZE: u32 = 2048;

/// A dump of one thread, each word of whose context differs from every other.
fn dump(cpu: u32, flags: u32, flags_at: usize) -> Vec<u8> {
    let (system, threads, context) = (56, 112, 168);
    let mut words = vec![MINIDUMP_SIGNATURE, MINIDUMP_VERSION, 2, 32, 0, 0, 0, 0];
    words.extend([MINIDUMP_STREAM_TYPE::SystemInfoStream as u32, 56, system]);
    words.extend([MINIDUMP_STREAM_TYPE::ThreadListStream as u32, 52, threads]);
    words.extend([cpu, 0, 0, 0, 0, LINUX, 0, 0, 0, 0, 0, 0, 0, 0]);
    words.extend([1, 77, 0, 0, 0, 0, 0, 0, 0, 0, 0, CONTEXT_SIZE, context, 0]);
    let start = words.len();
    words.extend((0..CONTEXT_SIZE / 4).map(|index| 0x1000 + 4 * index));
    words[start + flags_at] = flags;
    words[start + flags_at + 1] *= u32::from(cpu != 0x8002 && cpu != 0x8003);
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn every_layout_that_the_crate_knows() {
    let layouts = [
        ("i386", 0, 0x1_003f, 0, 7),
        ("x86-64", 9, 0x10_001f, 12, 15),
        ("ARM", 5, 0x4000_0006, 0, 12),
        ("Crashpad's AArch64", 12, 0x40_0007, 0, 29),
        ("Breakpad's AArch64", 0x8003, 0x8000_0006, 0, 29),
        ("ppc64", 0x8002, 0x100_0009, 0, 31),
    ];
    check_each(layouts, |&(_, cpu, flags, flags_at, least)| {
        let (bytes, scratch) = (dump(cpu, flags, flags_at), Scratch::new());
        let file = Minidump::read(&bytes[..]).unwrap();
        let system = file.get_stream::<MinidumpSystemInfo>().unwrap();
        let threads = file.get_stream::<MinidumpThreadList>().unwrap();
        let context = threads.threads[0].context(&system, None).ok_or("the crate refuses it")?;

        let walk = json(&mut unwind(scratch.write("dump", &bytes)));
        let frame = &walk["frames"][0];
        assert_eq!(hex(&frame["pc"]), context.get_instruction_pointer());
        assert_eq!(hex(&frame["sp"]), context.get_stack_pointer());
        let pairs = context.registers().filter_map(|(name, value)| {
            Some((name, hex(frame["registers"].get(name)?.get("value")?), value))
        });
        let pairs = Vec::from_iter(pairs);
        let agree = pairs.len() >= least && pairs.iter().all(|(_, ours, theirs)| ours == theirs);
        agree.then_some(()).ok_or_else(|| format!("{pairs:x?}"))
    });
}
