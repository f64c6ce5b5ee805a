//! Thin wrappers over the browser's own functions.

use js_sys::{Array, Uint8Array};
use unwind_protocol::message::Problem;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Document, FileList, HtmlElement, ResizeObserver, Response, Storage, Window};
use yew::prelude::*;

pub fn window() -> Window {
    web_sys::window().expect("the page runs in a window")
}

pub fn document() -> Document {
    window().document().expect("a window has a document")
}

/// Sets one CSS property. The Content-Security-Policy forbids `style` attributes, but not this.
pub fn set_css(node: &NodeRef, property: &str, value: &str) {
    if let Some(element) = node.cast::<HtmlElement>() {
        element.style().set_property(property, value).ok();
    }
}

pub fn blob(bytes: &[u8]) -> Blob {
    Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)))
        .expect("a list of byte arrays is a valid blob")
}

/// The files of an `<input>` or a drop, by name.
pub fn named_blobs(files: Option<FileList>) -> Vec<(String, Blob)> {
    let Some(files) = files else { return Vec::new() };
    let files = (0..files.length()).filter_map(|index| files.get(index));
    files.map(|file| (file.name(), file.into())).collect()
}

/// The URL of one of the app's own static files. They lie beside the script that started the page.
pub fn asset(path: &str) -> String {
    let script = document().query_selector("script[data-wasm]").ok().flatten();
    let base = script.map(|script| script.unchecked_into::<web_sys::HtmlScriptElement>().src());
    web_sys::Url::new_with_base(path, &base.unwrap_or_default())
        .map_or_else(|_| path.to_owned(), |url| url.href())
}

/// Fetches one of the app's own static files.
pub async fn fetch(path: &str) -> Result<Blob, Problem> {
    let attempt = async {
        let response: Response =
            JsFuture::from(window().fetch_with_str(&asset(path))).await?.into();
        if !response.ok() {
            return Err(JsValue::NULL);
        }
        Ok(JsFuture::from(response.blob()?).await?.into())
    };
    attempt.await.map_err(|_| Problem::error(format!("{path} could not be loaded from the site.")))
}

/// Hands a file to the user, as a link with `download` does.
pub fn download(name: &str, contents: &Blob) {
    /// The browser must have started to read the blob before its address is withdrawn.
    const GRACE_MS: u32 = 60_000;
    let Ok(url) = web_sys::Url::create_object_url_with_blob(contents) else { return };
    if let Ok(link) = document().create_element("a") {
        let link: web_sys::HtmlAnchorElement = link.unchecked_into();
        link.set_href(&url);
        link.set_download(name);
        link.click();
    }
    gloo_timers::callback::Timeout::new(GRACE_MS, move || {
        drop(web_sys::Url::revoke_object_url(&url))
    })
    .forget();
}

/// Whether the text reached the clipboard. A page served without TLS has none.
pub async fn copy(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(text)).await.is_ok()
}

fn storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

/// A preference from an earlier visit.
pub fn recall(key: &str) -> Option<String> {
    storage()?.get_item(key).ok().flatten()
}

pub fn remember(key: &str, value: &str) {
    if let Some(storage) = storage() {
        storage.set_item(key, value).ok();
    }
}

/// The inner width and height of an element that is there from the component's first render.
#[hook]
pub fn use_size(node: &NodeRef) -> (i32, i32) {
    let size = use_state_eq(|| (0, 0));
    let setter = size.setter();
    use_effect_with(node.clone(), move |node| {
        let watched = node.cast::<HtmlElement>().and_then(|element| {
            let measured = element.clone();
            let on_resize = Closure::<dyn Fn()>::new(move || {
                setter.set((measured.client_width(), measured.client_height()));
            });
            let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok()?;
            observer.observe(&element);
            Some((observer, on_resize))
        });
        move || watched.into_iter().for_each(|(observer, _)| observer.disconnect())
    });
    *size
}
