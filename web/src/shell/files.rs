//! Choosing, dropping, switching between and closing files.

use std::cell::RefCell;
use std::rc::Rc;

use unwind_protocol::explore::{Catalog, FileItem, FileKind, ProgramItem, ProgramView, counted};
use unwind_protocol::message::FileId;
use web_sys::HtmlSelectElement;
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::app::{FILE_INPUT, dropped_files, on, send, take_chosen_files, use_app};
use crate::browser::dom::{listen, window};
use crate::state::intent::Intent;
use crate::state::mode::Desk;
use crate::state::workspace::Folder;
use crate::ui::{Menu, close_menu, shown};

#[component]
pub fn OpenButton() -> Html {
    let onchange = on(|event| Intent::OpenFiles(take_chosen_files(&event)));
    html! {
        <label class="button open-file">
            { "Open…" }
            <input id={FILE_INPUT} type="file" multiple=true data-testid="open-file" {onchange} />
        </label>
    }
}

/// Takes files that are dropped anywhere on the page.
///
/// They land on a veil, as a drop is lost if the element under it has just been drawn anew.
#[component]
pub fn DropTarget() -> Html {
    let hovering = use_state_eq(|| false);
    let setter = hovering.setter();
    use_effect_with((), move |()| {
        let under_pointer = Rc::new(RefCell::new(None));
        let listeners = ["dragenter", "dragover", "dragleave", "drop"].map(|name| {
            let (hovering, under_pointer) = (setter.clone(), under_pointer.clone());
            listen(&window(), name, move |event: &DragEvent| {
                let data = event.data_transfer();
                let Some(data) = data.filter(|data| data.types().includes(&"Files".into(), 0))
                else {
                    return;
                };
                event.prevent_default();

                match name {
                    "drop" => {
                        hovering.set(false);
                        let files = dropped_files(&data);
                        spawn_local(async { send(Intent::OpenFiles(files.await)) });
                    }
                    // The next element is entered before the last is left.
                    "dragleave" => hovering.set(*under_pointer.borrow() != event.target()),
                    _ => {
                        hovering.set(true);
                        under_pointer.replace(event.target());
                    }
                }
            })
        });
        move || drop(listeners)
    });

    // No pointer events come during a drag, so one of them means that it has ended unheard.
    let setter = hovering.setter();
    html! {
        if *hovering {
            <div class="drop-veil" onpointermove={move |_| setter.set(false)}>
                <p>{ "Drop files or folders to open them. They stay in your browser." }</p>
            </div>
        }
    }
}

/// Names the program on show, and offers the others.
#[component]
pub fn FileChip() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let (program, catalog) = (workspace.program.as_ref(), &workspace.catalog);
    if app.mode.desk() != Desk::Files
        || program.is_none() && catalog.files.is_empty() && workspace.folders.is_empty()
    {
        return Html::default();
    }

    let has_others = catalog.programs.iter().any(|item| Some(item.id) != workspace.program_id());
    let lone_file =
        catalog.files.first().filter(|_| catalog.files.len() == 1 && workspace.folders.is_empty());
    let count = counted((catalog.files.len() + workspace.folders.len()) as u64, "file");
    let name = program.map(|program| &program.name).or(lone_file.map(|file| &file.name));
    html! {
        <div class="chip file-chip">
            if has_others {
                <ProgramChooser catalog={catalog.clone()} program={program.cloned()} />
            } else if let Some(name) = name {
                <span class="file-name">{ name_first(name) }</span>
            }
            <span class="dim">{ program.map(|program| program.target_title.clone()) }</span>
            if workspace.shows_example() {
                <span class="badge">{ "example" }</span>
            } else if program.is_some_and(|program| program.sparse) {
                <span class="badge">{ "from a link" }</span>
            }
            if let Some(file) = lone_file {
                { close_button(&file.name, Intent::CloseFile, file.id) }
            } else if !catalog.files.is_empty() || !workspace.folders.is_empty() {
                <Menu label={count} testid="files" class="file-list">
                    { for catalog.files.iter().map(file_item) }
                    { for workspace.folders.iter().map(|folder| folder_item(folder)) }
                </Menu>
            }
        </div>
    }
}

