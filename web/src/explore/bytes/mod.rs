//! The encoding behind the rows: bytes, fields, the opcodes one at a time, and directives.

mod chip;
mod directives;
mod fields;
mod stepper;

use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::explore::{EntryId, FunctionView};
use yew::prelude::*;

pub use fields::field_table;

use super::pointer::Pointer;

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Bytes,
    Fields,
    Stepper,
    Directives,
}

const TABS: [(Tab, &str); 4] = [
    (Tab::Bytes, "bytes"),
    (Tab::Fields, "fields"),
    (Tab::Stepper, "step through"),
    (Tab::Directives, "as .cfi directives"),
];

#[derive(Clone, Properties, PartialEq)]
pub struct BytesPanelProps {
    pub view: Rc<FunctionView>,
    /// The start of the selected row.
    pub row: Address,
    pub pointer: Pointer,
    pub on_point: Callback<Pointer>,
    pub on_go: Callback<Address>,
}

#[component]
pub fn BytesPanel(props: &BytesPanelProps) -> Html {
    let chosen = use_state_eq(|| Tab::Bytes);
    let subject = props.view.subject;
    let stores_rows = |entry: EntryId| !entry.format.has_opcodes();
    let applies = |tab| tab != Tab::Stepper || !subject.entry.is_some_and(stores_rows);
    let current = if applies(*chosen) { *chosen } else { Tab::Bytes };
    let button = |(tab, title): (Tab, &'static str)| {
        let chosen = chosen.setter();
        html! {
            <button
                type="button"
                aria-pressed={(tab == current).to_string()}
                onclick={move |_| chosen.set(tab)}
            >{ title }</button>
        }
    };
    let record = |(part, title): &(_, String)| {
        html! {
            <fields::Record
                key={format!("{title} {}", subject.start)}
                panel={props.clone()}
                part={*part}
                title={title.clone()}
                in_full={current == Tab::Fields}
            />
        }
    };
    let body = match current {
        Tab::Bytes | Tab::Fields => props.view.parts.iter().map(record).collect(),
        Tab::Stepper => html! {
            <stepper::Stepper
                key={subject.start.0}
                {subject}
                base={props.view.base}
                on_point={props.on_point.clone()}
            />
        },
        Tab::Directives => html! { <directives::Directives {subject} /> },
    };
    let class = classes!("bytes-panel", (current != Tab::Bytes).then_some("expanded"));
    html! {
        <section {class} aria-label="Encoding" data-testid="bytes">
            <header>
                <h3 class="panel-title">{ "Encoding" }</h3>
                <div class="tabs" role="group" aria-label="Show the encoding as">
                    { for TABS.into_iter().filter(|&(tab, _)| applies(tab)).map(button) }
                </div>
            </header>
            <div class="bytes-body">{ body }</div>
        </section>
    }
}
