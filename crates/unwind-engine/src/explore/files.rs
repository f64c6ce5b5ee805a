//! Says what a set of files holds.

use std::sync::Arc;

use unwind_core::{Input, Member, Program};
use unwind_isa::Target;
use unwind_protocol::Register;
use unwind_protocol::explore::{
    Catalog, FileItem, FileKind, LinkItem, Palette, ProgramItem, ProgramView,
};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_stack::{MAX_TEXT, StackError, decode_text, read_text, scenario_file};

use crate::session::{Content, Session};
use crate::share::same_build;

/// A file with thousands of faults is no better understood for seeing them all.
const MAX_PROBLEMS: usize = 12;

pub(super) fn identify(session: &Session, files: &[FileId]) -> Result<Catalog, Problem> {
    let programs: Vec<_> = files
        .iter()
        .filter_map(|&id| match session.content(id) {
            Ok(Content::Program(program)) => Some((id, program)),
            _ => None,
        })
        .collect();
    let joined = join_debug_files(session, &programs)?;
    let target = programs.last().map(|(_, program)| program.image.target);

    let with_debug_file =
        |file: FileId| joined.iter().copied().find(|pair| pair.file == file).unwrap_or(file.into());
    let mut catalog = Catalog::default();
    for &id in files {
        let name = session.raw_file(id)?.name;
        let identified = session.content(id).and_then(|content| match content {
            Content::Program(_) if joined.iter().any(|pair| pair.debug == Some(id)) => {
                Ok((FileKind::Debug, None))
            }
            Content::Program(program) => {
                let id = with_debug_file(id);
                catalog.programs.push(ProgramItem { id, name: program.name.clone() });
                Ok((FileKind::Program, None))
            }
            Content::Link(link) => {
                // The playground and the designer build their own program from the link's text.
                let excerpts = if link.view.texts.is_empty() { &link.programs[..] } else { &[] };
                // The file itself, if it is open, stands in for the link's part of it.
                let ids = excerpts.iter().zip(0..).map(|(excerpt, index)| {
                    let whole = programs
                        .iter()
                        .filter(|(file, _)| joined.iter().all(|pair| pair.debug != Some(*file)))
                        .find(|(_, file)| same_build(excerpt, file));
                    whole.map(|&(file, _)| with_debug_file(file)).unwrap_or_else(|| {
                        let id = ProgramId { member: (index > 0).then_some(index), ..id.into() };
                        catalog.programs.push(ProgramItem { id, name: excerpt.name.clone() });
                        id
                    })
                });
                let shown = ids.collect::<Vec<_>>().first().copied();
                catalog.links.push(LinkItem { file: id, shown, view: link.view.clone() });
                Ok((FileKind::Link, None))
            }
            Content::Archive(archive) => {
                let members = archive.members.iter().zip(0..).map(|(member, index)| ProgramItem {
                    id: ProgramId { member: Some(index), ..id.into() },
                    name: member.name.clone(),
                });
                catalog.programs.extend(members);
                let damage = archive.damage.iter().map(|why| format!("{name}: {why}"));
                catalog.problems.extend(damage.map(|why| (id, Problem::warning(why))));
                Ok((FileKind::Archive, None))
            }
            Content::Core(_) => {
                let source = StackSource::Core { file: name.clone(), thread: None };
                Ok((FileKind::Core, Some(Scenario { source, ..Scenario::default() })))
            }
            Content::Other(input, why) => {
                Ok((FileKind::Stack, Some(stack_in(&input, target, why)?)))
            }
        });
        match identified {
            Ok((kind, scenario)) => catalog.files.push(FileItem { id, name, kind, scenario }),
            Err(problem) => catalog.problems.push((id, problem)),
        }
    }
    Ok(catalog)
}

/// The stack in a scenario file or a debugger's output.
fn stack_in(input: &Input, target: Option<Target>, not_elf: Problem) -> Result<Scenario, Problem> {
    let is_small = input.source.len() <= MAX_TEXT as u64;
    let bytes = is_small.then(|| input.source.read_up_to(0, MAX_TEXT as u64).ok()).flatten();
    let text = bytes.map(|bytes| decode_text(&bytes)).filter(|text| !text.contains('\0'));
    let Some(text) = text else { return Err(not_elf) };
    if scenario_file::is_scenario(&text) {
        let refusal = |why| Problem::error(format!("{}: {why}", input.name));
        return scenario_file::parse(&text, target).map_err(refusal);
    }
    match read_text(&text, target) {
        Err(StackError::NothingUnderstood(_)) => Err(not_elf),
        _ => Ok(Scenario { source: StackSource::Text(text), ..Scenario::default() }),
    }
}

