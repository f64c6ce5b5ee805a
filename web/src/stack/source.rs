//! Where the stack comes from: an example, pasted text, a core file or a raw image.

use std::rc::Rc;

use unwind_protocol::scenario::{Edits, Scenario, StackSource};
use unwind_protocol::stack::{SourceView, StackView};
use web_sys::{Blob, HtmlElement, HtmlInputElement, HtmlSelectElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::editor::{Edit, Editor};
use super::field::Field;
use super::shown;
use crate::state::{App, Opening, use_app};
use crate::ui::browser::named_blobs;
use crate::ui::message;

const PASTE_HINT: &str = "In gdb:\n  info registers\n  x/256gx $sp\n  info proc mappings\n\
    Paste all that it prints.\nlldb, xxd and hexdump -C work too.";

#[derive(Properties, PartialEq)]
pub struct SourceBarProps {
    pub editor: Editor,
    pub view: Option<Rc<StackView>>,
}

#[component]
pub fn SourceBar(props: &SourceBarProps) -> Html {
    let app = use_app();
    let is_pasting = use_state_eq(|| false);
    let (editor, scenario) = (&props.editor, &app.workspace().scenario);
    let is_example = matches!(scenario.source, StackSource::Example { .. });
    let text = if let StackSource::Text(text) = &scenario.source { Some(text) } else { None };
    let on_example = {
        let is_pasting = is_pasting.clone();
        editor.callback(move |scenario, _| {
            is_pasting.set(false);
            set_source(scenario, StackSource::default());
        })
    };
    let on_paste = {
        let is_pasting = is_pasting.clone();
        move |_| is_pasting.set(!*is_pasting)
    };
    let source = props.view.as_ref().map(|view| &view.source);
    // Text that could not be read stays in sight, to be mended.
    let shows_text = *is_pasting || (text.is_some() && source.is_none());
    html! {
        <>
            <div class="stack-heading">
                <h2 class="panel-title">{ "Stack" }</h2>
                <div class="stack-links">
                    <button type="button" class="link" aria-pressed={is_example.to_string()} onclick={on_example}>
                        { "example" }
                    </button>
                    <button type="button" class="link" aria-expanded={shows_text.to_string()} onclick={on_paste}>
                        { "paste" }
                    </button>
                    <FileButton label="core file" is_multiple=true on_files={add_files(&app)} />
                </div>
            </div>
            if shows_text {
                { paste_box(text.cloned().unwrap_or_default(), editor, is_pasting.setter(), source.filter(|_| text.is_some())) }
            }
            <div class="stack-caption">
                <span>{ source.map(|source| shown(&source.caption)) }</span>
                { history_links(editor, scenario) }
            </div>
            if let Some(source) = source.filter(|source| !source.threads.is_empty()) {
                { thread_chooser(source, editor) }
            }
            if let StackSource::Raw { base, .. } = scenario.source {
                <div class="stack-setting">
                    <span>{ "First byte at" }</span>
                    <Field editor={editor.clone()} edit={Edit::RawBase} text={format!("{base:#x}")} size=8
                        label="Address of the image's first byte" />
                </div>
            }
        </>
    }
}

/// Edits and load addresses belong to the stack that they were made for.
pub fn set_source(scenario: &mut Scenario, source: StackSource) {
    (scenario.source, scenario.edits) = (source, Edits::default());
    scenario.load_addresses.clear();
}

/// Opens cores, libraries and scenario files beside the program on show.
pub fn add_files(app: &App) -> Callback<Vec<(String, Blob)>> {
    let app = app.clone();
    Callback::from(move |files| {
        app.open(files, Opening { desk: app.mode.desk(), stay: true, ..Opening::default() });
    })
}

fn paste_box(
    value: String,
    editor: &Editor,
    is_pasting: UseStateSetter<bool>,
    source: Option<&SourceView>,
) -> Html {
    let oninput = editor.callback(move |scenario, event: InputEvent| {
        is_pasting.set(true);
        let text = event.target_unchecked_into::<HtmlTextAreaElement>().value();
        match &mut scenario.source {
            _ if text.is_empty() => set_source(scenario, StackSource::default()),
            StackSource::Text(old) => *old = text,
            _ => set_source(scenario, StackSource::Text(text)),
        }
    });
    let understood = source.iter().flat_map(|source| &source.understood);
    html! {
        <div class="stack-paste">
            <textarea aria-label="A debugger's output" rows="6" wrap="off" spellcheck="false"
                placeholder={PASTE_HINT} {value} {oninput} />
            <div role="status">{ for understood.map(|note| html! { <p class="dim">{ message(note) }</p> }) }</div>
        </div>
    }
}

fn history_links(editor: &Editor, scenario: &Scenario) -> Html {
    let has_callers =
        matches!(&scenario.source, StackSource::Example { callers } if !callers.is_empty());
    let is_changed =
        has_callers || !scenario.edits.is_empty() || !scenario.load_addresses.is_empty();
    if !(is_changed || editor.can_undo() || editor.can_redo()) {
        return Html::default();
    }
    let link = |label: &'static str, is_possible: bool, act: fn(&Editor)| {
        let editor = editor.clone();
        html! {
            <button type="button" class="link" aria-disabled={(!is_possible).to_string()}
                onclick={move |_| act(&editor)}>{ label }</button>
        }
    };
    html! {
        <div class="stack-links">
            { link("undo", editor.can_undo(), Editor::undo) }
            { link("redo", editor.can_redo(), Editor::redo) }
            { link("reset", is_changed, |editor| editor.change(reset)) }
        </div>
    }
}

fn reset(scenario: &mut Scenario) {
    let source = match &scenario.source {
        StackSource::Example { .. } => StackSource::default(),
        source => source.clone(),
    };
    set_source(scenario, source);
}

fn thread_chooser(source: &SourceView, editor: &Editor) -> Html {
    let onchange = editor.callback(|scenario, event: Event| {
        if let StackSource::Core { thread, .. } = &mut scenario.source {
            *thread = event.target_unchecked_into::<HtmlSelectElement>().value().parse().ok();
            // Threads share their memory, but not their registers.
            scenario.edits.pc = None;
            scenario.edits.registers.clear();
        }
    });
    let options = source.threads.iter().map(|(id, title)| {
        let selected = source.thread == Some(*id);
        html! { <option key={format!("{id}{selected}")} value={id.to_string()} {selected}>{ shown(title) }</option> }
    });
    html! {
        <label class="stack-setting"><span>{ "Thread" }</span><select {onchange}>{ for options }</select></label>
    }
}

#[derive(Properties, PartialEq)]
pub struct FileButtonProps {
    pub label: AttrValue,
    #[prop_or_default]
    pub is_multiple: bool,
    pub on_files: Callback<Vec<(String, Blob)>>,
}

/// A link that opens the browser's file chooser.
#[component]
pub fn FileButton(props: &FileButtonProps) -> Html {
    let input = use_node_ref();
    let onclick = {
        let input = input.clone();
        move |_| input.cast::<HtmlElement>().iter().for_each(HtmlElement::click)
    };
    let onchange = super::sometimes(&props.on_files, |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let files = named_blobs(input.files());
        // Otherwise choosing the same file again would not count as a change.
        input.set_value("");
        (!files.is_empty()).then_some(files)
    });
    html! {
        <>
            <button type="button" class="link" {onclick}>{ props.label.clone() }</button>
            <input type="file" hidden=true ref={input} multiple={props.is_multiple} {onchange} />
        </>
    }
}
