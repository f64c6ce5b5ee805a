//! The compact view for an iframe.

use yew::prelude::*;

use crate::app::{on, use_app};
use crate::browser::dom::window;
use crate::state::intent::Intent;
use crate::state::mode::Panes;

/// The way out of an iframe, to the same row in the whole app.
#[component]
pub fn EmbedFooter() -> Html {
    let (app, link) = (use_app(), use_node_ref());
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
    let pane = |panes: Panes| {
        let onclick = on(move |_| Intent::SetPanes(panes));
        html! { <button type="button" aria-pressed={(app.panes == panes).to_string()} {onclick}>{ panes.key() }</button> }
    };
    html! {
        <footer class="embed-footer">
            if app.workspace().has_stack() {
                <div class="segmented" role="group" aria-label="Show">{ for Panes::ALL.map(pane) }</div>
            }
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
