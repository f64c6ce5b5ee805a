//! The first view of a file: its tables, what they cover, and counts that filter the list.

use std::fmt::Write;
use std::rc::Rc;

use unwind_protocol::explore::{
    Count, CoverageMap, Filter, Overview, ProgramView, Summarise, TableSummary, counted, grouped,
};
use unwind_protocol::message::ProgramId;
use unwind_protocol::{Format, printable};
use web_sys::Element;
use yew::prelude::*;

use super::search_table::SearchTable;
use crate::app::{on, send, use_app};
use crate::check::OverviewTotals;
use crate::state::intent::{Intent, Move};
use crate::state::mode::Mode;
use crate::state::page::PageState;
use crate::state::picks::Pick;
use crate::ui::{ProblemNote, Words};
use crate::worker::use_rounds;

#[derive(Properties, PartialEq)]
pub struct OverviewPaneProps {
    pub program: Rc<ProgramView>,
}

#[component]
pub fn OverviewPane(OverviewPaneProps { program }: &OverviewPaneProps) -> Html {
    let app = use_app();
    // Counting takes many requests, so that a search can get in between them.
    let query = |round| Some(Summarise { program: program.id, round });
    let answer = use_rounds(query, |overview: &Overview| overview.is_complete);
    let overview = answer.value;
    let problems = overview.as_ref().map_or(&program.problems, |overview| &overview.problems);
    html! {
        <article class="overview" data-testid="overview">
            <header>
                <h2>{ printable(&program.name).into_owned() }</h2>
                <div class="stack-links">
                    <button type="button" class="link" onclick={on(|_| Intent::SetMode(Mode::Diff))}>
                        { "Diff with another build" }
                    </button>
                    <button type="button" class="link" onclick={on(|_| Intent::Pick(Pick::PasteBox(true)))}>
                        { "Paste a stack" }
                    </button>
                </div>
            </header>
            for problem in problems.iter().chain(&answer.problem) {
                <ProblemNote problem={problem.clone()} />
            }
            if let Some(overview) = &overview {
                { body(&app, program.id, overview) }
            }
        </article>
    }
}

fn body(app: &PageState, program: ProgramId, overview: &Overview) -> Html {
    let counts = overview.counts.iter().filter(|each| !matches!(each.filter, Filter::CoveredBy(_)));
    html! {
        <>
            <dl class="facts">
                for (label, value) in &overview.facts {
                    <div><dt>{ label.clone() }</dt><dd>{ printable(value).into_owned() }</dd></div>
                }
            </dl>
            for note in &overview.notes {
                <p class="note"><Words text={note.clone()} /></p>
            }
            <div class="cards">
                { for overview.tables.iter().map(|table| table_card(app, overview, table)) }
            </div>
            if !overview.map.cells.is_empty() && !overview.tables.is_empty() {
                <h3 class="panel-title">{ "Which code each table covers" }</h3>
                { coverage(&overview.map) }
            }
            <h3 class="panel-title">
                { counted(overview.functions.into(), "function") }
                if overview.stubs > 0 {
                    { format!(", besides {}", counted(overview.stubs.into(), "PLT stub")) }
                }
            </h3>
            <div class="counts" aria-busy={(!overview.is_complete).to_string()}>
                { for counts.map(|each| count(app, overview, each)) }
            </div>
            <OverviewTotals />
            if let Some(summary) = &overview.search_table {
                <SearchTable {program} summary={summary.clone()} />
            }
        </>
    }
}

/// Turns the filter on, or off if it is on.
fn toggle(app: &PageState, filter: Filter) -> (bool, Callback<MouseEvent>) {
    let is_on = app.workspace().functions.filter == Some(filter);
    (is_on, on(move |_| Intent::SetFilter((!is_on).then_some(filter))))
}

fn table_card(app: &PageState, overview: &Overview, table: &TableSummary) -> Html {
    let (is_on, onclick) = toggle(app, Filter::CoveredBy(table.format));
    let share = (table.covered.saturating_mul(1000)).checked_div(overview.map.code_size);
    let figure = |number: String, noun: &'static str| {
        html! { <span><strong>{ number }</strong>{ " " }{ noun }</span> }
    };
    html! {
        <button type="button" class="card" aria-pressed={is_on.to_string()} {onclick}>
            <span class="card-title">
                <span class="code term" data-term={table.format.key()}>
                    { table.format.section_name() }
                </span>
                <span class="dim">{ " " }{ table.detail.clone() }</span>
            </span>
            { figure(grouped(table.entries.into()), "entries") }
            { figure(grouped(table.rows), "rows") }
            { figure(grouped(table.size), "bytes") }
            if let Some(share) = share {
                { figure(format!("{}.{}%", share / 10, share % 10), "of the code") }
            }
        </button>
    }
}

fn count(app: &PageState, overview: &Overview, count: &Count) -> Html {
    let (is_on, onclick) = toggle(app, count.filter);
    let class = classes!("count", count.filter.is_trouble().then_some("trouble"));
    html! {
        <button
            type="button"
            {class}
            data-testid="count"
            aria-pressed={is_on.to_string()}
            {onclick}
        >
            <span>{ count.filter.title() }</span>
            <strong>{ " " }{ grouped(count.functions.into()) }</strong>
            <svg
                viewBox={format!("0 0 {} 1", overview.functions)}
                preserveAspectRatio="none"
                aria-hidden="true"
            >
                <path
                    d={format!("M0 0h{}v1H0z", count.functions)}
                    vector-effect="non-scaling-stroke"
                />
            </svg>
        </button>
    }
}

fn coverage(map: &CoverageMap) -> Html {
    let width = map.cells.len();
    let lane = |(format, percentages): &(Format, Vec<u8>)| {
        let mut path = "M0 100".to_owned();
        percentages.iter().for_each(|percent| _ = write!(path, "V{}h1", 100 - percent));
        let (cells, format) = (map.cells.clone(), *format);
        let onclick = move |event: MouseEvent| {
            let bounds = event.target_unchecked_into::<Element>().get_bounding_client_rect();
            let fraction = (f64::from(event.client_x()) - bounds.left()) / bounds.width();
            if let Some(&pc) = cells.get((fraction * width as f64) as usize) {
                send(Intent::Go(Move::InFormat(pc, format)));
            }
        };
        html! {
            <>
                <span class="code">{ format.section_name() }</span>
                <svg
                    viewBox={format!("0 0 {width} 100")}
                    preserveAspectRatio="none"
                    aria-hidden="true"
                    {onclick}
                >
                    <path d={path + "V100z"} />
                </svg>
            </>
        }
    };
    let ends = map.sections.iter().skip(1).map(|&(_, first)| first).chain([width as u32]);
    let section = |((name, first), end): (&(String, u32), u32)| {
        let x = format!("{}%", *first as usize * 100 / width);
        let has_room = (end - first) as usize * 80 / width > name.len();
        html! { if has_room { <text {x} y="12">{ printable(name).into_owned() }</text> } }
    };
    html! {
        <div class="coverage">
            { for map.lanes.iter().map(lane) }
            <span />
            <svg class="sections" aria-hidden="true">
                { for map.sections.iter().zip(ends).map(section) }
            </svg>
        </div>
    }
}
