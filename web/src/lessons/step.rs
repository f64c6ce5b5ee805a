//! One step: its text and exercise, beside the same function and stack views as everywhere else.

use std::rc::Rc;

use web_sys::HtmlElement;
use yew::prelude::*;

use super::exercise::Exercise;
use super::markup::{blocks, step_link};
use super::probe::{Edit, Probe};
use super::progress::Progress;
use crate::app::{on, use_app};
use crate::explore::{Columns, FunctionPane, Pending};
use crate::state::course::StepStart;
use crate::state::intent::Intent;
use crate::state::lesson::{Lesson, LessonStep};

#[derive(Properties, PartialEq)]
pub struct StepViewProps {
    pub lesson: Rc<Lesson>,
    pub position: usize,
    /// The next lesson's entry in the list.
    pub next: Option<Rc<LessonStep>>,
    pub progress: UseStateHandle<Progress>,
}

#[component]
pub fn StepView(props: &StepViewProps) -> Html {
    let app = use_app();
    let step = &props.lesson.steps[props.position];
    let (course, start) = (&app.course, app.course.start.as_ref());

    let on_done = {
        let (progress, lesson, step) = (props.progress.clone(), props.lesson.clone(), step.clone());
        Callback::from(move |()| progress.set(progress.with(&step.slug, &lesson)))
    };
    let heading = use_node_ref();
    {
        let (heading, on_read) = (heading.clone(), step.why.is_empty().then(|| on_done.clone()));
        use_effect_with(step.slug.clone(), move |_| {
            heading.cast::<HtmlElement>().map(|heading| heading.focus());
            on_read.inspect(|on_read| on_read.emit(()));
        });
    }
    let left = html! {
        <article class="lesson-guide" data-testid="lesson" data-step={step.slug.clone()}
            aria-busy={course.is_downloading.to_string()}>
            { steps(props) }
            <div class="lesson-text">
                <div key={step.slug.clone()}>
                    <h2 tabindex="-1" ref={heading}>{ &step.title }</h2>
                    <>{ blocks(&step.body) }</>
                    <>{ start.and_then(|start| exercise(step, start, on_done)) }</>
                </div>
            </div>
            <div class="lesson-turn">
                <button type="button" class="link" onclick={on(|_| Intent::RestartLesson)}>
                    { "Start this step again" }
                </button>
                { onward(props) }
            </div>
        </article>
    };
    html! {
        <Columns class="lesson" name="lesson" {left} has_stack={start.is_some()}>
            if start.is_some() {
                <FunctionPane hides_checker={step.field("checker") == Some("hidden")}
                    shows_encoding={step.field("encoding").is_some()} />
            } else {
                <Pending what="Loading the program…" problem={course.problem.clone()} />
            }
        </Columns>
    }
}

fn steps(props: &StepViewProps) -> Html {
    let item = |(position, step): (usize, &Rc<LessonStep>)| {
        let is_done = props.progress.has(&step.slug);
        let label = html! {
            <span title={step.title.clone()} aria-current={(position == props.position).then_some("step")}>
                { position + 1 }
                <span class="visually-hidden">{ ": " }{ &step.title }{ is_done.then_some(", done") }</span>
            </span>
        };
        step_link(Some(&step.slug), if is_done { "done" } else { "" }, label)
    };
    html! {
        <nav aria-label="Steps">
            <p>{ step_link(None, "", "Lessons".into()) }{ " › " }{ &props.lesson.title }</p>
            <div class="lesson-steps">{ for props.lesson.steps.iter().enumerate().map(item) }</div>
        </nav>
    }
}

fn onward(props: &StepViewProps) -> Html {
    let (target, label) = match (props.lesson.steps.get(props.position + 1), &props.next) {
        (Some(step), _) => (Some(step), "Next step"),
        (None, Some(lesson)) => (Some(lesson), "Next lesson"),
        (None, None) => (None, "All lessons"),
    };
    let is_done = props.progress.has(&props.lesson.steps[props.position].slug);
    let class = if is_done { "button primary" } else { "button" };
    step_link(target.map(|step| step.slug.as_str()), class, label.into())
}

fn exercise(step: &Rc<LessonStep>, start: &StepStart, on_done: Callback<()>) -> Option<Html> {
    let (probe, edit) = (Probe::parse(step.field("ask")?)?, Edit::parse(step.field("edit")?)?);
    Some(
        html! { <Exercise key={start.serial} step={step.clone()} {probe} {edit} start={start.clone()} {on_done} /> },
    )
}
