//! Traces findings to their source lines, and to the compiler whose habit they are.
//!
//! People make most of a compiler's mistakes too. So a habit is named only if the file shows who
//! wrote the code, or the pattern is repeated more often than a person would repeat it. In the
//! second case the fix is still given.

use std::collections::{BTreeMap, HashMap, HashSet};

use unwind_core::Image;
use unwind_debug::Author;
use unwind_protocol::check::{Finding, Habit, Kind};

use super::assembly::Reader;
use crate::binary::Binary;

/// How many functions must show a habit where nothing says who wrote them.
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
            3,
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
        Habit::GccProfilingCall => gcc(
            "gcc-profiling-call",
            1,
            "the word that is pushed for the profiling hook is not described",
        ),
        Habit::GccRestoreRoutine => gcc(
            "gcc-restore-routine",
            1,
            "an epilogue's directives count what the routine that ends it has yet to restore",
        ),
        Habit::GccLateCondition => gcc(
            "gcc-late-condition",
            3,
            "the condition register's save is described only after one of its fields is overwritten",
        ),
        Habit::LlvmEarlyDirective => llvm(
            "llvm-early-directive",
            "a prologue's directives come before the instructions that they describe",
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

/// Gives each finding its source and habit. What is sure to be a habit gets no directives.
pub(super) fn blame(binary: &Binary, findings: &mut [Finding], read: Reader) {
    let (program, inspector) = (&binary.program, &binary.inspector);
    let has_lines = binary.has_lines();
    let makers = Makers::of(&program.image);
    // The functions that show each habit, and those of them that have no name to go by.
    let mut showing: BTreeMap<Habit, [HashSet<_>; 2]> = BTreeMap::new();
    for finding in findings.iter() {
        if let Some(habit) = finding.resembles {
            let [all, nameless] = showing.entry(habit).or_default();
            let function = finding.entry.map(|entry| entry.index);
            all.insert(function);
            nameless.extend(finding.function.as_deref().is_none_or(is_mangled).then_some(function));
        }
    }
    let mut assembly_lines = HashMap::new();
    let mut is_inline_assembly = |(path, line): &(String, u64)| {
        let find = || read(path).map_or_else(HashSet::new, |(_, text)| lines_of_assembly(&text));
        assembly_lines.entry(path.clone()).or_insert_with(find).contains(line)
    };
    let source_at = |at| inspector.line_at(program, at).map(|line| (line.path, line.line));

    for finding in findings.iter_mut().filter(|finding| finding.kind != Kind::LeftoverFde) {
        let at = finding.blamed.or(finding.pc).filter(|_| has_lines);
        finding.source = at.and_then(source_at);
        let Some(habit) = finding.resembles else { continue };

        let (known, [count, nameless]) =
            (known(habit), showing[&habit].each_ref().map(HashSet::len));
        let is_signed = |text: &str| known.signatures.iter().any(|it| text.contains(it));
        let is_repeated = count >= known.repeats;
        let is_sure = match (at.and_then(|at| inspector.author_at(program, at)), &makers) {
            _ if known.signatures.is_empty() => true,
            (Some(Author::Compiler(producer)), _) if is_signed(&producer) => {
                // A naked function is one statement.
                let start = at.and_then(|at| source_at(program.function_at(at)?.start));
                let may_be_naked = start == finding.source && !is_repeated;
                if may_be_naked || finding.source.as_ref().is_some_and(&mut is_inline_assembly) {
                    continue;
                }
                true
            }
            (None, Makers::Named(comment)) if is_signed(comment) && is_repeated => {
                // An object has one source, but a linker joins compiled code to any other.
                let is_compiled = program.image.is_relocatable()
                    || finding.function.as_deref().is_some_and(is_mangled);
                if !is_compiled && known.repeats > 1 && nameless < REPEATS_IF_STRIPPED {
                    continue;
                }
                is_compiled
            }
            (None, Makers::Stripped) if nameless >= REPEATS_IF_STRIPPED => false,
            _ => continue,
        };
        if is_sure {
            finding.fix.clear();
            finding.rewrite.clear();
        }
        let Known { key, compiler, fault, .. } = known;
        let certainty = if is_sure { "is" } else { "looks like" };
        finding.habit =
            Some(format!("This {certainty} a known habit of the {compiler} compiler: {fault}."));
        key.clone_into(&mut finding.pattern);
    }
}

/// People do not write such names for C++ and Rust.
fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with("_R")
}

/// The lines, counted from 1, on which a source has an `asm` statement.
fn lines_of_assembly(text: &str) -> HashSet<u64> {
    let has_asm = |line: &str| line.split(|c: char| !c.is_alphanumeric()).any(|word| word == "asm");
    (1..).zip(text.lines()).filter(|(_, line)| has_asm(line)).map(|(number, _)| number).collect()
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
