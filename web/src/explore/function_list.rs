//! The search box and the list of functions.

use std::ops::Range;

use gloo_events::{EventListener, EventListenerOptions};
use unwind_protocol::Address;
use unwind_protocol::explore::{FunctionItem, FunctionPage, ListFunctions, Selection, grouped};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, HtmlInputElement};
use yew::platform::spawn_local;
use yew::prelude::*;

use super::function_item::{Item, option_id};
use crate::location;
use crate::shell::FILE_INPUT;
use crate::state::{Action, use_app};
use crate::ui::VirtualList;
use crate::ui::browser::document;
use crate::worker::{ask, use_query};

const LIST_ID: &str = "functions";
const ROW_HEIGHT: u32 = 24;
const PAGE_STEP: u32 = 20;
const NOT_IN_MEMBER: &str = "None in this member. Enter looks for the whole name in the others.";

#[component]
pub fn FunctionList() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let search = use_state_eq(String::new);
    let window = use_state_eq(|| 0..48);
    let arriving = workspace.arriving().is_some();
    // Scrubbing stays within one function, so only a jump can move the selection.
    let around = use_memo((app.jumps, workspace.subject), |_| workspace.pc());
    let query = workspace.program_id().filter(|_| !arriving).map(|program| ListFunctions {
        program,
        filter: workspace.filter,
        search: (*search).clone(),
        range: (*window).clone(),
        around: *around,
    });
    let answer = use_query(query.clone());
    let page = answer.value.unwrap_or_default();
    // A new search shows its best matches, which are at the top.
    let jumps_at_search = use_memo((*search).clone(), |_| app.jumps);
    let follows_selection = search.is_empty() || *jumps_at_search != app.jumps;

    let on_search = use_callback(window.len() as u32, {
        let (search, window) = (search.setter(), window.setter());
        move |text: String, &len| {
            if !text.is_empty() {
                window.set(0..len);
            }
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
    let on_window = move |wanted: Range<u32>| {
        if wanted.start < window.start || wanted.end > window.end {
            window.set(wanted);
        }
    };
    let shown = page.first..page.first + page.items.len() as u32;
    let active = page.around.filter(|index| shown.contains(index));
    let (total, around) = (page.total, page.around);
    let is_in_archive =
        workspace.program.as_ref().is_some_and(|it| it.id.member.is_some() && !it.sparse);
    let format = workspace.selection.and_then(|selection| selection.format);
    let on_select = use_memo(format, |&format| {
        app.callback(move |pc| Action::Select(Selection { pc, format, entry: None }))
    });
    let item = |(index, item): (u32, &FunctionItem)| {
        let (item, on_select) = (item.clone(), (*on_select).clone());
        html! { <Item key={index} {item} {index} {total} is_selected={around == Some(index)} {on_select} /> }
    };
    html! {
        <nav class="function-list" aria-label="Functions">
            <SearchBox {on_search} on_find={(*on_find).clone()} {arriving} />
            <ListHeading {total} is_narrowed={workspace.filter.is_some() || !search.is_empty()} />
            if total > 0 {
                <VirtualList
                    id={LIST_ID}
                    role="listbox"
                    label="Functions"
                    count={total}
                    row_height={ROW_HEIGHT}
                    first={page.first}
                    reveal={around.filter(|_| follows_selection)}
                    content={format!("{total} {}", *search)}
                    active={active.map(option_id)}
                    {on_window}
                    onkeydown={on_key(&on_select, query, &page)}
                >
                    { for shown.zip(&page.items).map(item) }
                </VirtualList>
            } else {
                <p class="no-functions dim">
                    if answer.fresh && !search.is_empty() {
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
            let page = ask(ListFunctions { range: index..index + 1, ..query }).await;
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

#[derive(Properties, PartialEq)]
struct SearchBoxProps {
    on_search: Callback<String>,
    on_find: Callback<String>,
    /// The text is cleared when a file is chosen, not when it is ready: by then it may be new.
    arriving: bool,
}

#[component]
fn SearchBox(props: &SearchBoxProps) -> Html {
    let input = use_node_ref();
    let clear = {
        let (input, on_search) = (input.clone(), props.on_search.clone());
        move || {
            input.cast::<HtmlInputElement>().inspect(|input| input.set_value(""));
            on_search.emit(String::new());
        }
    };
    let clear_now = clear.clone();
    use_effect_with(props.arriving, move |&arriving| {
        if arriving {
            clear_now();
        }
    });
    use_effect_with(input.clone(), |input| {
        let listener = focus_on_slash(input.clone());
        move || drop(listener)
    });

    let text_of = |event: &Event| event.target_unchecked_into::<HtmlInputElement>().value();
    let oninput = props.on_search.reform(move |event: InputEvent| text_of(&event));
    let on_find = props.on_find.clone();
    let onclick = {
        let clear = clear.clone();
        move |_| clear()
    };
    let onkeydown = move |event: KeyboardEvent| match event.key().as_str() {
        "Enter" if !text_of(&event).trim().is_empty() => on_find.emit(text_of(&event)),
        "Escape" => clear(),
        "ArrowDown" => {
            event.prevent_default();
            let list = document().get_element_by_id(LIST_ID);
            list.and_then(|list| list.unchecked_into::<HtmlElement>().focus().ok());
        }
        _ => {}
    };
    html! {
        <div class="search" role="search">
            <input
                ref={input}
                type="text"
                data-testid="search"
                placeholder="Function or address"
                aria-label="Function name, name+offset or address"
                aria-keyshortcuts="/"
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                {oninput}
                {onkeydown}
            />
            <kbd aria-hidden="true">{ "/" }</kbd>
            <button type="button" class="close" aria-label="Clear the search" {onclick}>
                { "×" }
            </button>
        </div>
    }
}

fn focus_on_slash(input: NodeRef) -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&document(), "keydown", options, move |event| {
        let is_slash = event.dyn_ref::<KeyboardEvent>().is_some_and(|event| event.key() == "/");
        let target = event.target_dyn_into::<Element>();
        let is_typing = target.is_some_and(|at| at.matches("input, textarea") == Ok(true));
        if let Some(input) = input.cast::<HtmlInputElement>().filter(|_| is_slash && !is_typing) {
            event.prevent_default();
            input.focus().ok();
            input.select();
        }
    })
}
