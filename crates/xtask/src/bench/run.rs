//! A run with the table checked at every step, beside gdb doing `stepi` and `bt`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::measure::costs;
use super::report::{Goal, Report};
use crate::shell::{Run, release_cli, target_folder};

const OUR_STEPS: u32 = 5_000_000;
const GDB_STEPS: u32 = 2_000;

/// A program whose function `work` runs for long.
pub fn program() -> Result<PathBuf> {
    let folder = target_folder().join("bench");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("work.c"), include_str!("work.c"))?;
    Command::new("cc").args(["-O1", "work.c", "-o", "work"]).current_dir(&folder).run()?;
    Ok(folder.join("work"))
}

pub fn measure(report: &mut Report) -> Result<()> {
    let (unwindx, program) = (release_cli()?, program()?);
    let script = |steps: u32| -> Result<PathBuf> {
        let path = program.with_extension(format!("{steps}.gdb"));
        fs::write(&path, format!("break *work\nrun\n{}", "stepi\nbt\n".repeat(steps as usize)))?;
        Ok(path)
    };
    let (stepping, starting, steps) = (script(GDB_STEPS)?, script(0)?, OUR_STEPS.to_string());
    let [ours, gdb, gdb_start] = costs([
        &[&unwindx, &"run", &"--json", &program, &"work", &"--arg", &"40", &"--steps", &steps],
        &[&"gdb", &"-nx", &"-batch", &"-x", &stepping, &program],
        &[&"gdb", &"-nx", &"-batch", &"-x", &starting, &program],
    ])?;
    let our_step = ours.milliseconds / f64::from(OUR_STEPS);
    let their_step = (gdb.milliseconds - gdb_start.milliseconds) / f64::from(GDB_STEPS);
    report.note("`unwindx run`: a step", our_step * 1e6, "ns");
    report.judge("`unwindx run`: speed", their_step / our_step, "× gdb's", Goal::AtLeast(1000.0));
    Ok(())
}
