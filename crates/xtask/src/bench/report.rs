//! The table of figures.

use anyhow::{Result, ensure};

#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Default)]
pub struct Report {
    lines: Vec<String>,
    missed: usize,
}

impl Report {
    /// A figure that has no target.
    pub fn note(&mut self, job: &str, value: f64, unit: &str) {
        self.lines.push(format!("| {job} | {} {unit} | |", rounded(value)));
    }

    pub fn judge(&mut self, job: &str, value: f64, unit: &str, goal: Goal) {
        let (met, words, limit) = match goal {
            Goal::AtLeast(limit) => (value >= limit, "at least", limit),
            Goal::AtMost(limit) => (value <= limit, "at most", limit),
        };
        self.missed += usize::from(!met);
        let verdict = if met { "" } else { ": **missed**" };
        let (value, limit) = (rounded(value), rounded(limit));
        self.lines.push(format!("| {job} | {value} {unit} | {words} {limit}{verdict} |"));
    }

    /// Prints Markdown, and fails if a target was missed.
    pub fn print(&self) -> Result<()> {
        println!("| Job | Measured | Target |\n|---|---|---|\n{}", self.lines.join("\n"));
        ensure!(self.missed == 0, "targets missed: {}", self.missed);
        Ok(())
    }
}

fn rounded(value: f64) -> f64 {
    let scale = match value {
        100.0.. => 1.0,
        10.0.. => 10.0,
        _ => 100.0,
    };
    (value * scale).round() / scale
}
