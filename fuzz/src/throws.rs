//! Throws each type of a program at each of its call sites.

use std::fs;
use std::hint::black_box;

use unwind_protocol::scenario::Method;
use unwind_test_support::{fixture_bytes, repository};
use unwind_throw::Thrower;
use unwind_walk::Examples;

use crate::programs::programs_in;

/// Those that hold LSDAs, `type_info` objects, their names and the pointers between them.
pub(crate) const SECTIONS: &[&str] =
    &["gcc_except_table", "ARM.extab", ".rodata", ".data.rel.ro", ".rel", "eh_frame_hdr"];

const SITES: usize = 4;
const TYPES: usize = 6;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let lesson = repository().join("web/lessons/site/programs/throw.elf");
    let libraries = ["tables/lsda/x86_64.so", "throws/types-x86_64.so", "throws/types-arm.so"];
    libraries.into_iter().map(fixture_bytes).chain(fs::read(lesson)).collect()
}

pub(crate) fn throw(bytes: &[u8]) {
    let pick: usize = bytes.iter().map(|&byte| usize::from(byte)).sum();
    for program in programs_in(bytes) {
        let lsdas = program.tables().flat_map(|table| table.ids().filter_map(|id| table.lsda(id)));
        let sites = lsdas.flat_map(|lsda| lsda.call_sites).filter(|site| !site.clauses.is_empty());
        let sites = Vec::from_iter(sites.map(|site| site.start));

        let mut examples = Examples::default();
        for &pc in sites.iter().cycle().skip(pick % sites.len().max(1)).take(SITES) {
            let process = examples.make(&program, pc.into(), &[pc + 1]).process;
            let walk = process.walk(Method::Auto);
            let thrower = Thrower::new(&process, &walk, false, "");
            let types = thrower.types();
            for name in types.iter().cycle().skip(pick % types.len()).take(TYPES) {
                black_box(thrower.throw(name));
            }
            black_box(thrower.baggage());
        }
    }
}
