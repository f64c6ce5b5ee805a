//! Findings as a SARIF log.
//!
//! Source: OASIS, Static Analysis Results Interchange Format 2.1.0.
//!
//! A location is a source line if debug info gives one, and else the binary and an address.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use serde_json::{Value, json};
use unwind_explorer::{Binary, Sources};
use unwind_protocol::check::{Finding, Kind, Severity, Totals};

use super::printer::Printer;
use crate::output::Output;

#[derive(Default)]
pub(super) struct Log {
    has_notes: bool,
    results: Vec<Value>,
    /// The sections that addresses count from, and the position of each.
    addresses: Vec<Value>,
    sections: HashMap<String, usize>,
    sources: Sources,
    /// How often each fingerprint's text has occurred.
    seen: HashMap<String, u32>,
}

impl Log {
    pub fn new(has_notes: bool) -> Self {
        Self { has_notes, ..Self::default() }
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
            let address = &mut location["physicalLocation"]["address"];
            *address = json!({ "fullyQualifiedName": at.to_string() });
            match at.section {
                None => address["absoluteAddress"] = at.offset.into(),
                Some(section) => {
                    let parent = json!({ "kind": "section", "name": section, "fullyQualifiedName": format!("{}({section})", binary.name()) });
                    let count = self.sections.len();
                    address["parentIndex"] =
                        (*self.sections.entry(parent.to_string()).or_insert(count)).into();
                    address["relativeAddress"] = at.offset.into();
                    self.addresses.extend((self.sections.len() > count).then_some(parent));
                }
            }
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
        // Addresses and lines move from build to build, so they are no part of it.
        let identity = format!(
            "{}/{}/{}",
            binary.name(),
            finding.function.as_deref().unwrap_or_default(),
            finding.kind.key()
        );
        let count = self.seen.entry(identity.clone()).or_default();
        *count += 1;
        let mut result = json!({
            "ruleId": finding.kind.key(),
            "level": finding.kind.severity().key(),
            "message": text(&message),
            "locations": [location],
            "partialFingerprints": { "finding/v1": format!("{identity}:{count}") },
        });
        if let Some(source) =
            finding.blamed.or(finding.pc).and_then(|pc| self.sources.line_at(binary, pc))
        {
            result["relatedLocations"] = result["locations"].clone();
            result["locations"][0]["physicalLocation"] = json!({
                "artifactLocation": { "uri": uri(from_here(&source.file)) },
                "region": { "startLine": source.line },
            });
        }
        self.results.push(result);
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
        let notification = |why: &String| json!({ "level": "error", "message": text(why) });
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
                "addresses": std::mem::take(&mut self.addresses),
"results": std::mem::take(&mut self.results),
                "properties": { "summary": { "agree": agree, "disagree": disagree, "not_checked": not_checked } },
            }],
        }))
    }
}

/// Braces mark a placeholder, unless they are doubled.
fn text(message: &str) -> Value {
    json!({ "text": message.replace('{', "{{").replace('}', "}}") })
}

/// Debug info has absolute paths, and a repository's files are known by relative ones.
fn from_here(path: &str) -> &str {
    let relative =
        std::env::current_dir().ok().and_then(|here| Path::new(path).strip_prefix(here).ok());
    relative.and_then(Path::to_str).unwrap_or(path)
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
