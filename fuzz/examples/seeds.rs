//! `seeds TARGET FOLDER` writes a target's first inputs, which come from the fixtures.

use std::path::Path;
use std::{env, fs, io};

use unwind_fuzz::Target;

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let [_, target, folder] = &arguments[..] else { panic!("usage: seeds TARGET FOLDER") };
    fs::create_dir_all(folder)?;
    for (index, seed) in Target::named(target).seeds().iter().enumerate() {
        fs::write(Path::new(folder).join(format!("seed-{index}")), seed)?;
    }
    Ok(())
}
