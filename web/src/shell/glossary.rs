//! Every term, field and opcode that the page explains.

use unwind_protocol::explore::{ListTerms, Term};
use yew::prelude::*;

use crate::browser::dom::value_of;
use crate::worker::use_query;

#[component]
pub fn Glossary() -> Html {
    let all = use_query(Some(ListTerms { with_names: true })).value.unwrap_or_default();
    let search = use_state(String::new);
    let terms = Term::search(&all, &search);
    let setter = search.setter();
    let oninput = move |event: InputEvent| setter.set(value_of(&event));
    html! {
        <article class="glossary">
            <header>
                <h2>{ "Glossary" }</h2>
                <input type="search" placeholder="Find a term" aria-label="Find a term"
                    value={(*search).clone()} {oninput} />
            </header>
            // A list of its own, so that the box above stays mounted as topics come and go.
            for terms in terms.chunk_by(|a, b| a.topic == b.topic) {
                { topic(terms) }
            }
            if terms.is_empty() && !all.is_empty() {
                <p class="dim">{ "No term mentions that." }</p>
            }
        </article>
    }
}

fn topic(terms: &[&Term]) -> Html {
    html! {
        <section>
            <h3 class="panel-title">{ terms[0].topic.clone() }</h3>
            <dl>
                for term in terms {
                    <dt>{ term.title.clone() }</dt>
                    <dd>{ explanation(term) }</dd>
                }
            </dl>
        </section>
    }
}

/// A term's explanation, in which backquotes mark code.
pub fn explanation(term: &Term) -> Html {
    let piece = |(index, text): (usize, &str)| match index % 2 {
        0 => Html::from(text.to_owned()),
        _ => html! { <code>{ text.to_owned() }</code> },
    };
    term.explanation.split('`').enumerate().map(piece).collect()
}
