//! A link that has been made, and the ways to take it elsewhere.

use unwind_protocol::explore::grouped;
use unwind_protocol::message::Problem;
use unwind_protocol::printable;
use unwind_protocol::share::{MadeLink, PUBLIC_BASE, SAFE_LENGTH, is_loopback, url};
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use crate::browser::dom::window;
use crate::browser::files::{blob, download};
use crate::ui::{ProblemNote, use_copier};

const LINK_FILE: &str = "unwind-explorer-link.txt";
const LOOPBACK: &str = "This link points at your own machine (loopback), which others cannot reach. \
    They can still paste it into any copy of Unwind Explorer, or give it to unwindx.";

#[derive(Properties, PartialEq)]
pub struct LinkBoxProps {
    pub made: MadeLink,
    /// False while the link for the latest choices is being made.
    pub is_current: bool,
}

/// Where links lead: the site's public address, or else this page without its query.
fn base() -> String {
    let location = window().location();
    let here = || location.origin().unwrap_or_default() + &location.pathname().unwrap_or_default();
    PUBLIC_BASE.map_or_else(here, str::to_owned)
}

#[component]
pub fn LinkBox(LinkBoxProps { made, is_current }: &LinkBoxProps) -> Html {
    let link = url(&base(), &made.fragment);
    let (copy, status) = use_copier();
    let on_copy = {
        let link = link.clone();
        copy.reform(move |_| link.clone())
    };
    let on_save = {
        let text = format!("{link}\n");
        move |_| download(LINK_FILE, &blob(text.as_bytes()))
    };
    let is_long = link.len() > SAFE_LENGTH;
    let too_long = format!(
        "Some mail and chat programs cut a link at {} characters. Leave something out, or send it as \
         a file, which opens like any other.",
        grouped(SAFE_LENGTH as u64)
    );
    html! {
        <>
            <textarea
                class="share-link"
                aria-label="The link"
                data-testid="share-link"
                readonly=true
                rows="4"
                value={link.clone()}
                onfocus={|event: FocusEvent| event.target_unchecked_into::<HtmlTextAreaElement>().select()}
            />
            <div class="share-actions">
                <button type="button" class="button primary" disabled={!is_current} onclick={on_copy}>{ "Copy link" }</button>
                <button type="button" class="button" disabled={!is_current} onclick={on_save}>{ "Save as a file" }</button>
                { status }
                <span class="dim" data-testid="share-length">{ format!("{} characters", grouped(link.len() as u64)) }</span>
            </div>
            if is_long {
                <ProblemNote problem={Problem::warning(too_long)} />
            }
            if is_loopback(&link) {
                <ProblemNote problem={Problem::warning(LOOPBACK)} />
            }
            if !made.contents.is_empty() {
                <h3 class="panel-title">{ "It contains" }</h3>
                <ul data-testid="share-contents">
                    for item in &made.contents {
                        <li>{ printable(item).into_owned() }</li>
                    }
                </ul>
            }
        </>
    }
}
