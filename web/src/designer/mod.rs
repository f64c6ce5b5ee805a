//! The frame designer.

use yew::prelude::*;

#[component]
pub fn Designer() -> Html {
    Html::default()
}
