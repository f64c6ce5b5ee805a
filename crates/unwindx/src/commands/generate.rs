//! `unwindx generate`: writes the shell completions and man pages of the release archive.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap_complete::Shell;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to make the folders `completions` and `man`
    folder: PathBuf,
}

pub(crate) fn run(args: Args, cli: clap::Command) -> Result<ExitCode> {
    let (completions, man) = (args.folder.join("completions"), args.folder.join("man"));
    for folder in [&completions, &man] {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    // Completions would offer a hidden command too.
    let shown = cli.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut public = clap::Command::new("unwindx")
        .version(env!("CARGO_PKG_VERSION"))
        .args(cli.get_arguments().cloned())
        .subcommands(shown);
    clap_mangen::generate_to(cli, man)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut public, "unwindx", &completions)?;
    }
    Ok(ExitCode::SUCCESS)
}
