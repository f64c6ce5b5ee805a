//! The parts of the simulator that are one click away: registers, callers, modules and files.

use std::rc::Rc;

use unwind_protocol::stack::{ModuleView, RegisterView, SaveScenario, StackView};
use yew::platform::spawn_local;
use yew::prelude::*;

use super::field::{FieldBox, padded};
use super::inspect::Inspector;
use crate::app::{FileButton, Wanted, on, send, use_app};
use crate::browser::dom::{bring_into_view, document};
use crate::browser::files::{blob, download};
use crate::state::field::Field;
use crate::state::intent::{Intent, StackChange};
use crate::state::picks::{Drawer, Pick};
use crate::ui::{Ink, message, shown, use_ink};
use crate::worker::ask;

#[derive(Properties, PartialEq)]
pub struct DrawersProps {
    pub view: Rc<StackView>,
    pub open: Option<Drawer>,
    pub is_example: bool,
}

#[component]
pub fn Drawers(props: &DrawersProps) -> Html {
    let (ink, view, is_example) = (use_ink(), &props.view, props.is_example);
    let third =
        if is_example { (Drawer::Callers, "callers") } else { (Drawer::Modules, "modules") };
    let drawers = [
        (Drawer::Registers, "registers"),
        (Drawer::Variables, "variables"),
        third,
        (Drawer::Files, "save and load"),
    ];
    let open = props.open.filter(|open| drawers.iter().any(|(drawer, _)| drawer == open));
    let (node, initial) = (use_node_ref(), use_mut_ref(|| open));
    use_effect_with((node.clone(), open), move |(node, open)| {
        // A drawer that is open from the start, or opens during a paste, must not move the page.
        let is_pasting = document().active_element().is_some_and(|it| it.tag_name() == "TEXTAREA");
        if initial.replace(*open) != *open && !is_pasting {
            node.cast().iter().for_each(bring_into_view);
        }
    });
    let link = |&(drawer, label): &(Drawer, &'static str)| {
        let is_open = open == Some(drawer);
        let onclick = on(move |_| Intent::Pick(Pick::Drawer((!is_open).then_some(drawer))));
        html! { <button type="button" class="link" aria-expanded={is_open.to_string()} {onclick}>{ label }</button> }
    };
    let content = open.map(|drawer| match drawer {
        Drawer::Registers => registers(view, &ink),
        Drawer::Variables => html! { <Inspector frame={view.selected} /> },
        Drawer::Callers => callers(view),
        Drawer::Modules => modules(view),
        Drawer::Files => html! { <SaveAndLoad /> },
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

fn registers(view: &StackView, ink: &Ink) -> Html {
    let line = |register: &RegisterView| {
        let hue = register.register.map_or("hue-ra", |register| ink.register_class(register));
        let text = padded(register.value, view.word_size);
        html! {
            <li key={register.name.clone()} class={classes!(register.is_changed.then_some("changed"))}>
                <span class={classes!("code", hue)}>{ &register.name }</span>
                if let Some(home) = register.home {
                    <FieldBox field={Field::At(home)} {text} size={view.word_size}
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

fn callers(view: &StackView) -> Html {
    let named = &view.source.callers;
    let field = |index: usize, text: &str, label: String| {
        html! {
            <FieldBox field={Field::Caller(index)} text={shown(text)} size={view.word_size} {label}
                placeholder="add a function or address" class="wide" />
        }
    };
    let line = |(index, (_, name)): (usize, &(_, String))| {
        let is_last = named.len() == 1;
        let onclick = on(move |_| Intent::Stack(StackChange::RemoveCaller(index)));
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

fn modules(view: &StackView) -> Html {
    let line = |module: &ModuleView| {
        let name = shown(&module.name);
        html! {
            <li>
                <span class="code">{ &name }</span>
                <FieldBox field={Field::LoadAddress(module.name.clone())}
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
            for note in &view.source.understood {
                <p class="dim">{ message(note) }</p>
            }
            <FileButton label="add the executable or libraries" />
        </>
    }
}

#[component]
fn SaveAndLoad() -> Html {
    let app = use_app();
    let save = move |_| {
        let setting = app.workspace().stack_setting();
        spawn_local(async move {
            match ask(SaveScenario { setting }).await {
                Ok(text) => download("scenario.json", &blob(text.as_bytes())),
                Err(problem) => send(Intent::Notify(problem)),
            }
        });
    };
    html! {
        <>
            <p>
                <button type="button" class="link" onclick={save}>{ "Save a scenario file" }</button>
                <span class="dim">{ " with the registers, words, modules and watches." }</span>
            </p>
            <p><FileButton label="Load a scenario file" /></p>
            <p>
                <FileButton label="Load a raw stack image" wanted={Wanted::RawImage} />
                <span class="dim">{ ", such as gdb's dump memory writes." }</span>
            </p>
        </>
    }
}
