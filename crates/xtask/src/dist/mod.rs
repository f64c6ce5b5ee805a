//! Makes the release archive: the site, `unwindx`, completions, man pages and licences.

mod notices;

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{Run, release_cli, say, target_folder};
use crate::site::{self, Profile};

const COPIED: [&str; 4] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];
const NOTICES: &str = "THIRD-PARTY-NOTICES.txt";

pub fn archive() -> Result<()> {
    site::build(Profile::RELEASE)?;
    let unwindx = release_cli()?;

    let name = format!("unwind-explorer-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let output = target_folder().join("dist");
    let folder = output.join(&name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    // `unwindx open` looks for the site beside itself, under this name.
    copy(Path::new(site::FOLDER), &folder.join("site"))?;
    copy(&unwindx, &folder.join("unwindx"))?;
    for path in COPIED {
        copy(Path::new(path), &folder.join(path))?;
    }
    Command::new(&unwindx).arg("generate").arg(&folder).run()?;
    fs::write(folder.join(NOTICES), notices::text()?)?;
    // The site is often published alone, and must carry the notices too.
    copy(&folder.join(NOTICES), &folder.join("site").join(NOTICES))?;

    let archive = format!("{name}.tar.gz");
    Command::new("tar").args(["-czf", &archive, &name]).current_dir(&output).run()?;
    say(&format!("the archive is {}", output.join(archive).display()));
    Ok(())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
        return Ok(());
    }
    fs::create_dir_all(to)?;
    for entry in from.read_dir()? {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}
