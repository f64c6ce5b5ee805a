//! The library for JavaScript. `npm/program.js` is its only caller.

use js_sys::{JSON, Reflect};
use serde::Serialize;
use unwind_explorer::{Error, Input, Program};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

type Answer<T = JsValue> = Result<T, JsValue>;

#[wasm_bindgen]
pub struct Opened(Program);

#[wasm_bindgen]
impl Opened {
    #[wasm_bindgen(constructor)]
    pub fn new(name: String, bytes: Vec<u8>) -> Answer<Self> {
        Program::open(Input::bytes(name, bytes)).map(Self).map_err(thrown)
    }

    pub fn add(&mut self, name: String, bytes: Vec<u8>) -> Answer<()> {
        self.0.add(Input::bytes(name, bytes)).map_err(thrown)
    }

    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    /// An entry at a time, as the whole can be longer than a JavaScript string.
    pub fn table(&self) -> Answer<Vec<JsValue>> {
        self.0.table().map_err(thrown)?.map(plain).collect()
    }

    pub fn at(&self, place: &str) -> Answer {
        plain(self.0.at(place).map_err(thrown)?)
    }

    pub fn check(&self) -> Answer {
        plain(self.0.check().map_err(thrown)?)
    }

    pub fn unwind(&self, name: String, bytes: Vec<u8>, thread: Option<u32>) -> Answer {
        let stack = Input::bytes(name, bytes);
        let backtrace = match thread {
            Some(thread) => self.0.unwind_thread(stack, thread),
            None => self.0.unwind(stack),
        };
        plain(backtrace.map_err(thrown)?)
    }
}

/// By way of JSON, so that it is just what the CLI's reader would get.
fn plain(value: impl Serialize) -> Answer {
    JSON::parse(&serde_json::to_string(&value).map_err(|error| error.to_string())?)
}

fn thrown(error: Error) -> JsValue {
    let thrown = js_sys::Error::new(&error.to_string());
    let marked = plain(error.kind()).and_then(|kind| Reflect::set(&thrown, &"kind".into(), &kind));
    marked.err().unwrap_or(thrown.into())
}
