//! One function in the list. It is a component so that moving the PC does not redraw it.

use unwind_protocol::explore::{FunctionItem, counted};
use unwind_protocol::printable;
use yew::prelude::*;

use crate::app::on;
use crate::state::intent::{Intent, Move};

#[derive(Properties, PartialEq)]
pub struct ItemProps {
    pub item: FunctionItem,
    /// How many the checker has found in it.
    pub errors: Option<u32>,
    pub index: u32,
    pub total: u32,
    pub is_selected: bool,
}

pub fn option_id(index: u32) -> String {
    format!("function-{index}")
}

#[component]
pub fn Item(props: &ItemProps) -> Html {
    let ItemProps { item, index, .. } = props;
    let (position, start) = (*index, item.start);
    html! {
        <div
            id={option_id(*index)}
            class="function"
            role="option"
            data-testid="function"
            title={printable(&item.name).into_owned()}
            aria-selected={props.is_selected.to_string()}
            aria-posinset={(index + 1).to_string()}
            aria-setsize={props.total.to_string()}
            onclick={on(move |_| Intent::Go(Move::Function(position, start)))}
        >
            <span class="name">{ printable(&item.label).into_owned() }</span>
            <span class="scope">{ printable(&item.scope).into_owned() }</span>
            if let Some(errors) = props.errors {
                <span class="remark has-errors" data-testid="function-mark">
                    { counted(errors.into(), "error") }
                </span>
            } else {
                <span class={classes!("remark", item.trouble.then_some("trouble"))}>
                    { item.remark.clone() }
                </span>
            }
        </div>
    }
}
