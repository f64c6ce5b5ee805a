//! Puts findings in order of what matters, and says when their absence means little.

use std::collections::{BTreeMap, HashMap, HashSet};

use unwind_protocol::check::{Finding, Impact, Kind, Severity, Totals};
use unwind_protocol::explore::grouped;

/// From this share of the functions on, in percent, much of a file is unchecked.
const MUCH: u64 = 10;

/// The findings of each pattern, the worst first.
pub fn grouped_findings<T: AsRef<Finding>>(findings: impl IntoIterator<Item = T>) -> Vec<Vec<T>> {
    let mut groups = Groups::default();
    for finding in findings {
        groups.of(finding.as_ref()).push(finding);
    }
    groups.groups.into_values().collect()
}

/// The same for findings that come a few at a time.
pub(super) struct Groups<T> {
    pub groups: BTreeMap<Position, Vec<T>>,
    positions: HashMap<String, Position>,
}

type Position = ((Severity, Option<Impact>), usize);

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { groups: BTreeMap::new(), positions: HashMap::new() }
    }
}

impl<T> Groups<T> {
    pub fn of(&mut self, finding: &Finding) -> &mut Vec<T> {
        let next = (finding.rank(), self.groups.len());
        self.groups.entry(*self.positions.entry(finding.group()).or_insert(next)).or_default()
    }

    pub fn named(&self, group: &str) -> Option<&Vec<T>> {
        self.groups.get(self.positions.get(group)?)
    }
}

/// How much went unchecked and mostly why, if that is much.
pub fn unchecked_caveat<'a>(
    totals: Totals,
    findings: impl Iterator<Item = &'a Finding>,
) -> Option<String> {
    let unchecked = u64::from(totals.not_checked);
    let all = unchecked + u64::from(totals.agree) + u64::from(totals.disagree);
    if unchecked == 0 || unchecked * 100 < all * MUCH {
        return None;
    }

    // A function with no entry of its own has a verdict if it disagrees with the one before it.
    let findings = Vec::from_iter(findings);
    let errors = findings.iter().filter(|it| it.kind.severity() == Severity::Error);
    let judged: HashSet<_> = errors.filter_map(|it| it.function.as_ref()).collect();
    let is_judged = |it: &Finding| it.function.as_ref().is_some_and(|name| judged.contains(name));
    let is_reason = |it: &&Finding| {
        it.kind == Kind::NotChecked || it.kind == Kind::MissingFde && !is_judged(it)
    };
    let reasons = findings.iter().copied().filter(is_reason);
    let commonest = grouped_findings(reasons).into_iter().max_by_key(Vec::len)?;
    let why = match commonest[0].kind {
        Kind::MissingFde => "it has no unwind table of its own".to_owned(),
        _ => commonest[0].message.to_string(),
    };
    let (share, were) = (unchecked * 100 / all, if unchecked == 1 { "was" } else { "were" });
    let which = match commonest.len() as u64 {
        1 if unchecked == 1 => String::new(),
        1 => "for one, ".to_owned(),
        count => format!("for each of {}, ", grouped(count)),
    };
    let [unchecked, all] = [unchecked, all].map(grouped);
    Some(format!("{unchecked} of {all} functions ({share}%) {were} not checked; {which}{why}"))
}
