//! Moves a built site's files into a folder named after their contents, and writes its service worker.
//!
//! Trunk gives the workers' files fixed names. Without the folder, any cache could hand a new page
//! an old worker.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::shell::repository;

const PAGE: &str = "index.html";
const SERVICE_WORKER: &str = "service-worker.js";

pub fn seal(site: &Path) -> Result<()> {
    let mut files = Vec::new();
    list(site, Path::new(""), &mut files)?;
    files.sort();
    let mut hasher = DefaultHasher::new();
    for file in &files {
        (file, fs::read(site.join(file))?).hash(&mut hasher);
    }
    let build = format!("app-{:016x}", hasher.finish());
    let mut page = fs::read_to_string(site.join(PAGE))?;
    let mut moved = Vec::new();
    for file in files.iter().filter(|file| *file != Path::new(PAGE)) {
        let destination = site.join(&build).join(file);
        fs::create_dir_all(destination.parent().unwrap_or(site))?;
        fs::rename(site.join(file), destination)?;
        let name = file.to_string_lossy().replace('\\', "/");
        for old in [format!("\"./{name}\""), format!("\"{name}\"")] {
            page = page.replace(&old, &format!("\"./{build}/{name}\""));
        }
        moved.push(format!("{build}/{name}"));
    }
    for entry in fs::read_dir(site)? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with(&build) {
            fs::remove_dir_all(path)?;
        }
    }
    fs::write(site.join(PAGE), page)?;
    Ok(fs::write(site.join(SERVICE_WORKER), service_worker(&build, &moved)?)?)
}

fn list(site: &Path, folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(site.join(folder))? {
        let path = folder.join(entry?.file_name());
        if site.join(&path).is_dir() { list(site, &path, files)? } else { files.push(path) }
    }
    Ok(())
}

fn service_worker(build: &str, files: &[String]) -> Result<String> {
    let mut script = fs::read_to_string(repository().join("web/static").join(SERVICE_WORKER))?;
    for (blank, filled) in [
        ("const BUILD = \"\";", format!("const BUILD = \"{build}\";")),
        ("const FILES = [];", format!("const FILES = {};", serde_json::to_string_pretty(files)?)),
    ] {
        ensure!(script.contains(blank), "{SERVICE_WORKER} has no line `{blank}`");
        script = script.replace(blank, &filled);
    }
    Ok(script)
}
