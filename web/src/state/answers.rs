//! The questions that the state has asked, and the answers that have come.
//!
//! A rule reads an answer as if it were at hand. If it is not, the question is sent, the rule gives
//! up with [`Waiting`], and it is run again after the next intent. A question that no rule has asked
//! in a whole update is withdrawn and its answer forgotten, so a stale reply can change nothing.

use std::any::Any;
use std::rc::Rc;

use unwind_protocol::explore;
use unwind_protocol::message::{Problem, Query, Request};
use unwind_protocol::playground::{Job, Outcome};

use super::effect::{Answer, Effect, Pace, Question, QuestionId, Reply};

pub struct Waiting;

/// What a rule comes to, unless it must wait.
pub type Ready<T = ()> = Result<T, Waiting>;
pub type Known<T> = Ready<Result<Rc<T>, Problem>>;

/// Takes an answer out of its envelope.
type Unwrap = fn(Answer) -> Option<Rc<dyn Any>>;

struct Asked {
    id: QuestionId,
    question: Rc<Question>,
    unwrap: Unwrap,
    reply: Option<Result<Rc<dyn Any>, Problem>>,
    /// How soon this update wants it, if at all.
    wanted: Option<Pace>,
    sent: Option<Pace>,
}

#[derive(Default)]
pub struct Answers {
    asked: Vec<Asked>,
    last_id: u32,
}

impl Answers {
    pub fn engine<Q: Query<Answer: 'static>>(&mut self, pace: Pace, query: Q) -> Known<Q::Answer> {
        self.get(pace, Question::Engine(query.into()), |answer| match answer {
            Answer::Engine(response) => Some(Rc::new(Q::answer(response)?)),
            _ => None,
        })
    }

    pub fn assembler(&mut self, job: Job) -> Known<Outcome> {
        self.get(Pace::Later, Question::Assembler(job), |answer| match answer {
            Answer::Assembler(outcome) => Some(Rc::new(outcome)),
            _ => None,
        })
    }

    pub fn download(&mut self, path: String) -> Known<Vec<u8>> {
        self.get(Pace::Later, Question::Download(path), |answer| match answer {
            Answer::Download(bytes) => Some(Rc::new(bytes)),
            _ => None,
        })
    }

    pub fn stored(&mut self, prefix: String) -> Known<Vec<(String, String)>> {
        self.get(Pace::Later, Question::Stored(prefix), |answer| match answer {
            Answer::Stored(entries) => Some(Rc::new(entries)),
            _ => None,
        })
    }

    /// Whether the engine is working on something that the user is waiting to see.
    pub fn is_due(&self) -> bool {
        self.asked.iter().any(|asked| asked.sent == Some(Pace::Now) && asked.reply.is_none())
    }

    /// Returns whether anything on show may depend on it.
    pub(super) fn receive(&mut self, id: QuestionId, reply: Reply) -> bool {
        let Some(asked) = self.asked.iter_mut().find(|asked| asked.id == id) else { return false };
        let unwrap = |answer| (asked.unwrap)(answer).ok_or_else(unreadable);
        asked.reply = Some(reply.and_then(unwrap));
        asked.sent != Some(Pace::Ahead)
    }

    /// Forgets what has failed, and what may be hanging on the network, so that it is asked again.
    pub(super) fn retry(&mut self, effects: &mut Vec<Effect>) {
        let is_stuck = |asked: &mut Asked| match &asked.reply {
            Some(reply) => reply.is_err(),
            None => !matches!(*asked.question, Question::Engine(_)),
        };
        effects.extend(self.asked.extract_if(.., is_stuck).map(|asked| Effect::Withdraw(asked.id)));
    }

    /// Has the code and the stack asked about again, as new files may hold their source lines.
    pub(super) fn forget_sources(&mut self, effects: &mut Vec<Effect>) {
        use explore::Request::{ListLines, Locate, ShowFunction};
        let has_source = |asked: &mut Asked| {
            matches!(
                *asked.question,
                Question::Engine(
                    Request::Stack(_)
                        | Request::Explore(Locate(_) | ShowFunction(_) | ListLines(_))
                )
            )
        };
        effects
            .extend(self.asked.extract_if(.., has_source).map(|asked| Effect::Withdraw(asked.id)));
    }

    /// Ends an update: sends the new questions, and drops those that it did not ask.
    pub(super) fn settle(&mut self, effects: &mut Vec<Effect>) {
        self.asked.retain_mut(|asked| {
            let wanted = asked.wanted.take();
            if asked.reply.is_some() {
                return wanted.is_some();
            }

            let is_sent_in_time = asked.sent.zip(wanted).is_some_and(|(sent, now)| sent <= now);
            if !is_sent_in_time {
                effects.extend(asked.sent.map(|_| Effect::Withdraw(asked.id)));
                effects.extend(wanted.map(|it| Effect::Ask(asked.id, asked.question.clone(), it)));
                asked.sent = wanted;
            }
            wanted.is_some()
        });
    }

    fn get<T: 'static>(&mut self, pace: Pace, question: Question, unwrap: Unwrap) -> Known<T> {
        let reply = self.find(pace, question, unwrap).ok_or(Waiting)?;
        Ok(reply.and_then(|answer| answer.downcast().map_err(|_| unreadable())))
    }

    fn find(
        &mut self,
        pace: Pace,
        question: Question,
        unwrap: Unwrap,
    ) -> Option<Result<Rc<dyn Any>, Problem>> {
        if let Some(asked) = self.asked.iter_mut().find(|asked| *asked.question == question) {
            asked.wanted = Some(asked.wanted.map_or(pace, |wanted| wanted.min(pace)));
            return asked.reply.clone();
        }

        self.last_id += 1;
        let (id, question) = (QuestionId(self.last_id), Rc::new(question));
        self.asked.push(Asked {
            id,
            question,
            unwrap,
            reply: None,
            wanted: Some(pace),
            sent: None,
        });
        None
    }
}

pub fn unreadable() -> Problem {
    Problem::error("A worker's answer could not be read. Reload the page.")
}
