//! `.eh_frame_hdr`: its header, its entries, and where it would mislead an unwinder.

use unwind_protocol::explore::{ListSearchTable, SearchTableSummary, grouped};
use unwind_protocol::message::ProgramId;
use yew::prelude::*;

use super::bytes::field_table;
use crate::ui::{RowHeights, VirtualList, use_ink, use_window};
use crate::worker::use_query;

#[derive(Properties, PartialEq)]
pub struct SearchTableProps {
    pub program: ProgramId,
    pub summary: SearchTableSummary,
}

#[component]
pub fn SearchTable(SearchTableProps { program, summary }: &SearchTableProps) -> Html {
    let ink = use_ink();
    let is_open = use_state_eq(|| false);
    let (window, on_sight) = use_window(0..0, None);
    let query = ListSearchTable { program: *program, range: window };
    let page = use_query(is_open.then_some(query)).value.unwrap_or_default();
    let (was_open, open) = (*is_open, is_open.setter());
    let size =
        format!("{} entries in {} bytes. ", grouped(summary.entries.into()), grouped(summary.size));
    html! {
        <section class="search-table">
            <h3 class="panel-title">{ "Run-time lookup" }</h3>
            <p>
                <span class="code term" tabindex="0" data-term="eh_frame_hdr">
                    { ".eh_frame_hdr" }
                </span>
                { " has " }{ size }
                if summary.faults.is_empty() && summary.entries > 0 {
                    { "An unwinder that searches it finds every FDE. " }
                }
                <button
                    type="button"
                    class="link"
                    aria-expanded={was_open.to_string()}
                    onclick={move |_| open.set(!was_open)}
                >{ if was_open { "Hide its contents" } else { "Show its contents" } }</button>
            </p>
            for fault in &summary.faults {
                <p class="problem warning" data-testid="problem">
                    <span>{ ink.draw(fault) }</span>
                </p>
            }
            if was_open {
                { field_table(&summary.fields, &ink, None) }
                if summary.entries > 0 {
                    <VirtualList
                        role="list"
                        label="Entries of .eh_frame_hdr"
                        count={summary.entries}
                        heights={RowHeights::even(22)}
                        first={page.first}
                        {on_sight}
                    >
                        for item in &page.items {
                            <div role="listitem">{ ink.draw(item) }</div>
                        }
                    </VirtualList>
                }
            }
        </section>
    }
}
