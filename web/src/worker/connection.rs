//! One running worker, and the messages to and from it.

use gloo_events::EventListener;
use serde::{Deserialize, Serialize};
use unwind_protocol::message::{FromWorker, ToWorker};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{ErrorEvent, MessageEvent, Worker};

use crate::browser::files::asset;

/// A browser object that passes through serde untouched.
#[derive(Serialize, Deserialize)]
pub struct Js(#[serde(with = "serde_wasm_bindgen::preserve")] pub JsValue);

/// Dropping it ends the worker.
pub struct Connection {
    worker: Worker,
    _listeners: [EventListener; 2],
}

impl Connection {
    /// Starts a worker. `receive` gets each message, or the reason why there will be no more.
    pub fn start(
        script: &'static str,
        receive: impl Fn(Result<FromWorker<Js>, String>) + Copy + 'static,
    ) -> Option<Self> {
        let worker = Worker::new(&asset(script)).ok()?;
        let messages = EventListener::new(&worker, "message", move |event| {
            let data = event.unchecked_ref::<MessageEvent>().data();
            let message = serde_wasm_bindgen::from_value(data);
            receive(message.map_err(|_| "it sent a message that cannot be read".to_owned()));
        });
        let errors = EventListener::new(&worker, "error", move |event| {
            let message = event.dyn_ref::<ErrorEvent>().map(ErrorEvent::message);
            receive(Err(message.unwrap_or_else(|| format!("{script} could not be loaded"))));
        });
        Some(Self { worker, _listeners: [messages, errors] })
    }

    /// A message that is lost shows as a worker that does not answer.
    pub fn post(&self, message: &ToWorker<Js>) {
        if let Ok(message) = serde_wasm_bindgen::to_value(message) {
            self.worker.post_message(&message).ok();
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
