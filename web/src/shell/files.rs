//! Choosing, dropping, switching between and closing files.

use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use unwind_protocol::explore::{Catalog, FileItem, FileKind, ProgramItem, ProgramView};
use unwind_protocol::message::{FileId, ProgramId};
use unwind_protocol::printable;
use wasm_bindgen::JsCast;
use web_sys::{FileList, HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use crate::state::{Action, App, Desk, Mode, Opening, use_app};
use crate::ui::browser::{named_blobs, window};

/// The id of the file input, for labels elsewhere in the page.
pub const FILE_INPUT: &str = "open-file";

fn open(app: &App, files: Option<FileList>) {
    let files = named_blobs(files);
    if files.is_empty() {
        return;
    }
    if !matches!(app.mode, Mode::Explore | Mode::Check) {
        app.dispatch(Action::SetMode(Mode::Explore));
    }
    app.open(files, Opening::default());
}

#[component]
pub fn OpenButton() -> Html {
    let app = use_app();
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        open(&app, input.files());
        // Otherwise choosing the same file again, after a rebuild, would raise no event.
        input.set_value("");
    };
    html! {
        <label class="button open-file">
            { "Open…" }
            <input id={FILE_INPUT} type="file" multiple=true data-testid="open-file" {onchange} />
        </label>
    }
}

/// Takes files that are dropped anywhere on the page.
#[component]
pub fn DropTarget() -> Html {
    let app = use_app();
    let hovering = use_state_eq(|| false);
    let setter = hovering.setter();
    use_effect_with(app.mode, move |_| {
        let listeners = ["dragover", "dragleave", "drop"].map(|name| {
            let (app, hovering) = (app.clone(), setter.clone());
            let options = EventListenerOptions::enable_prevent_default();
            EventListener::new_with_options(&window(), name, options, move |event| {
                let data = event.dyn_ref::<DragEvent>().and_then(DragEvent::data_transfer);
                let Some(data) = data.filter(|data| data.types().includes(&"Files".into(), 0))
                else {
                    return;
                };
                event.prevent_default();
                hovering.set(name == "dragover");
                if name == "drop" {
                    open(&app, data.files());
                }
            })
        });
        move || drop(listeners)
    });
    html! {
        if *hovering {
            <div class="drop-veil"><p>{ "Drop to open. Files stay in your browser." }</p></div>
        }
    }
}

/// Names the program on show, and offers the others.
#[component]
pub fn FileChip() -> Html {
    let app = use_app();
    let on_show = use_memo((), |()| app.callback(|id| Action::ShowProgram(id, None)));
    let workspace = app.workspace();
    let Some(program) = workspace.program.clone().filter(|_| app.mode.desk() == Desk::Files) else {
        return Html::default();
    };
    let catalog = workspace.catalog.clone();
    let on_close = app.callback(Action::Close);
    html! {
        <div class="chip file-chip">
            if catalog.programs.len() > 1 {
                <ProgramChooser
                    catalog={catalog.clone()}
                    program={program.clone()}
                    on_show={(*on_show).clone()}
                />
            } else {
                <span class="file-name">{ printable(&program.name).into_owned() }</span>
            }
            <span class="dim">{ program.target_title.clone() }</span>
            if workspace.bundled {
                <span class="badge">{ "example" }</span>
            } else if program.sparse {
                <span class="badge">{ "from a link" }</span>
            }
            if catalog.files.len() > 1 && !workspace.bundled {
                <details class="menu">
                    <summary>{ format!("{} files", catalog.files.len()) }</summary>
                    <ul class="menu-body file-list">
                        { for catalog.files.iter().map(|file| file_item(file, &on_close)) }
                    </ul>
                </details>
            }
        </div>
    }
}

fn file_item(file: &FileItem, on_close: &Callback<FileId>) -> Html {
    let kind = match file.kind {
        FileKind::Program => "ELF file",
        FileKind::Archive => "archive",
        FileKind::Debug => "debug file",
        FileKind::Link => "link",
        FileKind::Core => "core file",
        FileKind::Stack => "stack",
    };
    let (id, name) = (file.id, printable(&file.name).into_owned());
    html! {
        <li>
            <span class="file-name">{ name.clone() }</span>
            <span class="dim">{ kind }</span>
            <button
                type="button"
                class="close"
                aria-label={format!("Close {name}")}
                onclick={on_close.reform(move |_| id)}
            >{ "×" }</button>
        </li>
    }
}

#[derive(Properties, PartialEq)]
struct ProgramChooserProps {
    catalog: Rc<Catalog>,
    program: Rc<ProgramView>,
    on_show: Callback<ProgramId>,
}

/// A component of its own, as an archive can have thousands of members.
#[component]
fn ProgramChooser(props: &ProgramChooserProps) -> Html {
    let select = use_node_ref();
    let position = props.catalog.programs.iter().position(|item| item.id == props.program.id);
    {
        let select = select.clone();
        use_effect(move || {
            if let Some((select, position)) = select.cast::<HtmlSelectElement>().zip(position) {
                select.set_selected_index(position as i32);
            }
        });
    }
    let (catalog, on_show) = (props.catalog.clone(), props.on_show.clone());
    let onchange = move |event: Event| {
        let index = event.target_unchecked_into::<HtmlSelectElement>().selected_index();
        if let Some(item) = catalog.programs.get(index as usize) {
            on_show.emit(item.id);
        }
    };
    let options = |items: &[ProgramItem]| {
        let option =
            |item: &ProgramItem| html! { <option>{ printable(&item.name).into_owned() }</option> };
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
            { for props.catalog.programs.chunk_by(|a, b| a.id.file == b.id.file).map(options) }
        </select>
    }
}
