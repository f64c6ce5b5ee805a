//! What stands above the functions: the way to the overview, their order, and the PLT in one line.

use unwind_protocol::explore::{Filter, Order, counted, grouped};
use yew::prelude::*;

use crate::app::{on, use_app};
use crate::browser::dom::value_of;
use crate::state::intent::{Intent, Move};
use crate::state::workspace::FunctionChoice;
use crate::ui::use_chosen;

#[derive(Properties, PartialEq)]
pub struct ListHeadingProps {
    pub total: u32,
    pub stubs: u32,
    /// How far the sorting has come, in percent.
    pub sorting: Option<u8>,
    pub is_search: bool,
}

#[component]
pub fn ListHeading(props: &ListHeadingProps) -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let FunctionChoice { filter, order, .. } = workspace.functions;
    if workspace.program.is_none() || workspace.arriving().is_some() {
        return Html::default();
    }

    let is_narrowed = props.is_search || filter.is_some();
    let noun = match (is_narrowed, props.total) {
        (false, 1) => "function",
        (false, _) => "functions",
        (true, 1) => "match",
        (true, _) => "matches",
    };
    html! {
        <>
            <button
                type="button"
                class="overview-link"
                aria-current={workspace.selection.is_none().then_some("true")}
                onclick={on(|_| Intent::Go(Move::Overview))}
            >
                { "Overview" }
                <span class="remark">{ format!(" {} {noun}", grouped(props.total.into())) }</span>
            </button>
            <OrderChooser {order} sorting={props.sorting} is_search={props.is_search} />
            if props.stubs > 0 && !is_narrowed {
                <button
                    type="button"
                    class="stubs-link"
                    data-testid="stubs"
                    onclick={on(|_| Intent::SetFilter(Some(Filter::PltStub)))}
                >
                    { counted(props.stubs.into(), "PLT stub") }
                    <span aria-hidden="true">{ "›" }</span>
                </button>
            }
            if let Some(filter) = filter {
                <div class="chip filter-chip">
                    <span>{ filter.title() }</span>
                    <button
                        type="button"
                        class="close"
                        aria-label="Clear the filter"
                        onclick={on(|_| Intent::SetFilter(None))}
                    >{ "×" }</button>
                </div>
            }
        </>
    }
}

#[derive(Properties, PartialEq)]
struct OrderChooserProps {
    order: Order,
    sorting: Option<u8>,
    is_search: bool,
}

#[component]
fn OrderChooser(props: &OrderChooserProps) -> Html {
    let select = use_chosen(props.order.title().to_owned());
    let onchange = on(|event: Event| {
        let chosen = Order::ALL.into_iter().find(|order| order.title() == value_of(&event));
        Intent::SetOrder(chosen.unwrap_or_default())
    });
    let title = |order| match order {
        Order::Address if props.is_search => "best match",
        _ => order.title(),
    };
    html! {
        <label class="list-order">
            { "Sort by" }
            <select ref={select} class="quiet" data-testid="order" {onchange}>
                for each in Order::ALL {
                    <option value={each.title()}>{ title(each) }</option>
                }
            </select>
            if let Some(percent) = props.sorting {
                <span data-testid="sorting">{ format!("{percent}%") }</span>
            }
        </label>
    }
}
