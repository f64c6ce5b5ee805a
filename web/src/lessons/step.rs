//! One step: its text and exercise, beside the same function and stack views as everywhere else.

use std::rc::Rc;

use unwind_protocol::scenario::Scenario;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::document::{Document, Step};
use super::exercise::Exercise;
use super::files::use_opened;
use super::link;
use super::markup::blocks;
use super::probe::{Edit, Probe, hex};
use super::progress::Progress;
use crate::explore::FunctionPane;
use crate::stack::{Drawer, StackPanel};
use crate::state::{App, use_app};
use crate::ui::ProblemNote;

#[derive(Properties, PartialEq)]
pub struct StepViewProps {
    pub lesson: Rc<Document>,
    pub position: usize,
    /// The next lesson's entry in the list.
    pub next: Option<Rc<Step>>,
    pub progress: UseStateHandle<Progress>,
}

#[component]
pub fn StepView(props: &StepViewProps) -> Html {
    let app = use_app();
    let step = &props.lesson.steps[props.position];
    let round = use_state(|| 0);
    let opened = use_opened(&app, step, *round);
    let key = format!("{} {}", step.slug, *round);
    // Looking a name up makes the workspace busy again, which must not end the exercise.
    let ready = use_mut_ref(String::new);
    if opened == Some(Ok(())) && !app.workspace().is_busy() {
        ready.borrow_mut().clone_from(&key);
    } else if opened.is_none() {
        ready.borrow_mut().clear();
    }
    let is_ready = *ready.borrow() == key;

    let on_done = {
        let (progress, lesson, step) = (props.progress.clone(), props.lesson.clone(), step.clone());
        Callback::from(move |()| progress.set(progress.with(&step.slug, &lesson)))
    };
    let heading = use_node_ref();
    {
        let (heading, on_read) = (heading.clone(), step.why.is_empty().then(|| on_done.clone()));
        use_effect_with(key.clone(), move |_| {
            heading.cast::<HtmlElement>().map(|heading| heading.focus());
            on_read.inspect(|on_read| on_read.emit(()));
        });
    }
    html! {
        <div class="explorer lesson">
            <article class="lesson-guide" data-testid="lesson" data-step={step.slug.clone()}
                aria-busy={opened.is_none().to_string()}>
                { steps(props, &app) }
                <div class="lesson-text">
                    <div key={key.clone()}>
                        <h2 tabindex="-1" ref={heading}>{ &step.title }</h2>
                        { blocks(&step.body, &app) }
                        if let Some(Err(problem)) = opened {
                            <ProblemNote {problem} />
                        }
                        { is_ready.then(|| exercise(step, &app, on_done)).flatten() }
                    </div>
                </div>
                <div class="lesson-turn">
                    <button type="button" class="link" onclick={move |_| round.set(*round + 1)}>
                        { "Start this step again" }
                    </button>
                    { onward(props, &app) }
                </div>
            </article>
            <div class="centre">
                if is_ready {
                    <FunctionPane hides_checker={step.field("checker") == Some("hidden")} />
                }
            </div>
            <div class="side">{ is_ready.then(|| stack_panel(step)) }</div>
        </div>
    }
}

fn steps(props: &StepViewProps, app: &App) -> Html {
    let item = |(position, step): (usize, &Rc<Step>)| {
        let is_done = props.progress.has(&step.slug);
        let label = html! {
            <span title={step.title.clone()} aria-current={(position == props.position).then_some("step")}>
                { position + 1 }
                <span class="visually-hidden">{ ": " }{ &step.title }{ is_done.then_some(", done") }</span>
            </span>
        };
        link(Some(&step.slug), if is_done { "done" } else { "" }, label, app)
    };
    html! {
        <nav aria-label="Steps">
            <p>{ link(None, "", "Lessons".into(), app) }{ " › " }{ &props.lesson.title }</p>
            <div class="lesson-steps">{ for props.lesson.steps.iter().enumerate().map(item) }</div>
        </nav>
    }
}

fn onward(props: &StepViewProps, app: &App) -> Html {
    let (target, label) = match (props.lesson.steps.get(props.position + 1), &props.next) {
        (Some(step), _) => (Some(step), "Next step"),
        (None, Some(lesson)) => (Some(lesson), "Next lesson"),
        (None, None) => (None, "All lessons"),
    };
    let is_done = props.progress.has(&props.lesson.steps[props.position].slug);
    let class = if is_done { "button primary" } else { "button" };
    link(target.map(|step| step.slug.as_str()), class, label.into(), app)
}

fn exercise(step: &Rc<Step>, app: &App, on_done: Callback<()>) -> Option<Html> {
    let (probe, edit) = (Probe::parse(step.field("ask")?)?, Edit::parse(step.field("edit")?)?);
    let recorded = app.workspace().catalog.files.iter().find_map(|file| file.scenario.clone());
    let start: Rc<Scenario> = Rc::new(recorded.unwrap_or_default());
    Some(html! { <Exercise step={step.clone()} {probe} {edit} {start} {on_done} /> })
}

fn stack_panel(step: &Step) -> Html {
    let frame: usize = step.field("frame").and_then(|frame| frame.parse().ok()).unwrap_or(0);
    let drawer = match step.field("drawer") {
        Some("registers") => Some(Drawer::Registers),
        Some("variables") => Some(Drawer::Variables),
        _ => None,
    };
    let revealed = step.field("reveal").and_then(hex);
    html! { <StackPanel {frame} {drawer} {revealed} compares={step.field("compare").is_some()} /> }
}
