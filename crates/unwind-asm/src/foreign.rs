//! Notices source that was written for another target, which no single error would tell.

use unwind_protocol::TargetName;
use unwind_protocol::playground::Diagnostic;

/// Words that most functions of one target have, and those of no other.
const MARKS: [(TargetName, &[&str]); 7] = [
    (TargetName::X86_64, &["rsp", "rbp", "rbx", "rdi", "rax"]),
    (TargetName::I386, &["esp", "ebp", "pushl", "popl"]),
    (TargetName::Aarch64, &["x29", "x30", "stp", "ldp", "paciasp"]),
    (TargetName::Arm, &[".fnstart", ".thumb", ".syntax", "vpush", "blx", "stmfd"]),
    (TargetName::Ppc64, &["mflr", "mtlr", "stdu"]),
    (TargetName::Riscv64, &["ra", "sd", "jalr", "auipc"]),
    (TargetName::S390x, &["stmg", "lmg", "aghi", "brasl"]),
];
/// A source that shows nothing by then is not searched further.
const MAX_LINES: usize = 10_000;

/// Another target and a warning at its first word, if the source has no word of its own target.
pub(crate) fn hint(source: &str, target: TargetName) -> Option<(TargetName, Diagnostic)> {
    let family = if target == TargetName::Ppc64le { TargetName::Ppc64 } else { target };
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
    let found: Vec<_> =
        MARKS.iter().filter_map(|&(owner, marks)| Some((owner, first_of(marks)?))).collect();
    // 64-bit x86 code uses the 32-bit registers too, so the first of the list decides.
    let &(other, (line, column, word)) = found.first()?;
    let is_own =
        |owner| owner == family && (owner, other) != (TargetName::I386, TargetName::X86_64);
    if found.iter().any(|&(owner, _)| is_own(owner)) {
        return None;
    }
    let (theirs, ours) = (other.title(), target.title());
    let message = format!("`{word}` suggests source for {theirs}, but the target is {ours}");
    Some((other, Diagnostic { is_error: false, line, column, length: word.len() as u32, message }))
}
