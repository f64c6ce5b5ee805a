//! Where the stack comes from: an example, pasted text, a core file or a raw image.

use unwind_protocol::scenario::StackSource;
use yew::prelude::*;

use super::field::FieldBox;
use super::paste::PasteBox;
use super::threads::Threads;
use crate::app::{FileButton, Wanted, on, use_app};
use crate::state::field::Field;
use crate::state::intent::{Direction, Intent, StackChange};
use crate::state::picks::Pick;
use crate::state::stack::Stack;
use crate::ui::shown;

#[component]
pub fn SourceBar() -> Html {
    let app = use_app();
    let (workspace, stack) = (app.workspace(), &app.workspace().stack);
    let source = workspace.walk.view.as_ref().map(|view| &view.source);

    // Text that could not be read stays in sight, to be mended.
    let is_unread = workspace.pasted_text().is_some() && workspace.walk.problem.is_some();
    let shows_text = workspace.picks.is_pasting || is_unread;
    html! {
        <>
            <div class="stack-heading">
                <h2 class="panel-title">{ "Stack" }</h2>
                <div class="stack-links">
                    <button type="button" class="link" aria-pressed={stack.given().is_none().to_string()}
                        onclick={on(|_| Intent::Stack(StackChange::UseExample))}>{ "example" }</button>
                    <button type="button" class="link" aria-expanded={shows_text.to_string()}
                        onclick={on(move |_| Intent::Pick(Pick::PasteBox(!shows_text)))}>{ "paste" }</button>
                    <FileButton label="core file" />
                    <FileButton label="folder" wanted={Wanted::Folder} />
                </div>
            </div>
            if shows_text {
                <PasteBox />
            }
            <div class="stack-caption">
                <span>{ source.map(|source| shown(&source.caption)) }</span>
                { history_links(stack) }
            </div>
            if let Some(source) = source.filter(|source| !source.threads.is_empty()) {
                <Threads threads={source.threads.clone()} chosen={source.thread} />
            }
            if let StackSource::Raw { base, .. } = stack.scenario().source {
                <div class="stack-setting">
                    <span>{ "First byte at" }</span>
                    <FieldBox field={Field::RawBase} text={format!("{base:#x}")} size=8
                        label="Address of the image's first byte" />
                </div>
            }
        </>
    }
}

fn history_links(stack: &Stack) -> Html {
    let links = [
        ("undo", stack.can(Direction::Undo), StackChange::Step(Direction::Undo)),
        ("redo", stack.can(Direction::Redo), StackChange::Step(Direction::Redo)),
        ("reset", stack.can_reset(), StackChange::Reset),
    ];
    html! {
        if links.iter().any(|(_, is_possible, _)| *is_possible) {
            <div class="stack-links">
                for (label, is_possible, change) in links {
                    <button type="button" class="link" aria-disabled={(!is_possible).to_string()}
                        onclick={on(move |_| Intent::Stack(change.clone()))}>{ label }</button>
                }
            </div>
        }
    }
}
