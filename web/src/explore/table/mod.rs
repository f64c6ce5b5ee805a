//! The function's instructions, with the rules beside each one at which a row starts.

mod heading;
mod line;
mod widths;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use unwind_protocol::explore::{FunctionView, Line, LinePage, ListLines, RowView};
use unwind_protocol::{Address, Style};
use yew::prelude::*;

use self::heading::heading_row;
use self::line::{TableLine, line_id};
use self::widths::{Widths, set_by_length};
use super::pointer::Pointer;
use crate::app::{on_key, use_app};
use crate::browser::dom::{set_css, target_matches};
use crate::keys;
use crate::state::intent::{Intent, Move};
use crate::state::page::PageState;
use crate::ui::{RowHeights, VirtualList, use_ink, use_size, use_window};
use crate::worker::use_query;

const ROW_HEIGHT: u32 = 22;
/// What a row gains when "Set by" goes below its rules.
const SECOND_LINE: u32 = 13;
const SOURCE_LINE: u32 = 18;
/// With this many lines, it gives way to the rest of the pane.
const LONG_TABLE: u32 = 10;
/// Left for the table's own scroll bar.
const SCROLL_BAR: i32 = 10;
/// Room is kept for `remember_state; def_cfa_offset` in a function whose lines are not all here.
const USUAL_SET_BY: usize = 32;

#[derive(Properties, PartialEq)]
pub struct RuleTableProps {
    pub view: Rc<FunctionView>,
    /// The line that holds the PC.
    pub line: Option<usize>,
    pub pointer: Pointer,
    pub on_point: Callback<Pointer>,
    pub on_go: Callback<Address>,
}

#[component]
pub fn RuleTable(props: &RuleTableProps) -> Html {
    let (app, ink, frame) = (use_app(), use_ink(), use_node_ref());
    let view = &props.view;
    let count = view.stops.len() as u32;
    let row_line = |line: u32| view.row_of(line as usize).map(|row| view.row_lines[row]);
    let current = props.line.map(|line| line as u32);
    let current_row = current.and_then(row_line);

    let (window, on_sight) = use_window(0..0, current.map(|line| (line, count)));
    let page = use_lines(&app, view, Some(window));
    let shown = page.first..page.first + page.lines.len() as u32;
    let elsewhere = current_row.filter(|line| !shown.contains(line));
    let row_page = use_lines(&app, view, elsewhere.map(|line| line..line + 1));
    let row_start = current_row.and_then(|line| page.get(line).or(row_page.get(line)));

    let widths = use_widths(&frame, view, &page);
    // An embedded table has no room for a second line, and leaves "Set by" out.
    let has_second_lines = widths.wraps && !app.embed;
    let heights = use_memo((view.clone(), has_second_lines), |(view, is_tall)| RowHeights {
        row: ROW_HEIGHT,
        extra: if *is_tall { SECOND_LINE } else { 0 },
        tall: view.row_lines[..].into(),
        caption: SOURCE_LINE,
        captioned: view.source_lines[..].into(),
    });

    let first_key = use_first_key(&shown);
    let draw = |index: u32, key: u32, line: &Rc<Line>, is_pinned: bool| {
        let end = view.line_start(index as usize + 1).unwrap_or(view.subject.end);
        let is_current = current == Some(index);
        html! {
            <TableLine
                {key}
                view={view.clone()}
                line={line.clone()}
                {index}
                {end}
                {is_current}
                {is_pinned}
                in_current_row={current_row.is_some() && row_line(index) == current_row}
                repeats={row_start.filter(|_| is_current).cloned()}
                pointer={concerning(props.pointer, line, end)}
                on_point={props.on_point.clone()}
                on_go={props.on_go.clone()}
            />
        }
    };
    // The selected row is always in the document, however far the list has scrolled from it.
    let pinned = elsewhere.zip(row_start);
    let header = html! {
        <>
            { heading_row(&app, &ink, view) }
            { pinned.map(|(index, line)| draw(index, 0, line, true)).unwrap_or_default() }
        </>
    };
    let class = classes!(
        "rule-table",
        (count + view.source_lines.len() as u32 >= LONG_TABLE).then_some("is-long"),
        widths.wraps.then_some("wraps"),
        widths.scrolls.then_some("scrolls")
    );
    let onmouseleave = props.on_point.reform(|_| Pointer::default());
    html! {
        <div ref={frame} {class} {onmouseleave}>
            <VirtualList
                role="grid"
                label="Instructions and unwind rules"
                {count}
                heights={(*heights).clone()}
                first={page.first}
                {header}
                reveal={current}
                content={view.subject.start.to_string()}
                active={current.filter(|line| shown.contains(line)).map(line_id)}
                {on_sight}
                onkeydown={follow_keys(current.and_then(|line| page.get(line)))}
            >
                { for shown.clone().zip(&page.lines).map(|(index, line)| draw(index, index.wrapping_sub(first_key), line, false)) }
            </VirtualList>
        </div>
    }
}

