//! Makes the npm package: the files in `npm/`, and the library as WebAssembly.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{LICENCES, NOTICES, copy, empty_folder};
use crate::shell::{Run, say};
use crate::wasm;

pub fn package(output: &Path, notices: &str) -> Result<()> {
    // npm takes the files of an archive from a folder of this name.
    let folder = empty_folder(output.join("package"))?;
    copy(Path::new("npm"), &folder)?;
    LICENCES.iter().try_for_each(|name| copy(Path::new(name), &folder.join(name)))?;
    fs::write(folder.join(NOTICES), notices)?;
    wasm::build_library(&folder)?;

    let (manifest, version) = (folder.join("package.json"), env!("CARGO_PKG_VERSION"));
    let fields = fs::read_to_string(&manifest)?;
    fs::write(manifest, fields.replace("\"0.0.0\"", &format!("\"{version}\"")))?;

    let archive = format!("unwind-explorer-{version}.tgz");
    Command::new("tar").args(["-czf", &archive, "package"]).current_dir(output).run()?;
    fs::remove_dir_all(folder)?;
    say(&format!("the npm package is {}", output.join(archive).display()));
    Ok(())
}
