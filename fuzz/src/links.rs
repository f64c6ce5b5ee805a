//! Opens a permalink.
//!
//! A link's data has a checksum, which a fuzzer would never get past. So an input is the link's
//! text, and then, after a NUL, any data to pack and add to it.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;
use unwind_engine::share::{Draft, OpenedLink};
use unwind_link::Link;
use unwind_protocol::scenario::Scenario;
use unwind_stack::scenario_file;
use unwind_test_support::fixture_text;

use crate::programs::{check_program, explore, programs_in};
use crate::{seeds, stacks};

pub(crate) fn open(bytes: &[u8]) {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let mut text = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
    text.extend(parts.next().map(|data| URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(data, 0))));
    let Ok(link) = OpenedLink::from_text(&text) else { return };
    for program in &link.programs {
        explore(program);
        check_program(program);
    }
    if let Some(scenario) = &link.view.scenario {
        stacks::walk_scenario(scenario, &link.programs);
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let scenario = scenario_file::parse(&fixture_text("stacks/scenarios/version-1.json"), None);
    let scenario = scenario.expect("the scenario is sound");
    let files = seeds::files();
    let links = files.iter().enumerate().filter_map(|(index, file)| {
        link_to_middle_function(file, (index % 8 == 0).then_some(&scenario))
    });
    let with_data_unpacked = |link: String| {
        let (route, packed) = link.rsplit_once("d=")?;
        let data = decompress_to_vec_zlib(&URL_SAFE_NO_PAD.decode(packed).ok()?).ok()?;
        Some([route.as_bytes(), b"d=\0", &data].concat())
    };
    links.filter_map(with_data_unpacked).collect()
}

fn link_to_middle_function(file: &[u8], scenario: Option<&Scenario>) -> Option<String> {
    let program = programs_in(file).pop()?;
    let function = program.functions().get(program.functions().len() / 2)?;
    let mut draft = Draft::new(Link::default());
    draft.show(&program, function.start.into(), true);
    if let Some(scenario) = scenario {
        draft.add_scenario(scenario);
    }
    Some(format!("#{}", draft.finish().0.fragment().ok()?))
}
