//! Records the answers to all that the page asks in drawing the example, for `cargo xtask build`.
//!
//! Arguments: the folder that holds the example, and the file to write. A question that is missing
//! here only makes the page wait for the worker, and `tests/browser/first-visit.test.js` says so.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use unwind_protocol::check::{CheckFunction, CheckProgram};
use unwind_protocol::example::{self, Recording};
use unwind_protocol::explore::{
    Choice, Describe, Find, Layout, ListFields, ListFunctions, ListTerms, Locate, Part,
    ProgramItem, Selection, ShowFunction,
};
use unwind_protocol::message::{ProgramId, Query};
use unwind_protocol::share::{Extent, MakeLink, Route};
use unwind_protocol::stack::{Focus, Setting, ShowStack};
use unwind_views::Engine;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The page asks for as much of the function list as its window is tall.
const LIST_LENGTHS: [u32; 6] = [48, 64, 80, 96, 112, 128];

#[derive(Default)]
struct Recorder {
    engine: Engine,
    recording: Recording,
}

impl Recorder {
    fn ask<Q: Query>(&mut self, query: Q) -> Result<Q::Answer> {
        let request = query.into();
        let question = postcard::to_allocvec(&request)?;
        let reply = self.engine.answer(request);
        self.recording.push((question, postcard::to_allocvec(&reply)?));
        Ok(Q::answer(reply?).ok_or("the engine answered another question")?)
    }

    fn first_view(&mut self) -> Result<()> {
        self.ask(ListTerms { with_names: false })?;
        let program = ProgramId::from(example::FILE);
        let programs =
            vec![ProgramItem { id: program, name: self.ask(Describe { program })?.name }];
        let pc = self.ask(Find { program, text: example::PLACE.to_owned() })?;
        for length in LIST_LENGTHS {
            let (choice, range, around) = (Choice::default(), 0..length, Some(pc));
            self.ask(ListFunctions { program, choice, round: 0, range, centre: None, around })?;
        }
        self.function(program, pc.into())?;
        self.check(program)?;

        let selection = Some(pc.into());
        let setting = Setting { programs, program: Some(program), selection, ..Setting::default() };
        self.ask(ShowStack { setting: setting.clone(), focus: Focus::default() })?;
        let (route, extent) = (Route::default(), Extent::ADDRESS_BAR);
        self.ask(MakeLink {
            setting,
            selection,
            route,
            texts: Default::default(),
            parts: Default::default(),
            extent,
        })?;
        Ok(())
    }

    fn function(&mut self, program: ProgramId, selection: Selection) -> Result<()> {
        let layout = Layout::default();
        let subject = self.ask(Locate { program, selection, layout })?.subject;
        let view = self.ask(ShowFunction { subject, layout })?;
        let row = view.row_start(selection.pc).ok_or("the example's place has no row")?;
        for &(part, _) in &view.parts {
            let around = if part == Part::Entry { row } else { subject.start };
            self.ask(ListFields { subject, part, first: None, around })?;
        }
        for after_program in [false, true] {
            self.ask(CheckFunction { subject, after_program })?;
        }
        Ok(())
    }

    fn check(&mut self, program: ProgramId) -> Result<()> {
        let mut marks_from = 0;
        for round in 0.. {
            let progress = self.ask(CheckProgram { program, round, marks_from })?;
            marks_from += progress.marks.len() as u32;
            if progress.is_complete() {
                break;
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, output] = &paths[..] else { return Err("give a folder and a file".into()) };
    let mut recorder = Recorder::default();
    let elf = fs::read(folder.join(example::NAME))?;
    recorder.engine.add_file(example::FILE, example::NAME.to_owned(), Arc::new(elf));
    recorder.first_view()?;
    Ok(fs::write(output, postcard::to_allocvec(&recorder.recording)?)?)
}
