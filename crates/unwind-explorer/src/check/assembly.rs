//! Finds the place of each edit in the assembly file that a function was built from.
//!
//! Debug info gives each instruction's line. Where a place is inside a line, as in a macro, or the
//! file no longer has instructions on those lines, there is no patch: a wrong one would do harm.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use unwind_check::{Adjustments, Checker};
use unwind_core::Function;
use unwind_core::code::{Listing, Spelling};
use unwind_isa::effects::Flow;
use unwind_protocol::Address;
use unwind_protocol::check::{Edit, Finding, Kind, Severity};

use super::patch::{Changes, Patch, Unpatched};
use crate::binary::Binary;

const EXTENSIONS: [&str; 5] = [".s", ".S", ".sx", ".asm", ".inc"];
const EHABI_DIRECTIVES: [&str; 6] = [".save", ".vsave", ".pad", ".setfp", ".movsp", ".unwind_raw"];
/// What makes the assembler read a line more than once, or not where it stands.
const REPEATERS: [&str; 6] = [".macro", ".endm", ".rept", ".irp", ".irpc", ".endr"];

/// Gives a source file's name in a patch, and its text.
pub(super) type Reader<'a> = &'a dyn Fn(&str) -> Option<(String, String)>;

pub(super) struct Assemblies<'a> {
    binary: &'a Binary,
    read: Reader<'a>,
    files: HashMap<String, Option<Rc<File>>>,
}

struct File {
    name: String,
    text: Arc<str>,
    lines: Vec<Range<usize>>,
    has_relative_saves: bool,
}

/// One function in its file.
struct Written {
    file: Rc<File>,
    /// The address at which each of its lines of code starts, and that line's number from 0.
    starts: Vec<(Address, usize)>,
    /// Where nothing but alignment starts, and where the function ends.
    gaps: Vec<Address>,
}

impl<'a> Assemblies<'a> {
    pub fn new(binary: &'a Binary, read: Reader<'a>) -> Self {
        Self { binary, read, files: HashMap::new() }
    }

    /// Also fits the finding's own fix to the way in which the source is written.
    ///
    /// A function's fixes build on each other, so it has all of them or none. The patch is empty if
    /// another finding's mends this one too.
    pub fn patch(&mut self, finding: &mut Finding) -> Result<Patch, Unpatched> {
        let is_mendable =
            finding.kind.severity() == Severity::Error || finding.kind == Kind::MissingFde;
        if !is_mendable || finding.habit.is_some() {
            return Err(Unpatched::NoFix);
        }
        let (path, _) = finding.source.as_ref().ok_or(Unpatched::NoSource)?;
        let program = &*self.binary.program;
        let function = finding.blamed.or(finding.pc).and_then(|at| program.function_at(at));
        let function = function.ok_or(Unpatched::NoFix)?;
        let written = self.written(path, function)?;

        let mut checker = Checker::new(program);
        checker.adjustments = written.adjustments();
        let outcome = checker.check(function).ok_or(Unpatched::NoFix)?;
        let is_same = |it: &&Finding| (it.kind, it.pc) == (finding.kind, finding.pc);
        let own = outcome.findings.iter().find(is_same).ok_or(Unpatched::NoFix)?;
        finding.fix.clone_from(&own.fix);
        if outcome.has_partial_fix {
            return Err(Unpatched::PartialFix);
        }
        let mut all = Changes::default();
        // A function that borrows another's entry gets its own by the fix for its error.
        let is_of_table = |it: &&Finding| it.entry == own.entry || own.kind == Kind::MissingFde;
        let mut of_table = outcome.findings.iter().filter(is_of_table);
        of_table.try_for_each(|it| written.mend(it, &mut all)).ok_or(Unpatched::NoPlace)?;
        if all.added.is_empty() {
            return Err(Unpatched::NoFix);
        }

        let mut patch = Patch::default();
        if !own.fix.is_empty() || !own.rewrite.is_empty() {
            written.mend(own, patch.of(&written.file.name, &written.file.text));
        }
        Ok(patch)
    }

