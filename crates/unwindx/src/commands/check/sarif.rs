//! Findings as a SARIF log.
//!
//! Source: OASIS, Static Analysis Results Interchange Format 2.1.0.
//!
//! A location is a source line if debug info gives one, and else the binary and an address.

use std::collections::HashMap;

use serde_json::{Value, json};
use unwind_explorer::door::lasting_name;
use unwind_explorer::{FindingReport, Hex, SummaryReport};
use unwind_protocol::check::{Kind, Severity};

use super::sources::from_here;

#[derive(Default)]
struct Run {
    /// The sections that addresses count from, and the position of each.
    addresses: Vec<Value>,
    sections: HashMap<String, usize>,
    /// How often each fingerprint's text has occurred in each file.
    seen: HashMap<[String; 2], u32>,
}

/// `failures` say which inputs could not be checked.
pub(super) fn log(
    reports: &[FindingReport],
    summary: &SummaryReport,
    failures: &[String],
    has_notes: bool,
) -> Value {
    let mut run = Run::default();
    let shown =
        reports.iter().filter(|it| has_notes || it.finding.kind.severity() != Severity::Note);
    let results = Vec::from_iter(shown.map(|report| run.result(report)));
    let rule = |kind: &Kind| {
        json!({
            "id": kind.key(),
            "shortDescription": { "text": kind.title() },
            "defaultConfiguration": { "level": kind.severity().key() },
        })
    };
    let caveat = summary.caveat.iter().map(|why| ("warning", why));
    let notifications = caveat.chain(failures.iter().map(|why| ("error", why)));
    let notifications =
        notifications.map(|(level, why)| json!({ "level": level, "message": text(why) }));

    json!({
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
                "toolExecutionNotifications": Vec::from_iter(notifications),
            }],
            "addresses": run.addresses,
            "results": results,
            "properties": { "summary": summary.summary },
        }],
    })
}

impl Run {
    fn result(&mut self, report: &FindingReport) -> Value {
        let finding = &report.finding;
        let mut result = json!({
            "ruleId": finding.kind.key(),
            "level": finding.kind.severity().key(),
            "message": text(&message(report)),
            "locations": [self.location(report)],
            "partialFingerprints": { "finding/v1": self.fingerprint(report) },
            "properties": { "group": report.group },
        });
        if let Some(impact) = finding.impact {
            result["properties"]["impact"] = impact.key().into();
        }
        if let Some((path, line @ 1..)) = &finding.source {
            result["relatedLocations"] = result["locations"].clone();
            result["locations"][0]["physicalLocation"] = json!({
                "artifactLocation": { "uri": uri(&from_here(path)) },
                "region": { "startLine": line },
            });
        }
        result
    }

    fn location(&mut self, report: &FindingReport) -> Value {
        let mut location =
            json!({ "physicalLocation": { "artifactLocation": { "uri": uri(report.path()) } } });
        if let Some(name) = &report.function {
            location["logicalLocations"] = json!([{ "name": name, "kind": "function" }]);
        }
        let Some(Hex(offset)) = report.pc else { return location };

        location["physicalLocation"]["address"] = match &report.section {
            None => {
                json!({ "fullyQualifiedName": format!("{offset:#x}"), "absoluteAddress": offset })
            }
            Some(section) => {
                let (name, count) = (format!("{}({section})", report.file), self.sections.len());
                let parent = *self.sections.entry(name.clone()).or_insert(count);
                if parent == count {
                    self.addresses.push(
                        json!({ "kind": "section", "name": section, "fullyQualifiedName": name }),
                    );
                }
                let name = format!("{section}+{offset:#x}");
                json!({ "fullyQualifiedName": name, "parentIndex": parent, "relativeAddress": offset })
            }
        };
        location
    }

    /// Addresses and lines move from build to build, so they are no part of it.
    fn fingerprint(&mut self, report: &FindingReport) -> String {
        let function = report.finding.function.as_deref().map(lasting_name).unwrap_or_default();
        let identity =
            format!("{function}/{}/{}", report.finding.kind.key(), report.finding.pattern);
        let count = self.seen.entry([report.file.clone(), identity.clone()]).or_default();
        *count += 1;
        format!("{identity}:{count}")
    }
}

fn message(report: &FindingReport) -> String {
    let finding = &report.finding;
    let opening = report.member.iter().chain(&report.place).map(|part| format!("{part}: "));
    let mut lines = vec![format!("{}{}", opening.collect::<String>(), finding.message)];
    lines.extend(finding.impact.map(|impact| format!("The table is {}.", impact.consequence())));
    lines.extend(finding.habit.clone());
    lines.extend(
        finding.fix.iter().map(|it| format!("Add {}: {}", it.place, it.directives.join("; "))),
    );
    if !finding.rewrite.is_empty() {
        lines.push(format!("In place of its directives, put: {}", finding.rewrite.join("; ")));
    }
    lines.join("\n")
}

/// Braces mark a placeholder, unless they are doubled.
fn text(message: &str) -> Value {
    json!({ "text": message.replace('{', "{{").replace('}', "}}") })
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
