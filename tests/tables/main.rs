//! Tables against readelf, gimli and objtool.
//!
//! Every test reads `unwindx --json`, so it also holds the CLI to its published form.
//! `oracles/` turns each outside reader's answer into the rows of `model`.

mod cases;
mod cli;
mod dwarf;
mod ehabi;
mod files;
mod lsda;
mod model;
mod near;
mod oracles;
mod orc;
mod sframe;
