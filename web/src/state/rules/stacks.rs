//! Changing the stack. Each change is one step to undo.

use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::check::Demonstrate;
use unwind_protocol::message::{FileId, Problem};
use unwind_protocol::run::Event;
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::stack::{FindAddress, Home, ShowStack, SourceView};

use super::{places, runs};
use crate::state::address::Jump;
use crate::state::answers::Ready;
use crate::state::field::{Entry, Field};
use crate::state::intent::{Direction, Move, StackChange};
use crate::state::picks::Pick;
use crate::state::spot::{FunctionId, Spot};
use crate::state::stack::StackVersion;
use crate::state::turn::Turn;
use crate::state::workspace::Follow;

pub fn pick(turn: &mut Turn, pick: Pick) {
    let workspace = turn.workspace_mut();
    let frame = workspace.picks.focus.frame;
    workspace.picks.apply(pick);

    // An example is the other way round: it follows the PC.
    if workspace.picks.focus.frame != frame && workspace.stack.given().is_some() {
        workspace.follow = Some(Follow::AsJump);
    }
}

pub fn change(turn: &mut Turn, change: &StackChange) -> Ready {
    match change {
        StackChange::Enter(entry) => return enter(turn, entry),
        StackChange::Abandon(field) => {
            turn.workspace_mut().refused.retain(|(entry, _)| entry.field != *field);
        }
        StackChange::Paste(text) => paste(turn, text, false),
        StackChange::Retype(text) => paste(turn, text, true),
        StackChange::UseExample => {
            turn.workspace_mut().picks.is_pasting = false;
            use_example(turn);
        }
        StackChange::RemoveCaller(index) => {
            let mut callers = callers(turn)?;
            if callers.len() > 1 && *index < callers.len() {
                callers.remove(*index);
                set_callers(turn, callers);
            }
        }
        StackChange::SelectThread(thread) => return select_thread(turn, *thread),
        StackChange::SelectSample(file, number, frame) => {
            select_sample(turn, *file, *number, *frame)
        }
        StackChange::SetMethod(method) => edit(turn, |stack, _| stack.method = *method),
        StackChange::SetWatch(index, text) => edit(turn, |stack, _| {
            let count = stack.watches.len();
            let text = Some(text.clone()).filter(|text| !text.trim().is_empty());
            stack.watches.splice(count.min(*index)..count.min(index + 1), text);
        }),
        StackChange::Run(change) => return runs::change(turn, change),
        StackChange::FollowThrow(is_on) => edit(turn, |stack, _| stack.throw.is_followed = *is_on),
        StackChange::Throw(name) => {
            edit(turn, |stack, _| stack.throw.type_name = name.trim().to_owned());
        }
        StackChange::Reset => edit(turn, StackVersion::reset),
        StackChange::Step(direction) => return step(turn, *direction),
        StackChange::Demonstrate(query) => return demonstrate(turn, query),
        StackChange::Load(scenario) => {
            // It is the lesson's own stack with an edit, so the frame on show stays.
            let serial = turn.workspace().stack.given().map_or(0, |given| given.serial);
            edit(turn, |stack, function| {
                stack.load(serial, Scenario::clone(scenario), None, function)
            });
        }
    }
    Ok(())
}

/// `change` is also given the function whose example is on show.
pub(super) fn edit(turn: &mut Turn, change: impl FnOnce(&mut StackVersion, Option<FunctionId>)) {
    let workspace = turn.workspace_mut();
    let (spot, function) = (workspace.spot(), workspace.stack.function());
    workspace.stack.change(spot, |stack| change(stack, function));
    workspace.turn_to_stack();
}

/// Shows the new stack's first frame, once it has one.
pub fn follow(turn: &mut Turn) {
    let workspace = turn.workspace_mut();
    workspace.follow = workspace.stack.given().map(|_| Follow::Quietly);
}

pub fn use_example(turn: &mut Turn) {
    edit(turn, |stack, _| stack.given = None);
    follow(turn);
}

/// The stack of a file that the user has opened.
pub fn load(turn: &mut Turn, scenario: Scenario, file: Option<FileId>) {
    let serial = turn.page.next_serial();
    edit(turn, |stack, function| stack.load(serial, scenario, file, function));
    follow(turn);
}

/// The stack that comes with a link or a lesson. The user was at `before`.
pub fn arrive(turn: &mut Turn, before: Option<Spot>, scenario: Scenario, file: Option<FileId>) {
    let serial = turn.page.next_serial();
    let workspace = turn.workspace_mut();
    let function = workspace.stack.function();

    // Undo must show what the link changed, which for an example is in the link's own function.
    let is_example =
        matches!(scenario.source, StackSource::Example { .. }) && scenario.run.is_none();
    let spot =
        if is_example && workspace.stack.given().is_none() { workspace.spot() } else { before };
    workspace.stack.arrive(spot, |stack| stack.load(serial, scenario, file, function));
    workspace.turn_to_stack();
}

pub fn open_raw_image(turn: &mut Turn, file: FileId, name: &str) -> Ready {
    let (serial, source) =
        (turn.page.next_serial(), StackSource::Raw { file: name.into(), base: 0 });
    edit(turn, |stack, _| stack.give(serial, source, Some(file)));
    follow(turn);
    Ok(())
}

fn paste(turn: &mut Turn, text: &str, is_amended: bool) {
    let serial = turn.page.next_serial();
    let workspace = turn.workspace_mut();
    workspace.picks.is_pasting = true;
    let has_text = workspace.stack.given().is_some_and(|given| given.text().is_some());

    match text {
        "" if has_text => edit(turn, |stack, _| stack.given = None),
        "" => return,
        _ if is_amended && has_text => workspace.stack.retype(workspace.spot(), text.to_owned()),
        _ => edit(turn, |stack, _| stack.give(serial, StackSource::Text(text.to_owned()), None)),
    }
    follow(turn);
}

