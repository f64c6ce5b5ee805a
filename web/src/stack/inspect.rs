//! Inside one frame: its source line, its variables, and the user's watch expressions.

use unwind_protocol::stack::{InspectFrame, VariableView};
use yew::prelude::*;

use crate::app::{on, use_app};
use crate::browser::dom::value_of;
use crate::state::intent::{Intent, StackChange};
use crate::state::picks::Pick;
use crate::ui::{ProblemNote, message, shown};
use crate::worker::use_query;

#[derive(Properties, PartialEq)]
pub struct InspectorProps {
    pub frame: usize,
}

#[component]
pub fn Inspector(props: &InspectorProps) -> Html {
    let app = use_app();
    let setting = app.workspace().stack_setting();
    let scenario = setting.scenario.clone();
    let answer = use_query(Some(InspectFrame { setting, frame: props.frame }));
    let inspection = answer.value.unwrap_or_default();
    let watches = scenario.watches.iter().map(String::as_str).chain([""]).enumerate();
    let watches = watches.map(|(index, text)| {
        let value = inspection.watches.get(index).filter(|_| !text.is_empty());
        html! {
            <li key={index}>
                <Watch {index} text={text.to_owned()} />
                { match value {
                    Some(Ok(value)) => html! { <output class="code">{ shown(value) }</output> },
                    Some(Err(why)) => html! { <output class="stack-note">{ message(why) }</output> },
                    None => Html::default(),
                } }
            </li>
        }
    });
    html! {
        <>
            <h3>{ format!("Variables of frame {}", props.frame) }</h3>
            if let Some(problem) = answer.problem {
                <ProblemNote {problem} />
            }
            <p class="dim">{ shown(&inspection.heading) }</p>
            <ul class="stack-variables">
                { for inspection.variables.iter().map(line) }
            </ul>
            <h3>{ "Watches" }</h3>
            <ul class="stack-watches">{ for watches }</ul>
        </>
    }
}

fn line(variable: &VariableView) -> Html {
    let location = shown(&variable.location);
    html! {
        <li data-testid="variable">
            <span class="code">{ shown(&variable.name) }{ " = " }{ shown(&variable.value) }</span>
            <span class="stack-origin">
                { " " }{ shown(&variable.type_name) }{ " · " }
                if let Some(slot) = variable.slot {
                    <button type="button" class="link" onclick={on(move |_| Intent::Pick(Pick::Variable(slot)))}>{ location }</button>
                } else {
                    { location }
                }
            </span>
        </li>
    }
}

#[derive(Properties, PartialEq)]
struct WatchProps {
    /// Past the end of the list, a new watch.
    index: usize,
    text: String,
}

/// Emptying the box removes the watch.
#[component]
fn Watch(props: &WatchProps) -> Html {
    let (typed, index) = (use_state_eq(|| None::<String>), props.index);
    let (on_typed, on_done) = (typed.setter(), typed.setter());
    let oninput = move |event: InputEvent| on_typed.set(Some(value_of(&event)));
    let onchange = on(move |event: Event| {
        on_done.set(None);
        Intent::Stack(StackChange::SetWatch(index, value_of(&event)))
    });
    let label =
        if props.text.is_empty() { "New watch".to_owned() } else { format!("Watch {}", index + 1) };
    html! {
        <input type="text" class={classes!("stack-field", "wide", typed.is_some().then_some("typing"))}
            aria-label={label} placeholder="fp = sp + 72, or [fp - 3*8]" autocomplete="off"
            autocapitalize="off" spellcheck="false" value={typed.as_ref().unwrap_or(&props.text).clone()} {oninput} {onchange} />
    }
}
