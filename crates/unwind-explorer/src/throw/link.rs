//! A throw's part of a link.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use unwind_protocol::scenario::Throwing;
use unwind_stack::Layout;
use unwind_walk::Report;

use crate::draft::Draft;
use crate::stack::unwound::Unwound;

pub(crate) const PART: &str = "throw";

/// Links that people have sent hold this JSON, so fields may be added but not changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Part {
    followed: bool,
    r#type: String,
    facts: String,
}

pub(crate) fn read(parts: &BTreeMap<String, String>) -> Throwing {
    let part = parts.get(PART).and_then(|text| serde_json::from_str(text).ok());
    let Part { followed, r#type, facts } = part.unwrap_or_default();
    Throwing { is_followed: followed, type_name: r#type, facts }
}

/// What a link needs for a throw.
pub(crate) struct LinkedThrow {
    pub part: String,
    /// An address in each frame that the run-time would find.
    code: BTreeSet<u64>,
    /// An empty range asks only for the symbol there.
    pub reads: Vec<Range<u64>>,
}

impl Unwound {
    pub(crate) fn throw_for_link(&self) -> Option<LinkedThrow> {
        let Throwing { is_followed, type_name, .. } = self.scenario.throw.clone();
        self.with_thrower(|thrower| {
            let throw = self.chosen_throw(&thrower);
            let throw = throw.or_else(|| is_followed.then(|| thrower.throw_unread()))?;
            let mut baggage = thrower.baggage();
            baggage.reads.extend(Report::new(&self.process, &throw.walk).words_read());

            let part = Part { followed: is_followed, r#type: type_name, facts: baggage.facts };
            Some(LinkedThrow {
                part: serde_json::to_string(&part).ok()?,
                code: throw.walk.frames.iter().map(|frame| frame.lookup_pc()).collect(),
                reads: baggage.reads,
            })
        })
    }
}

impl LinkedThrow {
    /// Adds the frames' entries and what was read of the files, and returns the load addresses of their modules.
    pub fn add_to<'a>(&self, draft: &mut Draft<'a>, layout: &'a Layout) -> Vec<u64> {
        let mut used = Vec::new();
        for &address in &self.code {
            let Some(module) = layout.module_at(address) else { continue };
            used.push(module.load_address);
            let Some(program) = &module.program else { continue };

            let cutter = draft.cutter(program);
            cutter.add_layout();
            cutter.add_function(module.to_file(address));
        }

        for range in &self.reads {
            let Some(module) = layout.module_at(range.start) else { continue };
            used.push(module.load_address);
            let Some(program) = &module.program else { continue };

            let (cutter, start) = (draft.cutter(program), module.to_file(range.start));
            cutter.add_layout();
            if range.is_empty() {
                cutter.add_name(start);
            } else {
                cutter.add_data(start..start.saturating_add(range.end - range.start));
            }
        }
        used
    }
}
