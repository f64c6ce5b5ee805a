//! A list that floats below its label, until the user chooses from it or turns to something else.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, Node};
use yew::prelude::*;

use crate::browser::dom::{document, listen};

#[derive(Properties, PartialEq)]
pub struct MenuProps {
    pub label: AttrValue,
    pub testid: AttrValue,
    pub class: Classes,
    pub children: Html,
}

#[component]
pub fn Menu(props: &MenuProps) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        let listeners = ["pointerdown", "focusin", "change", "drop"].map(|name| {
            let node = node.clone();
            listen(&document(), name, move |event: &Event| {
                let target = event.target_dyn_into::<Node>();
                if let Some(menu) =
                    node.cast::<Element>().filter(|it| !it.contains(target.as_ref()))
                {
                    menu.remove_attribute("open").ok();
                }
            })
        });
        move || drop(listeners)
    });

    let onkeydown = |event: KeyboardEvent| {
        if event.key() == "Escape" {
            close_menu(&event);
        }
    };
    html! {
        <details class="menu" ref={node} {onkeydown}>
            <summary data-testid={&props.testid}>{ &props.label }</summary>
            <ul class={classes!("menu-body", props.class.clone())}>{ props.children.clone() }</ul>
        </details>
    }
}

/// Closes the menu that an event came from, and gives the keyboard back to its label.
pub fn close_menu(event: &Event) -> Option<()> {
    let menu = event.target_dyn_into::<Element>()?.closest(".menu").ok()??;
    menu.remove_attribute("open").ok()?;
    menu.first_element_child()?.unchecked_into::<HtmlElement>().focus().ok()
}
