//! A text area with line numbers, colours and marks.
//!
//! The text area is transparent, and the lines in view are drawn behind it. Both must have the
//! same font, line height and padding.

use std::ops::Range;
use std::rc::Rc;

use unwind_protocol::playground::{Diagnostic, Source};
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::highlight;
use crate::ui::browser::{document, set_css, use_size};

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
    /// In order.
    pub opaque: Rc<Vec<u32>>,
}

/// A request to put the caret at a line and column. A new count makes it a new request.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Jump {
    pub line: u32,
    pub column: u32,
    pub count: u32,
}

#[derive(Properties, PartialEq)]
pub struct EditorProps {
    pub source: Rc<Source>,
    pub marks: Marks,
    pub jump: Jump,
    pub on_input: Callback<String>,
    pub on_caret: Callback<u32>,
    /// True for undo, false for redo.
    pub on_history: Callback<bool>,
}

#[component]
pub fn Editor(props: &EditorProps) -> Html {
    let (area, layer) = (use_node_ref(), use_node_ref());
    let scroll = use_state_eq(|| (0, 0));
    let (_, height) = use_size(&area);
    let tab_leaves = use_mut_ref(|| false);
    let first = scroll.1 / LINE_HEIGHT;
    use_text(&area, props.source.clone());
    use_following(&area, props.marks.at_pc, props.jump);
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
    let (on_input, on_caret) = (props.on_input.clone(), props.on_caret.clone());
    let changed = Callback::from(move |area: HtmlTextAreaElement| {
        on_input.emit(area.value());
        on_caret.emit(caret_line(&area));
    });
    let moved = props.on_caret.reform(|area: HtmlTextAreaElement| caret_line(&area));
    let onkeydown = key_handler(changed.clone(), props.on_history.clone(), tab_leaves);
    let visible = first as usize..(first + height / LINE_HEIGHT + 2) as usize;
    html! {
        <div class="editor">
            <div class="editor-lines" aria-hidden="true" ref={layer}>{ lines(props, visible) }</div>
            <textarea
                ref={area}
                data-testid="source"
                aria-label="Assembly source. Press Escape and then Tab to leave."
                wrap="off"
                spellcheck="false"
                autocapitalize="off"
                autocomplete="off"
                oninput={changed.reform(|event: InputEvent| event.target_unchecked_into())}
                onclick={moved.reform(|event: MouseEvent| event.target_unchecked_into())}
                onkeyup={moved.reform(|event: KeyboardEvent| event.target_unchecked_into())}
                {onkeydown}
                {onscroll}
            />
        </div>
    }
}

/// Puts in a text that did not come from typing, with the caret where it first differs.
#[hook]
fn use_text(area: &NodeRef, source: Rc<Source>) {
    use_effect_with((area.clone(), source), |(area, source)| {
        let Some(area) = area.cast::<HtmlTextAreaElement>() else { return };
        let old = area.value();
        if old != source.text {
            let same =
                old.encode_utf16().zip(source.text.encode_utf16()).take_while(|(a, b)| a == b);
            let (caret, top) = (same.count() as u32, area.scroll_top());
            area.set_value(&source.text);
            area.set_selection_range(caret, caret).ok();
            area.set_scroll_top(top);
        }
    });
}

/// Scrolls to the PC's line when that moves from elsewhere, and carries out jumps.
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

fn before_caret(area: &HtmlTextAreaElement) -> Vec<u16> {
    let caret = area.selection_start().ok().flatten().unwrap_or(0);
    area.value().encode_utf16().take(caret as usize).collect()
}

fn caret_line(area: &HtmlTextAreaElement) -> u32 {
    before_caret(area).iter().filter(|&&unit| unit == u16::from(b'\n')).count() as u32 + 1
}

fn key_handler(
    changed: Callback<HtmlTextAreaElement>,
    on_history: Callback<bool>,
    tab_leaves: Rc<std::cell::RefCell<bool>>,
) -> impl Fn(KeyboardEvent) {
    move |event| {
        let area: HtmlTextAreaElement = event.target_unchecked_into();
        let key = event.key().to_ascii_lowercase();
        let follows_escape = tab_leaves.replace(key == "escape");
        let insert = |text: &str| {
            let start = before_caret(&area).len() as u32;
            let end = area.selection_end().ok().flatten().unwrap_or(start);
            area.set_range_text_with_start_and_end_and_mode(text, start, end, "end").ok();
            changed.emit(area.clone());
            reveal(&area, caret_line(&area));
        };
        match (key.as_str(), event.ctrl_key() || event.meta_key(), event.shift_key()) {
            ("z", true, shifted) => on_history.emit(!shifted),
            ("y", true, false) => on_history.emit(false),
            ("tab", false, false) if !follows_escape => insert("\t"),
            ("enter", false, false) if !event.is_composing() => {
                let before = String::from_utf16_lossy(&before_caret(&area));
                let line = before.rsplit('\n').next().unwrap_or("");
                insert(&format!("\n{}", &line[..line.len() - line.trim_start().len()]));
            }
            _ => return,
        }
        event.prevent_default();
    }
}

fn lines(EditorProps { source, marks, .. }: &EditorProps, visible: Range<usize>) -> Html {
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
                marks.opaque.binary_search(&number).is_ok().then_some("opaque"),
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
