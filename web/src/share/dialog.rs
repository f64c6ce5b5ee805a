//! The Share button and its dialog.

use unwind_protocol::explore::grouped;
use unwind_protocol::message::Problem;
use unwind_protocol::printable;
use unwind_protocol::share::{Extent, MadeLink, PUBLIC_BASE, SAFE_LENGTH, is_loopback, url};
use web_sys::{HtmlDialogElement, HtmlTextAreaElement};
use yew::prelude::*;

use crate::app::use_app;
use crate::browser::dom::{is_checked, window};
use crate::browser::files::{blob, download};
use crate::state::mode::Desk;
use crate::ui::{ProblemNote, use_copier};
use crate::worker::use_query;

const LINK_FILE: &str = "unwind-explorer-link.txt";
const LOOPBACK: &str = "This link points at your own machine (loopback), which others cannot reach. \
    They can still paste it into any copy of Unwind Explorer, or give it to unwindx.";

#[component]
pub fn ShareButton() -> Html {
    let app = use_app();
    let is_open = use_state_eq(|| false);
    let has_row = app.workspace().selection.is_some() && app.mode.desk() != Desk::Lessons;
    let (open, close) = (is_open.setter(), is_open.setter());
    html! {
        <>
            <button type="button" class="button primary" data-testid="share" onclick={move |_| open.set(true)}>
                { if has_row { "Share this row" } else { "Share" } }
            </button>
            if *is_open {
                <ShareDialog {has_row} on_close={move |()| close.set(false)} />
            }
        </>
    }
}

#[derive(Properties, PartialEq)]
struct DialogProps {
    has_row: bool,
    on_close: Callback<()>,
}

#[component]
fn ShareDialog(props: &DialogProps) -> Html {
    let app = use_app();
    let dialog = use_node_ref();
    use_effect_with(dialog.clone(), |dialog| {
        dialog.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal());
    });
    let (code, stack, embed) =
        (use_state_eq(|| true), use_state_eq(|| true), use_state_eq(|| false));
    let lines = use_state_eq(|| false);
    let has_lines = app.workspace().program.as_ref().is_some_and(|program| program.has_lines);
    let mut request =
        app.linked().request(Extent { code: *code, stack: *stack, lines: *lines, as_typed: false });
    request.route.embed = *embed;
    let answer = use_query(Some(request));
    let close = {
        let dialog = dialog.clone();
        move |_| dialog.cast::<HtmlDialogElement>().iter().for_each(HtmlDialogElement::close)
    };
    let is_file = app.mode.desk() == Desk::Files;
    html! {
        <dialog ref={dialog} class="share" aria-labelledby="share-title" onclose={props.on_close.reform(|_| ())}>
            <header>
                <h2 id="share-title">{ "Share a link" }</h2>
                <button type="button" class="close" aria-label="Close" onclick={close}>{ "×" }</button>
            </header>
            <p class="dim">{ "Whoever opens it needs no file. Everything is in the link itself, and no server sees it." }</p>
            <div class="share-options">
                if props.has_row && is_file {
                    { option("Include the machine code", "share-code", &code) }
                }
                if props.has_row && is_file && has_lines {
                    { option("Include the source lines", "share-lines", &lines) }
                }
                if app.workspace().has_stack() && app.mode.desk() != Desk::Lessons {
                    { option("Include the stack", "share-stack", &stack) }
                }
                { option("Compact view, for an iframe", "share-embed", &embed) }
            </div>
            if let Some(problem) = answer.problem.clone() {
                <ProblemNote {problem} />
            } else if let Some(made) = answer.value.clone() {
                <LinkBox made={MadeLink::clone(&made)} is_current={answer.fresh} />
            }
        </dialog>
    }
}

fn option(label: &'static str, id: &'static str, is_on: &UseStateHandle<bool>) -> Html {
    let setter = is_on.setter();
    let onchange = move |event: Event| setter.set(is_checked(&event));
    html! { <label><input type="checkbox" data-testid={id} checked={**is_on} {onchange} />{ label }</label> }
}

#[derive(Properties, PartialEq)]
struct LinkBoxProps {
    made: MadeLink,
    /// False while the link for the latest choices is being made.
    is_current: bool,
}

/// Where links lead: the site's public address, or else this page without its query.
fn base() -> String {
    let location = window().location();
    let here = || location.origin().unwrap_or_default() + &location.pathname().unwrap_or_default();
    PUBLIC_BASE.map_or_else(here, str::to_owned)
}

#[component]
fn LinkBox(LinkBoxProps { made, is_current }: &LinkBoxProps) -> Html {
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
