//! Keeps a permalink of what is on screen in the address bar.

use std::rc::Rc;

use unwind_protocol::message::Problem;
use unwind_protocol::share::{Extent, MadeLink};

use super::keep;
use crate::state::address::{Jump, Linked, Visit};
use crate::state::answers::Ready;
use crate::state::effect::{Effect, Pace};
use crate::state::keys::TabRecord;
use crate::state::mode::Desk;
use crate::state::page::PageState;
use crate::state::turn::Turn;

/// Browsers ignore or refuse a flood of history changes, so a run of them is written once it pauses.
const PAUSE_MS: u64 = 120;
/// Changing the address holds up the browser, so a move is drawn first.
const DRAWING_MS: u64 = 50;
/// Keys in a list that come closer together than this make one step of the history.
const BROWSING_MS: u64 = 500;
/// Browsers keep about fifty steps.
const MAX_VISITS: usize = 200;
/// Firefox loads no address of over 1 MiB.
const LONGEST_FRAGMENT: usize = 1_000_000;

const SHORTENED: &str = "What you pasted is too large for the address bar, whose link leaves it out. \
    This tab keeps it over a reload.";

/// Notes what is on show, and adds a step to the history if that was a jump.
pub fn track(turn: &mut Turn) {
    let page = &turn.page;
    let has_something = page.workspace().program.is_some()
        || page.workspace().has_stack()
        || page.mode.desk() != Desk::Files
        || page.address.wanted.is_some();
    if !has_something || page.is_arriving() || page.address.is_refused {
        return;
    }

    let (linked, visit, now) = (page.linked(), visit(page), turn.now);
    let (is_embedded, tab) = (page.embed, page.storage.tab);
    let address = &mut turn.page.address;
    let jump = address.jump.take();
    if address.wanted.as_deref() == Some(&linked) {
        return;
    }

    let is_browsing = jump == Some(Jump::Browsing);
    let browses_on = is_browsing && address.browsed_at.is_some_and(|then| now < then + BROWSING_MS);
    address.browsed_at = is_browsing.then_some(now);
    let is_jump = jump.is_some() && !browses_on;

    let is_new = is_jump && address.wanted.is_some() && !is_embedded;
    let step = address.step.filter(|_| !is_new).unwrap_or_else(|| {
        let newest = address.visits.keys().copied().max().unwrap_or(0);
        // Frames in one tab share its records, and may start in the same millisecond.
        let step = (now * 1000 + u64::from(tab % 1000)).max(newest + 1);
        turn.effects.push(Effect::MarkStep { step, is_new });
        step
    });
    address.step = Some(step);

    let visits = Rc::make_mut(&mut address.visits);
    visits.insert(step, visit);
    if visits.len() > MAX_VISITS {
        let oldest = visits.keys().copied().min().unwrap_or(0);
        visits.remove(&oldest);
    }

    let is_in_a_run = now < address.wanted_at + 2 * PAUSE_MS;
    let delay = match (is_jump, is_in_a_run) {
        (true, _) => 0,
        (false, true) => PAUSE_MS,
        (false, false) => DRAWING_MS,
    };
    (address.wanted, address.wanted_at) = (Some(Rc::new(linked)), now);
    address.due_at = Some(now + delay);
}

fn visit(page: &PageState) -> Visit {
    let (workspace, editor) = (page.workspace(), page.mode.desk().editor());
    Visit {
        mode: page.mode,
        lesson: page.course.slug.clone(),
        is_assignment: page.mode.desk() == Desk::Lessons && page.course.assignment.is_some(),
        compare: page.layout.compare,
        draft: editor.and_then(|editor| page.bench(editor).drafts.shown_id()),
        spot: workspace.spot(),
        function: workspace.function().map(|function| function.name.clone()),
        given: workspace.stack.given().cloned(),
    }
}

/// Has the engine make the link that is due, and writes it.
pub fn publish(turn: &mut Turn) {
    let address = &turn.page.address;
    let (Some(linked), Some(step), Some(due_at)) =
        (address.wanted.clone(), address.step, address.due_at)
    else {
        return;
    };
    if turn.page.is_arriving() {
        return;
    }
    if turn.now < due_at {
        return turn.effects.push(Effect::WakeIn((due_at - turn.now) as u32));
    }

    let Ok(attempts) = make_links(turn, &linked) else { return };
    turn.page.address.due_at = None;
    let Some(Some(fitting)) = attempts.last().cloned() else { return };
    turn.effects.push(Effect::WriteAddress { step, fragment: fitting.fragment.clone() });
    turn.page.address.holds_stack =
        Some((turn.page.mode.desk(), turn.page.workspace().stack_count));

    let is_shortened = attempts.len() > 1;
    let whole = attempts[0].as_ref().filter(|_| is_shortened);
    let record = whole.map(|whole| format!("{step} {}", whole.fragment)).unwrap_or_default();
    keep::in_tab(turn, TabRecord::Link, &record);

    if std::mem::replace(&mut turn.page.address.is_shortened, is_shortened) != is_shortened {
        turn.page.notices.retain(|notice| notice.message != SHORTENED);
        turn.page.revision += 1;
        if is_shortened {
            turn.page.notify(Problem::warning(SHORTENED));
        }
    }
}

/// Ever smaller links, up to the first that fits: the last row's link must not be left standing.
fn make_links(turn: &mut Turn, linked: &Linked) -> Ready<Vec<Option<Rc<MadeLink>>>> {
    let bare = Linked { route: linked.route.clone(), ..Linked::default() };
    let no_stack = Extent { stack: false, ..Extent::ADDRESS_BAR };

    let mut attempts = Vec::new();
    for (linked, extent) in [(linked, Extent::ADDRESS_BAR), (linked, no_stack), (&bare, no_stack)] {
        let made = turn.answers.engine(Pace::Later, linked.request(extent))?.ok();
        let fits = made.as_ref().is_some_and(|made| made.fragment.len() <= LONGEST_FRAGMENT);
        attempts.push(made);
        if fits {
            break;
        }
    }
    Ok(attempts)
}
