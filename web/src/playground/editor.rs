//! A text area with line numbers, colours and marks.
//!
//! The text area is transparent, and the lines in view are drawn behind it. Both must have the
//! same font, line height and padding.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use js_sys::{JsString, Reflect};
use unwind_protocol::playground::Diagnostic;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::highlight;
use crate::app::{on_replaced_text, page, send, use_app};
use crate::browser::dom::{document, set_css};
use crate::keys;
use crate::state::drafts::Draft;
use crate::state::intent::{Intent, Writing};
use crate::ui::{put_text, use_size, use_text};

/// As in playground.css.
const LINE_HEIGHT: i32 = 19;
/// Nothing further along a line is drawn.
const LONGEST_LINE: usize = 2000;

/// What the lines have to do with the program. Lines count from 1.
#[derive(Clone, Default, PartialEq)]
pub struct Marks {
    pub diagnostics: Rc<Vec<Diagnostic>>,
    /// The instruction at the PC.
    pub at_pc: Option<u32>,
    /// The directives that began the row at the PC.
    pub of_row: Vec<u32>,
    pub opaque: Rc<HashSet<u32>>,
}

/// A request to put the caret at a line and column. A new count makes it a new request.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Jump {
    pub line: u32,
    pub column: u32,
    pub count: u32,
}

#[derive(Properties, PartialEq)]
pub struct SourceEditorProps {
    pub marks: Marks,
    pub jump: Jump,
}

#[component]
pub fn SourceEditor(props: &SourceEditorProps) -> Html {
    let app = use_app();
    let source = app.editor().and_then(|editor| app.bench(editor).drafts.shown());
    let (area, layer) = (use_node_ref(), use_node_ref());
    let scroll = use_state_eq(|| (0, 0));
    let (_, height) = use_size(&area);
    let tab_leaves = use_mut_ref(|| false);
    let first = scroll.1 / LINE_HEIGHT;
    let defaultvalue = use_text(&area, source.map(|source| source.text.clone()), || {
        let page = page();
        page.editor()
            .and_then(|it| page.bench(it).on_show())
            .map(|(_, text)| text)
            .unwrap_or_default()
    });
    use_effect_with(area.clone(), |area| {
        let area = area.clone();
        on_replaced_text(move |text| put_text(&area, &text));
    });
    let first_error = props.marks.diagnostics.iter().find(|diagnostic| diagnostic.is_error);
    use_following(&area, props.marks.at_pc.or(first_error.map(|error| error.line)), props.jump);
    {
        let (layer, (left, top)) = (layer.clone(), *scroll);
        use_effect(move || {
            set_css(&layer, "--left", &format!("{}px", -left));
            set_css(&layer, "--top", &format!("{}px", -(top % LINE_HEIGHT)));
        });
    }
    let onscroll = move |event: Event| {
        let area: HtmlTextAreaElement = event.target_unchecked_into();
        scroll.set((area.scroll_left(), area.scroll_top()));
    };
    let onkeyup = |event: KeyboardEvent| {
        // A key that types has reported the caret already.
        if event.key().chars().count() > 1 {
            report_caret(&event.target_unchecked_into());
        }
    };
    let onkeydown = key_handler(tab_leaves);
    let visible = first as usize..(first + height / LINE_HEIGHT + 2) as usize;
    html! {
        <div class="editor">
            <div class="editor-lines" aria-hidden="true" ref={layer}>{ source.map(|it| lines(it, &props.marks, visible)) }</div>
            <textarea
                ref={area}
                data-testid="source"
                aria-label="Assembly source. Press Escape and then Tab to leave."
                wrap="off"
                spellcheck="false"
                autocapitalize="off"
                autocomplete="off"
                oninput={|event: InputEvent| report_text(&event.target_unchecked_into())}
                onclick={|event: MouseEvent| report_caret(&event.target_unchecked_into())}
                {onkeyup}
                {defaultvalue}
                {onkeydown}
                {onscroll}
            />
        </div>
    }
}

fn report_text(area: &HtmlTextAreaElement) {
    send(Intent::Write(Writing::Type(area.value().into())));
    report_caret(area);
}

fn report_caret(area: &HtmlTextAreaElement) {
    send(Intent::Write(Writing::Caret(caret_line(area))));
}

/// Scrolls to the PC's line, or the first error's, when that moves from elsewhere, and carries out jumps.
#[hook]
fn use_following(area: &NodeRef, at_pc: Option<u32>, jump: Jump) {
    use_effect_with((area.clone(), at_pc), |(area, line)| {
        let has_focus = |area: &HtmlTextAreaElement| {
            document().active_element().as_ref() == Some(area.as_ref())
        };
        if let Some((area, line)) = area.cast().filter(|area| !has_focus(area)).zip(*line) {
            reveal(&area, line);
        }
    });
    use_effect_with((area.clone(), jump), |(area, jump)| {
        if let Some(area) = area.cast::<HtmlTextAreaElement>().filter(|_| jump.count > 0) {
            let text = area.value();
            let mut lines = text.split_inclusive('\n');
            let above = lines
                .by_ref()
                .take(jump.line as usize - 1)
                .flat_map(str::chars)
                .map(char::len_utf16)
                .sum::<usize>();
            let before = lines.next().unwrap_or("").chars().take(jump.column as usize - 1);
            let caret = (above + before.map(char::len_utf16).sum::<usize>()) as u32;
            area.set_selection_range(caret, caret).ok();
            area.focus().ok();
            reveal(&area, jump.line);
        }
    });
}

