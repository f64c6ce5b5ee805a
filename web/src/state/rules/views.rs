//! Asks what the engine has to say about the place and the stack on show.
//!
//! All of it is asked at once, so that a move is drawn in one frame. So are the questions that an
//! arrow key would raise: an answer that is already here is drawn without waiting at all.

use std::rc::Rc;

use unwind_protocol::explore::{ListLines, Locate, Selection, ShowFunction};
use unwind_protocol::stack::{Setting, ShowStack, StackView};

use crate::state::effect::Pace;
use crate::state::errand::Errand;
use crate::state::mode::Mode;
use crate::state::picks::Drawer;
use crate::state::turn::Turn;
use crate::state::workspace::Walk;

/// Of a long function, the table gets at least this many lines on each side of the PC.
const LINES_NEAR_PC: u32 = 24;
/// They come in whole blocks, so that most steps need no new ones.
const BLOCK: u32 = 8;

pub fn fill_in(turn: &mut Turn) {
    if turn.page.mode == Mode::Glossary {
        return;
    }
    fill_in_code(turn);
    fill_in_walk(turn);

    let workspace = turn.workspace();
    let is_due = workspace.follow.is_some() && !workspace.is_busy();
    if let Some((program, pc)) = workspace.frame_code().filter(|_| is_due) {
        turn.add_errand(Errand::Follow(program, pc));
    }
}

fn fill_in_code(turn: &mut Turn) {
    let (workspace, layout) = (turn.workspace(), turn.page.layout);
    let (Some(Ok(code)), Some(selection)) = (&workspace.code, workspace.selection) else { return };
    let (mut code, subject) = (code.clone(), code.function.subject);
    let neighbours = workspace.neighbours();

    let locate = |selection| Locate { program: subject.program, selection, layout };
    if let Ok(Ok(point)) = turn.ask(locate(selection)) {
        code.point = point;
    }
    for neighbour in neighbours {
        _ = turn.answers.engine(Pace::Ahead, locate(neighbour));
    }

    if let Ok(Ok(function)) = turn.ask(ShowFunction { subject, layout }) {
        code.function = function;
    }
    if let Some(line) =
        code.function.line_at(selection.pc).filter(|_| code.function.lines.is_none())
    {
        let block = line as u32 / BLOCK * BLOCK;
        let near = block.saturating_sub(LINES_NEAR_PC)..block + BLOCK + LINES_NEAR_PC;
        let row = code.function.row_of(line).map(|row| code.function.row_lines[row]);

        let ranges = [near].into_iter().chain(row.map(|first| first..first + 1));
        let mut ask = |range| turn.ask(ListLines { subject, layout, range }).ok()?.ok();
        let pages: Vec<_> = ranges.map(&mut ask).collect();
        code.lines = pages.into_iter().collect::<Option<_>>().unwrap_or(code.lines);
    }
    turn.workspace_mut().code = Some(Ok(code));
}

/// A run's next step, and the one before.
fn steps_nearby(setting: &Setting) -> impl Iterator<Item = Setting> {
    let now = setting.scenario.run.as_ref().map(|run| run.position);
    let positions = now.into_iter().flat_map(|now| [Some(now + 1), now.checked_sub(1)]).flatten();
    positions.map(|position| {
        let mut setting = setting.clone();
        Rc::make_mut(&mut setting.scenario).run.iter_mut().for_each(|run| run.go_to(position));
        setting
    })
}

fn fill_in_walk(turn: &mut Turn) {
    let workspace = turn.workspace();
    if !workspace.has_stack() {
        turn.workspace_mut().walk = Walk::default();
        return;
    }
    let (setting, focus) = (workspace.stack_setting(), workspace.picks.focus.clone());
    let is_example = workspace.stack.given().is_none();
    let neighbours = if is_example { workspace.neighbours() } else { Vec::new() };

    // Another function's example needs a search for its callers, which its rows should not wait for.
    let stack_count = workspace.stack_count;
    let is_another = workspace.walk.stack_count != stack_count;
    let pace = if is_example && is_another { Pace::Later } else { Pace::Now };

    let at = |selection: Option<Selection>| ShowStack {
        setting: Setting { selection, ..setting.clone() },
        focus: focus.clone(),
    };
    let answer = turn.answers.engine(pace, at(setting.selection));
    for neighbour in neighbours {
        _ = turn.answers.engine(Pace::Ahead, at(Some(neighbour)));
    }
    for setting in
        steps_nearby(&setting).filter(|_| !turn.page.workspace_at(turn.desk).is_running())
    {
        _ = turn.answers.engine(Pace::Ahead, ShowStack { setting, focus: focus.clone() });
    }

    let workspace = turn.workspace_mut();
    let Ok(answer) = answer else {
        workspace.walk.is_fresh = false;
        return;
    };
    let (view, problem) = (answer.as_ref().ok().cloned(), answer.err());

    // With no frames, as for a raw image, the registers are what has to be filled in.
    let lacks_registers = |view: &StackView| view.frame_count == 0 && !view.registers.is_empty();
    if view.as_deref().is_some_and(lacks_registers)
        && !workspace.walk.view.as_deref().is_some_and(lacks_registers)
    {
        workspace.picks.drawer = Some(Drawer::Registers);
    }
    workspace.walk = Walk { view, problem, is_fresh: true, stack_count, awaited: Vec::new() };
}
