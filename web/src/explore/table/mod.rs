//! The function's instructions, with the rules beside each one at which a row starts.

mod heading;
mod line;

use std::ops::Range;
use std::rc::Rc;

use unwind_protocol::explore::{FunctionView, Layout, Line, LinePage, ListLines, RowView};
use unwind_protocol::{Address, Style};
use web_sys::Element;
use yew::prelude::*;

use self::heading::heading_row;
use self::line::TableLine;
use super::pointer::Pointer;
use super::stepping::step;
use crate::state::{Action, App, use_app};
use crate::ui::browser::{set_css, use_size};
use crate::ui::{VirtualList, use_ink, use_window};
use crate::worker::use_query;

const ROW_HEIGHT: u32 = 22;
/// The widest that a column grows, in characters.
const CODE_WIDTH: u16 = 30;
const RULE_WIDTH: u16 = 26;
const MIN_CODE_WIDTH: u16 = 18;
/// The narrowest that the last column shrinks to.
const SET_BY_WIDTH: u32 = 24;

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
    let (width, _) = use_size(&frame);
    // With container query units, every change in the pane would lay out every line again.
    use_effect_with((frame.clone(), width), |(frame, _)| {
        let room = frame.cast::<Element>().map_or(0, |frame| frame.client_width());
        set_css(frame, "--room", &format!("{room}px"));
    });
    use_effect_with((frame.clone(), column_widths(view)), |(frame, widths)| {
        let columns = format!("{} minmax({SET_BY_WIDTH}ch, 1fr)", widths.join(" "));
        set_css(frame, "--columns", &columns);
        set_css(frame, "--width", &format!("calc({} + {SET_BY_WIDTH}ch)", widths.join(" + ")));
    });

    let (window, on_sight) = use_window(0..0);
    let row_line = |line: u32| view.row_of(line as usize).map(|row| view.row_lines[row]);
    let current = props.line.map(|line| line as u32);
    let current_row = current.and_then(row_line);
    let page = use_lines(view, app.layout, Some(window));
    let shown = page.first..page.first + page.lines.len() as u32;
    let elsewhere = current_row.filter(|line| !shown.contains(line));
    let row_page = use_lines(view, app.layout, elsewhere.map(|line| line..line + 1));
    let row_start = current_row.and_then(|line| page.get(line).or(row_page.get(line)));

    let draw = |index: u32, line: &Rc<Line>| {
        let end = view.line_start(index as usize + 1).unwrap_or(view.subject.end);
        let is_current = current == Some(index);
        html! {
            <TableLine
                key={index}
                view={view.clone()}
                line={line.clone()}
                {index}
                {end}
                {is_current}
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
            { pinned.map(|(index, line)| draw(index, line)) }
        </>
    };
    let onmouseleave = props.on_point.reform(|_| Pointer::default());
    html! {
        <div ref={frame} class="rule-table" {onmouseleave}>
            <VirtualList
                role="grid"
                label="Instructions and unwind rules"
                count={view.stops.len() as u32}
                row_height={ROW_HEIGHT}
                first={page.first}
                {header}
                reveal={current}
                content={view.subject.start.to_string()}
                active={current.filter(|line| shown.contains(line)).map(line_id)}
                {on_sight}
                onkeydown={on_key(&app, props, current.and_then(|line| page.get(line)))}
            >
                { for shown.clone().zip(&page.lines).map(|(index, line)| draw(index, line)) }
            </VirtualList>
        </div>
    }
}

/// All the lines of a short function, or else the latest to arrive of those asked for.
#[hook]
fn use_lines(view: &FunctionView, layout: Layout, range: Option<Range<u32>>) -> Rc<LinePage> {
    let subject = view.subject;
    let range = range.filter(|_| view.lines.is_none());
    let answer = use_query(range.map(|range| ListLines { subject, layout, range }));
    let fetched = answer.value.filter(|page| page.subject == subject);
    let lines = view.lines.clone().unwrap_or_default();
    fetched.unwrap_or_else(|| Rc::new(LinePage { subject, first: 0, lines }))
}

fn line_id(index: u32) -> String {
    format!("line-{index}")
}

/// As CSS, for all columns but the last. Instructions give way until every rule is in sight.
fn column_widths(view: &FunctionView) -> Vec<String> {
    let padded = |width: u16| format!("calc({width}ch + 9px)");
    let address = Address(view.subject.end - view.base).to_string().len() as u16;
    let rules = view.columns.iter().map(|column| column.width.min(RULE_WIDTH));
    let mut widths: Vec<_> = [address].into_iter().chain(rules).map(padded).collect();
    if view.code_width > 0 {
        let widest = padded(view.code_width.clamp(MIN_CODE_WIDTH, CODE_WIDTH) + 1);
        let room = format!("var(--room) - ({})", widths.join(" + "));
        widths.insert(1, format!("clamp({}, {room}, {widest})", padded(MIN_CODE_WIDTH)));
    }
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
fn on_key(
    app: &App,
    props: &RuleTableProps,
    current: Option<&Rc<Line>>,
) -> Callback<KeyboardEvent> {
    let tokens = current.and_then(|line| line.instruction.as_ref()).map(|text| &text.0);
    let target = tokens.into_iter().flatten().find_map(|token| match token.style {
        Style::Link(address) => Some(address),
        _ => None,
    });
    let (app, view) = (app.clone(), props.view.clone());
    Callback::from(move |event: KeyboardEvent| {
        if let Some(action) = step(&view, &event) {
            app.dispatch(action);
        } else if let Some(target) = target
            && event.key() == "Enter"
            && event.target_dyn_into::<Element>().is_some_and(|at| at.tag_name() == "DIV")
        {
            app.dispatch(Action::GoTo(target));
        }
    })
}
