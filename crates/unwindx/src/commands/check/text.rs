//! Findings as a compiler would print them.

use std::io::{self, Write};

use unwind_explorer::door::grouped_findings;
use unwind_explorer::{FindingReport, SummaryReport};
use unwind_protocol::check::{Kind, SMALL_GROUP, Severity};
use unwind_protocol::explore::{counted, grouped};
use unwind_protocol::{Style, Text};

use super::sources::from_here;
use super::whole_patch;
use crate::output::Output;

pub(super) struct Listing {
    pub lists_all: bool,
    pub names_files: bool,
}

impl Listing {
    pub fn print(
        &self,
        reports: &[FindingReport],
        summary: &SummaryReport,
        out: &mut Output,
    ) -> io::Result<()> {
        if let Some(caveat) = &summary.caveat {
            out.line(&Text::new().styled(Style::Mnemonic, caveat))?;
        }
        for group in grouped_findings(reports) {
            let is_folded = !self.lists_all && group.len() > SMALL_GROUP;
            let (shown, rest) = group.split_at(if is_folded { 1 } else { group.len() });
            shown.iter().try_for_each(|report| self.finding(report, out))?;
            if is_folded {
                out.line(&Text::new().styled(Style::Dim, self.more(rest)))?;
            }
        }

        let patch = whole_patch(reports);
        if !patch.is_empty() {
            write!(out, "\nthe fixes as a patch, which --patch prints alone:\n{patch}\n")?;
        }
        totals(summary).into_iter().try_for_each(|line| out.line(&line.into()))
    }

    fn place(&self, report: &FindingReport) -> String {
        let names_file = self.names_files || report.member.is_some() || report.place.is_none();
        let file = names_file.then_some(&*report.file);
        Vec::from_iter(file.into_iter().chain(report.place.as_deref())).join(": ")
    }

    fn finding(&self, report: &FindingReport, out: &mut Output) -> io::Result<()> {
        let (finding, place) = (&report.finding, self.place(report));
        let severity = finding.kind.severity();
        let style = if severity == Severity::Note { Style::Dim } else { Style::Mnemonic };
        let heading = |start: String| Text::from(start).plain(": ").styled(style, severity.key());
        let heading = match &finding.source {
            Some((path, line)) => {
                heading(format!("{}:{line}", from_here(path))).plain(": ").plain(place)
            }
            None => heading(place),
        };
        let heading =
            heading.plain(if finding.kind == Kind::NotChecked { ": not checked: " } else { ": " });
        let kind = format!(" [{}]", finding.kind.key());
        out.line(&heading.then(finding.message.clone()).styled(Style::Dim, kind))?;

        let detail = |label: String| Text::new().styled(Style::Dim, format!("    {label}"));
        if let Some(impact) = finding.impact {
            out.line(&detail(format!("{}: ", impact.key())).plain(impact.consequence()))?;
        }
        if let Some(habit) = &finding.habit {
            out.line(&detail(String::new()).plain(habit))?;
        }
        for edit in &report.edits {
            let place = detail(format!("{}, ", edit.location)).then(edit.place.clone());
            out.line(&place.plain(":  ").code(edit.directives.join("; ")))?;
        }
        if !finding.rewrite.is_empty() {
            out.line(
                &detail("in place of its directives:  ".to_owned())
                    .code(finding.rewrite.join("; ")),
            )?;
        }
        Ok(())
    }

    fn more(&self, rest: &[&FindingReport]) -> String {
        let name =
            |report: &&FindingReport| report.function.clone().unwrap_or_else(|| self.place(report));
        let mut names = Vec::from_iter(rest.iter().map(name));
        names.dedup();
        let others = if names.len() > SMALL_GROUP { " and others" } else { "" };
        names.truncate(SMALL_GROUP);
        let (count, names) = (grouped(rest.len() as u64 + 1), names.join(", "));
        format!(
            "    {count} findings have this pattern; the rest are in {names}{others}; --all lists them"
        )
    }
}

fn totals(report: &SummaryReport) -> Vec<String> {
    let (number, mut lines) = (|count: u32| grouped(count.into()), Vec::new());
    if let Some(sframe) = &report.sframe {
        let [all, v1, v2, v3] = [sframe.functions, sframe.v1, sframe.v2, sframe.v3].map(number);
        lines.push(format!(
            "of {all} functions, SFrame can express {v1} in v1, {v2} in v2 and {v3} in v3"
        ));
    }
    if let Some(count) = report.in_baseline {
        lines.push(format!("left out: {} in the baseline", counted(count as u64, "finding")));
    }
    let summary = &report.summary;
    let [agree, disagree, not_checked] =
        [summary.agree, summary.disagree, summary.not_checked].map(number);
    lines.push(format!("functions: {agree} agree, {disagree} disagree, {not_checked} not checked"));
    lines
}
