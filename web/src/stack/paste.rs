//! The box for a debugger's output.

use std::rc::Rc;

use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use crate::app::{on, page, use_app};
use crate::browser::dom::{document, listen, value_of};
use crate::state::intent::{Intent, StackChange};
use crate::ui::{message, use_text};

const HINT: &str = "In gdb:\n  info registers\n  x/256gx $sp\n  info proc mappings\n\
    Paste all that it prints.\nlldb, xxd and hexdump -C work too.";

#[component]
pub fn PasteBox() -> Html {
    let (app, area) = (use_app(), use_node_ref());
    let workspace = app.workspace();
    let source = workspace.stack.given().map(|given| given.source.clone());
    let version = (source, workspace.stack_count, workspace.is_busy());
    let defaultvalue =
        use_text(&area, version, || page().workspace().pasted_text().unwrap_or_default().into());

    let is_empty = workspace.pasted_text().is_none();
    use_effect_with(area.clone(), move |area| {
        area.cast::<HtmlTextAreaElement>().filter(|_| is_empty).map(|area| area.focus());
    });

    // Two dumps can differ in a few digits, so only the selection tells a new one from a correction.
    let is_amending = use_mut_ref(|| false);
    use_effect_with(area.clone(), {
        let is_amending = is_amending.clone();
        move |area| {
            let area = area.clone();
            let listener = listen(&document(), "beforeinput", move |_: &Event| {
                is_amending.replace(area.cast().is_some_and(|area| keeps_most(&area)));
            });
            move || drop(listener)
        }
    });
    let oninput = on(move |event: InputEvent| {
        let text = Rc::from(value_of(&event));
        Intent::Stack(if is_amending.take() {
            StackChange::Retype(text)
        } else {
            StackChange::Paste(text)
        })
    });

    let view = workspace.walk.view.as_ref().filter(|_| workspace.pasted_text().is_some());
    let understood = view.iter().flat_map(|view| &view.source.understood);
    html! {
        <div class="stack-paste">
            <textarea ref={area} aria-label="A debugger's output" rows="6" wrap="off" spellcheck="false"
                placeholder={HINT} {defaultvalue} {oninput} />
            <div role="status">{ for understood.map(|note| html! { <p class="dim">{ message(note) }</p> }) }</div>
        </div>
    }
}

/// Whether most of the text is outside the selection, and so stays when the user types or pastes.
fn keeps_most(area: &HtmlTextAreaElement) -> bool {
    let [start, end] = [area.selection_start(), area.selection_end()].map(|it| it.ok().flatten());
    let selected = start.zip(end).map_or(0, |(start, end)| end - start);
    selected < area.text_length().div_ceil(2)
}
