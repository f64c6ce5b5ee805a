//! Call sites and their handlers. `--json` does not print these, so the library is asked.

use std::fs;
use std::path::Path;

use unwind_core::{Action, CallSite, Input, Lsda};

use crate::cli::{answer, answered, table_fixture};
use crate::model::{check_each, equal};
use crate::oracles::hex;

/// Each LSDA of the file, with its function's name.
fn lsdas(file: &Path) -> Vec<(String, Lsda)> {
    let program = Input::from_bytes("file", fs::read(file).unwrap()).open_program().unwrap();
    let mut found = Vec::new();
    for table in program.tables() {
        for id in table.ids() {
            let name = program.entry_name(table, id).unwrap_or_default().into_owned();
            found.extend(table.lsda(id).map(|lsda| (name, lsda)));
        }
    }
    found
}

#[test]
fn call_sites_equal_the_compilers() {
    check_each(answered("lsda", "sites"), |file| {
        let numbers = |line: &str| line.split(' ').map(hex).collect::<Vec<_>>();
        let mut expected: Vec<_> = answer(file, "sites").lines().map(numbers).collect();
        let pad = |site: &CallSite| site.landing_pad.map_or(0, |pad| pad.0);
        let sites = lsdas(file).into_iter().flat_map(|(_, lsda)| lsda.call_sites);
        let mut ours: Vec<_> =
            sites.map(|site| vec![site.start.0, site.end.0, pad(&site)]).collect();
        ours.sort();
        expected.sort();
        equal(ours, expected)
    });
}

#[test]
fn handlers_are_those_of_the_source() {
    let timeout = || "net::Timeout".to_owned();
    let handlers = [
        ("catches_types", vec![Action::Catch(timeout()), Action::Catch("int".into())]),
        ("catches_all", vec![Action::CatchAll]),
        ("cleans_up", vec![Action::Cleanup]),
        ("has_specification", vec![Action::Allow(vec![timeout()])]),
    ];
    let libraries = ["x86_64.so", "aarch64.so", "arm.so"];
    let objects = ["x86_64.o", "aarch64.o", "arm.o", "i386.o", "ppc64.o", "riscv64.o", "s390x.o"];
    check_each(libraries.into_iter().chain(objects), |name| {
        let found = lsdas(&table_fixture(&format!("lsda/{name}")));
        handlers.iter().try_for_each(|(function, actions)| {
            let own = found.iter().find(|(name, _)| name.ends_with(&format!("{function}v")));
            let (_, lsda) = own.ok_or(format!("{function} has no LSDA"))?;
            equal(lsda.personality.as_deref(), Some("__gxx_personality_v0"))?;
            equal(&lsda.problems, &Vec::new())?;
            let handled = lsda.call_sites.iter().find(|site| site.landing_pad.is_some());
            equal(handled.map(|site| &site.actions), Some(actions))
        })
    });
}
