//! The frames of the walk, a page at a time, and why the walk ended.

use std::rc::Rc;

use unwind_protocol::stack::{Focus, FrameView, StackView, StopView};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::field::typed;
use super::shown;
use super::source::{FileButton, add_files};
use crate::state::use_app;
use crate::ui::{Ink, shortened, use_ink};

/// A longer list scrolls, so that the end of the walk stays in sight.
const SHORT_LIST: usize = 8;

#[derive(Properties, PartialEq)]
pub struct FrameListProps {
    pub view: Rc<StackView>,
    pub on_select: Callback<usize>,
}

#[component]
pub fn FrameList(props: &FrameListProps) -> Html {
    let (app, ink) = (use_app(), use_ink());
    let (view, list) = (&props.view, use_node_ref());
    let is_long = view.frames.len() > SHORT_LIST;
    use_effect_with((list.clone(), view.selected), |(list, _)| {
        list.cast::<Element>().and_then(|list| reveal_selected(&list));
    });
    html! {
        <>
            if view.frame_count > Focus::PAGE {
                { pager(view, &props.on_select) }
            }
            if !view.frames.is_empty() {
                <ol class={classes!("stack-frames", is_long.then_some("long"))} ref={list} aria-label="Frames">
                    { for view.frames.iter().map(|frame| card(frame, props, &ink)) }
                </ol>
            }
            <div class={classes!("stack-stop", (!view.stop.is_complete()).then_some("early"))}
                role="status" data-testid="stop" data-reason={view.stop.reason.clone()}>
                { stop(&view.stop, &ink) }
                if view.stop.reason == "missing-module" {
                    <FileButton label="add files" is_multiple=true on_files={add_files(&app)} />
                }
            </div>
        </>
    }
}

fn reveal_selected(list: &Element) -> Option<()> {
    let card: HtmlElement = list.query_selector(".selected").ok()??.dyn_into().ok()?;
    let distance = card.offset_top() - list.scroll_top();
    let is_in_sight = (0..list.client_height() - card.offset_height()).contains(&distance);
    (!is_in_sight).then(|| list.set_scroll_top(card.offset_top() - card.offset_height()))
}

fn card(frame: &FrameView, props: &FrameListProps, ink: &Ink) -> Html {
    let number = frame.number;
    let is_selected = number == props.view.selected;
    let (location, title) = shortened(&frame.location);
    let (name, offset) = location.split_at(location.rfind("+0x").unwrap_or(location.len()));
    html! {
        <li key={number} class={classes!("stack-frame", is_selected.then_some("selected"))}
            data-testid="frame" data-pc={format!("{:#x}", frame.pc)}>
            <button type="button" aria-current={is_selected.then_some("true")}
                title={format!("{:#x}", frame.pc)} onclick={props.on_select.reform(move |_| number)}>
                <span class="code" {title}>
                    { format!("#{number} {name}") }<span class="unbroken">{ offset }</span>
                </span>
                <span class="stack-basis">{ " " }{ shown(&frame.basis) }</span>
            </button>
            // Lists of their own, so that the button keeps the focus as lines come and go.
            for line in &frame.details {
                <p>{ ink.draw(line) }</p>
            }
            for note in &frame.notes {
                <p class="stack-note">{ ink.draw(note) }</p>
            }
        </li>
    }
}

fn stop(stop: &StopView, ink: &Ink) -> Html {
    html! {
        <>
            <p>{ "The walk ends: " }{ ink.draw(&stop.message) }{ "." }</p>
            <p class="dim">{ ink.draw(&stop.advice) }</p>
        </>
    }
}

fn pager(view: &StackView, on_select: &Callback<usize>) -> Html {
    let (first, last) = (view.selected - view.selected % Focus::PAGE, view.frame_count - 1);
    let button = |label: &'static str, frame: Option<usize>| {
        let onclick = on_select.reform(move |_| frame.unwrap_or_default());
        html! { <button type="button" class="link" disabled={frame.is_none()} {onclick}>{ label }</button> }
    };
    let onchange = super::sometimes(on_select, |event: Event| typed(&event).trim().parse().ok());
    html! {
        <div class="stack-pager" role="group" aria-label="Pages of frames">
            <label>
                { "Frame " }
                <input type="number" min="0" max={last.to_string()} value={view.selected.to_string()} {onchange} />
                { format!(" of {}", view.frame_count) }
            </label>
            <div class="stack-links">
                { button("inner", first.checked_sub(Focus::PAGE)) }
                { button("outer", Some(first + Focus::PAGE).filter(|&next| next <= last)) }
                { button("last", Some(last)) }
            </div>
        </div>
    }
}
