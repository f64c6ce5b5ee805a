//! Copies text, and says for a moment whether that worked.

use gloo_timers::callback::Timeout;
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::browser::files::copy;

const CONFIRMATION_MS: u32 = 3000;

/// A callback that copies, and the status to put beside its button.
#[hook]
pub fn use_copier() -> (Callback<String>, Html) {
    let outcome = use_state(|| None::<(bool, Option<Timeout>)>);
    let words = match *outcome {
        Some((true, _)) => "Copied.",
        Some((false, _)) => "The browser refused to copy. Select the text, or save it.",
        None => "",
    };

    let setter = outcome.setter();
    let on_copy = Callback::from(move |text: String| {
        let setter = setter.clone();
        spawn_local(async move {
            let (is_copied, clear) = (copy(&text).await, setter.clone());
            let timer = is_copied.then(|| Timeout::new(CONFIRMATION_MS, move || clear.set(None)));
            setter.set(Some((is_copied, timer)));
        });
    });
    (on_copy, html! { <span role="status" class="dim" data-testid="copied">{ words }</span> })
}
