//! The queue of questions, and the files that any worker must be given.
//!
//! The questions of one render go to the worker together, and the next wait until those are
//! answered, so a stale one can be withdrawn unsent. When the worker dies, the question that it
//! had begun fails, and a new worker gets the same files and the rest.
//!
//! On a first visit, recorded answers stand in for the worker until it has loaded.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

use gloo_timers::callback::Timeout;
use js_sys::Uint8Array;
use unwind_protocol::example::{self, Recording};
use unwind_protocol::message::{
    FileId, FromWorker, Problem, Query, Reply, Request, ToWorker, VERSION,
};
use web_sys::Blob;
use yew::Callback;
use yew::platform::spawn_local;

use super::connection::{Connection, Js};

/// An idle worker that does not acknowledge a question in this time is taken for dead.
const ACKNOWLEDGE_MS: u32 = 4_000;
/// A worker whose wasm cannot be fetched or compiled raises no event in the page.
const START_MS: u32 = 60_000;
/// The worker starts this long after the last recorded answer, by when the example is drawn.
const HEAD_START_MS: u32 = 700;

thread_local! {
    static CLIENT: RefCell<Client> = RefCell::default();
}

pub struct Ticket(u32);

/// How soon a question is sent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    Now,
    /// It may take long, and the user is not waiting for it: it goes alone, after those.
    Later,
    /// Its answer may never be needed: it goes alone and last, and starts no worker.
    Ahead,
}

struct Question {
    id: u32,
    pace: Pace,
    body: Vec<u8>,
    deliver: Box<dyn FnOnce(Reply)>,
}

#[derive(Default)]
enum Phase {
    /// Questions wait until the page knows whether it shows the example.
    #[default]
    Undecided,
    Stopped,
    Starting,
    Running,
}

#[derive(Default)]
struct Client {
    connection: Option<Connection>,
    phase: Phase,
    watchdog: Option<Timeout>,
    queue: VecDeque<Question>,
    /// With the worker, in order.
    sent: VecDeque<Question>,
    /// The worker has begun the first of `sent`.
    is_working: bool,
    files: BTreeMap<FileId, (String, Blob)>,
    last_question: u32,
    files_added: u32,
    recording: Recording,
    on_trouble: Callback<Problem>,
}

/// What to do once the client is no longer borrowed, as callbacks ask further questions.
#[derive(Default)]
struct Outcome {
    replies: Vec<(Question, Reply)>,
    trouble: Option<Problem>,
}

/// Sets who hears about a worker that has died.
pub fn on_trouble(callback: Callback<Problem>) {
    CLIENT.with_borrow_mut(|client| client.on_trouble = callback);
}

/// Starts answering. `recording` is empty unless the first file is the example.
pub fn begin(recording: Recording) {
    update(|client| {
        (client.recording, client.phase) = (recording, Phase::Stopped);
        if client.recording.is_empty() {
            return client.start();
        }
        client.serve_queue()
    });
}

/// Hands a file to the engine. Its bytes are read later, and only in part.
pub fn add_file(name: String, blob: Blob) -> FileId {
    CLIENT.with_borrow_mut(|client| {
        let id = FileId(example::FILE.0 + client.files_added);
        client.files_added += 1;
        client.post_if_ready(&add_message(id, &name, &blob));
        client.files.insert(id, (name, blob));
        id
    })
}

pub fn remove_file(id: FileId) {
    CLIENT.with_borrow_mut(|client| {
        client.files.remove(&id);
        client.post_if_ready(&ToWorker::RemoveFile(id));
    });
}

pub fn send<Q: Query>(
    pace: Pace,
    query: Q,
    deliver: impl FnOnce(Result<Q::Answer, Problem>) + 'static,
) -> Ticket {
    let deliver = move |reply: Reply| {
        deliver(reply.and_then(|response| Q::answer(response).ok_or_else(unreadable)));
    };
    enqueue(pace, &query.into(), Box::new(deliver))
}

/// Forgets a question, unless the worker already has it.
pub fn withdraw(ticket: Ticket) {
    CLIENT.with_borrow_mut(|client| client.queue.retain(|question| question.id != ticket.0));
}

fn enqueue(pace: Pace, request: &Request, deliver: Box<dyn FnOnce(Reply)>) -> Ticket {
    let id = CLIENT.with_borrow_mut(Client::next_question);
    let body = postcard::to_allocvec(request).unwrap_or_default();
    update(|client| {
        client.queue.push_back(Question { id, pace, body, deliver });
        client.serve_queue()
    });
    Ticket(id)
}

fn update(change: impl FnOnce(&mut Client) -> Outcome) {
    let (outcome, on_trouble) =
        CLIENT.with_borrow_mut(|client| (change(client), client.on_trouble.clone()));
    if let Some(trouble) = outcome.trouble {
        on_trouble.emit(trouble);
    }
    for (question, reply) in outcome.replies {
        (question.deliver)(reply);
    }
    // The replies have scheduled a render, whose questions are in the queue by the time these run.
    spawn_local(async { CLIENT.with_borrow_mut(|client| client.send_next(Pace::Now)) });
    Timeout::new(0, || CLIENT.with_borrow_mut(|client| client.send_next(Pace::Ahead))).forget();
}

