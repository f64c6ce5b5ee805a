//! What takes a whole file to find out. A link carries these answers, as it cannot carry the file.
//!
//! Links that people have sent hold this JSON, so fields and variants may be added but not changed.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use unwind_core::Program;
use unwind_protocol::Address;
use unwind_stack::Module;

use crate::lookup::Lookup;
use crate::pad::Fate;
use crate::routine::Routine;
use crate::runtime::Role;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Facts {
    pub lookups: Memo<Lookup>,
    pub routines: Memo<Routine>,
    pub pads: Memo<Fate>,
    /// Of the functions that the stack's frames are in, by the frame's address.
    pub roles: Memo<Option<Role>>,
    /// The `type_info` objects that no symbol names.
    pub types: RefCell<BTreeMap<String, (String, u64)>>,
}

/// Answers by module name and address in the file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Memo<T>(RefCell<BTreeMap<String, T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> Memo<T> {
    /// `None` if the module has no file, or comes from a link that lacks the answer.
    pub fn recall(
        &self,
        module: &Module,
        at: Address,
        find: impl FnOnce(&Program) -> T,
    ) -> Option<T> {
        let program = module.program.as_deref()?;
        let key = format!("{} {at}", module.name);
        if let Some(known) = self.0.borrow().get(&key) {
            return Some(known.clone());
        }

        let found = (!program.image.is_excerpt).then(|| find(program))?;
        self.0.borrow_mut().insert(key, found.clone());
        Some(found)
    }
}

impl Facts {
    /// Answers about a file that is open are found afresh, so that a fix improves old links.
    pub fn carried(text: &str, modules: &[Module]) -> Self {
        let facts: Self = serde_json::from_str(text).unwrap_or_default();
        let is_excerpt = |module: &&Module| module.image().is_some_and(|image| image.is_excerpt);
        let is_needed = |key: &String| {
            let name = key.rsplit_once(' ').map(|(name, _)| name);
            modules.iter().filter(is_excerpt).any(|module| Some(&*module.name) == name)
        };

        facts.lookups.0.borrow_mut().retain(|key, _| is_needed(key));
        facts.routines.0.borrow_mut().retain(|key, _| is_needed(key));
        facts.pads.0.borrow_mut().retain(|key, _| is_needed(key));
        facts.roles.0.borrow_mut().retain(|key, _| is_needed(key));
        facts
    }

    pub fn to_text(&self) -> String {
        self.roles.0.borrow_mut().retain(|_, role| role.is_some());
        serde_json::to_string(self).unwrap_or_default()
    }
}
