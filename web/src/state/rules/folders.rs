//! The user's folders, whose files are opened only when a stack or a program needs them.

use std::rc::Rc;

use unwind_protocol::explore::{Browse, Catalog, FileKind, Gather, grouped};
use unwind_protocol::message::{FileId, Problem};

use crate::state::answers::Ready;
use crate::state::effect::{Effect, NamedFile};
use crate::state::turn::Turn;
use crate::state::workspace::Folder;

/// A folder's other files are left out.
pub const MAX_FILES: usize = 100_000;

fn folder_of(file: &NamedFile) -> &str {
    file.name.split('/').next().unwrap_or_default()
}

/// Hands the files to the engine, which reads none of them yet.
pub fn add(turn: &mut Turn, mut files: Vec<NamedFile>) {
    if files.len() > MAX_FILES {
        let limit = grouped(MAX_FILES as u64);
        let message = format!("Only {limit} of the files are searched. Drop a smaller folder.");
        turn.page.notify(Problem::warning(message));
        files.truncate(MAX_FILES);
    }

    files.sort_by(|a, b| a.name.cmp(&b.name));
    for files in files.chunk_by(|a, b| folder_of(a) == folder_of(b)) {
        let add = |file: &NamedFile| {
            let id = FileId(turn.page.next_serial());
            turn.effects.push(Effect::AddFile(id, file.clone()));
            (id, file.name.clone())
        };
        let folder = Folder {
            name: folder_of(&files[0]).to_owned(),
            files: files.iter().map(add).collect(),
        };
        turn.workspace_mut().folders.push(Rc::new(folder));
    }
}

fn named(turn: &Turn, files: &[FileId]) -> Vec<(FileId, String)> {
    let folders = &turn.workspace().folders;
    let name = |&id: &FileId| Some((id, folders.iter().find_map(|it| it.path_of(id))?.clone()));
    files.iter().filter_map(name).collect()
}

/// What a folder that comes first of all is opened for.
pub fn browse(turn: &mut Turn) -> Ready<Vec<(FileId, String)>> {
    let workspace = turn.workspace();
    let is_first = workspace.catalog.files.is_empty() && workspace.stack.given().is_none();
    let Some(folder) = workspace.folders.last().filter(|_| is_first).cloned() else {
        return Ok(Vec::new());
    };

    let files = folder.files.iter().map(|&(id, _)| id).collect();
    let found = turn.ask(Browse { files })?.unwrap_or_default();
    if found.is_empty() {
        let name = &folder.name;
        let message = format!(
            "{name} has no program and no dump. It will be searched for the files that you open next."
        );
        turn.workspace_mut().problems.push(Problem::warning(message));
    }
    Ok(named(turn, &found))
}

/// What the folders add to these files, and to the stack among the new ones or else on show.
pub fn gather(
    turn: &mut Turn,
    catalog: &Catalog,
    is_new: impl Fn(FileId) -> bool,
) -> Ready<Vec<(FileId, String)>> {
    let workspace = turn.workspace();
    if workspace.folders.is_empty() {
        return Ok(Vec::new());
    }

    let newest = catalog
        .files
        .iter()
        .filter(|file| is_new(file.id))
        .rev()
        .find_map(|it| it.scenario.as_ref());
    let on_show = || Some(workspace.stack.given()?.source.as_ref().clone());
    let stack = newest.map(|scenario| scenario.source.clone()).or_else(on_show);
    let open =
        catalog.files.iter().filter(|it| it.kind != FileKind::Link).map(|it| it.id).collect();
    let found = turn.ask(Gather { open, stack })?.unwrap_or_default();
    Ok(named(turn, &found))
}
