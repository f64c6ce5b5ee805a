//! A table is scanned for its first few lookups, and sorted for the rest.

use unwind_protocol::Address;

use crate::{fixture_files, open};

#[test]
fn a_scan_finds_the_entry_that_the_sorted_table_finds() {
    let mut contested = 0;
    for path in fixture_files() {
        let sorted = open(&path);
        for table in sorted.tables() {
            (0..100).for_each(|pc| _ = table.find(Address(pc)));
            let edges = table.entries().iter().take(24).flat_map(|entry| [entry.start, entry.end]);
            let probes: Vec<_> = edges.flat_map(|edge| [edge, edge + u64::MAX]).collect();
            for few in probes.chunks(4) {
                let fresh = open(&path);
                for &pc in few {
                    let scanned = fresh.table(table.format).unwrap().find(pc);
                    assert_eq!(scanned, table.find(pc), "{} at {pc}", path.display());
                    let covering = table.entries().iter().filter(|entry| entry.contains(pc));
                    contested += usize::from(covering.count() > 1);
                }
            }
        }
    }
    assert!(contested > 0, "no fixture has overlapping entries");
}
