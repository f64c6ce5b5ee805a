//! The one function that changes the page's state.

use unwind_protocol::example;

use super::address::Jump;
use super::answers::{Answers, Ready};
use super::effect::Effect;
use super::errand::{Errand, Purpose};
use super::intent::Intent;
use super::keys;
use super::mode::{Desk, Mode};
use super::page::PageState;
use super::rules::{
    address, attempts, authoring, build, files, keep, lessons, places, requests, stacks, start,
    views, writing,
};
use super::spot::Spot;
use super::turn::Turn;

#[derive(Default)]
pub struct Model {
    pub page: PageState,
    pub answers: Answers,
}

/// `now` is in milliseconds since 1970.
pub fn update(Model { page, answers }: Model, intent: Intent, now: u64) -> (Model, Vec<Effect>) {
    let mut turn = Turn { desk: page.mode.desk(), page, answers, effects: Vec::new(), now };
    let may_show = take(&mut turn, intent);
    turn.page.revision += u64::from(may_show);

    // What is on show can call for an errand, such as opening a program that has been assembled.
    loop {
        Desk::ALL.into_iter().for_each(|desk| run_errands(&mut turn, desk));
        turn.desk = turn.page.mode.desk();
        let added = turn.workspace().errands.added();
        fill_in(&mut turn);
        if turn.workspace().errands.added() == added {
            break;
        }
    }

    if turn.desk == Desk::Lessons {
        attempts::track(&mut turn);
    }
    address::track(&mut turn);
    address::publish(&mut turn);
    keep::store_changes(&mut turn);
    turn.answers.settle(&mut turn.effects);
    remove_unused_files(&mut turn);
    (Model { page: turn.page, answers: turn.answers }, turn.effects)
}

/// Does what needs no answers, and queues the rest. Returns whether that may change the screen.
fn take(turn: &mut Turn, intent: Intent) -> bool {
    match intent {
        Intent::Answered(id, reply) => return turn.answers.receive(id, *reply),
        Intent::Wake => return false,
        Intent::Start(start) => start::start(turn, start),
        Intent::Travel(step, fragment) => start::travel(turn, step, &fragment),

        Intent::SetMode(mode) => requests::set_mode(turn, mode),
        Intent::SetLayout(layout) => keep::set_layout(turn, layout),
        Intent::Notify(problem) => turn.page.notify(problem),
        Intent::Dismiss(problem) => {
            turn.page.notices.retain(|other| *other != problem);
            turn.workspace_mut().problems.retain(|other| *other != problem);
        }
        Intent::Retry => requests::retry(turn),

        Intent::OpenFiles(files) => requests::open(turn, files, Purpose::Chosen),
        Intent::OpenServed(files, place) => requests::open_served(turn, files, place),
        Intent::AddBuild(files) => requests::open(turn, files, Purpose::OtherBuild),
        Intent::AddFilesForStack(files) => requests::open(turn, files, Purpose::ForStack),
        Intent::OpenRawImage(file) => {
            let errand = Errand::OpenRawImage(turn.add_file(file.clone()), file.name);
            turn.add_errand(errand);
        }
        Intent::Paste(text) => requests::paste(turn, &text),
        Intent::CloseFile(file) => turn.add_errand(Errand::Close(file)),
        Intent::CloseFolder(first) => turn.add_errand(Errand::CloseFolder(first)),
        Intent::ShowProgram(program) => turn.add_errand(Errand::ShowProgram(program)),

        Intent::TypeSearch(text) => {
            let list = &mut turn.workspace_mut().functions;
            (list.search, list.cursor) = (text, None);
        }
        Intent::SetFilter(filter) => {
            let list = &mut turn.workspace_mut().functions;
            (list.filter, list.cursor) = (filter, None);
        }
        Intent::SetOrder(order) => {
            let list = &mut turn.workspace_mut().functions;
            (list.order, list.cursor) = (order, None);
        }
        Intent::NarrowFindings(only) => {
            let list = &mut turn.workspace_mut().findings;
            (list.only, list.picked) = (only, list.picked.take().map(|(_, item)| (None, item)));
        }
        Intent::AskAboutSframe => turn.workspace_mut().findings.asks_about_sframe = true,
        Intent::SetDiff(choice) => turn.workspace_mut().diff = choice,
        Intent::Explore(program, pc) => {
            turn.add_errand(Errand::Show(Spot { program, selection: Some(pc.into()) }));
        }
        Intent::Go(to) => requests::go(turn, to),
        Intent::Stack(change) => requests::change_stack(turn, change),
        Intent::Pick(pick) => stacks::pick(turn, pick),

        Intent::Write(change) => writing::write(turn, change),
        Intent::OpenInPlayground => match attempts::written_source(turn) {
            Some(source) => writing::open_source(turn, source),
            None => writing::open_function(turn),
        },
        Intent::OpenSource(source) => writing::open_source(turn, source),

        Intent::ShowLesson(slug) => {
            (turn.page.mode, turn.page.layout.compare) = (Mode::Lessons, false);
            turn.page.course.go_to(slug);
            turn.desk = Desk::Lessons;
            turn.jump(Jump::Single);
        }
        Intent::Learn(learning) => attempts::learn(turn, learning),
        Intent::Author(form) => authoring::set_form(turn, form),
        Intent::RunExample => requests::run_example(turn),
        Intent::CloseWelcome => {
            turn.page.is_welcoming = false;
            turn.remember(keys::WELCOME, "closed");
        }
        Intent::SetPanes(panes) => turn.page.panes = panes,
    }
    true
}

