//! The files that the user chooses or drops, as the state takes them.

use std::collections::VecDeque;
use std::rc::Rc;

use js_sys::{Array, Function, Promise, Reflect};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, DataTransfer, Event, File, FileList, FileSystemDirectoryEntry, FileSystemEntry,
    FileSystemFileEntry, HtmlInputElement,
};
use yew::TargetCast;

use crate::state::MAX_FOLDER_FILES;
use crate::state::effect::{Contents, NamedFile};

/// The id of the file input, for labels elsewhere in the page.
pub const FILE_INPUT: &str = "open-file";

fn named(name: String, file: File) -> NamedFile {
    NamedFile { name, contents: Contents::Handle(Rc::<Blob>::new(file.into())) }
}

/// A file of a chosen folder is named by its path.
fn named_files(files: Option<FileList>) -> Vec<NamedFile> {
    let Some(files) = files else { return Vec::new() };
    let with_name = |file: File| {
        let path =
            Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|it| it.as_string());
        named(path.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), file)
    };
    (0..files.length()).filter_map(|index| files.get(index)).map(with_name).collect()
}

/// The browser empties `data` when the event ends, so it is read before the future is.
pub fn dropped_files(data: &DataTransfer) -> impl Future<Output = Vec<NamedFile>> + use<> {
    let items = data.items();
    let entries = (0..items.length()).filter_map(|at| items.get(at)?.webkit_get_as_entry().ok()?);
    let folders = Vec::from_iter(entries.filter(FileSystemEntry::is_directory));
    let mut files = named_files(data.files());
    files.retain(|file| folders.iter().all(|folder| folder.name() != file.name));
    with_folders(files, folders)
}

async fn with_folders(mut files: Vec<NamedFile>, folders: Vec<FileSystemEntry>) -> Vec<NamedFile> {
    let mut waiting = VecDeque::from(folders);
    while let Some(entry) = waiting.pop_front().filter(|_| files.len() <= MAX_FOLDER_FILES) {
        if entry.is_file() {
            let name = entry.full_path().trim_start_matches('/').to_owned();
            let entry: FileSystemFileEntry = entry.unchecked_into();
            let file = answer(|done, failed| entry.file_with_callback_and_callback(done, failed));
            files.extend(file.await.map(|file| named(name, file)));
            continue;
        }

        // A folder is listed in batches, up to an empty one.
        let reader = entry.unchecked_into::<FileSystemDirectoryEntry>().create_reader();
        let list = |done: &_, failed: &_| {
            drop(reader.read_entries_with_callback_and_callback(done, failed))
        };
        while let Some(batch) = answer::<Array>(list).await.filter(|it| it.length() > 0) {
            waiting.extend(batch.iter().map(JsCast::unchecked_into));
        }
    }
    files
}

/// What the browser calls back with, unless it fails.
async fn answer<T: JsCast>(ask: impl Fn(&Function, &Function)) -> Option<T> {
    let promise = Promise::new(&mut |done, failed| ask(&done, &failed));
    JsFuture::from(promise).await.ok().map(JsCast::unchecked_into)
}

pub fn take_chosen_files(change: &Event) -> Vec<NamedFile> {
    let input: HtmlInputElement = change.target_unchecked_into();
    let files = named_files(input.files());
    // Otherwise choosing the same file again, after a rebuild, would raise no event.
    input.set_value("");
    files
}
