//! The words of the stack, highest address first, each labelled with what it holds.

use std::rc::Rc;

use unwind_protocol::stack::{Home, SlotRole, StackLine, StackView, WordView};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::editor::{Edit, Editor};
use super::field::{Field, padded};
use crate::ui::{Ink, use_ink};

#[derive(Properties, PartialEq)]
pub struct WordListProps {
    pub view: Rc<StackView>,
    pub editor: Editor,
    /// The address that the step on show reads.
    pub lit: Option<u64>,
    pub on_reveal: Callback<u64>,
}

#[component]
pub fn WordList(props: &WordListProps) -> Html {
    let ink = use_ink();
    let list = use_node_ref();
    let view = &props.view;
    let selected_pc = view.frames.iter().find(|frame| frame.number == view.selected).map(|f| f.pc);
    use_effect_with((list.clone(), view.selected, selected_pc, props.lit), |(list, ..)| {
        list.cast::<Element>().map(|list| scroll_to_selected(&list));
    });
    let lines = view.lines.iter().map(|line| match line {
        StackLine::Word(word) => word_line(word, props, &ink),
        StackLine::Gap { label, reveal, frame } => {
            let reveal = *reveal;
            html! {
                <li key={format!("gap{reveal}")} class={classes!("stack-gap", band(*frame, view))}>
                    <span class="stack-address" aria-hidden="true">{ "⋮" }</span>
                    <button type="button" class="link" onclick={props.on_reveal.reform(move |_| reveal)}>
                        { super::shown(label) }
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

fn word_line(word: &WordView, props: &WordListProps, ink: &Ink) -> Html {
    let (address, size) = (word.address, props.view.word_size);
    let hue = word.role.map(|role| match role {
        SlotRole::ReturnAddress => "hue-ra",
        SlotRole::Cfa => "hue-cfa",
        SlotRole::Saved(register) | SlotRole::Operand(register) => ink.register_class(register),
    });
    let is_lit = props.lit.is_some_and(|lit| lit.wrapping_sub(address) < u64::from(size));
    let class = classes!(
        band(word.frame, &props.view),
        is_lit.then_some("lit"),
        word.is_key.then_some("key")
    );
    let full = format!("{address:#x}");
    html! {
        <li key={full.clone()} {class}>
            <span class="stack-pointers">{ ink.draw_without_tab_stops(&word.pointers) }</span>
            <span class="stack-address" title={full.clone()}>{ format!("…{:04x}", address & 0xffff) }</span>
            <Field
                editor={props.editor.clone()}
                edit={Edit::At(Home::Word(address))}
                text={padded(word.value, size)}
                {size}
                label={format!("Word at {full} {}", word.label)}
                class={classes!(hue, word.is_edited.then_some("edited"))}
                is_stack_word=true
            />
            <span class={classes!("stack-label", hue)} title={super::shown(&word.label)}>
                { super::shown(&word.label) }
            </span>
        </li>
    }
}

/// Shows the selected frame from its stack pointer up, but above all the word that matters most.
fn scroll_to_selected(list: &Element) {
    let last = |selector| {
        let all = list.query_selector_all(selector).ok()?;
        all.get(all.length().checked_sub(1)?)?.dyn_into::<HtmlElement>().ok()
    };
    let bottom = |line: &HtmlElement| line.offset_top() + line.offset_height();
    let height = list.client_height();
    let mut top =
        last(".in-selected, .key").map_or(list.scroll_height(), |line| bottom(&line)) - height;
    if let Some(line) = last(".lit").or_else(|| list.query_selector(".key").ok()??.dyn_into().ok())
    {
        top = top.min(line.offset_top() - line.offset_height()).max(bottom(&line) - height);
    }
    list.set_scroll_top(top);
}
