//! The list of functions, as the search box narrows it.

use std::ops::Range;

use unwind_protocol::Address;
use unwind_protocol::explore::{
    FunctionItem, FunctionPage, ListFunctions, PrepareSearch, Selection, grouped,
};
use yew::platform::spawn_local;
use yew::prelude::*;

use super::function_item::{Item, option_id};
use super::search_box::SearchBox;
use crate::check::use_job;
use crate::location;
use crate::shell::FILE_INPUT;
use crate::state::{Action, use_app};
use crate::ui::{SPARE_ROWS, VirtualList, with_margin};
use crate::worker::{Pace, ask, use_query, use_query_at};

pub const LIST_ID: &str = "functions";
const ROW_HEIGHT: u32 = 24;
const PAGE_STEP: u32 = 20;
/// Until the list has been measured.
const FIRST_LENGTH: u32 = 48;
const NOT_IN_MEMBER: &str = "None in this member. Enter looks for the whole name in the others.";

/// The stretch of the list to ask for.
#[derive(Clone, PartialEq)]
struct Stretch {
    range: Range<u32>,
    centre: Option<Address>,
    /// Every letter typed redraws every row, so a search gets no margin until it is scrolled.
    is_fitted: bool,
}

impl Stretch {
    fn fitted(length: u32, centre: Option<Address>) -> Self {
        Self { range: 0..length, centre, is_fitted: true }
    }
}

#[component]
pub fn FunctionList() -> Html {
    let (app, job) = (use_app(), use_job());
    let workspace = app.workspace();
    let search = use_state_eq(String::new);
    let stretch = use_state_eq(|| Stretch::fitted(FIRST_LENGTH, None));
    let length = use_mut_ref(|| FIRST_LENGTH);
    let arriving = workspace.arriving().is_some();
    let program = workspace.program_id().filter(|_| !arriving);
    // Scrubbing stays within one function, so only a jump can move the selection.
    let around = use_memo((app.jumps, program, workspace.subject), |_| workspace.pc());
    let query = program.map(|program| ListFunctions {
        program,
        filter: workspace.filter,
        search: (*search).clone(),
        range: stretch.range.clone(),
        centre: stretch.centre,
        around: *around,
    });
    let answer = use_query(query.clone());
    use_query_at(Pace::Ahead, program.map(|program| PrepareSearch { program }));
    let page = answer.value.unwrap_or_default();
    // A new search shows its best matches, which are at the top.
    let jumps_at_search = use_memo((*search).clone(), |_| app.jumps);
    let follows_selection = page.search.is_empty() || *jumps_at_search != app.jumps;

    let on_search = use_callback(*around, {
        let (search, stretch, length) = (search.setter(), stretch.setter(), length.clone());
        move |text: String, &around| {
            stretch.set(Stretch::fitted(*length.borrow(), around.filter(|_| text.is_empty())));
            search.set(text);
        }
    });
    let on_find = use_memo((), |()| {
        let app = app.clone();
        Callback::from(move |text: String| match location::looks_like_link(&text) {
            true => location::open_pasted(&app, text),
            false => app.dispatch(Action::Find(text)),
        })
    });
    let shown = page.first..page.first + page.items.len() as u32;
    // One search's rows are rewritten for the next, which is quicker than making new ones.
    let first_key = if shown.len() as u32 <= *length.borrow() { page.first } else { 0 };
    let on_sight = {
        let (shown, total, is_fresh) = (shown.clone(), page.total, answer.fresh);
        move |rows: Range<u32>| {
            length.replace(rows.len() as u32 + SPARE_ROWS);
            let holds = |held: &Range<u32>, wanted: &Range<u32>| {
                held.start <= wanted.start && wanted.end.min(total) <= held.end
            };
            let range = with_margin(rows.clone());
            let is_enough = match stretch.is_fitted {
                true => !is_fresh || holds(&shown, &rows),
                false => holds(&stretch.range, &range),
            };
            if !is_enough {
                stretch.set(Stretch { range, centre: None, is_fitted: false });
            }
        }
    };
    let active = page.around.filter(|index| shown.contains(index));
    let (total, around) = (page.total, page.around);
    let is_in_archive =
        workspace.program.as_ref().is_some_and(|it| it.id.member.is_some() && !it.sparse);
    let format = workspace.selection.and_then(|selection| selection.format);
    let on_select = use_memo(format, |&format| {
        app.callback(move |pc| Action::Select(Selection { pc, format, entry: None }))
    });
    let item = |(index, item): (u32, &FunctionItem)| {
        let (errors, item, on_select) =
            (job.errors_at(item.start), item.clone(), (*on_select).clone());
        html! { <Item key={index - first_key} {item} {errors} {index} {total} is_selected={around == Some(index)} {on_select} /> }
    };
    html! {
        <nav class="function-list" aria-label="Functions">
            <SearchBox {on_search} on_find={(*on_find).clone()} {arriving} />
            <ListHeading {total} is_narrowed={workspace.filter.is_some() || !page.search.is_empty()} />
            if total > 0 {
                <VirtualList
                    id={LIST_ID}
                    role="listbox"
                    label="Functions"
                    count={total}
                    row_height={ROW_HEIGHT}
                    first={page.first}
                    reveal={around.filter(|_| follows_selection)}
                    content={format!("{total} {}", page.search)}
                    active={active.map(option_id)}
                    {on_sight}
                    onkeydown={on_key(&on_select, query, &page)}
                >
                    { for shown.zip(&page.items).map(item) }
                </VirtualList>
            } else {
                <p class="no-functions dim">
                    if !page.search.is_empty() {
                        { if is_in_archive { NOT_IN_MEMBER } else { "No function matches." } }
                    }
                </p>
            }
            <label class="drop-box" for={FILE_INPUT}>
                <strong>{ "Drop an ELF file anywhere" }</strong>
                { "It never leaves your browser." }
            </label>
        </nav>
    }
}

