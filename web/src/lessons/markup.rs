//! Draws the little Markdown that lessons use: paragraphs, lists, listings, emphasis and links.

use yew::prelude::*;

use crate::app::{on, send};
use crate::state::course::Course;
use crate::state::intent::{Intent, Move};
use crate::ui::shown;

/// Whose text is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    Lesson,
    /// It came in a link, so it has no markup.
    Teacher,
}

impl Voice {
    pub fn of(course: &Course) -> Self {
        if course.assignment.is_some() { Self::Teacher } else { Self::Lesson }
    }

    pub fn blocks(self, text: &str) -> Html {
        let paragraph = |line| html! { <p class="as-typed">{ shown(line) }</p> };
        match self {
            Self::Lesson => blocks(text),
            Self::Teacher => text.lines().filter(|line| !line.is_empty()).map(paragraph).collect(),
        }
    }

    pub fn inline(self, text: &str) -> Html {
        if self == Self::Lesson { inline(text) } else { shown(text).into() }
    }
}

fn blocks(text: &str) -> Html {
    let block = |text: &str| {
        if text.starts_with("```") {
            let code = text.split_once('\n').unwrap_or_default().1.trim_end_matches(['`', '\n']);
            html! { <pre tabindex="0">{ code }</pre> }
        } else if let Some(list) = text.strip_prefix("- ") {
            html! { <ul>for item in list.split("\n- ") { <li>{ inline(item) }</li> }</ul> }
        } else {
            html! { <p>{ inline(text) }</p> }
        }
    };
    text.split("\n\n").map(str::trim).filter(|text| !text.is_empty()).map(block).collect()
}

pub fn inline(text: &str) -> Html {
    let draw = |span| match span {
        Span::Plain(text) => html! { { text } },
        Span::Code(text) => html! { <code>{ text }</code> },
        Span::Strong(text) => html! { <strong>{ text }</strong> },
        Span::Emphasis(text) => html! { <em>{ text }</em> },
        Span::Link(text, target) => link(text, target),
    };
    spans(text).into_iter().map(draw).collect()
}

fn link(text: &str, target: &str) -> Html {
    if let Some(term) = target.strip_prefix("term:") {
        html! { <span class="term" tabindex="0" data-term={term.to_owned()}>{ text }</span> }
    } else if let Some(place) = target.strip_prefix("at:").map(str::to_owned) {
        let onclick = on(move |_| Intent::Go(Move::Find(place.clone())));
        html! { <button type="button" class="link code" {onclick}>{ text }</button> }
    } else {
        html! { <a href={target.to_owned()}>{ text }</a> }
    }
}

/// A real link to a step, or to the list, so that it can be copied or opened in a new tab.
pub fn step_link(slug: Option<&str>, class: &'static str, content: Html) -> Html {
    let step = slug.map(|slug| format!("&lesson={slug}")).unwrap_or_default();
    let slug = slug.map(str::to_owned);
    let onclick = move |event: MouseEvent| {
        if !(event.ctrl_key() || event.meta_key() || event.shift_key()) {
            event.prevent_default();
            send(Intent::ShowLesson(slug.clone()));
        }
    };
    html! { <a {class} href={format!("#v=1&view=lessons{step}")} {onclick}>{ content }</a> }
}

#[derive(Debug, PartialEq)]
enum Span<'a> {
    Plain(&'a str),
    Code(&'a str),
    Strong(&'a str),
    Emphasis(&'a str),
    Link(&'a str, &'a str),
}

fn spans(mut text: &str) -> Vec<Span<'_>> {
    let mut spans = Vec::new();
    while !text.is_empty() {
        let (span, rest) = marked(text).unwrap_or_else(|| {
            let next = text.match_indices(['`', '*', '[']).find(|&(index, _)| index > 0);
            let (plain, rest) = text.split_at(next.map_or(text.len(), |(index, _)| index));
            (Span::Plain(plain), rest)
        });
        spans.push(span);
        text = rest;
    }
    spans
}

/// The span that the text begins with, if that is not plain, and the rest.
fn marked(text: &str) -> Option<(Span<'_>, &str)> {
    let between = |open: &str, close: &str| text.strip_prefix(open)?.split_once(close);
    if let Some((code, rest)) = between("`", "`") {
        Some((Span::Code(code), rest))
    } else if let Some((strong, rest)) = between("**", "**") {
        Some((Span::Strong(strong), rest))
    } else if let Some((emphasis, rest)) = between("*", "*") {
        Some((Span::Emphasis(emphasis), rest))
    } else {
        let (label, rest) = between("[", "]")?;
        let (target, rest) = rest.strip_prefix('(')?.split_once(')')?;
        Some((Span::Link(label, target), rest))
    }
}

#[test]
fn marks_pair_up_or_stay_as_text() {
    use Span::*;
    let cases: &[(&str, &[Span])] = &[
        ("`[fp - 3*8]` *is*", &[Code("[fp - 3*8]"), Plain(" "), Emphasis("is")]),
        ("**ORC** ← [CFA](term:cfa)", &[Strong("ORC"), Plain(" ← "), Link("CFA", "term:cfa")]),
        ("−[rsp] * 2", &[Plain("−"), Plain("[rsp] "), Plain("* 2")]),
    ];
    for (text, expected) in cases {
        assert_eq!(spans(text), *expected, "{text}");
    }
}
