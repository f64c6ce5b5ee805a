//! Moving: to another program, function or PC.

use std::rc::Rc;

use unwind_protocol::check::{FindingItem, ListFindings};
use unwind_protocol::explore::{
    Choice, Describe, Find, FindMember, FunctionPage, ListFunctions, Locate, Order, Selection,
    ShowFunction,
};
use unwind_protocol::message::{Problem, ProgramId};
use unwind_protocol::{Address, example};

use crate::state::address::Jump;
use crate::state::answers::{Known, Ready};
use crate::state::intent::Move;
use crate::state::spot::Spot;
use crate::state::stack::StackVersion;
use crate::state::stride::ListMove;
use crate::state::turn::Turn;
use crate::state::workspace::{Code, FindingChoice, Follow};

/// The only way that the program or the selection changes.
pub fn show(turn: &mut Turn, spot: Option<Spot>) -> Ready {
    let program = spot.map(|spot| spot.program);
    if program != turn.workspace().program_id() {
        let described = program.map(|program| turn.ask(Describe { program })).transpose()?;
        let workspace = turn.workspace_mut();
        (workspace.program, workspace.code) = (None, None);
        (workspace.functions.filter, workspace.functions.order) = (None, Order::default());
        workspace.findings = FindingChoice::default();
        match described.transpose() {
            Ok(view) => workspace.program = view,
            Err(problem) => workspace.problems.push(problem),
        }
    }

    let place = turn.workspace().program_id().zip(spot.and_then(|spot| spot.selection));
    let code = place.map(|(program, selection)| locate(turn, program, selection)).transpose()?;

    let workspace = turn.workspace_mut();
    (workspace.selection, workspace.code) = (place.map(|(_, selection)| selection), code);
    workspace.functions.cursor = None;
    workspace.turn_to_stack();
    Ok(())
}

/// Like `show`, and drops the search and the errors that were about another file.
pub fn switch(turn: &mut Turn, spot: Option<Spot>) -> Ready {
    let workspace = turn.workspace_mut();
    if spot.map(|spot| spot.program.file) != workspace.program_id().map(|program| program.file) {
        workspace.functions.search.clear();
        workspace.problems.clear();
        let running = workspace.stack.given().and_then(|given| given.program);
        if running.is_some() && running != spot.map(|spot| spot.program) {
            workspace.stack.change(workspace.spot(), StackVersion::end_run);
        }
        turn.page.notices.clear();
    }
    show(turn, spot)
}

fn locate(
    turn: &mut Turn,
    program: ProgramId,
    selection: Selection,
) -> Ready<Result<Code, Problem>> {
    // Within the entry on show there is nothing to wait for.
    if let Some(Ok(code)) = &turn.workspace().code
        && selection.entry.is_some()
        && selection.entry == code.function.subject.entry
        && code.function.subject.contains(selection.pc)
    {
        return Ok(Ok(code.clone()));
    }

    let layout = turn.page.layout;
    let point = match turn.ask(Locate { program, selection, layout })? {
        Ok(point) => point,
        Err(problem) => return Ok(Err(problem)),
    };
    let function = turn.ask(ShowFunction { subject: point.subject, layout })?;
    Ok(function.map(|function| Code { function, point, lines: Vec::new() }))
}

pub fn show_example(turn: &mut Turn) -> Ready {
    let program = example::FILE.into();
    let pc = turn.ask(Find { program, text: example::PLACE.to_owned() })?.ok();
    show(turn, Some(Spot { program, selection: pc.map(|pc| Selection::from(*pc)) }))
}

pub fn show_program(turn: &mut Turn, program: ProgramId) -> Ready {
    if turn.workspace().is_open(program) {
        switch(turn, Some(Spot { program, selection: None }))?;
        turn.workspace_mut().follow = None;
        turn.jump(Jump::Single);
    }
    Ok(())
}

/// Shows the code of the selected frame.
pub fn follow(turn: &mut Turn, program: ProgramId, pc: Address) -> Ready {
    let workspace = turn.workspace_mut();
    // The user may have picked another frame, or moved on, since this was queued.
    if workspace.frame_code() != Some((program, pc)) {
        return Ok(());
    }
    let Some(follow) = workspace.follow.take().filter(|_| workspace.is_open(program)) else {
        return Ok(());
    };

    let is_same_program = workspace.program_id() == Some(program);
    let selection = if is_same_program { workspace.moved_to(pc) } else { pc.into() };
    if !is_same_program {
        workspace.functions.search.clear();
    }
    workspace.functions.moves += 1;
    if follow == Follow::AsJump {
        turn.jump(Jump::Single);
    }
    show(turn, Some(Spot { program, selection: Some(selection) }))
}

