//! Does what the state asks for.

use std::cell::RefCell;
use std::collections::HashMap;

use gloo_timers::callback::Timeout;
use unwind_protocol::message::Problem;
use web_sys::{AbortController, Blob};
use yew::platform::spawn_local;

use crate::browser::files::{blob, bytes_of, fetch};
use crate::browser::storage::Store;
use crate::browser::{history, vault};
use crate::state::effect::{Answer, Contents, Effect, Pace, Question, QuestionId, Reply};
use crate::state::intent::Intent;
use crate::worker::client::{self, Ticket};

const NOT_STORED: &str = "The browser would not store your text: its storage is full or turned off. \
    The text stays in this tab until you reload or close it, so copy what you want to keep.";

thread_local! {
    static ASKED: RefCell<HashMap<QuestionId, Request>> = RefCell::default();
    static ALARM: RefCell<Option<Timeout>> = const { RefCell::new(None) };
}

/// The way to withdraw a question.
enum Request {
    Worker(Ticket),
    Download(AbortController),
}

pub fn carry_out(effect: Effect, send: fn(Intent)) {
    let warn = move || send(Intent::Notify(Problem::warning(NOT_STORED)));
    match effect {
        Effect::AddFile(id, file) => {
            let contents = match file.contents {
                Contents::Bytes(bytes) => blob(&bytes),
                Contents::Handle(handle) => {
                    handle.downcast_ref::<Blob>().cloned().unwrap_or_else(|| blob(&[]))
                }
            };
            client::add_file(id, file.name, contents);
        }
        Effect::RemoveFile(id) => client::remove_file(id),

        Effect::Ask(id, question, pace) => {
            let request = ask(&question, pace, move |reply| {
                ASKED.with_borrow_mut(|asked| asked.remove(&id));
                send(Intent::Answered(id, Box::new(reply)));
            });
            ASKED.with_borrow_mut(|asked| asked.extend(request.map(|request| (id, request))));
        }
        Effect::Withdraw(id) => match ASKED.with_borrow_mut(|asked| asked.remove(&id)) {
            Some(Request::Worker(ticket)) => client::withdraw(ticket),
            Some(Request::Download(controller)) => controller.abort(),
            None => {}
        },
        Effect::RestartAssembler => client::abandon_assembler(),

        Effect::MarkStep { step, is_new } => history::write(step, None, is_new),
        Effect::WriteAddress { step, fragment } => history::write(step, Some(&fragment), false),
        Effect::WakeIn(delay) => ALARM.set(Some(Timeout::new(delay, move || send(Intent::Wake)))),

        Effect::Remember(key, value) => _ = Store::Local.set(&key, &value),
        Effect::StoreDraft { new, old } => vault::store_draft(new, old, warn),
        Effect::KeepInTab { key, text, is_typed: true } => vault::keep_in_tab(&key, text, warn),
        Effect::KeepInTab { key, text, .. } => vault::keep_in_tab(&key, text, || ()),
    }
}

fn ask(question: &Question, pace: Pace, deliver: impl FnOnce(Reply) + 'static) -> Option<Request> {
    match question {
        Question::Engine(request) => {
            let deliver = |reply: Result<_, _>| deliver(reply.map(Answer::Engine));
            Some(Request::Worker(client::ask_engine(pace, request, deliver)))
        }
        Question::Assembler(job) => {
            let deliver = |reply: Result<_, _>| deliver(reply.map(Answer::Assembler));
            Some(Request::Worker(client::ask_assembler(job, deliver)))
        }
        Question::Download(path) => {
            let controller = AbortController::new().ok();
            let (path, signal) = (path.clone(), controller.as_ref().map(AbortController::signal));
            spawn_local(async move {
                deliver(match fetch(&path, signal.as_ref()).await {
                    Ok(file) => Ok(Answer::Download(bytes_of(&file).await)),
                    Err(problem) => Err(problem),
                });
            });
            controller.map(Request::Download)
        }
        Question::Stored(prefix) => {
            let prefix = prefix.clone();
            spawn_local(async move { deliver(Ok(Answer::Stored(vault::drafts(&prefix).await))) });
            None
        }
    }
}
