//! The stack in a permalink.

use std::sync::Arc;

use anyhow::{Context, Result};
use unwind_core::Program;
use unwind_engine::share::{OpenedLink, same_build};
use unwind_engine::stack::Examples;
use unwind_protocol::scenario::StackSource;
use unwind_stack::Snapshot;

use super::load::Stack;

/// Each of `files` stands in for the link's part of the same build.
pub(super) fn stack(link: OpenedLink, files: Vec<Arc<Program>>) -> Result<Stack> {
    let whole = |part: Arc<Program>| {
        files.iter().find(|file| same_build(&part, file)).cloned().unwrap_or(part)
    };
    let mut programs: Vec<_> = link.programs.into_iter().map(whole).collect();
    let others: Vec<_> = files
        .iter()
        .filter(|file| !programs.iter().any(|known| Arc::ptr_eq(known, file)))
        .cloned()
        .collect();
    programs.extend(others);
    let target = programs.first().map(|program| program.image.target);
    let scenario = link.view.scenario.unwrap_or_default();
    let (snapshot, preferred) = match &scenario.source {
        StackSource::Text(text) => (unwind_stack::read_text(text, target)?, None),
        StackSource::Explicit(state) => {
            (Snapshot::from_state(state, unwind_stack::target_of(state, target)?), None)
        }
        source => {
            let callers =
                if let StackSource::Example { callers } = source { &callers[..] } else { &[] };
            let (program, selection) = programs
                .first()
                .zip(link.view.selection)
                .context("it holds no stack, and no row to make one for")?;
            let (process, _) = Examples::default().make(program, selection, callers);
            programs.truncate(1);
            (process.snapshot, process.preferred)
        }
    };
    Ok(Stack { scenario, snapshot, programs, preferred })
}
