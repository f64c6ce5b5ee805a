//! What happens at once when the user asks for something that takes an errand.

use unwind_protocol::message::FileId;
use unwind_protocol::run::Goal;

use super::{attempts, folders};
use crate::state::address::{Jump, looks_like_link};
use crate::state::effect::{Effect, NamedFile};
use crate::state::errand::{Errand, Purpose};
use crate::state::intent::{Move, RunChange, StackChange};
use crate::state::mode::{Desk, Mode};
use crate::state::turn::Turn;

/// What a link is called among the open files.
const LINK_FILE: &str = "the link";
const PASTED_FILE: &str = "the pasted text";

pub fn set_mode(turn: &mut Turn, mode: Mode) {
    // The user has gone elsewhere, so a function that is still being turned into source must not
    // bring them to the playground later.
    let errands = &mut turn.page.workspace_mut(Desk::Playground).errands;
    errands.cancel(|errand| matches!(errand, Errand::Transcribe(_)));

    (turn.page.mode, turn.desk) = (mode, mode.desk());
    turn.page.address.is_overtaken = true;
    turn.jump(Jump::Single);
}

pub fn retry(turn: &mut Turn) {
    turn.answers.retry(&mut turn.effects);
    turn.effects.push(Effect::RestartAssembler);
    if let Some(editor) = turn.editor() {
        turn.page.bench_mut(editor).trouble = None;
    }
}

pub fn open(turn: &mut Turn, files: Vec<NamedFile>, purpose: Purpose) {
    if files.is_empty() {
        return;
    }
    if purpose == Purpose::Chosen
        && !matches!(turn.page.mode, Mode::Explore | Mode::Check | Mode::Diff)
    {
        set_mode(turn, Mode::Explore);
    }
    turn.page.address.is_overtaken = false;

    if !matches!(purpose, Purpose::ForStack | Purpose::Pasted) {
        turn.desk = Desk::Files;
        // Not when the file is ready: by then the user may have typed a search for it.
        turn.workspace_mut().functions.search.clear();
    }
    if !purpose.is_address() {
        turn.page.notices.clear();
    }
    turn.workspace_mut().problems.clear();

    let (in_folders, files): (_, Vec<_>) = files.into_iter().partition(|it| it.name.contains('/'));
    folders::add(turn, in_folders);
    if purpose == Purpose::Chosen || purpose == Purpose::ForStack {
        turn.answers.forget_sources(&mut turn.effects);
    }
    let purpose = if files.is_empty() { Purpose::Folder } else { purpose };

    let add = |file: NamedFile| -> (FileId, String) { (turn.add_file(file.clone()), file.name) };
    let files = files.into_iter().map(add).collect();
    turn.add_errand(Errand::Open(files, purpose));
}

pub fn open_served(turn: &mut Turn, files: Vec<NamedFile>, place: Option<String>) {
    open(turn, files, Purpose::Served);
    if let Some(place) = place {
        turn.add_errand(Errand::Go(Move::Find(place)));
    }
}

/// A link is opened like any file, so that it keeps its turn among them. Its host is not contacted.
pub fn open_link(turn: &mut Turn, text: &str, purpose: Purpose) {
    open(turn, vec![NamedFile::new(LINK_FILE, text.as_bytes())], purpose);
}

pub fn paste(turn: &mut Turn, text: &str) {
    if looks_like_link(text) {
        open_link(turn, text, Purpose::Link);
    } else if !text.trim().is_empty() {
        open(turn, vec![NamedFile::new(PASTED_FILE, text.as_bytes())], Purpose::Pasted);
    }
}

pub fn go(turn: &mut Turn, to: Move) {
    match to {
        Move::Find(text) if looks_like_link(&text) => open_link(turn, &text, Purpose::Link),
        to => {
            // A click on an instruction is an answer, as a key that passes over it is not.
            let is_answer = matches!(to, Move::To(_)) && attempts::asks_for_place(turn);
            turn.page.course.attempt.is_offering |= is_answer;
            turn.add_errand(Errand::Go(to));
        }
    }
}

pub fn change_stack(turn: &mut Turn, change: StackChange) {
    // Whatever else the user does to the stack, a long run stops for it.
    turn.workspace_mut().errands.cancel(Errand::is_long_run);
    match change {
        StackChange::Paste(text) if looks_like_link(&text) => open_link(turn, &text, Purpose::Link),
        StackChange::Paste(_) if !turn.workspace().folders.is_empty() => {
            turn.add_errand(Errand::Stack(change));
            turn.add_errand(Errand::Open(Vec::new(), Purpose::Folder));
        }
        change => turn.add_errand(Errand::Stack(change)),
    }
}

pub fn run_example(turn: &mut Turn) {
    let place = turn.workspace().pc().map(|pc| RunChange::Go(Goal::Place(pc)));
    turn.add_errand(Errand::Go(Move::Find("main".to_owned())));
    for change in [RunChange::Call].into_iter().chain(place) {
        turn.add_errand(Errand::Stack(StackChange::Run(change)));
    }
}
