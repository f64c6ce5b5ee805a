//! The second part of the page's own code, which `boot.js` fetches after the first example.

use js_sys::{Function, Promise, Reflect};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

use super::dom::window;

/// Its download, unless that is done.
pub fn pending() -> Option<JsFuture> {
    let wait: Function = Reflect::get(&window(), &"awaitRest".into()).ok()?.dyn_into().ok()?;
    Some(wait.call0(&JsValue::NULL).ok()?.unchecked_into::<Promise>().into())
}
