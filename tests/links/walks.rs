//! A link to a real stack gives the walk that the files gave.

use std::rc::Rc;
use std::sync::Arc;

use unwind_explorer::door::Unwinder;
use unwind_protocol::share::{Extent, MakeLink};
use unwind_protocol::stack::Setting;
use unwind_test_support::{Scratch, check_each, fixture_bytes};

use crate::{added, path, unwindx};

#[test]
fn a_link_carries_the_code_that_a_walk_read() {
    let cases = [
        ["no-table-in-caller/x86_64.core.xz", "no-table-in-caller/x86_64"],
        ["fiber-entry/core.xz", "fiber-entry/prog"],
        ["plt-sampled/sample-04.json", "plt-sampled/prog"],
        ["riscv-lpad-sigreturn/in-handler.json", "riscv-lpad-sigreturn/prog"],
        ["sve-core/core.xz", "sve-core/prog"],
        ["x32-core/core.xz", "x32-core/prog"],
    ];
    check_each(cases, |names| {
        let [stack, program] = names.map(|name| format!("faults/{name}"));
        let (mut files, program_id) = added(&program, fixture_bytes(&program));
        let stack_id = files.free_id();
        files.add(stack_id, stack.clone(), Arc::new(fixture_bytes(&stack)));
        let setting = Setting {
            programs: files.identify(&[program_id]).programs,
            files: vec![stack_id],
            scenario: Rc::new(files.scenario(stack_id, &[program_id.into()]).unwrap()),
            ..Setting::default()
        };
        let (route, texts) = Default::default();
        let extent =
            Extent { lines: false, code: false, stack: true, as_typed: false, unedited: false };
        let ask =
            MakeLink { setting, selection: None, route, texts, parts: Default::default(), extent };
        let fragment = files.link(&mut Unwinder::default(), ask).unwrap().fragment;
        let scratch = Scratch::new();
        let link = scratch
            .write("link", format!("https://example.org/#{}", fragment.trim_start_matches('#')));
        let walk = |arguments: &[&str]| {
            let walk =
                unwindx(&[&["unwind", "--json"], arguments].concat()).expect_status(0).json();
            let frames = walk["frames"].as_array().unwrap().iter();
            let frames = frames.map(|it| format!("{} {} {}", it["pc"], it["sp"], it["method"]));
            (Vec::from_iter(frames), walk["stop"]["reason"].clone())
        };
        let (linked, direct) =
            (walk(&[link.to_str().unwrap()]), walk(&[&path(&stack), &path(&program)]));
        if linked == direct { Ok(()) } else { Err(format!("{linked:?}, not {direct:?}")) }
    });
}
