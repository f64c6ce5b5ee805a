//! Steps forward and back through the walk, from frame to frame.

use std::rc::Rc;

use unwind_protocol::stack::{OperationView, StackView};
use yew::prelude::*;

use crate::ui::{Ink, use_ink};

#[derive(Clone, Copy)]
pub struct Position {
    pub frame: usize,
    /// Past the end, the frame's last step.
    pub step: usize,
}

#[derive(Properties, PartialEq)]
pub struct StepperProps {
    pub view: Rc<StackView>,
    pub step: usize,
    pub on_move: Callback<Position>,
}

#[component]
pub fn Stepper(props: &StepperProps) -> Html {
    let ink = use_ink();
    let (view, step, frame) = (&props.view, props.step, props.view.selected);
    let Some(shown) = view.steps.get(step) else { return Html::default() };
    let back = match step {
        0 => frame.checked_sub(1).map(|frame| Position { frame, step: usize::MAX }),
        _ => Some(Position { frame, step: step - 1 }),
    };
    let forward = match step + 1 < view.steps.len() {
        true => Some(Position { frame, step: step + 1 }),
        false => (frame + 1 < view.frame_count).then_some(Position { frame: frame + 1, step: 0 }),
    };
    let onkeydown = super::sometimes(&props.on_move, move |event: KeyboardEvent| {
        let to = match event.key().as_str() {
            "ArrowLeft" => back,
            "ArrowRight" => forward,
            _ => return None,
        };
        event.prevent_default();
        event.stop_propagation();
        to
    });
    // A button that is disabled outright would drop the keyboard's focus.
    let button = |label: &'static str, to: Option<Position>| {
        let onclick = super::sometimes(&props.on_move, move |_| to);
        html! { <button type="button" class="button" aria-disabled={to.is_none().to_string()} {onclick}>{ label }</button> }
    };
    html! {
        <div class="stack-stepper" role="group" aria-label="Step by step" {onkeydown}>
            <div class="stack-stepper-bar">
                { button("Back", back) }
                { button("Next", forward) }
                <span class="dim">{ format!("frame {frame}, step {} of {}", step + 1, view.steps.len()) }</span>
            </div>
            <div aria-live="polite" data-testid="step">
                <h3>{ ink.draw(&shown.title) }</h3>
                <p>{ ink.draw(&shown.text) }</p>
                { for shown.operation.iter().map(|operation| expression_stack(operation, &ink)) }
            </div>
        </div>
    }
}

fn expression_stack(operation: &OperationView, ink: &Ink) -> Html {
    html! {
        <div class="stack-operation">
            <span>{ ink.draw(&operation.text) }</span>
            <ol aria-label="The expression's stack, top first">
                { for operation.stack.iter().map(|value| html! { <li>{ format!("{value:#x}") }</li> }) }
            </ol>
        </div>
    }
}
