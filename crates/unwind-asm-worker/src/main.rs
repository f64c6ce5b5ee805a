//! The assembler in a Web Worker of its own, so that only the playground and designer fetch it.

use js_sys::Uint8Array;
use unwind_protocol::message::VERSION;
use unwind_protocol::playground::{Job, Outcome};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

fn main() {
    std::panic::set_hook(Box::new(|panic| post(&Outcome::Panicked(panic.to_string()))));
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
        let job = postcard::from_bytes(&Uint8Array::from(event.data()).to_vec());
        post(&job.map_or_else(|_| Outcome::Panicked("it could not read its job".into()), run));
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    post(&Outcome::Ready(VERSION.to_owned()));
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

fn post(outcome: &Outcome) {
    let bytes = postcard::to_allocvec(outcome).unwrap_or_default();
    scope().post_message(&Uint8Array::from(&bytes[..])).ok();
}
