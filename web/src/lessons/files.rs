//! Fetches a lesson's text and a step's program and stack, each when it is first wanted.

use std::cell::Cell;
use std::rc::Rc;

use unwind_protocol::Format;
use unwind_protocol::message::Problem;
use wasm_bindgen_futures::JsFuture;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::document::{Document, Step};
use crate::state::{App, Desk, Goal, Opening};
use crate::ui::browser::fetch;

/// `None` while it is on its way.
pub type Loading<T> = Option<Result<T, Problem>>;

/// The lesson of this name. The empty name gives the list of lessons.
#[hook]
pub fn use_document(name: Option<&str>) -> Loading<Rc<Document>> {
    let loaded = use_state(|| None::<(String, Result<Rc<Document>, Problem>)>);
    let setter = loaded.setter();
    use_effect_with(name.map(str::to_owned), |name| {
        let name = name.clone();
        unless_dropped(move |is_wanted| async move {
            let Some(name) = name else { return };
            let document = fetch_document(&name).await;
            if is_wanted.get() {
                setter.set(Some((name, document)));
            }
        })
    });
    let (loaded_name, document) = loaded.as_ref()?;
    (name == Some(loaded_name)).then(|| document.clone())
}

async fn fetch_document(name: &str) -> Result<Rc<Document>, Problem> {
    let path = format!("lessons/{}.md", if name.is_empty() { "index" } else { name });
    let text = JsFuture::from(fetch(&path).await?.text()).await.ok();
    let document = text.and_then(|text| Document::parse(name, &text.as_string()?));
    document.map(Rc::new).ok_or_else(|| Problem::error(format!("{path} is not a lesson.")))
}

/// Opens a step in the lessons' workspace, and again for each new `round`.
#[hook]
pub fn use_opened(app: &App, step: &Rc<Step>, round: u32) -> Loading<()> {
    let opened = use_state(|| None::<((Rc<Step>, u32), Result<(), Problem>)>);
    let (app, setter, wanted) = (app.clone(), opened.setter(), (step.clone(), round));
    use_effect_with(wanted.clone(), |wanted| {
        let wanted = wanted.clone();
        unless_dropped(move |is_wanted| async move {
            let files = fetch_files(&wanted.0).await;
            if is_wanted.get() {
                let result = files.map(|files| app.open(files, opening(&wanted.0)));
                setter.set(Some((wanted, result)));
            }
        })
    });
    opened.as_ref().filter(|(which, _)| *which == wanted).map(|(_, result)| result.clone())
}

/// The paths of a step's files under `lessons/`, as folder and name.
pub fn files_of(step: &Step) -> Vec<(&'static str, String)> {
    let mut files = vec![("programs", step.field("program").unwrap_or_default().to_owned())];
    if step.field("example").is_none() {
        files.push(("stacks", format!("{}.json", step.slug)));
    }
    files
}

async fn fetch_files(step: &Step) -> Result<Vec<(String, web_sys::Blob)>, Problem> {
    let mut files = Vec::new();
    for (folder, name) in files_of(step) {
        let blob = fetch(&format!("lessons/{folder}/{name}")).await?;
        files.push((name, blob));
    }
    Ok(files)
}

fn opening(step: &Step) -> Opening {
    let place = step.field("show").or(step.field("stop"));
    Opening {
        desk: Desk::Lessons,
        replace: true,
        quietly: true,
        goal: place.map(|place| Goal::Named(place.to_owned())),
        format: step.field("format").and_then(Format::from_key).or(Some(Format::EhFrame)),
        ..Opening::default()
    }
}

/// Starts an effect's task. Its flag goes down when the effect is cleaned up.
pub fn unless_dropped<F, T>(task: T) -> impl FnOnce() + use<F, T>
where
    T: FnOnce(Rc<Cell<bool>>) -> F,
    F: Future<Output = ()> + 'static,
{
    let is_wanted = Rc::new(Cell::new(true));
    spawn_local(task(is_wanted.clone()));
    move || is_wanted.set(false)
}
