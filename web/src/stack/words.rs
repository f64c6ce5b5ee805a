//! The words of the stack, highest address first, each labelled with what it holds.
//!
//! The document has them in the opposite order and the stylesheet turns the list over, so the
//! keyboard starts at the stack pointer and the list grows upwards without moving.

use std::rc::Rc;

use unwind_protocol::stack::{Home, SlotRole, StackLine, StackView, WordView};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use super::field::{FieldBox, padded};
use crate::app::{on, use_app};
use crate::state::field::Field;
use crate::state::intent::Intent;
use crate::state::picks::Pick;
use crate::ui::{shown, use_ink};

#[derive(Properties, PartialEq)]
pub struct WordListProps {
    pub view: Rc<StackView>,
    /// The address that the step on show reads, or of the variable that was clicked.
    pub lit: Option<u64>,
    /// Keeps the stack pointer in sight, even if the return address then is not.
    pub from_bottom: bool,
}

#[component]
pub fn WordList(props: &WordListProps) -> Html {
    let list = use_node_ref();
    let app = use_app();
    let named = app.editor().map(|editor| app.bench(editor).with_slot_names(&props.view));
    let view = named.as_ref().unwrap_or(&props.view);
    let selected_pc = view.frames.iter().find(|frame| frame.number == view.selected).map(|f| f.pc);
    let is_listed = |line: &StackLine| matches!(line, StackLine::Word(word) if is_lit(word, props));
    let lit = props.lit.filter(|_| view.lines.iter().any(is_listed));
    let from_bottom = props.from_bottom;
    use_effect_with((list.clone(), view.selected, selected_pc, lit), move |(list, ..)| {
        list.cast::<Element>().and_then(|list| scroll_to_selected(&list, from_bottom));
    });
    let lines = view.lines.iter().enumerate().rev().map(|(index, line)| match line {
        StackLine::Word(word) => html! {
            <WordLine key={word.address} word={word.clone()} size={view.word_size}
                band={band(word.frame, view)} is_lit={is_lit(word, props)} />
        },
        StackLine::Gap { label, reveal, frame } => {
            let reveal = *reveal;
            // A gap opens from below, so the word above it is what keeps the focus on its button.
            let key = match index.checked_sub(1).map(|above| &view.lines[above]) {
                Some(StackLine::Word(above)) if index + 1 < view.lines.len() => format!("below {}", above.address),
                _ => label.clone(),
            };
            html! {
                <li {key} class={classes!("stack-gap", band(*frame, view))}>
                    <span class="stack-address" aria-hidden="true">{ "⋮" }</span>
                    <button type="button" class="link" onclick={on(move |_| Intent::Pick(Pick::Reveal(reveal)))}>
                        { shown(label) }
                    </button>
                </li>
            }
        }
    });
    let class = classes!("stack-words", (view.word_size == 4).then_some("narrow"));
    html! { <ol {class} ref={list} aria-label="Stack words">{ for lines }</ol> }
}

/// Tells the selected frame's words from its neighbours', and those from each other.
fn band(frame: Option<usize>, view: &StackView) -> Option<&'static str> {
    Some(match frame? {
        frame if frame == view.selected => "in-selected",
        frame if frame % 2 == 0 => "in-even",
        _ => "in-odd",
    })
}

fn is_lit(word: &WordView, props: &WordListProps) -> bool {
    props.lit.is_some_and(|lit| lit.wrapping_sub(word.address) < props.view.word_size.into())
}

#[derive(Properties, PartialEq)]
struct WordLineProps {
    word: WordView,
    size: u8,
    band: Option<&'static str>,
    is_lit: bool,
}

/// A component of its own, as a move of the PC changes few of the words.
#[component]
fn WordLine(props: &WordLineProps) -> Html {
    let (ink, word) = (use_ink(), &props.word);
    let (address, size) = (word.address, props.size);
    let hue = word.role.map(|role| match role {
        SlotRole::ReturnAddress => "hue-ra",
        SlotRole::Cfa => "hue-cfa",
        SlotRole::Saved(register) | SlotRole::Operand(register) => ink.register_class(register),
    });

    let class = classes!(
        props.band,
        props.is_lit.then_some("lit"),
        word.is_key.then_some("key"),
        word.is_changed.then_some("changed")
    );
    let full = format!("{address:#x}");
    html! {
        <li {class}>
            <span class="stack-pointers">{ ink.draw_without_tab_stops(&word.pointers) }</span>
            <span class="stack-address" title={full.clone()}>{ format!("…{:04x}", address & 0xffff) }</span>
            <FieldBox
                field={Field::At(Home::Word(address))}
                text={padded(word.value, size)}
                {size}
                label={format!("Word at {full} {}", shown(&word.label))}
                class={classes!(hue, word.is_edited.then_some("edited"))}
                is_stack_word=true
            />
            <span class={classes!("stack-label", hue)} title={shown(&word.label)}>
                { shown(&word.label) }
            </span>
        </li>
    }
}

/// Shows the selected frame from its stack pointer up, but above all the word that matters most.
fn scroll_to_selected(list: &Element, from_bottom: bool) -> Option<()> {
    let lowest = |selector| list.query_selector(selector).ok().flatten();
    let keys = list.query_selector_all(".key").ok()?;
    let highest_key =
        || keys.get(keys.length().checked_sub(1).filter(|_| !from_bottom)?)?.dyn_into().ok();
    let window = list.get_bounding_client_rect();
    let base = lowest(".in-selected, .key")?.get_bounding_client_rect();
    let mut distance = base.bottom() - window.bottom();
    if let Some(line) =
        lowest(".lit, .changed").or_else(highest_key).map(|line| line.get_bounding_client_rect())
    {
        distance = distance.min(line.top() - line.height() - window.top());
        distance = distance.max(line.bottom() - window.bottom());
    }
    list.scroll_by_with_x_and_y(0.0, distance);
    Some(())
}
