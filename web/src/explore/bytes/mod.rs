//! The encoding behind the rows: bytes, fields, the opcodes one at a time, and directives.

mod chip;
mod directives;
mod fields;
mod props;
mod stepper;

use unwind_protocol::explore::EntryId;
use yew::prelude::*;

pub use fields::field_table;

use self::props::BytesPanelProps;
use crate::browser::storage::Store;

const OPEN_KEY: &str = "unwind-explorer.v1.encoding";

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

#[component]
pub fn BytesPanel(props: &BytesPanelProps) -> Html {
    let chosen = use_state_eq(|| Tab::Bytes);
    let is_open = use_state_eq(|| {
        props.starts_open || Store::Local.get(OPEN_KEY).is_some_and(|it| it == "open")
    });
    let setter = is_open.setter();
    let on_open = Callback::from(move |opens: bool| {
        Store::Local.set(OPEN_KEY, if opens { "open" } else { "folded" });
        setter.set(opens);
    });

    let (is_open, subject) = (*is_open, props.view.subject);
    let stores_rows = |entry: EntryId| !entry.format.has_opcodes();
    let applies = |tab| tab != Tab::Stepper || !subject.entry.is_some_and(stores_rows);
    let current = if applies(*chosen) { *chosen } else { Tab::Bytes };
    let button = |(tab, title): (Tab, &'static str)| {
        let chosen = chosen.setter();
        let onclick = on_open.reform(move |_| {
            chosen.set(tab);
            true
        });
        html! {
            <button
                type="button"
                aria-pressed={(is_open && tab == current).to_string()}
                {onclick}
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
    let body = || match current {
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
    let class = classes!("bytes-panel", (is_open && current != Tab::Bytes).then_some("expanded"));
    html! {
        <section {class} aria-label="Encoding" data-testid="bytes">
            <header>
                <h3 class="panel-title">
                    <button type="button" class="fold" aria-expanded={is_open.to_string()}
                        onclick={on_open.reform(move |_| !is_open)}>{ "Encoding" }</button>
                </h3>
                <div class="tabs" role="group" aria-label="Show the encoding as">
                    { for TABS.into_iter().filter(|&(tab, _)| applies(tab)).map(button) }
                </div>
            </header>
            if is_open {
                <div class="bytes-body">{ body() }</div>
            }
        </section>
    }
}