/// Pairing means opening the files again, so only those that could be half of a pair take part.
fn join_debug_files(
    session: &Session,
    programs: &[(FileId, Arc<Program>)],
) -> Result<Vec<ProgramId>, Problem> {
    let could_pair = |binary: &Program, debug: &Program| {
        let (ours, theirs) = (&binary.image, &debug.image);
        let is_named = ours.debug_link.as_ref().is_some_and(|link| link.name == debug.name);
        let same_build = ours.build_id.is_some() && ours.build_id == theirs.build_id;
        let by_checksum = ours.build_id.is_none() && ours.debug_link.is_some();
        // Of just two files, a debug file that does not match deserves a warning.
        let is_meant = programs.len() == 2 && theirs.is_debug_file();
        is_named || same_build || by_checksum || is_meant
    };
    let takes_part = |(id, program): &&(FileId, Arc<Program>)| {
        let mut others = programs.iter().filter(|(other, _)| other != id);
        others.any(|(_, other)| could_pair(program, other) || could_pair(other, program))
    };
    let candidates: Vec<FileId> = programs.iter().filter(takes_part).map(|&(id, _)| id).collect();
    let keep = |(file, program): (FileId, Program)| {
        let is_debug = |other: &Program| program.debug_file.as_ref() == Some(&other.name);
        let debug = programs.iter().find(|(id, other)| *id != file && is_debug(other));
        let id = ProgramId { debug: debug.map(|&(id, _)| id), ..file.into() };
        session.keep(id, program);
        id
    };
    Ok(session.open_together(&candidates)?.into_iter().map(keep).collect())
}

pub(super) fn member_defining(
    session: &Session,
    file: FileId,
    text: &str,
) -> Result<Option<u32>, Problem> {
    let Content::Archive(archive) = session.content(file)? else { return Ok(None) };
    let name = text.rsplit_once('+').map_or(text, |(name, _)| name).trim();
    let defines = |member: &Member| {
        let program = member.input.clone().open_program();
        program.is_ok_and(|program| !program.symbols_named(name).is_empty())
    };
    Ok(archive.members.iter().position(defines).map(|index| index as u32))
}

pub(super) fn describe(id: ProgramId, program: &Program) -> ProgramView {
    let image = &program.image;
    ProgramView {
        id,
        name: program.name.clone(),
        target: image.target.name(),
        target_title: image.target.title(),
        formats: program.tables().map(|table| table.format).collect(),
        build_id: image.build_id.clone(),
        sparse: image.is_excerpt,
        palette: palette(image.target),
        problems: file_problems(program, program.problems()),
    }
}

/// The first few of `faults` in words, after the reason why there are no tables.
pub(super) fn file_problems(program: &Program, faults: Vec<unwind_core::Problem>) -> Vec<Problem> {
    let no_tables = program.why_no_tables().map(|why| format!("{}: {why}", program.name));
    let shown = faults.iter().take(MAX_PROBLEMS).map(|fault| program.image.explain(fault));
    let is_new = |message: &String| no_tables.as_ref().is_none_or(|why| !why.contains(message));
    let more = faults.len().checked_sub(MAX_PROBLEMS).filter(|&more| more > 0);
    let more = more.map(|more| format!("There are {more} more faults."));
    let warnings = shown.filter(is_new).chain(more).map(Problem::warning);
    no_tables.iter().map(Problem::error).chain(warnings).collect()
}

pub fn palette(target: Target) -> Palette {
    let Some(abi) = target.abi() else { return Palette::default() };
    let others = abi.callee_saved.iter().copied().map(Register);
    let others = others.filter(|&register| register != abi.frame_pointer);
    Palette {
        stack_pointer: Some(abi.stack_pointer),
        return_address: Some(abi.return_address),
        saved: [abi.frame_pointer].into_iter().chain(others).collect(),
    }
}
