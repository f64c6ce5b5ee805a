//! The lessons.

use yew::prelude::*;

#[component]
pub fn Lessons() -> Html {
    Html::default()
}
