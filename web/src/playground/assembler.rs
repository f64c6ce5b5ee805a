//! Talks to the assembler's worker, which starts at the first job and again after a crash.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use js_sys::Uint8Array;
use unwind_protocol::message::{Problem, VERSION};
use unwind_protocol::playground::{Job, Outcome};
use wasm_bindgen::JsCast;
use web_sys::{MessageEvent, Worker};
use yew::platform::pinned::oneshot;
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::ui::browser::asset;

const SCRIPT: &str = "unwind-asm-worker_loader.js";
/// A worker whose wasm cannot be fetched, or which the browser has ended, raises no event.
const PATIENCE_MS: u32 = 60_000;

type Reply = Result<Outcome, Problem>;

thread_local! {
    static CONNECTION: RefCell<Option<Connection>> = const { RefCell::new(None) };
}

struct Connection {
    worker: Worker,
    is_ready: bool,
    /// The first is with the worker, once that is ready.
    queue: VecDeque<(Vec<u8>, oneshot::Sender<Reply>)>,
    watchdog: Option<Timeout>,
    _listeners: [EventListener; 2],
}

pub async fn run(job: &Job) -> Reply {
    let (sender, receiver) = oneshot::channel();
    let body = postcard::to_allocvec(job).unwrap_or_default();
    CONNECTION.with_borrow_mut(|connection| {
        *connection = connection.take().or_else(Connection::start);
        if let Some(connection) = connection {
            connection.queue.push_back((body, sender));
            if connection.queue.len() == 1 {
                connection.send_first();
            }
        }
    });
    receiver.await.unwrap_or_else(|_| Err(stopped("the browser would not start it")))
}

/// The last job that was finished, with its reply. While the worker is busy, only the newest waits.
#[hook]
pub fn use_job(job: Job) -> Option<Rc<(Job, Reply)>> {
    let finished = use_state(|| None::<Rc<(Job, Reply)>>);
    let is_busy = use_mut_ref(|| false);
    let is_current = finished.as_ref().is_some_and(|finished| finished.0 == job);
    let setter = finished.setter();
    use_effect(move || {
        if !is_current && !is_busy.replace(true) {
            spawn_local(async move {
                let reply = run(&job).await;
                is_busy.replace(false);
                setter.set(Some(Rc::new((job, reply))));
            });
        }
    });
    (*finished).clone()
}

impl Connection {
    fn start() -> Option<Self> {
        let worker = Worker::new(&asset(SCRIPT)).ok()?;
        let messages = EventListener::new(&worker, "message", |event| {
            let bytes = Uint8Array::from(event.unchecked_ref::<MessageEvent>().data()).to_vec();
            postcard::from_bytes(&bytes)
                .map_or_else(|_| fail("its answer cannot be read"), receive);
        });
        let errors = EventListener::new(&worker, "error", |_| fail("it could not be loaded"));
        let _listeners = [messages, errors];
        Some(Self { worker, is_ready: false, queue: VecDeque::new(), watchdog: None, _listeners })
    }

    fn send_first(&mut self) {
        let first = self.queue.front();
        self.watchdog = first.map(|_| Timeout::new(PATIENCE_MS, || fail("it does not respond")));
        if let Some((body, _)) = first.filter(|_| self.is_ready) {
            self.worker.post_message(&Uint8Array::from(&body[..])).ok();
        }
    }
}

fn receive(outcome: Outcome) {
    match outcome {
        Outcome::Panicked(message) => fail(&message),
        Outcome::Ready(version) if version != VERSION => {
            fail("it is from another build; reload the page")
        }
        outcome => CONNECTION.with_borrow_mut(|connection| {
            let Some(connection) = connection else { return };
            if std::mem::replace(&mut connection.is_ready, true)
                && let Some((_, sender)) = connection.queue.pop_front()
            {
                sender.send(Ok(outcome)).ok();
            }
            connection.send_first();
        }),
    }
}

fn fail(cause: &str) {
    let Some(connection) = CONNECTION.take() else { return };
    connection.worker.terminate();
    for (_, sender) in connection.queue {
        sender.send(Err(stopped(cause))).ok();
    }
}

fn stopped(cause: &str) -> Problem {
    Problem::error(format!(
        "The assembler stopped: {cause}. Your text is kept, and the next edit tries again."
    ))
}
