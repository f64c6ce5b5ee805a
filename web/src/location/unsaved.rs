//! Carries typed text over a reload that comes before the address bar has caught up with it.

use std::collections::BTreeMap;

use js_sys::{Function, Reflect};
use wasm_bindgen::JsValue;

use crate::ui::browser::window;

/// In session storage, where it lives only until the next page of this tab starts.
const KEY: &str = "unwind-explorer.v1.unsaved";
/// Between each name and text.
const SEPARATOR: &str = "\0";

pub(super) fn keep(texts: &BTreeMap<String, String>) {
    if let Ok(Some(storage)) = window().session_storage() {
        let parts: Vec<_> = texts.iter().flat_map(|(name, text)| [name.as_str(), text]).collect();
        storage.set_item(KEY, &parts.join(SEPARATOR)).ok();
    }
}

/// A link that is opened anew must show its own text, even in the tab that made it.
fn is_reload() -> Option<bool> {
    let get = |object: &JsValue, name: &str| Reflect::get(object, &name.into()).ok();
    let performance = get(&window(), "performance")?;
    let entries_by_type: Function = get(&performance, "getEntriesByType")?.into();
    let entries = entries_by_type.call1(&performance, &"navigation".into()).ok()?;
    Some(get(&get(&entries, "0")?, "type")? == "reload")
}

/// The texts that were kept, if the page has been reloaded. The address is no guide: it
/// may have been rewritten after the browser chose what to reload.
pub fn take() -> Vec<(String, String)> {
    let storage = window().session_storage().ok().flatten();
    let kept = storage
        .as_ref()
        .and_then(|storage| storage.get_item(KEY).ok().flatten())
        .unwrap_or_default();
    storage.map(|storage| storage.remove_item(KEY));
    let parts: Vec<_> = kept.split(SEPARATOR).filter(|_| is_reload() == Some(true)).collect();
    parts.chunks_exact(2).map(|pair| (pair[0].to_owned(), pair[1].to_owned())).collect()
}
