//! Compares two builds a slice at a time, between other requests.

use std::ops::Range;

use unwind_core::demangle;
use unwind_protocol::check::{DiffPage, DiffTotals, FunctionChange};

use super::diff::diff;
use super::whole::Check;
use crate::error::Error;

const MAX_PAGE: usize = 512;

pub struct Builds {
    /// Of the old build, and of the new.
    pub checks: [Check; 2],
    changes: Option<(Vec<FunctionChange>, DiffTotals)>,
}

impl Builds {
    pub fn new(checks: [Check; 2]) -> Self {
        Self { checks, changes: None }
    }

    /// Does one more slice, if there is any left.
    pub fn page(&mut self, range: Range<u32>) -> Result<DiffPage, Error> {
        self.checks.iter_mut().filter(|it| !it.is_complete()).for_each(Check::advance);
        if self.changes.is_none() && self.checks.iter().all(Check::is_complete) {
            let [old, new] = self.checks.each_mut().map(Check::outlines);
            self.changes = Some(diff(&old, &new)?);
        }

        let [[old_done, old], [new_done, new]] = self.checks.each_ref().map(Check::extent);
        let changes = self.changes.iter().flat_map(|(changes, _)| changes);
        let readable = |change: &FunctionChange| FunctionChange {
            function: change.function.as_deref().map(|name| demangle(name).into_owned()),
            ..change.clone()
        };
        Ok(DiffPage {
            percent: ((old_done + new_done) as u64 * 100 / (old + new).max(1) as u64) as u32,
            totals: self.changes.as_ref().map(|&(_, totals)| totals),
            first: range.start,
            items: changes
                .skip(range.start as usize)
                .take(range.len().min(MAX_PAGE))
                .map(readable)
                .collect(),
        })
    }
}
