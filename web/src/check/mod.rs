//! The checker's views.

use yew::prelude::*;

#[component]
pub fn CheckView() -> Html {
    Html::default()
}

#[component]
pub fn Verdict() -> Html {
    Html::default()
}

#[component]
pub fn FunctionFindings() -> Html {
    Html::default()
}

#[component]
pub fn OverviewTotals() -> Html {
    Html::default()
}

#[derive(Properties, PartialEq)]
pub struct FunctionMarkProps {
    pub start: unwind_protocol::Address,
    pub end: unwind_protocol::Address,
    /// What the list shows for a function that has no finding.
    pub children: Html,
}

#[component]
pub fn FunctionMark(props: &FunctionMarkProps) -> Html {
    props.children.clone()
}

/// The true CFA of the function on show, where it differs from the table's.
#[hook]
pub fn use_overlay() -> Option<std::rc::Rc<unwind_protocol::explore::Overlay>> {
    None
}
