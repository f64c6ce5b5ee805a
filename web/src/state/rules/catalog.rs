//! Changes the set of open files, and passes what the user did in a program on to its heir.

use std::collections::HashSet;
use std::rc::Rc;

use unwind_protocol::example;
use unwind_protocol::explore::{Catalog, Describe, FileItem, FileKind, FindCode, Identify};
use unwind_protocol::message::{FileId, ProgramId};
use unwind_protocol::share::MatchBuild;

use crate::state::answers::{Known, Ready};
use crate::state::spot::Spot;
use crate::state::turn::Turn;

pub fn identify(turn: &mut Turn, files: impl IntoIterator<Item = FileId>) -> Known<Catalog> {
    turn.ask(Identify { files: files.into_iter().collect() })
}

/// Takes out files on which the others do not depend.
pub fn remove(catalog: &mut Catalog, is_removed: impl Fn(FileId) -> bool) {
    catalog.files.retain(|file| !is_removed(file.id));
    catalog.programs.retain(|program| !is_removed(program.id.file));
    catalog.links.retain(|link| !is_removed(link.file));
}

/// Whether one of the new files is another build of `old`. Its debug file may have its name too.
pub fn is_replaced(turn: &mut Turn, old: &FileItem, new: &[(FileId, String)]) -> Ready<bool> {
    let is_elf = |kind| matches!(kind, FileKind::Program | FileKind::Debug);
    for &(namesake, _) in new.iter().filter(|(_, name)| *name == old.name) {
        let both = identify(turn, [old.id, namesake])?.unwrap_or_default();
        let kind = both.files.iter().find(|file| file.id == namesake).map(|file| file.kind);

        let is_alike =
            kind.is_some_and(|kind| kind == old.kind || is_elf(kind) && is_elf(old.kind));
        let is_joined = both.files.iter().any(|file| file.kind == FileKind::Debug);
        // A debug file of another build is no reason to close a binary.
        let is_for_old = both.programs.iter().any(|program| program.id.debug == Some(namesake));
        if is_alike && !is_joined && !is_for_old {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What a change of files came to.
pub struct Succession {
    /// The program that was on show, or its heir, if either is still open.
    pub current: Option<ProgramId>,
    /// The first program that is new, and is no heir.
    pub newcomer: Option<ProgramId>,
    /// A link's part of a file has given way to the whole file.
    pub completes_link: bool,
}

pub fn adopt(turn: &mut Turn, catalog: Catalog) -> Ready<Succession> {
    let before = turn.workspace().catalog.clone();
    let (gone, mut fresh) =
        (programs_only_in(&before, &catalog), programs_only_in(&catalog, &before));
    // A debug file that does not match is listed too, but its binary is where that is explained.
    let debug_files: Vec<FileId> = catalog.programs.iter().filter_map(|it| it.id.debug).collect();
    fresh.retain(|id| !debug_files.contains(&id.file));

    let is_linked = |id: &ProgramId| catalog.links.iter().any(|link| link.file == id.file);
    let whole: Vec<ProgramId> = fresh.iter().copied().filter(|id| !is_linked(id)).collect();

    let mut current = turn.workspace().program_id();
    let mut completes_link = false;
    for &old in &gone {
        let is_same_file = |id: &ProgramId| id.uses(old.file) && id.member == old.member;
        let mut heir = fresh.iter().copied().find(is_same_file);
        if heir.is_none() && turn.workspace().is_excerpt(old) {
            heir = whole_file(turn, old, &whole)?;
            completes_link |= heir.is_some();
        }

        if let Some(heir) = heir {
            hand_over(turn, old, heir);
            fresh.retain(|&id| id != heir);
            current = current.map(|current| if current == old { heir } else { current });
        }
    }

    let mut newcomer = fresh.first().copied();
    // An archive may start with a member that has no code, as every `.rlib` does.
    if let Some(first) = newcomer.filter(|it| it.member.is_some() && !is_linked(it)) {
        let with_code = turn.ask(FindCode { file: first.file })?;
        newcomer = with_code.ok().and_then(|member| *member).or(newcomer);
    }

    // The same build, opened again or from elsewhere, takes over from the program on show.
    if let Some((old, new)) = current.zip(newcomer)
        && (gone.contains(&old) || old.file == example::FILE)
        && has_build_on_show(turn, new)?
    {
        hand_over(turn, old, new);
        (current, newcomer) = (Some(new), None);
    }

    lead_visits_to_rebuilds(turn, &catalog);
    let workspace = turn.workspace_mut();
    workspace.catalog = Rc::new(catalog);
    let open = workspace.clone();
    workspace.stack.forget_examples(|program| open.is_open(program));
    Ok(Succession { current: current.filter(|&it| open.is_open(it)), newcomer, completes_link })
}

fn programs_only_in(catalog: &Catalog, other: &Catalog) -> Vec<ProgramId> {
    let in_other: HashSet<ProgramId> = other.programs.iter().map(|program| program.id).collect();
    catalog.programs.iter().map(|program| program.id).filter(|id| !in_other.contains(id)).collect()
}

/// Back must not bring an earlier build of a file on screen beside the one that replaced it.
fn lead_visits_to_rebuilds(turn: &mut Turn, catalog: &Catalog) {
    let before = turn.workspace().catalog.clone();
    let is_closed = |old: &&FileItem| catalog.files.iter().all(|file| file.id != old.id);
    for old in before.files.iter().filter(is_closed).filter(|old| old.kind != FileKind::Link) {
        let rebuilt = catalog.files.iter().rfind(|file| file.name == old.name);
        let program =
            catalog.programs.iter().find(|it| rebuilt.is_some_and(|new| it.id.file == new.id));
        let Some(program) = program.map(|program| program.id) else { continue };

        for visit in Rc::make_mut(&mut turn.page.address.visits).values_mut() {
            if visit.spot.is_some_and(|spot| spot.program.file == old.id) {
                visit.spot = Some(Spot { program, selection: None });
            }
        }
    }
}

/// The one of `files` that a link's `excerpt` was cut from.
pub fn whole_file(
    turn: &mut Turn,
    excerpt: ProgramId,
    files: &[ProgramId],
) -> Ready<Option<ProgramId>> {
    for &file in files.iter().filter(|file| file.member.is_none()) {
        if turn.ask(MatchBuild { excerpt, file })?.is_ok_and(|matches| *matches) {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

fn has_build_on_show(turn: &mut Turn, program: ProgramId) -> Ready<bool> {
    let Some(build_id) = turn.workspace().program.as_ref().and_then(|it| it.build_id.clone())
    else {
        return Ok(false);
    };
    Ok(turn.ask(Describe { program })?.is_ok_and(|view| view.build_id == Some(build_id)))
}

fn hand_over(turn: &mut Turn, old: ProgramId, heir: ProgramId) {
    turn.workspace_mut().hand_over(old, heir);
    let visits = Rc::make_mut(&mut turn.page.address.visits).values_mut();
    visits.filter_map(|visit| visit.spot.as_mut()).for_each(|spot| spot.hand_over(old, heir));
}
