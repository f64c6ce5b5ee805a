//! The queue of questions for a worker, and the files that it must be given.
//!
//! The questions of one moment go to the worker together, and the next wait until those are
//! answered, so a stale one can be withdrawn unsent. When the worker dies, the question that it
//! had begun fails, and a new worker gets the same files and the rest.
//!
//! On a first visit, recorded answers stand in for the engine until it has loaded.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

use gloo_timers::callback::Timeout;
use js_sys::Uint8Array;
use serde::de::DeserializeOwned;
use unwind_protocol::example::Recording;
use unwind_protocol::message::{FileId, FromWorker, Problem, Reply, Request, ToWorker, VERSION};
use unwind_protocol::playground::{Job, Outcome};
use web_sys::Blob;
use yew::platform::spawn_local;

use super::connection::{Connection, Js};
use crate::state::answers::unreadable;
use crate::state::effect::Pace;

/// An idle worker that does not acknowledge a question in this time is taken for dead.
const ACKNOWLEDGE_MS: u32 = 4_000;
/// A download that hangs raises no event in the page.
const START_MS: u32 = 60_000;
/// The worker starts this long after the last recorded answer, by when the example is drawn.
const HEAD_START_MS: u32 = 700;

thread_local! {
    static CLIENTS: [RefCell<Client>; 2] =
        [Service::Engine, Service::Assembler].map(|service| Client { service, ..Client::default() }.into());
}

#[derive(Clone, Copy, Default)]
enum Service {
    #[default]
    Engine,
    /// It is a download of its own, which only the playground and the designer start.
    Assembler,
}

impl Service {
    fn name(self) -> &'static str {
        ["engine", "assembler"][self as usize]
    }

    fn script(self) -> &'static str {
        ["unwind-worker_loader.js", "unwind-asm-worker_loader.js"][self as usize]
    }

    fn with<T>(self, change: impl FnOnce(&mut Client) -> T) -> T {
        CLIENTS.with(|clients| change(&mut clients[self as usize].borrow_mut()))
    }
}

pub struct Ticket(Service, u32);

/// An answer as the worker encoded it.
type Encoded = Result<Vec<u8>, Problem>;

struct Question {
    id: u32,
    pace: Pace,
    body: Vec<u8>,
    deliver: Box<dyn FnOnce(Encoded)>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Stopped,
    Starting,
    Running,
}

#[derive(Default)]
struct Client {
    service: Service,
    connection: Option<Connection>,
    phase: Phase,
    watchdog: Option<Timeout>,
    queue: VecDeque<Question>,
    /// With the worker, in order.
    sent: VecDeque<Question>,
    /// The worker has begun the first of `sent`.
    is_working: bool,
    files: HashMap<FileId, (String, Blob)>,
    last_question: u32,
    recording: Recording,
    on_trouble: Option<fn(Problem)>,
}

/// What to do once the client is no longer borrowed, as callbacks ask further questions.
#[derive(Default)]
struct Deliveries {
    replies: Vec<(Question, Encoded)>,
    trouble: Option<Problem>,
}

/// Starts the engine, unless a recording can answer for it at first. `on_trouble` hears of its death.
pub fn begin(recording: Recording, on_trouble: fn(Problem)) {
    update(Service::Engine, |client| {
        (client.recording, client.on_trouble) = (recording, Some(on_trouble));
        if client.recording.is_empty() { client.start() } else { Deliveries::default() }
    });
}

/// Hands a file to the engine. Its bytes are read later, and only in part.
pub fn add_file(id: FileId, name: String, blob: Blob) {
    Service::Engine.with(|client| {
        client.post_if_ready(&add_message(id, &name, &blob));
        client.files.insert(id, (name, blob));
    });
}

pub fn remove_file(id: FileId) {
    Service::Engine.with(|client| {
        client.files.remove(&id);
        client.post_if_ready(&ToWorker::RemoveFile(id));
    });
}

pub fn ask_engine(pace: Pace, request: &Request, deliver: impl FnOnce(Reply) + 'static) -> Ticket {
    enqueue(
        Service::Engine,
        pace,
        encode_request(request),
        Box::new(|reply| deliver(decode(reply))),
    )
}

