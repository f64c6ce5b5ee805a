//! Opening and closing files.

use unwind_protocol::explore::{Catalog, Describe, FileItem, FileKind, LinkItem, Selection};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::scenario::{MappedModule, Scenario, StackSource};
use unwind_protocol::{example, file_name, hex_bytes};

use super::catalog::{self, Succession};
use super::{folders, links, places, stacks};
use crate::state::address::Jump;
use crate::state::answers::{Known, Ready};
use crate::state::effect::Effect;
use crate::state::errand::Purpose;
use crate::state::mode::{Desk, Mode};
use crate::state::spot::Spot;
use crate::state::turn::Turn;
use crate::state::workspace::DiffChoice;

const NOT_UNDERSTOOD: &str =
    "The pasted text is neither a link, a debugger's output nor a scenario.";

pub fn open(turn: &mut Turn, new: &[(FileId, String)], purpose: Purpose) -> Ready {
    let mut new = if new.is_empty() { folders::browse(turn)? } else { new.to_vec() };
    let mut identified = identify_with(turn, &new, purpose)?;
    if let Ok(catalog) = &identified {
        let found = folders::gather(turn, catalog, |file| new.iter().any(|&(id, _)| id == file))?;
        if !found.is_empty() {
            new.extend(found);
            identified = identify_with(turn, &new, purpose)?;
        }
    }

    let is_new = |file: FileId| new.iter().any(|&(id, _)| id == file);
    let mut catalog = match identified {
        Ok(catalog) => Catalog::clone(&catalog),
        Err(problem) => {
            turn.workspace_mut().problems.push(problem);
            links::salvage(turn, purpose);
            return Ok(());
        }
    };
    let of_new = catalog.problems.drain(..).filter(|(file, _)| is_new(*file));
    let mut problems: Vec<Problem> = of_new.map(|(_, problem)| problem).collect();

    let is_followed = |link: &&LinkItem| is_new(link.file) && turn.desk == Desk::Files;
    let mut link = catalog.links.iter().rfind(is_followed).cloned();
    let stack =
        catalog.files.iter().rfind(|file| is_new(file.id) && file.scenario.is_some()).cloned();
    if purpose == Purpose::Pasted && link.is_none() && stack.is_none() {
        turn.workspace_mut().problems = vec![Problem::warning(NOT_UNDERSTOOD)];
        return Ok(());
    }
    if let Some(link) = &mut link {
        links::prefer_example(turn, link)?;
    }
    drop_spent_files(&mut catalog, link.as_ref(), is_new);

    let succession = catalog::adopt(turn, catalog)?;
    if matches!(purpose, Purpose::Chosen | Purpose::Served) && link.is_none() {
        problems.extend(different_build(turn, &succession)?);
    }

    match &link {
        Some(link) if link.shown.is_some() => {}
        Some(_) => places::show(turn, same_place(turn, succession.current))?,
        None if purpose.is_link() => links::refuse(turn, succession.current, purpose)?,
        None => places::show(turn, choose(turn, &succession, stack.as_ref(), purpose))?,
    }
    if let Some(link) = &link {
        links::follow(turn, link, purpose)?;
    }
    if let Some(FileItem { id, kind, scenario: Some(scenario), .. }) = stack {
        stacks::load(turn, scenario, (kind != FileKind::Stack).then_some(id));
        if turn.page.mode == Mode::Glossary {
            turn.page.mode = Mode::Explore;
        }
    }

    if purpose == Purpose::OtherBuild {
        let builds = succession.current.zip(succession.newcomer).map(<[_; 2]>::from);
        turn.workspace_mut().diff = DiffChoice { builds, picked: 0 };
        if succession.newcomer.is_none() && !succession.completes_link {
            problems.extend(new.iter().map(|(_, name)| {
                Problem::warning(format!(
                    "{name} is not a program, so there is nothing to compare."
                ))
            }));
        }
    } else if succession.newcomer.is_some()
        && turn.workspace().stack.given().is_some()
        && purpose == Purpose::Folder
    {
        stacks::follow(turn);
    }

    // A search that was typed meanwhile must not wait while the overview is worked out.
    if let Some(search) = turn.workspace_mut().errands.take_search() {
        places::go(turn, &search)?;
    }

    turn.workspace_mut().problems.extend(problems);
    if !purpose.is_address() && purpose != Purpose::Served {
        turn.desk = if link.is_some() { turn.page.mode.desk() } else { turn.desk };
        turn.jump(Jump::Single);
    }
    Ok(())
}

