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
    // With the sizes that typing has led through since the one on show, as drawing can lag.
    let (typed, redraw) = (use_mut_ref(|| None::<(String, Vec<u32>)>), use_force_update());
    typed.borrow_mut().take_if(|(_, sizes)| {
        sizes.drain(..sizes.iter().rposition(|&it| it == size).unwrap_or(sizes.len()));
        sizes.is_empty()
    });
    let text = typed.borrow().clone().map_or_else(|| size.to_string(), |(text, _)| text);
    let is_refused = parse_size(&text).is_none();

    let oninput = move |event: InputEvent| {
        let text = value_of(&event);
        let mut sizes = typed.take().map_or(vec![size], |(_, sizes)| sizes);
        let new = parse_size(&text).filter(|new| sizes.last() != Some(new));
        sizes.extend(new);
        typed.replace(Some((text, sizes)));
        redraw.force_update();
        if let Some(new) = new {
            send(Intent::Write(Writing::Slot(SlotChange::Size(index, new))));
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
