//! The controls that run the code, what the last step did, and the calls really made.

use unwind_protocol::explore::grouped;
use unwind_protocol::run::{Goal, Next, RunView};
use unwind_protocol::{Text, brief};
use yew::prelude::*;

use crate::app::{on, send, use_app};
use crate::browser::dom::{document, focus, is_in_text_box, listen, target_matches, value_of};
use crate::state::intent::{Intent, RunChange, StackChange};
use crate::ui::{Ink, shown, use_ink};

/// Each one's key, test id, label and explanation.
type Control = (&'static str, &'static str, &'static str, &'static str, RunChange);

const BACK: Control = ("b", "run-back", "◂ Back", "Take one step back", RunChange::Back);
const STEP: Control = ("s", "run-step", "Step ▸", "Run one instruction", RunChange::Go(Goal::Step));
const FURTHER: [Control; 5] = [
    (
        "n",
        "run-over",
        "over",
        "Run one instruction, and all of any call that it makes",
        RunChange::Go(Goal::Over),
    ),
    ("o", "run-out", "out", "Run until this function returns", RunChange::Go(Goal::Out)),
    ("h", "run-here", "to here", "Run to the selected instruction", RunChange::ToSelection),
    ("w", "run-wrong", "until wrong", "Run until the table is wrong", RunChange::Go(Goal::Fault)),
    ("e", "run-end", "to end", "Run to the end", RunChange::Go(Goal::End)),
];
const WHILE_RUNNING: [Control; 3] = [
    (
        "i",
        "run-interrupt",
        "interrupt here",
        "Push a signal frame, as the kernel does",
        RunChange::Interrupt,
    ),
    (
        "r",
        "run-restart",
        "restart",
        "Go back to the start, without your changes to the run",
        RunChange::Restart,
    ),
    ("q", "run-quit", "quit", "Leave the run", RunChange::End),
];
const PAUSE: Control =
    ("p", "run-pause", "Pause", "Stop where the run has come to", RunChange::Pause);

fn intent(change: RunChange) -> Intent {
    Intent::Stack(StackChange::Run(change))
}

fn button(
    (key, id, label, title, change): Control,
    class: &'static str,
    is_possible: bool,
) -> Html {
    html! {
        <button type="button" {class} data-testid={id} title={format!("{title} ({})", key.to_uppercase())}
            aria-keyshortcuts={key} aria-disabled={(!is_possible).then_some("true")}
            onclick={on(move |_| intent(change.clone()))}>{ label }</button>
    }
}

/// So that the keys step, and do not type into the box of arguments.
fn focus_step() {
    focus(".run-controls .primary");
}

fn press(event: &KeyboardEvent) {
    let is_plain =
        !(event.ctrl_key() || event.meta_key() || event.alt_key() || event.default_prevented());
    let is_elsewhere = target_matches(event, "select, dialog *");
    let mut controls = [BACK, STEP, PAUSE].into_iter().chain(FURTHER).chain(WHILE_RUNNING);
    let pressed = controls.find(|control| event.key().eq_ignore_ascii_case(control.0));
    if let Some((.., change)) =
        pressed.filter(|_| is_plain && !is_elsewhere && !is_in_text_box(event))
    {
        send(intent(change));
    }
}