pub fn go(turn: &mut Turn, to: &Move) -> Ready {
    let workspace = turn.workspace();
    let Some(program) = workspace.program_id() else { return Ok(()) };
    let format = workspace.selection.and_then(|selection| selection.format);
    let at = |pc, format| Some(Selection { pc, format, entry: None });

    let selection = match *to {
        Move::Find(ref text) => return find(turn, program, text),
        Move::InFunctions(step) => return go_through_functions(turn, program, step),
        Move::InFindings(step, checked) => {
            return go_through_findings(turn, program, step, checked);
        }
        Move::Finding(position, ref item) => {
            return pick_finding(turn, program, position, item.clone(), Jump::Single);
        }
        Move::ToFrame => {
            turn.workspace_mut().follow = Some(Follow::AsJump);
            return Ok(());
        }
        Move::Scrub(pc) => return scrub(turn, program, pc),
        Move::Stride(stride) => {
            let place = workspace.function().zip(workspace.pc());
            let pc = place.and_then(|(function, pc)| stride.destination(function, pc));
            return pc.map_or(Ok(()), |pc| scrub(turn, program, pc));
        }

        Move::To(pc) => Some(workspace.moved_to(pc)),
        Move::InFormat(pc, format) => at(pc, Some(format)),
        Move::Format(format) => workspace.pc().and_then(|pc| at(pc, Some(format))),
        Move::Overview => None,
        Move::Function(_, start) => at(start, format),
    };
    jump_to(turn, Spot { program, selection }, Jump::Single)?;

    if let Move::Function(position, _) = *to {
        turn.workspace_mut().functions.cursor = Some(position);
    }
    Ok(())
}

fn scrub(turn: &mut Turn, program: ProgramId, pc: Address) -> Ready {
    let workspace = turn.workspace_mut();
    workspace.follow = None;
    let selection = Some(workspace.moved_to(pc));
    show(turn, Some(Spot { program, selection }))
}

/// A move that the user chose, and that Back undoes.
pub fn jump_to(turn: &mut Turn, spot: Spot, jump: Jump) -> Ready {
    let workspace = turn.workspace_mut();
    workspace.problems.clear();
    workspace.follow = None;
    workspace.functions.moves += 1;
    turn.jump(jump);
    show(turn, Some(spot))
}

fn find(turn: &mut Turn, mut program: ProgramId, text: &str) -> Ready {
    // In an archive, a whole name in any member beats a part of one in the member on show.
    if program.member.is_some() && !text.trim_start().starts_with("0x") {
        let member = turn.ask(FindMember { program, text: text.to_owned() })?;
        program = member.ok().and_then(|member| *member).unwrap_or(program);
    }

    match turn.ask(Find { program, text: text.to_owned() })? {
        Ok(pc) => {
            let format = turn.workspace().selection.and_then(|selection| selection.format);
            let selection = Some(Selection { pc: *pc, format, entry: None });
            jump_to(turn, Spot { program, selection }, Jump::Single)
        }
        Err(problem) => {
            turn.workspace_mut().problems = vec![problem];
            Ok(())
        }
    }
}

/// The function at one position of the list as it is narrowed, and the position of `around`.
fn list_one(
    turn: &mut Turn,
    program: ProgramId,
    position: u32,
    around: Option<Address>,
) -> Known<FunctionPage> {
    let choice = turn.workspace().functions.choice();
    let range = position..position.saturating_add(1);
    turn.ask(ListFunctions { program, choice, round: 0, range, centre: None, around })
}

fn go_through_functions(turn: &mut Turn, program: ProgramId, step: ListMove) -> Ready {
    let (functions, pc) = (&turn.workspace().functions, turn.workspace().pc());
    // Positions change when a list has been sorted, which may be long after it was asked for.
    let cursor = functions.cursor.filter(|_| functions.order == Order::Address);
    let Ok(list) = list_one(turn, program, 0, pc)? else { return Ok(()) };
    let Some(position) = step.destination(cursor.or(list.around), list.total) else {
        return Ok(());
    };

    let page = list_one(turn, program, position, None)?.unwrap_or_default();
    let Some(item) = page.items.first() else { return Ok(()) };

    let format = turn.workspace().selection.and_then(|selection| selection.format);
    let selection = Some(Selection { pc: item.start, format, entry: None });
    jump_to(turn, Spot { program, selection }, Jump::Browsing)?;
    turn.workspace_mut().functions.cursor = Some(position);
    Ok(())
}

fn go_through_findings(turn: &mut Turn, program: ProgramId, step: ListMove, checked: u32) -> Ready {
    let FindingChoice { only, picked, .. } = turn.workspace().findings.clone();
    let mut list = |range| turn.ask(ListFindings { program, only: only.clone(), range, checked });
    let total = list(0..0)?.map_or(0, |page| page.total);
    let current = picked.and_then(|(position, _)| position);
    let Some(position) = step.destination(current, total) else { return Ok(()) };

    let page = list(position..position + 1)?.unwrap_or_default();
    let Some(item) = page.items.first() else { return Ok(()) };
    pick_finding(turn, program, position, Rc::new(item.clone()), Jump::Browsing)
}

fn pick_finding(
    turn: &mut Turn,
    program: ProgramId,
    position: u32,
    item: Rc<FindingItem>,
    jump: Jump,
) -> Ready {
    jump_to(turn, Spot { program, selection: item.selection }, jump)?;
    turn.workspace_mut().findings.picked = Some((Some(position), item));
    Ok(())
}

/// The same PC if a function is still there, or else the first function.
pub fn nearest(turn: &mut Turn, program: ProgramId, old: Option<Selection>) -> Ready<Spot> {
    let (choice, around) = (Choice::default(), old.map(|selection| selection.pc));
    let query = ListFunctions { program, choice, round: 0, range: 0..1, centre: None, around };
    let page = turn.ask(query)?.unwrap_or_default();

    let pc = page.around.and(around).or(page.items.first().map(|function| function.start));
    let format = old.and_then(|selection| selection.format);
    Ok(Spot { program, selection: pc.map(|pc| Selection { pc, format, entry: None }) })
}
