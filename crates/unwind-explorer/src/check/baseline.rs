//! The findings that a project has accepted, and which of a later build's they stand for.
//!
//! Addresses move from build to build, and so may a file's name and the numbers in a message. So
//! findings are paired by ever looser likeness, and each accepted one excuses just one.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use unwind_core::{decode_text, demangle};
use unwind_protocol::file_name;

use super::report::FindingReport;
use crate::error::Error;

pub struct Baseline(Vec<Accepted>);

#[derive(Deserialize)]
struct Accepted {
    kind: String,
    function: Option<String>,
    message: String,
    #[serde(default)]
    file: String,
    /// The first release had none.
    impact: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Finding(Accepted),
    Summary {
        #[serde(rename = "summary")]
        _summary: serde::de::IgnoredAny,
    },
}

/// How alike two findings of one kind in one function must be.
#[derive(Clone, Copy)]
struct Likeness {
    file: Sameness,
    same_numbers: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sameness {
    Path,
    /// The file has moved, or its folder is spelled another way.
    Name,
    Any,
}

impl Baseline {
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let (text, mut accepted) = (decode_text(bytes), Vec::new());
        let mut lines = serde_json::Deserializer::from_str(&text).into_iter();
        loop {
            let rest = text[lines.byte_offset()..].trim_start();
            match lines.next() {
                Some(Ok(Line::Finding(finding))) => accepted.push(finding),
                Some(Ok(Line::Summary { .. })) => {}
                Some(Err(_)) => {
                    let before = &text[..text.len() - rest.len()];
                    return Err(Error::NotABaseline(before.matches('\n').count() + 1));
                }
                None => return Ok(Self(accepted)),
            }
        }
    }

    /// Removes the accepted findings. `files` names every program that was checked.
    pub fn excuse(mut self, findings: &mut Vec<FindingReport>, files: &HashSet<String>) {
        let with_numbers = |file| [true, false].map(|same_numbers| Likeness { file, same_numbers });
        for likeness in
            [Sameness::Path, Sameness::Name, Sameness::Any].into_iter().flat_map(with_numbers)
        {
            let same_file = likeness.file == Sameness::Path;
            let mut unused: HashMap<_, Vec<Accepted>> = HashMap::new();
            // What was accepted in a file that is still there excuses nothing in another.
            for old in self.0.drain(..).filter(|old| same_file || !files.contains(&old.file)) {
                let key = likeness.key(&old.file, &old.kind, old.function.as_deref(), &old.message);
                unused.entry(key).or_default().push(old);
            }

            findings.retain(|new| {
                let (kind, impact) =
                    (new.finding.kind.key(), new.finding.impact.map(|it| it.key()));
                let key = likeness.key(&new.file, kind, new.function.as_deref(), &new.message);
                let Some(alike) = unused.get_mut(&key) else { return true };
                // A fault that has come to break calls is a new one.
                let is_no_worse = |old: &Accepted| {
                    old.impact.as_deref().is_none_or(|old| old == "calls" || Some(old) == impact)
                };
                let position = alike.iter().rposition(is_no_worse);
                position.map(|at| alike.swap_remove(at)).is_none()
            });
            self.0.extend(unused.into_values().flatten());
        }
    }
}

impl Likeness {
    fn key(self, file: &str, kind: &str, function: Option<&str>, message: &str) -> [String; 4] {
        let file = match self.file {
            Sameness::Path => file,
            Sameness::Name => file_name(file),
            Sameness::Any => "",
        };
        let function = function.map(lasting_name).unwrap_or_default();
        let is_part = |c: char| c.is_alphanumeric() || "_.$@".contains(c);
        let words = message.split(|c| !is_part(c)).filter(|word| !word.is_empty());
        let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        let lasts =
            |word: &&str| !word.starts_with("0x") && (self.same_numbers || !is_number(word));
        let message = Vec::from_iter(words.filter(lasts).map(lasting_name)).join(" ");
        [file.to_owned(), kind.to_owned(), function, message]
    }
}

/// A function's name without what compilers add to make it unique: a hash, or `.part.0`'s number.
pub fn lasting_name(name: &str) -> String {
    let name = demangle(name);
    let is_serial = |part: &str| {
        let part = part.trim_end_matches(']');
        !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    Vec::from_iter(name.split('.').filter(|part| !is_serial(part) && *part != "llvm")).join(".")
}
