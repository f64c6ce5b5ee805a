//! The list of functions, as the search box narrows it.

use std::cell::RefCell;
use std::ops::Range;

use unwind_protocol::Address;
use unwind_protocol::explore::{Choice, FunctionItem, ListFunctions, Order, PrepareSearch};
use yew::prelude::*;

use super::function_item::{Item, option_id};
use super::list_heading::ListHeading;
use super::search_box::{LIST_ID, SearchBox};
use crate::app::{FILE_INPUT, on_key, use_app};
use crate::check::use_job;
use crate::keys;
use crate::state::effect::Pace;
use crate::state::intent::{Intent, Move};
use crate::ui::{RowHeights, SPARE_ROWS, VirtualList, with_margin};
use crate::worker::{use_query, use_query_at};

const ROW_HEIGHT: u32 = 24;
/// With the scope on a line of its own.
const SCOPED_ROW_HEIGHT: u32 = 36;
const PAGE_STEP: i32 = 20;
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

/// Whether the top of the list is what the user wants to see.
fn is_ranked(choice: &Choice) -> bool {
    !choice.search.is_empty() || choice.order != Order::Address
}

#[component]
pub fn FunctionList() -> Html {
    let (app, job) = (use_app(), use_job());
    let workspace = app.workspace();
    let (choice, moves) = (workspace.functions.choice(), workspace.functions.moves);
    let program = workspace.program_id().filter(|_| workspace.arriving().is_none());
    // Scrubbing stays within one function, so only a jump can move the selection.
    let around = *use_memo((moves, program, workspace.subject()), |_| workspace.pc());

    // A new search or order shows its top. With neither, the list shows the PC.
    let (length, redraw) = (use_mut_ref(|| FIRST_LENGTH), use_force_update());
    let (ranking, was_ranked) = ((choice.search.clone(), choice.order), use_mut_ref(|| false));
    let stretch = use_memo(ranking.clone(), |_| {
        let is_cleared = was_ranked.replace(is_ranked(&choice)) && !is_ranked(&choice);
        RefCell::new(Stretch::fitted(*length.borrow(), around.filter(|_| is_cleared)))
    });
    let moves_at_ranking = *use_memo(ranking, |_| moves);

    let Stretch { range, centre, .. } = stretch.borrow().clone();
    let rounds = use_state_eq(|| 0_u32);
    let round = *rounds;
    let query =
        program.map(|program| ListFunctions { program, choice, round, range, centre, around });
    let answer = use_query(query);
    use_query_at(Pace::Ahead, program.map(|program| PrepareSearch { program }));
    let page = answer.value.filter(|page| page.program == program).unwrap_or_default();
    let follows_selection = !is_ranked(&page.choice) || moves_at_ranking != moves;

    // Sorting takes many requests, so that others can get in between them.
    use_effect_with((answer.fresh && page.sorting.is_some(), round), move |&(goes_on, round)| {
        if goes_on {
            rounds.set(round + 1);
        }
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
            let stretch = &mut *stretch.borrow_mut();
            let is_enough = match stretch.is_fitted {
                true => !is_fresh || holds(&shown, &rows),
                false => holds(&stretch.range, &range),
            };
            if !is_enough {
                *stretch = Stretch { range, centre: None, is_fitted: false };
                redraw.force_update();
            }
        }
    };
    let active = page.around.filter(|index| shown.contains(index));
    let (total, around) = (page.total, page.around);
    let is_in_archive =
        workspace.program.as_ref().is_some_and(|it| it.id.member.is_some() && !it.sparse);
    let onkeydown =
        on_key(|event| Some(Intent::Go(Move::InFunctions(keys::list_move(event, PAGE_STEP)?))));
    let item = |(index, item): (u32, &FunctionItem)| {
        let errors = job.errors_at(item.start).filter(|_| page.choice.order != Order::FrameSize);
        let item = item.clone();
        html! { <Item key={index - first_key} {item} {errors} {index} {total} is_selected={around == Some(index)} /> }
    };
    html! {
        <nav class="function-list" aria-label="Functions">
            <SearchBox />
            <ListHeading {total} stubs={page.stubs} sorting={page.sorting} is_search={!page.choice.search.is_empty()} />
            if total > 0 {
                <VirtualList
                    id={LIST_ID}
                    role="listbox"
                    label="Functions"
                    count={total}
                    class={classes!(page.has_scopes.then_some("has-scopes"))}
                    heights={RowHeights::even(if page.has_scopes { SCOPED_ROW_HEIGHT } else { ROW_HEIGHT })}
                    first={page.first}
                    reveal={around.filter(|_| follows_selection)}
                    content={format!("{total} {} {}", page.choice.order.title(), page.choice.search)}
                    active={active.map(option_id)}
                    {on_sight}
                    {onkeydown}
                >
                    { for shown.zip(&page.items).map(item) }
                </VirtualList>
            } else {
                <p class="no-functions dim">
                    if !page.choice.search.is_empty() {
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
