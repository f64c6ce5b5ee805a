//! The parts of the simulator that are one click away: registers, callers, modules and files.

use std::rc::Rc;

use unwind_protocol::scenario::StackSource;
use unwind_protocol::stack::{ModuleView, RegisterView, SaveScenario, StackView};
use web_sys::Blob;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::editor::{Edit, Editor};
use super::field::{Field, padded};
use super::inspect::Inspector;
use super::shown;
use super::source::{FileButton, add_files, set_source};
use crate::state::{Action, App, use_app};
use crate::ui::{Ink, browser, message, use_ink};
use crate::worker::{self, ask};

#[derive(Clone, Copy, PartialEq)]
pub enum Drawer {
    Registers,
    Variables,
    Callers,
    Modules,
    Files,
}

#[derive(Properties, PartialEq)]
pub struct DrawersProps {
    pub view: Rc<StackView>,
    pub editor: Editor,
    pub open: Option<Drawer>,
    pub on_open: Callback<Option<Drawer>>,
    pub on_point: Callback<u64>,
}

#[component]
pub fn Drawers(props: &DrawersProps) -> Html {
    let (app, ink) = (use_app(), use_ink());
    let (view, editor) = (&props.view, &props.editor);
    let is_example = matches!(app.workspace().scenario.source, StackSource::Example { .. });
    let third =
        if is_example { (Drawer::Callers, "callers") } else { (Drawer::Modules, "modules") };
    let drawers = [
        (Drawer::Registers, "registers"),
        (Drawer::Variables, "variables"),
        third,
        (Drawer::Files, "save and load"),
    ];
    // With no frames, as for a raw image, the registers are what has to be filled in.
    let lacks_registers = view.frame_count == 0 && !view.registers.is_empty();
    let on_open = props.on_open.clone();
    use_effect_with(lacks_registers, move |&lacks| {
        if lacks {
            on_open.emit(Some(Drawer::Registers));
        }
    });
    let open = props.open.filter(|open| drawers.iter().any(|(drawer, _)| drawer == open));
    let (node, initial) = (use_node_ref(), use_mut_ref(|| open));
    use_effect_with((node.clone(), open), move |(node, open)| {
        // A drawer that is open from the start, or opens during a paste, must not move the page.
        let is_pasting =
            browser::document().active_element().is_some_and(|it| it.tag_name() == "TEXTAREA");
        if initial.replace(*open) != *open && !is_pasting {
            node.cast().iter().for_each(super::bring_into_view);
        }
    });
    let link = |&(drawer, label): &(Drawer, &'static str)| {
        let is_open = open == Some(drawer);
        let onclick = props.on_open.reform(move |_| (!is_open).then_some(drawer));
        html! { <button type="button" class="link" aria-expanded={is_open.to_string()} {onclick}>{ label }</button> }
    };
    let content = open.map(|drawer| match drawer {
        Drawer::Registers => registers(view, editor, &ink),
        Drawer::Variables => html! {
            <Inspector frame={view.selected} editor={editor.clone()} on_point={props.on_point.clone()} />
        },
        Drawer::Callers => callers(view, editor),
        Drawer::Modules => modules(view, editor, &app),
        Drawer::Files => files(editor, &app),
    });
    html! {
        <>
            <div class="stack-links stack-drawer-links">{ for drawers.iter().map(link) }</div>
            if let Some(content) = content {
                <div class={classes!("stack-drawer", (open == Some(Drawer::Variables)).then_some("tall"))} ref={node}>{ content }</div>
            }
        </>
    }
}

fn registers(view: &StackView, editor: &Editor, ink: &Ink) -> Html {
    let line = |register: &RegisterView| {
        let hue = register.register.map_or("hue-ra", |register| ink.register_class(register));
        let text = padded(register.value, view.word_size);
        html! {
            <li key={register.name.clone()}>
                <span class={classes!("code", hue)}>{ &register.name }</span>
                if let Some(home) = register.home {
                    <Field editor={editor.clone()} edit={Edit::At(home)} {text} size={view.word_size}
                        label={format!("Register {}", register.name)}
                        class={classes!(register.is_edited.then_some("edited"))} />
                } else {
                    <span class="code stack-fixed">{ if text.is_empty() { "unknown".to_owned() } else { text } }</span>
                }
                <span class="stack-origin">{ ink.draw_without_tab_stops(&register.origin) }</span>
            </li>
        }
    };
    html! {
        <>
            <h3>{ format!("Registers of frame {}", view.selected) }</h3>
            <ul class={classes!("stack-registers", (view.selected == 0).then_some("bare"))}>{ for view.registers.iter().map(line) }</ul>
        </>
    }
}

