//! The large library, and what readelf says about it and takes to dump it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::measure::cost;
use super::report::{Goal, Report};
use crate::shell::{Run, say};

const UNWIND_AND_SYMBOL_SECTIONS: [&str; 8] = [
    ".eh_frame",
    ".eh_frame_hdr",
    ".debug_frame",
    ".sframe",
    ".symtab",
    ".strtab",
    ".dynsym",
    ".dynstr",
];

pub struct Library {
    pub path: PathBuf,
    pub readelf_milliseconds: f64,
    pub memory_goal: Goal,
    /// The start of a function with many rows, from the middle of the table.
    pub address: String,
}

impl Library {
    pub fn study(path: Option<PathBuf>, report: &mut Report) -> Result<Self> {
        let path = path.map_or_else(toolchain_llvm, Ok)?;
        say(&format!("measuring with {}", path.display()));
        let dump = Command::new("readelf").args(["-wF", "-wN"]).arg(&path).read()?;
        let fdes: Vec<&str> = dump.split("\n\n").filter(|block| block.contains(" FDE ")).collect();
        let readelf = cost(&[&"readelf", &"-wF", &"-wN", &path])?;
        let sections = section_megabytes(&path)?;
        report.note("The library", path.metadata()?.len() as f64 / 1e6, "MB");
        report.note("Its FDEs", fdes.len() as f64, "");
        report.note("Its unwind and symbol sections", sections, "MB");
        report.note("`readelf -wF`", readelf.milliseconds, "ms");
        Ok(Self {
            path,
            readelf_milliseconds: readelf.milliseconds,
            memory_goal: Goal::AtMost(2.0 * sections + 32.0),
            address: busy_function(&fdes).context("the library has no function with 16 rows")?,
        })
    }
}

fn toolchain_llvm() -> Result<PathBuf> {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).read()?;
    let files = Path::new(sysroot.trim()).join("lib").read_dir()?.flatten();
    files
        .filter(|file| file.file_name().to_string_lossy().starts_with("libLLVM"))
        .max_by_key(|file| file.metadata().map_or(0, |file| file.len()))
        .map(|file| file.path())
        .context("the toolchain has no libLLVM; name a library with --file")
}

fn section_megabytes(path: &Path) -> Result<f64> {
    let mut bytes = 0;
    // `size` leaves out `.symtab` and `.strtab`.
    for line in Command::new("readelf").arg("-SW").arg(path).read()?.lines() {
        let fields = line.split_once(']').map_or("", |(_, fields)| fields);
        if let [name, _, _, _, size, ..] = fields.split_whitespace().collect::<Vec<_>>()[..]
            && UNWIND_AND_SYMBOL_SECTIONS.contains(&name)
        {
            bytes += u64::from_str_radix(size, 16)?;
        }
    }
    Ok(bytes as f64 / 1e6)
}

fn busy_function(fdes: &[&str]) -> Option<String> {
    let fde = fdes[fdes.len() / 2..].iter().find(|fde| fde.lines().count() >= 18)?;
    let start = fde.split_once("pc=")?.1.split_once("..")?.0;
    Some(format!("0x{}", start.trim_start_matches('0')))
}
