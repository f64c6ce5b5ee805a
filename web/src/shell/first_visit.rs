//! What is open when the page starts.

use js_sys::{Reflect, Uint8Array};
use unwind_protocol::example::{self, Recording};
use wasm_bindgen::JsCast;
use web_sys::{Url, UrlSearchParams};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::state::{Action, App, Desk, Goal, Opening};
use crate::ui::browser::{blob, fetch, window};
use crate::worker;

const EXAMPLE: &[u8] = include_bytes!("../../example/reader.elf");
/// Where `unwindx open` serves its file. The query names the file, but never a URL.
const SERVED_FILE: &str = "opened-file";

/// Opens the file that `unwindx open` serves, or else the example, unless a link is being opened.
pub fn open_first(app: &App, has_link: bool) {
    let location = window().location();
    let query = UrlSearchParams::new_with_str(&location.search().unwrap_or_default());
    let parameter = |name| query.as_ref().ok()?.get(name);
    let served = parameter("open");
    let shows_example = served.is_none() && !has_link;
    worker::begin(shows_example.then(recording).flatten().unwrap_or_default());
    let Some(name) = served else {
        if shows_example {
            open_example(app, Some(example::PLACE));
        }
        return;
    };
    let goal = parameter("at").filter(|_| !has_link).map(Goal::Named);
    let url =
        Url::new_with_base(SERVED_FILE, &location.href().unwrap_or_default()).map(|url| url.href());
    let app = app.clone();
    spawn_local(async move {
        match fetch(&url.unwrap_or_default()).await {
            Ok(file) => {
                app.open([(name, file)], Opening { quietly: true, goal, ..Opening::default() })
            }
            Err(problem) => app.dispatch(Action::Notify(problem)),
        }
    });
}

/// What `boot.js` has fetched. Without it, the worker answers everything.
fn recording() -> Option<Recording> {
    let bytes: Uint8Array =
        Reflect::get(&window(), &"firstAnswers".into()).ok()?.dyn_into().ok()?;
    postcard::from_bytes(&bytes.to_vec()).ok()
}

/// With no place, the example takes over from the link that is open.
fn open_example(app: &App, place: Option<&str>) {
    let goal = place.map(|place| Goal::Named(place.to_owned()));
    let how = Opening {
        bundled: true,
        quietly: true,
        replace: goal.is_some(),
        goal,
        ..Opening::default()
    };
    app.open([(example::NAME.to_owned(), blob(EXAMPLE))], how);
}

/// Brings the example back when all that is open is a link into it, or a link to another view.
#[hook]
pub fn use_example_beside_links(app: &App) {
    let files = app.workspace_at(Desk::Files);
    let lone_link = match (&files.catalog.files[..], &files.catalog.links[..]) {
        ([_], [link]) if !files.is_busy() => Some(link.clone()),
        _ => None,
    };
    let app = app.clone();
    use_effect_with(lone_link.as_ref().map(|link| link.file), move |_| {
        let Some(link) = lone_link else { return };
        let is_examples =
            |id: &Vec<u8>| id.len() >= 8 && EXAMPLE.windows(id.len()).any(|bytes| bytes == id);
        if link.shown.is_none() {
            open_example(&app, Some(example::PLACE));
        } else if link.view.build_id.as_ref().is_some_and(is_examples) {
            open_example(&app, None);
        }
    });
}
