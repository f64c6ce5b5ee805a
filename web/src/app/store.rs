//! Holds the model, passes intents to the state, and has the components drawn again.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::effects;
use crate::browser::rest;
use crate::state::answers::Answers;
use crate::state::effect::Effect;
use crate::state::intent::{Intent, Writing};
use crate::state::mode::Editor;
use crate::state::page::PageState;
use crate::state::update::{Model, update};

/// Drawing waits this long for answers that are on their way, so that a move costs one frame.
const PATIENCE_MS: u32 = 20;

thread_local! {
    static STORE: RefCell<Store> = RefCell::default();
}

#[derive(Default)]
struct Store {
    page: Rc<PageState>,
    answers: Answers,
    /// An effect can be answered at once, so an intent may come while another is being carried out.
    waiting: VecDeque<Intent>,
    is_updating: bool,
    /// What has taken the place of the editor's text, by other means than typing.
    replacement: Option<Rc<str>>,
    replace_text: Callback<Rc<str>>,
    drawn: Revision,
    deadline: Option<Timeout>,
    redraw: Callback<()>,
}

/// Tells the components that the state has changed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Revision(u64);

pub fn send(intent: Intent) {
    // The first view's own intents need no more code. All others keep their order as they wait.
    let needs_rest = !matches!(
        intent,
        Intent::Start(_) | Intent::Answered(..) | Intent::Wake | Intent::TypeSearch(_)
    );
    let is_updating = STORE.with_borrow_mut(|store| {
        store.waiting.push_back(intent);
        mem::replace(&mut store.is_updating, true)
    });
    if is_updating {
        return;
    }

    match needs_rest.then(rest::pending).flatten() {
        Some(download) => spawn_local(async {
            _ = download.await;
            work();
        }),
        None => work(),
    }
}

fn work() {
    while let Some(effects) = STORE.with_borrow_mut(Store::take_next) {
        effects.into_iter().for_each(|effect| effects::carry_out(effect, send));
    }

    let (text, replace) =
        STORE.with_borrow_mut(|store| (store.replacement.take(), store.replace_text.clone()));
    text.into_iter().for_each(|text| replace.emit(text));

    let is_due = STORE.with_borrow_mut(|store| {
        store.is_updating = false;
        let is_held = store.answers.is_due() && store.drawn.0 != store.page.revision;
        if is_held {
            store.deadline.get_or_insert_with(|| Timeout::new(PATIENCE_MS, draw));
        }
        !is_held
    });
    if is_due {
        draw();
    }
}

impl Store {
    fn take_next(&mut self) -> Option<Vec<Effect>> {
        let intent = self.waiting.pop_front()?;
        let is_typing = matches!(intent, Intent::Write(Writing::Type(_)));
        let before = in_editor(&self.page).filter(|_| !is_typing);
        let page = Rc::unwrap_or_clone(mem::take(&mut self.page));
        let model = Model { page, answers: mem::take(&mut self.answers) };

        let (model, effects) = update(model, intent, js_sys::Date::now() as u64);
        (self.page, self.answers) = (Rc::new(model.page), model.answers);
        if let Some(((editor, old), (same, new))) = before.zip(in_editor(&self.page))
            && editor == same
            && old != new
        {
            self.replacement = Some(new);
        }
        Some(effects)
    }
}

fn in_editor(page: &PageState) -> Option<(Editor, Rc<str>)> {
    let editor = page.editor()?;
    Some((editor, page.bench(editor).drafts.shown()?.text.clone()))
}

fn draw() {
    let redraw = STORE.with_borrow_mut(|store| {
        store.deadline = None;
        let revision = Revision(store.page.revision);
        (mem::replace(&mut store.drawn, revision) != revision).then(|| store.redraw.clone())
    });
    redraw.into_iter().for_each(|redraw| redraw.emit(()));
}

/// A callback that turns its input into an intent.
pub fn on<T>(intent: impl Fn(T) -> Intent + 'static) -> Callback<T> {
    Callback::from(move |input| send(intent(input)))
}

/// The same for a key, which keeps its usual meaning if it gives no intent.
pub fn on_key(
    intent: impl Fn(&KeyboardEvent) -> Option<Intent> + 'static,
) -> Callback<KeyboardEvent> {
    Callback::from(move |event: KeyboardEvent| {
        if let Some(intent) = intent(&event) {
            event.prevent_default();
            send(intent);
        }
    })
}

/// For the root, which gives the revision to every other component as a context.
#[hook]
pub fn use_revision() -> Revision {
    let trigger = use_force_update();
    STORE.with_borrow_mut(|store| {
        store.redraw = Callback::from(move |()| trigger.force_update());
        store.drawn
    })
}

/// For the editor. A drawing can come after the next key, which must not go into a replaced text.
pub fn on_replaced_text(replace: impl Fn(Rc<str>) + 'static) {
    STORE.with_borrow_mut(|store| store.replace_text = Callback::from(replace));
}

/// The state as it is now, so that no text box is ever given older text than it holds. The
/// component is drawn again after every change.
#[hook]
pub fn use_app() -> Rc<PageState> {
    use_context::<Revision>();
    page()
}

pub fn page() -> Rc<PageState> {
    STORE.with_borrow(|store| store.page.clone())
}
