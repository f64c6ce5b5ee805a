//! Tools newer than Debian's, which `.ci/install` puts in the tool cache.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// `$UNWIND_EXPLORER_TOOLS`, or else `~/.cache/unwind-explorer`.
pub fn tool_cache() -> PathBuf {
    if let Some(folder) = env::var_os("UNWIND_EXPLORER_TOOLS") {
        return folder.into();
    }
    let home = env::home_dir().expect("there is a home folder");
    home.join(".cache/unwind-explorer")
}

/// A release of GNU binutils. Its `readelf` reads files of every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binutils {
    /// For x86-64; writes SFrame 2.
    V2_43,
    /// For x86-64; writes SFrame 2 with PC-relative starts.
    V2_45,
    /// For x86-64; writes SFrame 3.
    V2_46,
    /// For AArch64; writes SFrame 2 with PC-relative starts.
    Aarch64V2_45,
}

impl Binutils {
    pub fn tool(self, name: &str) -> Command {
        let (folder, machine) = match self {
            Self::V2_43 => ("binutils-2.43", "x86_64"),
            Self::V2_45 => ("binutils-2.45.1", "x86_64"),
            Self::V2_46 => ("binutils-2.46.1", "x86_64"),
            Self::Aarch64V2_45 => ("binutils-aarch64", "aarch64"),
        };
        let program = format!("{folder}/bin/{machine}-conda-linux-gnu-{name}");
        Command::new(tool_cache().join(program))
    }
}

/// A tool of LLVM 22, such as `llvm-dwarfdump` or `llvm-mc`.
pub fn llvm(name: &str) -> Command {
    Command::new(tool_cache().join("llvm/bin").join(name))
}

/// The folder of each kernel that `.ci/install` unpacked.
pub fn kernels() -> impl Iterator<Item = PathBuf> {
    let objtools = crate::files_in(tool_cache().join("kernels"), "/objtool");
    objtools.into_iter().map(|objtool| objtool.with_file_name(""))
}
