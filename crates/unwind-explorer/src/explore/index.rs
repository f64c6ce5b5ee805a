//! What is learnt of a program's functions as it is summed up, listed and searched.

use unwind_protocol::Address;
use unwind_protocol::explore::{FunctionPage, ListFunctions, Overview};

use super::census::Census;
use super::list::Finder;
use super::overview::Summary;
use crate::binary::Binary;
use crate::error::Error;

pub struct Index {
    pub binary: Binary,
    census: Census,
    finder: Finder,
    summary: Summary,
}

impl Binary {
    pub fn index(&self) -> Index {
        let (census, finder, summary) = Default::default();
        Index { binary: self.clone(), census, finder, summary }
    }
}

impl Index {
    /// The overview, after up to `budget` more entries have been decoded for it.
    pub fn overview(&mut self, budget: usize) -> Overview {
        self.census.count(&self.binary.program, budget);
        self.summary.overview(&self.binary.program, &self.census)
    }

    pub fn functions(&mut self, ask: &ListFunctions) -> FunctionPage {
        self.finder.page(&self.binary, &mut self.census, ask)
    }

    pub fn prepare_search(&mut self) {
        self.finder.prepare(&self.binary.program);
    }

    /// The code that the text names exactly, or else the best of the functions that it matches.
    pub fn find(&mut self, typed: &str) -> Result<Address, Error> {
        let pc = self.finder.find(&self.binary, typed)?;
        self.binary.subject_at(pc.into()).and(Ok(pc))
    }
}
