//! A prediction to test or a goal to reach, marked by what the simulator makes of the user's edit.
//!
//! A prediction is never compared with a stored answer. A mark stays once it is earned, so that
//! the user can go on editing with the explanation in sight.

use std::cell::Cell;
use std::rc::Rc;

use yew::platform::spawn_local;
use yew::prelude::*;

use super::markup::{blocks, inline};
use super::probe::{Edit, Probe, walk_alike};
use crate::app::{on, use_app};
use crate::browser::dom::bring_into_view;
use crate::state::course::StepStart;
use crate::state::intent::{Intent, Move, StackChange};
use crate::state::lesson::{Choice, LessonStep};
use crate::state::page::PageState;

#[derive(Properties, PartialEq)]
pub struct ExerciseProps {
    pub step: Rc<LessonStep>,
    pub probe: Probe,
    pub edit: Edit,
    pub start: StepStart,
    pub on_done: Callback<()>,
}

/// How far the user's edits have got.
#[derive(Clone, Default, PartialEq)]
enum Trial {
    #[default]
    Untouched,
    /// Not the goal, or not the experiment. With the simulator's reading.
    Astray(String),
    Made(String),
}

#[component]
pub fn Exercise(props: &ExerciseProps) -> Html {
    let app = use_app();
    let chosen = use_state_eq(|| None::<usize>);
    let trial = use_trial(&app, props);
    let (step, choices) = (&props.step, props.step.choices());
    let prediction = chosen.and_then(|index| choices.get(index));
    let outcome = match &trial {
        Trial::Made(reading) if choices.is_empty() || prediction.is_some() => Some(&**reading),
        _ => None,
    };
    let (on_done, result) = (props.on_done.clone(), use_node_ref());
    use_effect_with((outcome.is_some(), result.clone()), move |(is_done, result)| {
        if *is_done {
            on_done.emit(());
            result.cast().iter().for_each(bring_into_view);
        }
    });

    let option = |(index, choice): (usize, &Choice)| {
        let setter = chosen.setter();
        let is_true = outcome == Some(choice.value);
        html! {
            <label class={classes!(is_true.then_some("true"), (choice.label == choice.value).then_some("code"))}>
                <input type="radio" name="prediction" checked={*chosen == Some(index)}
                    disabled={outcome.is_some()} onchange={move |_| setter.set(Some(index))} />
                <span>{ inline(choice.label) }</span>
            </label>
        }
    };
    html! {
        <div class="lesson-exercise" data-testid="exercise">
            if !choices.is_empty() {
                <h3 class="panel-title">{ "Predict" }</h3>
                <div id="lesson-question">{ blocks(step.question()) }</div>
                <div class="lesson-choices" role="radiogroup" aria-labelledby="lesson-question">
                    { for choices.iter().enumerate().map(option) }
                </div>
            }
            if choices.is_empty() || prediction.is_some() {
                <h3 class="panel-title">{ if choices.is_empty() { "Your turn" } else { "Find out" } }</h3>
                { blocks(&step.attempt) }
                <button type="button" class="link" onclick={make_edit(props)}>
                    { if choices.is_empty() { "Show me" } else { "Do it for me" } }
                </button>
            }
            <div class="lesson-result" role="status" ref={result}>
                { verdict(&trial, !choices.is_empty(), prediction, props) }
                { outcome.map(|_| blocks(&step.why)) }
            </div>
        </div>
    }
}

fn verdict(
    trial: &Trial,
    is_prediction: bool,
    prediction: Option<&Choice>,
    props: &ExerciseProps,
) -> Option<Html> {
    let (mark, opening, reading) = match trial {
        Trial::Untouched => return None,
        Trial::Astray(reading) if is_prediction => {
            prediction?;
            ("astray", "That is a different experiment.", reading)
        }
        Trial::Astray(reading) => ("wrong", "✗ Not yet.", reading),
        Trial::Made(reading) if !is_prediction => ("right", "✓ That is it.", reading),
        Trial::Made(reading) if prediction?.value == reading => ("right", "✓ Right.", reading),
        Trial::Made(reading) => ("wrong", "✗ Not so.", reading),
    };
    Some(html! {
        <p class="lesson-mark" data-testid="mark" data-mark={mark}>
            <strong>{ opening }{ " " }</strong>
            { inline(&props.probe.describe(reading)) }
        </p>
    })
}

fn make_edit(props: &ExerciseProps) -> Callback<MouseEvent> {
    let (edit, start) = (props.edit, props.start.scenario.clone());
    on(move |_| match edit {
        Edit::Select(pc) => Intent::Go(Move::Scrub(pc)),
        _ => Intent::Stack(StackChange::Load(edit.applied_to(&start))),
    })
}

/// Asks the simulator after every change, until the experiment is made or the goal is reached.
#[hook]
fn use_trial(app: &PageState, props: &ExerciseProps) -> Trial {
    let trial = use_state_eq(Trial::default);
    let workspace = app.workspace();
    let (scenario, start) = (workspace.stack.scenario(), &props.start);
    let is_changed = match props.edit {
        Edit::Select(_) => workspace.pc() != start.pc,
        _ => !walk_alike(scenario, &start.scenario),
    };
    let is_experiment = walk_alike(scenario, &props.edit.applied_to(&start.scenario));
    let (step, probe, setter) = (props.step.clone(), props.probe.clone(), trial.setter());
    let is_made = matches!(*trial, Trial::Made(_));
    use_effect_with((workspace.stack_setting(), workspace.pc()), move |(setting, pc)| {
        let (setting, pc) = (setting.clone(), *pc);
        unless_dropped(move |is_wanted| async move {
            let reading = probe.read(setting, pc).await;
            let is_met = |reading: &str| match step.predict.is_empty() {
                true => step.field("answer") == Some(reading),
                false => is_experiment,
            };
            match reading {
                _ if is_made || !is_wanted.get() => {}
                _ if !is_changed => setter.set(Trial::Untouched),
                Ok(reading) if is_met(&reading) => setter.set(Trial::Made(reading)),
                Ok(reading) => setter.set(Trial::Astray(reading)),
                // The stack panel shows the same problem.
                Err(_) => setter.set(Trial::Untouched),
            }
        })
    });
    (*trial).clone()
}

/// Starts an effect's task. Its flag goes down when the effect is cleaned up.
fn unless_dropped<F, T>(task: T) -> impl FnOnce() + use<F, T>
where
    T: FnOnce(Rc<Cell<bool>>) -> F,
    F: Future<Output = ()> + 'static,
{
    let is_wanted = Rc::new(Cell::new(true));
    spawn_local(task(is_wanted.clone()));
    move || is_wanted.set(false)
}
