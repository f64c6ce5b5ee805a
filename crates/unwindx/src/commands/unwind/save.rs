//! Writes a scenario file: whole or not at all, never over an input, and as private as the stack.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};

/// `inputs` are the files that were read, the stack first.
pub(super) fn save(path: &Path, text: &str, inputs: &[&Path]) -> Result<()> {
    if let Some(input) =
        inputs.iter().find(|input| same_file::is_same_file(input, path).unwrap_or(false))
    {
        bail!("that would overwrite the input {}; choose another name", input.display());
    }
    // A device or a pipe cannot be replaced.
    if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        return Ok(fs::write(path, text)?);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let models =
            inputs.iter().take(1).copied().chain([&*path]).filter_map(|it| fs::metadata(it).ok());
        let mode = models.fold(0o666, |mode, model| mode & (model.permissions().mode() | 0o600));
        builder.permissions(fs::Permissions::from_mode(mode));
    }
    let mut file = builder.tempfile_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
