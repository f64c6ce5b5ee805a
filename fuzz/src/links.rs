//! Opens a permalink.
//!
//! A link's data has a checksum, which a fuzzer would never get past. So an input is the link's
//! text, and then, after a NUL, any data to pack and add to it.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;
use unwind_core::Program;
use unwind_explorer::door::{Files, Place};
use unwind_link::{Link, Stack};
use unwind_protocol::message::FileId;
use unwind_protocol::scenario::Scenario;
use unwind_stack::scenario_file;
use unwind_test_support::fixture_text;

use crate::programs::{check_program, explore, programs_in};
use crate::{seeds, stacks};

pub(crate) fn open(bytes: &[u8]) {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let mut text = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
    text.extend(parts.next().map(|data| URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(data, 0))));
    let Ok(link) = Link::parse(&text) else { return };
    let programs =
        link.data.programs.into_iter().filter_map(|part| Program::from_excerpt(part).ok());
    let programs: Vec<_> = programs.map(Arc::new).collect();
    for program in &programs {
        explore(program);
        check_program(program);
    }
    let mut files = Files::default();
    files.add(FileId(0), "link".to_owned(), Arc::new(text.into_bytes()));
    if let Ok(scenario) = files.scenario(FileId(0), &[]) {
        stacks::walk_scenario(&scenario, &programs);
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
    let typed = program.image.location(function.start).to_string();
    let binary = unwind_explorer::door::Binary::from(program);
    let made =
        binary.locate(Place { typed: Some(&typed), format: None }).ok()?.link(true, false).ok()?;
    let mut link = Link::parse(&made.fragment).ok()?;
    link.data.stack = scenario.map(|scenario| Stack { scenario: scenario.clone(), example: None });
    Some(format!("#{}", link.fragment().ok()?))
}