fn receive(message: Result<FromWorker<Js>, String>) {
    update(|client| match message {
        Ok(FromWorker::Ready { version }) => client.greet(&version),
        Ok(FromWorker::Received { id }) => client.acknowledge(id),
        Ok(FromWorker::Answer { id, body }) => client.finish(id, &body),
        Ok(FromWorker::Panicked { message }) | Err(message) => client.restart(&message),
    });
}

fn add_message(id: FileId, name: &str, blob: &Blob) -> ToWorker<Js> {
    ToWorker::AddFile { id, name: name.to_owned(), blob: Js(blob.into()) }
}

fn decode(reply: &[u8]) -> Reply {
    postcard::from_bytes(reply).unwrap_or_else(|_| Err(unreadable()))
}

fn unreadable() -> Problem {
    Problem::error("The engine's answer could not be read. Reload the page.")
}

impl Client {
    fn next_question(&mut self) -> u32 {
        self.last_question += 1;
        self.last_question
    }

    /// Answers what the recording can, and sees to it that a worker will answer the rest.
    fn serve_queue(&mut self) -> Outcome {
        let mut replies = Vec::new();
        for question in std::mem::take(&mut self.queue) {
            match self.recording.iter().find(|(request, _)| *request == question.body) {
                Some((_, reply)) => replies.push((question, decode(reply))),
                None => self.queue.push_back(question),
            }
        }
        if matches!(self.phase, Phase::Stopped) {
            self.watchdog = Some(Timeout::new(HEAD_START_MS, || update(Client::wake)));
        }
        let is_needed = self.queue.iter().any(|question| question.pace != Pace::Ahead);
        let mut outcome = if is_needed { self.wake() } else { Outcome::default() };
        outcome.replies.extend(replies);
        outcome
    }

    fn wake(&mut self) -> Outcome {
        if matches!(self.phase, Phase::Stopped) { self.start() } else { Outcome::default() }
    }

    fn post_if_ready(&self, message: &ToWorker<Js>) {
        if let Some(connection) = &self.connection
            && !matches!(self.phase, Phase::Starting)
        {
            connection.post(message);
        }
    }

    fn watch(&mut self, milliseconds: u32) {
        let give_up = || receive(Err("it does not respond".to_owned()));
        self.watchdog = Some(Timeout::new(milliseconds, give_up));
    }

    fn start(&mut self) -> Outcome {
        self.connection = Connection::start(receive);
        if self.connection.is_none() {
            return self.stop("This browser would not start a Web Worker for the engine.");
        }
        self.phase = Phase::Starting;
        self.watch(START_MS);
        Outcome::default()
    }

    /// Fails every question. The next one tries a new worker.
    fn stop(&mut self, reason: &str) -> Outcome {
        (self.connection, self.watchdog, self.phase) = (None, None, Phase::Stopped);
        let problem = Problem::error(reason);
        let fail = |question| (question, Err(problem.clone()));
        Outcome { replies: self.queue.drain(..).map(fail).collect(), trouble: Some(problem) }
    }

    fn greet(&mut self, version: &str) -> Outcome {
        if version != VERSION {
            return self.stop(&format!(
                "The page (version {VERSION}) and its engine (version {version}) come from \
                 different builds. Reload the page to update both."
            ));
        }
        (self.watchdog, self.phase, self.recording) = (None, Phase::Running, Recording::new());
        for (&id, (name, blob)) in &self.files {
            self.post_if_ready(&add_message(id, name, blob));
        }
        Outcome::default()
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

    fn acknowledge(&mut self, id: u32) -> Outcome {
        if self.sent.front().is_some_and(|question| question.id == id) {
            (self.watchdog, self.is_working) = (None, true);
        }
        Outcome::default()
    }

    fn finish(&mut self, id: u32, body: &Js) -> Outcome {
        let Some(question) = self.sent.pop_front_if(|question| question.id == id) else {
            return Outcome::default();
        };
        self.await_acknowledgement();
        let reply = decode(&Uint8Array::from(body.0.clone()).to_vec());
        Outcome { replies: vec![(question, reply)], trouble: None }
    }

    fn restart(&mut self, cause: &str) -> Outcome {
        if !matches!(self.phase, Phase::Running) {
            return self.stop(&format!("The engine could not start: {cause}."));
        }
        let blamed = std::mem::take(&mut self.is_working).then(|| self.sent.pop_front()).flatten();
        self.queue = self.sent.drain(..).chain(self.queue.drain(..)).collect();
        let mut outcome = self.start();
        let failure = || Err(Problem::error("The engine stopped while working on this."));
        outcome.replies.extend(blamed.map(|question| (question, failure())));
        outcome.trouble.get_or_insert_with(|| {
            Problem::warning(format!(
                "The engine's worker stopped ({cause}) and was restarted. \
                 Your files and edits are kept."
            ))
        });
        outcome
    }
}
