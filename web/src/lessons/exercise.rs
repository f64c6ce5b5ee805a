//! A prediction to test, a goal to reach or directives to write, and the mark.

use yew::prelude::*;

use super::markup::Voice;
use crate::app::{on, use_app};
use crate::browser::dom::bring_into_view;
use crate::state::course::lesson::{Choice, LessonStep};
use crate::state::course::task::Task;
use crate::state::course::work::Help;
use crate::state::course::{Course, Mark, Tone};
use crate::state::intent::{Intent, Learning};
use crate::ui::{Words, message};

#[component]
pub fn Exercise() -> Html {
    let (app, result, hint) = (use_app(), use_node_ref(), use_node_ref());
    let (course, attempt) = (&app.course, &app.course.attempt);
    use_effect_with((attempt.mark.clone(), result.clone()), |(mark, result)| {
        mark.as_ref().and(result.cast()).iter().for_each(bring_into_view);
    });
    use_effect_with((attempt.work.help, attempt.clue.clone(), hint.clone()), |(.., hint)| {
        hint.cast().iter().for_each(bring_into_view);
    });

    let task = course.start.as_ref().and_then(|start| start.task.as_ref());
    let Some((step, task)) = course.opened.as_ref().zip(task) else { return Html::default() };
    let (voice, work) = (Voice::of(course), &attempt.work);
    let is_prediction = matches!(task, Task::Predict { .. });
    html! {
        <div class="lesson-exercise" data-testid="exercise">
            <div>{ is_prediction.then(|| prediction(course, step)) }</div>
            <div>
                if !is_prediction || work.choice.is_some() {
                    <h3 class="panel-title">{ if is_prediction { "Find out" } else { "Your turn" } }</h3>
                    <>{ voice.blocks(if voice == Voice::Teacher { instructions(task) } else { &step.attempt }) }</>
                }
                <div class="lesson-actions">{ actions(course, step, task) }</div>
            </div>
            <div role="status">
                if work.help == Help::Hint && !attempt.mark.as_ref().is_some_and(|it| it.tone == Tone::Right) {
                    <div class="lesson-hint" data-testid="hint" ref={hint}>
                        <>{ voice.blocks(&step.hint) }</>
                        if let Some(text) = attempt.clue.clone() {
                            <p>{ "The checker says: " }<Words {text} /></p>
                        }
                    </div>
                }
            </div>
            <div role="status">
                <div class="lesson-result" ref={result}>{ attempt.mark.as_ref().map(mark) }</div>
                { work.is_settled.then(|| voice.blocks(&step.why)) }
            </div>
        </div>
    }
}

/// A teacher writes only the question.
fn instructions(task: &Task) -> &'static str {
    match task {
        Task::Predict { .. } => "You cannot change your prediction once it is checked.",
        Task::Goal { .. } if task.needs_offer() => "Select an instruction in the table.",
        Task::Goal { .. } => "Edit the stack's words or registers. Enter applies an edit.",
        Task::Write => "Add the .cfi directives, and leave the code as it is.",
    }
}

fn prediction(course: &Course, step: &LessonStep) -> Html {
    let (voice, work) = (Voice::of(course), &course.attempt.work);
    let outcome = course.attempt.mark.as_ref().and_then(|mark| mark.reading.as_deref());
    let option = |(position, choice): (usize, &Choice)| {
        let is_code = choice.label == choice.value && voice == Voice::Lesson;
        html! {
            <label class={classes!((outcome == Some(choice.value)).then_some("true"), is_code.then_some("code"))}>
                <input type="radio" name="prediction" checked={work.choice == Some(position)}
                    disabled={work.is_settled} onchange={on(move |_| Intent::Learn(Learning::Choose(position)))} />
                <span>{ voice.inline(choice.label) }</span>
            </label>
        }
    };
    html! {
        <>
            <h3 class="panel-title" id="lesson-predict">{ "Predict" }</h3>
            <div id="lesson-question">{ voice.blocks(step.question()) }</div>
            <div class="lesson-choices" role="radiogroup" aria-labelledby="lesson-predict lesson-question">
                { for step.choices().iter().enumerate().map(option) }
            </div>
        </>
    }
}

fn actions(course: &Course, step: &LessonStep, task: &Task) -> Html {
    const CHECK: &str = "Check my answer";
    let (attempt, is_set) = (&course.attempt, course.assignment.is_some());
    let button = |key: &'static str, class: &'static str, label: &'static str, learning| {
        let onclick = on(move |_| Intent::Learn(learning));
        html! { <button {key} type="button" {class} {onclick}>{ label }</button> }
    };

    let main = match task {
        Task::Predict { .. } if attempt.work.choice.is_none() => None,
        Task::Predict { .. }
            if is_set || attempt.was_made == Some(true) && !attempt.work.is_settled =>
        {
            Some(button("main", "button", CHECK, Learning::Show))
        }
        Task::Predict { .. } => Some(button("main", "link", "Do it for me", Learning::Show)),
        _ => task.needs_offer().then(|| button("main", "button", CHECK, Learning::Offer)),
    };

    let has_hint = !step.hint.is_empty() || *task == Task::Write;
    let help = if has_hint && (attempt.work.help == Help::None || is_set) {
        Some(button("help", "link", "Hint", Learning::Hint))
    } else {
        let can_show = !is_set && !matches!(task, Task::Predict { .. });
        can_show.then(|| button("help", "link", "Show me", Learning::Show))
    };
    main.into_iter().chain(help).collect()
}

fn mark(mark: &Mark) -> Html {
    let tone = match mark.tone {
        Tone::Right => "right",
        Tone::Wrong => "wrong",
        Tone::Shown => "shown",
        Tone::Astray => "astray",
    };
    html! {
        <p class="lesson-mark" data-testid="mark" data-mark={tone}>
            <strong>{ mark.opening }{ " " }</strong>
            { message(&mark.detail) }
        </p>
    }
}
