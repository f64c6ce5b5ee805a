//! The choice of target, undo and redo, and the user's other drafts.

use js_sys::Date;
use unwind_protocol::TargetName;
use unwind_protocol::explore::counted;
use unwind_protocol::playground::Design;
use wasm_bindgen::JsValue;
use yew::prelude::*;

use crate::app::{on, use_app};
use crate::browser::dom::value_of;
use crate::state::drafts::{Draft, DraftId};
use crate::state::intent::{Direction, Intent, Writing};
use crate::state::mode::Editor;
use crate::ui::{Menu, close_menu, shown, use_chosen};

/// How much of a source is searched for its title, and how much of that is shown.
const TITLE_LINES: usize = 200;
const TITLE_LENGTH: usize = 60;

#[derive(Properties, PartialEq)]
pub struct TargetChoiceProps {
    pub targets: &'static [TargetName],
    pub target: TargetName,
}

#[component]
pub fn TargetChoice(props: &TargetChoiceProps) -> Html {
    let (current, node) = (props.target, use_chosen(props.target.key().to_owned()));
    let target = move |event: Event| TargetName::from_key(&value_of(&event)).unwrap_or(current);
    let onchange = on(move |event| Intent::Write(Writing::SetTarget(target(event))));
    html! {
        <select aria-label="Target" data-testid="target" ref={node} {onchange}>
            for target in props.targets {
                <option value={target.key()}>{ target.title() }</option>
            }
        </select>
    }
}

#[derive(Properties, PartialEq)]
pub struct EditorProps {
    pub editor: Editor,
}

/// The two ways to start in the playground.
#[component]
pub fn EditorChoice(&EditorProps { editor }: &EditorProps) -> Html {
    let way = |label: &'static str, other: Editor| {
        let onclick = on(move |_| Intent::SetMode(other.mode()));
        html! { <button type="button" aria-pressed={(other == editor).to_string()} {onclick}>{ label }</button> }
    };
    html! {
        <div class="segmented editor-choice" role="group" aria-label="Start from">
            { way("Assembly", Editor::Playground) }
            { way("Frame designer", Editor::Designer) }
        </div>
    }
}

#[component]
pub fn DraftTools(&EditorProps { editor }: &EditorProps) -> Html {
    let app = use_app();
    let drafts = &app.bench(editor).drafts;
    let step = |label: &'static str, direction| {
        let onclick = on(move |_| Intent::Write(Writing::Step(direction)));
        html! { <button type="button" class="button" aria-disabled={(!drafts.can(direction)).to_string()} {onclick}>{ label }</button> }
    };

    let mut others = drafts.own();
    others.retain(|&(id, _)| Some(id) != drafts.shown_id());
    html! {
        <>
            { step("Undo", Direction::Undo) }
            { step("Redo", Direction::Redo) }
            <Menu label="Drafts" testid="drafts" class="draft-list">
                if others.is_empty() {
                    <li><span class="dim">{ "You have no other drafts in this browser." }</span></li>
                }
                for (id, draft) in others {
                    { item(editor, id, draft) }
                }
            </Menu>
        </>
    }
}

fn item(editor: Editor, id: DraftId, draft: &Draft) -> Html {
    let choose = |writing: Writing| {
        on(move |event: MouseEvent| {
            close_menu(&event);
            Intent::Write(writing.clone())
        })
    };
    let title = title(editor, &draft.text);
    let time = (draft.changed_at > 0).then(|| {
        let date = Date::new(&(draft.changed_at as f64).into());
        format!(" · {}", String::from(date.to_locale_string("default", &JsValue::UNDEFINED)))
    });
    html! {
        <li>
            <button type="button" data-testid="draft" onclick={choose(Writing::Show(id))}>
                <span class="code">{ &title }</span>
                <span class="dim">{ " " }{ draft.target.title() }{ time }</span>
            </button>
            <button type="button" class="close" aria-label={format!("Discard {title}")}
                onclick={choose(Writing::Discard(id))}>{ "×" }</button>
        </li>
    }
}

/// A design's named slots, or a source's first label.
fn title(editor: Editor, text: &str) -> String {
    let title = match editor {
        Editor::Designer => {
            let slots = Design::parse(text).map(|design| design.slots).unwrap_or_default();
            let names = slots.iter().map(|slot| slot.name.as_str()).filter(|name| !name.is_empty());
            format!(
                "{}: {}",
                counted(slots.len() as u64, "slot"),
                names.collect::<Vec<_>>().join(", ")
            )
        }
        Editor::Playground | Editor::Exercise => {
            let mut lines =
                text.lines().take(TITLE_LINES).map(str::trim).filter(|it| !it.is_empty());
            let is_name = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let label =
                lines.clone().find_map(|line| Some(line.split_once(':')?.0).filter(is_name));
            label.or(lines.next()).unwrap_or_default().to_owned()
        }
    };
    shown(&title.chars().take(TITLE_LENGTH).collect::<String>())
}
