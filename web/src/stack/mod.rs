//! The simulator: an editable stack, and the frames that it unwinds to.

mod compare;
mod drawers;
mod editor;
mod field;
mod frames;
mod inspect;
mod source;
mod steps;
mod words;

use std::rc::Rc;

use unwind_protocol::explore::Selection;
use unwind_protocol::message::ProgramId;
use unwind_protocol::scenario::{Method, StackSource};
use unwind_protocol::stack::{Focus, Setting, ShowStack, StackView};
use unwind_protocol::{Address, printable};
use web_sys::{Element, HtmlSelectElement, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use self::compare::MethodComparison;
pub use self::drawers::Drawer;
use self::drawers::Drawers;
use self::editor::{Editor, use_editor};
use self::frames::FrameList;
use self::source::SourceBar;
use self::steps::{Position, Stepper};
use self::words::WordList;
use crate::state::{Action, App, Goal, use_app};
use crate::ui::ProblemNote;
use crate::worker::{Pace, use_query_ahead};

/// What is shown above the frames.
#[derive(Clone, Copy, Default, PartialEq)]
enum Extra {
    #[default]
    Nothing,
    /// With the number of the step on show.
    Steps(usize),
    Comparison,
}

/// What the user has picked in the panel. None of it changes the walk.
#[derive(Clone, Default, PartialEq)]
struct Picks {
    focus: Focus,
    extra: Extra,
    drawer: Option<Drawer>,
    /// The address of the variable that was clicked.
    variable: Option<u64>,
}

impl Picks {
    fn with(&self, frame: usize, extra: Extra) -> Self {
        let with_steps = matches!(extra, Extra::Steps(_));
        Self {
            focus: Focus { frame, with_steps, ..self.focus.clone() },
            extra,
            variable: None,
            ..*self
        }
    }
}

/// How the panel starts.
#[derive(Properties, PartialEq)]
pub struct StackPanelProps {
    #[prop_or_default]
    pub frame: usize,
    #[prop_or_default]
    pub compares: bool,
    #[prop_or_default]
    pub drawer: Option<Drawer>,
    /// Lists the words from this address up, even if they would be folded away.
    #[prop_or_default]
    pub revealed: Option<u64>,
}

#[component]
pub fn StackPanel(props: &StackPanelProps) -> Html {
    let app = use_app();
    let editor = use_editor(&app);
    let picks = use_state_eq(|| {
        let extra = if props.compares { Extra::Comparison } else { Extra::Nothing };
        let mut picks = Picks { drawer: props.drawer, ..Picks::default() };
        picks.focus.revealed.extend(props.revealed);
        picks.with(props.frame, extra)
    });
    let setting = app.workspace().stack_setting();
    let scenario = setting.scenario.clone();
    let is_example = matches!(scenario.source, StackSource::Example { .. });
    let has_stack = !is_example || setting.selection.is_some();
    let show = |setting| ShowStack { setting, focus: picks.focus.clone() };
    let moved = |selection| show(Setting { selection: Some(selection), ..setting.clone() });
    let likely =
        app.workspace().neighbours().into_iter().filter(|_| is_example).map(moved).collect();
    let query = has_stack.then(|| show(setting));
    // Another function's example needs a search for its callers, which its rows should not wait for.
    let is_known = app.workspace().subject.zip(app.workspace().pc());
    let is_known = is_known.is_some_and(|(subject, pc)| subject.contains(pc));
    let pace = if is_example && !is_known { Pace::Later } else { Pace::Now };
    let answer = use_query_ahead(pace, query, likely);
    let fresh = answer.value.as_ref().filter(|_| answer.fresh);
    use_follow_frame(&app, &picks, fresh.and_then(|view| selected_code(view)));

    let way_back = fresh.filter(|_| !is_example).and_then(|view| way_back(&app, view));
    let problems = answer.value.iter().flat_map(|view| &view.source.problems);
    let problems = answer.problem.iter().chain(problems).cloned();
    html! {
        <div class="stack-panel">
            <SourceBar editor={editor.clone()} view={answer.value.clone()} />
            // A list of its own, so that the paste box above stays mounted as problems come and go.
            for problem in problems {
                <ProblemNote {problem} />
            }
            if let Some(view) = &answer.value {
                { walk(view, &editor, &picks, scenario.method, props.revealed.is_some(), way_back) }
            } else if !answer.fresh {
                <p class="dim" role="status">{ "Unwinding…" }</p>
            }
        </div>
    }
}

fn walk(
    view: &Rc<StackView>,
    editor: &Editor,
    picks: &UseStateHandle<Picks>,
    method: Method,
    from_bottom: bool,
    way_back: Option<Html>,
) -> Html {
    let selected = view.selected;
    let on_select = pick(picks, |picks, frame| {
        picks.with(frame, if picks.focus.with_steps { Extra::Steps(0) } else { picks.extra })
    });
    let on_move = pick(picks, |picks, to: Position| picks.with(to.frame, Extra::Steps(to.step)));
    let on_reveal = pick(picks, |picks, address| {
        let mut picks = picks.clone();
        picks.focus.revealed.insert(address);
        picks
    });
    let on_point = pick(picks, |picks, address| {
        let mut picks = Picks { variable: Some(address), ..picks.clone() };
        picks.focus.revealed.insert(address);
        picks
    });
    let on_open = pick(picks, |picks, drawer| Picks { drawer, variable: None, ..picks.clone() });
    let toggle = |label: &'static str, extra: Extra, is_on: bool| {
        let next = if is_on { Extra::Nothing } else { extra };
        let onclick = pick(picks, move |picks, _| picks.with(selected, next));
        html! {
            <button type="button" class="link" aria-pressed={is_on.to_string()} {onclick}>
                { label }
            </button>
        }
    };
    let step = match picks.extra {
        Extra::Steps(step) => Some(step.min(view.steps.len().saturating_sub(1))),
        _ => None,
    };
    let lit = picks.variable.or_else(|| view.steps.get(step?)?.slot);
    let is_comparing = picks.extra == Extra::Comparison;
    html! {
        <>
            <WordList view={view.clone()} editor={editor.clone()} {lit} {from_bottom} {on_reveal} />
            <div class="stack-heading">
                <h2 class="panel-title">{ "Unwinding" }</h2>
                <div class="stack-links">
                    { method_chooser(view, editor, method) }
                    { toggle("step by step", Extra::Steps(0), step.is_some()) }
                    { toggle("side by side", Extra::Comparison, is_comparing) }
                </div>
            </div>
            if let Some(step) = step {
                <Stepper view={view.clone()} {step} {on_move} />
            }
            if is_comparing {
                <MethodComparison />
            }
            <FrameList view={view.clone()} {on_select} />
            { way_back.unwrap_or_default() }
            <Drawers view={view.clone()} editor={editor.clone()} open={picks.drawer} {on_open} {on_point} />
        </>
    }
}

