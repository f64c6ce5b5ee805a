//! Permalinks and exports.

use yew::prelude::*;

#[component]
pub fn ShareButton() -> Html {
    Html::default()
}

#[component]
pub fn ExportMenu() -> Html {
    Html::default()
}
