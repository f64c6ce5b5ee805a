//! A dump's threads: one to choose, and all of them with equal stacks folded together.

use unwind_protocol::brief;
use unwind_protocol::explore::counted;
use unwind_protocol::stack::{ListThreads, ThreadGroup};
use yew::prelude::*;

use crate::app::{on, send, use_app};
use crate::browser::dom::value_of;
use crate::state::effect::Pace;
use crate::state::intent::{Intent, StackChange};
use crate::ui::{shown, use_chosen};
use crate::worker::use_query_at;

/// The chooser has the others.
const MAX_GROUPS: usize = 200;
const THREADS_NAMED: usize = 4;

#[derive(Properties, PartialEq)]
pub struct ThreadsProps {
    pub threads: Vec<(u32, String)>,
    pub chosen: Option<u32>,
}

#[component]
pub fn Threads(props: &ThreadsProps) -> Html {
    let node = use_chosen(props.chosen.map(|id| id.to_string()).unwrap_or_default());
    let onchange = |event: Event| {
        if let Ok(thread) = value_of(&event).parse() {
            send(Intent::Stack(StackChange::SelectThread(thread)));
        }
    };
    let setting = use_app().workspace().stack_setting();
    let query = (props.threads.len() > 1).then_some(ListThreads { setting });
    let groups = use_query_at(Pace::Later, query).value;
    html! {
        <>
            <label class="stack-setting">
                <span>{ "Thread" }</span>
                <select ref={node} {onchange}>
                    for (id, title) in &props.threads {
                        <option value={id.to_string()}>{ shown(title) }</option>
                    }
                </select>
            </label>
            if let Some(groups) = groups {
                <details class="stack-threads" open=true data-testid="threads">
                    <summary>
                        { counted(props.threads.len() as u64, "thread") }{ ", with " }
                        { counted(groups.len() as u64, "different stack") }
                    </summary>
                    <ul>{ for groups.iter().take(MAX_GROUPS).map(|it| group(it, props.chosen)) }</ul>
                </details>
            }
        </>
    }
}

fn group(group: &ThreadGroup, chosen: Option<u32>) -> Html {
    let ThreadGroup { threads, signal, frames, frame_count } = group;
    let mut ids = Vec::from_iter(threads.iter().take(THREADS_NAMED).map(u32::to_string)).join(", ");
    if threads.len() > THREADS_NAMED {
        ids += ", …";
    }
    let name = |frame: &String| brief(frame.split("+0x").next().unwrap_or(frame)).to_string();
    let names = frames.iter().map(name).chain((*frame_count > frames.len()).then(|| "…".into()));

    let (is_chosen, first) = (chosen.is_some_and(|id| threads.contains(&id)), threads[0]);
    let onclick = on(move |_| Intent::Stack(StackChange::SelectThread(first)));
    html! {
        <li>
            <button type="button" data-testid="thread-group" aria-pressed={is_chosen.to_string()} {onclick}>
                if threads.len() > 1 {
                    <strong>{ threads.len() }{ " threads: " }</strong>
                }
                { ids }
                if let Some(signal) = signal {
                    <strong class="signal">{ " " }{ shown(signal) }</strong>
                }
                <span class="code dim">{ " " }{ shown(&Vec::from_iter(names).join(" ← ")) }</span>
            </button>
        </li>
    }
}
