//! Writes a scenario file: whole or not at all, never over an input, and as private as the stack.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use same_file::Handle;

/// `inputs` are the files that were read, the stack first.
pub(super) fn save(path: &Path, text: &str, inputs: &[&Path]) -> Result<()> {
    // A device or a pipe cannot be replaced.
    if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        return Ok(fs::write(path, text)?);
    }
    let old = regular_file(path);
    if let Some(input) = inputs.iter().find(|input| old.is_some() && read_from(input) == old) {
        bail!("that would overwrite the input {}; choose another name", input.display());
    }

    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = |file: Handle| Some(file.as_file().metadata().ok()?.permissions().mode());
        // Nothing says who may read a stack that came through a pipe.
        let of_stack = inputs.first().and_then(|it| read_from(it)).and_then(mode).unwrap_or(0);
        let shared = of_stack & old.and_then(mode).unwrap_or(0o666) & 0o066;
        builder.permissions(fs::Permissions::from_mode(0o600 | shared));
    }
    let mut file = builder.tempfile_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// Opening a named pipe would wait for a writer.
fn regular_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn read_from(input: &Path) -> Option<Handle> {
    let is_file = |stdin: &Handle| stdin.as_file().metadata().is_ok_and(|it| it.is_file());
    if input == "-" { Handle::stdin().ok().filter(is_file) } else { regular_file(input) }
}
