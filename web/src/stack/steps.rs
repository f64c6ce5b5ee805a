//! Steps forward and back through the walk, from frame to frame.

use std::rc::Rc;

use unwind_protocol::stack::{OperationView, StackView};
use yew::prelude::*;

use crate::app::{on_key, send};
use crate::state::intent::Intent;
use crate::state::picks::{Extra, Pick};
use crate::ui::{Ink, use_ink};

#[derive(Clone, Copy)]
struct Position {
    frame: usize,
    /// Past the end, the frame's last step.
    step: usize,
}

impl Position {
    fn intent(self) -> Intent {
        Intent::Pick(Pick::Extra(self.frame, Extra::Steps(self.step)))
    }
}

#[derive(Properties, PartialEq)]
pub struct StepperProps {
    pub view: Rc<StackView>,
    pub step: usize,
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
    let onkeydown = on_key(move |event| match event.key().as_str() {
        "ArrowLeft" => back.map(Position::intent),
        "ArrowRight" => forward.map(Position::intent),
        _ => None,
    });
    // A button that is disabled outright would drop the keyboard's focus.
    let button = |label: &'static str, to: Option<Position>| {
        let onclick = move |_| to.map(Position::intent).into_iter().for_each(send);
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
