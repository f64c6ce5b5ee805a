//! Findings as a SARIF log.
//!
//! Source: OASIS, Static Analysis Results Interchange Format 2.1.0.
//!
//! A location is a file and an address, as a binary has no lines.

use std::io;

use serde_json::{Value, json};
use unwind_explorer::Binary;
use unwind_protocol::check::{Finding, Kind, Severity, Totals};

use super::printer::Printer;
use crate::output::Output;

pub(super) struct Log {
    has_notes: bool,
    results: Vec<Value>,
}

impl Log {
    pub fn new(has_notes: bool) -> Self {
        Self { has_notes, results: Vec::new() }
    }
}

impl Printer for Log {
    fn finding(&mut self, binary: &Binary, finding: &Finding, out: &mut Output) -> io::Result<()> {
        if finding.kind.severity() == Severity::Note && !self.has_notes {
            return Ok(());
        }

        let member = binary.member.as_ref().map(|member| format!("({member})")).unwrap_or_default();
        let path = binary.name().strip_suffix(&member).unwrap_or(binary.name());
        let mut location =
            json!({ "physicalLocation": { "artifactLocation": { "uri": uri(path) } } });
        let mut message = finding.message.to_string();
        if let Some(pc) = finding.pc {
            let at = binary.location(pc);
            let key = if at.section.is_some() { "relativeAddress" } else { "absoluteAddress" };
            location["physicalLocation"]["address"] =
                json!({ key: at.offset, "fullyQualifiedName": at.to_string() });
            message = format!("{}: {message}", binary.describe(pc));
        }
        if let Some(name) = finding.function.as_deref().map(|name| out.look.name(name.into())) {
            location["logicalLocations"] = json!([{ "name": name, "kind": "function" }]);
        }
        if let Some(member) = &binary.member {
            message = format!("{member}: {message}");
        }
        for edit in &finding.fix {
            message += &format!("\nAdd {}: {}", edit.place, edit.directives.join("; "));
        }
        self.results.push(json!({
            "ruleId": finding.kind.key(),
            "level": finding.kind.severity().key(),
            "message": { "text": message },
            "locations": [location],
        }));
        Ok(())
    }

    fn finish(&mut self, totals: Totals, failures: &[String], out: &mut Output) -> io::Result<()> {
        let rule = |kind: &Kind| {
            json!({
                "id": kind.key(),
                "shortDescription": { "text": kind.title() },
                "defaultConfiguration": { "level": kind.severity().key() },
            })
        };
        let notification = |text| json!({ "level": "error", "message": { "text": text } });
        let Totals { agree, disagree, not_checked, .. } = totals;
        out.json_line(&json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": {
                    "name": "unwindx",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": Vec::from_iter(Kind::ALL.iter().map(rule)),
                } },
                "invocations": [{
                    "executionSuccessful": failures.is_empty(),
                    "toolExecutionNotifications": Vec::from_iter(failures.iter().map(notification)),
                }],
                "results": std::mem::take(&mut self.results),
                "properties": { "summary": { "agree": agree, "disagree": disagree, "not_checked": not_checked } },
            }],
        }))
    }
}

/// A relative path stays relative, so that it is found in the repository that CI checked out.
fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let encoded: String = path.bytes().map(encode).collect();
    if path.starts_with('/') { format!("file://{encoded}") } else { encoded }
}