#[component]
pub fn RunBar() -> Html {
    let (app, ink) = (use_app(), use_ink());
    use_effect_with((), |()| {
        let listener = listen(&document(), "keydown", press);
        move || drop(listener)
    });

    let workspace = app.workspace();
    let run = workspace.stack.run();
    let view =
        workspace.walk.view.as_ref().and_then(|view| view.run.as_ref()).filter(|_| run.is_some());
    let can_go = view.is_none_or(|view| view.next == Next::Step);
    let can_go_back = run.is_some_and(|run| run.position > 0 || !run.events.is_empty());
    let onsubmit = on(|event: SubmitEvent| {
        event.prevent_default();
        focus_step();
        intent(RunChange::Call)
    });
    html! {
        <div class="run" role="group" aria-label="Run the code">
            <div class="run-controls">
                { button(BACK, "button", can_go_back) }
                { button(if workspace.is_running() { PAUSE } else { STEP }, "button primary", can_go) }
                for control in FURTHER {
                    { button(control, "link", can_go) }
                }
            </div>
            if let Some(function) = workspace.function() {
                <form class="run-call" {onsubmit}>
                    <button class="link" data-testid="run-call" title="Run this function from its entry">
                        { "call " }<span class="code">{ shown(&brief(&function.name)) }</span>
                    </button>
                    <input type="text" class="stack-field" data-testid="run-arguments" aria-label="Arguments"
                        placeholder="with 42, \"text\", [64], name" autocomplete="off" autocapitalize="off" spellcheck="false"
                        value={workspace.arguments().to_owned()}
                        oninput={on(|event: InputEvent| intent(RunChange::Type(value_of(&event).into())))} />
                </form>
            }
            if run.is_some() {
                <div class="stack-caption run-position">
                    <span data-testid="run-position" data-step={view.map(|view| view.position.to_string())}>
                        { view.map(|view| format!("Step {}", grouped(view.position))) }
                    </span>
                    <div class="stack-links">
                        for control in WHILE_RUNNING {
                            { button(control, "link", true) }
                        }
                    </div>
                </div>
            }
            <div role="status" class="run-news">{ view.map(|view| news(view, &ink)) }</div>
        </div>
    }
}

fn news(view: &RunView, ink: &Ink) -> Html {
    let note =
        |class: &'static str, id: &'static str, lead: &'static str, text: &Text, more: Html| {
            html! {
                <div class={classes!("run-note", class)} data-testid={id}>
                    <p><strong>{ lead }</strong>{ ink.draw(text) }{ "." }</p>
                    { more }
                </div>
            }
        };
    let choose = |is_taken, id: &'static str, label: String| {
        html! {
            <button type="button" class="button" data-testid={id}
                onclick={on(move |_| { focus_step(); intent(RunChange::Choose(is_taken)) })}>{ label }</button>
        }
    };
    let next = match &view.next {
        Next::Step => Html::default(),
        Next::Choice(why, to) => {
            let taken = to
                .as_ref()
                .map_or("Take it".to_owned(), |to| format!("Jump to {}", shown(&brief(to))));
            let buttons = html! { <p>{ choose(true, "run-taken", taken) }{ " " }{ choose(false, "run-not-taken", "Go on".to_owned()) }</p> };
            note("asking", "run-choice", "Your choice: ", why, buttons)
        }
        Next::Stop(stop) => {
            let advice = html! { <p class="dim">{ ink.draw(&stop.advice) }</p> };
            note("ended", "run-stop", "The run ends: ", &stop.message, advice)
        }
    };
    html! {
        <>
            <p class="run-last" data-testid="run-last" title={shown(&view.last.to_string())}>
                if view.last.is_empty() {
                    <span class="dim">{ "Nothing has run yet." }</span>
                } else {
                    { ink.draw_without_tab_stops(&view.last) }
                }
            </p>
            { view.wrong.as_ref().map(|it| note("wrong", "run-parting", "The backtraces part: ", it, Html::default())) }
            { view.wrong_register.as_ref().map(|it| note("asking", "run-register", "The frames are right, but ", it, Html::default())) }
            { next }
        </>
    }
}

/// The second backtrace, beside the one that the table gives.
pub fn calls_made(view: &RunView) -> Html {
    let verdict = match (&view.wrong, view.call_count) {
        (Some(_), _) => html! { <span class="run-missed">{ "✗ the table misses some" }</span> },
        (None, 0) => html! { <span class="dim">{ "none is in progress" }</span> },
        (None, _) => html! { <span class="run-found">{ "✓ the table finds them" }</span> },
    };
    let more = view.call_count - view.calls.len();
    html! {
        <>
            <div class="stack-heading"><h2 class="panel-title">{ "Calls really made" }</h2>{ verdict }</div>
            <ol class="run-calls" aria-label="Calls really made">
                for (index, call) in view.calls.iter().enumerate() {
                    <li class={classes!("code", call.is_missed.then_some("run-missed"))} data-testid="run-caller" title={shown(&call.location)}>
                        { format!("{} #{} {}", if call.is_missed { "✗" } else { "✓" }, index + 1, shown(&brief(&call.location))) }
                        if call.is_made_up {
                            <span class="dim">{ " (made up)" }</span>
                        }
                    </li>
                }
                if more > 0 {
                    <li class="dim">{ format!("and {} more", grouped(more as u64)) }</li>
                }
            </ol>
        </>
    }
}
