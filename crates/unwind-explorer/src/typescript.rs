//! Writes the npm package's types from the library's.

use std::{env, fs};

use ts_rs::{Config, TS};

use crate::stack::report::RegisterValue;
use crate::*;

const PATH: &str = "../../npm/answers.d.ts";
const HEADING: &str =
    "// Generated from the Rust types by `UPDATE=1 cargo test -p unwind-explorer --lib`.\n";

fn declaration<T: TS>(config: &Config) -> String {
    format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(config))
}

#[test]
fn the_npm_packages_types_are_the_librarys() {
    let config = Config::new().with_large_int("number");
    let declarations = [
        declaration::<Hex>,
        declaration::<Words>,
        declaration::<ErrorKind>,
        declaration::<Entry>,
        declaration::<Lookup>,
        declaration::<Row>,
        declaration::<Cfa>,
        declaration::<RegisterRule>,
        declaration::<Rule>,
        declaration::<SourceReport>,
        declaration::<InlinedReport>,
        declaration::<Checked>,
        declaration::<FindingReport>,
        declaration::<EditReport>,
        declaration::<Summary>,
        declaration::<SframeSummary>,
        declaration::<Backtrace>,
        declaration::<FrameReport>,
        declaration::<RegisterValue>,
        declaration::<StopReport>,
        declaration::<ThreadReport>,
        declaration::<ModuleReport>,
    ];
    let text = HEADING.to_owned() + &String::from_iter(declarations.map(|each| each(&config)));

    if env::var_os("UPDATE").is_some() {
        fs::write(PATH, &text).unwrap();
    }
    assert!(
        fs::read_to_string(PATH).unwrap() == text,
        "{PATH} is stale; its heading says how to renew it"
    );
}
