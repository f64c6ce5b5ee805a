//! Has the service worker keep a copy of the site, once the first view is up.

use gloo_timers::callback::Timeout;
use js_sys::Reflect;
use wasm_bindgen_futures::JsFuture;
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::browser::dom::window;

const SCRIPT: &str = "service-worker.js";
/// Lets the first rows be drawn before the rest of the site is downloaded.
const DELAY_MS: u32 = 1500;

#[hook]
pub fn use_offline_copy(is_ready: bool) {
    use_effect_with(is_ready, |&is_ready| {
        let timer = is_ready.then(|| Timeout::new(DELAY_MS, register));
        move || drop(timer)
    });
}

/// A page that is not served over TLS or from loopback has no service workers, and works without.
fn register() {
    // `unwindx open` serves under a new address each time, so its copy would never be used again.
    let is_temporary = window().location().search().is_ok_and(|query| query.contains("open="));
    let navigator = window().navigator();
    if !is_temporary
        && Reflect::get(&navigator, &"serviceWorker".into())
            .is_ok_and(|container| container.is_object())
    {
        let registering = JsFuture::from(navigator.service_worker().register(SCRIPT));
        spawn_local(async move { drop(registering.await) });
    }
}