    fn written(&mut self, path: &str, function: &Function) -> Result<Written, Unpatched> {
        let (program, read) = (&self.binary.program, self.read);
        let is_assembly = EXTENSIONS.iter().any(|extension| path.ends_with(extension));
        let open = || File::new(is_assembly.then(|| read(path))??).map(Rc::new);
        let file = self.files.entry(path.to_owned()).or_insert_with(open).clone();
        let file = file.ok_or(Unpatched::NoSource)?;

        // Constants among the instructions would hide where the next one starts.
        let list = |starts| Listing::new(&program.image, function.start..function.end, starts);
        let listing = list(Vec::new()).map_err(|_| Unpatched::NoFix)?;
        let jumps =
            (0..listing.len()).filter_map(|at| listing.flow(&program.image, at)?.destination());
        let listing = list(jumps.collect()).map_err(|_| Unpatched::NoFix)?;

        let mut written = Written { file, starts: Vec::new(), gaps: vec![function.end] };
        for index in 0..listing.len() {
            let (address, Some(flow)) =
                (listing.address(index), listing.flow(&program.image, index))
            else {
                continue;
            };
            let source =
                self.binary.inspector.line_at(program, address).filter(|it| it.path == path);
            let line = source.and_then(|it| usize::try_from(it.line).ok()?.checked_sub(1));
            let line = line.ok_or(Unpatched::NoPlace)?;
            match written.starts.last() {
                Some(&(_, last)) if last == line => {
                    written.gaps.extend((flow == Flow::Padding).then_some(address));
                }
                Some(&(_, last)) if last > line => return Err(Unpatched::NoPlace),
                _ if !written.file.has_code(line) => return Err(Unpatched::Changed),
                _ => written.starts.push((address, line)),
            }
        }
        let is_shifted = written.starts.last().is_some_and(|&(address, line)| {
            let at = listing.index_at(address).unwrap_or_default();
            let last = listing.lines(&program.image, at..at + 1, Spelling::default());
            last.first()
                .is_some_and(|last| written.file.has_moved_down(&last.text.to_string(), line))
        });
        if is_shifted { Err(Unpatched::Changed) } else { Ok(written) }
    }
}

impl File {
    /// A patch is printed as it is, so the text may hold nothing that a terminal would obey.
    fn new((name, text): (String, String)) -> Option<Self> {
        let is_plain = |c: char| !c.is_control() || "\t\n\r\x0c".contains(c);
        (text.chars().all(is_plain) && !name.contains(char::is_control)).then_some(())?;
        let ends = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end - line.len()..*end)
        });
        let has_relative_saves = text.to_ascii_lowercase().contains("cfi_rel_offset");
        Some(Self { name, lines: ends.collect(), has_relative_saves, text: text.into() })
    }

    fn line(&self, number: usize) -> &str {
        self.lines.get(number).map_or("", |range| &self.text[range.clone()])
    }

    /// The first word after any labels.
    fn word(&self, number: usize) -> &str {
        let words = self.line(number).split_whitespace().flat_map(|word| word.split_inclusive(':'));
        words
            .map(|word| word.trim_end_matches(';'))
            .find(|word| !word.ends_with(':'))
            .unwrap_or_default()
    }

    fn has_code(&self, number: usize) -> bool {
        let word = self.word(number);
        word.starts_with(|c: char| c.is_alphabetic() || c == '_') && !is_cfi(word)
            || [".inst", ".insn", ".byte"].iter().any(|it| word.starts_with(it))
            || word.starts_with('.') && self.line(number).contains(';')
    }

    /// Whether a function's last instruction is not on its line, but on a later one of the function.
    fn has_moved_down(&self, instruction: &str, line: usize) -> bool {
        let mnemonic = instruction.split([' ', '.']).next().unwrap_or_default();
        let has_it = |line: usize| {
            self.line(line)
                .to_ascii_lowercase()
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| word.starts_with(mnemonic))
        };
        let is_inside = |&line: &usize| {
            let word = self.word(line).to_ascii_lowercase();
            !word.contains("end") && ![".size", ".type", ".globl", ".global"].contains(&&*word)
        };
        let mut later = (line + 1..self.lines.len()).take_while(is_inside);
        !has_it(line) && later.any(|line| self.has_code(line) && has_it(line))
    }

    /// How a line of the preprocessor's or the assembler's conditions changes their depth.
    fn condition(&self, number: usize) -> Option<i32> {
        let word = self.line(number).trim_start().strip_prefix(['#', '.'])?.trim_start();
        match word.split(|c: char| !c.is_ascii_alphabetic()).next()? {
            "endif" => Some(-1),
            "else" | "elif" | "elseif" | "elifdef" | "elifndef" => Some(0),
            word => word.starts_with("if").then_some(1),
        }
    }

    /// Whether what comes before these lines is assembled just when what comes after them is.
    fn is_balanced(&self, lines: Range<usize>) -> bool {
        let step = |depth: i32, change| (depth > 0 || change > 0).then_some(depth + change);
        lines.filter_map(|line| self.condition(line)).try_fold(0, step) == Some(0)
    }

    /// Lines of directives, indented as line `like` is and ending as it does.
    fn typed(&self, directives: &[impl AsRef<str>], like: usize) -> String {
        let model = self.line(like);
        let indent =
            Some(&model[..model.len() - model.trim_start().len()]).filter(|it| !it.is_empty());
        let (indent, end) =
            (indent.unwrap_or("\t"), if model.ends_with("\r\n") { "\r\n" } else { "\n" });
        directives.iter().map(|directive| format!("{indent}{}{end}", directive.as_ref())).collect()
    }
}

