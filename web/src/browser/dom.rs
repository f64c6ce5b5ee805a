//! The document and its events.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{
    Document, Element, Event, EventTarget, HtmlElement, HtmlInputElement, ScrollIntoViewOptions,
    ScrollLogicalPosition, Window,
};
use yew::{NodeRef, TargetCast};

pub fn window() -> Window {
    web_sys::window().expect("the page runs in a window")
}

pub fn document() -> Document {
    window().document().expect("a window has a document")
}

/// Sets one CSS property. The Content-Security-Policy forbids `style` attributes, but not this.
pub fn set_css(node: &NodeRef, property: &str, value: &str) {
    if let Some(element) = node.cast::<HtmlElement>() {
        element.style().set_property(property, value).ok();
    }
}

/// Scrolls no further than it must to show `element`.
pub fn bring_into_view(element: &Element) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// Hears an event of type `E` until it is dropped. The handler may prevent the default.
pub fn listen<E: JsCast>(
    target: &EventTarget,
    name: &'static str,
    handle: impl Fn(&E) + 'static,
) -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(target, name, options, move |event| {
        event.dyn_ref().into_iter().for_each(&handle);
    })
}

/// The value of the input, text area or choice that an event came from.
pub fn value_of(event: &Event) -> String {
    let value = event.target().map(|target| js_sys::Reflect::get(&target, &"value".into()));
    value.and_then(|value| value.ok()?.as_string()).unwrap_or_default()
}

pub fn is_checked(event: &Event) -> bool {
    event.target_unchecked_into::<HtmlInputElement>().checked()
}

pub fn target_matches(event: &Event, selector: &str) -> bool {
    event.target_dyn_into::<Element>().is_some_and(|target| target.matches(selector) == Ok(true))
}

/// Whether an event came from a box that takes typing.
pub fn is_in_text_box(event: &Event) -> bool {
    target_matches(
        event,
        "textarea, input:not([type=file], [type=checkbox], [type=radio], [type=range])",
    )
}

pub fn focus(selector: &str) -> Option<()> {
    document().query_selector(selector).ok()??.unchecked_into::<HtmlElement>().focus().ok()
}
