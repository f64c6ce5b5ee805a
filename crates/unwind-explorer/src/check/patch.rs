//! Changes to source files, as a unified diff.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use similar::TextDiff;

#[derive(Clone, Debug, Default)]
pub struct Patch(BTreeMap<String, Changes>);

/// Why a finding is not mended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Unpatched {
    #[error("no directives are known to mend it")]
    NoFix,
    #[error("the directives that are known would leave the table wrong")]
    PartialFix,
    #[error("a patch needs an assembly file that was built with -g")]
    NoSource,
    #[error("a fix falls inside a macro or a line, or across a condition")]
    NoPlace,
    #[error("the source has changed since it was built; build it again")]
    Changed,
}

/// Lines are counted from 0, in the text as it is.
#[derive(Clone, Debug, Default)]
pub(super) struct Changes {
    text: Arc<str>,
    /// By the line that they go before, and then by their place among others there.
    pub added: BTreeMap<(usize, u8), String>,
    pub removed: BTreeSet<usize>,
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The files that it changes.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn of(&mut self, name: &str, text: &Arc<str>) -> &mut Changes {
        let unchanged = || Changes { text: text.clone(), ..Changes::default() };
        self.0.entry(name.to_owned()).or_insert_with(unchanged)
    }

    /// One source may have been built into several of the inputs, and is still mended once.
    pub fn merge(&mut self, other: &Self) {
        for (name, changes) in &other.0 {
            let own = self.of(name, &changes.text);
            own.added.extend(changes.added.clone());
            own.removed.extend(&changes.removed);
        }
    }
}

impl Changes {
    fn applied(&self) -> String {
        let mut new = String::new();
        for (number, line) in self.text.split_inclusive('\n').chain([""]).enumerate() {
            for (_, added) in self.added.range((number, 0)..=(number, u8::MAX)) {
                new.extend((!new.is_empty() && !new.ends_with('\n')).then_some('\n'));
                new += added;
            }
            new.extend((!self.removed.contains(&number)).then_some(line));
        }
        new
    }
}

impl fmt::Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, changes)| {
            let (new, name) = (changes.applied(), name.trim_start_matches('/'));
            // `patch` takes a name with spaces only if a tab ends it.
            let end = if name.contains(' ') { "\t" } else { "" };
            let [from, to] = ["a", "b"].map(|side| format!("{side}/{name}{end}"));
            TextDiff::from_lines(&*changes.text, &new).unified_diff().header(&from, &to).fmt(f)
        })
    }
}

impl Serialize for Patch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