/// What the engine makes of the source as it now stands.
fn source(turn: &mut Turn) -> Ready<SourceView> {
    let workspace = turn.workspace();
    let query =
        ShowStack { setting: workspace.stack_setting(), focus: workspace.picks.focus.clone() };
    Ok(turn.ask(query)?.map(|view| view.source.clone()).unwrap_or_default())
}

pub(super) fn callers(turn: &mut Turn) -> Ready<Vec<Address>> {
    Ok(source(turn)?.callers.iter().map(|&(address, _)| address).collect())
}

fn set_callers(turn: &mut Turn, callers: Vec<Address>) {
    edit(turn, |stack, function| {
        if let Some(function) = function.filter(|_| stack.given.is_none()) {
            stack.example_mut(function).callers = callers;
        }
    });
}

fn select_thread(turn: &mut Turn, thread: u32) -> Ready {
    if let Some(current) = source(turn)?.thread.filter(|&current| current != thread) {
        edit(turn, |stack, _| {
            stack.given_mut().into_iter().for_each(|given| given.switch_thread(current, thread));
        });
        follow(turn);
    }
    Ok(())
}

fn select_sample(turn: &mut Turn, id: FileId, number: u32, frame: usize) {
    let catalog = turn.workspace().catalog.clone();
    let Some(item) = catalog.files.iter().find(|item| item.id == id) else { return };
    let (serial, source) =
        (turn.page.next_serial(), StackSource::Sample { file: item.name.clone(), number });
    edit(turn, |stack, _| stack.give(serial, source, Some(id)));
    turn.workspace_mut().picks.apply(Pick::Frame(frame));
    follow(turn);
}

fn enter(turn: &mut Turn, entry: &Entry) -> Ready {
    turn.workspace_mut().refused.retain(|(old, _)| old.field != entry.field);
    let value = match value_of(turn, entry)? {
        Ok(value) => value,
        Err(problem) => {
            turn.workspace_mut().refused.push((entry.clone(), problem));
            return Ok(());
        }
    };

    turn.workspace_mut().walk.awaited.push(entry.clone());
    match entry.field {
        Field::At(Home::Pc) if turn.workspace().stack.given().is_none() => {
            return places::go(turn, &Move::To(Address(value)));
        }
        Field::At(home) if turn.workspace().stack.run().is_some() => {
            runs::add(turn, Event::Edit(home, value));
            if home == Home::Pc {
                follow(turn);
            }
        }
        Field::At(home) => edit(turn, |stack, function| {
            let Some(edits) = stack.edits_mut(function) else { return };
            match home {
                Home::Pc => edits.pc = Some(value),
                Home::Register(register) => _ = edits.registers.insert(register, value),
                Home::Word(address) => _ = edits.words.insert(address, value),
            }
        }),
        Field::LoadAddress(ref module) => edit(turn, |stack, _| {
            stack.given_mut().map(|given| given.load_addresses.insert(module.clone(), value));
        }),
        Field::RawBase => edit(turn, |stack, _| {
            let source = stack.given_mut().map(|given| Rc::make_mut(&mut given.source));
            if let Some(StackSource::Raw { base, .. }) = source {
                *base = value;
            }
        }),
        Field::Caller(index) => {
            let mut callers = callers(turn)?;
            let count = callers.len();
            callers.splice(count.min(index)..count.min(index + 1), [Address(value)]);
            set_callers(turn, callers);
        }
    }
    Ok(())
}

/// The number that was typed, or the address that a name such as `main+0x12` stands for.
fn value_of(turn: &mut Turn, entry: &Entry) -> Ready<Result<u64, Problem>> {
    if let Some(number) = entry.number() {
        return Ok(number);
    }

    let callee = match entry.field {
        Field::Caller(0) => turn.workspace().pc().map(|pc| pc.0),
        Field::Caller(index) => callers(turn)?.get(index - 1).map(|inner| inner.0.wrapping_sub(1)),
        _ => None,
    };
    let (setting, text) = (turn.workspace().stack_setting(), entry.text.trim().to_owned());
    Ok(turn.ask(FindAddress { setting, text, callee })?.map(|address| *address))
}

/// Undoes or redoes a change, and shows the stack that it was made to.
fn step(turn: &mut Turn, direction: Direction) -> Ready {
    let workspace = turn.workspace_mut();
    let count = workspace.stack_count;
    let spot = workspace.stack.step(direction).filter(|spot| workspace.is_open(spot.program));
    workspace.turn_to_stack();
    workspace.refused.clear();
    workspace.walk.awaited.clear();

    if workspace.stack.given().is_some() {
        if workspace.stack_count != count || workspace.stack.run().is_some() {
            follow(turn);
        }
        return Ok(());
    }

    let is_on_show = |spot: &Spot| {
        let place = workspace.subject().zip(spot.selection);
        workspace.program_id() == Some(spot.program)
            && place.is_some_and(|(subject, selection)| subject.contains(selection.pc))
    };
    match spot.filter(|spot| !is_on_show(spot)) {
        Some(spot) => places::jump_to(turn, spot, Jump::Single),
        None => Ok(()),
    }
}

fn demonstrate(turn: &mut Turn, query: &Demonstrate) -> Ready {
    let demonstration = match turn.ask(query.clone())? {
        Ok(demonstration) => demonstration,
        Err(problem) => {
            turn.page.notify(problem);
            return Ok(());
        }
    };

    load(turn, demonstration.scenario.clone(), None);
    let workspace = turn.workspace_mut();
    workspace.demonstration = workspace.stack.given().map(|given| (given.serial, demonstration));
    places::go(turn, &Move::To(query.pc))
}
