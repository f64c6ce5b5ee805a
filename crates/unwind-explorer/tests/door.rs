//! What the CLI and the page must do alike, asked of the door itself.

use std::rc::Rc;
use std::sync::Arc;

use unwind_explorer::door::{Error, Files, Unwinder};
use unwind_protocol::Address;
use unwind_protocol::explore::FileKind;
use unwind_protocol::message::FileId;
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::stack::Setting;
use unwind_test_support::fixture_bytes;

/// Each fixture under the name that goes with it.
fn opened(named: &[(&str, &str)]) -> (Files, Vec<FileId>) {
    let mut files = Files::default();
    let add = |&(name, path): &(&str, &str)| {
        let id = files.free_id();
        files.add(id, name.to_owned(), Arc::new(fixture_bytes(path)));
        id
    };
    let ids = named.iter().map(add).collect();
    (files, ids)
}

fn setting(files: &Files, ids: &[FileId], source: StackSource) -> Setting {
    let (programs, scenario) =
        (files.identify(ids).programs, Scenario { source, ..Scenario::default() });
    Setting {
        program: Some(programs[0].id),
        programs,
        scenario: Rc::new(scenario),
        ..Setting::default()
    }
}

#[test]
fn a_stack_is_read_for_the_first_program_that_its_registers_fit() {
    let (files, ids) =
        opened(&[("a.so", "tables/targets/aarch64.so"), ("x.so", "tables/targets/x86_64.so")]);
    let setting = setting(&files, &ids, StackSource::Text("rip 0x1100\nrsp 0x7ff0\n".into()));
    let unwound = Unwinder::default().unwind(&files, &setting).unwrap();
    assert_eq!(serde_json::to_value(unwound.summary()).unwrap()["target"], "x86_64");
}

#[test]
fn an_example_with_too_many_callers_is_refused_and_not_cut_short() {
    let (files, ids) = opened(&[("x.so", "tables/targets/x86_64.so")]);
    let pc = files.binary(ids[0].into()).unwrap().index().find("saves_registers").unwrap();
    let unwind = |count| {
        let source = StackSource::Example { callers: vec![Address(pc.0 + 2); count] };
        let setting = Setting { selection: Some(pc.into()), ..setting(&files, &ids, source) };
        Unwinder::default().unwind(&files, &setting).map(|unwound| unwound.frame_count())
    };
    assert_eq!((unwind(32), unwind(33)), (Ok(33), Err(Error::TooManyCallers)));
}

#[test]
fn a_debug_file_joins_its_binary_whatever_their_names_and_order() {
    let pair = [("x.so", "tables/spellings/split.so"), ("x.so", "tables/spellings/split.debug")];
    for (named, kinds) in [
        (pair, [FileKind::Program, FileKind::Debug]),
        ([pair[1], pair[0]], [FileKind::Debug, FileKind::Program]),
    ] {
        let (files, ids) = opened(&named);
        let catalog = files.identify(&ids);
        assert_eq!(Vec::from_iter(catalog.files.iter().map(|file| file.kind)), kinds);
        let [only] = &catalog.programs[..] else { panic!("{:?}", catalog.programs) };
        assert!(files.binary(only.id).unwrap().index().find("local_helper").is_ok());
    }
}
