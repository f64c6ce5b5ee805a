//! The directive playground.

use yew::prelude::*;

#[component]
pub fn Playground() -> Html {
    Html::default()
}

#[component]
pub fn OpenInPlayground() -> Html {
    Html::default()
}
