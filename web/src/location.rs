//! Keeps the address bar and the state in step, so that Back and Forward work.

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use unwind_protocol::explore::Selection;
use unwind_protocol::{Address, Format};
use wasm_bindgen::JsValue;
use yew::prelude::*;

use crate::shell::open_first;
use crate::state::{Action, App, Goal, Mode, State};
use crate::ui::browser::window;

/// Browsers ignore or refuse a flood of history changes, so scrubbing is written once it pauses.
const PAUSE_MS: u32 = 100;

#[derive(Clone, Copy, Default, PartialEq)]
struct Route {
    mode: Mode,
    pc: Option<Address>,
    format: Option<Format>,
}

impl Route {
    fn of(state: &State) -> Self {
        let selection = state.workspace().selection;
        let format = selection.and_then(|selection| selection.format);
        Self { mode: state.mode, pc: selection.map(|selection| selection.pc), format }
    }

    fn in_address_bar() -> Self {
        let fragment = window().location().hash().unwrap_or_default();
        let pairs = fragment.trim_start_matches('#').split('&');
        let mut route = Self::default();
        for (key, value) in pairs.filter_map(|pair| pair.split_once('=')) {
            let hex = || u64::from_str_radix(value.strip_prefix("0x")?, 16).ok();
            match key {
                "view" => route.mode = Mode::from_key(value).unwrap_or_default(),
                "pc" => route.pc = hex().map(Address),
                "format" => route.format = Format::from_key(value),
                _ => {}
            }
        }
        route
    }

    fn write(self, is_jump: bool) {
        let pairs = [
            Some("v=1".to_owned()),
            (self.mode != Mode::Explore).then(|| format!("view={}", self.mode.key())),
            self.pc.map(|pc| format!("pc={pc}")),
            self.format.map(|format| format!("format={}", format.key())),
        ];
        let url = format!("#{}", pairs.into_iter().flatten().collect::<Vec<_>>().join("&"));
        let Ok(history) = window().history() else { return };
        if is_jump {
            history.push_state_with_url(&JsValue::NULL, "", Some(&url)).ok();
        } else {
            history.replace_state_with_url(&JsValue::NULL, "", Some(&url)).ok();
        }
    }

    fn follow(self, app: &App) {
        app.dispatch(Action::SetMode(self.mode));
        let select = |pc| Action::Select(Selection { pc, format: self.format, entry: None });
        app.dispatch(self.pc.map_or(Action::ShowOverview, select));
    }
}

/// Opens what the address names, or else the example, and then tracks the state.
#[hook]
pub fn use_location(app: &App) {
    {
        let app = app.clone();
        use_effect_with((), move |()| {
            let route = Route::in_address_bar();
            app.dispatch(Action::SetMode(route.mode));
            open_first(&app, route.pc.map(Goal::At));
            let follow = move |_: &Event| Route::in_address_bar().follow(&app);
            let listener = EventListener::new(&window(), "popstate", follow);
            move || drop(listener)
        });
    }
    let written_jumps = use_mut_ref(|| 0);
    let is_ready = app.workspace().program.is_some() || app.mode != Mode::Explore;
    use_effect_with((Route::of(app), app.jumps, is_ready), move |&(route, jumps, is_ready)| {
        let is_jump = written_jumps.replace(jumps) != jumps;
        let is_new = is_ready && route != Route::in_address_bar();
        if is_new && is_jump {
            route.write(true);
        }
        let later =
            (is_new && !is_jump).then(|| Timeout::new(PAUSE_MS, move || route.write(false)));
        move || drop(later)
    });
}
