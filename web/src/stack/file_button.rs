//! A link that opens the browser's file chooser.

use web_sys::HtmlElement;
use yew::prelude::*;

use crate::app::{send, take_chosen_files};
use crate::state::intent::Intent;

#[derive(Properties, PartialEq)]
pub struct FileButtonProps {
    pub label: AttrValue,
    /// It takes one file of bare stack bytes, and not cores, libraries and scenario files.
    #[prop_or_default]
    pub is_raw: bool,
}

#[component]
pub fn FileButton(props: &FileButtonProps) -> Html {
    let (input, is_raw) = (use_node_ref(), props.is_raw);
    let onclick = {
        let input = input.clone();
        move |_| input.cast::<HtmlElement>().iter().for_each(HtmlElement::click)
    };
    let onchange = move |event: Event| match take_chosen_files(&event) {
        files if is_raw => files.into_iter().map(Intent::OpenRawImage).for_each(send),
        files => send(Intent::AddFilesForStack(files)),
    };
    html! {
        <>
            <button type="button" class="link" {onclick}>{ props.label.clone() }</button>
            <input type="file" hidden=true ref={input} multiple={!is_raw} {onchange} />
        </>
    }
}
