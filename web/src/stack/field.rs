//! A box for one word, register or address. It takes hex, or a name such as `main+0x12`.

use unwind_protocol::message::Problem;
use unwind_protocol::stack::Home;
use web_sys::Element;
use yew::prelude::*;

use crate::app::send;
use crate::browser::dom::{bring_into_view, value_of};
use crate::state::field::{Entry, Field};
use crate::state::intent::{Intent, StackChange};
use crate::state::workspace::Workspace;
use crate::ui::ProblemNote;

/// The little that the boxes need of the state, so that a move of the PC does not redraw them all.
#[derive(Clone, Default, PartialEq)]
pub struct Entries {
    /// What was entered and has not become a value: it waits, or was refused.
    unsettled: Vec<(Entry, Option<Problem>)>,
    /// The boxes still show the stack before, so what is typed there would land in another.
    is_stale: bool,
}

impl Entries {
    pub fn of(workspace: &Workspace) -> Self {
        let is_stale = workspace.walk.stack_count != workspace.stack_count;
        Self { unsettled: workspace.unsettled_entries(), is_stale }
    }
}

#[derive(Properties, PartialEq)]
pub struct FieldBoxProps {
    pub field: Field,
    pub text: AttrValue,
    /// Bytes that the value may take.
    pub size: u8,
    pub label: AttrValue,
    #[prop_or(AttrValue::Static("unknown"))]
    pub placeholder: AttrValue,
    #[prop_or_default]
    pub class: Classes,
    /// Marks the box as one of the list of stack words.
    #[prop_or_default]
    pub is_stack_word: bool,
}

/// Enter or leaving the box applies what was typed, and Escape drops it.
#[component]
pub fn FieldBox(props: &FieldBoxProps) -> Html {
    let entries = use_context::<Entries>().unwrap_or_default();
    let (typed, redraw) = (use_mut_ref(|| None::<String>), use_force_update());

    let on_event = {
        let (typed, current) = (typed.clone(), props.entry(props.text.to_string()));
        Callback::from(move |(event, key): (Event, String)| {
            let entry = Entry { text: value_of(&event), ..current.clone() };
            match (event.type_().as_str(), key.as_str()) {
                ("input", _) => _ = typed.replace(Some(entry.text)),
                ("blur", _) if typed.borrow().is_none() => return,
                ("blur", _) | (_, "Enter") => {
                    typed.take();
                    enter(entry, &current);
                }
                (_, "Escape") => {
                    typed.take();
                    send(Intent::Stack(StackChange::Abandon(entry.field)));
                }
                _ => return,
            }
            redraw.force_update();
        })
    };

    let typed = typed.borrow().clone();
    let unsettled = entries.unsettled.iter().find(|(entry, _)| entry.field == props.field);
    let problem = unsettled.and_then(|(_, problem)| problem.clone()).filter(|_| typed.is_none());
    let is_typing = typed.is_some() || problem.is_some();
    let value = typed.or(unsettled.map(|(entry, _)| entry.text.clone()));

    let input = use_node_ref();
    use_effect_with((input.clone(), problem.clone()), |(input, problem)| {
        let note = || input.cast::<Element>()?.next_element_sibling();
        problem.as_ref().and_then(|_| note()).iter().for_each(bring_into_view);
    });
    let address = match props.field {
        Field::At(Home::Word(address)) if props.is_stack_word => Some(format!("{address:#x}")),
        _ => None,
    };
    html! {
        <>
            <input
                ref={input}
                type="text"
                class={classes!("stack-field", props.class.clone(), is_typing.then_some("typing"))}
                data-testid={props.is_stack_word.then_some("stack-word")}
                data-address={address}
                aria-label={props.label.clone()}
                aria-invalid={problem.is_some().then_some("true")}
                placeholder={props.placeholder.clone()}
                readonly={entries.is_stale}
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                value={value.map_or(props.text.clone(), AttrValue::from)}
                oninput={on_event.reform(|event: InputEvent| (event.into(), String::new()))}
                onblur={on_event.reform(|event: FocusEvent| (event.into(), String::new()))}
                onkeydown={on_event.reform(|event: KeyboardEvent| (event.clone().into(), event.key()))}
            />
            if let Some(problem) = problem {
                <ProblemNote {problem} />
            }
        </>
    }
}

impl FieldBoxProps {
    fn entry(&self, text: String) -> Entry {
        Entry { field: self.field.clone(), text, size: self.size }
    }
}

/// Nothing, or the value that is there already, is no edit.
fn enter(entry: Entry, current: &Entry) {
    let is_same_number =
        matches!(entry.number(), Some(Ok(_))) && entry.number() == current.number();
    let is_no_edit = entry.text.trim().is_empty() || entry == *current || is_same_number;
    let change =
        if is_no_edit { StackChange::Abandon(entry.field) } else { StackChange::Enter(entry) };
    send(Intent::Stack(change));
}

/// A value with all the digits of its size, or nothing if it is unknown.
pub fn padded(value: Option<u64>, size: u8) -> String {
    let width = 2 + 2 * usize::from(size);
    value.map(|value| format!("{value:#0width$x}")).unwrap_or_default()
}
