//! The function and the stack beside the playground's or the designer's input.

use yew::prelude::*;

use crate::app::use_app;
use crate::explore::{Columns, FunctionPane, Pending};
use crate::state::bench::Bench;
use crate::state::mode::Editor;
use crate::ui::{message, shown};

const QUOTED_LINES: u32 = 4;
const QUOTED_LENGTH: usize = 200;

#[derive(Properties, PartialEq)]
pub struct WorkbenchProps {
    pub editor: Editor,
    /// What to say while there is no function to show.
    pub hint: &'static str,
    pub children: Html,
}

#[component]
pub fn Workbench(props: &WorkbenchProps) -> Html {
    let has_stack = use_app().workspace().selection.is_some();
    html! {
        <Columns class="workbench" name={props.editor.mode().key()} left={props.children.clone()} {has_stack}>
            <Assembling editor={props.editor} hint={props.hint}><FunctionPane /></Assembling>
        </Columns>
    }
}

/// Shows its children once there is a function, and until then why there is none.
#[component]
pub fn Assembling(props: &WorkbenchProps) -> Html {
    let app = use_app();
    let (bench, has_function) = (app.bench(props.editor), app.workspace().selection.is_some());
    let is_starting = bench.built.is_none() && (bench.is_assembling() || app.workspace().is_busy());
    html! {
        <>
            if is_starting || bench.trouble.is_some() {
                <Pending what="Starting the assembler…" problem={bench.trouble.clone()} />
            }
            if has_function {
                { props.children.clone() }
            } else if let Some(error) = first_error(bench) {
                { error }
            } else if !is_starting {
                <p class="placeholder">{ props.hint }</p>
            }
        </>
    }
}

/// The error under the lines that lead up to it.
fn first_error(bench: &Bench) -> Option<Html> {
    let error = bench.report.diagnostics.iter().find(|diagnostic| diagnostic.is_error)?;
    let lines = (1..=error.line).zip(bench.drafts.shown()?.text.lines());
    let line = |(number, text): (u32, &str)| {
        let text: String = text.replace('\t', "    ").chars().take(QUOTED_LENGTH).collect();
        html! { <span class={classes!((number == error.line).then_some("faulty"))}>{ format!("{number:>4}  {}\n", shown(&text)) }</span> }
    };
    Some(html! {
        <div class="source-error" data-testid="source-error">
            <h2>{ format!("Line {} does not assemble", error.line) }</h2>
            <pre>{ for lines.skip(error.line.saturating_sub(QUOTED_LINES) as usize).map(line) }</pre>
            <p>{ message(&error.message) }</p>
            <p class="dim">{ "The table and the stack show here once the source has no error." }</p>
        </div>
    })
}
