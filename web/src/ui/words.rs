//! Draws the engine's wording: register colours, links to code, and glossary terms.

use unwind_protocol::explore::{Hue, Palette};
use unwind_protocol::{Address, Register, Style, Text, Token, brief, printable, split_scope};
use yew::prelude::*;

/// Each sets `--hue` and the text colour.
const HUE_CLASSES: [&str; Palette::HUES] =
    ["hue-0", "hue-1", "hue-2", "hue-3", "hue-4", "hue-5", "hue-6"];

/// Code this short is never wrapped, which a browser would do after the sign of `-16`.
const UNBROKEN: usize = 20;

/// How the program on show is coloured and linked. It changes only when the program does.
#[derive(Clone, Default, PartialEq)]
pub struct Ink {
    pub palette: std::rc::Rc<Palette>,
    pub go_to: Callback<Address>,
}

#[hook]
pub fn use_ink() -> Ink {
    use_context::<Ink>().unwrap_or_default()
}

impl Ink {
    pub fn register_class(&self, register: Register) -> &'static str {
        match self.palette.hue(register) {
            Hue::Cfa => "hue-cfa",
            Hue::ReturnAddress => "hue-ra",
            Hue::Numbered(number) => HUE_CLASSES[number],
        }
    }

    /// The colour class of a style that has one.
    pub fn hue_class(&self, style: &Style) -> Option<&'static str> {
        match style {
            Style::Cfa => Some("hue-cfa"),
            Style::ReturnAddress => Some("hue-ra"),
            Style::Register(register) => Some(self.register_class(*register)),
            _ => None,
        }
    }

    pub fn draw(&self, text: &Text) -> Html {
        text.0.iter().map(|token| self.draw_token(token, "0")).collect()
    }

    /// For use inside a list that handles the keyboard itself.
    pub fn draw_without_tab_stops(&self, text: &Text) -> Html {
        text.0.iter().map(|token| self.draw_token(token, "-1")).collect()
    }

    /// Colours only the registers that frames are made of. Its table handles the keyboard.
    pub fn draw_instruction(&self, text: &Text) -> Html {
        let is_plain = |token: &Token| match token.style {
            Style::Register(register) => !self.palette.has(register),
            ref style => matches!(style, Style::Plain | Style::Code),
        };

        // Elements and texts take turns, so that the next instruction can be written over this one.
        let mut nodes = Vec::new();
        for run in text.0.chunk_by(|_, next| is_plain(next)) {
            let (marked, plain) = run.split_at(usize::from(!is_plain(&run[0])));
            nodes.extend(marked.iter().map(|token| self.draw_token(token, "-1")));
            nodes.push(plain.iter().map(|token| printable(&token.text)).collect::<String>().into());
        }
        nodes.into_iter().collect()
    }

    fn draw_token(&self, token: &Token, tabindex: &'static str) -> Html {
        if token.style == Style::Plain {
            return printable(&token.text).into_owned().into();
        }
        let (text, title) = shortened(&token.text);
        let class = match &token.style {
            Style::Link(address) => {
                let (address, go_to) = (*address, self.go_to.clone());
                let onclick = move |event: MouseEvent| {
                    event.stop_propagation();
                    go_to.emit(address);
                };
                return html! {
                    <button type="button" class="link code" {tabindex} {title} {onclick}>{ text }</button>
                };
            }
            Style::Term(key) => {
                return html! {
                    <span class="term" {tabindex} data-term={key.to_string()}>{ text }</span>
                };
            }
            Style::Dim => classes!("dim"),
            Style::Code => classes!("code", (text.len() <= UNBROKEN).then_some("unbroken")),
            Style::Mnemonic => classes!("code", "mnemonic"),
            // Prose such as "return address" keeps the face of the sentence around it.
            style => classes!(self.hue_class(style), (!is_prose(&text)).then_some("code")),
        };
        html! { <span {class} {title}>{ text }</span> }
    }
}

/// Text from a file, made safe to show.
pub fn shown(text: &str) -> String {
    printable(text).into_owned()
}

/// A name as it is shown, and the whole of it if that is longer.
pub fn shortened(name: &str) -> (String, Option<String>) {
    let name = printable(name);
    let short = brief(&name).into_owned();
    let whole = (short != name).then(|| name.into_owned());
    (short, whole)
}

/// A name for one line of a `.scoped` element, whose scope is cut off before the rest is.
pub fn scoped(name: &str) -> Html {
    match split_scope(name) {
        ("", _) => html! { <span>{ name }</span> },
        (scope, own) => html! { <><span class="scope">{ scope }</span><span>{ own }</span></> },
    }
}

fn is_prose(text: &str) -> bool {
    text.contains(' ') && text.chars().all(|c| c.is_alphabetic() || matches!(c, ' ' | '\''))
}

#[derive(Properties, PartialEq)]
pub struct WordsProps {
    pub text: Text,
}

#[component]
pub fn Words(props: &WordsProps) -> Html {
    use_ink().draw(&props.text)
}