/// Does a workspace's errands, up to one that must wait. That one leaves no trace.
fn run_errands(turn: &mut Turn, desk: Desk) {
    while turn.page.workspace_at(desk).is_busy() {
        let (before, effects_before) = (turn.page.clone(), turn.effects.len());
        turn.desk = desk;
        let Some(errand) = turn.workspace_mut().errands.take_first() else { return };

        if perform(turn, &errand).is_err() {
            turn.page = before;
            return turn.effects.truncate(effects_before);
        }
        address::track(turn);
    }
}

fn perform(turn: &mut Turn, errand: &Errand) -> Ready {
    match errand {
        Errand::Open(files, purpose) => files::open(turn, files, *purpose),
        Errand::OpenRawImage(file, name) => stacks::open_raw_image(turn, *file, name),
        Errand::OpenExample => places::show_example(turn),
        Errand::Close(file) => files::close(turn, |id| id == *file),
        Errand::CloseFolder(first) => files::close_folder(turn, *first),
        Errand::Show(spot) => {
            turn.page.mode = Mode::Explore;
            places::jump_to(turn, *spot, Jump::Single)
        }
        Errand::ShowProgram(program) => places::show_program(turn, *program),
        Errand::Go(to) => places::go(turn, to),
        Errand::Follow(program, pc) => places::follow(turn, *program, *pc),
        Errand::Stack(change) => stacks::change(turn, change),
        Errand::Revisit(visit) => start::revisit(turn, visit),
        Errand::Build(file, of, outcome) => build::show_program(turn, *file, of, outcome),
        Errand::DeriveDirectives(of) => writing::derive_directives(turn, of),
        Errand::Transcribe(code) => writing::transcribe(turn, code),
        Errand::OpenSource(source) => writing::show_source(turn, source),
        Errand::OpenLesson(files, step) => lessons::open_step(turn, files, step),
    }
}

/// Asks for all that the view on show needs, and takes in what has come.
fn fill_in(turn: &mut Turn) {
    if turn.desk == Desk::Lessons {
        lessons::download(turn);
    }
    if let Some(editor) = turn.editor() {
        build::assemble(turn, editor);
    }
    views::fill_in(turn);
    authoring::fill_in(turn);
}

fn remove_unused_files(turn: &mut Turn) {
    let page = &turn.page;
    let mut used = vec![example::FILE];
    for workspace in Desk::ALL.map(|desk| page.workspace_at(desk)) {
        used.extend(workspace.catalog.files.iter().map(|file| file.id));
        used.extend(workspace.errands.iter().flat_map(Errand::files));
        used.extend(workspace.stack.files());
    }
    let parked = Desk::ALL.into_iter().filter_map(Desk::editor).map(|it| &page.bench(it).parked);
    used.extend(parked.flatten().flat_map(|(_, (stack, _))| stack.files()));
    used.extend(page.address.visits.values().filter_map(|visit| visit.given.as_ref()?.file));

    let unused = turn.page.files.extract_if(.., |file| !used.contains(file));
    turn.effects.extend(unused.map(Effect::RemoveFile));
}