/// A path is often cut short, so its folder comes last.
fn name_first(path: &str) -> String {
    match path.rsplit_once('/') {
        Some((folder, name)) => shown(&format!("{name} · {folder}")),
        None => shown(path),
    }
}

fn file_item(file: &FileItem) -> Html {
    let kind = match file.kind {
        FileKind::Program => "ELF file",
        FileKind::Archive => "archive",
        FileKind::Debug => "debug file",
        FileKind::Link => "link",
        FileKind::Core => "core file",
        FileKind::Stack => "stack",
        FileKind::Profile => "profile",
        FileKind::Source => "source",
    };
    html! {
        <li>
            <span class="file-name">{ name_first(&file.name) }</span>
            <span class="dim">{ kind }</span>
            { close_button(&file.name, Intent::CloseFile, file.id) }
        </li>
    }
}

fn folder_item(folder: &Folder) -> Html {
    html! {
        <li>
            <span class="file-name">{ shown(&folder.name) }{ "/" }</span>
            <span class="dim">{ "folder of " }{ counted(folder.files.len() as u64, "file") }</span>
            { close_button(&folder.name, Intent::CloseFolder, folder.files[0].0) }
        </li>
    }
}

fn close_button(name: &str, close: fn(FileId) -> Intent, id: FileId) -> Html {
    let onclick = on(move |event: MouseEvent| {
        close_menu(&event);
        close(id)
    });
    let label = format!("Close {}", shown(name));
    html! { <button type="button" class="close" aria-label={label} {onclick}>{ "×" }</button> }
}

#[derive(Properties, PartialEq)]
struct ProgramChooserProps {
    catalog: Rc<Catalog>,
    program: Option<Rc<ProgramView>>,
}

/// A component of its own, as an archive can have thousands of members.
#[component]
fn ProgramChooser(props: &ProgramChooserProps) -> Html {
    let select = use_node_ref();
    let (programs, on_show) = (&props.catalog.programs, props.program.as_ref());
    let position = programs.iter().position(|item| Some(item.id) == on_show.map(|it| it.id));
    // The example is not among the user's files, so it gets a last option while it is on show.
    let unlisted =
        position.is_none().then(|| on_show.map(|it| shown(&it.name)).unwrap_or_default());
    let position = position.unwrap_or(programs.len());
    {
        let select = select.clone();
        use_effect(move || {
            if let Some(select) = select.cast::<HtmlSelectElement>() {
                select.set_selected_index(position as i32);
            }
        });
    }
    let catalog = props.catalog.clone();
    let onchange = move |event: Event| {
        let index = event.target_unchecked_into::<HtmlSelectElement>().selected_index();
        if let Some(item) = catalog.programs.get(index as usize) {
            send(Intent::ShowProgram(item.id));
        }
    };
    let options = |items: &[ProgramItem]| {
        let option = |item: &ProgramItem| html! { <option>{ name_first(&item.name) }</option> };
        let options: Html = items.iter().map(option).collect();
        let file = props.catalog.files.iter().find(|file| file.id == items[0].id.file);
        match file.filter(|file| file.kind == FileKind::Archive) {
            Some(archive) => {
                html! { <optgroup label={archive.name.clone()}>{ options }</optgroup> }
            }
            None => options,
        }
    };
    html! {
        <select ref={select} aria-label="File or archive member" data-testid="member" {onchange}>
            for items in programs.chunk_by(|a, b| a.id.file == b.id.file) {
                { options(items) }
            }
            if let Some(name) = unlisted {
                <option>{ name }</option>
            }
        </select>
    }
}
