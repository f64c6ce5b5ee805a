//! Inside one frame: its source line, its variables, and the user's watch expressions.

use unwind_protocol::stack::{InspectFrame, VariableView};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::editor::Editor;
use super::shown;
use crate::state::use_app;
use crate::ui::{ProblemNote, message};
use crate::worker::use_query;

#[derive(Properties, PartialEq)]
pub struct InspectorProps {
    pub frame: usize,
    pub editor: Editor,
    pub on_point: Callback<u64>,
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
            <li key={format!("{index}{text}")}>
                <Watch editor={props.editor.clone()} {index} text={text.to_owned()} />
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
            { for answer.problem.map(|problem| html! { <ProblemNote {problem} /> }) }
            <p class="dim">{ shown(&inspection.heading) }</p>
            <ul class="stack-variables">
                { for inspection.variables.iter().map(|variable| line(variable, &props.on_point)) }
            </ul>
            <h3>{ "Watches" }</h3>
            <ul class="stack-watches">{ for watches }</ul>
        </>
    }
}

fn line(variable: &VariableView, on_point: &Callback<u64>) -> Html {
    let location = shown(&variable.location);
    html! {
        <li data-testid="variable">
            <span class="code">{ shown(&variable.name) }{ " = " }{ shown(&variable.value) }</span>
            <span class="stack-origin">
                { " " }{ shown(&variable.type_name) }{ " · " }
                if let Some(slot) = variable.slot {
                    <button type="button" class="link" onclick={on_point.reform(move |_| slot)}>{ location }</button>
                } else {
                    { location }
                }
            </span>
        </li>
    }
}

#[derive(Properties, PartialEq)]
struct WatchProps {
    editor: Editor,
    /// Past the end of the list, a new watch.
    index: usize,
    text: String,
}

/// Emptying the box removes the watch.
#[component]
fn Watch(props: &WatchProps) -> Html {
    let draft = use_state_eq(|| props.text.clone());
    let oninput = {
        let draft = draft.setter();
        move |event: InputEvent| draft.set(super::field::typed(&event))
    };
    let index = props.index;
    let onchange = props.editor.callback(move |scenario, event: Event| {
        let text = event.target_unchecked_into::<HtmlInputElement>().value();
        let replaced = index.min(scenario.watches.len())..scenario.watches.len().min(index + 1);
        scenario.watches.splice(replaced, Some(text).filter(|text| !text.trim().is_empty()));
    });
    let label =
        if props.text.is_empty() { "New watch".to_owned() } else { format!("Watch {}", index + 1) };
    html! {
        <input type="text" class={classes!("stack-field", "wide", (*draft != props.text).then_some("typing"))}
            aria-label={label} placeholder="fp = sp + 72, or [fp - 3*8]" autocomplete="off"
            autocapitalize="off" spellcheck="false" value={(*draft).clone()} {oninput} {onchange} />
    }
}
