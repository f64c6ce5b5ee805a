//! Traces findings to their source lines, and to the compiler whose habit they are.
//!
//! People make most of a compiler's mistakes too. So a habit is named only if the file shows who
//! wrote the code, or the pattern is repeated more often than a person would repeat it.

use std::collections::{BTreeMap, HashSet};

use unwind_core::Image;
use unwind_debug::{Author, Inspector};
use unwind_protocol::check::{Finding, Habit, Kind};

use crate::binary::Binary;

/// How many functions must show a habit in a file that names no compiler.
const REPEATS_IF_STRIPPED: usize = 10;
const MAX_COMMENT: u64 = 64 << 10;

struct Known {
    key: &'static str,
    compiler: &'static str,
    /// How the compiler signs `.comment` and debug info. Empty if its code is known by other means.
    signatures: &'static [&'static str],
    /// How many functions must show it, if all that is known is that the compiler had a part.
    repeats: usize,
    fault: &'static str,
}

fn known(habit: Habit) -> Known {
    let gcc = |key, repeats, fault| Known {
        key,
        compiler: "GCC",
        signatures: &["GCC", "GNU C", "GNU F"],
        repeats,
        fault,
    };
    let llvm = |key, fault| Known {
        key,
        compiler: "LLVM",
        signatures: &["clang", "rustc", "LLVM"],
        repeats: 3,
        fault,
    };
    let own = |key, compiler, fault| Known { key, compiler, signatures: &[], repeats: 0, fault };
    match habit {
        Habit::GccRealignedFrame => gcc(
            "gcc-realigned-frame",
            1,
            "in a realigned frame, rules go on reading the frame pointer after it is restored",
        ),
        Habit::GccLargeFrame => gcc(
            "gcc-large-frame",
            1,
            "in a large frame, the CFA is still based on the frame pointer after it is reloaded",
        ),
        Habit::GccUnsavedLink => gcc(
            "gcc-unsaved-link",
            1,
            "a function that never returns overwrites its return address without saving it or saying so",
        ),
        Habit::GccEarlyEpilogue => gcc(
            "gcc-early-epilogue",
            REPEATS_IF_STRIPPED,
            "an epilogue's directive comes before the instruction that it describes",
        ),
        Habit::GccSplitEpilogue => gcc(
            "gcc-split-epilogue",
            1,
            "a large frame is freed in two steps, and only the second is described",
        ),
        Habit::LlvmLateDirective => llvm(
            "llvm-late-directive",
            "a change to the frame is described only some instructions after it is made",
        ),
        Habit::LlvmBareEpilogue => llvm(
            "llvm-bare-epilogue",
            "an epilogue has no directives, as the frame is described only as it is at calls",
        ),
        Habit::Go => own(
            "go",
            "Go",
            "its tables leave out saved registers, as Go unwinds by tables of its own",
        ),
        Habit::OCaml => own(
            "ocaml",
            "OCaml",
            "the CFA is not kept up to date around calls of the collector, and in epilogues",
        ),
    }
}

/// Gives each finding its source and habit. Code that no person wrote gets no directives.
pub(super) fn blame(binary: &Binary, findings: &mut [Finding]) {
    let (program, inspector) = (&binary.program, Inspector::default());
    let has_lines = program.image.section_named(".debug_line").is_some();
    let makers = Makers::of(&program.image);
    let mut showing: BTreeMap<Habit, HashSet<_>> = BTreeMap::new();
    for finding in findings.iter() {
        if let Some(habit) = finding.resembles {
            showing.entry(habit).or_default().insert(finding.entry.map(|entry| entry.index));
        }
    }

    for finding in findings.iter_mut().filter(|finding| finding.kind != Kind::LeftoverFde) {
        let at = finding.blamed.or(finding.pc).filter(|_| has_lines);
        let line = at.and_then(|at| inspector.line_at(program, at));
        finding.source = line.map(|line| (line.path, line.line));
        let author = at.and_then(|at| inspector.author_at(program, at));

        let named = finding.resembles.and_then(|habit| {
            let (known, count) = (known(habit), showing[&habit].len());
            let is_signed = |text: &str| known.signatures.iter().any(|it| text.contains(it));
            let certainty = match (&author, &makers) {
                _ if known.signatures.is_empty() => "This is",
                (Some(Author::Compiler(producer)), _) if is_signed(producer) => "This is",
                (None, Makers::Named(comment)) if is_signed(comment) && count >= known.repeats => {
                    "This is"
                }
                (None, Makers::Stripped) if count >= REPEATS_IF_STRIPPED => "This looks like",
                _ => return None,
            };
            let Known { key, compiler, fault, .. } = known;
            Some((key, format!("{certainty} a known habit of the {compiler} compiler: {fault}.")))
        });
        if named.is_some() || matches!(author, Some(Author::Compiler(_))) {
            finding.fix.clear();
            finding.rewrite.clear();
        }
        if let Some((key, words)) = named {
            (finding.pattern, finding.habit) = (key.to_owned(), Some(words));
        }
    }
}

/// What a whole file says of its compilers.
enum Makers {
    Named(String),
    /// Whatever it said has been removed.
    Stripped,
    /// None had a part.
    Nobody,
}

impl Makers {
    fn of(image: &Image) -> Self {
        let comment = image.section_named(".comment");
        match comment.and_then(|section| image.read_section(section, 0, MAX_COMMENT).ok()) {
            Some(bytes) => Self::Named(String::from_utf8_lossy(&bytes).into_owned()),
            None if image.is_excerpt || image.section_named(".symtab").is_some() => Self::Nobody,
            None => Self::Stripped,
        }
    }
}
