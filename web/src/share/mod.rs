//! Permalinks and exports.

mod dialog;
mod export;
mod offline;

use unwind_protocol::share::{Extent, MakeLink, Route};
use yew::prelude::*;

pub use dialog::ShareButton;
pub use export::ExportMenu;
pub use offline::use_offline_copy;

use crate::state::{Desk, Mode, State, Workspace};
use crate::ui::browser::window;

/// Asks for a link to what is on screen.
pub fn link_request(state: &State, extent: Extent) -> MakeLink {
    let desk = state.mode.desk();
    let route = Route {
        view: (state.mode != Mode::Explore).then(|| state.mode.key().to_owned()),
        lesson: state.lesson.clone().filter(|_| desk == Desk::Lessons),
        compare: state.layout.compare,
        embed: state.embed,
        ..Route::default()
    };
    let keys: &[&str] = match desk {
        Desk::Playground => &["target", "source"],
        Desk::Designer => &["design"],
        Desk::Files | Desk::Lessons => &[],
    };
    let texts = state.texts.iter().filter(|(key, _)| keys.contains(&key.as_str()));
    // A lesson's step sets its own file, row and stack.
    let workspace = Some(state.workspace()).filter(|_| desk != Desk::Lessons);
    let setting = workspace.map(Workspace::stack_setting).unwrap_or_default();
    MakeLink {
        setting,
        selection: workspace.and_then(|workspace| workspace.selection),
        route,
        texts: texts.map(|(key, text)| (key.clone(), text.clone())).collect(),
        extent,
    }
}

/// The way out of an iframe, to the same row in the whole app.
#[component]
pub fn EmbedFooter() -> Html {
    let link = use_node_ref();
    // The address changes without a render, so it is read when the link is about to be used.
    let refresh = {
        let link = link.clone();
        move || {
            if let Some(link) = link.cast::<web_sys::Element>() {
                link.set_attribute("href", &whole_app_url()).ok();
            }
        }
    };
    let (on_pointer, on_focus) = (refresh.clone(), refresh);
    html! {
        <footer class="embed-footer">
            <a
                ref={link}
                href={whole_app_url()}
                target="_blank"
                rel="noopener"
                onpointerdown={move |_| on_pointer()}
                onfocus={move |_| on_focus()}
            >{ "Open in Unwind Explorer" }</a>
        </footer>
    }
}

fn whole_app_url() -> String {
    let url = window().location().href().unwrap_or_default();
    url.replace("&embed=1", "").replace("?embed=1", "").replace("#embed=1&", "#")
}
