//! Lists the ten functions whose tables put the CFA furthest from a register.
//!
//! `cargo run --example deepest_frames -- examples/app.elf`

use std::cmp::Reverse;
use std::env;
use std::error::Error;

use unwind_explorer::{Cfa, Entry, Input, Program};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().nth(1).ok_or("usage: deepest_frames PROGRAM")?;
    let program = Program::open(Input::file(path)?)?;
    program.warnings().iter().for_each(|warning| eprintln!("{}", warning.escape_debug()));

    let live = program.table()?.filter(|entry| !entry.leftover);
    let mut frames = Vec::from_iter(live.map(|entry| (depth(&entry), entry.start, entry.name)));
    frames.sort_by_key(|&(depth, start, _)| (Reverse(depth), start));

    for (depth, start, name) in frames.into_iter().take(10) {
        println!("{depth:>8} {start} {}", name.unwrap_or_default().escape_debug());
    }
    Ok(())
}

fn depth(entry: &Entry) -> i64 {
    let offsets = entry.rows.iter().filter_map(|row| match row.cfa {
        Cfa::Register { offset, .. } => Some(offset),
        _ => None,
    });
    offsets.max().unwrap_or(0)
}
