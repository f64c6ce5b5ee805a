//! The menu that copies or saves a table, the timeline or the stack.

use unwind_protocol::message::Problem;
use unwind_protocol::share::{ExportStack, ExportTable, ExportTimeline, TableExport};
use unwind_protocol::{brief, split_scope};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::app::{page, send};
use crate::browser::files::{blob, download};
use crate::state::intent::Intent;
use crate::state::page::PageState;
use crate::ui::{Menu, close_menu, use_copier};
use crate::worker::ask;

#[derive(Clone, Copy, PartialEq)]
enum Export {
    Table(TableExport),
    Timeline,
    Stack,
}

/// Each with its label and the end of its file's name.
const EXPORTS: [(Export, &str, &str); 5] = [
    (Export::Table(TableExport::Text), "Table as text", "table.txt"),
    (Export::Table(TableExport::Markdown), "Table as Markdown", "table.md"),
    (Export::Table(TableExport::Json), "Table as JSON", "table.json"),
    (Export::Timeline, "Timeline as SVG", "timeline.svg"),
    (Export::Stack, "Stack as SVG", "stack.svg"),
];

async fn make(app: &PageState, export: Export) -> Result<String, Problem> {
    let workspace = app.workspace();
    let (subject, pc) = workspace
        .subject()
        .zip(workspace.pc())
        .ok_or_else(|| Problem::error("Select a function first."))?;
    match export {
        Export::Table(kind) => ask(ExportTable { subject, layout: app.layout, kind }).await,
        Export::Timeline => ask(ExportTimeline { subject, layout: app.layout, pc }).await,
        Export::Stack => {
            let focus = workspace.picks.focus.clone();
            ask(ExportStack { setting: workspace.stack_setting(), focus }).await
        }
    }
}

/// As in `parse_args-table.txt`, with nothing that a shell or a file system would mind.
fn file_name(function: &str, ending: &str) -> String {
    const LONGEST: usize = 60;
    let short = brief(function);
    let (scope, own) = split_scope(&short);
    let plain = |part: &str| part.split(['(', '<']).next().unwrap_or_default().to_owned();
    let path = plain(split_scope(scope).1) + &plain(own);
    let words = path.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
    let stem: String = words.collect::<Vec<_>>().join("-").chars().take(LONGEST).collect();
    if stem.is_empty() { ending.to_owned() } else { format!("{stem}-{ending}") }
}

#[derive(Properties, PartialEq)]
pub struct ExportMenuProps {
    pub function: AttrValue,
}

#[component]
pub fn ExportMenu(props: &ExportMenuProps) -> Html {
    let (copy, status) = use_copier();
    // With no file name, the export is copied.
    let run = |export: Export, file: Option<&'static str>| {
        let (copy, function) = (copy.clone(), props.function.clone());
        move |event: MouseEvent| {
            close_menu(&event);
            let file = file.map(|ending| file_name(&function, ending));
            let (app, copy) = (page(), copy.clone());
            spawn_local(async move {
                match (make(&app, export).await, file) {
                    (Ok(text), Some(name)) => download(&name, &blob(text.as_bytes())),
                    (Ok(text), None) => copy.emit(text),
                    (Err(problem), _) => send(Intent::Notify(problem)),
                }
            });
        }
    };
    html! {
        <>
            { status }
            <Menu label="Export" testid="export" class="export-list">
                for (export, label, file) in EXPORTS {
                    <li>
                        <span>{ label }</span>
                        <button type="button" class="link" aria-label={format!("Copy: {label}")} onclick={run(export, None)}>
                            { "copy" }
                        </button>
                        <button type="button" class="link" aria-label={format!("Save: {label}")} onclick={run(export, Some(file))}>
                            { "save" }
                        </button>
                    </li>
                }
            </Menu>
        </>
    }
}

#[test]
fn a_file_is_named_after_its_function() {
    for (function, expected) in [
        ("parse_args", "parse_args-table.txt"),
        ("llvm::DAG::getNode<int>(llvm::EVT) const", "DAG-getNode-table.txt"),
        ("main.cold+0x12", "main-cold-0x12-table.txt"),
        ("../\u{202e}/.", "table.txt"),
    ] {
        assert_eq!(file_name(function, "table.txt"), expected);
    }
}
