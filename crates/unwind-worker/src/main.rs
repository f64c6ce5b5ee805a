//! The engine in a Web Worker: takes files and questions from the page, and posts the answers.

mod blob_source;

use std::sync::Arc;

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use unwind_protocol::message::{FromWorker, Problem, Reply, ToWorker, VERSION};
use unwind_views::Engine;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use blob_source::BlobSource;

/// A browser object that passes through serde untouched.
#[derive(Serialize, Deserialize)]
struct Js(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue);

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        post(&FromWorker::Panicked { message: panic.to_string() });
    }));
    let mut engine = Engine::default();
    let on_message = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        if let Ok(message) = serde_wasm_bindgen::from_value(event.data()) {
            handle(&mut engine, message);
        }
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    post(&FromWorker::Ready { version: VERSION.to_owned() });
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// The page takes a worker whose messages are lost for dead, and starts another.
fn post(message: &FromWorker<Js>) {
    if let Ok(message) = serde_wasm_bindgen::to_value(message) {
        scope().post_message(&message).ok();
    }
}

fn handle(engine: &mut Engine, message: ToWorker<Js>) {
    match message {
        ToWorker::AddFile { id, name, blob } => {
            engine.add_file(id, name, Arc::new(BlobSource::new(id, blob.0.unchecked_into())));
        }
        ToWorker::RemoveFile(id) => engine.remove_file(id),
        ToWorker::Ask { id, body } => {
            post(&FromWorker::Received { id });
            let reply: Reply = postcard::from_bytes(&Uint8Array::from(body.0).to_vec())
                .map_err(|_| Problem::error("The engine could not read the page's request."))
                .and_then(|request| engine.answer(request));
            let bytes = postcard::to_allocvec(&reply).unwrap_or_default();
            post(&FromWorker::Answer { id, body: Js(Uint8Array::from(&bytes[..]).into()) });
        }
    }
}
