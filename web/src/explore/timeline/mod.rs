//! The stack's depth over the PC, with a lane for each saved register, and a cursor to drag.

mod chart;
mod scale;

use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::explore::{FunctionView, Overlay, PointView};
use web_sys::HtmlElement;
use yew::prelude::*;

use self::chart::{Chart, Judged};
use self::scale::{CHARACTER, Scale};
use crate::app::{on_key, send};
use crate::browser::dom::{document, listen, target_matches, window};
use crate::keys;
use crate::state::intent::{Intent, Move};
use crate::ui::use_size;

/// A finger that has moved less than this has not yet shown whether it scrolls or drags.
const SLOP: i32 = 8;
/// In a window lower than this, the chart leaves more of the height to the table.
const LOW_WINDOW: f64 = 780.0;

#[derive(Properties, PartialEq)]
pub struct TimelineChartProps {
    pub view: Rc<FunctionView>,
    /// The true CFA rules, if the table has none or wrong ones.
    pub truth: Option<Rc<Overlay>>,
    pub shows_checker: bool,
    pub pc: Address,
    pub point: Rc<PointView>,
}

#[component]
pub fn TimelineChart(props: &TimelineChartProps) -> Html {
    let node = use_node_ref();
    let (width, _) = use_size(&node);
    let is_low =
        window().inner_height().ok().and_then(|it| it.as_f64()).is_some_and(|it| it < LOW_WINDOW);
    let view = props.view.clone();
    let scale =
        use_memo((view.clone(), width, is_low), |(view, ..)| Scale::new(view, None, width, is_low));
    let judged = match props.truth {
        _ if !props.shows_checker => Judged::Hidden,
        Some(_) => Judged::Wrong,
        None => Judged::NotWrong,
    };
    let readout = readout(props);
    let line = view.line_at(props.pc);

    use_effect_with((), |()| {
        let listener = listen(&document(), "keydown", step_when_idle);
        move || drop(listener)
    });

    let touch = use_mut_ref(|| None);
    let on_pointer = {
        let (node, view, scale, current) = (node.clone(), view.clone(), scale.clone(), props.pc);
        Callback::from(move |event: PointerEvent| {
            let Some(element) = node.cast::<HtmlElement>() else { return };
            if event.type_() == "pointerdown" && event.button() == 0 {
                element.set_pointer_capture(event.pointer_id()).ok();
            }
            if !element.has_pointer_capture(event.pointer_id())
                || !moves_pc(&event, &mut touch.borrow_mut())
            {
                return;
            }

            let x = event.client_x() - element.get_bounding_client_rect().left() as i32;
            let pc = view.line_at(scale.address_at(x)).and_then(|line| view.line_start(line));
            if let Some(pc) = pc.filter(|&pc| pc != current) {
                send(Intent::Go(Move::Scrub(pc)));
            }
        })
    };
    html! {
        <div
            ref={node}
            class="timeline"
            data-testid="timeline"
            role="slider"
            tabindex="0"
            aria-label="Program counter"
            aria-valuemin="0"
            aria-valuemax={view.stops.len().saturating_sub(1).to_string()}
            aria-valuenow={line.unwrap_or(0).to_string()}
            aria-valuetext={format!("{}, {}", props.point.label, readout)}
            onpointerdown={on_pointer.clone()}
            onpointermove={on_pointer.clone()}
            onpointerup={on_pointer}
            onkeydown={on_key(step)}
        >
            <svg width={width.to_string()} height={scale.height().to_string()} aria-hidden="true">
                if width > 0 {
                    <Chart view={view.clone()} {judged} scale={scale.clone()} />
                    if view.subject.contains(props.pc) {
                        { cursor(props, &readout, &scale) }
                    }
                }
            </svg>
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct StillChartProps {
    pub view: Rc<FunctionView>,
    pub beside: Option<Rc<FunctionView>>,
    pub is_wrong: bool,
}

/// A timeline with no PC, on the scale of the one beside it.
#[component]
pub fn StillChart(StillChartProps { view, beside, is_wrong }: &StillChartProps) -> Html {
    let node = use_node_ref();
    let (width, _) = use_size(&node);
    let scale = Rc::new(Scale::new(view, beside.as_deref(), width, false));
    let judged = if *is_wrong { Judged::Wrong } else { Judged::NotWrong };
    html! {
        <div ref={node} class="timeline still" data-testid="diff-timeline">
            <svg width={width.to_string()} height={scale.height().to_string()} aria-hidden="true">
                if width > 0 {
                    <Chart view={view.clone()} {judged} {scale} />
                }
            </svg>
        </div>
    }
}

/// A mouse moves the PC at once. A finger may be scrolling the page, so it must tap or go sideways.
///
/// `touch` is where the finger came down, for as long as that is in doubt.
fn moves_pc(event: &PointerEvent, touch: &mut Option<(i32, i32)>) -> bool {
    let (kind, place) = (event.type_(), (event.client_x(), event.client_y()));
    if kind == "pointerdown" {
        *touch = (event.pointer_type() != "mouse").then_some(place);
    }
    let Some((x, y)) = *touch else { return kind != "pointerup" };

    let (across, down) = ((place.0 - x).abs(), (place.1 - y).abs());
    if across > SLOP && across > down {
        *touch = None;
    }
    touch.is_none() || kind == "pointerup" && down <= SLOP
}

fn step(event: &KeyboardEvent) -> Option<Intent> {
    keys::stride(event).map(|stride| Intent::Go(Move::Stride(stride)))
}

/// With nothing focused, the left and right arrows still move the PC.
fn step_when_idle(event: &KeyboardEvent) {
    let is_sideways = matches!(event.key().as_str(), "ArrowLeft" | "ArrowRight");
    if is_sideways && target_matches(event, "body, [type=file]") {
        on_key(step).emit(event.clone());
    }
}

/// The rule at the PC, the right one if that is another, and the depth.
fn readout(props: &TimelineChartProps) -> String {
    let point = &props.point;
    let mut true_steps = props.truth.iter().flat_map(|truth| &truth.steps);
    let true_rule = true_steps.find(|step| (step.start..step.end).contains(&point.pc));
    let true_rule = true_rule.filter(|step| !point.cfa.ends_with(&step.label));

    let parts = [
        Some(point.cfa.clone()).filter(|rule| !rule.is_empty()),
        true_rule.map(|step| format!("true CFA = {}", step.label)),
        point.height.words().filter(|_| props.shows_checker),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(" · ")
}

fn cursor(props: &TimelineChartProps, label: &str, scale: &Scale) -> Html {
    let x = scale.x(props.pc);
    let y = scale.y(props.point.height).filter(|_| props.shows_checker);
    let label_width = label.chars().count() as i32 * CHARACTER + 12;
    let left = (x - label_width / 2).min(scale.right() - label_width).max(0);
    html! {
        <g class="cursor">
            <path d={format!("M{x} 16V{}", scale.axis())} />
            if let Some(y) = y {
                <circle cx={x.to_string()} cy={y.to_string()} r="4" />
            }
            if !label.is_empty() {
                <rect x={left.to_string()} width={label_width.to_string()} height="17" rx="4" />
                <text x={(left + label_width / 2).to_string()} y="12">{ label }</text>
            }
        </g>
    }
}
