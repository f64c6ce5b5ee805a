//! Every file that the user has given, singly or in a folder, and the search among them.
//!
//! A file is opened only if its name or its build id is the one that is wanted.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use unwind_core::{Input, Program, decode_text};
use unwind_debug::Companions;
use unwind_protocol::hex_bytes;
use unwind_protocol::message::FileId;

/// The largest source file whose lines are shown.
const MAX_SOURCE: u64 = 16 << 20;
const WRAPPERS: [&str; 5] = ["", ".xz", ".gz", ".zst", ".lz4"];

#[derive(Clone, Default)]
pub(crate) struct Shelf(pub RefCell<BTreeMap<FileId, Rc<Item>>>);

pub(crate) struct Item {
    pub input: Input,
    build_id: OnceCell<Option<Vec<u8>>>,
    companion: OnceCell<Option<Arc<Program>>>,
}

impl From<Input> for Item {
    fn from(input: Input) -> Self {
        Self { input, build_id: OnceCell::new(), companion: OnceCell::new() }
    }
}

impl Item {
    fn has_build_id(&self, id: &[u8]) -> bool {
        self.build_id.get_or_init(|| self.input.build_id()).as_deref() == Some(id)
    }

    fn companion(&self) -> Option<Arc<Program>> {
        self.companion.get_or_init(|| self.input.clone().open_program().ok().map(Arc::new)).clone()
    }
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\'])
}

impl Shelf {
    pub fn get(&self, id: FileId) -> Option<Rc<Item>> {
        self.0.borrow().get(&id).cloned()
    }

    pub fn matching(&self, is_wanted: impl Fn(&Item) -> bool) -> Vec<(FileId, Rc<Item>)> {
        let all = self.0.borrow();
        all.iter()
            .filter(|(_, item)| is_wanted(item))
            .map(|(&id, item)| (id, item.clone()))
            .collect()
    }

    /// Those with the file's name, compressed or not. The more of its folders one shares, the sooner it comes.
    pub fn namesakes(&self, path: &str) -> Vec<(FileId, Rc<Item>)> {
        let name = parts(path).next().unwrap_or_default();
        let mut found = self.matching(|item| {
            let rest = parts(&item.input.name).next().and_then(|own| own.strip_prefix(name));
            rest.is_some_and(|rest| WRAPPERS.contains(&rest))
        });
        let shared = |item: &Item| {
            parts(&item.input.name).zip(parts(path)).skip(1).take_while(|(a, b)| a == b).count()
        };
        found.sort_by_key(|(_, item)| Reverse(shared(item)));
        found
    }

    /// Those that lie where debuggers look for that build's debug file.
    pub fn filed_under(&self, id: &[u8]) -> Vec<FileId> {
        let rest = hex_bytes(id.get(1..).unwrap_or_default());
        let found = self.namesakes(&format!("{rest}.debug")).into_iter();
        found.filter(|(_, item)| item.has_build_id(id)).map(|(id, _)| id).collect()
    }

    /// This reads the headers of every file, once.
    pub fn of_build(&self, id: &[u8]) -> Vec<FileId> {
        self.matching(|item| item.has_build_id(id)).into_iter().map(|(id, _)| id).collect()
    }
}

impl Companions for Shelf {
    fn with_build_id(&self, id: &[u8]) -> Option<Arc<Program>> {
        let found = self.filed_under(id).pop().or_else(|| self.of_build(id).pop())?;
        self.get(found)?.companion()
    }

    fn named(&self, path: &str) -> Vec<Arc<Program>> {
        self.namesakes(path).iter().filter_map(|(_, item)| item.companion()).collect()
    }

    fn packages(&self) -> Vec<Arc<Program>> {
        let found = self.matching(|item| item.input.name.ends_with(".dwp"));
        found.iter().filter_map(|(_, item)| item.companion()).collect()
    }

    /// Where two files are equally likely, either could be the wrong one.
    fn text(&self, path: &str) -> Option<String> {
        let found = self.namesakes(path);
        let shared = |item: &Item| {
            parts(&item.input.name).zip(parts(path)).take_while(|(a, b)| a == b).count()
        };
        let best = found.iter().map(|(_, item)| shared(item)).max().filter(|&best| best > 0)?;
        let likeliest = found
            .iter()
            .filter(|(_, item)| shared(item) == best && item.input.source.len() <= MAX_SOURCE);
        let mut texts =
            likeliest.filter_map(|(_, item)| item.input.source.read_up_to(0, MAX_SOURCE).ok());
        let text = texts.next()?;
        texts.all(|other| other == text).then(|| decode_text(&text))
    }
}
