//! The walker beside gimli and framehop, as `unwind-bench` measures it.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::report::{Goal, Report};
use super::scaling::IN_LINE;
use crate::shell::{Run, cargo, say};

pub fn measure(report: &mut Report) -> Result<()> {
    say("building and running unwind-bench");
    let output = cargo("run --release --package unwind-bench").read()?;
    let figures: HashMap<String, f64> = serde_json::from_str(&output)?;
    let figure = |key| figures.get(key).copied().with_context(|| format!("no figure for {key}"));

    for walker in ["ours", "gimli", "framehop"] {
        report.note(&format!("Walking a deep stack: {walker}"), figure(walker)?, "ns a frame");
    }
    let ratio = figure("ours")? / figure("gimli")?;
    report.judge("Walking a deep stack: time", ratio, "× gimli's", Goal::AtMost(1.5));
    report.judge("Walking 10 × the frames: time", figure("time_growth")?, "×", IN_LINE);
    report.judge("Walking 10 × the frames: memory", figure("memory_growth")?, "×", IN_LINE);
    Ok(())
}