pub fn ask_assembler(
    job: &Job,
    deliver: impl FnOnce(Result<Outcome, Problem>) + 'static,
) -> Ticket {
    let body = postcard::to_allocvec(job).unwrap_or_default();
    enqueue(Service::Assembler, Pace::Now, body, Box::new(|reply| deliver(decode(reply))))
}

/// Forgets a question, unless the worker already has it.
pub fn withdraw(Ticket(service, id): Ticket) {
    service.with(|client| client.queue.retain(|question| question.id != id));
}

/// Ends an assembler that hangs, with what it was given. The next job starts another.
pub fn abandon_assembler() {
    Service::Assembler.with(|client| {
        (client.connection, client.watchdog, client.phase) = (None, None, Phase::Stopped);
        client.sent.clear();
    });
}

fn enqueue(
    service: Service,
    pace: Pace,
    body: Vec<u8>,
    deliver: Box<dyn FnOnce(Encoded)>,
) -> Ticket {
    let id = service.with(Client::next_question);
    update(service, |client| {
        client.queue.push_back(Question { id, pace, body, deliver });
        client.serve_queue()
    });
    Ticket(service, id)
}

fn update(service: Service, change: impl FnOnce(&mut Client) -> Deliveries) {
    let (deliveries, on_trouble) = service.with(|client| (change(client), client.on_trouble));
    if let Some((on_trouble, trouble)) = on_trouble.zip(deliveries.trouble) {
        on_trouble(trouble);
    }
    for (question, reply) in deliveries.replies {
        (question.deliver)(reply);
    }
    // The replies have scheduled a render, whose questions are in the queue by the time these run.
    if service.with(|client| !client.queue.is_empty() && client.sent.is_empty()) {
        spawn_local(async move { service.with(|client| client.send_next(Pace::Now)) });
        Timeout::new(0, move || service.with(|client| client.send_next(Pace::Ahead))).forget();
    }
}

fn receive(service: Service, message: Result<FromWorker<Js>, String>) {
    match message {
        Ok(FromWorker::Ready { version }) => update(service, |client| client.greet(&version)),
        Ok(FromWorker::Received { id }) => service.with(|client| client.acknowledge(id)),
        Ok(FromWorker::Answer { id, body }) => update(service, |client| client.finish(id, &body)),
        Ok(FromWorker::Panicked { message }) | Err(message) => {
            update(service, |client| client.restart(&message));
        }
    }
}

fn add_message(id: FileId, name: &str, blob: &Blob) -> ToWorker<Js> {
    ToWorker::AddFile { id, name: name.to_owned(), blob: Js(blob.into()) }
}

fn encode_request(request: &Request) -> Vec<u8> {
    postcard::to_allocvec(request).unwrap_or_default()
}

fn decode<T: DeserializeOwned>(reply: Encoded) -> Result<T, Problem> {
    postcard::from_bytes(&reply?).unwrap_or_else(|_| Err(unreadable()))
}

impl Client {
    fn next_question(&mut self) -> u32 {
        self.last_question += 1;
        self.last_question
    }

    /// Answers what the recording can, and sees to it that a worker will answer the rest.
    fn serve_queue(&mut self) -> Deliveries {
        let mut replies = Vec::new();
        for question in std::mem::take(&mut self.queue) {
            match self.recording.iter().find(|(request, _)| *request == question.body) {
                Some((_, reply)) => replies.push((question, Ok(reply.clone()))),
                None => self.queue.push_back(question),
            }
        }
        if matches!(self.phase, Phase::Stopped) {
            let service = self.service;
            self.watchdog =
                Some(Timeout::new(HEAD_START_MS, move || update(service, Client::wake)));
        }
        let is_needed = self.queue.iter().any(|question| question.pace != Pace::Ahead);
        let mut deliveries = if is_needed { self.wake() } else { Deliveries::default() };
        deliveries.replies.extend(replies);
        deliveries
    }

    fn wake(&mut self) -> Deliveries {
        if matches!(self.phase, Phase::Stopped) { self.start() } else { Deliveries::default() }
    }

