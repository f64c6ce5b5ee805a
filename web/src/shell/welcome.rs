//! What a first visit is told, above the example.

use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use crate::app::{FILE_INPUT, on, use_app};
use crate::browser::dom::document;
use crate::state::course::GALLERY;
use crate::state::intent::Intent;
use crate::state::mode::Mode;
use crate::state::picks::Pick;

const FIRST_LESSON: &str = "call";
const WHAT_THIS_IS: &str = "See how a debugger, a profiler or an exception finds its way up the stack, \
    and why it sometimes gets lost.";

fn element(selector: &str) -> Option<HtmlElement> {
    document().query_selector(selector).ok()??.dyn_into().ok()
}

#[component]
pub fn Welcome() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let has_own_file = !workspace.catalog.files.is_empty() || workspace.arriving().is_some();
    if !app.is_welcoming || app.embed || app.mode != Mode::Explore || has_own_file {
        return Html::default();
    }

    let choose_file =
        Callback::from(|_| _ = element(&format!("#{FILE_INPUT}")).map(|it| it.click()));
    let run = on(|_| {
        element("[data-testid=run-step]").map(|step| step.focus());
        Intent::RunExample
    });
    let way = |label: &'static str, onclick: Callback<MouseEvent>| {
        html! { <button type="button" class="button" {onclick}>{ label }</button> }
    };
    html! {
        <section class="welcome" aria-label="Welcome" data-testid="welcome">
            <p>{ WHAT_THIS_IS }</p>
            <div>
                { way("Learn how unwinding works", on(|_| Intent::ShowLesson(Some(FIRST_LESSON.to_owned())))) }
                { way("Look into my file", choose_file) }
                { way("Explain my broken backtrace", on(|_| Intent::Pick(Pick::PasteBox(true)))) }
                <button type="button" class="button primary" onclick={run}>{ "Run this example" }</button>
                { way("More examples", on(|_| Intent::ShowLesson(Some(GALLERY.to_owned())))) }
            </div>
            <button type="button" class="close" aria-label="Hide the introduction" onclick={on(|_| Intent::CloseWelcome)}>{ "×" }</button>
        </section>
    }
}
