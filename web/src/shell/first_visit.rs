//! What is open when the page starts.

use web_sys::{Url, UrlSearchParams};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::state::{Action, App, Desk, Goal, Opening};
use crate::ui::browser::{blob, fetch, window};

const EXAMPLE: &[u8] = include_bytes!("../../example/reader.elf");
const EXAMPLE_NAME: &str = "reader.elf";
const EXAMPLE_PLACE: &str = "copy_block+0x1b";
/// Where `unwindx open` serves its file. The query names the file, but never a URL.
const SERVED_FILE: &str = "opened-file";

/// Opens the file that `unwindx open` serves, or else the example, unless a link is being opened.
pub fn open_first(app: &App, has_link: bool) {
    let location = window().location();
    let query = UrlSearchParams::new_with_str(&location.search().unwrap_or_default());
    let parameter = |name| query.as_ref().ok()?.get(name);
    let Some(name) = parameter("open") else {
        if !has_link {
            open_example(app, Some(EXAMPLE_PLACE));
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
    app.open([(EXAMPLE_NAME.to_owned(), blob(EXAMPLE))], how);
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
            open_example(&app, Some(EXAMPLE_PLACE));
        } else if link.view.build_id.as_ref().is_some_and(is_examples) {
            open_example(&app, None);
        }
    });
}
