//! The table in which the frame's slots are named, sized and ordered.

use std::rc::Rc;

use unwind_protocol::playground::{Design, PlacedSlot, Slot, SlotKind};
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use crate::playground::use_chosen;

#[derive(Properties, PartialEq)]
pub struct SlotsProps {
    pub design: Rc<Design>,
    /// One for each slot, or none while the design has a fault.
    pub placed: Vec<PlacedSlot>,
    pub on_change: Callback<Design>,
}

/// Makes a callback that changes a copy of the slots.
fn editing<T>(
    design: &Rc<Design>,
    on_change: &Callback<Design>,
    change: impl Fn(&mut Vec<Slot>, T) + 'static,
) -> Callback<T> {
    let design = design.clone();
    on_change.reform(move |input| {
        let mut design = Design::clone(&design);
        change(&mut design.slots, input);
        design
    })
}

fn point_at(slots: &mut [Slot], chosen: Option<usize>) {
    slots
        .iter_mut()
        .enumerate()
        .for_each(|(index, slot)| slot.is_pointed_at = Some(index) == chosen);
}

#[component]
pub fn Slots(SlotsProps { design, placed, on_change }: &SlotsProps) -> Html {
    let add = editing(design, on_change, |slots, _| {
        let place =
            slots.iter().position(|slot| slot.kind == SlotKind::Outgoing).unwrap_or(slots.len());
        slots.insert(
            place,
            Slot { kind: SlotKind::Local, name: String::new(), size: 8, is_pointed_at: false },
        );
    });
    let has_pointer = design.slots.iter().any(|slot| slot.is_pointed_at);
    html! {
        <>
            <ol class="slots" aria-label="Slots, from high addresses to low">
                for index in 0..design.slots.len() {
                    <SlotRow design={design.clone()} {index} placed={placed.get(index).cloned()} on_change={on_change.clone()} />
                }
            </ol>
            <div class="designer-row">
                <button type="button" class="button" data-testid="add-slot" onclick={add}>{ "Add a slot" }</button>
                <label>
                    <input
                        type="radio"
                        name="frame-pointer"
                        checked={!has_pointer}
                        onchange={editing(design, on_change, |slots, _| point_at(slots, None))}
                    />
                    { " No frame pointer" }
                </label>
            </div>
        </>
    }
}

#[derive(Properties, PartialEq)]
struct SlotRowProps {
    design: Rc<Design>,
    index: usize,
    placed: Option<PlacedSlot>,
    on_change: Callback<Design>,
}

#[component]
fn SlotRow(SlotRowProps { design, index, placed, on_change }: &SlotRowProps) -> Html {
    let (index, count) = (*index, design.slots.len());
    let slot = &design.slots[index];
    let kind_node = use_chosen(slot.kind.key());
    let typed = |event: InputEvent| event.target_unchecked_into::<HtmlInputElement>().value();
    let on_kind = editing(design, on_change, move |slots, event: Event| {
        let kind = SlotKind::from_key(&event.target_unchecked_into::<HtmlSelectElement>().value());
        let slot = &mut slots[index];
        let (was_data, kind) = (slot.kind.is_data(), kind.unwrap_or(slot.kind));
        if !(was_data && kind.is_data()) {
            (slot.name, slot.size) = (String::new(), if kind.is_data() { 8 } else { 0 });
        }
        slot.kind = kind;
    });
    let on_name = editing(design, on_change, move |slots, event| slots[index].name = typed(event));
    let on_size = editing(design, on_change, move |slots, event| {
        // A stray letter must not wipe out the number.
        slots[index].size =
            typed(event).replace(|c: char| !c.is_ascii_digit(), "").parse().unwrap_or(0)
    });
    let button = |label: &str, sign: &str, is_possible: bool, change: fn(&mut Vec<Slot>, usize)| {
        let onclick = editing(design, on_change, move |slots, _| change(slots, index));
        html! {
            <button type="button" class="close" aria-label={format!("{label} slot {}", index + 1)} disabled={!is_possible} {onclick}>
                { sign.to_owned() }
            </button>
        }
    };
    let label = |what: &str| format!("{what} slot {}", index + 1);
    html! {
        <li class={classes!("slot", slot.kind.key())} data-testid="slot">
            <select aria-label={label("Kind of")} ref={kind_node} onchange={on_kind}>
                for kind in SlotKind::ALL {
                    <option value={kind.key()}>{ kind.title() }</option>
                }
            </select>
            <span class="slot-details">
                if slot.kind.is_data() || slot.kind == SlotKind::Saved {
                    <input
                        aria-label={label("Name of")}
                        placeholder={if slot.kind.is_data() { "name" } else { "register" }}
                        maxlength="40"
                        spellcheck="false"
                        value={slot.name.clone()}
                        oninput={on_name}
                    />
                }
                if slot.kind.is_data() {
                    <input
                        class="slot-size"
                        aria-label={label("Bytes in")}
                        inputmode="numeric"
                        placeholder="0"
                        value={if slot.size == 0 { String::new() } else { slot.size.to_string() }}
                        oninput={on_size}
                    />
                }
            </span>
            <span class="slot-buttons">
                { button("Move up", "↑", index > 0, |slots, index| slots.swap(index - 1, index)) }
                { button("Move down", "↓", index + 1 < count, |slots, index| slots.swap(index, index + 1)) }
                { button("Remove", "×", true, |slots, index| drop(slots.remove(index))) }
            </span>
            <label class="slot-pointer">
                <input
                    type="radio"
                    name="frame-pointer"
                    checked={slot.is_pointed_at}
                    onchange={editing(design, on_change, move |slots, _| point_at(slots, Some(index)))}
                />
                { " fp points here" }<span class="visually-hidden">{ label(", at") }</span>
            </label>
            <code class="slot-place dim">{ placed.as_ref().map(place).unwrap_or_default() }</code>
        </li>
    }
}

fn place(slot: &PlacedSlot) -> String {
    let from_pointer =
        slot.from_frame_pointer.map(|offset| format!(" = fp{offset:+}")).unwrap_or_default();
    format!("CFA{:+}{from_pointer} = sp{:+}", slot.from_cfa, slot.from_stack_pointer)
        .replace('-', "−")
}
