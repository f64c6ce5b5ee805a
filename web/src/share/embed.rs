//! The compact view for an iframe.

use yew::prelude::*;

use crate::browser::dom::window;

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
