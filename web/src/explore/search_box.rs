//! The box that narrows the list of functions, or goes to a place.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::function_list::LIST_ID;
use crate::ui::browser::document;

#[derive(Properties, PartialEq)]
pub struct SearchBoxProps {
    pub on_search: Callback<String>,
    pub on_find: Callback<String>,
    /// The text is cleared when a file is chosen, not when it is ready: by then it may be new.
    pub arriving: bool,
}

#[component]
pub fn SearchBox(props: &SearchBoxProps) -> Html {
    let input = use_node_ref();
    let clear = {
        let (input, on_search) = (input.clone(), props.on_search.clone());
        move || {
            input.cast::<HtmlInputElement>().inspect(|input| input.set_value(""));
            on_search.emit(String::new());
        }
    };
    let clear_now = clear.clone();
    use_effect_with(props.arriving, move |&arriving| {
        if arriving {
            clear_now();
        }
    });
    use_effect_with(input.clone(), |input| {
        let listener = focus_on_slash(input.clone());
        move || drop(listener)
    });

    let text_of = |event: &Event| event.target_unchecked_into::<HtmlInputElement>().value();
    let oninput = props.on_search.reform(move |event: InputEvent| text_of(&event));
    let on_find = props.on_find.clone();
    let onclick = {
        let clear = clear.clone();
        move |_| clear()
    };
    let onkeydown = move |event: KeyboardEvent| match event.key().as_str() {
        "Enter" if !text_of(&event).trim().is_empty() => on_find.emit(text_of(&event)),
        "Escape" => clear(),
        "ArrowDown" => {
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

fn focus_on_slash(input: NodeRef) -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&document(), "keydown", options, move |event| {
        let is_slash = event.dyn_ref::<KeyboardEvent>().is_some_and(|event| event.key() == "/");
        let target = event.target_dyn_into::<Element>();
        let is_typing = target.is_some_and(|at| at.matches("input, textarea") == Ok(true));
        if let Some(input) = input.cast::<HtmlInputElement>().filter(|_| is_slash && !is_typing) {
            event.prevent_default();
            input.focus().ok();
            input.select();
        }
    })
}
