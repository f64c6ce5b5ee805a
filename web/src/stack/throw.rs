//! Where an exception thrown from the stack goes: the verdict, both phases, and each step.

use unwind_protocol::stack::{
    ListTypes, LsdaRecord, ShowThrow, ThrowPosition, ThrowStage, ThrowStep, ThrowView,
};
use yew::prelude::*;

use crate::app::{on, on_key, send, use_app};
use crate::browser::dom::value_of;
use crate::state::intent::{Intent, StackChange};
use crate::state::picks::Pick;
use crate::ui::{Ink, ProblemNote, shown, use_ink};
use crate::worker::use_query;

fn follow<E>(is_on: bool) -> Callback<E> {
    Callback::from(move |_| send(Intent::Stack(StackChange::FollowThrow(is_on))))
}

fn go_to(position: ThrowPosition) -> Intent {
    Intent::Pick(Pick::Throw(position))
}

#[component]
pub fn ThrowToggle() -> Html {
    let is_on = use_app().workspace().stack.scenario().throw.is_followed;
    html! {
        <button type="button" class="link" data-testid="throw" aria-pressed={is_on.to_string()} onclick={follow(!is_on)}>
            { "throw" }
        </button>
    }
}

/// A real stack that is in a throw shows its verdict unasked.
#[component]
pub fn ThrowPanel() -> Html {
    let (app, ink) = (use_app(), use_ink());
    let workspace = app.workspace();
    let throw = &workspace.stack.scenario().throw;

    let is_asked = throw.is_followed || workspace.stack.given().is_some();
    let wanted = workspace.picks.throw_step;
    let answer =
        use_query(is_asked.then(|| ShowThrow { setting: workspace.stack_setting(), step: wanted }));
    let view = answer.value.as_deref().and_then(Option::as_ref);

    if !throw.is_followed {
        let Some(view) = view else { return Html::default() };
        return html! {
            <section class="throw" aria-label="Exception">
                { verdict(view, &ink) }
                <p><button type="button" class="link" onclick={follow(true)}>{ "Follow it step by step" }</button></p>
            </section>
        };
    }

    let own = view.filter(|_| throw.type_name.is_empty()).map(|view| shown(&view.type_name));
    html! {
        <section class="throw" aria-label="Exception">
            <TypeChooser chosen={throw.type_name.clone()} {own} />
            if let Some(problem) = answer.problem {
                <ProblemNote {problem} />
            }
            if let Some(view) = view {
                { verdict(view, &ink) }
                if let Some(step) = &view.step {
                    <ol class="throw-stages">{ for view.stages.iter().map(stage) }</ol>
                    { stepper(step, wanted, view.step_count, &ink) }
                }
            } else {
                <p class="dim">{ "Pick a type or name one, to see where it would go if it were thrown here." }</p>
            }
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct TypeChooserProps {
    chosen: String,
    /// The type that the stack itself is throwing.
    own: Option<String>,
}

#[component]
fn TypeChooser(props: &TypeChooserProps) -> Html {
    let setting = use_app().workspace().stack_setting();
    let types = use_query(Some(ListTypes { setting })).value.unwrap_or_default();

    let typed = use_state_eq(|| None::<String>);
    let (on_typed, on_done) = (typed.setter(), typed.setter());
    let oninput = move |event: InputEvent| on_typed.set(Some(value_of(&event)));
    let onchange = on(move |event: Event| {
        on_done.set(None);
        Intent::Stack(StackChange::Throw(value_of(&event)))
    });

    let own = props.own.clone().filter(|name| !name.is_empty());
    html! {
        <label class="throw-type">
            <span class="code">{ "throw" }</span>
            <input type="text" class="stack-field wide" data-testid="throw-type" list="throw-types"
                aria-label="Type to throw" placeholder={own.unwrap_or_else(|| "a type, such as int".to_owned())}
                autocomplete="off" autocapitalize="off" spellcheck="false"
                value={typed.as_ref().unwrap_or(&props.chosen).clone()} {oninput} {onchange} />
            <datalist id="throw-types">
                { for types.iter().map(|name| html! { <option value={shown(name)} /> }) }
            </datalist>
        </label>
    }
}

fn verdict(view: &ThrowView, ink: &Ink) -> Html {
    html! {
        <div class="throw-verdict" role="status" data-testid="throw-verdict" data-outcome={view.outcome.clone()}>
            <p><strong>{ &view.title }{ ": " }</strong>{ ink.draw(&view.message) }</p>
            { for view.notes.iter().map(|note| html! { <p class="dim">{ ink.draw(note) }</p> }) }
        </div>
    }
}

fn stage(stage: &ThrowStage) -> Html {
    let at = stage.at;
    html! {
        <li key={at.step}>
            if let Some(phase) = &stage.phase {
                <h3>{ phase }</h3>
            }
            <button type="button" data-testid="throw-stage" aria-current={stage.is_current.then_some("step")}
                onclick={on(move |_| go_to(at))}>
                <span class="dim code">{ format!("#{}", at.frame) }</span>
                <span class="code">{ shown(&stage.function) }</span>
                <span class="dim">{ &stage.summary }</span>
            </button>
        </li>
    }
}

fn stepper(step: &ThrowStep, wanted: usize, count: usize, ink: &Ink) -> Html {
    // A press that comes before the answer to the last one counts on from that one.
    let wanted = wanted.min(count - 1);
    let at = |step: Option<usize>, near: Option<ThrowPosition>| {
        Some(ThrowPosition { step: step.filter(|&step| step < count)?, ..near? })
    };
    let previous = at(wanted.checked_sub(1), step.previous.or(step.next));
    let next = at(Some(wanted + 1), step.next.or(step.previous));

    let onkeydown = on_key(move |event| match event.key().as_str() {
        "ArrowLeft" => previous.map(go_to),
        "ArrowRight" => next.map(go_to),
        _ => None,
    });
    // A button that is disabled outright would drop the keyboard's focus.
    let button = |label: &'static str, to: Option<ThrowPosition>| {
        let onclick = move |_| to.map(go_to).into_iter().for_each(send);
        html! { <button type="button" class="button" aria-disabled={to.is_none().to_string()} {onclick}>{ label }</button> }
    };
    html! {
        <div class="stack-stepper" role="group" aria-label="The throw, step by step" {onkeydown}>
            <div class="stack-stepper-bar">
                { button("Back", previous) }
                { button("Next", next) }
                <span class="dim">{ format!("step {} of {count}", step.number + 1) }</span>
            </div>
            <div aria-live="polite" data-testid="throw-step">
                <h3>{ &step.title }</h3>
                <p>{ ink.draw(&step.text) }</p>
            </div>
            <ul class="throw-registers">
                { for step.registers.iter().map(|line| html! { <li>{ ink.draw(line) }</li> }) }
            </ul>
            if step.registers.is_empty() && !step.records.is_empty() {
                <ol class="throw-bytes" aria-label="The LSDA's bytes">{ for step.records.iter().map(record) }</ol>
            }
        </div>
    }
}

fn record(record: &LsdaRecord) -> Html {
    html! {
        <li class={classes!(record.was_read.then_some("read"))} data-testid="lsda-record"
            aria-current={record.is_lit.then_some("true")} title={shown(&record.meaning)}>
            <span class="code">{ &record.bytes }</span>
            <span>{ &record.title }</span>
        </li>
    }
}
