//! A core and a profile of a large C++ program with debug info.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::measure::{cost, costs};
use super::report::{Goal, Report};
use crate::shell::{Run, release_cli, target_folder};

const UNITS: usize = 64;
const SAMPLES_A_SECOND: u32 = 10_000;

pub fn measure(report: &mut Report) -> Result<()> {
    let (unwindx, folder) = (release_cli()?, target_folder().join("bench"));
    let program = build(&folder)?;
    report.note("the C++ program", fs::metadata(&program)?.len() as f64 / 1e6, "MB");
    let libraries = ["libc.so.6", "libstdc++.so.6"]
        .map(|name| Command::new("cc").arg(format!("-print-file-name={name}")).read());
    let [libc, libstdcxx] = libraries;
    let (libc, libstdcxx) = (libc?.trim().to_owned(), libstdcxx?.trim().to_owned());

    // Small stacks keep the core small.
    script(
        &folder,
        "ulimit -s 256; gdb -nx -batch -ex run -ex 'gcore core' threads >/dev/null 2>&1",
    )?;
    let core = folder.join("core");
    let [ours, eu_stack, gdb] = costs([
        &[&unwindx, &"unwind", &core, &program, &libc, &libstdcxx, &"--all-threads"],
        &[&"eu-stack", &"-i", &"-s", &"--core", &core, &"-e", &program],
        &[&"gdb", &"-nx", &"-batch", &"-ex", &"thread apply all bt", &program, &core],
    ])?;
    let job = "`unwindx unwind --all-threads`";
    report.note(job, ours.milliseconds, "ms");
    for (peer, theirs, speedup) in [("× `eu-stack -i -s`'s", eu_stack, 1.0), ("× gdb's", gdb, 5.0)]
    {
        let ratio = theirs.milliseconds / ours.milliseconds;
        report.judge(&format!("{job}: speed"), ratio, peer, Goal::AtLeast(speedup));
    }

    variables(&unwindx, &folder, report)?;

    let (small, large) = (record(&folder, 5_000)?, record(&folder, 50_000)?);
    let before = cost(&[&unwindx, &"profile", &small, &program, &libc, &libstdcxx])?;
    let [ours, perf] = costs([
        &[&unwindx, &"profile", &large, &program, &libc, &libstdcxx],
        &[&"perf", &"script", &"--no-inline", &"-i", &large],
    ])?;
    let (job, ratio) = ("`unwindx profile`", perf.milliseconds / ours.milliseconds);
    report.note(job, ours.milliseconds, "ms");
    report.judge(&format!("{job}: speed"), ratio, "× `perf script`'s", Goal::AtLeast(4.0));
    let growth = ours.megabytes / before.megabytes;
    report.judge(&format!("{job}, 10 × the samples: memory"), growth, "×", Goal::AtMost(1.5));
    Ok(())
}

/// With optimisation, a parameter is traced back through its callers' arguments.
fn variables(unwindx: &Path, folder: &Path, report: &mut Report) -> Result<()> {
    fs::write(folder.join("deep.c"), include_str!("deep.c"))?;
    script(
        folder,
        "cc -O2 -g deep.c -o deep
         gdb -nx -batch -ex 'run 20000' -ex 'gcore deep.core' deep >/dev/null 2>&1",
    )?;

    let (core, program) = (folder.join("deep.core"), folder.join("deep"));
    let [walk, all] = costs([
        &[&unwindx, &"unwind", &core, &program],
        &[&unwindx, &"unwind", &core, &program, &"--variables"],
    ])?;
    let (job, ratio) = ("`unwindx unwind --variables`", all.milliseconds / walk.milliseconds);
    report.judge(job, ratio, "× the time of the walk alone", Goal::AtMost(10.0));
    Ok(())
}

fn script(folder: &Path, text: &str) -> Result<()> {
    Command::new("sh").args(["-ec", text]).current_dir(folder).run()
}

/// One unit is compiled, and linked many times over with its symbols made local.
fn build(folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("unit.cc"), include_str!("unit.cc"))?;
    fs::write(folder.join("threads.cc"), include_str!("threads.cc"))?;
    let table = String::from_iter((1..=UNITS).map(|index| format!(".quad unit_{index}\n")));
    let stack = ".section .note.GNU-stack";
    fs::write(
        folder.join("units.s"),
        format!(".data\n.globl units\nunits:\n{table}.quad 0\n{stack}\n"),
    )?;
    script(
        folder,
        &format!(
            "c++ -std=c++17 -O2 -g -fno-gnu-unique -c unit.cc
             ld -r --force-group-allocation unit.o -o whole.o
             for n in $(seq {UNITS}); do
                 objcopy --redefine-sym unit=unit_$n -G unit_$n whole.o unit_$n.o
             done
             c++ -O2 -g -pthread threads.cc units.s unit_*.o -o threads
             rm unit_*.o"
        ),
    )?;
    Ok(folder.join("threads"))
}

fn record(folder: &Path, samples: u32) -> Result<PathBuf> {
    let (name, seconds) =
        (format!("{samples}.data"), f64::from(samples) / f64::from(SAMPLES_A_SECOND));
    script(
        folder,
        &format!(
            "perf record -q -N -e cpu-clock:u -F {SAMPLES_A_SECOND} -m 4096 --call-graph dwarf -o {name} \
             -- sh -c 'timeout {seconds} ./threads run || true'"
        ),
    )?;
    Ok(folder.join(name))
}
