//! Notices source that was written for another target, which no single error would tell.

use unwind_isa::Target;
use unwind_protocol::TargetName;
use unwind_protocol::playground::Diagnostic;

use crate::cpu::{self, Cpu};

/// A source that shows nothing by then is not searched further.
const MAX_LINES: usize = 10_000;

/// Another target and a warning at its first word, if the source has no word of its own target.
pub(crate) fn hint(source: &str, target: TargetName) -> Option<(TargetName, Diagnostic)> {
    let first_of = |marks: &[&str]| {
        source.lines().take(MAX_LINES).zip(1..).find_map(|(text, line)| {
            let mut column = 1;
            text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_')).find_map(|word| {
                let found = marks.contains(&word).then_some((line, column, word));
                column += word.chars().count() as u32 + 1;
                found
            })
        })
    };
    let own = cpu::of(target.into());
    let (other, (line, column, word)) =
        cpu::ALL.iter().find_map(|&cpu| Some((cpu, first_of(cpu.dialect.marks)?)))?;
    // Code for a wider CPU of the same family uses the narrower one's words too.
    let is_wider = |cpu: &Cpu| cpu.dialect.narrower == Some(own.dialect.machine);
    if first_of(own.dialect.marks).is_some() && !is_wider(other) {
        return None;
    }
    let other = Target::all().find(|target| target.machine == other.dialect.machine.0)?.name()?;
    let (theirs, ours) = (other.title(), target.title());
    let message = format!("`{word}` suggests source for {theirs}, but the target is {ours}");
    Some((other, Diagnostic { is_error: false, line, column, length: word.len() as u32, message }))
}
