//! Measures us beside the peers, in one run, and prints each figure against its target.
//!
//! `docs/performance.md` gives the method.

mod cli;
mod dumps;
mod library;
mod measure;
mod page;
mod report;
mod run;
mod scaling;
mod walk;

use std::path::PathBuf;

use anyhow::Result;

use self::library::Library;
use self::report::Report;

#[derive(clap::Args)]
pub struct Options {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// A large x86-64 library [default: the libLLVM of the Rust toolchain]
    #[arg(long)]
    file: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Cli,
    Dumps,
    Run,
    Scaling,
    Walk,
    Page,
}

pub fn run(options: Options) -> Result<()> {
    let wanted = |part| options.parts.is_empty() || options.parts.contains(&part);
    let mut report = Report::default();
    if wanted(Part::Cli) || wanted(Part::Page) {
        let library = Library::study(options.file.clone(), &mut report)?;
        if wanted(Part::Cli) {
            cli::measure(&library, &mut report)?;
        }
        if wanted(Part::Page) {
            page::measure(&library, &mut report)?;
        }
    }
    if wanted(Part::Dumps) {
        dumps::measure(&mut report)?;
    }
    if wanted(Part::Run) {
        run::measure(&mut report)?;
    }
    if wanted(Part::Scaling) {
        scaling::measure(&mut report)?;
    }
    if wanted(Part::Walk) {
        walk::measure(&mut report)?;
    }
    report.print()
}
