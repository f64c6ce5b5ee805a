//! Reads the jump table behind an indirect jump.
//!
//! The table's length is not worked out, since Rust and unreachable defaults leave no comparison to
//! read it from: entries are taken while they lead into the function, and the caller uses them only
//! to reach code that nothing else does.

use unwind_core::Image;
use unwind_isa::effects::{Destination, Effect};
use unwind_isa::jump::{self, JumpSource, JumpTable};
use unwind_protocol::Address;

use crate::machine::FrameState;

const MAX_ENTRIES: u64 = 1 << 14;
const ENTRIES_PER_READ: u64 = 128;

/// `state` holds before `effects`, which lead straight to the jump that ends at `end`.
pub(super) fn table(
    image: &Image,
    state: &FrameState,
    effects: impl Iterator<Item = Effect>,
    destination: Destination,
    end: Address,
) -> Option<JumpTable> {
    if let Destination::Inline(table) = destination {
        return table.after(end.0);
    }
    // One path's index can be a constant, which must not hide the rest of the table.
    let known = |register| state.get(register).as_number().filter(|it| !(-256..256).contains(it));
    match jump::trace(known, effects, destination, image.target.address_size) {
        Some(JumpSource::Table(table)) => Some(table),
        _ => None,
    }
}

/// The table's targets, as far as `is_target` accepts them.
pub(super) fn targets<T>(
    table: JumpTable,
    image: &Image,
    mut is_target: impl FnMut(Address) -> Option<T>,
) -> Vec<T> {
    let (size, mask) = (u64::from(table.size), image.target.address_mask());
    let unused_bits = 64 - 8 * u32::from(table.size);
    let (mut targets, origin) = (Vec::new(), Address(table.address as u64 & mask));
    // A table that lies among the instructions ends before the first case that follows it.
    let mut limit = Address(u64::MAX);
    for first in (0..MAX_ENTRIES).step_by(ENTRIES_PER_READ as usize) {
        let start = origin + first * size;
        let bytes = image.read(start, ENTRIES_PER_READ * size).unwrap_or_default();
        for (n, bytes) in (0..).zip(bytes.chunks_exact(table.size.into())) {
            let entry = match image.target.endian.read(bytes) {
                // The dynamic linker fills in the tables of computed gotos.
                0 if table.origin == 0 => {
                    image.pointer_at(start + n * size).map_or(0, |a| a.0 as i64)
                }
                entry if table.signed => (entry << unused_bits) as i64 >> unused_bits,
                entry => entry as i64,
            };
            let target = table.origin.wrapping_add(entry.wrapping_mul(table.scale));
            let target = Address(image.target.code_address(target as u64 & mask));
            match is_target(target).filter(|_| start + n * size < limit) {
                Some(target) => targets.push(target),
                None => return targets,
            }
            if target > origin && image.is_code(origin) {
                limit = limit.min(target);
            }
        }
        if (bytes.len() as u64) < ENTRIES_PER_READ * size {
            break;
        }
    }
    targets
}
