//! The function and the stack beside the playground's or the designer's input.

use yew::prelude::*;

use crate::app::use_app;
use crate::explore::{Columns, FunctionPane, Pending};
use crate::state::mode::Editor;

#[derive(Properties, PartialEq)]
pub struct WorkbenchProps {
    pub editor: Editor,
    /// What to say while there is no function to show.
    pub hint: &'static str,
    /// The input.
    pub children: Html,
}

#[component]
pub fn Workbench(props: &WorkbenchProps) -> Html {
    let app = use_app();
    let (bench, has_function) = (app.bench(props.editor), app.workspace().selection.is_some());
    let is_starting = bench.built.is_none() && (bench.is_assembling() || app.workspace().is_busy());
    html! {
        <Columns class="workbench" name={props.editor.mode().key()} left={props.children.clone()} has_stack={has_function}>
            if is_starting || bench.trouble.is_some() {
                <Pending what="Starting the assembler…" problem={bench.trouble.clone()} />
            }
            if has_function {
                <FunctionPane />
            } else if !is_starting {
                <p class="placeholder">{ props.hint }</p>
            }
        </Columns>
    }
}
