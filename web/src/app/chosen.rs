//! The files that the user chooses or drops, as the state takes them.

use std::rc::Rc;

use web_sys::{Blob, Event, FileList, HtmlInputElement};
use yew::TargetCast;

use crate::state::effect::{Contents, NamedFile};

/// The id of the file input, for labels elsewhere in the page.
pub const FILE_INPUT: &str = "open-file";

pub fn named_files(files: Option<FileList>) -> Vec<NamedFile> {
    let Some(files) = files else { return Vec::new() };
    let named = |file: web_sys::File| NamedFile {
        name: file.name(),
        contents: Contents::Handle(Rc::<Blob>::new(file.into())),
    };
    (0..files.length()).filter_map(|index| files.get(index)).map(named).collect()
}

pub fn take_chosen_files(change: &Event) -> Vec<NamedFile> {
    let input: HtmlInputElement = change.target_unchecked_into();
    let files = named_files(input.files());
    // Otherwise choosing the same file again, after a rebuild, would raise no event.
    input.set_value("");
    files
}
