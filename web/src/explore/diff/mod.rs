//! The Diff view: the functions whose unwind rules differ between two builds.

mod pair;

use std::ops::Range;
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
use crate::worker::{Answer, use_rounds};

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
        let is_excerpt = workspace.program_id().is_some_and(|id| workspace.is_excerpt(id));
        return html! {
            <p class="placeholder">
                if is_excerpt {
                    { "A link holds only part of a file. To compare two builds, " }
                    <FileButton label="open the old one, and then the new" wanted={Wanted::Build} />{ "." }
                } else {
                    { "To see which functions gained or lost unwind data or a frame pointer, and whose frames grew, " }
                    <FileButton label="open another build" wanted={Wanted::Build} />{ "." }
                }
            </p>
        };
    };

    let position = if workspace.diff.builds == Some(builds) { workspace.diff.picked } else { 0 };
    let key = format!("{builds:?}");
    let left = html! {
        <nav class="finding-list" aria-label="Changes">
            <div key="builds" class="diff-builds">
                <BuildChooser {builds} side=0 />
                <BuildChooser {builds} side=1 />
                <div class="stack-links">
                    <button type="button" class="link" onclick={on(move |_| choose([builds[1], builds[0]]))}>{ "swap" }</button>
                    <FileButton label="open another build" wanted={Wanted::Build} />
                </div>
            </div>
            <ChangeList key={&*key} {builds} {position} />
        </nav>
    };
    html! {
        <Columns class="check-view" name="findings" {left} has_stack=false>
            <PickedChange {key} {builds} {position} />
        </Columns>
    }
}

#[derive(Properties, PartialEq)]
struct ChangesProps {
    builds: [ProgramId; 2],
    position: u32,
}

#[hook]
fn use_changes(builds: [ProgramId; 2], range: Range<u32>) -> Answer<DiffPage> {
    use_rounds(
        |round| Some(DiffBuilds { builds, round, range }),
        |page: &DiffPage| page.totals.is_some(),
    )
}

#[component]
fn PickedChange(&ChangesProps { builds, position }: &ChangesProps) -> Html {
    let page = use_changes(builds, position..position + 1).value;
    let change = page.and_then(|page| page.items.first().cloned().map(Rc::new));
    html! { <Pair {builds} {change} /> }
}

#[component]
fn ChangeList(&ChangesProps { builds, position }: &ChangesProps) -> Html {
    let (range, on_sight) = use_window(0..32, None);
    let answer = use_changes(builds, range);
    let page = answer.value.unwrap_or_default();
    let count = page.totals.map_or(0, |it| it.changed + it.added + it.removed);

    let pick = move |picked| Intent::SetDiff(DiffChoice { builds: Some(builds), picked });
    let option = |(index, change)| item(index, change, position == index, on(move |_| pick(index)));
    let options: Html = (page.first..).zip(&page.items).map(option).collect();
    let held = page.first..page.first + page.items.len() as u32;
    let active = held.contains(&position).then(|| format!("change-{position}"));
    let onkeydown = on_key(move |event| {
        keys::list_move(event, PAGE_STEP)?.destination(Some(position), count).map(pick)
    });
    html! {
        <>
            if let Some(problem) = answer.problem {
                <ProblemNote {problem} />
            } else if let Some(totals) = page.totals {
                { tallies(totals) }
            } else {
                <progress aria-label="Functions compared" value={page.percent.to_string()} max="100" />
            }
            if count > 0 {
                <VirtualList role="listbox" label="Changes" {count} heights={RowHeights::even(ROW_HEIGHT)}
                    first={page.first} reveal={Some(position)} {active} {on_sight} {onkeydown}>
                    { options }
                </VirtualList>
            } else if page.totals.is_some() {
                <p class="no-findings dim">{ "Every function has the same rules in both." }</p>
            }
        </>
    }
}

fn choose(builds: [ProgramId; 2]) -> Intent {
    Intent::SetDiff(DiffChoice { builds: Some(builds), picked: 0 })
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
    let app = use_app();
    let mut programs = app.workspace().catalog.programs.clone();
    programs.retain(|item| !app.workspace().is_excerpt(item.id));
    let position = programs.iter().position(|item| item.id == builds[side]);
    let node = use_chosen(position.unwrap_or(0).to_string());

    // Two builds often have one name.
    let option = |(position, item): (usize, &ProgramItem)| {
        let label = format!("{}. {}", position + 1, printable(&item.name));
        html! { <option value={position.to_string()}>{ label }</option> }
    };
    let options: Html = programs.iter().enumerate().map(option).collect();
    let onchange = move |event: Event| {
        if let Some(item) = value_of(&event).parse().ok().and_then(|at: usize| programs.get(at)) {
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