fn on_key(
    on_select: &Callback<Address>,
    query: Option<ListFunctions>,
    page: &FunctionPage,
) -> Callback<KeyboardEvent> {
    let (on_select, current, last) = (on_select.clone(), page.around, page.total.saturating_sub(1));
    Callback::from(move |event: KeyboardEvent| {
        let index = match (event.key().as_str(), current) {
            ("Home", _) | ("ArrowDown" | "ArrowUp" | "Enter", None) => 0,
            ("End", _) => last,
            ("ArrowDown", Some(index)) => last.min(index + 1),
            ("ArrowUp", Some(index)) => index.saturating_sub(1),
            ("PageDown", Some(index)) => last.min(index + PAGE_STEP),
            ("PageUp", Some(index)) => index.saturating_sub(PAGE_STEP),
            _ => return,
        };
        event.prevent_default();
        let (on_select, Some(query)) = (on_select.clone(), query.clone()) else { return };
        spawn_local(async move {
            let page = ask(ListFunctions { range: index..index + 1, centre: None, ..query }).await;
            if let Some(item) = page.unwrap_or_default().items.first() {
                on_select.emit(item.start);
            }
        });
    })
}

#[derive(Properties, PartialEq)]
struct ListHeadingProps {
    total: u32,
    is_narrowed: bool,
}

#[component]
fn ListHeading(props: &ListHeadingProps) -> Html {
    let app = use_app();
    let workspace = app.workspace();
    if workspace.program.is_none() || workspace.arriving().is_some() {
        return Html::default();
    }
    let noun = match (props.is_narrowed, props.total) {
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
                onclick={app.callback(|_| Action::ShowOverview)}
            >
                { "Overview" }
                <span class="remark">{ format!(" {} {noun}", grouped(props.total.into())) }</span>
            </button>
            if let Some(filter) = workspace.filter {
                <div class="chip filter-chip">
                    <span>{ filter.title() }</span>
                    <button
                        type="button"
                        class="close"
                        aria-label="Clear the filter"
                        onclick={app.callback(|_| Action::SetFilter(None))}
                    >{ "×" }</button>
                </div>
            }
        </>
    }
}
