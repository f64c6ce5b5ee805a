//! The list of files that a server gives out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Files by the path of their URL.
#[derive(Debug, Default)]
pub struct Routes(HashMap<String, Route>);

#[derive(Debug)]
pub(crate) struct Route {
    pub file: PathBuf,
    pub media_type: &'static str,
}

impl Routes {
    /// Adds the files under `folder` at `prefix`, which starts and ends with a slash.
    /// Symbolic links are left out, as they may lead anywhere.
    pub fn add_site(&mut self, prefix: &str, folder: &Path) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let kind = entry.file_type()?;
            if kind.is_dir() {
                self.add_site(&format!("{prefix}{name}/"), &entry.path())?;
            } else if kind.is_file() {
                if name == "index.html" {
                    self.add(prefix.to_owned(), entry.path(), media_type(&name));
                }
                self.add(format!("{prefix}{name}"), entry.path(), media_type(&name));
            }
        }
        Ok(())
    }

    /// Adds one file as plain bytes, which a browser never runs, whatever its name.
    pub fn add_data(&mut self, path: String, file: PathBuf) {
        self.add(path, file, BYTES);
    }

    fn add(&mut self, path: String, file: PathBuf, media_type: &'static str) {
        self.0.insert(path, Route { file, media_type });
    }

    pub(crate) fn find(&self, target: &str) -> Option<&Route> {
        let path = target.split_once('?').map_or(target, |(path, _query)| path);
        self.0.get(path)
    }
}

const BYTES: &str = "application/octet-stream";

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js" | "mjs") => "text/javascript; charset=utf-8",
        Some("json" | "webmanifest") => "application/json",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("txt" | "md") => "text/plain; charset=utf-8",
        _ => BYTES,
    }
}
