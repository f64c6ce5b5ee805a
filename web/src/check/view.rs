//! The Check view: every finding of a file, beside the function that the selected one is about.

use unwind_protocol::check::{FindingItem, FindingPage, Kind, ListFindings, Progress};
use unwind_protocol::explore::grouped;
use unwind_protocol::printable;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::finding::FindingCard;
use super::job::use_job;
use super::tone;
use super::totals::{JobStatus, SframeTotals};
use crate::explore::FunctionPane;
use crate::shell::FILE_INPUT;
use crate::stack::StackPanel;
use crate::state::{Action, use_app};
use crate::ui::{VirtualList, use_window};
use crate::worker::{ask, use_query};

const ROW_HEIGHT: u32 = 62;
const PAGE_STEP: u32 = 10;

#[component]
pub fn CheckView() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let program = workspace.program_id().filter(|_| workspace.arriving().is_none());
    let picked = use_state_eq(|| None);
    let on_pick = {
        let (app, picked) = (app.clone(), picked.setter());
        Callback::from(move |item: FindingItem| {
            app.dispatch(item.selection.map_or(Action::ShowOverview, Action::Select));
            picked.set(Some((program, item)));
        })
    };
    let picked = (*picked).clone().filter(|(of, _)| *of == program).map(|(_, item)| item);
    if program.is_none() {
        return html! {
            <label class="drop-box large" for={FILE_INPUT}>
                <strong>{ "Drop an ELF file here, or choose one" }</strong>
                { "Its unwind tables will be checked against its machine code." }
            </label>
        };
    }
    let of_structure =
        picked.as_ref().map(|item| &item.finding).filter(|finding| !finding.is_of_function());
    html! {
        <div class="explorer check-view">
            <FindingList key={format!("{program:?}")} picked={picked.clone()} {on_pick} />
            <div class="centre">
                if let Some(finding) = of_structure {
                    <div class="findings of-structure"><FindingCard finding={finding.clone()} /></div>
                }
                if workspace.selection.is_some() {
                    <FunctionPane />
                } else if of_structure.is_none() {
                    <p class="placeholder">
                        { "The checker follows every path through each function, and asks at each instruction \
                           whether the table's rules find the real caller. Choose a finding to see it in the code." }
                    </p>
                }
            </div>
            if workspace.has_stack() {
                <div class="side"><StackPanel /></div>
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct FindingListProps {
    picked: Option<FindingItem>,
    on_pick: Callback<FindingItem>,
}

#[component]
fn FindingList(props: &FindingListProps) -> Html {
    let progress = use_job().progress;
    let kind = use_state_eq(|| None::<Kind>);
    let (window, on_sight) = use_window(0..32);
    // The position of the picked finding, kept for when it has been scrolled out of the window.
    let cursor = use_state_eq(|| None::<u32>);
    let query = progress.as_ref().map(|progress| ListFindings {
        program: progress.program,
        kind: *kind,
        range: window,
        checked: progress.checked,
    });
    let page = use_query(query.clone()).value.unwrap_or_default();
    let active =
        (page.first..).zip(&page.items).find(|(_, item)| Some(*item) == props.picked.as_ref());
    let active = active.map(|(index, _)| index);
    let on_pick = {
        let cursor = cursor.setter();
        props.on_pick.reform(move |(index, item)| {
            cursor.set(Some(index));
            item
        })
    };
    let on_kind = {
        let (kind, cursor) = (kind.setter(), cursor.setter());
        Callback::from(move |chosen| {
            kind.set(chosen);
            cursor.set(None);
        })
    };
    html! {
        <nav class="finding-list" aria-label="Findings">
            <JobStatus />
            if let Some(progress) = &progress {
                { kinds(progress, *kind, &on_kind) }
            }
            if page.total > 0 {
                <VirtualList
                    role="listbox"
                    label="Findings"
                    count={page.total}
                    row_height={ROW_HEIGHT}
                    first={page.first}
                    reveal={*cursor}
                    content={kind.map_or("", Kind::key)}
                    active={active.map(option_id)}
                    {on_sight}
                    onkeydown={on_key(query, active.or(*cursor), page.total, on_pick.clone())}
                >
                    { options(&page, active, &on_pick) }
                </VirtualList>
            } else {
                <p class="no-findings dim">
                    if progress.is_some_and(|progress| progress.is_complete() && progress.kinds.is_empty()) {
                        { "Nothing to report." }
                    }
                </p>
            }
            <SframeTotals />
        </nav>
    }
}

fn kinds(progress: &Progress, chosen: Option<Kind>, on_kind: &Callback<Option<Kind>>) -> Html {
    let button = |&(kind, findings): &(Kind, u32)| {
        let is_on = chosen == Some(kind);
        html! {
            <button
                type="button"
                class={classes!("kind", tone(kind.severity()))}
                aria-pressed={is_on.to_string()}
                onclick={on_kind.reform(move |_| (!is_on).then_some(kind))}
            >
                { kind.title() }{ " " }<strong>{ grouped(findings.into()) }</strong>
            </button>
        }
    };
    html! {
        <div class="kinds" role="group" aria-label="Show only">{ for progress.kinds.iter().map(button) }</div>
    }
}

fn option_id(index: u32) -> String {
    format!("finding-{index}")
}

fn options(
    page: &FindingPage,
    active: Option<u32>,
    on_pick: &Callback<(u32, FindingItem)>,
) -> Html {
    let option = |(index, item): (u32, &FindingItem)| {
        let (severity, picked) = (item.finding.kind.severity(), item.clone());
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
                onclick={on_pick.reform(move |_| (index, picked.clone()))}
            >
                <span class="place code">{ printable(&item.place).into_owned() }</span>
                <span class="severity">{ " " }{ severity.key() }{ " " }</span>
                <span class="gist">{ printable(&item.finding.message.to_string()).into_owned() }</span>
            </div>
        }
    };
    (page.first..).zip(&page.items).map(option).collect()
}

fn on_key(
    query: Option<ListFindings>,
    current: Option<u32>,
    total: u32,
    on_pick: Callback<(u32, FindingItem)>,
) -> Callback<KeyboardEvent> {
    Callback::from(move |event: KeyboardEvent| {
        let wanted = match (event.key().as_str(), current) {
            ("Home", _) | ("ArrowDown" | "ArrowUp" | "Enter", None) => 0,
            ("End", _) => total,
            ("ArrowDown", Some(index)) => index + 1,
            ("ArrowUp", Some(index)) => index.saturating_sub(1),
            ("PageDown", Some(index)) => index + PAGE_STEP,
            ("PageUp", Some(index)) => index.saturating_sub(PAGE_STEP),
            _ => return,
        };
        event.prevent_default();
        let (index, on_pick) = (wanted.min(total - 1), on_pick.clone());
        let Some(query) = query.clone() else { return };
        spawn_local(async move {
            let page = ask(ListFindings { range: index..index + 1, ..query }).await;
            if let Some(item) = page.unwrap_or_default().items.pop() {
                on_pick.emit((index, item));
            }
        });
    })
}
