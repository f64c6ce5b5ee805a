//! The frame around every view: the top bar, files, problems and the glossary.

mod files;
mod first_visit;
mod glossary;
mod tooltip;
mod top_bar;

use std::rc::Rc;

use unwind_protocol::explore::{Layout, ListTerms};
use unwind_protocol::printable;
use yew::prelude::*;

pub use files::FILE_INPUT;
pub use first_visit::open_first;

use crate::state::{Action, App, Desk, Mode, State, use_app, use_opener};
use crate::ui::browser::{document, recall, remember};
use crate::ui::{Ink, ProblemNote};
use crate::worker::{self, use_query};
use crate::{check, designer, explore, lessons, location, playground, share};

const SYNTAX_KEY: &str = "unwind-explorer.v1.syntax";

#[component]
pub fn Root() -> Html {
    let state = use_reducer(|| {
        let att_syntax = recall(SYNTAX_KEY).is_some_and(|syntax| syntax == "att");
        State::new(
            Layout { att_syntax, compare: false },
            location::is_embedded(),
            location::unsaved::recover(),
        )
    });
    let app = App::new(&state);
    let notify = app.callback(Action::Notify);
    use_effect_with((), move |()| worker::on_trouble(notify));
    use_effect_with(app.layout.att_syntax, |&att| {
        remember(SYNTAX_KEY, if att { "att" } else { "intel" });
    });
    let file = app.workspace_at(Desk::Files).program.as_ref().map(|program| program.name.clone());
    use_effect_with(file, |file| {
        let prefix = file.as_ref().map(|name| format!("{} · ", printable(name)));
        document().set_title(&(prefix.unwrap_or_default() + "Unwind Explorer"));
    });
    use_opener(&app);
    location::use_location(&app);
    first_visit::use_example_beside_links(&app);
    share::use_offline_copy(
        app.workspace_at(Desk::Files).program.is_some() || app.mode != Mode::Explore,
    );

    let go_to = use_memo((), |()| app.callback(Action::GoTo));
    let palette = app.workspace().program.as_ref().map(|program| program.palette.clone());
    let ink = Ink { palette: Rc::new(palette.unwrap_or_default()), go_to: (*go_to).clone() };
    let (mode, embed) = (app.mode, app.embed);
    html! {
        <ContextProvider<App> context={app}>
            <ContextProvider<Ink> context={ink}>
                <check::Checking><Page {mode} {embed} /></check::Checking>
            </ContextProvider<Ink>>
        </ContextProvider<App>>
    }
}

#[derive(Properties, PartialEq)]
struct PageProps {
    mode: Mode,
    embed: bool,
}

#[component]
fn Page(props: &PageProps) -> Html {
    let terms = use_query(Some(ListTerms {})).value.unwrap_or_default();
    let view = match props.mode {
        Mode::Explore => html! { <explore::Explorer /> },
        Mode::Check => html! { <check::CheckView /> },
        Mode::Playground => html! { <playground::Playground /> },
        Mode::Designer => html! { <designer::Designer /> },
        Mode::Lessons => html! { <lessons::Lessons /> },
        Mode::Glossary => html! { <glossary::Glossary terms={terms.clone()} /> },
    };
    html! {
        <>
            if !props.embed {
                <top_bar::TopBar />
            }
            <main class={classes!(props.embed.then_some("embedded"))}>
                <Problems />
                <div class="view">{ view }</div>
                <files::DropTarget />
                <tooltip::Tooltip {terms} />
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
    let on_dismiss = app.callback(Action::Dismiss);
    let of_files = app.workspace().problems.iter().filter(|problem| !app.notices.contains(problem));
    html! {
        <div class="problems">
            for problem in app.notices.iter().chain(of_files) {
                <ProblemNote problem={problem.clone()} on_dismiss={on_dismiss.clone()} />
            }
        </div>
    }
}
