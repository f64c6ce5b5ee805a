//! Writes the address bar, and remembers what each step of the browser's history showed.
//!
//! The engine makes a link, which takes a moment. So a step is added at once, and gets its address
//! when that is ready. Back returns to the remembered visit, with its whole files; the link is for
//! a reload, and for other people.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use js_sys::Date;
use unwind_protocol::share::{Extent, MakeLink};
use wasm_bindgen::JsValue;
use yew::platform::spawn_local;

use crate::share::link_request;
use crate::state::{App, Desk, Visit};
use crate::ui::browser::window;
use crate::worker::{Pace, ask_at};

/// Browsers ignore or refuse a flood of history changes, so a run of them is written once it pauses.
const PAUSE_MS: u32 = 120;
/// Changing the address holds up the browser, so a move is drawn first.
const DRAWING_MS: u32 = 50;
/// Browsers keep about fifty steps.
const MAX_VISITS: usize = 200;

#[derive(Clone, Default)]
pub(super) struct History(Rc<RefCell<Inner>>);

#[derive(Default)]
struct Inner {
    app: Option<App>,
    /// By the number in each step's state. Numbers are times, so none is used again after a reload.
    visits: BTreeMap<u64, Visit>,
    step: u64,
    jumps: u32,
    /// The request whose link is in the address bar, or on its way there.
    wanted: Option<MakeLink>,
    /// Counts the changes, so that a link that is overtaken is dropped.
    round: u64,
    changed_at: f64,
    timer: Option<Timeout>,
}

impl History {
    /// To be called with every new state.
    pub fn track(&self, app: &App) {
        let mut inner = self.0.borrow_mut();
        let before = inner.app.replace(app.clone());
        let workspace = app.workspace();
        let has_something = workspace.program.is_some() || app.mode.desk() != Desk::Files;
        // A link that could not be read stays where the user can copy it.
        if before.as_ref() == Some(app)
            || workspace.is_busy()
            || app.workspace_at(Desk::Files).is_opening_link()
            || !has_something
            || app.link_refused
        {
            return;
        }
        let request = link_request(app, Extent::ADDRESS_BAR);
        let is_jump = std::mem::replace(&mut inner.jumps, app.jumps) != app.jumps;
        if inner.wanted.as_ref() == Some(&request) {
            return;
        }
        let is_new_step = is_jump && inner.wanted.is_some() && !app.embed;
        if is_new_step || inner.step == 0 {
            let newest = inner.visits.last_key_value().map_or(0, |(&step, _)| step);
            inner.step = (Date::now() as u64).max(newest + 1);
            write(inner.step, None, is_new_step);
        }
        let step = inner.step;
        inner.visits.insert(step, app.visit());
        if inner.visits.len() > MAX_VISITS {
            inner.visits.pop_first();
        }
        inner.round += 1;
        inner.wanted = Some(request.clone());
        let is_in_a_run = Date::now() - std::mem::replace(&mut inner.changed_at, Date::now())
            < 2.0 * f64::from(PAUSE_MS);
        let (history, round) = (self.clone(), inner.round);
        let delay = match (is_jump, is_in_a_run) {
            (true, _) => 0,
            (false, true) => PAUSE_MS,
            (false, false) => DRAWING_MS,
        };
        inner.timer =
            Some(Timeout::new(delay, move || spawn_local(history.publish(request, round))));
    }

    async fn publish(self, request: MakeLink, round: u64) {
        let smaller =
            MakeLink { extent: Extent { stack: false, ..request.extent }, ..request.clone() };
        let made = match ask_at(Pace::Later, request).await {
            // A stack too large for a link must not leave the last row's link standing.
            Err(_) => ask_at(Pace::Later, smaller).await,
            made => made,
        };
        let inner = self.0.borrow();
        if let Some(made) = made.ok().filter(|_| inner.round == round) {
            write(inner.step, Some(&made.fragment), false);
        }
    }

    /// The browser has gone to another step. Gives what that showed, if its files are still open.
    pub fn travel(&self) -> Option<Visit> {
        let mut inner = self.0.borrow_mut();
        let state = window().history().and_then(|history| history.state()).ok();
        inner.step = state.and_then(|state| state.as_f64()).map_or(0, |step| step as u64);
        inner.round += 1;
        (inner.wanted, inner.timer) = (None, None);
        let app = inner.app.as_ref()?;
        inner.visits.get(&inner.step).filter(|visit| app.can_revisit(visit)).cloned()
    }

    /// Writes the address again, after the user has emptied it.
    pub fn resume(&self) {
        let app = self.0.borrow_mut().app.take();
        app.inspect(|app| self.track(app));
    }
}

fn write(step: u64, fragment: Option<&str>, is_new_step: bool) {
    let Ok(history) = window().history() else { return };
    let (state, url) =
        (JsValue::from_f64(step as f64), fragment.map(|fragment| format!("#{fragment}")));
    // A browser may refuse. The page works without, and the next change tries again.
    let _ = match is_new_step {
        true => history.push_state_with_url(&state, "", url.as_deref()),
        false => history.replace_state_with_url(&state, "", url.as_deref()),
    };
}
