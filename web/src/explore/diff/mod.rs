//! The Diff view: the functions whose unwind rules differ between two builds.

mod pair;

use std::rc::Rc;

use unwind_protocol::check::{Change, DiffBuilds, DiffPage, DiffTotals, FunctionChange};
use unwind_protocol::explore::{ProgramItem, grouped};
use unwind_protocol::message::ProgramId;
use unwind_protocol::{brief, printable};
use yew::prelude::*;

use self::pair::Pair;
use super::columns::{Columns, in_place_of_file};
use crate::app::{FileButton, Wanted, on, on_key, send, use_app};
use crate::browser::dom::value_of;
use crate::keys;
use crate::state::intent::Intent;
use crate::state::workspace::DiffChoice;
use crate::ui::{ProblemNote, RowHeights, VirtualList, shown, use_chosen, use_window};
use crate::worker::use_rounds;

const ROW_HEIGHT: u32 = 62;
const PAGE_STEP: i32 = 10;
const HINT: &str = "Two builds of it can be compared, function by function.";

#[component]
pub fn DiffView() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    if let Some(placeholder) = in_place_of_file(workspace, HINT) {
        return placeholder;
    }
    let Some(builds) = workspace.builds() else {
        return html! {
            <p class="placeholder">
                { "To see which functions gained or lost unwind data or a frame pointer, and whose frames grew, " }
                <FileButton label="open another build" wanted={Wanted::Build} />{ "." }
            </p>
        };
    };

    let picked = workspace.diff.picked.clone().filter(|_| workspace.diff.builds == Some(builds));
    let position = picked.as_ref().map(|&(position, _)| position);
    let left = html! { <ChangeList key={format!("{builds:?}")} {builds} {position} /> };
    html! {
        <Columns class="check-view" name="findings" {left} has_stack=false>
            <Pair {builds} change={picked.map(|(_, change)| change)} />
        </Columns>
    }
}

#[derive(Properties, PartialEq)]
struct ChangeListProps {
    builds: [ProgramId; 2],
    position: Option<u32>,
}

#[component]
fn ChangeList(&ChangeListProps { builds, position }: &ChangeListProps) -> Html {
    let (range, on_sight) = use_window(0..32, None);
    let query = |round| Some(DiffBuilds { builds, round, range });
    let answer = use_rounds(query, |page: &DiffPage| page.totals.is_some());
    let page = answer.value.unwrap_or_default();
    let count = page.totals.map_or(0, |it| it.changed + it.added + it.removed);

    let pick = {
        let page = page.clone();
        move |index: u32| {
            let change = page.items.get(index.checked_sub(page.first)? as usize)?;
            let picked = Some((index, Rc::new(change.clone())));
            Some(Intent::SetDiff(DiffChoice { builds: Some(builds), picked }))
        }
    };
    // The first change is shown until the user picks another.
    let first = pick.clone();
    use_effect_with(position.is_none() && count > 0, move |&is_due| {
        first(0).filter(|_| is_due).into_iter().for_each(send);
    });

    let option = |(index, change): (u32, &FunctionChange)| {
        let pick = pick.clone();
        item(
            index,
            change,
            position == Some(index),
            (move |_| pick(index).into_iter().for_each(send)).into(),
        )
    };
    let options: Html = (page.first..).zip(&page.items).map(option).collect();
    let held = page.first..page.first + page.items.len() as u32;
    let active = position.filter(|it| held.contains(it)).map(|it| format!("change-{it}"));
    let onkeydown = on_key(move |event| {
        let wanted = keys::list_move(event, PAGE_STEP)?.destination(position, count)?;
        pick(wanted.clamp(held.start, held.end.checked_sub(1)?))
    });

    let swap = on(move |_| choose([builds[1], builds[0]]));
    html! {
        <nav class="finding-list" aria-label="Changes">
            <div class="diff-builds">
                <BuildChooser {builds} side=0 />
                <BuildChooser {builds} side=1 />
                <div class="stack-links">
                    <button type="button" class="link" onclick={swap}>{ "swap" }</button>
                    <FileButton label="open another build" wanted={Wanted::Build} />
                </div>
            </div>
            if let Some(problem) = answer.problem {
                <ProblemNote {problem} />
            } else if let Some(totals) = page.totals {
                { tallies(totals) }
            } else {
                <progress aria-label="Functions compared" value={page.percent.to_string()} max="100" />
            }
            if count > 0 {
                <VirtualList role="listbox" label="Changes" {count} heights={RowHeights::even(ROW_HEIGHT)}
                    first={page.first} reveal={position} {active} {on_sight} {onkeydown}>
                    { options }
                </VirtualList>
            } else if page.totals.is_some() {
                <p class="no-findings dim">{ "Every function has the same rules in both." }</p>
            }
        </nav>
    }
}

fn choose(builds: [ProgramId; 2]) -> Intent {
    Intent::SetDiff(DiffChoice { builds: Some(builds), picked: None })
}

fn tallies(DiffTotals { added, removed, changed, same }: DiffTotals) -> Html {
    let figures =
        [(changed, "changed"), (added, "added"), (removed, "removed"), (same, "the same")];
    html! {
        <p class="tallies" data-testid="diff-summary">
            for (number, words) in figures {
                <span class="tally"><strong>{ grouped(number.into()) }</strong>{ " " }{ words }{ " " }</span>
            }
        </p>
    }
}

fn item(
    index: u32,
    change: &FunctionChange,
    is_picked: bool,
    onclick: Callback<MouseEvent>,
) -> Html {
    let word = match change.change {
        Change::Changed => "changed",
        Change::Added => "added",
        Change::Removed => "removed",
    };
    html! {
        <div key={index} id={format!("change-{index}")} class="finding-item" role="option"
            data-testid="diff-item" aria-selected={is_picked.to_string()} {onclick}>
            <span class="place code">{ shown(&brief(change.function.as_deref().unwrap_or("(no name)"))) }</span>
            <span class="severity">{ " " }{ word }{ " " }</span>
            <span class="gist">{ shown(&change.message) }</span>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct BuildChooserProps {
    builds: [ProgramId; 2],
    side: usize,
}

#[component]
fn BuildChooser(&BuildChooserProps { builds, side }: &BuildChooserProps) -> Html {
    let catalog = use_app().workspace().catalog.clone();
    let position = catalog.programs.iter().position(|item| item.id == builds[side]);
    let node = use_chosen(position.unwrap_or(0).to_string());

    // Two builds often have one name.
    let option = |(position, item): (usize, &ProgramItem)| {
        let label = format!("{}. {}", position + 1, printable(&item.name));
        html! { <option value={position.to_string()}>{ label }</option> }
    };
    let options: Html = catalog.programs.iter().enumerate().map(option).collect();
    let onchange = move |event: Event| {
        if let Some(item) =
            value_of(&event).parse().ok().and_then(|at: usize| catalog.programs.get(at))
        {
            let mut builds = builds;
            builds[side] = item.id;
            send(choose(builds));
        }
    };
    html! {
        <label class="stack-setting">
            <span>{ ["Old", "New"][side] }</span>
            <select ref={node} {onchange}>{ options }</select>
        </label>
    }
}
