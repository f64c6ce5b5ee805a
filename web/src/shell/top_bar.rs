//! The bar above every view.

use unwind_protocol::Format;
use unwind_protocol::explore::Layout;
use yew::prelude::*;

use super::files::{FileChip, OpenButton};
use crate::app::{on, use_app};
use crate::share::ShareButton;
use crate::state::intent::{Intent, Move};
use crate::state::mode::{Desk, Mode};

#[component]
pub fn TopBar() -> Html {
    html! {
        <header class="top-bar">
            <h1>{ "Unwind Explorer" }</h1>
            <OpenButton />
            <FileChip />
            <FormatSwitch />
            <Modes />
            <ShareButton />
        </header>
    }
}

fn title(mode: Mode) -> &'static str {
    match mode {
        Mode::Explore => "Explore",
        Mode::Check => "Check",
        Mode::Diff => "Diff",
        Mode::Playground => "Playground",
        Mode::Designer => "Designer",
        Mode::Lessons => "Lessons",
        Mode::Glossary => "Glossary",
    }
}

#[component]
fn Modes() -> Html {
    let app = use_app();
    let has_builds = app.mode == Mode::Diff || app.workspace_at(Desk::Files).builds().is_some();
    // The designer is a part of the playground.
    let current = if app.mode == Mode::Designer { Mode::Playground } else { app.mode };
    let tab = |mode: Mode| {
        let onclick = on(move |_| Intent::SetMode(mode));
        html! { <button key={mode.key()} type="button" aria-current={(mode == current).then_some("page")} {onclick}>{ title(mode) }</button> }
    };

    let is_listed = |mode: &Mode| *mode != Mode::Designer && (*mode != Mode::Diff || has_builds);
    let tabs = Mode::ALL.into_iter().filter(is_listed).map(tab);
    html! { <nav aria-label="Views">{ for tabs }</nav> }
}

/// Chooses among the program's tables, or shows them side by side.
#[component]
fn FormatSwitch() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let (Some(program), Some(subject)) = (&workspace.program, workspace.subject()) else {
        return Html::default();
    };
    if program.formats.len() < 2 || matches!(app.mode, Mode::Diff | Mode::Glossary) {
        return Html::default();
    }
    let layout = app.layout;
    let button = |format: Format| {
        let is_on_show = subject.entry.is_some_and(|entry| entry.format == format);
        html! {
            <button
                type="button"
                aria-pressed={is_on_show.to_string()}
                onclick={on(move |_| Intent::Go(Move::Format(format)))}
            >{ format.section_name() }</button>
        }
    };
    let toggled = Layout { compare: !layout.compare, ..layout };
    html! {
        <div class="segmented" role="group" aria-label="Unwind format">
            { for program.formats.iter().copied().map(button) }
            <button
                type="button"
                aria-pressed={layout.compare.to_string()}
                onclick={on(move |_| Intent::SetLayout(toggled))}
            >{ "compare" }</button>
        </div>
    }
}
