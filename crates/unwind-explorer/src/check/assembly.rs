//! Finds the place of each edit in the assembly file that a function was built from.
//!
//! Debug info gives each instruction's line. Where a place is inside a line, as in a macro, or the
//! file no longer has instructions on those lines, there is no patch: a wrong one would do harm.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use unwind_check::{Adjustments, Checker};
use unwind_core::Function;
use unwind_core::code::Listing;
use unwind_debug::Inspector;
use unwind_isa::effects::Flow;
use unwind_protocol::Address;
use unwind_protocol::check::{Edit, Finding};

use super::patch::{Changes, Patch};
use crate::binary::Binary;

const EXTENSIONS: [&str; 5] = [".s", ".S", ".sx", ".asm", ".inc"];
const EHABI_DIRECTIVES: [&str; 6] = [".save", ".vsave", ".pad", ".setfp", ".movsp", ".unwind_raw"];
/// What makes the assembler read a line more than once, or not where it stands.
const REPEATERS: [&str; 6] = [".macro", ".endm", ".rept", ".irp", ".irpc", ".endr"];

type Reader<'a> = &'a dyn Fn(&str) -> Option<(String, String)>;

pub(super) struct Assemblies<'a> {
    binary: &'a Binary,
    read: Reader<'a>,
    inspector: Inspector,
    files: HashMap<String, Option<Rc<File>>>,
}

struct File {
    name: String,
    text: Rc<str>,
    lines: Vec<Range<usize>>,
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
        Self { binary, read, inspector: Inspector::default(), files: HashMap::new() }
    }

    /// Also fits the finding's own fix to the way in which the source is written.
    pub fn patch(&mut self, finding: &mut Finding) -> Option<Patch> {
        let has_fix = !finding.fix.is_empty() || !finding.rewrite.is_empty();
        let (path, _) = finding.source.as_ref().filter(|_| has_fix)?;
        let program = &*self.binary.program;
        let function = program.function_at(finding.blamed.or(finding.pc)?)?;
        let written = self.written(path, function)?;

        let mut checker = Checker::new(program);
        checker.adjustments = written.adjustments();
        let mut again = checker.check(function)?.findings.into_iter();
        finding.fix = again.find(|it| (it.kind, it.pc) == (finding.kind, finding.pc))?.fix;

        let mut patch = Patch::default();
        let changes = patch.of(&written.file.name, &written.file.text);
        finding.fix.iter().try_for_each(|edit| written.insert(edit, changes))?;
        if !finding.rewrite.is_empty() {
            written.rewrite(&finding.rewrite, changes)?;
        }
        (!changes.added.is_empty()).then_some(patch)
    }

    fn written(&mut self, path: &str, function: &Function) -> Option<Written> {
        let (program, read) = (&self.binary.program, self.read);
        let open = || File::new(read(path)?).map(Rc::new);
        EXTENSIONS.iter().any(|extension| path.ends_with(extension)).then_some(())?;
        let file = self.files.entry(path.to_owned()).or_insert_with(open).clone()?;

        let listing = Listing::new(&program.image, function.start..function.end, []).ok()?;
        let mut written = Written { file, starts: Vec::new(), gaps: vec![function.end] };
        for index in 0..listing.len() {
            let (address, Some(flow)) =
                (listing.address(index), listing.flow(&program.image, index))
            else {
                continue;
            };
            let source = self.inspector.line_at(program, address).filter(|it| it.path == path)?;
            let line = usize::try_from(source.line).ok()?.checked_sub(1)?;
            match written.starts.last() {
                Some(&(_, last)) if last == line => {
                    written.gaps.extend((flow == Flow::Padding).then_some(address));
                }
                Some(&(_, last)) if last > line => return None,
                _ if !written.file.has_code(line) => return None,
                _ => written.starts.push((address, line)),
            }
        }
        Some(written)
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
        Some(Self { name, lines: ends.collect(), text: text.into() })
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
        self.starts.windows(2).filter_map(style).collect()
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
                (floor..own).rfind(|&line| !is_passed(line)).map_or(floor, |line| line + 1)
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
