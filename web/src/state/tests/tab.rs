//! A browser tab in plain Rust: it carries out the state's effects.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use unwind_protocol::message::Problem;
use unwind_protocol::playground::{Job, Outcome};
use unwind_protocol::stack::{Home, SlotRole, StackLine, StackView, WordView};
use unwind_views::Engine;

use crate::state::effect::{Answer, Contents, Effect, NamedFile, Question, QuestionId, Reply};
use crate::state::field::{Entry, Field};
use crate::state::intent::{Direction, Intent, Move, StackChange, Start, Writing};
use crate::state::mode::Mode;
use crate::state::page::PageState;
use crate::state::update::{Model, update};
use crate::state::workspace::Workspace;

/// What all the tabs of one browser share.
#[derive(Default)]
pub struct Profile {
    pub storage: BTreeMap<String, String>,
    pub is_full: bool,
    pub is_offline: bool,
    now: u64,
    pages: u32,
}

#[derive(Default)]
pub struct Tab {
    pub profile: Rc<RefCell<Profile>>,
    pub session: BTreeMap<String, String>,
    /// Each step's number and fragment.
    pub history: Vec<(Option<u64>, String)>,
    position: usize,
    model: Model,
    engine: Engine,
    asked: VecDeque<(QuestionId, Rc<Question>)>,
    wake_at: Option<u64>,
}

impl Tab {
    /// A first visit, in a browser of its own.
    pub fn new() -> Self {
        Self::visit(Rc::default(), "")
    }

    pub fn visit(profile: Rc<RefCell<Profile>>, fragment: &str) -> Self {
        let mut tab =
            Self { profile, history: vec![(None, fragment.to_owned())], ..Self::default() };
        tab.reload();
        tab
    }

    /// Whatever was on its way is lost.
    pub fn reload(&mut self) {
        (self.model, self.engine, self.asked, self.wake_at) = Default::default();
        let (step, fragment) = self.history[self.position].clone();

        let mut kept = self.profile.borrow().storage.clone();
        kept.extend(self.session.clone().into_iter().filter(|_| step.is_some()));
        self.profile.borrow_mut().pages += 1;
        let tab = self.profile.borrow().pages;
        self.act(Intent::Start(Start {
            fragment,
            step,
            kept: kept.into_iter().collect(),
            tab,
            ..Start::default()
        }));
    }

    /// Sends an intent, and gives the page no time to hear back from anyone.
    pub fn send(&mut self, intent: Intent) {
        let now = self.pass(1);
        let effects;
        (self.model, effects) = update(mem::take(&mut self.model), intent, now);
        effects.into_iter().for_each(|effect| self.carry_out(effect));
    }

    /// Sends an intent, and lets all that follows from it happen.
    pub fn act(&mut self, intent: Intent) {
        self.send(intent);
        self.settle();
    }

    pub fn settle(&mut self) {
        for _ in 0..10_000 {
            if !self.asked.is_empty() {
                self.answer_one();
            } else if let Some(time) = self.wake_at.take() {
                self.pass(time.saturating_sub(self.pass(0)));
                self.send(Intent::Wake);
            } else {
                // As long as a user takes to think of the next thing.
                self.pass(1000);
                return;
            }
        }
        panic!("the page never comes to rest");
    }

    pub fn answer_one(&mut self) {
        let (id, question) = self.asked.pop_front().expect("a question is open");
        let reply = self.answer(&question);
        self.send(Intent::Answered(id, Box::new(reply)));
    }

    fn pass(&self, milliseconds: u64) -> u64 {
        let profile = &mut *self.profile.borrow_mut();
        profile.now += milliseconds;
        profile.now
    }

    fn carry_out(&mut self, effect: Effect) {
        let now = self.pass(0);
        let profile = &mut *self.profile.borrow_mut();
        match effect {
            Effect::AddFile(id, NamedFile { name, contents }) => {
                let Contents::Bytes(bytes) = contents else { panic!("{name} has no bytes") };
                self.engine.add_file(id, name, Arc::new(bytes.to_vec()));
            }
            Effect::RemoveFile(id) => self.engine.remove_file(id),
            Effect::Ask(id, question, _) => self.asked.push_back((id, question)),
            Effect::Withdraw(id) => self.asked.retain(|(other, _)| *other != id),
            Effect::RestartAssembler => {}

            Effect::MarkStep { step, is_new } => {
                if is_new {
                    self.history.truncate(self.position + 1);
                    self.history.push(self.history[self.position].clone());
                    self.position += 1;
                }
                self.history[self.position].0 = Some(step);
            }
            Effect::WriteAddress { step, fragment } => {
                self.history[self.position] = (Some(step), format!("#{fragment}"));
            }
            Effect::WakeIn(delay) => self.wake_at = Some(now + u64::from(delay)),

            _ if profile.is_full => {}
            Effect::Remember(key, value) => _ = profile.storage.insert(key.into(), value.into()),
            Effect::StoreDraft { new, old } => {
                profile.storage.extend(new.map(|(key, text)| (key, text.to_string())));
                old.map(|old| profile.storage.remove(&old));
            }
            Effect::KeepInTab { key, text, .. } => _ = self.session.insert(key, text.to_string()),
        }
    }

