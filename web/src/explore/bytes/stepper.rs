//! Runs a CIE's and an FDE's opcodes one at a time, showing the row being built.

use unwind_protocol::Address;
use unwind_protocol::explore::{StepOpcodes, StepRule, Subject};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::fields::field_table;
use crate::explore::pointer::Pointer;
use crate::ui::{Ink, use_ink};
use crate::worker::use_query;

#[derive(Properties, PartialEq)]
pub struct StepperProps {
    pub subject: Subject,
    pub base: Address,
    pub on_point: Callback<Pointer>,
}

#[component]
pub fn Stepper(props: &StepperProps) -> Html {
    let ink = use_ink();
    let wanted = use_state_eq(|| 0);
    let answer = use_query(Some(StepOpcodes { subject: props.subject, step: *wanted }));
    let opcode = answer.value.as_ref().map(|step| &step.opcode);
    let pointer = opcode.map(|opcode| Pointer { field: Some(opcode.place), row: opcode.row });
    let on_point = props.on_point.clone();
    use_effect_with(pointer, move |pointer| {
        on_point.emit(pointer.unwrap_or_default());
        move || on_point.emit(Pointer::default())
    });
    let Some(step) = answer.value else {
        return html! { <p class="dim">{ answer.problem.map(|problem| problem.message) }</p> };
    };

    let (last, position) = (step.total - 1, (*wanted).min(step.total - 1));
    let button = |label: &'static str, target: u32| {
        let wanted = wanted.setter();
        html! {
            <button
                type="button"
                class="button"
                aria-disabled={(target == position).to_string()}
                onclick={move |_| wanted.set(target)}
            >{ label }</button>
        }
    };
    let setter = wanted.setter();
    let oninput = move |event: InputEvent| {
        setter.set(event.target_unchecked_into::<HtmlInputElement>().value_as_number() as u32);
    };
    let owner = &step.record;
    html! {
        <div class="stepper" data-testid="stepper">
            <div class="controls">
                { button("Back", position.saturating_sub(1)) }
                { button("Next opcode", last.min(position + 1)) }
                <input
                    type="range"
                    aria-label="Opcode"
                    max={last.to_string()}
                    value={position.to_string()}
                    {oninput}
                />
                <span class="dim">
                    { format!("{} of {}, in the {owner}", step.step + 1, step.total) }
                </span>
            </div>
            <div aria-live="polite">
                { field_table(std::slice::from_ref(&step.opcode), &ink, None) }
            </div>
            <dl>
                <dt>{ format!("Row at {}", Address(step.location - props.base)) }</dt>
                <dd>{ rules(&step.rules, &ink) }</dd>
                <dt>
                    <span class="term" tabindex="0" data-term="remember-stack">{ "Remembered" }</span>
                </dt>
                if step.remembered.is_empty() {
                    <dd class="dim">{ "nothing" }</dd>
                }
                for saved in &step.remembered {
                    <dd data-testid="remembered">{ rules(saved, &ink) }</dd>
                }
            </dl>
        </div>
    }
}

fn rules(rules: &[StepRule], ink: &Ink) -> Html {
    html! {
        for rule in rules {
            <span class={classes!("step-rule", rule.changed.then_some("lit"))}>
                { ink.draw(&rule.text) }
            </span>
        }
    }
}
