//! Loading the page, and going Back and Forward.

use std::rc::Rc;

use unwind_protocol::example;
use unwind_protocol::explore::Find;

use super::{authoring, keep, places, requests, stacks};
use crate::state::address::{Visit, looks_like_link};
use crate::state::answers::Ready;
use crate::state::bench::Arrival;
use crate::state::effect::{Effect, NamedFile};
use crate::state::errand::{Errand, Purpose};
use crate::state::intent::Start;
use crate::state::keys::{self, TabRecord};
use crate::state::mode::{Desk, Editor, Mode};
use crate::state::spot::Spot;
use crate::state::turn::Turn;

const EXAMPLE: &[u8] = include_bytes!("../../../example/reader.elf");

pub fn start(turn: &mut Turn, start: Start) {
    let page = &mut turn.page;
    page.layout.att_syntax = start.kept.get(keys::SYNTAX).is_some_and(|syntax| syntax == "att");
    page.layout.hides_source =
        start.kept.get(keys::SOURCE).is_some_and(|source| source == "hidden");
    (page.embed, page.address.step) = (start.is_embedded, start.step);
    let has_errand = start.awaits_file || start.step.is_none() && looks_like_link(&start.fragment);
    page.is_welcoming = !has_errand && !start.kept.contains_key(keys::WELCOME);
    (page.storage.tab, page.storage.at_start) = (start.tab, Rc::new(start.kept));
    authoring::recover_form(page);

    let example = turn.add_file(NamedFile::new(example::NAME, EXAMPLE));
    debug_assert_eq!(example, example::FILE);

    if start.step.is_some() {
        reload(turn, start.fragment);
    } else if looks_like_link(&start.fragment) {
        requests::open_link(turn, &start.fragment, Purpose::Address);
    } else if !start.awaits_file {
        turn.add_errand(Errand::OpenExample);
    }
}

fn reload(turn: &mut Turn, mut fragment: String) {
    let page = &turn.page;
    let was_on_show = |mode| keep::kept_at_step(page, TabRecord::Edits, mode).is_some();

    // A step has the address of the one before until its own is ready.
    if let Some(editor) = Editor::ALL.into_iter().find(|editor| was_on_show(editor.mode())) {
        let view = format!("&view={}", editor.mode().key());
        if !fragment.contains(&view) {
            fragment = format!("v=1{view}");
        }
    }
    let whole = |mode| keep::kept_at_step(page, TabRecord::Link, mode);
    if let Some(whole) = Mode::ALL.into_iter().find_map(whole) {
        fragment = whole.to_owned();
    }
    if !looks_like_link(&fragment) {
        fragment = "#v=1".to_owned();
    }

    // A stack that was pasted in the explorer outlasts a reload in another view.
    let pasted = keep::pasted_stack(page, Mode::Explore).filter(|_| !was_on_show(Mode::Explore));
    if let Some(pasted) = pasted {
        stacks::arrive(turn, None, pasted, None);
    }
    turn.effects.push(Effect::KeepInTab {
        key: keys::UNSAVED.into(),
        text: "".into(),
        is_typed: false,
    });
    requests::open_link(turn, &format!("#{}", fragment.trim_start_matches('#')), Purpose::Reload);
}

pub fn travel(turn: &mut Turn, step: Option<u64>, fragment: &str) {
    // An earlier Back that has not arrived yet is overtaken.
    turn.desk = Desk::Files;
    turn.workspace_mut().errands.cancel(Errand::is_travel);

    let address = &mut turn.page.address;
    (address.step, address.wanted, address.due_at) = (step, None, None);
    (address.jump, address.is_refused, address.holds_stack) = (None, false, None);

    let visit = step.and_then(|step| address.visits.get(&step)).cloned();
    let is_at_hand = |visit: &Visit| {
        let is_open = visit.spot.is_none_or(|spot| turn.workspace().is_open(spot.program));
        // A teacher's exercise and its answer are wholly in their link.
        !visit.is_assignment && (visit.mode.desk() != Desk::Files || is_open)
    };
    match visit.filter(is_at_hand) {
        Some(visit) => return_to(turn, visit),
        None if looks_like_link(fragment) => requests::open_link(turn, fragment, Purpose::Address),
        // The user has emptied the address, and it is written again.
        None => {}
    }
}

fn return_to(turn: &mut Turn, visit: Visit) {
    let page = &mut turn.page;
    (page.mode, page.layout.compare) = (visit.mode, visit.compare);

    match (visit.mode.desk().editor(), visit.draft) {
        (Some(editor), Some(draft)) => {
            let selection = visit.spot.and_then(|spot| spot.selection);
            let bench = page.bench_mut(editor);
            bench.drafts.show(draft);
            bench.expect(Arrival { draft, selection, scenario: None });
        }
        (Some(_), None) => {}
        _ if visit.mode != Mode::Lessons => turn.add_errand(Errand::Revisit(visit)),
        _ if visit.lesson != page.course.slug || page.course.assignment.is_some() => {
            page.course.go_to(visit.lesson)
        }
        _ => {}
    }
}

/// Shows the place and the stack of an earlier visit. The stack that it replaces is a step to undo.
pub fn revisit(turn: &mut Turn, visit: &Visit) -> Ready {
    let workspace = turn.workspace_mut();
    let serials = [workspace.stack.given(), visit.given.as_ref()].map(|it| it.map(|it| it.serial));
    if serials[0] != serials[1] {
        workspace.stack.change(workspace.spot(), |stack| stack.given.clone_from(&visit.given));
    }

    workspace.follow = None;
    workspace.problems.clear();
    workspace.functions.moves += 1;
    let spot = visit.spot.filter(|spot| workspace.is_open(spot.program));
    places::switch(turn, spot)?;

    match spot.filter(|spot| spot.selection.is_none()).zip(visit.function.as_ref()) {
        Some((overview, name)) => show_rebuilt(turn, overview, name),
        None => Ok(()),
    }
}

/// Addresses mean nothing in another build, but the function may be there still.
fn show_rebuilt(turn: &mut Turn, overview: Spot, name: &str) -> Ready {
    let found = turn.ask(Find { program: overview.program, text: name.to_owned() })?.ok();
    places::show(turn, Some(Spot { selection: found.map(|pc| (*pc).into()), ..overview }))?;

    let is_same = turn.workspace().function().is_some_and(|function| function.name == name);
    if is_same { Ok(()) } else { places::show(turn, Some(overview)) }
}
