//! The Share button and its dialog, and the same for a student's answer.

use unwind_protocol::share::{Extent, MadeLink, MakeLink};
use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::author::ExerciseForm;
use super::link_box::LinkBox;
use crate::app::{on, use_app};
use crate::browser::dom::is_checked;
use crate::state::intent::{Intent, Learning};
use crate::state::mode::{Desk, Panes};
use crate::state::page::PageState;
use crate::ui::ProblemNote;
use crate::worker::use_query;

const FOR_ANYONE: &str =
    "Whoever opens it needs no file. Everything is in the link itself, and no server sees it.";
const FOR_TEACHER: &str = "Send this to your teacher. It opens the exercise with your work as it is now, and marks it again.";

fn has_row(app: &PageState) -> bool {
    app.workspace().selection.is_some() && app.mode.desk() != Desk::Lessons
}

#[component]
pub fn ShareButton() -> Html {
    let label = if has_row(&use_app()) { "Share this row" } else { "Share" };
    html! { <DialogButton {label} testid="share" title="Share a link"><Sharing /></DialogButton> }
}

#[component]
pub fn HandIn() -> Html {
    let request = use_app().linked().request(Extent { stack: false, ..Extent::ADDRESS_BAR });
    html! {
        <DialogButton label="Hand in" testid="hand-in" title="Your answer as a link"
            onopen={on(|()| Intent::Learn(Learning::HandIn))}>
            <p class="dim">{ FOR_TEACHER }</p>
            <Made {request} />
        </DialogButton>
    }
}

#[derive(Properties, PartialEq)]
struct DialogProps {
    label: &'static str,
    testid: &'static str,
    title: &'static str,
    #[prop_or_default]
    onopen: Callback<()>,
    children: Html,
}

#[component]
fn DialogButton(props: &DialogProps) -> Html {
    let (is_open, dialog) = (use_state_eq(|| false), use_node_ref());
    use_effect_with((*is_open, dialog.clone()), |(_, dialog)| {
        dialog.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal());
    });
    let close = {
        let dialog = dialog.clone();
        move |_| dialog.cast::<HtmlDialogElement>().iter().for_each(HtmlDialogElement::close)
    };
    let (opener, closer) = (is_open.setter(), is_open.setter());
    let open = props.onopen.reform(move |_| opener.set(true));
    html! {
        <>
            <button type="button" class="button primary" data-testid={props.testid} onclick={open}>
                { props.label }
            </button>
            if *is_open {
                <dialog ref={dialog} class="share" aria-labelledby="share-title" onclose={move |_| closer.set(false)}>
                    <header>
                        <h2 id="share-title">{ props.title }</h2>
                        <button type="button" class="close" aria-label="Close" onclick={close}>{ "×" }</button>
                    </header>
                    { props.children.clone() }
                </dialog>
            }
        </>
    }
}

#[component]
fn Sharing() -> Html {
    let (app, is_exercise) = (use_app(), use_state_eq(|| false));
    let way = |label: &'static str, wanted: bool| {
        let setter = is_exercise.setter();
        let onclick = move |_| setter.set(wanted);
        html! { <button type="button" aria-pressed={(*is_exercise == wanted).to_string()} {onclick}>{ label }</button> }
    };
    html! {
        <>
            if app.workspace().selection.is_some() {
                <div class="segmented" role="group" aria-label="What to share">
                    { way("What is on screen", false) }
                    { way("Make an exercise", true) }
                </div>
            }
            if *is_exercise {
                <ExerciseForm />
            } else {
                <Permalink />
            }
        </>
    }
}

#[component]
fn Permalink() -> Html {
    let app = use_app();
    let (code, stack) = (use_state_eq(|| true), use_state_eq(|| true));
    let (lines, embed) = (use_state_eq(|| false), use_state_eq(|| false));
    let panes = use_state_eq(Panes::default);

    let mut linked = app.linked();
    linked.route.embed = *embed;
    linked.parts.extend(panes.part().filter(|_| *embed).map(|(name, key)| (name, key.into())));
    let extent =
        Extent { code: *code, stack: *stack, lines: *lines, as_typed: false, unedited: false };

    let pane = |choice: Panes| {
        let setter = panes.setter();
        let onchange = move |_| setter.set(choice);
        html! { <label><input type="radio" name="panes" checked={*panes == choice} {onchange} />{ choice.key() }</label> }
    };
    let has_code = has_row(&app) && app.mode.desk() == Desk::Files;
    let has_lines = app.workspace().program.as_ref().is_some_and(|program| program.has_lines);
    html! {
        <>
            <p class="dim">{ FOR_ANYONE }</p>
            <div class="share-options">
                if has_code {
                    { option("Include the machine code", "share-code", &code) }
                }
                if has_code && has_lines {
                    { option("Include the source lines", "share-lines", &lines) }
                }
                if app.workspace().has_stack() && app.mode.desk() != Desk::Lessons {
                    { option("Include the stack", "share-stack", &stack) }
                }
                { option("Compact view, for an iframe", "share-embed", &embed) }
            </div>
            if *embed && has_row(&app) {
                <div class="share-options" role="radiogroup" aria-label="The compact view shows">
                    <span class="dim">{ "It shows" }</span>
                    { for Panes::ALL.map(pane) }
                </div>
            }
            <Made request={linked.request(extent)} />
        </>
    }
}

fn option(label: &'static str, id: &'static str, is_on: &UseStateHandle<bool>) -> Html {
    let setter = is_on.setter();
    let onchange = move |event: Event| setter.set(is_checked(&event));
    html! { <label><input type="checkbox" data-testid={id} checked={**is_on} {onchange} />{ label }</label> }
}

#[derive(Properties, PartialEq)]
struct MadeProps {
    request: MakeLink,
}

#[component]
fn Made(props: &MadeProps) -> Html {
    let answer = use_query(Some(props.request.clone()));
    html! {
        if let Some(problem) = answer.problem {
            <ProblemNote {problem} />
        } else if let Some(made) = answer.value {
            <LinkBox made={MadeLink::clone(&made)} is_current={answer.fresh} />
        }
    }
}