/// C libraries spell the directives as macros, with no dot.
fn is_cfi(word: &str) -> bool {
    word.trim_start_matches('.').to_ascii_lowercase().starts_with("cfi_")
}

impl Written {
    fn adjustments(&self) -> Adjustments {
        let style = |pair: &[(Address, usize)]| {
            let ((_, first), (address, end)) = (pair[0], pair[1]);
            let text: String = (first..end).map(|line| self.file.line(line)).collect();
            let text = text.to_ascii_lowercase();
            let is_absolute = text.contains("cfi_def_cfa_offset");
            (is_absolute || text.contains("cfi_adjust_cfa_offset"))
                .then_some((address, !is_absolute))
        };
        let of_cfa = self.starts.windows(2).filter_map(style).collect();
        Adjustments { of_cfa, has_relative_saves: self.file.has_relative_saves }
    }

    fn mend(&self, finding: &Finding, changes: &mut Changes) -> Option<()> {
        let (&(_, first), &(_, last)) = (self.starts.first()?, self.starts.last()?);
        // An entry that is opened under one condition must be closed under the same.
        if finding.kind == Kind::MissingFde && !self.file.is_balanced(first..last) {
            return None;
        }
        finding.fix.iter().try_for_each(|edit| self.insert(edit, changes))?;
        if finding.rewrite.is_empty() { Some(()) } else { self.rewrite(&finding.rewrite, changes) }
    }

    fn insert(&self, edit: &Edit, changes: &mut Changes) -> Option<()> {
        let (file, count) = (&self.file, self.starts.partition_point(|&(at, _)| at < edit.at));
        let before = self.starts[..count].last().map(|&(_, line)| line);
        let own = self.starts.get(count).filter(|&&(at, _)| at == edit.at).map(|&(_, line)| line);
        let place = match own {
            Some(own) => {
                let floor = before.map_or(own, |line| line + 1);
                let is_repeated = (floor..own).any(|line| REPEATERS.contains(&file.word(line)));
                (!is_repeated && !is_cfi(file.word(own))).then_some(())?;
                // A directive belongs with the instruction that it describes, above any label.
                let follows = edit.place.to_string().starts_with("after");
                let is_passed = |line: usize| match file.word(line) {
                    "" => follows || file.line(line).trim().is_empty(),
                    word => {
                        follows && (word.ends_with("align") || ["#", "//", "@"].contains(&word))
                    }
                };
                // It is also assembled just when that one is, and after the directives already there.
                let condition =
                    (floor..own).find(|&line| follows && file.condition(line).is_some());
                let limit = condition.map_or(own, |condition| {
                    let last = (condition..own).rfind(|&line| is_cfi(file.word(line)));
                    last.map_or(Some(condition), |last| {
                        (last + 1..=own).find(|&end| file.is_balanced(floor..end))
                    })
                    .unwrap_or(own)
                });
                let is_kept = |&line: &usize| !is_passed(line) || file.condition(line).is_some();
                let place = (floor..limit).rfind(is_kept).map_or(floor, |line| line + 1);
                (!follows || file.is_balanced(floor..place)).then_some(place)?
            }
            None => {
                let next = before.filter(|_| self.gaps.contains(&edit.at))? + 1;
                let is_passed = |word: &str| is_cfi(word) && !word.ends_with("proc");
                (next..).find(|&line| !is_passed(file.word(line)))?
            }
        };
        // One function's end may be the next one's start.
        let order = u8::from(own.is_some());
        let typed = file.typed(&edit.directives, before.or(own)?);
        changes.added.entry((place, order)).or_default().push_str(&typed);
        Some(())
    }

    /// Puts `directives` in place of those between `.fnstart` and `.fnend`.
    fn rewrite(&self, directives: &[String], changes: &mut Changes) -> Option<()> {
        let (file, &(_, first), &(_, last)) =
            (&self.file, self.starts.first()?, self.starts.last()?);
        let is_bound = |&line: &usize| matches!(file.word(line), ".fnstart" | ".fnend");
        let start = (0..first).rfind(is_bound).filter(|&line| file.word(line) == ".fnstart");
        let lines = match start {
            Some(start) => start..(last..file.lines.len()).find(is_bound)?,
            None => {
                changes.added.insert((first, 1), file.typed(&[".fnstart"], first));
                changes.added.insert((last + 1, 1), file.typed(&[".fnend"], last));
                first..last
            }
        };
        let old = Vec::from_iter(lines.filter(|&line| EHABI_DIRECTIVES.contains(&file.word(line))));
        old.iter().all(|&line| !file.line(line).contains([';', ':'])).then_some(())?;
        let place = old.first().copied().unwrap_or(first + 1);
        changes.added.insert((place, 0), file.typed(directives, first));
        changes.removed.extend(old);
        Some(())
    }
}
