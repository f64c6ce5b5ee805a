//! The function's instructions, with the rules beside each one at which a row starts.

use std::rc::Rc;

use unwind_protocol::explore::{
    Cell, Column, FunctionView, Layout, Line, LinePage, ListLines, RowView,
};
use unwind_protocol::{Address, Place, Style, TargetName};
use yew::prelude::*;

use super::pointer::Pointer;
use super::stepping::step;
use crate::state::{Action, App, use_app};
use crate::ui::browser::set_css;
use crate::ui::{Ink, VirtualList, use_ink};
use crate::worker::use_query;

const ROW_HEIGHT: u32 = 24;
const SET_BY_WIDTH: u32 = 16;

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
    use_effect_with((frame.clone(), column_widths(view)), |(frame, widths)| {
        let columns: String = widths.iter().map(|width| format!("{width}ch ")).collect();
        set_css(frame, "--columns", &format!("{columns}minmax({SET_BY_WIDTH}ch, 1fr)"));
        set_css(frame, "--width", &format!("{}ch", widths.iter().sum::<u32>() + SET_BY_WIDTH));
    });

    let window = use_state_eq(|| 0..0);
    let row_line = props.line.and_then(|line| view.row_of(line)).map(|row| view.row_lines[row]);
    let (subject, layout) = (view.subject, app.layout);
    let fetch = |range| view.lines.is_none().then_some(ListLines { subject, layout, range });
    let is_ours = |page: &Rc<LinePage>| page.subject == subject;
    let page = use_query(fetch((*window).clone())).value.filter(is_ours);
    let row_start =
        use_query(row_line.and_then(|line| fetch(line..line + 1))).value.filter(is_ours);
    let (first, lines) = match (&view.lines, &page) {
        (Some(lines), _) => (0, &lines[..]),
        (None, Some(page)) => (page.first, &page.lines[..]),
        (None, None) => (0, &[][..]),
    };
    let shown = first..first + lines.len() as u32;

    let draw = |index: u32, line: &Rc<Line>| {
        let end = view.line_start(index as usize + 1).unwrap_or(subject.end);
        let in_row = view.row_of(index as usize).map(|row| view.row_lines[row]);
        html! {
            <TableLine
                key={index}
                view={view.clone()}
                line={line.clone()}
                {index}
                {end}
                is_current={props.line == Some(index as usize)}
                in_current_row={row_line.is_some() && in_row == row_line}
                pointer={concerning(props.pointer, line, end)}
                on_point={props.on_point.clone()}
                on_go={props.on_go.clone()}
            />
        }
    };
    // In a long function the rules in force stay in sight when their own line is far away.
    let pinned =
        row_start.filter(|page| row_line == Some(page.first) && !shown.contains(&page.first));
    let header = html! {
        <>
            { heading_row(&app, &ink, view) }
            if let Some(page) = pinned && let Some(line) = page.lines.first() {
                { draw(page.first, line) }
            }
        </>
    };
    let current = props.line.map(|line| line as u32);
    let window = window.setter();
    html! {
        <div ref={frame} class="rule-table" onmouseleave={props.on_point.reform(|_| Pointer::default())}>
            <VirtualList
                role="grid"
                label="Instructions and unwind rules"
                count={view.stops.len() as u32}
                row_height={ROW_HEIGHT}
                {first}
                {header}
                reveal={current}
                content={subject.start.to_string()}
                active={current.filter(|line| shown.contains(line)).map(line_id)}
                on_window={move |range| window.set(range)}
                onkeydown={on_key(&app, props, current.and_then(|at| lines.get(at.checked_sub(first)? as usize)))}
            >
                { for shown.clone().zip(lines).map(|(index, line)| draw(index, line)) }
            </VirtualList>
        </div>
    }
}

fn line_id(index: u32) -> String {
    format!("line-{index}")
}

/// In characters, for all columns but the last.
fn column_widths(view: &FunctionView) -> Vec<u32> {
    let address = Address(view.subject.end - view.base).to_string().len() as u16;
    let code = (view.code_width > 0).then(|| view.code_width.clamp(20, 34));
    let rules = view.columns.iter().map(|column| column.width.min(26));
    let fixed = [address].into_iter().chain(code).chain(rules);
    fixed.map(|width| u32::from(width) + 2).collect()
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
    let (app, view, line) = (app.clone(), props.view.clone(), props.line);
    Callback::from(move |event: KeyboardEvent| {
        if let Some(pc) = step(&view, line, &event) {
            app.dispatch(Action::Scrub(pc));
        } else if let Some(target) = target
            && event.key() == "Enter"
            && event.target_dyn_into::<web_sys::Element>().is_some_and(|at| at.tag_name() == "DIV")
        {
            app.dispatch(Action::GoTo(target));
        }
    })
}

