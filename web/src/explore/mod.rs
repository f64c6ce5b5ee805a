//! The main view: the list of functions, a file's overview or one function, and the stack.

mod bytes;
mod function_item;
mod function_list;
mod function_pane;
mod overview;
mod pointer;
mod search_box;
mod search_table;
mod stepping;
mod table;
mod timeline;

use unwind_protocol::printable;
use yew::prelude::*;

pub use function_list::FunctionList;
pub use function_pane::FunctionPane;

use crate::shell::FILE_INPUT;
use crate::stack::StackPanel;
use crate::state::use_app;

#[component]
pub fn Explorer() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let arriving = workspace.arriving();
    let centre = match (arriving, &workspace.program) {
        (Some(name), _) => html! {
            <p class="placeholder" role="status">{ format!("Opening {}…", printable(name)) }</p>
        },
        (None, Some(_)) if workspace.selection.is_some() => html! { <FunctionPane /> },
        (None, Some(program)) => html! {
            <overview::OverviewPane key={format!("{:?}", program.id)} program={program.clone()} />
        },
        (None, None) if workspace.is_busy() => Html::default(),
        (None, None) => html! {
            <label class="drop-box large" for={FILE_INPUT}>
                <strong>{ "Drop an ELF file here, or choose one" }</strong>
                { "An executable, library, object, kernel module or archive, \
                   with its debug file or a core file if you have one." }
            </label>
        },
    };
    let has_stack = arriving.is_none() && workspace.has_stack();
    html! {
        <div class="explorer">
            <FunctionList />
            <div class="centre">{ centre }</div>
            if has_stack {
                <div class="side"><StackPanel /></div>
            }
        </div>
    }
}