    fn post_if_ready(&self, message: &ToWorker<Js>) {
        if let Some(connection) = &self.connection
            && !matches!(self.phase, Phase::Starting)
        {
            connection.post(message);
        }
    }

    fn watch(&mut self, milliseconds: u32) {
        let service = self.service;
        let give_up = move || receive(service, Err("it does not respond".to_owned()));
        self.watchdog = Some(Timeout::new(milliseconds, give_up));
    }

    fn start(&mut self) -> Deliveries {
        let service = self.service;
        self.connection = Connection::start(service.script(), move |it| receive(service, it));
        if self.connection.is_none() {
            return self.stop(&format!(
                "This browser would not start a Web Worker for the {}.",
                service.name()
            ));
        }
        self.phase = Phase::Starting;
        self.watch(START_MS);
        Deliveries::default()
    }

    /// Fails every question. The next one tries a new worker.
    fn stop(&mut self, reason: &str) -> Deliveries {
        (self.connection, self.watchdog, self.phase) = (None, None, Phase::Stopped);
        let problem = Problem::error(reason);
        let fail = |question| (question, Err(problem.clone()));
        Deliveries { replies: self.queue.drain(..).map(fail).collect(), trouble: Some(problem) }
    }

    fn greet(&mut self, version: &str) -> Deliveries {
        if version != VERSION {
            let name = self.service.name();
            return self.stop(&format!(
                "The page (version {VERSION}) and its {name} (version {version}) come from \
                 different builds. Reload the page to update both."
            ));
        }
        (self.watchdog, self.phase, self.recording) = (None, Phase::Running, Recording::new());
        for (&id, (name, blob)) in &self.files {
            self.post_if_ready(&add_message(id, name, blob));
        }
        Deliveries::default()
    }

    fn send_next(&mut self, slowest: Pace) {
        if !matches!(self.phase, Phase::Running) || !self.sent.is_empty() {
            return;
        }
        (self.sent, self.queue) = self.queue.drain(..).partition(|it| it.pace == Pace::Now);
        let due = self.queue.iter().enumerate().filter(|(_, it)| it.pace <= slowest);
        if let Some((next, _)) = due.min_by_key(|(_, it)| it.pace).filter(|_| self.sent.is_empty())
        {
            self.sent.extend(self.queue.remove(next));
        }
        for question in &self.sent {
            let body = Js(Uint8Array::from(&question.body[..]).into());
            self.post_if_ready(&ToWorker::Ask { id: question.id, body });
        }
        self.await_acknowledgement();
    }

    fn await_acknowledgement(&mut self) {
        self.is_working = false;
        if !self.sent.is_empty() {
            self.watch(ACKNOWLEDGE_MS);
        }
    }

    fn acknowledge(&mut self, id: u32) {
        if self.sent.front().is_some_and(|question| question.id == id) {
            (self.watchdog, self.is_working) = (None, true);
        }
    }

    fn finish(&mut self, id: u32, body: &Js) -> Deliveries {
        let Some(question) = self.sent.pop_front_if(|question| question.id == id) else {
            return Deliveries::default();
        };
        self.await_acknowledgement();
        let reply = Ok(Uint8Array::from(body.0.clone()).to_vec());
        Deliveries { replies: vec![(question, reply)], trouble: None }
    }

    fn restart(&mut self, cause: &str) -> Deliveries {
        let name = self.service.name();
        if !matches!(self.phase, Phase::Running) {
            return self.stop(&format!("The {name} could not start: {cause}."));
        }
        let blamed = std::mem::take(&mut self.is_working).then(|| self.sent.pop_front()).flatten();
        self.queue = self.sent.drain(..).chain(self.queue.drain(..)).collect();
        let mut deliveries = self.start();
        let failure = || Err(Problem::error(format!("The {name} stopped while working on this.")));
        deliveries.replies.extend(blamed.map(|question| (question, failure())));
        deliveries.trouble.get_or_insert_with(|| {
            Problem::warning(format!(
                "The {name}'s worker stopped ({cause}) and was restarted. \
                 Your files and edits are kept."
            ))
        });
        deliveries
    }
}
