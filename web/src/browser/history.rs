//! The address bar, and the number that each step of the browser's history carries.
//!
//! Chromium drops that number if the address changes while a reload is on its way. So the tab
//! keeps the number of the step on show too.

use js_sys::Reflect;
use wasm_bindgen::JsValue;

use super::dom::window;
use super::storage::Store;
use crate::state::keys;

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

/// The step that the page has been loaded at.
pub fn first_step() -> Option<u64> {
    let kept = || Store::Session.get(keys::STEP)?.parse().ok().filter(|_| is_reload() && is_top());
    keep(carried().or_else(kept))
}

/// The step that Back, Forward or a typed address has led to.
pub fn step() -> Option<u64> {
    keep(carried())
}

/// With no fragment, the address stays as it is.
pub fn write(step: u64, fragment: Option<&str>, is_new_step: bool) {
    let Ok(history) = window().history() else { return };
    let state = JsValue::from_f64(step as f64);
    let url = fragment.map(|fragment| format!("#{fragment}"));

    // A browser may refuse. The page works without, and the next change tries again.
    let _ = match is_new_step {
        true => history.push_state_with_url(&state, "", url.as_deref()),
        false => history.replace_state_with_url(&state, "", url.as_deref()),
    };
    keep(Some(step));
}

fn carried() -> Option<u64> {
    let state = window().history().and_then(|history| history.state()).ok()?;
    state.as_f64().map(|step| step as u64)
}

fn keep(step: Option<u64>) -> Option<u64> {
    if is_top() {
        Store::Session.set(keys::STEP, &step.map(|step| step.to_string()).unwrap_or_default());
    }
    step
}

/// Frames share their tab's storage.
fn is_top() -> bool {
    window().top().is_ok_and(|top| top == Some(window()))
}

fn is_reload() -> bool {
    let navigation = window().performance().map(|it| it.get_entries_by_type("navigation").get(0));
    navigation.is_some_and(|it| Reflect::get(&it, &"type".into()) == Ok("reload".into()))
}
