//! The part of the timeline that stays still while the PC moves.

use std::fmt::Write;
use std::rc::Rc;

use unwind_protocol::explore::{CfaStep, FunctionView, Lane, Overlay, Span};
use unwind_protocol::{Address, printable};
use yew::prelude::*;

use super::scale::{CHARACTER, FLOOR, LEFT, Scale, TOP};
use crate::ui::{Ink, use_ink};

const LINE_HEIGHT: i32 = 12;

#[derive(Properties, PartialEq)]
pub struct ChartProps {
    pub view: Rc<FunctionView>,
    pub overlay: Option<Rc<Overlay>>,
    pub scale: Rc<Scale>,
}

#[component]
pub fn Chart(ChartProps { view, overlay, scale }: &ChartProps) -> Html {
    let ink = use_ink();
    let timeline = &view.timeline;
    let same_base = |a: &CfaStep, b: &CfaStep| match (a.offset, b.offset) {
        (Some((first, _)), Some((second, _))) => first == second,
        _ => a.label == b.label,
    };
    let others = timeline.others.iter().map(|other| (other, "other"));
    let overlays = others.chain(overlay.as_deref().map(|truth| (truth, "truth")));
    html! {
        <>
            { levels(scale) }
            <path class="riser" d={outline(&timeline.cfa, scale)} />
            { for timeline.cfa.chunk_by(same_base).map(|run| cfa_run(run, scale, &ink)) }
            { for overlays.zip(0..).map(|((line, class), at)| over(line, class, at, scale)) }
            { for timeline.lanes.iter().enumerate().map(|(at, each)| lane(each, at, scale, &ink)) }
            { axis(view, scale) }
        </>
    }
}

fn text(class: &'static str, x: i32, y: i32, words: &str) -> Html {
    let words = printable(words).into_owned();
    html! { <text {class} x={x.to_string()} y={y.to_string()}>{ words }</text> }
}

/// The label, cut short to fit between two x positions, or nothing if there is too little room.
fn fitted(label: &str, left: i32, right: i32, y: i32) -> Html {
    let room = ((right - left - 6) / CHARACTER).max(0) as usize;
    match label.chars().count() {
        length if length <= room => text("label", left + 5, y, label),
        _ if room >= 12 => {
            let start: String = label.chars().take(room - 1).collect();
            text("label", left + 5, y, &(start + "…"))
        }
        _ => Html::default(),
    }
}

/// Labels the offsets from the top down, leaving out those that would collide.
fn levels(scale: &Scale) -> Html {
    let bottom = scale.levels.first().map_or(FLOOR, |&lowest| scale.y(lowest));
    let mut above = i32::MIN;
    let level = |&offset: &i64| {
        let y = scale.y(offset);
        if y < above + LINE_HEIGHT || (y != bottom && y > bottom - LINE_HEIGHT) {
            return None;
        }
        above = y;
        Some(html! {
            <>
                <path class="grid" d={format!("M{LEFT} {y}H{}", scale.right())} />
                { text("level", LEFT - 7, y + 4, &format!("{offset:+}").replace('-', "−")) }
            </>
        })
    };
    scale.levels.iter().rev().filter_map(level).collect()
}

fn outline(steps: &[CfaStep], scale: &Scale) -> String {
    let mut path = String::new();
    let mut pen = None;
    for step in steps {
        let Some((_, offset)) = step.offset else { continue };
        let verb = if pen.replace(step.end) == Some(step.start) { 'L' } else { 'M' };
        let (left, right) = (scale.x(step.start), scale.x(step.end));
        write!(path, "{verb}{left} {}H{right}", scale.y(offset)).ok();
    }
    path
}

/// Consecutive steps with one base register, in that register's colour.
fn cfa_run(run: &[CfaStep], scale: &Scale, ink: &Ink) -> Html {
    let (first, last) = (&run[0], &run[run.len() - 1]);
    let (left, right) = (scale.x(first.start), scale.x(last.end));
    let Some((base, _)) = first.offset else {
        return html! {
            <g class="hue-cfa">
                <path class="formula" d={format!("M{left} {TOP}H{right}V{FLOOR}H{left}z")} />
                { fitted(&first.label, left, right, (TOP + FLOOR) / 2 + 4) }
            </g>
        };
    };
    let line = outline(run, scale);
    let label = |step: &CfaStep| {
        let y = step.offset.map_or(FLOOR, |(_, offset)| scale.y(offset));
        fitted(&step.label, scale.x(step.start), scale.x(step.end), y + 13)
    };
    html! {
        <g class={ink.register_class(base)}>
            <path class="area" d={format!("{line}V{FLOOR}H{left}z")} />
            <path class="edge" d={line} />
            { for run.iter().map(label) }
        </g>
    }
}

fn over(overlay: &Overlay, class: &'static str, position: i32, scale: &Scale) -> Html {
    // Legends stand side by side above the chart, where no step has its label.
    let (y, right) = (LINE_HEIGHT, scale.right() - position * 20 * CHARACTER);
    let left = right - overlay.title.chars().count() as i32 * CHARACTER;
    html! {
        <g class={classes!("overlay", class)}>
            <path d={format!("{}M{} {}h18", outline(&overlay.steps, scale), left - 22, y - 4)} />
            { text("label", left, y, &overlay.title) }
        </g>
    }
}

fn lane(lane: &Lane, index: usize, scale: &Scale, ink: &Ink) -> Html {
    let (top, pitch) = (scale.lane_top(index), scale.lane_pitch());
    let height = pitch - if pitch > 8 { 3 } else { 1 };
    let baseline = top + height / 2 + 4;
    let arrow = |pad| format!("M{} {top}l6 {}l-6 {1}z", scale.x(pad), height / 2);
    let span = |span: &Span| {
        let (left, right) = (scale.x(span.start), scale.x(span.end));
        let width = (right - left - 1).max(1);
        html! {
            <>
                <path
                    class="span"
                    d={format!("M{left} {top}h{width}v{height}H{left}z")}
                    data-tip={format!("{}: {}", lane.title, span.label)}
                />
                if pitch >= LINE_HEIGHT {
                    { fitted(&span.label, left, right, baseline) }
                }
                if let Some(pad) = span.leads_to.filter(|&pad| scale.shows(pad)) {
                    <path d={arrow(pad)} data-tip={format!("Landing pad: {}", span.label)} />
                }
            </>
        }
    };
    let lanes_per_title = ((LINE_HEIGHT - 1 + pitch - 1) / pitch) as usize;
    html! {
        <g class={classes!("lane", ink.hue_class(&lane.style))}>
            if index.is_multiple_of(lanes_per_title) {
                { text("title", LEFT - 7, baseline, &lane.title) }
            }
            { for lane.spans.iter().map(span) }
        </g>
    }
}

fn axis(view: &FunctionView, scale: &Scale) -> Html {
    let name = |address: Address| Address(address - view.base).to_string();
    let characters = name(view.subject.end).len();
    let tick = |address| {
        let x = scale.x(address);
        html! {
            if x + characters as i32 * CHARACTER < scale.right() {
                <path class="grid" d={format!("M{x} {}v4", scale.axis())} />
                { text("tick", x, scale.axis() + 14, &name(address)) }
            }
        }
    };
    scale.ticks(characters).map(tick).collect()
}