/// The open files that the new ones do not replace, and the new ones.
fn identify_with(turn: &mut Turn, new: &[(FileId, String)], purpose: Purpose) -> Known<Catalog> {
    // Of two builds with one name that are being compared, a rebuild replaces the later.
    let workspace = turn.workspace();
    let name =
        |id: FileId| workspace.catalog.files.iter().find(|it| it.id == id).map(|it| &it.name);
    let builds = workspace.builds().map(|builds| builds.map(|it| it.file));
    let earlier = builds.filter(|&[a, b]| a != b && name(a) == name(b)).map(|[a, b]| a.min(b));

    let mut files = Vec::new();
    for old in &turn.workspace().catalog.clone().files {
        let stays =
            old.kind == FileKind::Link || purpose == Purpose::OtherBuild || Some(old.id) == earlier;
        if stays || !catalog::is_replaced(turn, old, new)? {
            files.push(old.id);
        }
    }
    files.extend(new.iter().map(|&(id, _)| id));
    let identified = catalog::identify(turn, files.clone())?;

    // A scenario that names no target takes the program's.
    let lacks_target = |it: &Catalog| {
        let is_source =
            |id| it.files.iter().any(|file| file.id == id && file.kind == FileKind::Source);
        it.programs.is_empty() && it.problems.iter().any(|&(id, _)| !is_source(id))
    };
    if turn.workspace().shows_example() && identified.as_deref().is_ok_and(lacks_target) {
        return catalog::identify(turn, [example::FILE].into_iter().chain(files));
    }
    Ok(identified)
}

/// Leaves out what has been read once and for all: stacks, and links that bring no program.
fn drop_spent_files(
    catalog: &mut Catalog,
    link: Option<&LinkItem>,
    is_new: impl Fn(FileId) -> bool,
) {
    let brings_program = |link: &&LinkItem| link.shown.is_some_and(|it| it.file != example::FILE);
    let kept_link = link.filter(brings_program).map(|link| link.file);
    let is_spent = |file: &&FileItem| match (file.kind, kept_link) {
        (FileKind::Link, Some(kept)) => file.id != kept,
        (FileKind::Link, None) => is_new(file.id),
        (kind, _) => kind == FileKind::Stack || file.id == example::FILE,
    };
    let spent: Vec<FileId> = catalog.files.iter().filter(is_spent).map(|file| file.id).collect();
    catalog::remove(catalog, |file| spent.contains(&file));
}

/// The place on show, in the same code as it now is.
fn same_place(turn: &Turn, program: Option<ProgramId>) -> Option<Spot> {
    let workspace = turn.workspace();
    let selection = match program == workspace.program_id() {
        true => workspace.selection,
        false => workspace.selection.map(|selection| Selection { entry: None, ..selection }),
    };
    program.map(|program| Spot { program, selection })
}

fn overview_of_any(turn: &Turn) -> Option<Spot> {
    let program = turn.workspace().catalog.programs.first()?.id;
    Some(Spot { program, selection: None })
}

/// What to show once files have been opened.
fn choose(
    turn: &Turn,
    succession: &Succession,
    stack: Option<&FileItem>,
    purpose: Purpose,
) -> Option<Spot> {
    // The example makes way for the user's files, unless they are about it.
    let scenario = stack.and_then(|file| file.scenario.as_ref());
    let keeps_example = purpose == Purpose::Pasted || scenario.is_some_and(is_about_example);
    let is_kept = |program: &ProgramId| {
        program.file != example::FILE || keeps_example && succession.newcomer.is_none()
    };
    let current = same_place(turn, succession.current.filter(is_kept));

    let newcomer = succession.newcomer.map(|program| Spot { program, selection: None });
    let stays =
        matches!(purpose, Purpose::ForStack | Purpose::OtherBuild) || succession.completes_link;
    let chosen = if stays { current.or(newcomer) } else { newcomer.or(current) };
    chosen.or_else(|| overview_of_any(turn))
}