fn heading_row(app: &App, ink: &Ink, view: &FunctionView) -> Html {
    let is_comparing = view.columns.iter().any(|column| column.format != view.columns[0].format);
    let heading = |(index, column): (usize, &Column)| {
        let starts_group = is_comparing && starts_group(view, index);
        let class = classes!(ink.hue_class(&column.style), starts_group.then_some("group-start"));
        let term = match column.style {
            Style::Cfa => Some("cfa"),
            Style::ReturnAddress => Some("return-address"),
            _ => None,
        };
        html! {
            <div role="columnheader" {class}>
                if starts_group {
                    <span class="group">{ column.format.section_name() }</span>
                }
                <span class={classes!(term.map(|_| "term"))} data-term={term} tabindex={term.map(|_| "0")}>
                    { column.title.clone() }
                </span>
            </div>
        }
    };
    html! {
        <div class={classes!("line", "headings", is_comparing.then_some("grouped"))} role="row" aria-rowindex="1">
            <div role="columnheader" class="pc">{ "PC" }</div>
            if view.code_width > 0 {
                <div role="columnheader">{ "Instruction" }{ syntax_switch(app) }</div>
            }
            { for view.columns.iter().enumerate().map(heading) }
            if !view.columns.is_empty() {
                <div role="columnheader">{ "Set by" }</div>
            }
        </div>
    }
}

fn starts_group(view: &FunctionView, index: usize) -> bool {
    index == 0 || view.columns[index - 1].format != view.columns[index].format
}

fn syntax_switch(app: &App) -> Html {
    let target = app.workspace().program.as_ref().and_then(|program| program.target);
    let toggled = Layout { att_syntax: !app.layout.att_syntax, ..app.layout };
    let (now, other) = if app.layout.att_syntax { ("AT&T", "Intel") } else { ("Intel", "AT&T") };
    html! {
        if matches!(target, Some(TargetName::X86_64 | TargetName::I386)) {
            <button
                type="button"
                class="link syntax"
                aria-label={format!("{now} syntax. Switch to {other}")}
                data-tip={format!("Switch to {other} syntax")}
                onclick={app.callback(move |_| Action::SetLayout(toggled))}
            >{ now }</button>
        }
    }
}

#[derive(Properties, PartialEq)]
struct TableLineProps {
    view: Rc<FunctionView>,
    line: Rc<Line>,
    index: u32,
    end: Address,
    is_current: bool,
    in_current_row: bool,
    pointer: Pointer,
    on_point: Callback<Pointer>,
    on_go: Callback<Address>,
}

#[component]
fn TableLine(props: &TableLineProps) -> Html {
    let ink = use_ink();
    let TableLineProps { view, line, end, .. } = props;
    let (pc, end, row) = (line.pc, *end, line.row.as_ref());
    let shown_pc = AttrValue::from(Address(pc - view.base).to_string());
    let class = classes!(
        "line",
        row.map(|_| "starts-row"),
        row.filter(|row| row.differs).map(|_| "differs"),
        props.in_current_row.then_some("in-row"),
        props.is_current.then_some("current"),
    );
    let point_at_effect = props.on_point.reform(move |_| Pointer { field: None, row: Some(end) });
    let is_cause = props.pointer.row == Some(end);
    html! {
        <div
            id={line_id(props.index)}
            {class}
            role="row"
            aria-rowindex={(props.index + 2).to_string()}
            aria-selected={row.map(|_| props.in_current_row.to_string())}
            aria-current={props.is_current.then_some("true")}
            data-testid={row.filter(|row| !row.cells.is_empty()).map(|_| "rule-row")}
            data-pc={row.map(|_| shown_pc.clone())}
            onclick={props.on_go.reform(move |_| pc)}
        >
            <div role="gridcell" class="pc">{ shown_pc.clone() }</div>
            if let Some(text) = &line.instruction {
                <div
                    role="gridcell"
                    class={classes!("instruction", is_cause.then_some("lit"))}
                    title={(text.to_string().len() > 34).then(|| text.to_string())}
                    data-testid="instruction"
                    data-pc={shown_pc}
                    onmouseenter={point_at_effect}
                    onmouseleave={props.on_point.reform(|_| Pointer::default())}
                >{ ink.draw_without_tab_stops(text) }</div>
            } else if view.code_width > 0 {
                <div role="gridcell" />
            }
            if let Some(row) = row {
                { for row.cells.iter().enumerate().map(|(at, cell)| rule(props, &ink, at, cell)) }
                <div role="gridcell" class="set-by">
                    if row.cells.is_empty() {
                        <span class="differs-mark">{ "no rules" }</span>
                    } else if row.differs {
                        <span class="differs-mark">{ "≠ formats differ" }</span>
                    }
                    { for row.set_by.iter().map(|(place, name)| opcode(props, *place, name)) }
                </div>
            }
        </div>
    }
}

fn rule(props: &TableLineProps, ink: &Ink, index: usize, cell: &Cell) -> Html {
    let Some(column) = props.view.columns.get(index) else { return Html::default() };
    let (field, row) = (cell.origin, cell.changed.then_some(props.line.pc));
    let pointer = Pointer { field, row: cell.since.or(row) };
    let class = classes!(
        "rule",
        ink.hue_class(&column.style),
        cell.changed.then_some("changed"),
        props.pointer.lights(field, row).then_some("lit"),
        (index > 0 && starts_group(&props.view, index)).then_some("group-start"),
    );
    html! {
        <div
            role="gridcell"
            {class}
            data-tip={cell.explanation.clone()}
            onmouseenter={props.on_point.reform(move |_| pointer)}
        >{ cell.text.clone() }</div>
    }
}

fn opcode(props: &TableLineProps, place: Place, name: &str) -> Html {
    let (field, row) = (Some(place), Some(props.line.pc));
    html! {
        <span
            class={classes!("opcode", props.pointer.lights(field, row).then_some("lit"))}
            onmouseenter={props.on_point.reform(move |_| Pointer { field, row })}
        >{ name.to_owned() }</span>
    }
}
