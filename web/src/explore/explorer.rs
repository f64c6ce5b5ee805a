//! The main view.

use yew::prelude::*;

use super::columns::{Columns, in_place_of_file};
use super::function_list::FunctionList;
use super::function_pane::FunctionPane;
use super::overview::OverviewPane;
use super::profile::ProfilePane;
use crate::app::use_app;

const HINT: &str = "An executable, library, object, kernel module or archive, \
    with its debug file, a crash dump, a perf.data or a folder of them if you have one.";

#[component]
pub fn Explorer() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let centre = in_place_of_file(workspace, HINT).unwrap_or_else(|| match &workspace.program {
        Some(program) if workspace.selection.is_none() => html! {
            <OverviewPane key={format!("{:?}", program.id)} program={program.clone()} />
        },
        _ => html! { <FunctionPane /> },
    });

    let wants_stack = workspace.has_stack() || workspace.picks.is_pasting;
    let has_stack = wants_stack && workspace.arriving().is_none();
    let class = classes!(workspace.profile().map(|_| "has-profile"));
    html! {
        <Columns {class} name="functions" left={html! { <FunctionList /> }} {has_stack}>
            <ProfilePane />
            { centre }
        </Columns>
    }
}