fn reveal(area: &HtmlTextAreaElement, line: u32) {
    let top = (line as i32 - 1) * LINE_HEIGHT;
    if !(0..area.client_height() - LINE_HEIGHT).contains(&(top - area.scroll_top())) {
        area.set_scroll_top(top - area.client_height() / 3);
    }
}

/// The text stays in the browser's hands, as copying a long one at each key is slow.
fn before_caret(area: &HtmlTextAreaElement) -> JsString {
    let caret = area.selection_start().ok().flatten().unwrap_or(0);
    let text = Reflect::get(area, &"value".into()).unwrap_or_else(|_| "".into());
    JsString::from(text).slice(0, caret)
}

fn caret_line(area: &HtmlTextAreaElement) -> u32 {
    before_caret(area).split("\n").length()
}

fn key_handler(tab_leaves: Rc<std::cell::RefCell<bool>>) -> impl Fn(KeyboardEvent) {
    move |event| {
        let area: HtmlTextAreaElement = event.target_unchecked_into();
        let key = event.key().to_ascii_lowercase();
        let follows_escape = tab_leaves.replace(key == "escape");
        let insert = |text: &str| {
            let start = before_caret(&area).length();
            let end = area.selection_end().ok().flatten().unwrap_or(start);
            area.set_range_text_with_start_and_end_and_mode(text, start, end, "end").ok();
            report_text(&area);
            reveal(&area, caret_line(&area));
        };
        let is_plain = !(event.ctrl_key() || event.meta_key() || event.shift_key());
        match (key.as_str(), keys::undo(&event)) {
            // The browser's own undo cannot span a fix, a starter or a change of target.
            (_, Some(direction)) => send(Intent::Write(Writing::Step(direction))),
            ("tab", _) if is_plain && !follows_escape => insert("\t"),
            ("enter", _) if is_plain && !event.is_composing() => {
                let before = String::from(before_caret(&area));
                let line = before.rsplit('\n').next().unwrap_or("");
                insert(&format!("\n{}", &line[..line.len() - line.trim_start().len()]));
            }
            _ => return,
        }
        event.prevent_default();
    }
}

fn lines(source: &Draft, marks: &Marks, visible: Range<usize>) -> Html {
    let above =
        source.text.split('\n').take(visible.start).map(|line| line.len() + 1).sum::<usize>();
    let (above, rest) = source.text.split_at(above.min(source.text.len()));
    let mut in_comment = above.rfind("/*") > above.rfind("*/");
    let numbered = (visible.start as u32 + 1..).zip(rest.split('\n').take(visible.len()));
    numbered
        .map(|(number, text)| {
            let faults: Vec<_> = marks.diagnostics.iter().filter(|it| it.line == number).collect();
            let class = classes!(
                "editor-line",
                (marks.at_pc == Some(number)).then_some("at-pc"),
                marks.of_row.contains(&number).then_some("of-row"),
                marks.opaque.contains(&number).then_some("opaque"),
                faults.iter().any(|fault| fault.is_error).then_some("faulty"),
            );
            // The extra space can be marked when something is missing at the end.
            let chars: Vec<char> = text.chars().take(LONGEST_LINE).chain([' ']).collect();
            let colours = highlight::classes(&chars, source.target, &mut in_comment);
            html! {
                <div {class} data-line={number.to_string()}>
                    <span class="editor-number">{ number }</span>
                    <span class="editor-text">{ spans(&chars, &colours, &faults) }</span>
                </div>
            }
        })
        .collect()
}

fn spans(chars: &[char], colours: &[&'static str], faults: &[&Diagnostic]) -> Html {
    let mark = |column: u32| {
        let fault = faults
            .iter()
            .find(|fault| (fault.column..fault.column + fault.length).contains(&column));
        fault.map(|fault| if fault.is_error { "asm-error" } else { "asm-warning" })
    };
    let styled: Vec<_> = (1..)
        .zip(chars)
        .zip(colours)
        .map(|((column, &c), &colour)| (c, (colour, mark(column))))
        .collect();
    let runs = styled.chunk_by(|left, right| left.1 == right.1);
    runs.map(|run| {
        let (colour, mark) = run[0].1;
        html! { <span class={classes!(colour, mark)}>{ run.iter().map(|(c, _)| c).collect::<String>() }</span> }
    })
    .collect()
}
