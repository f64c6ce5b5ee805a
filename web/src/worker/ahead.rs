//! Asks the questions that a key press would raise, before it comes.
//!
//! The worker's answer to a key press arrives while the browser is painting, and so costs a second
//! frame. An answer that is already here is drawn in the first.

use std::rc::Rc;

use unwind_protocol::message::Query;
use yew::prelude::*;

use super::{Answer, Pace, client, use_query_at};

/// Like `use_query_at`, and has the answers to `likely` ready. They must depend on nothing else.
#[hook]
pub fn use_query_ahead<Q>(pace: Pace, query: Option<Q>, likely: Vec<Q>) -> Answer<Q::Answer>
where
    Q: Query + Clone + PartialEq + 'static,
{
    let known = use_mut_ref(Vec::<(Q, Rc<Q::Answer>)>::new);
    let on_show = use_mut_ref(|| None);
    known.borrow_mut().retain(|(it, _)| Some(it) == query.as_ref() || likely.contains(it));
    let answer_to = |query: &Q| {
        known.borrow().iter().find(|(it, _)| it == query).map(|(_, answer)| answer.clone())
    };
    let ready = query.as_ref().and_then(answer_to);
    let asked = use_query_at(pace, query.clone().filter(|_| ready.is_none()));
    let answer = match (ready, query) {
        (Some(ready), _) => Answer { value: Some(ready), problem: None, fresh: true },
        (None, Some(query)) if asked.fresh => {
            known.borrow_mut().extend(asked.value.clone().map(|value| (query, value)));
            asked
        }
        (None, Some(_)) => Answer { value: on_show.take(), ..asked },
        (None, None) => asked,
    };
    on_show.replace(answer.value.clone());

    use_effect_with(likely, move |likely| {
        let is_new = |query: &&Q| known.borrow().iter().all(|(it, _)| it != *query);
        let send = |query: &Q| {
            let (known, query) = (known.clone(), query.clone());
            client::send(Pace::Ahead, query.clone(), move |answer| {
                known.borrow_mut().extend(answer.map(|answer| (query, Rc::new(answer))));
            })
        };
        let tickets: Vec<_> = likely.iter().filter(is_new).map(send).collect();
        move || tickets.into_iter().for_each(client::withdraw)
    });
    answer
}
