//! Every term, field and opcode that the page explains.

use std::rc::Rc;

use unwind_protocol::explore::Term;
use web_sys::HtmlInputElement;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct GlossaryProps {
    pub terms: Rc<Vec<Term>>,
}

#[component]
pub fn Glossary(props: &GlossaryProps) -> Html {
    let search = use_state(String::new);
    let mentions = |text: &str| text.to_ascii_lowercase().contains(search.trim());
    let matches = |term: &&Term| mentions(&term.title) || mentions(&term.explanation);
    let terms: Vec<&Term> = props.terms.iter().filter(matches).collect();
    let setter = search.setter();
    let oninput = move |event: InputEvent| {
        setter.set(event.target_unchecked_into::<HtmlInputElement>().value().to_ascii_lowercase());
    };
    html! {
        <article class="glossary">
            <header>
                <h2>{ "Glossary" }</h2>
                <input type="search" placeholder="Find a term" aria-label="Find a term" {oninput} />
            </header>
            { for terms.chunk_by(|a, b| a.topic == b.topic).map(topic) }
            if terms.is_empty() && !search.is_empty() {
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
