//! The form in which a teacher turns what is on screen into an exercise.

use unwind_protocol::share::MadeLink;
use yew::prelude::*;

use super::link_box::LinkBox;
use crate::app::{on, page, send, use_app};
use crate::browser::dom::value_of;
use crate::state::course::assignment::{Form, Kind, Topic};
use crate::state::intent::Intent;
use crate::ui::{ProblemNote, message, use_chosen};

const NO_SECRET: &str = "A link cannot keep its answer secret: a student who decodes it, or tries again, \
    will find the answer. Use it for practice, and not for an exam.";

const KINDS: [(Kind, &str, &str); 3] = [
    (
        Kind::Predict,
        "Predict",
        "The student sees this stack without your edits, and chooses an answer. Then your edits are made.",
    ),
    (
        Kind::Goal,
        "Reach a goal",
        "The student starts from this stack without your edits, and must get the result that you have now.",
    ),
    (
        Kind::Write,
        "Write the directives",
        "The student gets this function without its .cfi directives, and the checker marks what they write.",
    ),
];

const TOPICS: [(Topic, &str); 5] = [
    (Topic::Backtrace, "the backtrace"),
    (Topic::Stop, "why the walk ends"),
    (Topic::Frame, "where the selected frame is"),
    (Topic::Watch, "a value in the selected frame"),
    (Topic::Selection, "which instruction is selected"),
];

fn changed(change: impl FnOnce(&mut Form)) -> Intent {
    let mut form = page().authoring.form.clone();
    change(&mut form);
    Intent::Author(form)
}

fn typing(field: fn(&mut Form) -> &mut String) -> Callback<InputEvent> {
    on(move |event: InputEvent| changed(|form| *field(form) = value_of(&event)))
}

#[component]
pub fn ExerciseForm() -> Html {
    let app = use_app();
    let (authoring, form) = (&app.authoring, &app.authoring.form);
    use_effect_with((), |()| {
        send(changed(|form| form.is_open = true));
        || send(changed(|form| form.is_open = false))
    });
    let topic_node = use_chosen((form.topic as usize).to_string());
    let on_topic = on(|event: Event| {
        let topic = value_of(&event).parse().ok().and_then(|position: usize| TOPICS.get(position));
        changed(|form| form.topic = topic.map_or(form.topic, |(topic, _)| *topic))
    });

    let (reading, sentence) = authoring.reading.clone().unwrap_or_default();
    html! {
        <>
            <div class="exercise-form">
                <span id="exercise-kind">{ "Kind" }</span>
                <div class="share-options" role="radiogroup" aria-labelledby="exercise-kind">
                    for (kind, title, _) in KINDS {
                        <label>
                            <input type="radio" name="exercise-kind" checked={form.kind == kind}
                                onchange={on(move |_| changed(|form| form.kind = kind))} />
                            { title }
                        </label>
                    }
                </div>
                <p class="dim">{ KINDS[form.kind as usize].2 }</p>

                <label for="exercise-question">{ "Question" }</label>
                <textarea id="exercise-question" rows="2" value={form.question.clone()}
                    oninput={typing(|form| &mut form.question)} />
                if form.kind != Kind::Write {
                    <label for="exercise-topic">{ "About" }</label>
                    <div class="share-options">
                        <select id="exercise-topic" ref={topic_node} onchange={on_topic}>
                            for (topic, title) in TOPICS {
                                <option value={(topic as usize).to_string()}>{ title }</option>
                            }
                        </select>
                        if form.topic == Topic::Watch {
                            <input aria-label="Register or expression" placeholder="rbx" spellcheck="false"
                                value={form.watch.clone()} oninput={typing(|form| &mut form.watch)} />
                        }
                    </div>
                    <p class="dim" data-testid="exercise-reading">{ message(&sentence) }</p>
                }
                if form.kind == Kind::Predict {
                    <label for="exercise-right">{ "Right answer" }</label>
                    <input id="exercise-right" placeholder={reading} value={form.right.clone()}
                        oninput={typing(|form| &mut form.right)} />
                    <label for="exercise-wrong">{ "Wrong answers" }</label>
                    <textarea id="exercise-wrong" rows="2" placeholder="One on each line" value={form.wrong.clone()}
                        oninput={typing(|form| &mut form.wrong)} />
                }
                <label for="exercise-hint">{ "Hint" }</label>
                <input id="exercise-hint" placeholder="None" value={form.hint.clone()} oninput={typing(|form| &mut form.hint)} />
            </div>
            <p class="note">{ NO_SECRET }</p>
            {
                match authoring.made.clone() {
                    Some(Ok(made)) => html! {
                        <LinkBox made={MadeLink::clone(&made)} is_current={authoring.is_fresh} />
                    },
                    Some(Err(problem)) => html! { <ProblemNote {problem} /> },
                    None => Html::default(),
                }
            }
        </>
    }
}
