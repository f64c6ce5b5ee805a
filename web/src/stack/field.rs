//! A box for one word, register or address. It takes hex, or a name such as `main+0x12`.

use unwind_protocol::message::Problem;
use unwind_protocol::stack::Home;
use web_sys::{Element, HtmlInputElement};
use yew::platform::spawn_local;
use yew::prelude::*;

use super::editor::{Edit, Editor};
use crate::ui::ProblemNote;

#[derive(Properties, PartialEq)]
pub struct FieldProps {
    pub editor: Editor,
    pub edit: Edit,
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

#[derive(Clone, Default, PartialEq)]
enum Draft {
    #[default]
    None,
    Typed(String),
    /// Shown until the engine's answer comes, so that the old value does not flash back.
    Applied(String),
    Refused(String, Problem),
}

/// Enter or leaving the box applies what was typed, and Escape drops it.
#[component]
pub fn Field(props: &FieldProps) -> Html {
    let draft = use_state_eq(Draft::default);
    let setter = draft.setter();
    use_effect_with((props.text.clone(), props.edit.clone()), move |_| setter.set(Draft::None));

    let apply = {
        let (editor, edit, size) = (props.editor.clone(), props.edit.clone(), props.size);
        let (setter, current) = (draft.setter(), props.text.clone());
        Callback::from(move |text: String| {
            if text.trim().is_empty() || text == current.as_str() {
                return setter.set(Draft::None);
            }
            setter.set(Draft::Applied(text.clone()));
            let (editor, edit, setter) = (editor.clone(), edit.clone(), setter.clone());
            let old = hex_digits(&current).and_then(|digits| to_value(&digits, false, size));
            spawn_local(async move {
                match interpret(&editor, &edit, &text, size).await {
                    Ok(value) if old == Some(value) => setter.set(Draft::None),
                    Ok(value) => editor.apply(&edit, value),
                    Err(problem) => setter.set(Draft::Refused(text, problem)),
                }
            });
        })
    };
    let oninput = {
        let setter = draft.setter();
        move |event: InputEvent| setter.set(Draft::Typed(typed(&event)))
    };
    let onkeydown = {
        let (setter, apply) = (draft.setter(), apply.clone());
        move |event: KeyboardEvent| match event.key().as_str() {
            "Enter" => apply.emit(typed(&event)),
            "Escape" => setter.set(Draft::None),
            _ => {}
        }
    };
    let onblur = {
        let draft = draft.clone();
        move |_| match &*draft {
            Draft::Typed(text) => apply.emit(text.clone()),
            Draft::Applied(_) => draft.set(Draft::None),
            Draft::None | Draft::Refused(..) => {}
        }
    };

    let (value, problem) = match &*draft {
        Draft::None => (props.text.clone(), None),
        Draft::Typed(text) | Draft::Applied(text) => (text.clone().into(), None),
        Draft::Refused(text, problem) => (text.clone().into(), Some(problem.clone())),
    };
    let input = use_node_ref();
    use_effect_with((input.clone(), problem.clone()), |(input, problem)| {
        let note = input.cast::<Element>().and_then(|input| input.next_element_sibling());
        note.iter().filter(|_| problem.is_some()).for_each(super::bring_into_view);
    });
    let is_typing = matches!(*draft, Draft::Typed(_) | Draft::Refused(..));
    let address = match props.edit {
        Edit::At(Home::Word(address)) if props.is_stack_word => Some(format!("{address:#x}")),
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
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                {value}
                {oninput}
                {onkeydown}
                {onblur}
            />
            if let Some(problem) = problem {
                <ProblemNote {problem} />
            }
        </>
    }
}

pub fn typed(event: &Event) -> String {
    event.target_unchecked_into::<HtmlInputElement>().value()
}

/// A value with all the digits of its size, or nothing if it is unknown.
pub fn padded(value: Option<u64>, size: u8) -> String {
    let width = 2 + 2 * usize::from(size);
    value.map(|value| format!("{value:#0width$x}")).unwrap_or_default()
}

async fn interpret(editor: &Editor, edit: &Edit, text: &str, size: u8) -> Result<u64, Problem> {
    let text = text.trim();
    // A caller is usually a name, and `add` or `feed` could be one.
    let may_be_hex = !matches!(edit, Edit::Caller { .. }) || text.starts_with(char::is_numeric);
    match hex_digits(text).filter(|_| may_be_hex) {
        Some(digits) => to_value(&digits, text.starts_with('-'), size)
            .ok_or_else(|| Problem::error(format!("{text} does not fit in {size} bytes."))),
        None => editor.find(edit, text.to_owned()).await,
    }
}

/// The digits of a hex number, which may have a sign, `0x` and separators.
fn hex_digits(text: &str) -> Option<String> {
    let text = text.strip_prefix('-').unwrap_or(text).to_ascii_lowercase();
    let digits = text.strip_prefix("0x").unwrap_or(&text).replace(['_', '`', '\'', ' '], "");
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digits)
}

fn to_value(digits: &str, is_negative: bool, size: u8) -> Option<u64> {
    let mask = u64::MAX >> (64 - 8 * u32::from(size));
    let value = u64::from_str_radix(digits, 16).ok().filter(|&value| value <= mask)?;
    Some(if is_negative { value.wrapping_neg() & mask } else { value })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex_is_read_as_people_type_it() {
        let cases = [
            ("0x2A", 8, Some(0x2a)),
            ("0X2a", 8, Some(0x2a)),
            ("10", 8, Some(0x10)),
            ("00007fff`0000_0010", 8, Some(0x7fff_0000_0010)),
            ("0x00000000000000000001", 8, Some(1)),
            ("-8", 4, Some(0xffff_fff8)),
            ("0x100000000", 4, None),
            ("0x10000000000000000", 8, None),
            ("0x", 8, None),
            ("main+4", 8, None),
        ];
        for (text, size, expected) in cases {
            let digits = hex_digits(text);
            let value = digits.and_then(|digits| to_value(&digits, text.starts_with('-'), size));
            assert_eq!(value, expected, "{text}");
        }
    }
}
