//! Files and text on their way in and out: blobs, downloads and the clipboard.

use js_sys::{Array, Uint8Array};
use unwind_protocol::message::Problem;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortSignal, Blob, RequestInit, Response};

use super::dom::{document, window};

pub fn blob(bytes: &[u8]) -> Blob {
    Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)))
        .expect("a list of byte arrays is a valid blob")
}

/// The URL of one of the app's own static files. They lie beside the script that started the page.
pub fn asset(path: &str) -> String {
    let script = document().query_selector("script[data-wasm]").ok().flatten();
    let base = script.map(|script| script.unchecked_into::<web_sys::HtmlScriptElement>().src());
    web_sys::Url::new_with_base(path, &base.unwrap_or_default())
        .map_or_else(|_| path.to_owned(), |url| url.href())
}

/// Fetches one of the app's own static files.
pub async fn fetch(path: &str, signal: Option<&AbortSignal>) -> Result<Blob, Problem> {
    let options = RequestInit::new();
    options.set_signal(signal);
    let attempt = async {
        let response: Response =
            JsFuture::from(window().fetch_with_str_and_init(&asset(path), &options)).await?.into();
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

pub async fn bytes_of(blob: &Blob) -> Vec<u8> {
    let buffer = JsFuture::from(blob.array_buffer()).await;
    buffer.map(|buffer| Uint8Array::new(&buffer).to_vec()).unwrap_or_default()
}
