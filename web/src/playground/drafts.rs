//! Where the source lives: in the app's state for links, and in the browser's storage for reloads.
//!
//! Each target has its own draft. A source that arrives by link is stored only once it is edited.

use unwind_protocol::TargetName;
use unwind_protocol::playground::Source;

use crate::state::App;
use crate::ui::browser::{recall, remember};

const TARGET_KEY: &str = "unwind-explorer.v1.playground.target";

fn draft_key(target: TargetName) -> String {
    format!("unwind-explorer.v1.playground.draft.{}", target.key())
}

pub fn starter(target: TargetName) -> Source {
    Source { target, text: target.starter().to_owned() }
}

/// What the user last wrote for this target.
pub fn draft(target: TargetName) -> Option<Source> {
    recall(&draft_key(target)).map(|text| Source { target, text })
}

/// The source in the app's state, if the playground has been opened.
pub fn shared(app: &App) -> Option<Source> {
    let target = TargetName::from_key(app.texts.get("target")?)?;
    // A text area has only line feeds.
    Some(Source { target, text: app.texts.get("source")?.replace("\r\n", "\n") })
}

pub fn on_show(app: &App) -> Source {
    shared(app).unwrap_or_else(|| {
        let target = recall(TARGET_KEY).and_then(|key| TargetName::from_key(&key));
        let target = target.unwrap_or(TargetName::ALL[0]);
        draft(target).unwrap_or_else(|| starter(target))
    })
}

pub fn show(app: &App, source: &Source) {
    let texts = [("target", source.target.key()), ("source", &source.text)];
    app.set_texts(texts.map(|(key, text)| (key.to_owned(), text.to_owned())).into());
}

pub fn store(source: &Source) {
    remember(TARGET_KEY, source.target.key());
    remember(&draft_key(source.target), &source.text);
}
