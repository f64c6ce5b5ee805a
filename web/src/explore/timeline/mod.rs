//! The CFA's offset over the PC, with a lane for each saved register, and a cursor to drag.

mod chart;
mod scale;

use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use unwind_protocol::Address;
use unwind_protocol::explore::{FunctionView, Overlay, PointView};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use self::chart::Chart;
use self::scale::{CHARACTER, Scale};
use super::stepping::step;
use crate::state::{App, use_app};
use crate::ui::browser::{document, use_size};

#[derive(Properties, PartialEq)]
pub struct TimelineChartProps {
    pub view: Rc<FunctionView>,
    /// The true CFA, where the checker disagrees with the table.
    pub overlay: Option<Rc<Overlay>>,
    pub pc: Address,
    pub point: Rc<PointView>,
    pub on_move: Callback<Address>,
}

#[component]
pub fn TimelineChart(props: &TimelineChartProps) -> Html {
    let node = use_node_ref();
    let (width, _) = use_size(&node);
    let (view, overlay) = (props.view.clone(), props.overlay.clone());
    let scale = use_memo((view.clone(), overlay.clone(), width), |(view, overlay, width)| {
        Scale::new(view, overlay.as_deref(), *width)
    });
    let line = view.line_at(props.pc);

    let app = use_app();
    use_idle_arrows(view.clone(), app.clone());

    let move_to_pointer = {
        let (node, view, scale) = (node.clone(), view.clone(), scale.clone());
        let (on_move, current) = (props.on_move.clone(), props.pc);
        move |event: &PointerEvent| {
            let left = node.cast::<HtmlElement>()?.get_bounding_client_rect().left() as i32;
            let pc = view.line_start(view.line_at(scale.address_at(event.client_x() - left))?)?;
            (pc != current).then(|| on_move.emit(pc))
        }
    };
    let onpointerdown = {
        let (node, move_to_pointer) = (node.clone(), move_to_pointer.clone());
        move |event: PointerEvent| {
            if let Some(element) = node.cast::<HtmlElement>().filter(|_| event.button() == 0) {
                element.set_pointer_capture(event.pointer_id()).ok();
                move_to_pointer(&event);
            }
        }
    };
    let onpointermove = {
        let node = node.clone();
        move |event: PointerEvent| {
            let element = node.cast::<HtmlElement>();
            if element.is_some_and(|element| element.has_pointer_capture(event.pointer_id())) {
                move_to_pointer(&event);
            }
        }
    };
    let onkeydown = {
        let view = view.clone();
        move |event: KeyboardEvent| {
            if let Some(action) = step(&view, &event) {
                app.dispatch(action);
            }
        }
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
            aria-valuetext={format!("{}, {}", props.point.label, props.point.cfa)}
            {onpointerdown}
            {onpointermove}
            {onkeydown}
        >
            <svg width={width.to_string()} height={scale.height().to_string()} aria-hidden="true">
                if width > 0 {
                    <Chart view={view.clone()} {overlay} scale={scale.clone()} />
                    if view.subject.contains(props.pc) {
                        { cursor(props, &scale) }
                    }
                }
            </svg>
        </div>
    }
}

/// With nothing focused, the left and right arrows still move the PC.
#[hook]
fn use_idle_arrows(view: Rc<FunctionView>, app: App) {
    use_effect_with(view, move |view| {
        let view = view.clone();
        let options = EventListenerOptions::enable_prevent_default();
        let listener =
            EventListener::new_with_options(&document(), "keydown", options, move |event| {
                let is_idle = event.target_dyn_into::<HtmlElement>() == document().body();
                if let Some(event) = event.dyn_ref::<KeyboardEvent>().filter(|_| is_idle)
                    && matches!(event.key().as_str(), "ArrowLeft" | "ArrowRight")
                    && let Some(action) = step(&view, event)
                {
                    app.dispatch(action);
                }
            });
        move || drop(listener)
    });
}

fn cursor(props: &TimelineChartProps, scale: &Scale) -> Html {
    let steps = &props.view.timeline.cfa;
    let step = steps.iter().rfind(|step| step.start <= props.pc);
    let x = scale.x(props.pc);
    let y = step.and_then(|step| step.offset).map(|(_, offset)| scale.y(offset));
    let label = &props.point.cfa;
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
                <text x={(left + label_width / 2).to_string()} y="12">{ label.clone() }</text>
            }
        </g>
    }
}
