//! The three columns of every view that shows a function, and what stands in for a missing file.

use unwind_protocol::printable;
use yew::prelude::*;

use crate::app::FILE_INPUT;
use crate::stack::StackPanel;
use crate::state::workspace::Workspace;
use crate::ui::{Divider, Side};

#[derive(Properties, PartialEq)]
pub struct ColumnsProps {
    pub class: Classes,
    /// What the left column holds, in one word.
    pub name: &'static str,
    pub left: Html,
    pub has_stack: bool,
    /// The middle column.
    pub children: Html,
}

#[component]
pub fn Columns(props: &ColumnsProps) -> Html {
    html! {
        <div class={classes!("explorer", props.class.clone())}>
            { props.left.clone() }
            <Divider side={Side::Left} name={props.name} />
            <div class="centre">{ props.children.clone() }</div>
            if props.has_stack {
                <Divider side={Side::Right} name="stack" />
                <div class="side"><StackPanel /></div>
            }
        </div>
    }
}

/// What to show while a file is being opened, or none is open. `hint` says what a file is for.
pub fn in_place_of_file(workspace: &Workspace, hint: &'static str) -> Option<Html> {
    match (workspace.arriving(), &workspace.program) {
        (Some(name), _) => Some(html! {
            <p class="placeholder" role="status">{ format!("Opening {}…", printable(name)) }</p>
        }),
        (None, Some(_)) => None,
        (None, None) if workspace.is_busy() => Some(Html::default()),
        (None, None) => Some(html! {
            <label class="drop-box large" for={FILE_INPUT}>
                <strong>{ "Drop an ELF file here, or choose one" }</strong>
                { hint }
            </label>
        }),
    }
}
