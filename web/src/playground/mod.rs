//! The directive playground: an editor whose text is assembled at each keystroke, and opened as
//! any other file is.

pub mod assembler;
mod drafts;
mod editor;
mod fixes;
mod highlight;
mod history;
mod source_map;
mod toolbar;

use std::rc::Rc;

use unwind_protocol::TargetName;
use unwind_protocol::message::Problem;
use unwind_protocol::playground::{
    Diagnostic, Job, ListCode, LocateSections, Outcome, Placement, Source, StatementKind,
};
use yew::platform::spawn_local;
use yew::prelude::*;

pub use toolbar::{TargetChoice, use_chosen};

use self::editor::{Editor, Jump, Marks};
use self::source_map::SourceMap;
use crate::explore::FunctionPane;
use crate::stack::StackPanel;
use crate::state::{Action, App, Desk, Goal, Mode, Opening, use_app};
use crate::ui::browser::blob;
use crate::ui::{ProblemNote, message};
use crate::worker::{ask, use_query};

const DIAGNOSTICS_SHOWN: usize = 20;

/// The last source that had no error.
#[derive(PartialEq)]
struct Built {
    source: Source,
    placements: Vec<Placement>,
    opaque_lines: Rc<Vec<u32>>,
}

#[derive(Clone, Default)]
struct Assembly {
    built: Option<Rc<Built>>,
    diagnostics: Rc<Vec<Diagnostic>>,
    likely_target: Option<TargetName>,
    trouble: Option<Problem>,
}

#[component]
pub fn Playground() -> Html {
    let app = use_app();
    let source = use_source(&app);
    let Assembly { built, diagnostics, likely_target, trouble } = use_assembly(&app, &source);
    let map = use_source_map(&app, built.clone());
    let workspace = app.workspace();
    let is_current = built.as_ref().is_some_and(|built| built.source == *source);
    let is_settled = is_current && map.1;
    let on_caret = use_caret(&app, &source, is_settled.then(|| map.0.clone()));
    let jump = use_state(Jump::default);

    let (target, map) = (source.target, map.0);
    let change = |is_typed| {
        let app = app.clone();
        Callback::from(move |source| edit(&app, &source, is_typed))
    };
    let with_text = move |text| Source { target, text };
    let on_history = {
        let app = app.clone();
        Callback::from(move |backwards| {
            history::step(backwards).iter().for_each(|source| edit(&app, source, false))
        })
    };
    let switch = likely_target.filter(|&likely| likely != target).map(|target| {
        let (app, source) = (app.clone(), Source { target, text: source.text.clone() });
        let onclick = move |_| open_source(&app, &source);
        let label = format!("Assemble it for {}", target.title());
        html! { <p><button type="button" class="button" {onclick}>{ label }</button></p> }
    });
    let is_faulty = diagnostics.iter().any(|diagnostic| diagnostic.is_error);
    let place = workspace.subject.zip(workspace.pc()).filter(|_| !is_faulty);
    let opaque = built
        .as_ref()
        .filter(|_| !is_faulty)
        .map(|built| built.opaque_lines.clone())
        .unwrap_or_default();
    let marks = Marks {
        diagnostics: diagnostics.clone(),
        at_pc: place.and_then(|(_, pc)| map.line_at(pc)),
        of_row: place.map(|(subject, pc)| map.row_lines(subject.start, pc)).unwrap_or_default(),
        opaque: opaque.clone(),
    };
    let subject = workspace
        .subject
        .filter(|subject| is_settled && Some(subject.program) == workspace.program_id());
    html! {
        <div class="workbench">
            <section class="workbench-input playground" aria-label="Source">
                <toolbar::Toolbar
                    source={source.clone()}
                    is_faulty={is_faulty || !opaque.is_empty()}
                    on_change={change(false)}
                    on_history={on_history.clone()}
                />
                <Editor source={source.clone()} {marks} jump={*jump} on_input={change(true).reform(with_text)} {on_caret} {on_history} />
                <div class="playground-report">
                    if let Some(problem) = trouble {
                        <ProblemNote {problem} />
                    }
                    { switch }
                    { for diagnostics.iter().take(DIAGNOSTICS_SHOWN).map(|it| diagnostic(it, jump.clone())) }
                    if is_faulty && built.is_some() {
                        <p class="note">{ "The views show the last version that had no error." }</p>
                    }
                    if !opaque.is_empty() {
                        <p class="note" data-testid="opaque">{ opaque_note(opaque.len()) }</p>
                    }
                </div>
                <fixes::Fixes {source} {map} {subject} on_change={change(false).reform(with_text)} />
            </section>
            <Views hint={if built.is_some() || is_faulty { NO_FUNCTION } else { "Starting the assembler…" }} />
        </div>
    }
}

const NO_FUNCTION: &str =
    "A function's table shows here. Put its code between .cfi_startproc and .cfi_endproc.";

#[derive(Properties, PartialEq)]
pub struct ViewsProps {
    /// What to say while there is no function to show.
    pub hint: &'static str,
}

/// The function and the stack of the workspace in use, as the two columns beside an input.
#[component]
pub fn Views(props: &ViewsProps) -> Html {
    let app = use_app();
    html! {
        if app.workspace().selection.is_some() {
            <div class="workbench-function"><FunctionPane /></div>
            <div class="workbench-stack"><StackPanel /></div>
        } else {
            <p class="placeholder">{ props.hint }</p>
        }
    }
}

fn opaque_note(count: usize) -> String {
    let lines = if count == 1 {
        "The line marked ? has an instruction".to_owned()
    } else {
        format!("The {count} lines marked ? have instructions")
    };
    format!(
        "{lines} that the assembler cannot encode. The rules are still right, but the listing shows filler there, and the checker passes over that function."
    )
}

