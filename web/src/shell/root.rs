//! The outermost components.

use std::rc::Rc;

use unwind_protocol::explore::ListTerms;
use unwind_protocol::printable;
use yew::prelude::*;

use super::files::DropTarget;
use super::glossary::Glossary;
use super::tooltip::Tooltip;
use super::top_bar::TopBar;
use super::welcome::Welcome;
use crate::app::{Revision, on, send, use_app, use_revision};
use crate::browser::dom::{document, is_in_text_box, listen, target_matches};
use crate::state::intent::{Intent, Move, StackChange};
use crate::state::mode::{Desk, Mode, Panes};
use crate::ui::{Ink, ProblemNote};
use crate::worker::use_query;
use crate::{check, designer, explore, keys, lessons, playground, share};

#[component]
pub fn Root() -> Html {
    let (revision, app) = (use_revision(), use_app());
    let file = app.workspace_at(Desk::Files).program.as_ref().map(|program| program.name.clone());
    share::use_offline_copy(file.is_some() || app.mode != Mode::Explore);
    use_effect_with(file, |file| {
        let prefix = file.as_ref().map(|name| format!("{} · ", printable(name)));
        document().set_title(&(prefix.unwrap_or_default() + "Unwind Explorer"));
    });
    use_effect_with(!matches!(app.mode, Mode::Diff | Mode::Glossary), |&has_stack| {
        let listener = has_stack.then(|| listen(&document(), "keydown", undo_stack));
        move || drop(listener)
    });

    let go_to = use_memo((), |()| on(|pc| Intent::Go(Move::To(pc))));
    let palette = app.workspace().program.as_ref().map(|program| program.palette.clone());
    let ink = Ink { palette: Rc::new(palette.unwrap_or_default()), go_to: (*go_to).clone() };
    html! {
        <ContextProvider<Revision> context={revision}>
            <ContextProvider<Ink> context={ink}>
                <check::Checking><Page mode={app.mode} embed={app.embed} panes={app.panes} /></check::Checking>
            </ContextProvider<Ink>>
        </ContextProvider<Revision>>
    }
}

/// The undo keys are the stack's, except in a box that has typing of its own to undo.
fn undo_stack(event: &KeyboardEvent) {
    let is_typing = is_in_text_box(event) && !target_matches(event, ".stack-field:not(.typing)");
    if let Some(direction) = keys::undo(event).filter(|_| !is_typing && !event.default_prevented())
    {
        event.prevent_default();
        send(Intent::Stack(StackChange::Step(direction)));
    }
}

#[derive(Properties, PartialEq)]
struct PageProps {
    mode: Mode,
    embed: bool,
    panes: Panes,
}

#[component]
fn Page(props: &PageProps) -> Html {
    let terms = use_query(Some(ListTerms { with_names: false })).value.unwrap_or_default();
    let view = match props.mode {
        Mode::Explore => html! { <explore::Explorer /> },
        Mode::Check => html! { <explore::CheckView /> },
        Mode::Diff => html! { <explore::DiffView /> },
        Mode::Playground => html! { <playground::Playground /> },
        Mode::Designer => html! { <designer::Designer /> },
        Mode::Lessons => html! { <lessons::Lessons /> },
        Mode::Glossary => html! { <Glossary /> },
    };
    html! {
        <>
            if !props.embed {
                <TopBar />
            }
            <main class={classes!(props.embed.then_some("embedded"))} data-panes={props.embed.then(|| props.panes.key())}>
                <Welcome />
                <Problems />
                <div class="view">{ view }</div>
                <DropTarget />
                <Tooltip {terms} />
            </main>
            if props.embed {
                <share::EmbedFooter />
            }
        </>
    }
}

#[component]
fn Problems() -> Html {
    let app = use_app();
    let on_dismiss = on(Intent::Dismiss);
    let of_files = app.workspace().problems.iter().filter(|problem| !app.notices.contains(problem));
    html! {
        <div class="problems">
            for problem in app.notices.iter().chain(of_files) {
                <ProblemNote problem={problem.clone()} on_dismiss={on_dismiss.clone()} />
            }
        </div>
    }
}
