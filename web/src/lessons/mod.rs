//! The lessons. Their text, programs and stacks are static files, made from `web/lessons`.

mod document;
mod exercise;
mod files;
mod markup;
mod probe;
mod progress;
mod step;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use unwind_protocol::message::Problem;
use web_sys::{Element, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use self::document::{Document, Step};
use self::files::use_document;
use self::progress::Progress;
use self::step::StepView;
use crate::state::{Action, App, use_app};
use crate::ui::ProblemNote;

/// The first lessons build on each other. The rest each answer one question.
const COURSE_LENGTH: usize = 5;

#[component]
pub fn Lessons() -> Html {
    let app = use_app();
    let progress = use_state_eq(Progress::recall);
    let index = use_document(Some(""));
    let slug = app.lesson.as_deref();
    // Only a name from the list is ever fetched, whatever a link says.
    let listed = index.iter().flatten().flat_map(|index| &index.steps);
    let mut onward = listed.skip_while(|entry| Some(&*entry.slug) != slug.map(lesson_of));
    let (entry, next) = (onward.next(), onward.next().cloned());
    let lesson = use_document(entry.map(|entry| entry.slug.as_str()));

    let index = match &index {
        Some(Ok(index)) => index,
        Some(Err(problem)) => return html! { <div><ProblemNote problem={problem.clone()} /></div> },
        None => return Html::default(),
    };
    let unknown = |slug| Problem::warning(format!("There is no lesson step called {slug}."));
    let problem = match (slug, lesson) {
        (None, _) => None,
        (Some(_), None) if entry.is_some() => return Html::default(),
        (Some(slug), None) => Some(unknown(slug)),
        (Some(_), Some(Err(problem))) => Some(problem),
        (Some(slug), Some(Ok(lesson))) => match lesson.position(slug) {
            Some(position) => return html! { <StepView {lesson} {position} {next} {progress} /> },
            None => Some(unknown(slug)),
        },
    };
    contents(index, problem, &progress, &app)
}

fn lesson_of(slug: &str) -> &str {
    slug.split_once('.').map_or(slug, |(lesson, _)| lesson)
}

fn contents(index: &Document, problem: Option<Problem>, progress: &Progress, app: &App) -> Html {
    let card = |(position, entry): (usize, &Rc<Step>)| {
        let is_done = progress.has(&entry.slug);
        let content = html! {
            <>
                <span class="lesson-number">{ position + 1 }</span>
                <strong>{ &entry.title }</strong>
                <span class="lesson-tick">{ is_done.then_some("✓ done") }</span>
                <span class="lesson-summary">{ markup::inline(entry.body.trim(), app) }</span>
            </>
        };
        html! { <li>{ link(Some(&entry.slug), "", content, app) }</li> }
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

/// A real link to a step, or to the list, so that it can be copied or opened in a new tab.
fn link(slug: Option<&str>, class: &'static str, content: Html, app: &App) -> Html {
    let step = slug.map(|slug| format!("&lesson={slug}")).unwrap_or_default();
    let (app, slug) = (app.clone(), slug.map(str::to_owned));
    let onclick = move |event: MouseEvent| {
        if !(event.ctrl_key() || event.meta_key() || event.shift_key()) {
            event.prevent_default();
            app.dispatch(Action::SetLesson(slug.clone()));
        }
    };
    html! { <a {class} href={format!("#v=1&view=lessons{step}")} {onclick}>{ content }</a> }
}

fn bring_into_view(node: &NodeRef) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    if let Some(element) = node.cast::<Element>() {
        element.scroll_into_view_with_scroll_into_view_options(&options);
    }
}
