//! The Check view: every finding of a file, beside the function that the selected one is about.

use std::rc::Rc;

use unwind_protocol::check::{FindingItem, FindingPage, Impact, Kind, ListFindings, Only};
use unwind_protocol::explore::grouped;
use unwind_protocol::printable;
use yew::prelude::*;

use super::columns::{Columns, in_place_of_file};
use super::function_pane::FunctionPane;
use crate::app::{on, on_key, use_app};
use crate::check::{FindingCard, JobStatus, SframeTotals, kinds_shown, tone, use_job};
use crate::keys;
use crate::state::intent::{Intent, Move};
use crate::ui::{RowHeights, VirtualList, use_window};
use crate::worker::use_query;

const ROW_HEIGHT: u32 = 62;
const PAGE_STEP: i32 = 10;
const HINT: &str = "Its unwind tables will be checked against its machine code.";

#[component]
pub fn CheckView() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    if let Some(placeholder) = in_place_of_file(workspace, HINT) {
        return placeholder;
    }

    let picked = workspace.findings.picked.as_ref().map(|(_, item)| &item.finding);
    let of_structure = picked.filter(|finding| !finding.is_of_function());
    let left = html! { <FindingList key={format!("{:?}", workspace.program_id())} /> };
    html! {
        <Columns class="check-view" name="findings" {left} has_stack={workspace.has_stack()}>
            if let Some(finding) = of_structure {
                <div class="findings of-structure">
                    <FindingCard finding={finding.clone()} function={workspace.function().cloned()} />
                </div>
            }
            if workspace.selection.is_some() {
                <FunctionPane />
            } else if of_structure.is_none() {
                <p class="placeholder">
                    { "The checker follows every path through each function, and asks at each instruction \
                       whether the table's rules find the real caller. Choose a finding to see it in the code." }
                </p>
            }
        </Columns>
    }
}

#[component]
fn FindingList() -> Html {
    let (app, progress) = (use_app(), use_job().progress);
    let choice = &app.workspace().findings;
    let (only, picked) = (choice.only.as_ref(), choice.picked.as_ref());
    let (window, on_sight) = use_window(0..32, None);
    let query = progress.as_ref().map(|progress| ListFindings {
        program: progress.program,
        only: only.cloned(),
        range: window,
        checked: progress.checked,
    });
    let page = use_query(query).value.unwrap_or_default();

    // Its position changes while findings are still coming in.
    let is_picked =
        |item: &FindingItem| picked.is_some_and(|(_, picked)| picked.finding == item.finding);
    let active = page.items.iter().position(is_picked).map(|at| page.first + at as u32);
    let checked = progress.as_ref().map_or(0, |progress| progress.checked);
    let onkeydown = on_key(move |event| {
        Some(Intent::Go(Move::InFindings(keys::list_move(event, PAGE_STEP)?, checked)))
    });
    let kinds = progress.as_ref().map(|it| kinds_shown(&app, it)).unwrap_or_default();
    html! {
        <nav class="finding-list" aria-label="Findings">
            <JobStatus />
            { chips(&kinds, only) }
            { group_link(only, picked.map(|(_, item)| &**item), page.total).unwrap_or_default() }
            if page.total > 0 {
                <VirtualList
                    role="listbox"
                    label="Findings"
                    count={page.total}
                    heights={RowHeights::even(ROW_HEIGHT)}
                    first={page.first}
                    reveal={picked.and_then(|(position, _)| *position)}
                    content={format!("{only:?}")}
                    active={active.map(option_id)}
                    {on_sight}
                    {onkeydown}
                >
                    { options(&page, active) }
                </VirtualList>
            } else {
                <p class="no-findings dim">
                    if progress.is_some_and(|progress| progress.is_complete() && kinds.is_empty()) {
                        { "Nothing to report." }
                    }
                </p>
            }
            <SframeTotals />
        </nav>
    }
}

fn chips(kinds: &[(Kind, u32)], chosen: Option<&Only>) -> Html {
    let button = |&(kind, findings): &(Kind, u32)| {
        let is_on = chosen == Some(&Only::Kind(kind));
        html! {
            <button
                type="button"
                class={classes!("kind", tone(kind.severity()))}
                aria-pressed={is_on.to_string()}
                onclick={on(move |_| Intent::NarrowFindings((!is_on).then_some(Only::Kind(kind))))}
            >
                { kind.title() }{ " " }<strong>{ grouped(findings.into()) }</strong>
            </button>
        }
    };
    html! {
        <div class="kinds" role="group" aria-label="Show only">{ for kinds.iter().map(button) }</div>
    }
}

/// Opens the group that the picked finding stands for, or leaves it.
fn group_link(only: Option<&Only>, picked: Option<&FindingItem>, listed: u32) -> Option<Html> {
    let (label, next) = match (only, picked) {
        (Some(Only::Group(_)), _) => {
            (format!("← Back from these {} to all findings", grouped(listed.into())), None)
        }
        (_, item) => {
            let label = format!("List all {} of this pattern", grouped(item?.stands_for?.into()));
            (label, Some(Only::Group(item?.finding.group())))
        }
    };
    let onclick = on(move |_| Intent::NarrowFindings(next.clone()));
    Some(
        html! { <p><button type="button" class="link" data-testid="finding-group" {onclick}>{ label }</button></p> },
    )
}

fn option_id(index: u32) -> String {
    format!("finding-{index}")
}

fn options(page: &FindingPage, active: Option<u32>) -> Html {
    let option = |(index, item): (u32, &FindingItem)| {
        let (severity, picked) = (item.finding.kind.severity(), Rc::new(item.clone()));
        let weight = match item.finding.impact {
            Some(Impact::Calls) => "error at calls",
            Some(Impact::BetweenCalls) => "error between calls",
            None => severity.key(),
        };
        html! {
            <div
                key={index}
                id={option_id(index)}
                class={classes!("finding-item", tone(severity))}
                role="option"
                data-testid="finding-item"
                data-pc={item.finding.pc.map(|pc| pc.to_string())}
                aria-selected={(active == Some(index)).to_string()}
                aria-posinset={(index + 1).to_string()}
                aria-setsize={page.total.to_string()}
                onclick={on(move |_| Intent::Go(Move::Finding(index, picked.clone())))}
            >
                <span class="place code">{ printable(&item.place).into_owned() }</span>
                <span class="severity">
                    { " " }{ weight }{ " " }
                    if let Some(count) = item.stands_for {
                        <strong class="badge">{ "× " }{ grouped(count.into()) }</strong>{ " " }
                    }
                </span>
                <span class="gist">{ printable(&item.finding.message.to_string()).into_owned() }</span>
            </div>
        }
    };
    (page.first..).zip(&page.items).map(option).collect()
}
