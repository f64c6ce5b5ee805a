//! The list of lessons or of examples, or the step that has been chosen from it.

use std::rc::Rc;

use unwind_protocol::message::Problem;
use yew::prelude::*;

use super::markup::{self, step_link};
use super::step::{StepView, grade_words};
use crate::app::{on, use_app};
use crate::explore::Pending;
use crate::state::course::GALLERY;
use crate::state::course::lesson::{Lesson, LessonStep};
use crate::state::course::progress::{Grade, Progress, Record};
use crate::state::intent::Intent;
use crate::ui::ProblemNote;

#[component]
pub fn Lessons() -> Html {
    let app = use_app();
    let course = &app.course;
    if course.step().is_some() {
        return html! { <StepView /> };
    }

    let is_pending = course.is_downloading || course.problem.is_some();
    let Some(index) = course.index.as_ref().filter(|_| !is_pending) else {
        return html! { <div><Pending what="Loading the lesson…" problem={course.problem.clone()} /></div> };
    };
    if let Some(gallery) = course.gallery() {
        return contents(gallery, "gallery", None, &course.progress);
    }
    let unknown = |slug| Problem::warning(format!("There is no lesson step called {slug}."));
    contents(index, "lessons", course.slug.as_ref().map(unknown), &course.progress)
}

fn contents(
    list: &Lesson,
    id: &'static str,
    problem: Option<Problem>,
    progress: &Progress,
) -> Html {
    let mut number = 0;
    let section = |entries: &[Rc<LessonStep>]| {
        let cards = entries.iter().map(|entry| {
            number += 1;
            card(number, entry, progress)
        });
        html! {
            <section>
                <h3 class="panel-title">{ entries[0].field("part") }</h3>
                <ol>{ for cards }</ol>
            </section>
        }
    };
    // An entry with no `part` belongs to the one before.
    let sections: Html =
        list.steps.chunk_by(|_, next| next.field("part").is_none()).map(section).collect();
    html! {
        <div key={id} class="lesson-contents" data-testid={id}>
            <header>
                <div class="segmented" role="group" aria-label="What to list">
                    { choice("Course", None, id == "lessons") }
                    { choice("Examples", Some(GALLERY), id == "gallery") }
                </div>
                if let Some(problem) = problem {
                    <ProblemNote {problem} />
                }
                <h2 tabindex="-1">{ &list.title }</h2>
                <p>{ list.steps[0].field("summary") }</p>
            </header>
            <>{ sections }</>
        </div>
    }
}

fn choice(label: &'static str, slug: Option<&'static str>, is_shown: bool) -> Html {
    let onclick = on(move |_| Intent::ShowLesson(slug.map(str::to_owned)));
    html! { <button type="button" aria-pressed={is_shown.to_string()} {onclick}>{ label }</button> }
}

fn card(number: usize, entry: &LessonStep, progress: &Progress) -> Html {
    let grades = progress.grades(entry);
    let right = grades.iter().filter(|grade| **grade == Some(Grade::Right)).count();
    let tally = match grades.iter().flatten().count() {
        0 => String::new(),
        _ if right == grades.len() => "✓ done".to_owned(),
        _ => format!("{right} of {} right", grades.len()),
    };
    let pip = |grade: &Option<Grade>| html! { <i class={grade.map(Grade::key)} title={grade_words(*grade)} /> };
    let content = html! {
        <>
            <span class="lesson-number">{ number }</span>
            <strong>{ &entry.title }</strong>
            <span class="lesson-tick">{ tally }</span>
            <span class="lesson-summary">{ markup::inline(entry.body.trim().lines().next().unwrap_or_default()) }</span>
            <span class="lesson-pips" aria-hidden="true">{ for grades.iter().map(pip) }</span>
        </>
    };
    let place = progress.get(Record::Place, &entry.slug).filter(|_| right < grades.len());
    html! { <li>{ step_link(place.or(Some(&entry.slug)), "", content) }</li> }
}