/// All the lines of a short function. Of a long one, those asked for, or the latest to arrive.
#[hook]
fn use_lines(app: &PageState, view: &FunctionView, range: Option<Range<u32>>) -> Rc<LinePage> {
    let (subject, layout, count) = (view.subject, app.layout, view.stops.len() as u32);
    let range = range.filter(|_| view.lines.is_none()).map(|it| it.start..it.end.min(count));

    // The state has the lines around the PC, so a leap waits for no second answer.
    let at_hand = range.clone().and_then(|range| {
        let near_pc = || app.workspace().lines_near_pc().filter(|page| page.subject == subject);
        let line = |index| near_pc().find_map(|page| page.get(index)).cloned();
        let lines = range.clone().map(line).collect::<Option<_>>()?;
        Some(Rc::new(LinePage { subject, first: range.start, lines }))
    });
    let query = range.clone().filter(|_| at_hand.is_none());
    let answer = use_query(query.map(|range| ListLines { subject, layout, range }));

    let latest = use_mut_ref(|| None::<Rc<LinePage>>);
    let mut latest = latest.borrow_mut();
    let page = at_hand.or(answer.value.filter(|_| answer.fresh)).or(latest.take());
    *latest = page.filter(|page| page.subject == subject && range.is_some());
    let whole = || LinePage { subject, first: 0, lines: view.lines.clone().unwrap_or_default() };
    latest.clone().unwrap_or_else(|| Rc::new(whole()))
}

/// What to subtract from a line's index for its key. After a leap the same keys come again, as
/// rewriting the lines on show is quicker than making new ones.
#[hook]
fn use_first_key(shown: &Range<u32>) -> u32 {
    let last = use_mut_ref(|| (0..0, 0_u32));
    let (before, first_key) = &mut *last.borrow_mut();
    if shown.start >= before.end || shown.end <= before.start {
        *first_key = first_key.wrapping_add(shown.start.wrapping_sub(before.start));
    }
    before.clone_from(shown);
    *first_key
}

#[hook]
fn use_widths(frame: &NodeRef, view: &Rc<FunctionView>, page: &LinePage) -> Widths {
    // It only grows, so that the columns stay still while a long function is scrolled.
    let longest =
        use_memo(view.clone(), |view| Cell::new(view.lines.as_ref().map_or(USUAL_SET_BY, |_| 0)));
    longest.set(page.lines.iter().map(|line| set_by_length(line)).fold(longest.get(), usize::max));

    let room = (use_size(frame).0 - SCROLL_BAR).max(0) as u32;
    let widths = Widths::new(view, longest.get(), room);
    use_effect_with((frame.clone(), widths.columns.clone(), room), |(frame, columns, room)| {
        let tracks: String = columns.iter().map(|width| format!("{width}px ")).collect();
        set_css(frame, "--columns", &(tracks + "minmax(0, 1fr)"));
        set_css(frame, "--width", &format!("{}px", columns.iter().sum::<u32>()));
        set_css(frame, "--room", &format!("{room}px"));
    });
    widths
}

/// The pointer if it lights anything in this line, so that other lines are not drawn again.
fn concerning(pointer: Pointer, line: &Line, end: Address) -> Pointer {
    let has_rule = |row: &RowView| row.cells.iter().any(|cell| pointer.lights(cell.origin, None));
    let concerns = [Some(line.pc), Some(end)].contains(&pointer.row)
        || line.row.as_ref().is_some_and(has_rule);
    if concerns { pointer } else { Pointer::default() }
}

/// Arrows move the PC, and Enter follows the instruction's call or branch.
fn follow_keys(current: Option<&Rc<Line>>) -> Callback<KeyboardEvent> {
    let tokens = current.and_then(|line| line.instruction.as_ref()).map(|text| &text.0);
    let target = tokens.into_iter().flatten().find_map(|token| match token.style {
        Style::Link(address) => Some(address),
        _ => None,
    });
    on_key(move |event| {
        let is_enter = event.key() == "Enter" && target_matches(event, "div");
        let followed = target.filter(|_| is_enter).map(Move::To);
        keys::stride(event).map(Move::Stride).or(followed).map(Intent::Go)
    })
}
