//! Keeps a permalink of what is on screen in the address bar, and follows the links that arrive.

mod history;
pub mod unsaved;

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{ClipboardEvent, Element};
use yew::prelude::*;

use crate::shell::open_first;
use crate::state::{Action, App, Opening};
use crate::ui::browser::{blob, window};
use history::History;

/// What a link is called among the open files. A new one takes the place of the last.
const LINK_FILE: &str = "the link";

/// Whether the engine should look for a link in this text.
pub fn looks_like_link(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["#v=", "*v=1&", "%23v%3d", "%23v=", "#v%3d", "#embed=1&v="]
        .iter()
        .any(|mark| text.contains(mark))
        || text.trim_start().starts_with("v=1&")
}

/// Opens a link to any host. Only its text is read; the host is never contacted.
pub fn open_pasted(app: &App, text: String) {
    open_link(app, &text, false);
}

fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

/// Whether the page was opened for an iframe. It is known before the link is read.
pub fn is_embedded() -> bool {
    let query = window().location().search().unwrap_or_default();
    [fragment(), query].iter().any(|part| part.split(['#', '?', '&']).any(|pair| pair == "embed=1"))
}

/// A link is opened like any file, so that it keeps its turn among them.
fn open_link(app: &App, text: &str, is_in_address_bar: bool) {
    let how = Opening { is_link: true, quietly: is_in_address_bar, ..Opening::default() };
    app.open([(LINK_FILE.to_owned(), blob(text.as_bytes()))], how);
}

/// Returns whether the address holds a link.
fn follow_address(app: &App) -> bool {
    let text = fragment();
    looks_like_link(&text).then(|| open_link(app, &text, true)).is_some()
}

/// Opens what the address names, or else the example, and then tracks the state.
#[hook]
pub fn use_location(app: &App) {
    let history = use_memo((), |()| History::default());
    history.track(app);
    use_effect_with(app.texts.clone(), |texts| unsaved::keep(texts));
    let app = app.clone();
    use_effect_with((), move |()| {
        open_first(&app, follow_address(&app));
        let on_travel = {
            let app = app.clone();
            move |_: &Event| match history.travel() {
                Some(visit) => app.dispatch(Action::Revisit(visit)),
                None if follow_address(&app) => {}
                None => history.resume(),
            }
        };
        let options = EventListenerOptions::enable_prevent_default();
        let listeners = [
            EventListener::new(&window(), "popstate", on_travel),
            EventListener::new_with_options(&window(), "paste", options, move |event| {
                on_paste(&app, event)
            }),
        ];
        move || drop(listeners)
    });
}

fn on_paste(app: &App, event: &Event) {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    let is_editing = target.is_some_and(|target| target.matches("textarea") == Ok(true));
    let data = event.dyn_ref::<ClipboardEvent>().and_then(ClipboardEvent::clipboard_data);
    if let Some(text) = data
        .and_then(|data| data.get_data("text").ok())
        .filter(|text| !is_editing && looks_like_link(text))
    {
        event.prevent_default();
        open_pasted(app, text);
    }
}
