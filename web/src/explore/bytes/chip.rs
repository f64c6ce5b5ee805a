//! One field in the strip of bytes. It is a component so that a move of the PC redraws only two.

use unwind_protocol::Address;
use unwind_protocol::explore::FieldView;
use yew::prelude::*;

use crate::explore::pointer::Pointer;

/// A longer field, such as padding, is cut short.
const STRIP_BYTES: usize = 12;

#[derive(Properties, PartialEq)]
pub struct ChipProps {
    pub field: FieldView,
    pub class: Classes,
    /// The strip is one tab stop.
    pub is_first: bool,
    /// Where a click leads.
    pub row: Option<Address>,
    pub on_point: Callback<Pointer>,
    pub on_go: Callback<Address>,
}

#[component]
pub fn Chip(props: &ChipProps) -> Html {
    let ChipProps { field, on_point, .. } = props;
    let shown = &field.bytes[..field.bytes.len().min(STRIP_BYTES)];
    let bytes = hex(shown) + if shown.len() < field.bytes.len() { " …" } else { "" };
    let pointer = Pointer { field: Some(field.place), row: field.row };
    html! {
        <button
            type="button"
            class={classes!("bytes", props.class.clone())}
            tabindex={if props.is_first { "0" } else { "-1" }}
            aria-label={format!("{bytes}: {}", field.name)}
            data-testid="field"
            data-term={field.name.clone()}
            data-tip={format!("{} · {}: {}", field.location, field.name, field.meaning)}
            onmouseenter={on_point.reform(move |_| pointer)}
            onfocus={on_point.reform(move |_| pointer)}
            onmouseleave={on_point.reform(|_| Pointer::default())}
            onblur={on_point.reform(|_| Pointer::default())}
            onclick={props.row.map(|row| props.on_go.reform(move |_| row))}
        >{ bytes }</button>
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}
