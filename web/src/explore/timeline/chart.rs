//! The part of the timeline that stays still while the PC moves.

use std::fmt::Write;
use std::mem::discriminant;
use std::rc::Rc;

use unwind_protocol::explore::{DepthStep, FunctionView, Height, Lane, Span, Trace};
use unwind_protocol::{Address, printable};
use yew::prelude::*;

use super::scale::{CHARACTER, FLOOR, LEFT, RUN_TIME_BAND, Scale, TOP};
use crate::ui::{Ink, use_ink};

const LINE_HEIGHT: i32 = 12;

/// What the checker has to say about the table's CFA.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Judged {
    /// The user is to find the fault, so the chart takes the table at its word.
    Hidden,
    Wrong,
    NotWrong,
}

#[derive(Properties, PartialEq)]
pub struct ChartProps {
    pub view: Rc<FunctionView>,
    pub judged: Judged,
    pub scale: Rc<Scale>,
}

#[component]
pub fn Chart(ChartProps { view, judged, scale }: &ChartProps) -> Html {
    let ink = use_ink();
    let timeline = &view.timeline;
    let (main, stated) = match (&timeline.stated, judged) {
        (Some(stated), Judged::Hidden) => (stated, None),
        (Some(stated), Judged::Wrong) => (&timeline.depth, Some((stated, "wrong"))),
        (stated, _) => (&timeline.depth, stated.as_ref().map(|stated| (stated, "other"))),
    };
    let is_alike = |a: &DepthStep, b: &DepthStep| {
        discriminant(&a.height) == discriminant(&b.height)
            && (a.end, a.base) == (b.start, b.base)
            && (a.base.is_some() || a.label == b.label)
    };

    // Legends stand side by side above the chart, where no step has its label.
    let mut right = scale.right();
    let mut legend_at = |title: &str| {
        let left = right - title.chars().count() as i32 * CHARACTER;
        right = left - 34;
        left
    };
    let caption = text("caption", legend_at(&main.title), LINE_HEIGHT, &main.title);
    let why = timeline.fallback.as_ref().map(|why| format!("The code is not followed: {why}."));
    let mut over = |trace: &Trace, class| overlay(trace, class, legend_at(&trace.title), scale);
    let stated = stated.map(|(trace, class)| over(trace, class));
    html! {
        <>
            <pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse">
                <path d="M0 6L6 0" />
            </pattern>
            { levels(scale) }
            <path class="riser" d={outline(&main.steps, scale, true)} />
            { for main.steps.chunk_by(is_alike).map(|run| area(run, scale, &ink)) }
            // The true edge hides the table's own line wherever that is right.
            { stated }
            { for main.steps.chunk_by(is_alike).map(|run| edge(run, scale, &ink)) }
            { for timeline.others.iter().map(|other| over(other, "other")) }
            <g data-tip={why}>{ caption }</g>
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

/// Labels the depths from the top down, leaving out those that would collide.
fn levels(scale: &Scale) -> Html {
    let bottom = scale.levels.first().map_or(FLOOR, |&lowest| scale.y_of_bytes(lowest));
    let mut above = i32::MIN;
    let level = |(y, label): (i32, String)| {
        if y < above + LINE_HEIGHT || (y != bottom && y > bottom - LINE_HEIGHT) {
            return None;
        }
        above = y;
        Some(html! {
            <>
                <path class="grid" d={format!("M{LEFT} {y}H{}", scale.right())} />
                { text("level", LEFT - 7, y + 4, &label) }
            </>
        })
    };
    let fixed = |&bytes: &i64| (scale.y_of_bytes(bytes), bytes.to_string().replace('-', "−"));
    let run_time = scale.has_run_time.then(|| (TOP, "varies".to_owned()));
    run_time.into_iter().chain(scale.levels.iter().rev().map(fixed)).filter_map(level).collect()
}

/// The line along the steps, or only the upright parts of it.
fn outline(steps: &[DepthStep], scale: &Scale, is_upright: bool) -> String {
    let (mut path, mut pen) = (String::new(), None);
    let along = if is_upright { 'M' } else { 'L' };
    for step in steps {
        let Some(y) = scale.y(step.height) else { continue };
        let verb = if pen.replace(step.end) == Some(step.start) { 'L' } else { 'M' };
        let (left, right) = (scale.x(step.start), scale.x(step.end));
        write!(path, "{verb}{left} {y}{along}{right} {y}").ok();
    }
    path
}

/// The colour of a step's base register, and the kind of its height.
fn class_of(step: &DepthStep, ink: &Ink) -> Classes {
    let kind = match step.height {
        Height::Depth(_) => "depth",
        Height::RunTime => "run-time",
        Height::Offset(_) => "offset",
        Height::Unknown => "unknown",
    };
    classes!(step.base.map_or("no-base", |base| ink.register_class(base)), kind)
}

fn edge(run: &[DepthStep], scale: &Scale, ink: &Ink) -> Html {
    html! { <path class={classes!("edge", class_of(&run[0], ink))} d={outline(run, scale, false)} /> }
}

/// What lies under consecutive steps that have one class.
fn area(run: &[DepthStep], scale: &Scale, ink: &Ink) -> Html {
    let (first, last) = (&run[0], &run[run.len() - 1]);
    let (left, right) = (scale.x(first.start), scale.x(last.end));
    let down_to = |bottom: i32| format!("M{left} {TOP}H{right}V{bottom}H{left}z");
    if first.height == Height::Unknown {
        return html! {
            <g class={class_of(first, ink)}>
                <path d={down_to(FLOOR)} />
                { fitted(&first.label, left, right, (TOP + FLOOR) / 2 + 4) }
            </g>
        };
    }

    let line = outline(run, scale, false);
    let band = if first.height == Height::RunTime { RUN_TIME_BAND } else { 0 };
    // One rule can hold over many depths. Its label goes under the widest of them.
    let label = |steps: &[DepthStep]| {
        let widest = steps.iter().max_by_key(|step| step.end - step.start)?;
        let y = scale.y(widest.height)? + band + 13;
        Some(fitted(&widest.label, scale.x(widest.start), scale.x(widest.end), y))
    };
    html! {
        <g class={class_of(first, ink)}>
            <path class="area" d={format!("{line}V{FLOOR}H{left}z")} />
            if band > 0 {
                <path class="hatched" d={down_to(TOP + band)} data-tip="Allocated or aligned at run time" />
            }
            { for run.chunk_by(|a, b| a.label == b.label).filter_map(label) }
        </g>
    }
}

/// The depth that a table implies, with its legend at `left`.
fn overlay(trace: &Trace, class: &'static str, left: i32, scale: &Scale) -> Html {
    let line = outline(&trace.steps, scale, false);
    html! {
        <g class={classes!("overlay", class)}>
            <path d={format!("{line}M{} {}h18", left - 22, LINE_HEIGHT - 4)} />
            { text("label", left, LINE_HEIGHT, &trace.title) }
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
        let width = if lane.is_caption() { 2 } else { (right - left - 1).max(1) };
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
