//! One line of the table: an instruction, and the rules if a row starts at it.

use std::rc::Rc;

use unwind_protocol::explore::{Cell, FunctionView, Line, RowView, SourceMark};
use unwind_protocol::{Address, Place, file_name, printable};
use yew::prelude::*;

use super::heading::starts_group;
use super::widths::{CODE_WIDTH, DIFFERS, MIN_CODE_WIDTH, NO_RULES, RULE_WIDTH};
use crate::explore::pointer::Pointer;
use crate::ui::{Ink, shown, use_ink};

#[derive(Properties, PartialEq)]
pub struct TableLineProps {
    pub view: Rc<FunctionView>,
    pub line: Rc<Line>,
    pub index: u32,
    pub end: Address,
    pub is_current: bool,
    /// It stands in the heading, away from its place.
    pub is_pinned: bool,
    pub in_current_row: bool,
    /// An earlier line whose rules to repeat, as it may have scrolled out of sight.
    pub repeats: Option<Rc<Line>>,
    pub pointer: Pointer,
    pub on_point: Callback<Pointer>,
    pub on_go: Callback<Address>,
}

pub fn line_id(index: u32) -> String {
    format!("line-{index}")
}

#[component]
pub fn TableLine(props: &TableLineProps) -> Html {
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
    let instruction = line.instruction.as_ref().map(|text| (text, text.to_string()));
    let is_cause = props.pointer.row == Some(end);
    let source = line.source.as_ref().filter(|_| !props.is_pinned);
    let source = source.map(|mark| source_line(mark, props.on_go.reform(move |_| pc)));
    let line = html! {
        <div
            id={props.is_current.then(|| line_id(props.index))}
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
            if let Some((text, plain)) = instruction {
                <div
                    role="gridcell"
                    class={classes!("instruction", is_cause.then_some("lit"), long(&plain, MIN_CODE_WIDTH))}
                    title={in_full(&plain)}
                    data-testid="instruction"
                    data-pc={shown_pc}
                    onmouseenter={point_at_effect}
                    onmouseleave={props.on_point.reform(|_| Pointer::default())}
                >{ ink.draw_instruction(text) }</div>
            } else if view.code_width > 0 {
                <div role="gridcell" />
            }
            if let Some(row) = row {
                { for row.cells.iter().enumerate().map(|(at, cell)| rule(props, &ink, at, cell)) }
                <div role="gridcell" class="set-by" title={all_opcodes(row)}>
                    if row.cells.is_empty() {
                        <span class="differs-mark">{ NO_RULES }</span>
                    } else if row.differs {
                        <span class="differs-mark">{ DIFFERS }</span>
                    }
                    { for row.set_by.iter().map(|(place, name)| opcode(props, *place, name)) }
                </div>
            } else if let Some(row) = props.repeats.as_ref().and_then(|line| line.row.as_ref()) {
                { for row.cells.iter().enumerate().map(|(at, cell)| rule(props, &ink, at, cell)) }
            }
        </div>
    };
    html! { <>{ source }{ line }</> }
}

fn source_line(
    SourceMark { file, line, text, .. }: &SourceMark,
    onclick: Callback<MouseEvent>,
) -> Html {
    let name = file_name(file);
    html! {
        <div class="source-line" role="row" data-testid="source-line" data-line={line.to_string()} {onclick}>
            <div role="gridcell">
                <span class="source-place" title={shown(file)}>{ format!("{}:{line} ", printable(name)) }</span>
                { text.as_deref().map(|text| shown(text.trim_start())) }
            </div>
        </div>
    }
}

fn long(text: &str, room: u16) -> Option<&'static str> {
    (text.len() > usize::from(room)).then_some("long")
}

/// The text of an instruction that is too long for its column.
fn in_full(instruction: &str) -> Option<String> {
    (instruction.len() > usize::from(CODE_WIDTH)).then(|| printable(instruction).into_owned())
}

/// An epilogue can restore more registers than even a line of its own has room to name.
fn all_opcodes(row: &RowView) -> Option<String> {
    let names: Vec<&str> = row.set_by.iter().map(|(_, name)| name.as_str()).collect();
    (names.len() > 3).then(|| names.join("; "))
}

fn rule(props: &TableLineProps, ink: &Ink, index: usize, cell: &Cell) -> Html {
    let Some(column) = props.view.columns.get(index) else { return Html::default() };
    let changed = cell.changed && props.line.row.is_some();
    let (field, row) = (cell.origin, changed.then_some(props.line.pc));
    let pointer = Pointer { field, row: cell.since.or(row) };
    let class = classes!(
        "rule",
        ink.hue_class(&column.style),
        changed.then_some("changed"),
        long(&cell.text, column.width.min(RULE_WIDTH)),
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
