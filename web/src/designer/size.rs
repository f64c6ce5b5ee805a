//! The box for a slot's size, which keeps what is typed for as long as that stands for the size.

use yew::prelude::*;

use crate::app::send;
use crate::browser::dom::value_of;
use crate::state::design::{SlotChange, parse_size};
use crate::state::intent::{Intent, Writing};

#[derive(Properties, PartialEq)]
pub struct SizeBoxProps {
    pub index: usize,
    pub size: u32,
}

#[component]
pub fn SizeBox(&SizeBoxProps { index, size }: &SizeBoxProps) -> Html {
    // With the size that the slot had once it was typed.
    let (typed, redraw) = (use_mut_ref(|| None::<(String, u32)>), use_force_update());
    typed.borrow_mut().take_if(|(_, then)| *then != size);
    let text = typed.borrow().clone().map_or_else(|| size.to_string(), |(text, _)| text);
    let is_refused = parse_size(&text).is_none();

    let oninput = move |event: InputEvent| {
        let text = value_of(&event);
        let new = parse_size(&text);
        typed.replace(Some((text, new.unwrap_or(size))));
        match new.filter(|&new| new != size) {
            Some(new) => send(Intent::Write(Writing::Slot(SlotChange::Size(index, new)))),
            None => redraw.force_update(),
        }
    };
    html! {
        <>
            <input class="slot-size" aria-label={format!("Bytes in slot {}", index + 1)} autocomplete="off"
                aria-invalid={is_refused.then_some("true")} value={text} {oninput} />
            if is_refused {
                <span class="slot-refusal" role="status" data-testid="problem">
                    { format!("A size is a whole number of bytes, such as 16 or 0x10. This slot still has {size}.") }
                </span>
            }
        </>
    }
}
