//! A unit's entries as they were last read. The frames of a deep stack ask for the same few.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use gimli::{DebuggingInformationEntry, DwTag, UnitOffset};

use crate::paged::Paged;

/// Past this many in one unit, they are all read afresh.
const MAX_KEPT: usize = 4096;

pub(crate) struct Node {
    pub entry: DebuggingInformationEntry<Paged>,
    pub children: OnceCell<Vec<Rc<Node>>>,
    pub call_sites: OnceCell<Vec<Rc<Node>>>,
}

#[derive(Default)]
pub(crate) struct Nodes(RefCell<BTreeMap<UnitOffset, Rc<Node>>>);

impl Nodes {
    pub fn get(&self, unit: &gimli::Unit<Paged>, offset: UnitOffset) -> Option<Rc<Node>> {
        let mut kept = self.0.borrow_mut();
        if let Some(node) = kept.get(&offset) {
            return Some(node.clone());
        }
        if kept.len() == MAX_KEPT {
            kept.clear();
        }
        let node = Node::new(unit.entry(offset).ok()?);
        kept.insert(offset, node.clone());
        Some(node)
    }
}

impl Node {
    fn new(entry: DebuggingInformationEntry<Paged>) -> Rc<Self> {
        Rc::new(Self { entry, children: OnceCell::new(), call_sites: OnceCell::new() })
    }

    /// The entries at any depth below this one that pass `wanted`, which is given their depth.
    pub fn below(
        &self,
        unit: &gimli::Unit<Paged>,
        wanted: impl Fn(isize, DwTag) -> bool,
    ) -> Vec<Rc<Self>> {
        let mut found = Vec::new();
        let Ok(mut entries) = unit.entries_at_offset(self.entry.offset) else { return found };
        let _this = entries.next_dfs();
        while let Some(entry) = entries.next_dfs().ok().flatten().filter(|entry| entry.depth > 0) {
            found.extend(wanted(entry.depth, entry.tag).then(|| Self::new(entry.clone())));
        }
        found
    }
}
