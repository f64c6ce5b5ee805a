//! Keeps a permalink of what is on screen in the address bar, and follows the links that arrive.

mod history;

use gloo_events::{EventListener, EventListenerOptions};
use unwind_protocol::share::{LinkView, ReadLink};
use wasm_bindgen::JsCast;
use web_sys::{ClipboardEvent, Element};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::shell::open_first;
use crate::state::{Action, App, Desk, Mode, Opening};
use crate::ui::browser::{blob, window};
use crate::worker::ask;
use history::History;

/// What a link is called among the open files. A new one takes the place of the last.
const LINK_FILE: &str = "the link";

/// How a link came to the page.
#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    /// The page was opened with it.
    First,
    /// It is in the address bar already, so it makes no new step in the history.
    Navigated,
    Pasted,
}

/// Whether the engine should look for a link in this text.
pub fn looks_like_link(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["#v=", "%23v%3d", "%23v=", "#v%3d", "#embed=1&v="].iter().any(|mark| text.contains(mark))
        || text.trim_start().starts_with("v=1&")
}

/// Opens a link to any host. Only its text is read; the host is never contacted.
pub fn open_pasted(app: &App, text: String) {
    spawn_local(follow(app.clone(), text, Arrival::Pasted));
}

fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

/// Whether the page was opened for an iframe. It is known before the link is read.
pub fn is_embedded() -> bool {
    let query = window().location().search().unwrap_or_default();
    [fragment(), query].iter().any(|part| part.split(['#', '?', '&']).any(|pair| pair == "embed=1"))
}

async fn follow(app: App, text: String, arrival: Arrival) {
    let view = match ask(ReadLink { text: text.clone() }).await {
        Ok(view) => view,
        Err(problem) => return app.dispatch(Action::RefuseLink(problem)),
    };
    let file = shows_a_file(&view).then(|| (LINK_FILE.to_owned(), blob(text.as_bytes())));
    let program = view.program.clone().filter(|_| file.is_some());
    app.dispatch(Action::Follow {
        view: Box::new(view),
        is_jump: arrival == Arrival::Pasted && file.is_none(),
    });
    match (arrival, file) {
        (Arrival::First, file) => open_first(&app, file.zip(program)),
        (_, Some(file)) => {
            app.open([file], Opening { quietly: arrival != Arrival::Pasted, ..Opening::default() })
        }
        (_, None) => {}
    }
}

/// The playground and the designer build their own program from the link's text.
fn shows_a_file(view: &LinkView) -> bool {
    view.program.is_some() && Mode::of_route(&view.route).desk() == Desk::Files
}

/// Opens what the address names, or else the example, and then tracks the state.
#[hook]
pub fn use_location(app: &App) {
    let history = use_memo((), |()| History::default());
    history.track(app);
    let app = app.clone();
    use_effect_with((), move |()| {
        match fragment() {
            text if text.trim_start_matches('#').is_empty() || text == "#embed=1" => {
                open_first(&app, None)
            }
            text => spawn_local(follow(app.clone(), text, Arrival::First)),
        }
        let on_travel = {
            let app = app.clone();
            move |_: &Event| match (history.travel(), fragment()) {
                (Some(visit), _) => app.dispatch(Action::Revisit(visit)),
                (None, text) if text.len() > 1 => {
                    spawn_local(follow(app.clone(), text, Arrival::Navigated))
                }
                (None, _) => history.resume(),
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
