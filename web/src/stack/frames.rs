//! The frames of the walk, a page at a time, and why the walk ended.

use std::cell::RefCell;
use std::rc::Rc;

use unwind_protocol::brief;
use unwind_protocol::stack::{Focus, FrameView, StackView, StopView};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::app::{FileButton, Wanted, on, send};
use crate::browser::dom::value_of;
use crate::state::intent::Intent;
use crate::state::picks::Pick;
use crate::ui::{Ink, shortened, shown, use_ink};

/// A longer list scrolls, so that the end of the walk stays in sight.
const SHORT_LIST: usize = 8;

#[derive(Properties, PartialEq)]
pub struct FrameListProps {
    pub view: Rc<StackView>,
}

#[component]
pub fn FrameList(props: &FrameListProps) -> Html {
    let ink = use_ink();
    let (view, list) = (&props.view, use_node_ref());
    let is_long = view.frames.len() > SHORT_LIST;
    use_effect_with((list.clone(), view.selected), |(list, _)| {
        list.cast::<Element>().and_then(|list| reveal_selected(&list));
    });
    html! {
        <>
            if view.frame_count > Focus::PAGE {
                <Pager view={view.clone()} />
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
                    <div class="stack-links">
                        <FileButton label="add files" />
                        <FileButton label="search a folder" wanted={Wanted::Folder} />
                    </div>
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
                title={format!("{:#x}", frame.pc)} onclick={on(move |_| Intent::Pick(Pick::Frame(number)))}>
                <span class="code" {title}>
                    { format!("#{number} {name}") }<span class="unbroken">{ offset }</span>
                </span>
                <span class="stack-basis">{ " " }{ shown(&frame.basis) }</span>
            </button>
            // Lists of their own, so that the button keeps the focus as lines come and go.
            for place in source_lines(frame) {
                <p class="stack-source" data-testid="frame-source" title={shown(&place)}>{ shown(&brief(&place)) }</p>
            }
            for line in &frame.details {
                <p>{ ink.draw(line) }</p>
            }
            for note in &frame.notes {
                <p class="stack-note">{ ink.draw(note) }</p>
            }
        </li>
    }
}

/// The frame's own line, and then each call inlined there, from the outermost in.
fn source_lines(frame: &FrameView) -> impl Iterator<Item = String> {
    let calls = frame.inlined.iter().rev().map(|call| format!("↳ {call}, inlined"));
    frame.source.clone().into_iter().chain(calls)
}

fn stop(stop: &StopView, ink: &Ink) -> Html {
    html! {
        <>
            <p>{ "The walk ends: " }{ ink.draw(&stop.message) }{ "." }</p>
            <p class="dim">{ ink.draw(&stop.advice) }</p>
        </>
    }
}

#[component]
fn Pager(FrameListProps { view }: &FrameListProps) -> Html {
    let (first, last) = (view.selected - view.selected % Focus::PAGE, view.frame_count - 1);
    let button = |label: &'static str, frame: Option<usize>| {
        let onclick = on(move |_| Intent::Pick(Pick::Frame(frame.unwrap_or_default())));
        html! { <button type="button" class="link" disabled={frame.is_none()} {onclick}>{ label }</button> }
    };

    // What is being typed outlasts a redraw, and stays until the walk has come to that frame.
    let typed = use_memo(view.selected, |_| RefCell::new(None::<String>));
    let value = typed.borrow().clone().unwrap_or_else(|| view.selected.to_string());
    let oninput = move |event: InputEvent| drop(typed.replace(Some(value_of(&event))));
    let onchange = move |event: Event| {
        if let Ok(frame) = value_of(&event).trim().parse::<usize>() {
            send(Intent::Pick(Pick::Frame(frame.min(last))));
        }
    };
    html! {
        <div class="stack-pager" role="group" aria-label="Pages of frames">
            <label>
                { "Frame " }
                <input type="number" min="0" max={last.to_string()} {value} {oninput} {onchange} />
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
