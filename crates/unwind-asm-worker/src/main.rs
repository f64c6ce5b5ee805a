//! The assembler in a Web Worker of its own, so that only the playground and designer fetch it.

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use unwind_protocol::message::{FromWorker, Problem, ToWorker, VERSION};
use unwind_protocol::playground::{Job, Outcome};
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

/// A browser object that passes through serde untouched.
#[derive(Serialize, Deserialize)]
struct Js(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue);

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        post(&FromWorker::Panicked { message: panic.to_string() });
    }));
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
        if let Ok(ToWorker::Ask { id, body }) = serde_wasm_bindgen::from_value(event.data()) {
            answer(id, body);
        }
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    post(&FromWorker::Ready { version: VERSION.to_owned() });
}

fn answer(id: u32, job: Js) {
    post(&FromWorker::Received { id });
    let job = postcard::from_bytes(&Uint8Array::from(job.0).to_vec());
    let reply = job.map(run).map_err(|_| Problem::error("The assembler could not read its job."));

    let bytes = postcard::to_allocvec(&reply).unwrap_or_default();
    post(&FromWorker::Answer { id, body: Js(Uint8Array::from(&bytes[..]).into()) });
}

fn run(job: Job) -> Outcome {
    match job {
        Job::Assemble(source) => {
            Outcome::Assembled(unwind_asm::assemble(&source.text, source.target))
        }
        Job::Transcribe(code) => Outcome::Transcribed(unwind_asm::transcribe(&code)),
        Job::Design(design) => {
            Outcome::Designed(unwind_asm::design(&design).map_err(|error| error.to_string()))
        }
    }
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(message: &FromWorker<Js>) {
    if let Ok(message) = serde_wasm_bindgen::to_value(message) {
        scope().post_message(&message).ok();
    }
}
