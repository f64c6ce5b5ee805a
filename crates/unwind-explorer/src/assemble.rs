//! The tables that a source's directives give.

use std::sync::Arc;

use unwind_core::{Input, decode_text};
use unwind_protocol::message::FileId;
use unwind_protocol::playground::Diagnostic;
use unwind_protocol::{Format, TargetName};
use unwind_stack::StackError;

use crate::binary::Binary;
use crate::entries::Entries;
use crate::error::Error;
use crate::files::Files;

pub struct Assembled {
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if any of them is an error.
    binary: Option<Binary>,
}

pub fn assemble(files: &Files, source: FileId, target: TargetName) -> Result<Assembled, Error> {
    let Input { name, source } = files.input(source)?;
    // Past the assembler's limit in any encoding, which it then reports.
    let bytes = source.read_up_to(0, 2 * unwind_asm::SOURCE_BYTES as u64 + 4);
    let bytes = bytes
        .map_err(|error| Error::from(StackError::Unreadable(error.to_string())).in_file(&name))?;
    let assembled = unwind_asm::assemble(&decode_text(&bytes), target);
    let program =
        assembled.elf.map(|elf| Input::from_bytes(&name, elf).open_program()).transpose()?;
    Ok(Assembled {
        diagnostics: assembled.diagnostics,
        binary: program.map(Arc::new).map(Binary::from),
    })
}

impl Assembled {
    /// A CPU's own format is given on request, or when no `.cfi_*` directive gives a table.
    pub fn entries(&self, format: Option<Format>) -> Option<Result<Entries<'_>, Error>> {
        let binary = self.binary.as_ref()?;
        let Ok(mut entries) = binary.entries(format, None) else {
            return Some(Err(Error::NoDirectives(format).in_file(binary.name())));
        };
        if entries.chosen.len() > 1 {
            let own = binary.program.image.target.arch.own_format;
            entries.chosen.retain(|(table, _)| Some(table.format) != own);
        }
        Some(Ok(entries))
    }
}
