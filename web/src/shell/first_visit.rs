//! What is open when the page starts.

use web_sys::{Blob, Url, UrlSearchParams};
use yew::platform::spawn_local;

use crate::state::{Action, App, Goal, Opening};
use crate::ui::browser::{blob, fetch, window};

const EXAMPLE: &[u8] = include_bytes!("../../example/reader.elf");
const EXAMPLE_NAME: &str = "reader.elf";
const EXAMPLE_PLACE: &str = "copy_block+0x1b";
/// Where `unwindx open` serves its file. The query names the file, but never a URL.
const SERVED_FILE: &str = "opened-file";

/// Opens the file that `unwindx open` serves, or else the example.
///
/// `link` is a link as a file, and the name of its program. If the page has that program itself,
/// the two are opened together, so that a reload keeps the whole file.
pub fn open_first(app: &App, link: Option<((String, Blob), String)>) {
    let location = window().location();
    let query = UrlSearchParams::new_with_str(&location.search().unwrap_or_default());
    let parameter = |name| query.as_ref().ok()?.get(name);
    let served = parameter("open");
    let (link, linked_name) = link.unzip();
    let place = if served.is_some() { parameter("at") } else { Some(EXAMPLE_PLACE.to_owned()) };
    let how = Opening {
        quietly: true,
        goal: place.filter(|_| link.is_none()).map(Goal::Named),
        ..Opening::default()
    };
    let Some(name) = served else {
        let bundled = linked_name.is_none_or(|name| name == EXAMPLE_NAME);
        let example = bundled.then(|| (EXAMPLE_NAME.to_owned(), blob(EXAMPLE)));
        return app.open(example.into_iter().chain(link), Opening { bundled, ..how });
    };
    let url =
        Url::new_with_base(SERVED_FILE, &location.href().unwrap_or_default()).map(|url| url.href());
    let app = app.clone();
    spawn_local(async move {
        let file = fetch(&url.unwrap_or_default())
            .await
            .map_err(|problem| app.dispatch(Action::Notify(problem)));
        app.open(file.ok().map(|file| (name, file)).into_iter().chain(link), how);
    });
}