fn modules_of(scenario: &Scenario) -> Option<&[MappedModule]> {
    if let StackSource::Explicit(state) = &scenario.source { Some(&state.modules) } else { None }
}

fn is_named(module: &MappedModule, name: &str) -> bool {
    file_name(&module.path) == name
}

fn is_about_example(scenario: &Scenario) -> bool {
    modules_of(scenario).is_some_and(|modules| modules.iter().all(|it| is_named(it, example::NAME)))
}

/// Says so if the user answered a link with a file that is none of the link's.
fn different_build(turn: &mut Turn, succession: &Succession) -> Ready<Option<Problem>> {
    let workspace = turn.workspace().clone();
    let on_show = succession.current.filter(|&program| workspace.is_excerpt(program));
    let Some((on_show, program)) = on_show.zip(succession.newcomer) else { return Ok(None) };
    let Ok(file) = turn.ask(Describe { program })? else { return Ok(None) };

    let mut excerpts = workspace.catalog.programs.iter().filter(|it| workspace.is_excerpt(it.id));
    let namesake = excerpts.find(|excerpt| excerpt.name == file.name).map(|excerpt| excerpt.id);
    let modules = modules_of(workspace.stack.scenario()).unwrap_or_default();
    let is_wanted = succession.completes_link || modules.iter().any(|it| is_named(it, &file.name));
    if namesake.is_none() && is_wanted {
        return Ok(None);
    }
    let Ok(linked) = turn.ask(Describe { program: namesake.unwrap_or(on_show) })? else {
        return Ok(None);
    };

    let words = |id: Option<&[u8]>| id.map_or("none".to_owned(), hex_bytes);
    let evidence = match (linked.build_id.as_deref(), file.build_id.as_deref()) {
        (None, None) => "neither has a build id, and their bytes differ".to_owned(),
        (theirs, ours) => {
            format!("its build id is {}, and the link's is {}", words(ours), words(theirs))
        }
    };
    let (file, linked) = (&file.name, &linked.name);
    let message = format!("{file} is a different build from the link's {linked}: {evidence}.");
    Ok(Some(Problem::warning(message)))
}

/// Those of its files that are open close with it.
pub fn close_folder(turn: &mut Turn, first: FileId) -> Ready {
    let folders = &mut turn.workspace_mut().folders;
    let Some(position) = folders.iter().position(|it| it.path_of(first).is_some()) else {
        return Ok(());
    };
    let folder = folders.remove(position);
    close(turn, |id| folder.path_of(id).is_some())?;
    turn.effects.extend(folder.files.iter().map(|&(id, _)| Effect::RemoveFile(id)));
    turn.answers.forget_sources(&mut turn.effects);
    Ok(())
}

pub fn close(turn: &mut Turn, is_closed: impl Fn(FileId) -> bool) -> Ready {
    let open = turn.workspace().catalog.clone();
    let rest = open.files.iter().map(|file| file.id).filter(|&id| !is_closed(id));
    let catalog = match catalog::identify(turn, rest)? {
        Ok(catalog) => Catalog::clone(&catalog),
        Err(problem) => {
            turn.workspace_mut().problems.push(problem);
            return Ok(());
        }
    };

    if turn.workspace().stack.given().is_some_and(|given| given.file.is_some_and(&is_closed)) {
        stacks::use_example(turn);
    }
    let succession = catalog::adopt(turn, catalog)?;
    turn.page.notices.clear();
    turn.workspace_mut().problems.clear();
    turn.jump(Jump::Single);
    places::switch(turn, same_place(turn, succession.current).or_else(|| overview_of_any(turn)))
}
