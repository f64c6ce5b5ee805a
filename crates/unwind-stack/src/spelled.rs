//! Copies part of a capture into a state that needs no core file or text.

use std::ops::Range;

use unwind_protocol::scenario::{MachineState, MappedModule, MemoryBlock};

use crate::{Capture, Layout, Module};

/// The registers, the modules, and what is known of the memory in `ranges`.
pub fn spell_out(capture: &Capture, layout: &Layout, ranges: &[Range<u64>]) -> MachineState {
    let mut memory = Vec::new();
    for wanted in merged(ranges) {
        for known in capture.memory.ranges_within(wanted) {
            let bytes = capture.memory.bytes(known.start, known.end - known.start);
            memory.extend(bytes.map(|bytes| MemoryBlock { address: known.start, bytes }));
        }
    }
    MachineState {
        target: capture.target.name(),
        pc: capture.registers.pc,
        registers: capture.registers.values.clone(),
        memory,
        modules: layout.modules.iter().map(mapped_module).collect(),
        pac_mask: capture.pac_mask,
    }
}

/// Only the file's name is kept, because a path can tell about its owner.
fn mapped_module(module: &Module) -> MappedModule {
    MappedModule {
        path: module.name.clone(),
        start: module.load_address,
        end: Some(module.range.end),
        build_id: module.build_id.clone(),
    }
}

fn merged(ranges: &[Range<u64>]) -> Vec<Range<u64>> {
    let mut ranges = ranges.to_vec();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
