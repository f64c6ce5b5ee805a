//! One step: its text and exercise, beside the same function and stack views as everywhere else.

use std::rc::Rc;

use web_sys::HtmlElement;
use yew::prelude::*;

use super::exercise::Exercise;
use super::markup::{Voice, step_link};
use crate::app::{on, use_app};
use crate::explore::{Columns, FunctionPane, Pending};
use crate::playground::{Assembling, SourcePane};
use crate::share::HandIn;
use crate::state::course::lesson::{Lesson, LessonStep};
use crate::state::course::progress::Grade;
use crate::state::course::{Course, GALLERY};
use crate::state::intent::{Intent, Learning};
use crate::state::mode::Editor;

#[component]
pub fn StepView() -> Html {
    let (app, heading) = (use_app(), use_node_ref());
    let course = &app.course;
    let slug = course.step().map(|(lesson, position)| lesson.steps[position].slug.clone());
    use_effect_with((slug, heading.clone()), |(_, heading)| {
        heading.cast::<HtmlElement>().map(|heading| heading.focus());
    });
    let Some((lesson, position)) = course.step() else { return Html::default() };
    let (step, is_set) = (&lesson.steps[position], course.assignment.is_some());

    let left = html! {
        <article class="lesson-guide" data-testid="lesson" data-step={step.slug.clone()}
            aria-busy={course.is_downloading.to_string()}>
            { (!is_set).then(|| steps(course, lesson, position)) }
            <div class="lesson-text">
                <div key={step.slug.clone()}>
                    <h2 tabindex="-1" ref={heading}>{ &step.title }</h2>
                    <>{ Voice::of(course).blocks(&step.body) }</>
                    <Exercise />
                </div>
            </div>
            <div class="lesson-turn">
                <button type="button" class="link" onclick={on(|_| Intent::Learn(Learning::Restart))}>
                    { if is_set { "Start again" } else { "Start this step again" } }
                </button>
                if is_set {
                    <HandIn />
                } else {
                    { onward(course, lesson, position) }
                }
            </div>
        </article>
    };

    let is_open = course.start.is_some();
    html! {
        <Columns class="lesson" name="lesson" {left} has_stack={is_open && !course.is_writing()}>
            if course.is_writing() {
                <div class="lesson-writing">
                    <section class="workbench-input" aria-label="Source"><SourcePane /></section>
                    <div>
                        <Assembling editor={Editor::Exercise} hint="The function's table shows here.">
                            <FunctionPane hides_checker=true />
                        </Assembling>
                    </div>
                </div>
            } else if is_open {
                <FunctionPane hides_checker={step.field("checker") == Some("hidden")}
                    shows_encoding={step.field("encoding").is_some()} />
            } else {
                <Pending what="Loading the program…" problem={course.problem.clone()} />
            }
        </Columns>
    }
}

pub fn grade_words(grade: Option<Grade>) -> Option<&'static str> {
    grade.map(|grade| if grade == Grade::Right { "done" } else { "missed" })
}

fn steps(course: &Course, lesson: &Lesson, current: usize) -> Html {
    let item = |(position, step): (usize, &Rc<LessonStep>)| {
        let words = grade_words(course.progress.grade(&step.slug));
        let label = html! {
            <span title={step.title.clone()} aria-current={(position == current).then_some("step")}>
                { position + 1 }
                <span class="visually-hidden">{ ": " }{ &step.title }{ words.map(|it| format!(", {it}")) }</span>
            </span>
        };
        step_link(Some(&step.slug), words.unwrap_or_default(), label)
    };
    html! {
        <nav aria-label="Steps">
            if lesson.name == GALLERY {
                <p>{ step_link(Some(GALLERY), "", "All examples".into()) }</p>
            } else {
                <p>{ step_link(None, "", "Lessons".into()) }{ " › " }{ &lesson.title }</p>
                <div class="lesson-steps">{ for lesson.steps.iter().enumerate().map(item) }</div>
            }
        </nav>
    }
}

fn onward(course: &Course, lesson: &Lesson, position: usize) -> Html {
    let (target, label) = match (lesson.steps.get(position + 1), course.entries_onward().nth(1)) {
        (Some(step), _) if lesson.name == GALLERY => (Some(step), "Next example"),
        (Some(step), _) => (Some(step), "Next step"),
        (None, Some(lesson)) if lesson.slug != GALLERY => (Some(lesson), "Next lesson"),
        (None, _) => (None, "All lessons"),
    };
    let is_done = course.progress.grade(&lesson.steps[position].slug).is_some();
    let class = if is_done { "button primary" } else { "button" };
    step_link(target.map(|step| step.slug.as_str()), class, label.into())
}
