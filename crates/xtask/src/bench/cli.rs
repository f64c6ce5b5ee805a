//! `unwindx` on the large library.

use std::process::Command;

use anyhow::Result;

use super::library::Library;
use super::measure::{costs, processor_milliseconds};
use super::report::{Goal, Report};
use crate::shell::{Run, release_cli};

pub fn measure(library: &Library, report: &mut Report) -> Result<()> {
    let unwindx = release_cli()?;
    let [readelf, table, at] = costs([
        &[&"readelf", &"-wF", &"-wN", &library.path],
        &[&unwindx, &"table", &library.path],
        &[&unwindx, &"at", &library.path, &library.address],
    ])?;
    for (job, cost, speedup) in [("`unwindx table`", table, 4.0), ("`unwindx at`", at, 45.0)] {
        let ratio = readelf.milliseconds / cost.milliseconds;
        report.note(job, cost.milliseconds, "ms");
        report.judge(&format!("{job}: speed"), ratio, "× readelf's", Goal::AtLeast(speedup));
        report.judge(&format!("{job}: memory"), cost.megabytes, "MB", library.memory_goal);
    }

    let ours = processor_milliseconds(&[&unwindx, &"at", &library.path, &library.address])?;
    let theirs = processor_milliseconds(&[&"addr2line", &"-fe", &library.path, &library.address])?;
    let job = "`unwindx at`: processor time";
    report.judge(job, ours / theirs, "× `addr2line -f`'s", Goal::AtMost(1.0));

    let libc = Command::new("cc").arg("-print-file-name=libc.so.6").read()?;
    let [check, objdump] =
        costs([&[&unwindx, &"check", &libc.trim()], &[&"objdump", &"-d", &libc.trim()]])?;
    let (check, ratio) = (check.milliseconds, objdump.milliseconds / check.milliseconds);
    report.note("`unwindx check` on libc", check, "ms");
    report.judge("`unwindx check` on libc: speed", ratio, "× `objdump -d`'s", Goal::AtLeast(2.8));
    Ok(())
}
