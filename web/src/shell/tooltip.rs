//! Explains whatever the pointer or the keyboard is on.
//!
//! An element asks for it with `data-term`, a key of the glossary, or `data-tip`, its own words.

use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use unwind_protocol::explore::Term;
use unwind_protocol::printable;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::glossary::explanation;
use crate::browser::dom::{document, set_css};

const ID: &str = "tooltip";
const MARGIN: i32 = 6;
const EVENTS: [&str; 6] = ["mouseover", "focusin", "focusout", "keydown", "wheel", "mouseup"];

#[derive(Properties, PartialEq)]
pub struct TooltipProps {
    pub terms: Rc<Vec<Term>>,
}

#[component]
pub fn Tooltip(props: &TooltipProps) -> Html {
    let anchor = use_state_eq(|| None::<Element>);
    let setter = anchor.setter();
    use_effect_with((), move |()| {
        let listeners = EVENTS.map(|name| {
            let (anchor, options) = (setter.clone(), EventListenerOptions::run_in_capture_phase());
            EventListener::new_with_options(&document(), name, options, move |event| {
                anchor.set(anchor_after(event));
            })
        });
        move || drop(listeners)
    });
    let node = use_node_ref();
    use_effect_with(((*anchor).clone(), node.clone()), |(anchor, node)| {
        let anchor = anchor.clone();
        if let Some(anchor) = &anchor {
            place(node, anchor);
            anchor.set_attribute("aria-describedby", ID).ok();
        }
        move || drop(anchor.map(|anchor| anchor.remove_attribute("aria-describedby")))
    });

    let Some(anchor) = &*anchor else { return Html::default() };
    let key = anchor.get_attribute("data-term");
    let term = key.and_then(|key| props.terms.iter().find(|term| term.keys.contains(&key)));
    let tip = anchor.get_attribute("data-tip").filter(|tip| !tip.is_empty());
    html! {
        if term.is_some() || tip.is_some() {
            <div ref={node} id={ID} class="tooltip" role="tooltip">
                if let Some(tip) = tip {
                    <p>{ printable(&tip).into_owned() }</p>
                }
                if let Some(term) = term {
                    <p><strong>{ term.title.clone() }</strong>{ " " }{ explanation(term) }</p>
                }
            </div>
        }
    }
}

fn anchor_after(event: &Event) -> Option<Element> {
    let target: Element = event.target()?.dyn_into().ok()?;
    match event.type_().as_str() {
        "mouseover" | "focusin" => target.closest("[data-term], [data-tip]").ok()?,
        // A tap on a term is the only way to hover on a touch screen.
        "mouseup" => target.closest(".term").ok()?,
        _ => None,
    }
}

/// Puts the tooltip below its anchor, or above it if there is no room.
fn place(node: &NodeRef, anchor: &Element) {
    let (Some(tooltip), Some(page)) = (node.cast::<HtmlElement>(), document().document_element())
    else {
        return;
    };
    let bounds = anchor.get_bounding_client_rect();
    let left = (bounds.left() as i32).min(page.client_width() - tooltip.offset_width() - MARGIN);
    let below = bounds.bottom() as i32 + MARGIN;
    let fits = below + tooltip.offset_height() < page.client_height();
    let top = if fits { below } else { bounds.top() as i32 - MARGIN - tooltip.offset_height() };
    set_css(node, "translate", &format!("{}px {top}px", left.max(MARGIN)));
}
