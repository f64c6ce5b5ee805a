//! Tells the state how the page was loaded, and then of Back, Forward and pasting.

use std::collections::HashMap;
use std::rc::Rc;

use js_sys::{Math, Reflect, Uint8Array};
use unwind_protocol::example::Recording;
use unwind_protocol::message::Problem;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{
    ClipboardEvent, Event, HtmlTextAreaElement, InputEvent, InputEventInit, Url, UrlSearchParams,
};
use yew::TargetCast;
use yew::platform::spawn_local;

use super::store::send;
use crate::browser::dom::{is_in_text_box, listen, target_matches, window};
use crate::browser::files::fetch;
use crate::browser::storage::Store;
use crate::browser::{history, vault};
use crate::state::address::looks_like_link;
use crate::state::effect::{Contents, NamedFile};
use crate::state::intent::{Intent, Start};
use crate::state::keys::{self, TabRecord};
use crate::state::mode::Editor;
use crate::worker::client;

/// Where `unwindx open` serves its file. The query names the file, but never a URL.
const SERVED_FILE: &str = "opened-file";
const NOT_RECOVERED: &str =
    "The large text that was pasted before the reload is no longer in the browser's storage.";

pub async fn launch() {
    let (fragment, step) = (history::fragment(), history::first_step());
    let query = window().location().search().unwrap_or_default();
    let parameters = UrlSearchParams::new_with_str(&query).ok();
    let parameter = |name| parameters.as_ref()?.get(name);
    let (served, has_link) = (parameter("open"), looks_like_link(&fragment));

    let recording = if served.is_none() && !has_link { recording() } else { None };
    client::begin(recording.unwrap_or_default(), |problem| send(Intent::Notify(problem)));
    vault::prepare();

    let mut kept = preferences();
    let is_whole = step.is_none() || recover(&mut kept).await;
    // It is known before the link is read, so that the whole app does not flash by in an iframe.
    let is_embedded = [&fragment, &query]
        .iter()
        .any(|part| part.split(['#', '?', '&']).any(|it| it == "embed=1"));
    let (awaits_file, tab) = (served.is_some(), (Math::random() * 1e9) as u32);
    send(Intent::Start(Start { fragment, step, awaits_file, is_embedded, kept, tab }));

    if !is_whole {
        send(Intent::Notify(Problem::warning(NOT_RECOVERED)));
    }
    if let Some(name) = served {
        let others =
            parameters.iter().flat_map(|it| it.get_all("with")).filter_map(|it| it.as_string());
        spawn_local(open_served(
            [name].into_iter().chain(others).collect(),
            parameter("at").filter(|_| !has_link),
        ));
    }

    let travel = |_: &Event| send(Intent::Travel(history::step(), history::fragment()));
    listen(&window(), "popstate", travel).forget();
    listen(&window(), "paste", paste).forget();
    listen(&window(), "beforeinput", insert_at_once).forget();
}

/// What `boot.js` has fetched. Without it, the worker answers everything.
fn recording() -> Option<Recording> {
    let bytes: Uint8Array =
        Reflect::get(&window(), &"firstAnswers".into()).ok()?.dyn_into().ok()?;
    postcard::from_bytes(&bytes.to_vec()).ok()
}

fn preferences() -> HashMap<String, String> {
    let keys = Editor::ALL.map(keys::last_target).into_iter().chain([
        keys::SYNTAX,
        keys::SOURCE,
        keys::WELCOME,
    ]);
    keys.filter_map(|key| Some((key.to_owned(), Store::Local.get(key)?))).collect()
}

/// Adds what this tab kept before it was reloaded. Returns whether all of it is still there.
async fn recover(kept: &mut HashMap<String, String>) -> bool {
    let mut is_whole = true;
    for (key, text) in vault::kept_in_tab(TabRecord::PREFIX).await {
        is_whole &= text.is_some();
        kept.extend(text.map(|text| (key, text)));
    }
    kept.extend(Store::Session.entries(keys::UNSAVED));
    is_whole
}

async fn open_served(names: Vec<String>, place: Option<String>) {
    let (page, mut files) = (window().location().href().unwrap_or_default(), Vec::new());
    for (number, name) in names.into_iter().enumerate() {
        let path =
            if number == 0 { SERVED_FILE.to_owned() } else { format!("{SERVED_FILE}-{number}") };
        let url = Url::new_with_base(&path, &page).map(|url| url.href()).unwrap_or_default();
        match fetch(&url, None).await {
            Ok(file) => files.push(NamedFile { name, contents: Contents::Handle(Rc::new(file)) }),
            Err(problem) => send(Intent::Notify(problem)),
        }
    }
    send(Intent::OpenServed(files, place));
}

/// Chromium inserts a paste line by line, and takes a minute over a megabyte.
const LONG_PASTE: usize = 64 << 10;

/// A link opens wherever it is pasted, except into source. Other text opens outside the boxes.
fn paste(event: &ClipboardEvent) {
    let Some(text) = event.clipboard_data().and_then(|data| data.get_data("text").ok()) else {
        return;
    };
    let is_link = looks_like_link(&text) && !target_matches(event, ".editor > textarea");
    if is_link || !is_in_text_box(event) {
        event.prevent_default();
        send(Intent::Paste(text));
    } else if text.len() > LONG_PASTE
        && let Some(area) =
            event.target_dyn_into::<HtmlTextAreaElement>().filter(|it| !it.read_only())
    {
        event.prevent_default();
        insert(&area, &text).ok();
    }
}

/// Text that comes in bulk but is not pasted would raise an event for each of its lines.
fn insert_at_once(event: &InputEvent) {
    const MANY_LINES: usize = 100;
    let is_typed = event.input_type() == "insertText";
    let text = event.data().filter(|text| is_typed && text.lines().nth(MANY_LINES).is_some());
    if let Some((area, text)) = event.target_dyn_into::<HtmlTextAreaElement>().zip(text)
        && area.matches(".editor > textarea") == Ok(true)
    {
        event.prevent_default();
        insert(&area, &text).ok();
    }
}

fn insert(area: &HtmlTextAreaElement, text: &str) -> Result<bool, JsValue> {
    let (start, end) = (area.selection_start()?.unwrap_or(0), area.selection_end()?.unwrap_or(0));
    area.set_range_text_with_start_and_end_and_mode(text, start, end, "end")?;
    let init = InputEventInit::new();
    init.set_bubbles(true);
    area.dispatch_event(&InputEvent::new_with_event_init_dict("input", &init)?.into())
}
