//! Findings as a compiler would print them.

use std::collections::BTreeMap;
use std::io;

use unwind_explorer::Binary;
use unwind_protocol::check::{Finding, Kind, Severity, Totals};
use unwind_protocol::explore::grouped;
use unwind_protocol::{Style, Text};

use super::printer::Printer;
use crate::output::Output;

/// Without `--all`, more notes of one kind than this are only counted.
const NOTES_LISTED: u64 = 20;

pub(super) struct Listing {
    lists_all: bool,
    names_files: bool,
    notes: BTreeMap<Kind, u64>,
}

impl Listing {
    pub fn new(lists_all: bool, names_files: bool) -> Self {
        Self { lists_all, names_files, notes: BTreeMap::new() }
    }

    fn place(&self, binary: &Binary, finding: &Finding, out: &Output) -> String {
        let file = (self.names_files || binary.member.is_some() || finding.pc.is_none())
            .then(|| binary.name().to_owned());
        let in_code = binary.finding_place(finding, out.look);
        file.into_iter().chain(in_code).collect::<Vec<_>>().join(": ")
    }
}

impl Printer for Listing {
    fn finding(&mut self, binary: &Binary, finding: &Finding, out: &mut Output) -> io::Result<()> {
        let severity = finding.kind.severity();
        if severity == Severity::Note && !self.lists_all {
            let seen = self.notes.entry(finding.kind).or_default();
            *seen += 1;
            if *seen > NOTES_LISTED {
                return Ok(());
            }
        }
        let style = if severity == Severity::Note { Style::Dim } else { Style::Mnemonic };
        let heading =
            Text::from(self.place(binary, finding, out)).plain(": ").styled(style, severity.key());
        let heading =
            heading.plain(if finding.kind == Kind::NotChecked { ": not checked: " } else { ": " });
        out.line(
            &heading
                .then(finding.message.clone())
                .styled(Style::Dim, format!(" [{}]", finding.kind.key())),
        )?;
        for edit in &finding.fix {
            let location = binary.location(edit.at);
            let place = Text::new()
                .styled(Style::Dim, format!("    {location}, "))
                .then(edit.place.clone());
            out.line(&place.plain(":  ").code(edit.directives.join("; ")))?;
        }
        Ok(())
    }

    fn finish(&mut self, totals: Totals, _: &[String], out: &mut Output) -> io::Result<()> {
        for (kind, seen) in self.notes.iter().filter(|(_, seen)| **seen > NOTES_LISTED) {
            let more = format!(
                "{} more [{}] notes; --all lists them",
                grouped(seen - NOTES_LISTED),
                kind.key()
            );
            out.line(&Text::new().styled(Style::Dim, more))?;
        }
        let number = |count: u32| grouped(count.into());
        if totals.sframe_tried > 0 {
            let ([v1, v2, v3], all) = (totals.sframe_fits.map(number), number(totals.sframe_tried));
            out.line(
                &format!(
                    "of {all} functions, SFrame can express {v1} in v1, {v2} in v2 and {v3} in v3"
                )
                .into(),
            )?;
        }
        let [agree, disagree, not_checked] =
            [totals.agree, totals.disagree, totals.not_checked].map(number);
        out.line(
            &format!("functions: {agree} agree, {disagree} disagree, {not_checked} not checked")
                .into(),
        )
    }
}
