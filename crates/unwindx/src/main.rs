//! Shows and checks the unwind tables of ELF files, and unwinds stacks with them.

mod commands;
mod folder;
mod input;
mod output;
mod setting;
mod source;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{at, info, table};
use output::{Output, UNUSABLE, is_closed_pipe};

/// Shows and checks the unwind tables of ELF files, and unwinds stacks with them
#[derive(Parser)]
#[command(name = "unwindx", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON instead of text
    #[arg(long, global = true)]
    json: bool,
    /// Demangle C++ and Rust names
    #[arg(short = 'C', long, global = true)]
    demangle: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Say which unwind formats a file has, and what they cover
    Info(info::Args),
    /// Print every FDE with its rows
    Table(table::Args),
    /// Print the row that covers one address
    At(at::Args),
    /// Check the tables against the machine code, and against each other
    Check(commands::check::Args),
    /// List the functions whose unwind rules differ between two builds
    Diff(commands::diff::Args),
    /// Print the frames of a stack, and why the walk ends
    Unwind(commands::unwind::Args),
    /// Run a function, and say at each step whether the table finds the calls really made
    Run(commands::run::Args),
    /// Say where an exception thrown from a stack goes, or why it called std::terminate
    Throw(commands::throw::Args),
    /// Say how many of a profile's samples unwind to the end, and what stops the others
    Profile(commands::profile::Args),
    /// Make a permalink to a row or a stack
    Link(commands::link::Args),
    /// Serve the page on loopback, with a file loaded
    Open(commands::open::Args),
    /// Write shell completions and man pages
    #[command(hide = true)]
    Generate(commands::generate::Args),
    /// Print the table that the .cfi_* directives of an assembly file give
    Assemble(commands::assemble::Args),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut out = Output::new(cli.json, cli.demangle);
    let outcome = match cli.command {
        Command::Info(args) => info::run(args, &mut out),
        Command::Table(args) => table::run(args, &mut out),
        Command::At(args) => at::run(args, &mut out),
        Command::Open(args) => commands::open::run(args, &mut out),
        Command::Generate(args) => commands::generate::run(args, Cli::command()),
        Command::Check(args) => commands::check::run(args, &mut out),
        Command::Diff(args) => commands::diff::run(args, &mut out),
        Command::Unwind(args) => commands::unwind::run(args, &mut out),
        Command::Run(args) => commands::run::run(args, &mut out),
        Command::Throw(args) => commands::throw::run(args, &mut out),
        Command::Profile(args) => commands::profile::run(args, &mut out),
        Command::Link(args) => commands::link::run(args, &mut out),
        Command::Assemble(args) => commands::assemble::run(args, &mut out),
    };
    match outcome.and_then(|status| Ok(out.flush().map(|()| status)?)) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            out.error(&format!("{error:#}"));
            ExitCode::from(UNUSABLE)
        }
    }
}
