//! The box that narrows the list of functions, or goes to a place.

use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use crate::app::{on, send, use_app};
use crate::browser::dom::{document, is_in_text_box, listen, value_of};
use crate::state::intent::{Intent, Move};

/// The id of the list that the box narrows.
pub const LIST_ID: &str = "functions";

#[component]
pub fn SearchBox() -> Html {
    let (app, input) = (use_app(), use_node_ref());
    use_effect_with(input.clone(), |input| {
        let input = input.clone();
        let listener = listen(&document(), "keydown", move |event| focus_on_slash(&input, event));
        move || drop(listener)
    });

    let value = app.workspace().functions.search.clone();
    let oninput = on(|event: InputEvent| Intent::TypeSearch(value_of(&event)));
    let onclick = on(|_| Intent::TypeSearch(String::new()));
    let onkeydown = |event: KeyboardEvent| match (event.key().as_str(), value_of(&event)) {
        ("Enter", text) if !text.trim().is_empty() => send(Intent::Go(Move::Find(text))),
        ("Escape", _) => send(Intent::TypeSearch(String::new())),
        ("ArrowDown", _) => {
            event.prevent_default();
            let list = document().get_element_by_id(LIST_ID);
            list.and_then(|list| list.unchecked_into::<HtmlElement>().focus().ok());
        }
        _ => {}
    };
    html! {
        <div class="search" role="search">
            <input
                ref={input}
                type="text"
                data-testid="search"
                placeholder="Function or address"
                aria-label="Function name, name+offset or address"
                aria-keyshortcuts="/"
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                {value}
                {oninput}
                {onkeydown}
            />
            <kbd aria-hidden="true">{ "/" }</kbd>
            <button type="button" class="close" aria-label="Clear the search" {onclick}>
                { "×" }
            </button>
        </div>
    }
}

fn focus_on_slash(input: &NodeRef, event: &KeyboardEvent) {
    let is_shortcut = event.key() == "/" && !is_in_text_box(event);
    if let Some(input) = input.cast::<HtmlInputElement>().filter(|_| is_shortcut) {
        event.prevent_default();
        input.focus().ok();
        input.select();
    }
}
