//! The table in which the frame's slots are named, sized and ordered.

use unwind_protocol::playground::{PlacedSlot, SlotKind};
use yew::prelude::*;

use super::size::SizeBox;
use crate::app::{on, send, use_app};
use crate::browser::dom::{focus, value_of};
use crate::state::design::SlotChange;
use crate::state::intent::{Intent, Writing};
use crate::state::mode::Editor;
use crate::ui::use_chosen;

#[derive(Properties, PartialEq)]
pub struct SlotsProps {
    /// One for each slot, or none while the design has a fault.
    pub placed: Vec<PlacedSlot>,
}

fn changing<T>(change: impl Fn(T) -> SlotChange + 'static) -> Callback<T> {
    on(move |input| Intent::Write(Writing::Slot(change(input))))
}

#[component]
pub fn Slots(SlotsProps { placed }: &SlotsProps) -> Html {
    let Some(design) = use_app().bench(Editor::Designer).design() else { return Html::default() };
    let has_pointer = design.slots.iter().any(|slot| slot.is_pointed_at);
    html! {
        <>
            <ol class="slots" aria-label="Slots, from high addresses to low">
                for index in 0..design.slots.len() {
                    <SlotRow key={index} {index} placed={placed.get(index).cloned()} />
                }
            </ol>
            <div class="designer-row">
                <button type="button" class="button" data-testid="add-slot" onclick={changing(|_| SlotChange::Add)}>{ "Add a slot" }</button>
                <label>
                    <input
                        type="radio"
                        name="frame-pointer"
                        checked={!has_pointer}
                        onchange={changing(|_| SlotChange::PointAt(None))}
                    />
                    { " No frame pointer" }
                </label>
            </div>
        </>
    }
}

#[derive(Properties, PartialEq)]
struct SlotRowProps {
    index: usize,
    placed: Option<PlacedSlot>,
}

#[component]
fn SlotRow(SlotRowProps { index, placed }: &SlotRowProps) -> Html {
    let slots = use_app().bench(Editor::Designer).design().map(|it| it.slots).unwrap_or_default();
    let (index, count) = (*index, slots.len());
    let kind_node = use_chosen(slots.get(index).map_or("", |slot| slot.kind.key()).to_owned());
    let Some(slot) = slots.get(index) else { return Html::default() };

    let kind = slot.kind;
    let on_kind = changing(move |event: Event| {
        SlotChange::Kind(index, SlotKind::from_key(&value_of(&event)).unwrap_or(kind))
    });
    let on_name = changing(move |event: InputEvent| SlotChange::Name(index, value_of(&event)));
    let button = |label: &str,
                  sign: &str,
                  is_possible: bool,
                  change: SlotChange,
                  to: Option<usize>| {
        let name = label.to_owned();
        let onclick = move |_| {
            if is_possible {
                send(Intent::Write(Writing::Slot(change.clone())));
                to.map(|to| focus_button(&name, to));
            }
        };
        html! {
            <button type="button" class="close" aria-label={format!("{label} slot {}", index + 1)}
                aria-disabled={(!is_possible).to_string()} {onclick}>
                { sign.to_owned() }
            </button>
        }
    };
    let (above, below) = (index.saturating_sub(1), index + 1);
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
                    <SizeBox {index} size={slot.size} />
                }
            </span>
            <span class="slot-buttons">
                { button("Move up", "↑", index > 0, SlotChange::Lower(above), Some(above)) }
                { button("Move down", "↓", below < count, SlotChange::Lower(index), Some(below)) }
                { button("Remove", "×", true, SlotChange::Remove(index), (below == count).then_some(above)) }
            </span>
            <label class="slot-pointer">
                <input
                    type="radio"
                    name="frame-pointer"
                    checked={slot.is_pointed_at}
                    onchange={changing(move |_| SlotChange::PointAt(Some(index)))}
                />
                { " fp points here" }<span class="visually-hidden">{ label(", at") }</span>
            </label>
            <code class="slot-place dim">{ placed.as_ref().map(place).unwrap_or_default() }</code>
        </li>
    }
}

/// Rows stay where they are as slots move through them, so the focus has to follow.
fn focus_button(name: &str, index: usize) -> Option<()> {
    focus(&format!(".slot [aria-label='{name} slot {}']", index + 1))
}

fn place(slot: &PlacedSlot) -> String {
    let from_pointer =
        slot.from_frame_pointer.map(|offset| format!(" = fp{offset:+}")).unwrap_or_default();
    format!("CFA{:+}{from_pointer} = sp{:+}", slot.from_cfa, slot.from_stack_pointer)
        .replace('-', "−")
}
