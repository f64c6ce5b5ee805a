//! The list of lessons, or the step that has been chosen from it.

use std::rc::Rc;

use unwind_protocol::message::Problem;
use yew::prelude::*;

use super::markup::{self, step_link};
use super::progress::Progress;
use super::step::StepView;
use crate::app::use_app;
use crate::explore::Pending;
use crate::state::lesson::{Lesson, LessonStep};
use crate::ui::ProblemNote;

/// The first lessons build on each other. The rest each answer one question.
const COURSE_LENGTH: usize = 5;

#[component]
pub fn Lessons() -> Html {
    let (app, progress) = (use_app(), use_state_eq(Progress::recall));
    let course = &app.course;
    if let Some((lesson, position)) = course.step() {
        let (lesson, next) = (lesson.clone(), course.entries_onward().nth(1).cloned());
        return html! { <StepView {lesson} {position} {next} {progress} /> };
    }

    let is_pending = course.is_downloading || course.problem.is_some();
    let Some(index) = course.index.as_ref().filter(|_| !is_pending) else {
        return html! { <div><Pending what="Loading the lesson…" problem={course.problem.clone()} /></div> };
    };
    let unknown = |slug| Problem::warning(format!("There is no lesson step called {slug}."));
    contents(index, course.slug.as_ref().map(unknown), &progress)
}

fn contents(index: &Lesson, problem: Option<Problem>, progress: &Progress) -> Html {
    let card = |(position, entry): (usize, &Rc<LessonStep>)| {
        let is_done = progress.has(&entry.slug);
        let content = html! {
            <>
                <span class="lesson-number">{ position + 1 }</span>
                <strong>{ &entry.title }</strong>
                <span class="lesson-tick">{ is_done.then_some("✓ done") }</span>
                <span class="lesson-summary">{ markup::inline(entry.body.trim()) }</span>
            </>
        };
        html! { <li>{ step_link(Some(&entry.slug), "", content) }</li> }
    };
    let cards = || index.steps.iter().enumerate().map(card);
    html! {
        <div class="lesson-contents" data-testid="lessons">
            { problem.map(|problem| html! { <ProblemNote {problem} /> }) }
            <header>
                <h2>{ &index.title }</h2>
                <p>{ index.steps[0].field("summary") }</p>
            </header>
            <section>
                <h3 class="panel-title">{ "How unwinding works" }</h3>
                <ol>{ for cards().take(COURSE_LENGTH) }</ol>
            </section>
            <section>
                <h3 class="panel-title">{ "Questions that people have asked" }</h3>
                <ol>{ for cards().skip(COURSE_LENGTH) }</ol>
            </section>
        </div>
    }
}
