//! Changes the scenario, and keeps its earlier states for undo.
//!
//! A scenario is a value, so every change can be undone, whoever made it: an edit, a pasted
//! text, a lesson or a newly opened core file.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use unwind_protocol::Address;
use unwind_protocol::message::Problem;
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::stack::{FindAddress, Home, Setting};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::state::{Action, App};
use crate::ui::browser::document;
use crate::worker::ask;

const UNDO_LIMIT: usize = 500;

/// What a field changes.
#[derive(Clone, PartialEq)]
pub enum Edit {
    At(Home),
    LoadAddress(String),
    RawBase,
    /// One of an example's callers. Past the end of the list, a new one.
    Caller {
        index: usize,
        callers: Vec<Address>,
        callee: u64,
    },
}

#[derive(Clone)]
pub struct Editor(Rc<Shared>);

struct Shared {
    dispatch: Callback<Action>,
    /// As of the last render or change, whichever is later.
    setting: RefCell<Setting>,
    past: RefCell<Vec<Rc<Scenario>>>,
    future: RefCell<Vec<Rc<Scenario>>>,
}

impl PartialEq for Editor {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// The same editor for as long as the same workspace is on show.
#[hook]
pub fn use_editor(app: &App) -> Editor {
    let setting = app.workspace().stack_setting();
    let editor = use_memo(app.mode.desk(), |_| {
        Editor(Rc::new(Shared {
            dispatch: app.callback(|action| action),
            setting: RefCell::new(setting.clone()),
            past: RefCell::default(),
            future: RefCell::default(),
        }))
    });
    let scenario = setting.scenario.clone();
    let before = editor.0.setting.replace(setting).scenario;
    editor.record(before, &scenario);
    use_effect_with((*editor).clone(), |editor| {
        let (editor, options) = (editor.clone(), EventListenerOptions::enable_prevent_default());
        let listener =
            EventListener::new_with_options(&document(), "keydown", options, move |event| {
                event.dyn_ref().into_iter().for_each(|event| editor.on_key(event));
            });
        move || drop(listener)
    });
    (*editor).clone()
}

impl Editor {
    pub fn setting(&self) -> Setting {
        self.0.setting.borrow().clone()
    }

    fn record(&self, before: Rc<Scenario>, after: &Scenario) {
        let is_text = |scenario: &Scenario| matches!(scenario.source, StackSource::Text(_));
        // The paste box has its own undo.
        let is_typing = is_text(&before) && is_text(after) && before.source != after.source;
        if *before != *after && !is_typing {
            let mut past = self.0.past.borrow_mut();
            past.push(before);
            let excess = past.len().saturating_sub(UNDO_LIMIT);
            past.drain(..excess);
            self.0.future.borrow_mut().clear();
        }
    }

    /// Returns the scenario that it replaces.
    fn set(&self, scenario: Rc<Scenario>) -> Rc<Scenario> {
        let before = std::mem::replace(&mut self.0.setting.borrow_mut().scenario, scenario.clone());
        self.0.dispatch.emit(Action::SetScenario(scenario));
        before
    }

    pub fn change(&self, change: impl FnOnce(&mut Scenario)) {
        let mut scenario = Scenario::clone(&self.0.setting.borrow().scenario);
        change(&mut scenario);
        let scenario = Rc::new(scenario);
        self.record(self.set(scenario.clone()), &scenario);
    }

    pub fn callback<T>(&self, change: impl Fn(&mut Scenario, T) + 'static) -> Callback<T> {
        let editor = self.clone();
        Callback::from(move |input| editor.change(|scenario| change(scenario, input)))
    }

    pub fn apply(&self, edit: &Edit, value: u64) {
        let is_example = matches!(self.setting().scenario.source, StackSource::Example { .. });
        if is_example && *edit == Edit::At(Home::Pc) {
            return self.0.dispatch.emit(Action::GoTo(Address(value)));
        }
        self.change(|scenario| match edit {
            Edit::At(Home::Pc) => scenario.edits.pc = Some(value),
            Edit::At(Home::Register(register)) => {
                scenario.edits.registers.insert(*register, value);
            }
            Edit::At(Home::Word(address)) => {
                scenario.edits.words.insert(*address, value);
            }
            Edit::LoadAddress(module) => {
                scenario.load_addresses.insert(module.clone(), value);
            }
            Edit::RawBase => {
                if let StackSource::Raw { base, .. } = &mut scenario.source {
                    *base = value;
                }
            }
            Edit::Caller { index, callers, .. } => {
                let mut callers = callers.clone();
                callers.splice(*index..callers.len().min(index + 1), [Address(value)]);
                scenario.source = StackSource::Example { callers };
            }
        });
    }

    /// The address that a name such as `main+0x12` stands for.
    pub async fn find(&self, edit: &Edit, text: String) -> Result<u64, Problem> {
        let callee = if let Edit::Caller { callee, .. } = edit { Some(*callee) } else { None };
        ask(FindAddress { setting: self.setting(), text, callee }).await
    }

    pub fn can_undo(&self) -> bool {
        !self.0.past.borrow().is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.0.future.borrow().is_empty()
    }

    pub fn undo(&self) {
        self.travel(&self.0.past, &self.0.future);
    }

    pub fn redo(&self) {
        self.travel(&self.0.future, &self.0.past);
    }

    fn travel(&self, from: &RefCell<Vec<Rc<Scenario>>>, to: &RefCell<Vec<Rc<Scenario>>>) {
        let Some(scenario) = from.borrow_mut().pop() else { return };
        let before = self.set(scenario);
        to.borrow_mut().push(before);
    }

    /// Ctrl+Z, and Ctrl+Shift+Z or Ctrl+Y, except in a box that has typing of its own to undo.
    fn on_key(&self, event: &KeyboardEvent) {
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let typed_in = "textarea, .typing, input:not(.stack-field)";
        let is_typing = target.is_some_and(|target| target.matches(typed_in) == Ok(true));
        if is_typing || !(event.ctrl_key() || event.meta_key()) {
            return;
        }
        match (event.key().to_lowercase().as_str(), event.shift_key()) {
            ("z", false) => self.undo(),
            ("z", true) | ("y", _) => self.redo(),
            _ => return,
        }
        event.prevent_default();
    }
}
