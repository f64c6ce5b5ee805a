//! What is open when the page starts.

use web_sys::UrlSearchParams;
use yew::platform::spawn_local;

use crate::state::{Action, App, Goal, Opening};
use crate::ui::browser::{blob, fetch, window};

const EXAMPLE: &[u8] = include_bytes!("../../example/reader.elf");
const EXAMPLE_NAME: &str = "reader.elf";
const EXAMPLE_PLACE: &str = "copy_block+0x1b";
/// Where `unwindx open` serves its file. The query names the file, but never a URL.
const SERVED_FILE: &str = "opened-file";

/// Opens the file that `unwindx open` serves, or else the example.
pub fn open_first(app: &App, goal: Option<Goal>) {
    let query = UrlSearchParams::new_with_str(&window().location().search().unwrap_or_default());
    let parameter = |name| query.as_ref().ok()?.get(name);
    let Some(name) = parameter("open") else {
        let goal = goal.or_else(|| Some(Goal::Named(EXAMPLE_PLACE.to_owned())));
        let how = Opening { bundled: true, quietly: true, goal, ..Opening::default() };
        return app.open([(EXAMPLE_NAME.to_owned(), blob(EXAMPLE))], how);
    };
    let goal = goal.or_else(|| parameter("at").map(Goal::Named));
    let app = app.clone();
    spawn_local(async move {
        match fetch(SERVED_FILE).await {
            Ok(file) => {
                app.open([(name, file)], Opening { quietly: true, goal, ..Opening::default() });
            }
            Err(problem) => app.dispatch(Action::Notify(problem)),
        }
    });
}
