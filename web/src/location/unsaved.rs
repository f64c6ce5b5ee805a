//! Carries typed text over a reload that comes before the address bar has caught up with it.

use std::collections::BTreeMap;

use js_sys::{Function, Reflect};
use wasm_bindgen::JsValue;
use web_sys::Storage;

use crate::ui::browser::window;

/// In session storage, which belongs to one tab.
const KEY: &str = "unwind-explorer.v1.unsaved";
/// Between each name and text.
const SEPARATOR: &str = "\0";

/// To be called at each change. `pagehide` is too late: the next page may start before it has run.
pub fn keep(texts: &BTreeMap<String, String>) {
    if let Some(storage) = storage().filter(|_| !texts.is_empty()) {
        let parts: Vec<_> = texts.iter().flat_map(|(name, text)| [name.as_str(), text]).collect();
        storage.set_item(KEY, &parts.join(SEPARATOR)).ok();
    }
}

fn storage() -> Option<Storage> {
    window().session_storage().ok().flatten()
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
pub fn recover() -> Vec<(String, String)> {
    let Some(storage) = storage() else { return Vec::new() };
    if is_reload() != Some(true) {
        storage.remove_item(KEY).ok();
    }
    let kept = storage.get_item(KEY).ok().flatten().unwrap_or_default();
    let parts: Vec<_> = kept.split(SEPARATOR).collect();
    parts.chunks_exact(2).map(|pair| (pair[0].to_owned(), pair[1].to_owned())).collect()
}
