//! The page in Chromium, as `tests/browser/bench.js` measures it.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::library::Library;
use super::report::{Goal, Report};
use crate::shell::Run;
use crate::site::{self, Profile};
use crate::tools;

const THREE_FRAMES: Goal = Goal::AtMost(3000.0 / 60.0);

pub fn measure(library: &Library, report: &mut Report) -> Result<()> {
    site::build(Profile::RELEASE)?;
    let mut node = tools::node()?.command("node");
    node.arg("tests/browser/bench.js")
        .arg(&library.path)
        .arg(&library.address)
        .arg(super::run::program()?);
    let output = node.env("CHROMIUM", tools::chromium()?).read()?;
    let figures: HashMap<String, f64> = serde_json::from_str(&output)?;
    let figure = |key| figures.get(key).with_context(|| format!("bench.js gave no {key}"));

    let (job, open) = ("Page: from choosing the file to a chosen row", *figure("open")?);
    let ratio = library.readelf_milliseconds / open;
    report.note(job, open, "ms");
    report.judge(&format!("{job}: speed"), ratio, "× readelf's", Goal::AtLeast(1.7));

    let lines = [
        ("move", "Page: moving the PC with an arrow key", "ms", THREE_FRAMES),
        ("jump", "Page: moving the PC far, with a click", "ms", THREE_FRAMES),
        ("edit", "Page: editing a stack word", "ms", THREE_FRAMES),
        ("type", "Page: typing in search, to the list", "ms", THREE_FRAMES),
        ("step", "Page: running one instruction", "ms", THREE_FRAMES),
        ("back", "Page: a step back, after ten", "ms", THREE_FRAMES),
        ("farBack", "Page: a step back, after a million", "ms", THREE_FRAMES),
        ("keystroke", "Page: a key in a source of 2,000 lines", "ms", Goal::AtMost(160.0)),
        ("longTasks", "Page: main-thread tasks over 50 ms", "", Goal::AtMost(4.0)),
        ("memory", "Page: the worker's memory", "MB", library.memory_goal),
        ("download", "Page: download before the first example", "KB gzipped", Goal::AtMost(547.0)),
        ("worker", "Page: the worker that all that needs", "KB gzipped", Goal::AtMost(1450.0)),
    ];
    for (key, job, unit, goal) in lines {
        report.judge(job, *figure(key)?, unit, goal);
    }
    Ok(())
}
