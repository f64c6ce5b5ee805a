//! For what a component only draws, such as a page of a list. An answer that changes the state is
//! asked for by the state.

use std::rc::Rc;

use unwind_protocol::message::{Problem, Query};
use yew::platform::pinned::oneshot;
use yew::prelude::*;

use super::client::{self, Ticket};
use crate::state::answers::unreadable;
use crate::state::effect::Pace;

fn send<Q: Query>(
    pace: Pace,
    query: Q,
    deliver: impl FnOnce(Result<Q::Answer, Problem>) + 'static,
) -> Ticket {
    client::ask_engine(pace, &query.into(), move |reply| {
        deliver(reply.and_then(|response| Q::answer(response).ok_or_else(unreadable)));
    })
}

pub async fn ask<Q: Query + 'static>(query: Q) -> Result<Q::Answer, Problem> {
    let (sender, receiver) = oneshot::channel();
    send(Pace::Now, query, move |answer| drop(sender.send(answer)));
    receiver.await.unwrap_or_else(|_| Err(Problem::error("The engine did not answer.")))
}

/// The latest answer to a question that changes.
pub struct Answer<T> {
    /// While a new answer is on its way this is the one before, so that views do not flicker.
    pub value: Option<Rc<T>>,
    pub problem: Option<Problem>,
    /// Whether this answers the question as it now stands.
    pub fresh: bool,
}

/// Asks `query` whenever it changes. A question that is out of date before its turn is not sent.
#[hook]
pub fn use_query<Q>(query: Option<Q>) -> Answer<Q::Answer>
where
    Q: Query + Clone + PartialEq + 'static,
{
    use_query_at(Pace::Now, query)
}

#[hook]
pub fn use_query_at<Q>(pace: Pace, query: Option<Q>) -> Answer<Q::Answer>
where
    Q: Query + Clone + PartialEq + 'static,
{
    let latest = use_state(|| None::<(Q, Result<Rc<Q::Answer>, Problem>)>);
    let setter = latest.setter();
    use_effect_with(query.clone(), move |query| {
        let ticket = query.clone().map(|query| {
            send(pace, query.clone(), move |answer| {
                setter.set(Some((query, answer.map(Rc::new))));
            })
        });
        move || ticket.into_iter().for_each(client::withdraw)
    });
    match (&query, &*latest) {
        (Some(query), Some((asked, answer))) => Answer {
            value: answer.as_ref().ok().cloned(),
            problem: answer.as_ref().err().filter(|_| asked == query).cloned(),
            fresh: asked == query,
        },
        _ => Answer { value: None, problem: None, fresh: query.is_none() },
    }
}

/// Asks for one round after another, from 0, until an answer is the last.
///
/// The count goes on when the question changes, as the engine only needs it to differ.
#[hook]
pub fn use_rounds<Q, F>(query: F, is_last: fn(&Q::Answer) -> bool) -> Answer<Q::Answer>
where
    Q: Query + Clone + PartialEq + 'static,
    F: FnOnce(u32) -> Option<Q>,
{
    let round = use_state_eq(|| 0);
    let answer = use_query_at(Pace::Later, query(*round));
    let is_due = answer.fresh && answer.value.as_deref().is_some_and(|it| !is_last(it));
    use_effect_with((is_due, *round), move |&(is_due, done)| round.set(done + u32::from(is_due)));
    answer
}
