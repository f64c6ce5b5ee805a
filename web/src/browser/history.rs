//! The address bar, and the number that each step of the browser's history carries.

use wasm_bindgen::JsValue;

use super::dom::window;

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

pub fn step() -> Option<u64> {
    let state = window().history().and_then(|history| history.state()).ok()?;
    state.as_f64().map(|step| step as u64)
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
}
