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

pub(crate) fn run(args: Args, mut cli: clap::Command) -> Result<ExitCode> {
    let (completions, man) = (args.folder.join("completions"), args.folder.join("man"));
    for folder in [&completions, &man] {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    clap_mangen::generate_to(cli.clone(), man)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut cli, "unwindx", &completions)?;
    }
    Ok(ExitCode::SUCCESS)
}
