//! The simulator.

use yew::prelude::*;

#[component]
pub fn StackPanel() -> Html {
    Html::default()
}