fn diagnostic(diagnostic: &Diagnostic, jump: UseStateHandle<Jump>) -> Html {
    let Diagnostic { is_error, line, column, .. } = *diagnostic;
    let onclick = move |_| jump.set(Jump { line, column, count: jump.count + 1 });
    html! {
        <div class={classes!("problem", if is_error { "error" } else { "warning" })} role="status" data-testid="problem">
            <strong><button type="button" {onclick}>{ format!("Line {line}:{column}") }</button></strong>
            <span>{ " " }{ message(&diagnostic.message) }</span>
        </div>
    }
}

fn edit(app: &App, source: &Source, is_typed: bool) {
    history::record(source, is_typed);
    drafts::store(source);
    drafts::show(app, source);
}

/// Shows a source from elsewhere in the playground. Undo brings the draft back.
pub fn open_source(app: &App, source: &Source) {
    drafts::draft(source.target).iter().for_each(|draft| history::record(draft, false));
    drafts::show(app, source);
    app.dispatch(Action::SetMode(Mode::Playground));
}

#[hook]
fn use_source(app: &App) -> Rc<Source> {
    let source = use_memo(app.texts.clone(), |_| drafts::on_show(app));
    if history::is_empty() {
        drafts::draft(source.target).iter().for_each(|draft| history::record(draft, false));
    }
    history::record(&source, false);
    let (app, shown) = (app.clone(), source.clone());
    use_effect_with(app.texts.clone(), move |_| {
        if drafts::shared(&app).is_none() {
            drafts::show(&app, &shown);
        }
    });
    source
}

/// Assembles the source as it changes, and opens each result that has no error.
#[hook]
fn use_assembly(app: &App, source: &Source) -> Assembly {
    let finished = assembler::use_job(Job::Assemble(source.clone()));
    let assembly = use_state(Assembly::default);
    let (app, handle) = (app.clone(), assembly.clone());
    use_effect_with(finished, move |finished| match finished.as_deref() {
        Some((Job::Assemble(source), Ok(Outcome::Assembled(assembled)))) => {
            let built = assembled.elf.as_ref().map(|elf| {
                let how = Opening {
                    desk: Desk::Playground,
                    replace: true,
                    quietly: true,
                    goal: Some(Goal::Same),
                    ..Opening::default()
                };
                app.open([("playground.o".to_owned(), blob(elf))], how);
                let opaque = assembled
                    .placements
                    .iter()
                    .filter(|it| matches!(it.kind, StatementKind::Opaque { .. }));
                let opaque: std::collections::BTreeSet<u32> = opaque.map(|it| it.line).collect();
                let opaque_lines = Rc::new(opaque.into_iter().collect());
                Rc::new(Built {
                    source: source.clone(),
                    placements: assembled.placements.clone(),
                    opaque_lines,
                })
            });
            let diagnostics = Rc::new(assembled.diagnostics.clone());
            handle.set(Assembly {
                built: built.or(handle.built.clone()),
                diagnostics,
                likely_target: assembled.likely_target,
                trouble: None,
            });
        }
        Some((_, Err(problem))) => {
            handle.set(Assembly { trouble: Some(problem.clone()), ..(*handle).clone() })
        }
        _ => {}
    });
    (*assembly).clone()
}

/// The map, and whether it is of the program on show.
#[hook]
fn use_source_map(app: &App, built: Option<Rc<Built>>) -> (Rc<SourceMap>, bool) {
    let workspace = app.workspace();
    let sections = use_query(workspace.program_id().map(|program| LocateSections { program }));
    let map = use_memo((built, sections.value), |(built, sections)| match (built, sections) {
        (Some(built), Some(sections)) => SourceMap::new(&built.placements, sections),
        _ => SourceMap::default(),
    });
    (map, sections.fresh && !workspace.is_busy())
}

/// Moves the PC to the caret's line, as soon as there is a map of the text as it stands.
#[hook]
fn use_caret(app: &App, source: &Rc<Source>, map: Option<Rc<SourceMap>>) -> Callback<u32> {
    let wanted = use_state_eq(|| None::<u32>);
    let (app, source, setter) = (app.clone(), source.clone(), wanted.setter());
    use_effect_with((*wanted, map), move |(line, map)| {
        if let (Some(line), Some(map)) = (line, map) {
            map.address_of(*line, &source.text)
                .into_iter()
                .for_each(|pc| app.dispatch(Action::Scrub(pc)));
            setter.set(None);
        }
    });
    Callback::from(move |line| wanted.set(Some(line)))
}

/// Turns the function on show into source.
#[component]
pub fn OpenInPlayground() -> Html {
    let app = use_app();
    let workspace = app.workspace();
    let has_assembler = workspace.program.as_ref().is_some_and(|program| program.target.is_some());
    let is_offered = has_assembler && !matches!(app.mode, Mode::Playground | Mode::Designer);
    let Some(subject) = workspace.subject.filter(|_| is_offered) else { return Html::default() };
    let onclick = move |_| {
        let app = app.clone();
        spawn_local(async move {
            match transcribe(ListCode { subject, att_syntax: app.layout.att_syntax }).await {
                Ok(source) => open_source(&app, &source),
                Err(problem) => app.dispatch(Action::Notify(problem)),
            }
        });
    };
    html! {
        <button type="button" class="link" data-testid="open-in-playground" {onclick}>{ "Open in playground" }</button>
    }
}

async fn transcribe(query: ListCode) -> Result<Source, Problem> {
    match assembler::run(&Job::Transcribe(ask(query).await?)).await? {
        Outcome::Transcribed(source) => Ok(source),
        _ => Err(Problem::error("The assembler's answer could not be read. Reload the page.")),
    }
}
