//! The choice of target, the starter, undo and redo.

use std::rc::Rc;

use unwind_protocol::TargetName;
use unwind_protocol::playground::Source;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{drafts, history};

#[derive(Properties, PartialEq)]
pub struct ToolbarProps {
    pub source: Rc<Source>,
    pub on_change: Callback<Source>,
    pub on_history: Callback<bool>,
    /// Whether it has errors, as a source for another target would.
    pub is_faulty: bool,
}

#[component]
pub fn Toolbar(ToolbarProps { source, on_change, on_history, is_faulty }: &ToolbarProps) -> Html {
    let target = source.target;
    let (can_undo, can_redo) = history::available();
    // Text that was pasted before its target was chosen goes along to that target.
    let pasted = is_faulty.then(|| source.text.clone());
    let on_target = on_change.reform(move |target| {
        let carried = pasted.clone().map(|text| Source { target, text });
        drafts::draft(target)
            .filter(|draft| *draft != drafts::starter(target))
            .or(carried)
            .unwrap_or_else(|| drafts::starter(target))
    });
    html! {
        <div class="playground-tools">
            <TargetChoice targets={&TargetName::ALL[..]} {target} on_change={on_target} />
            <button type="button" class="button" onclick={on_change.reform(move |_| drafts::starter(target))}>{ "Starter" }</button>
            <button type="button" class="button" disabled={!can_undo} onclick={on_history.reform(|_| true)}>{ "Undo" }</button>
            <button type="button" class="button" disabled={!can_redo} onclick={on_history.reform(|_| false)}>{ "Redo" }</button>
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct TargetChoiceProps {
    pub targets: &'static [TargetName],
    pub target: TargetName,
    pub on_change: Callback<TargetName>,
}

#[component]
pub fn TargetChoice(props: &TargetChoiceProps) -> Html {
    let current = props.target;
    let onchange = props.on_change.reform(move |event: Event| {
        TargetName::from_key(&event.target_unchecked_into::<HtmlSelectElement>().value())
            .unwrap_or(current)
    });
    let node = use_chosen(props.target.key());
    html! {
        <select aria-label="Target" data-testid="target" ref={node} {onchange}>
            for target in props.targets {
                <option value={target.key()}>{ target.title() }</option>
            }
        </select>
    }
}

/// Keeps a `<select>` on `value`. Once the user has chosen, it ignores `selected` attributes.
#[hook]
pub fn use_chosen(value: &'static str) -> NodeRef {
    let node = use_node_ref();
    let select = node.clone();
    use_effect(move || {
        select.cast::<HtmlSelectElement>().into_iter().for_each(|it| it.set_value(value))
    });
    node
}
