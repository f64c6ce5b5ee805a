//! Turns a link into programs and a stack.

use std::ops::Range;
use std::sync::Arc;

use unwind_core::{Input, Program, decode_text};
use unwind_link::{Link, LinkError, Stack};
use unwind_protocol::explore::{EntryId, Selection};
use unwind_protocol::scenario::{MachineState, Scenario, StackSource};
use unwind_protocol::share::LinkView;
use unwind_walk::Examples;

/// All of a stack's memory.
pub(crate) const EVERYTHING: Range<u64> = 0..u64::MAX;

pub fn is_link(text: &str) -> bool {
    unwind_link::is_link(text)
}

pub(crate) struct OpenedLink {
    /// The one on show comes first.
    pub programs: Vec<Arc<Program>>,
    pub view: LinkView,
}

impl OpenedLink {
    fn from_text(text: &str) -> Result<Self, LinkError> {
        let Link { route, data } = Link::parse(text)?;
        let programs =
            data.programs.into_iter().map(|excerpt| Program::from_excerpt(excerpt).map(Arc::new));
        let programs = programs
            .collect::<Result<Vec<_>, _>>()
            .map_err(|why| LinkError::Corrupt(why.to_string()))?;
        let shown = programs.first();
        let entry = route.format.zip(route.entry).map(|(format, index)| EntryId { format, index });
        let exists = |entry: &EntryId| {
            shown
                .and_then(|program| program.table(entry.format))
                .is_some_and(|table| (entry.index as usize) < table.entries().len())
        };
        if entry.as_ref().is_some_and(|entry| !exists(entry)) {
            return Err(LinkError::Corrupt("it names an entry that it does not hold".to_owned()));
        }
        let selection = route.pc.map(|pc| Selection { pc, format: route.format, entry });
        let view = LinkView {
            program: shown.map(|program| program.name.clone()),
            build_id: shown.and_then(|program| program.image.build_id.clone()),
            scenario: data.stack.map(|stack| Scenario {
                throw: crate::throw::link::read(&data.parts),
                ..scenario(stack, shown.zip(selection))
            }),
            texts: data.texts,
            parts: data.parts,
            selection,
            route,
        };
        Ok(Self { programs, view })
    }

    /// `None` if the file does not hold a link at all.
    pub fn from_file(input: &Input) -> Option<Result<Self, LinkError>> {
        let text = |len: usize| {
            input.source.read_up_to(0, len as u64).ok().map(|bytes| decode_text(&bytes))
        };
        // A core or a raw stack may have a link somewhere in its memory.
        text(unwind_link::REACH)
            .filter(|head| !head.contains('\0') && unwind_link::is_link(head))?;
        Some(Self::from_text(&text(unwind_link::MAX_TEXT + 1)?))
    }
}

/// An edited example stays one only if it is still built as it was when the edits were made.
fn scenario(stack: Stack, shown: Option<(&Arc<Program>, Selection)>) -> Scenario {
    let Stack { mut scenario, example } = stack;
    if let (StackSource::Example { callers }, Some(then), Some((program, selection))) =
        (&scenario.source, example, shown)
    {
        let origin = scenario.run.as_ref().and_then(|run| run.origin);
        let process = Examples::default()
            .make(program, origin.map_or(selection, Into::into), callers)
            .process;
        let now = unwind_stack::spell_out(&process.capture, &process.layout, &[EVERYTHING]);
        if (MachineState { modules: Vec::new(), ..now }) != then {
            scenario.source = StackSource::Explicit(then);
        }
    }
    scenario
}

/// Build ids settle it. Without them, every byte in the link must be the same in the file.
pub(crate) fn same_build(excerpt: &Program, file: &Program) -> bool {
    match (&excerpt.image.build_id, &file.image.build_id) {
        (None, None) => excerpt.image.is_part_of(&file.image),
        (ours, theirs) => ours == theirs,
    }
}
