//! A link that opens the browser's chooser of files.

use web_sys::HtmlElement;
use yew::prelude::*;

use super::chosen::take_chosen_files;
use super::store::send;
use crate::state::intent::Intent;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wanted {
    /// Dumps, libraries and scenario files.
    #[default]
    ForStack,
    Folder,
    /// One file of bare stack bytes.
    RawImage,
    Build,
}

#[derive(Properties, PartialEq)]
pub struct FileButtonProps {
    pub label: AttrValue,
    #[prop_or_default]
    pub wanted: Wanted,
}

#[component]
pub fn FileButton(&FileButtonProps { ref label, wanted }: &FileButtonProps) -> Html {
    let input = use_node_ref();
    let onclick = {
        let input = input.clone();
        move |_| input.cast::<HtmlElement>().iter().for_each(HtmlElement::click)
    };
    let onchange = move |event: Event| {
        let files = take_chosen_files(&event);
        match wanted {
            Wanted::ForStack | Wanted::Folder => send(Intent::AddFilesForStack(files)),
            Wanted::RawImage => files.into_iter().map(Intent::OpenRawImage).for_each(send),
            Wanted::Build => send(Intent::AddBuild(files)),
        }
    };
    html! {
        <>
            <button type="button" class="link" {onclick}>{ label.clone() }</button>
            <input type="file" hidden=true ref={input} multiple={wanted == Wanted::ForStack}
                webkitdirectory={wanted == Wanted::Folder} {onchange} />
        </>
    }
}
