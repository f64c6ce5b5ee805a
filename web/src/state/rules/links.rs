//! Going to where a link leads.

use unwind_protocol::explore::{LinkItem, Selection};
use unwind_protocol::message::{Problem, ProgramId};
use unwind_protocol::playground::Design;
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::share::LinkView;
use unwind_protocol::{TargetName, example};

use super::keep::{self, Recovered};
use super::{catalog, lessons, places, stacks, writing};
use crate::state::answers::Ready;
use crate::state::bench::Arrival;
use crate::state::drafts::Draft;
use crate::state::errand::{Errand, Purpose};
use crate::state::mode::{Editor, Mode, Panes};
use crate::state::spot::Spot;
use crate::state::turn::Turn;
use crate::state::workspace::Follow;

const UNREADABLE_DESIGN: &str = "The link's frame cannot be read. It may be from a later version.";

/// A link into the bundled example leads to the whole of it.
pub fn prefer_example(turn: &mut Turn, link: &mut LinkItem) -> Ready {
    let is_example_named = link.view.program.as_deref() == Some(example::NAME);
    if let Some(excerpt) = link.shown.filter(|shown| shown.file == link.file && is_example_named) {
        link.shown = catalog::whole_file(turn, excerpt, &[example::FILE.into()])?.or(link.shown);
    }
    Ok(())
}

/// Rows that stayed on show could be taken for the link's.
pub fn refuse(turn: &mut Turn, program: Option<ProgramId>, purpose: Purpose) -> Ready {
    turn.page.mode = Mode::Explore;
    turn.page.address.is_refused = purpose.is_address();
    salvage(turn, purpose);
    places::show(turn, program.map(|program| Spot { program, selection: None }))
}

/// Pasted text outlasts a reload even if its link cannot be opened.
pub fn salvage(turn: &mut Turn, purpose: Purpose) {
    let is_missing = purpose == Purpose::Reload && turn.workspace().stack.given().is_none();
    if let Some(pasted) = keep::pasted_stack(&turn.page, Mode::Explore).filter(|_| is_missing) {
        stacks::arrive(turn, None, pasted, None);
    }
}

pub fn follow(turn: &mut Turn, link: &LinkItem, purpose: Purpose) -> Ready {
    let LinkView { route, scenario, .. } = &link.view;
    let mode = Mode::of_route(route);
    if !turn.page.address.is_overtaken {
        turn.page.mode = mode;
    }
    turn.page.layout.compare = route.compare;
    turn.page.embed |= route.embed;
    let panes = link.view.parts.get(Panes::PART).filter(|_| turn.page.embed);
    turn.page.panes = panes.and_then(|key| Panes::from_key(key)).unwrap_or_default();

    let recovered = match purpose {
        Purpose::Reload => keep::recover(&turn.page, mode, scenario.as_ref()),
        _ => Recovered::default(),
    };
    match mode.desk().editor() {
        Some(editor) => arrive_in_editor(turn, editor, &link.view, recovered)?,
        None if mode == Mode::Lessons => lessons::arrive(turn, &link.view),
        None => arrive_in_files(turn, link, recovered)?,
    }

    let files = turn.workspace();
    if files.program.is_none() && files.catalog.files.is_empty() && files.stack.given().is_none() {
        turn.add_errand(Errand::OpenExample);
    }
    Ok(())
}

fn arrive_in_files(turn: &mut Turn, link: &LinkItem, recovered: Recovered) -> Ready {
    let before = turn.workspace().spot();
    if let Some(program) = link.shown {
        // The entries of a whole file are numbered otherwise than the link's.
        let is_own = program.file == link.file;
        let selection = link.view.selection;
        let selection = selection.map(|it| Selection { entry: it.entry.filter(|_| is_own), ..it });
        places::show(turn, Some(Spot { program, selection }))?;
        turn.workspace_mut().functions.moves += 1;
    }

    let linked = link.view.scenario.as_ref();
    let scenario = recovered.scenario.or(linked.cloned());
    let is_given = |it: &Scenario| !matches!(it.source, StackSource::Example { .. });
    if link.shown.is_some() || scenario.as_ref().is_some_and(is_given) {
        let scenario = scenario.unwrap_or_default();
        let is_ahead_of_link =
            is_given(&scenario) && linked.is_none_or(|it| it.source != scenario.source);
        let has_run_on = scenario.run != linked.and_then(|it| it.run.clone());
        let file = Some(link.file).filter(|&file| turn.workspace().is_excerpt(file.into()));
        stacks::arrive(turn, before, scenario, file);

        // A link's selection stands, wherever its stack is.
        let has_no_place = is_ahead_of_link && link.view.selection.is_none();
        turn.workspace_mut().follow = (has_no_place || has_run_on).then_some(Follow::Quietly);
    }
    Ok(())
}

fn arrive_in_editor(
    turn: &mut Turn,
    editor: Editor,
    view: &LinkView,
    recovered: Recovered,
) -> Ready {
    writing::load_drafts(turn, editor)?;
    let texts = view.texts.iter().chain(recovered.texts.iter().map(|(name, text)| (name, text)));
    let text = |name: &str| texts.clone().rfind(|(key, _)| *key == name).map(|(_, text)| text);

    let linked = match editor {
        Editor::Playground | Editor::Exercise => {
            let target = text("target").and_then(|key| TargetName::from_key(key));
            // A text area has only line feeds.
            let source = text("source").map(|source| source.replace("\r\n", "\n"));
            target.zip(source).map(|(target, source)| Draft::given(target, &source))
        }
        Editor::Designer => {
            let design = text("design").map(|text| Design::parse(text));
            if design == Some(None) {
                turn.page.notify(Problem::error(UNREADABLE_DESIGN));
            }
            design.flatten().map(|design| Draft::given(design.target, &design.to_string()))
        }
    };

    let drafts = &mut turn.page.bench_mut(editor).drafts;
    let own = recovered.draft.and_then(|key| drafts.stored_as(&key));
    if let Some(draft) = own.or_else(|| linked.map(|linked| drafts.add(linked))) {
        drafts.show_over_own(draft);
        let scenario = recovered.scenario.or(view.scenario.clone());
        let arrival = Arrival { draft, selection: view.selection, scenario };
        turn.page.bench_mut(editor).expect(arrival);
    }
    Ok(())
}
