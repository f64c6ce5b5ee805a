//! Stores what the user types as they type it, and recovers it after a reload.
//!
//! The address bar lags behind, and cannot hold everything. So each tab also keeps what is on show.

use std::rc::Rc;

use unwind_protocol::explore::Layout;
use unwind_protocol::hex_bytes;
use unwind_protocol::message::VERSION;
use unwind_protocol::scenario::{Scenario, StackSource};

use crate::state::effect::Effect;
use crate::state::keys::{self, TabRecord};
use crate::state::mode::{Desk, Editor, Mode};
use crate::state::page::PageState;
use crate::state::turn::Turn;

pub fn set_layout(turn: &mut Turn, layout: Layout) {
    turn.page.layout = layout;
    turn.remember(keys::SYNTAX, if layout.att_syntax { "att" } else { "intel" });
    turn.remember(keys::SOURCE, if layout.hides_source { "hidden" } else { "shown" });
}

pub fn store_changes(turn: &mut Turn) {
    Editor::ALL.into_iter().for_each(|editor| store_drafts(turn, editor));

    let desk = turn.page.mode.desk();
    if let Some(draft) = desk.editor().and_then(|editor| turn.page.bench(editor).drafts.shown()) {
        let key = draft.stored.as_ref().map(|(key, _)| key.clone()).unwrap_or_default();
        in_tab(turn, TabRecord::Draft, &key);
    }
    if desk != Desk::Lessons && !turn.page.is_arriving() {
        keep_stack(turn);
    }
}

fn store_drafts(turn: &mut Turn, editor: Editor) {
    for id in turn.page.bench(editor).drafts.unstored() {
        let (tab, serial) = (turn.page.storage.tab, turn.page.next_serial());
        let draft = turn.page.bench_mut(editor).drafts.get_mut(id);
        let key = keys::draft(editor, draft.target, draft.changed_at, tab, serial);

        let new = draft.is_own().then(|| (key, draft.text.clone()));
        let old = std::mem::replace(&mut draft.stored, new.clone()).map(|(key, _)| key);
        turn.effects.push(Effect::StoreDraft { new, old });
    }
}

/// Writes a record of the view on show, if it has changed.
pub fn in_tab(turn: &mut Turn, record: TabRecord, text: &str) {
    let key = record.key(turn.page.mode);
    if turn.page.storage.written.get(&key).is_none_or(|written| **written != *text) {
        let text = Rc::<str>::from(text);
        turn.page.storage.written.insert(key.clone(), text.clone());
        turn.effects.push(Effect::KeepInTab { key, text, is_typed: record == TabRecord::Pasted });
    }
}

fn keep_stack(turn: &mut Turn) {
    let Some(step) = turn.page.address.step else { return };
    let (desk, workspace) = (turn.page.mode.desk(), turn.page.workspace());
    let (scenario, given) = (workspace.stack.scenario().clone(), workspace.stack.given().cloned());
    let pasted = given.as_ref().and_then(|given| given.text());

    // The source itself is in the link, or in a record of its own. Edits are of use only with it.
    let is_in_link = turn.page.address.holds_stack == Some((desk, workspace.stack_count));
    let edits = (is_in_link || pasted.is_some()).then(|| Scenario {
        source: if given.is_some() {
            StackSource::Text(String::new())
        } else {
            scenario.source.clone()
        },
        edits: scenario.edits.clone(),
        load_addresses: scenario.load_addresses.clone(),
        method: scenario.method,
        watches: scenario.watches.clone(),
        run: scenario.run.clone(),
        throw: scenario.throw.clone(),
    });
    let edits = hex_bytes(&postcard::to_allocvec(&edits).unwrap_or_default());
    in_tab(turn, TabRecord::Edits, &format!("{step} {VERSION} {edits}"));

    let source = Some((desk, given.as_ref().map(|given| given.source.clone())));
    if turn.page.storage.pasted != source {
        turn.page.storage.pasted = source;
        in_tab(turn, TabRecord::Pasted, pasted.unwrap_or_default());
    }
}

/// What was on show just before a reload, where that is newer than its link.
#[derive(Default)]
pub struct Recovered {
    /// The key of the user's draft.
    pub draft: Option<String>,
    pub scenario: Option<Scenario>,
    /// What an earlier release kept, by the names that texts have in a link.
    pub texts: Vec<(String, String)>,
}

pub fn kept(page: &PageState, record: TabRecord, mode: Mode) -> Option<&str> {
    page.storage.at_start.get(&record.key(mode)).map(String::as_str).filter(|it| !it.is_empty())
}

/// A record, if it was made at the step of the history that has been reloaded.
pub fn kept_at_step(page: &PageState, record: TabRecord, mode: Mode) -> Option<&str> {
    let (step, rest) = kept(page, record, mode)?.split_once(' ')?;
    (step.parse().ok() == page.address.step).then_some(rest)
}

pub fn recover(page: &PageState, mode: Mode, linked: Option<&Scenario>) -> Recovered {
    if kept_at_step(page, TabRecord::Edits, mode).is_none() {
        let unsaved = page.storage.at_start.get(keys::UNSAVED);
        let parts: Vec<&str> = unsaved.iter().flat_map(|it| it.split('\0')).collect();
        let texts = parts.chunks_exact(2).map(|pair| (pair[0].to_owned(), pair[1].to_owned()));
        return Recovered { texts: texts.collect(), ..Recovered::default() };
    }

    let scenario = match pasted_stack(page, mode) {
        Some(mut pasted) => {
            // The symbols that placed the modules may not be in the link, so it says where they lay.
            let placed = linked.filter(|linked| linked.source == pasted.source);
            for (module, &address) in placed.iter().flat_map(|linked| &linked.load_addresses) {
                pasted.load_addresses.entry(module.clone()).or_insert(address);
            }
            Some(pasted)
        }
        None => {
            kept_edits(page, mode).zip(linked).map(|(kept, linked)| with_source_of(linked, kept))
        }
    };
    let draft = kept(page, TabRecord::Draft, mode).map(str::to_owned);
    Recovered { draft, scenario, ..Recovered::default() }
}

fn with_source_of(linked: &Scenario, kept: Scenario) -> Scenario {
    match (&kept.source, &linked.source) {
        (StackSource::Example { callers }, StackSource::Example { .. }) if !callers.is_empty() => {
            kept
        }
        _ => Scenario { source: linked.source.clone(), ..kept },
    }
}

/// The text that was in a view's paste box, with its edits.
pub fn pasted_stack(page: &PageState, mode: Mode) -> Option<Scenario> {
    let source = StackSource::Text(kept(page, TabRecord::Pasted, mode)?.to_owned());
    Some(Scenario { source, ..kept_edits(page, mode).unwrap_or_default() })
}

/// Their encoding may differ between builds, and the link has all but the very latest.
fn kept_edits(page: &PageState, mode: Mode) -> Option<Scenario> {
    let (_, rest) = kept(page, TabRecord::Edits, mode)?.split_once(' ')?;
    let digits = rest.strip_prefix(VERSION)?.strip_prefix(' ')?;

    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    let bytes: Vec<u8> = (0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?;
    postcard::from_bytes(&bytes).ok()?
}