fn pick<T>(
    picks: &UseStateHandle<Picks>,
    change: impl Fn(&Picks, T) -> Picks + 'static,
) -> Callback<T> {
    let picks = picks.clone();
    Callback::from(move |input| picks.set(change(&picks, input)))
}

fn method_chooser(view: &StackView, editor: &Editor, chosen: Method) -> Html {
    let onchange = editor.callback(|scenario, event: Event| {
        let key = event.target_unchecked_into::<HtmlSelectElement>().value();
        scenario.method = Method::from_key(&key).unwrap_or_default();
    });
    // The key rebuilds the list, as a `<select>` that the user has touched ignores `selected`.
    let options = view.methods.iter().map(|(method, title)| {
        let key = format!("{}{}", method.key(), chosen.key());
        html! { <option {key} value={method.key()} selected={*method == chosen}>{ title }</option> }
    });
    html! { <select class="quiet" aria-label="Method of unwinding" {onchange}>{ for options }</select> }
}

type Code = (ProgramId, Address);

fn selected_code(view: &StackView) -> Option<Code> {
    view.frames.iter().find(|frame| frame.number == view.selected)?.code
}

fn show_code(app: &App, (program, pc): Code) -> Action {
    match app.workspace().program_id() == Some(program) {
        true => Action::GoTo(pc),
        false => Action::ShowProgram(program, Some(Goal::At(pc))),
    }
}

/// A real stack stays where it is while the user looks at other code.
fn way_back(app: &App, view: &StackView) -> Option<Html> {
    let (code @ (program, pc), workspace) = (selected_code(view)?, app.workspace());
    let is_on_show = workspace.program_id() == Some(program) && workspace.is_on_line_of(pc);
    let (target, frame) = (app.clone(), view.selected);
    let onclick = app.callback(move |_| show_code(&target, code));
    (!is_on_show).then(|| html! {
        <p class="dim">
            { "The table is at another place than this stack. " }
            <button type="button" class="link" {onclick}>{ format!("Go to frame {frame}") }</button>
        </p>
    })
}

/// What the panel showed at its last render.
#[derive(Default)]
struct Followed {
    source: Option<StackSource>,
    selection: Option<Selection>,
    function: Option<Address>,
    frame: usize,
    is_due: bool,
}

/// Shows the selected frame's code when a real stack arrives, or another frame is picked.
///
/// An example is the other way round: it follows the PC. A stack that arrives together with a
/// selection, as from a link, leaves that selection alone.
#[hook]
fn use_follow_frame(app: &App, picks: &UseStateHandle<Picks>, code: Option<Code>) {
    let followed = use_mut_ref(Followed::default);
    let (app, picks) = (app.clone(), picks.clone());
    use_effect(move || {
        let workspace = app.workspace();
        let (source, selection) = (&workspace.scenario.source, workspace.selection);
        let last = &mut *followed.borrow_mut();
        let is_new = last.source.as_ref() != Some(source);
        let is_new_pick = last.frame != picks.focus.frame;
        last.is_due |=
            is_new_pick || (is_new && (selection.is_none() || selection == last.selection));
        (last.selection, last.frame) = (selection, picks.focus.frame);
        let is_example = matches!(source, StackSource::Example { .. });
        let function = workspace.subject.map(|subject| subject.start);
        let before = std::mem::replace(&mut last.function, function);
        let is_new_example =
            is_example && before.zip(function).is_some_and(|(old, new)| old != new);
        // The first stack keeps the frame that the panel was started with.
        if is_new && last.source.replace(source.clone()).is_some() || is_new_example {
            last.frame = 0;
            picks.set(Picks { focus: Focus::default(), ..*picks }.with(0, picks.extra));
        }
        if is_example {
            last.is_due = false;
        } else if let Some((program, pc)) = code.filter(|_| last.is_due && !workspace.is_busy()) {
            last.is_due = false;
            app.dispatch(show_code(&app, (program, pc)));
        }
    });
}

/// Calls `callback` for those events that give it an input.
fn sometimes<E, T: 'static>(
    callback: &Callback<T>,
    input: impl Fn(E) -> Option<T> + 'static,
) -> Callback<E> {
    let callback = callback.clone();
    Callback::from(move |event| input(event).into_iter().for_each(|input| callback.emit(input)))
}

/// Scrolls no further than it must to show `element`.
fn bring_into_view(element: &Element) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// Text from a file, made safe to show.
fn shown(text: &str) -> String {
    printable(text).into_owned()
}