    fn answer(&mut self, question: &Question) -> Reply {
        let profile = self.profile.borrow();
        Ok(match question {
            Question::Engine(request) => Answer::Engine(self.engine.answer(request.clone())?),
            Question::Stored(prefix) => {
                let entries = profile.storage.clone().into_iter();
                Answer::Stored(entries.filter(|(key, _)| key.starts_with(prefix)).collect())
            }
            _ if profile.is_offline => return Err(Problem::error("offline")),
            Question::Assembler(job) => Answer::Assembler(match job {
                Job::Assemble(it) => Outcome::Assembled(unwind_asm::assemble(&it.text, it.target)),
                Job::Transcribe(code) => Outcome::Transcribed(unwind_asm::transcribe(code)),
                Job::Design(design) => {
                    Outcome::Designed(unwind_asm::design(design).map_err(|error| error.to_string()))
                }
            }),
            Question::Download(path) => {
                let path = path.replace("lessons/", "/lessons/site/");
                let bytes = std::fs::read(env!("CARGO_MANIFEST_DIR").to_owned() + &path);
                Answer::Download(bytes.map_err(Problem::error)?)
            }
        })
    }

    pub fn engine(&mut self) -> &mut Engine {
        &mut self.engine
    }
}

/// What a user does.
impl Tab {
    /// Back for -1, and Forward for 1. Beyond the ends of the history, nothing.
    pub fn travel(&mut self, distance: isize) {
        let position = self.position.checked_add_signed(distance);
        if let Some(position) = position.filter(|&position| position < self.history.len()) {
            self.position = position;
            let (step, fragment) = self.history[position].clone();
            self.act(Intent::Travel(step, fragment));
        }
    }

    /// Puts a link into the address bar, and presses Enter.
    pub fn follow(&mut self, fragment: &str) {
        self.history.truncate(self.position + 1);
        self.history.push((None, fragment.to_owned()));
        self.travel(1);
    }

    pub fn open(&mut self, files: impl IntoIterator<Item = NamedFile>) {
        self.act(Intent::OpenFiles(files.into_iter().collect()));
    }

    pub fn show(&mut self, mode: Mode) {
        self.act(Intent::SetMode(mode));
    }

    pub fn find(&mut self, place: &str) {
        self.act(Intent::Go(Move::Find(place.to_owned())));
    }

    pub fn change(&mut self, change: StackChange) {
        self.act(Intent::Stack(change));
    }

    pub fn undo(&mut self) {
        self.change(StackChange::Step(Direction::Undo));
    }

    pub fn redo(&mut self) {
        self.change(StackChange::Step(Direction::Redo));
    }

    pub fn write(&mut self, writing: Writing) {
        self.act(Intent::Write(writing));
    }

    /// The intent to enter `text` into the word that holds the return address.
    pub fn return_to(&self, text: &str) -> Intent {
        let slot = self
            .words()
            .into_iter()
            .find(|word| word.is_key && word.role == Some(SlotRole::ReturnAddress));
        Intent::Stack(entry(Field::At(Home::Word(slot.unwrap().address)), text))
    }
}

pub fn entry(field: Field, text: &str) -> StackChange {
    StackChange::Enter(Entry { field, text: text.to_owned(), size: 8 })
}

/// What a user sees.
impl Tab {
    pub fn page(&self) -> &PageState {
        &self.model.page
    }

    pub fn workspace(&self) -> &Workspace {
        self.page().workspace()
    }

    pub fn address(&self) -> String {
        self.history[self.position].1.clone()
    }

    pub fn function(&self) -> &str {
        self.workspace().function().map_or("", |function| &function.name)
    }

    pub fn view(&self) -> &StackView {
        let walk = &self.workspace().walk;
        walk.view.as_ref().unwrap_or_else(|| panic!("there is no stack: {:?}", walk.problem))
    }

    pub fn frames(&self) -> Vec<u64> {
        self.view().frames.iter().map(|frame| frame.pc).collect()
    }

    pub fn words(&self) -> Vec<&WordView> {
        let lines = self.view().lines.iter();
        lines
            .filter_map(|line| if let StackLine::Word(word) = line { Some(word) } else { None })
            .collect()
    }

    pub fn file_names(&self) -> Vec<&str> {
        self.workspace().catalog.files.iter().map(|file| file.name.as_str()).collect()
    }

    /// Every error and warning above the views.
    pub fn problems(&self) -> String {
        let problems = self.page().notices.iter().chain(&self.workspace().problems);
        problems.map(|problem| problem.message.clone()).collect()
    }

    /// The text of the editor on show.
    pub fn text(&self) -> String {
        let editor = self.page().editor().expect("an editor is on show");
        self.page().bench(editor).drafts.shown().unwrap().text.to_string()
    }

    /// The texts of that editor's drafts, the newest first.
    pub fn drafts(&self) -> Vec<String> {
        let editor = self.page().mode.desk().editor().expect("an editor is on show");
        let own = self.page().bench(editor).drafts.own();
        own.into_iter().map(|(_, draft)| draft.text.to_string()).collect()
    }
}