fn callers(view: &StackView, editor: &Editor) -> Html {
    let named = &view.source.callers;
    let callers: Vec<_> = named.iter().map(|&(address, _)| address).collect();
    let field = |index: usize, text: &str, label: String| {
        let callee = index.checked_sub(1).map(|inner| callers[inner].0.wrapping_sub(1));
        let callee = callee.or(editor.setting().selection.map(|s| s.pc.0)).unwrap_or_default();
        let edit = Edit::Caller { index, callers: callers.clone(), callee };
        html! {
            <Field editor={editor.clone()} {edit} text={shown(text)} size={view.word_size} {label}
                placeholder="add a function or address" class="wide" />
        }
    };
    let line = |(index, (_, name)): (usize, &(_, String))| {
        let mut rest = callers.clone();
        rest.remove(index);
        let is_last = rest.is_empty();
        let onclick = editor.callback(move |scenario, _| {
            scenario.source = StackSource::Example { callers: rest.clone() };
        });
        html! {
            <li>
                <span class="code">{ format!("#{}", index + 1) }</span>
                { field(index, name, format!("Caller {}", index + 1)) }
                <button type="button" class="link" disabled={is_last} {onclick}
                    aria-label={format!("remove caller {}", index + 1)}>{ "remove" }</button>
            </li>
        }
    };
    html! {
        <>
            <h3>{ "The example's callers" }</h3>
            <ul class="stack-callers">
                { for named.iter().enumerate().map(line) }
                <li><span class="code">{ "+" }</span>{ field(named.len(), "", "Add a caller".to_owned()) }</li>
            </ul>
        </>
    }
}

fn modules(view: &StackView, editor: &Editor, app: &App) -> Html {
    let line = |module: &ModuleView| {
        let name = shown(&module.name);
        html! {
            <li>
                <span class="code">{ &name }</span>
                <Field editor={editor.clone()} edit={Edit::LoadAddress(module.name.clone())}
                    text={format!("{:#x}", module.load_address)} size={view.word_size}
                    label={format!("Load address of {name}")} />
                <span class="stack-origin">
                    if module.is_missing {
                        <strong>{ "not added; " }</strong>
                    }
                    { message(&module.basis) }
                </span>
            </li>
        }
    };
    html! {
        <>
            <h3>{ "Modules and their load addresses" }</h3>
            <ul class="stack-modules">{ for view.source.modules.iter().map(line) }</ul>
            { for view.source.understood.iter().map(|note| html! { <p class="dim">{ message(note) }</p> }) }
            <FileButton label="add the executable or libraries" is_multiple=true on_files={add_files(app)} />
        </>
    }
}

fn files(editor: &Editor, app: &App) -> Html {
    let save = {
        let (editor, app) = (editor.clone(), app.clone());
        move |_| {
            let (setting, app) = (editor.setting(), app.clone());
            spawn_local(async move {
                match ask(SaveScenario { setting }).await {
                    Ok(text) => browser::download("scenario.json", &browser::blob(text.as_bytes())),
                    Err(problem) => app.dispatch(Action::Notify(problem)),
                }
            });
        }
    };
    let open_raw = {
        let (editor, app) = (editor.clone(), app.clone());
        move |files: Vec<(String, Blob)>| {
            let Some((file, blob)) = files.into_iter().next() else { return };
            app.dispatch(Action::AddRawImage(worker::add_file(file.clone(), blob)));
            editor.change(|scenario| set_source(scenario, StackSource::Raw { file, base: 0 }));
        }
    };
    html! {
        <>
            <p>
                <button type="button" class="link" onclick={save}>{ "Save a scenario file" }</button>
                <span class="dim">{ " with the registers, words, modules and watches." }</span>
            </p>
            <p><FileButton label="Load a scenario file" on_files={add_files(app)} /></p>
            <p>
                <FileButton label="Load a raw stack image" on_files={open_raw} />
                <span class="dim">{ ", such as gdb's dump memory writes." }</span>
            </p>
        </>
    }
}
