//! Running the code. What the user does to a run is a step to undo, and moving along it is not.

use unwind_protocol::run::{Event, Goal, Next, Run, RunView};
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::stack::{RunOn, ShowStack};

use super::stacks::{self, edit};
use crate::state::answers::Ready;
use crate::state::errand::Errand;
use crate::state::intent::{RunChange, StackChange};
use crate::state::picks::Pick;
use crate::state::stack::StackVersion;
use crate::state::turn::Turn;

pub fn change(turn: &mut Turn, change: &RunChange) -> Ready {
    let position = turn.workspace().stack.run().map(|run| run.position);
    match *change {
        RunChange::Type(ref text) => {
            let stack = &mut turn.workspace_mut().stack;
            let function = stack.function();
            stack.overwrite(|it| {
                _ = function.map(|function| it.example_mut(function).arguments = text.to_string())
            });
            return Ok(());
        }
        RunChange::Pause => {}
        RunChange::Call => call(turn),
        RunChange::Go(goal) => go(turn, goal)?,
        RunChange::GoOn(goal) if position.is_some() => go(turn, goal)?,
        RunChange::GoOn(_) => {}
        RunChange::ToSelection => {
            let Some(pc) = turn.workspace().pc() else { return Ok(()) };
            if position.is_none() && turn.workspace().stack.given().is_none() {
                call(turn);
            }
            go(turn, Goal::Place(pc))?;
        }
        RunChange::Back => back(turn),
        RunChange::Choose(is_taken) => {
            add(turn, Event::Choice(is_taken));
            go(turn, Goal::Step)?;
        }
        RunChange::Interrupt => {
            start(turn)?;
            add(turn, Event::Interrupt);
        }
        RunChange::Restart => edit(turn, |stack, _| {
            stack
                .run_mut()
                .into_iter()
                .for_each(|run| (run.events, run.position) = (Vec::new(), 0));
        }),
        RunChange::End => edit(turn, |stack, _| stack.end_run()),
    }
    turn.workspace_mut().picks.apply(Pick::Frame(0));
    stacks::follow(turn);
    Ok(())
}

pub fn add(turn: &mut Turn, event: Event) {
    edit(turn, |stack, _| stack.run_mut().into_iter().for_each(|run| run.add(event)));
}

fn call(turn: &mut Turn) {
    let stack = &turn.workspace().stack;
    let example = stack.example().cloned().unwrap_or_default();
    let Some(function) = stack.function() else { return };
    let run = Some(Run {
        origin: Some(function.start),
        arguments: Some(example.arguments),
        ..Run::default()
    });
    let source = StackSource::Example { callers: example.callers };
    let (edits, load_addresses) = Default::default();
    stacks::load(
        turn,
        Scenario { source, edits, load_addresses, run, ..Scenario::clone(stack.scenario()) },
        None,
    );
}

/// Starts a run from the stack on show, unless there is one. At the first instruction of an
/// example that has not been edited, that is a call.
fn start(turn: &mut Turn) -> Ready {
    let workspace = turn.workspace();
    let (stack, pc) = (&workspace.stack, workspace.pc());
    let scenario = Scenario::clone(stack.scenario());
    match stack.given() {
        Some(given) if given.run.is_some() => {}
        Some(_) => edit(turn, |stack, _| {
            stack.given_mut().into_iter().for_each(|it| it.run = Some(Run::default()))
        }),
        None if pc == stack.function().map(|it| it.start) && scenario.edits.is_empty() => {
            call(turn)
        }
        None => {
            let source = StackSource::Example { callers: stacks::callers(turn)? };
            stacks::load(
                turn,
                Scenario { source, run: Some(Run { origin: pc, ..Run::default() }), ..scenario },
                None,
            );
        }
    }
    Ok(())
}

fn go(turn: &mut Turn, goal: Goal) -> Ready {
    start(turn)?;
    let workspace = turn.workspace();
    let Some(now) = workspace.stack.run().map(|run| run.position) else { return Ok(()) };
    let (setting, focus) = (workspace.stack_setting(), workspace.picks.focus.clone());

    // The view on show already knows whether there is a next step.
    let position = if goal == Goal::Step {
        let view = turn.ask(ShowStack { setting, focus })?.ok();
        let run = view.as_ref().and_then(|view| view.run.as_ref());
        run.map_or(now, |run| run.position + u64::from(run.next == Next::Step))
    } else {
        let Ok(progress) = turn.ask(RunOn { setting, goal })? else { return Ok(()) };
        if let Some(rest) = progress.rest {
            turn.add_errand(Errand::Stack(StackChange::Run(RunChange::GoOn(rest))));
        }
        progress.position
    };
    turn.workspace_mut()
        .stack
        .overwrite(|stack| stack.run_mut().into_iter().for_each(|run| run.go_to(position)));
    Ok(())
}

fn back(turn: &mut Turn) {
    let workspace = turn.workspace();
    let Some(mut run) = workspace.stack.run().cloned() else { return };
    let shown = workspace
        .walk
        .view
        .as_ref()
        .filter(|_| workspace.walk.is_fresh)
        .and_then(|it| it.run.as_ref());
    let count = run.events.len();
    if run.events.last() == Some(&(run.position, Event::Interrupt)) {
        run.events.pop();
    } else {
        // After an edit of the source, the run may end before its position.
        let has_ended = |view: &&RunView| matches!(view.next, Next::Stop(_));
        let reached =
            shown.filter(has_ended).map_or(run.position, |view| view.position).min(run.position);
        run.go_to(reached.saturating_sub(1));
    }

    let has_lost_events = run.events.len() < count;
    let put =
        |stack: &mut StackVersion| stack.run_mut().into_iter().for_each(|old| *old = run.clone());
    match has_lost_events {
        true => edit(turn, |stack, _| put(stack)),
        false => _ = turn.workspace_mut().stack.overwrite(put),
    }
}
