//! The list of stack words around the selected frame.
//!
//! A frame can be megabytes long, so the list holds the words that mean something, short runs
//! between them, and a gap for each longer run, which the user can open.

use std::collections::BTreeMap;
use std::ops::Range;

use unwind_isa::Chain;
use unwind_protocol::stack::{Focus, SlotRole, StackLine, WordView};
use unwind_protocol::{Style, Text, brief, split_scope};
use unwind_walk::{Report, Slot};

/// How many frames inside and outside the selected one have their slots listed.
const INNER_FRAMES: usize = 2;
const OUTER_FRAMES: usize = 5;
/// The longest run of plain words that is listed in full.
const SHORT_RUN: u64 = 4;
/// The most slots listed for one frame. A signal context has about forty.
const SLOT_LIMIT: usize = 160;

#[derive(Default)]
struct Mark {
    /// What a frame's rules say that the word holds.
    slot: Option<(usize, SlotRole)>,
    pointers: Text,
    is_key: bool,
}

struct Lister<'a> {
    report: &'a Report<'a>,
    selected: usize,
    frames: Range<usize>,
    size: u64,
    marks: BTreeMap<u64, Mark>,
    /// What the instruction that has just run wrote.
    changed: &'a [Range<u64>],
}

pub(super) fn lines(
    report: &Report,
    selected: usize,
    focus: &Focus,
    changed: &[Range<u64>],
) -> Vec<StackLine> {
    let end = (selected + 1 + OUTER_FRAMES).min(report.walk.frames.len());
    let frames = selected.saturating_sub(INNER_FRAMES)..end;
    let size = report.process.target().address_size.into();
    let mut lister = Lister { report, selected, frames, size, marks: BTreeMap::new(), changed };
    lister.mark_frames();
    lister.mark_users_words(focus);
    lister.mark_changed_words();
    lister.into_lines()
}

impl Lister<'_> {
    fn mark(&mut self, address: u64) -> &mut Mark {
        self.marks.entry(address).or_default()
    }

    fn mark_frames(&mut self) {
        let (report, selected) = (self.report, self.selected);
        let others = self.frames.clone().filter(|&number| number != selected);
        for number in self.frames.contains(&selected).then_some(selected).into_iter().chain(others)
        {
            for Slot { address, role, .. } in report.slots(number).into_iter().take(SLOT_LIMIT) {
                let mark = self.mark(address);
                mark.slot.get_or_insert((number, role));
                mark.is_key |= number == selected && role == SlotRole::ReturnAddress;
            }
        }
        let Some(frame) = report.walk.frames.get(selected) else { return };
        if let Some(cfa) = frame.cfa {
            self.mark(cfa).pointers = Text::new().styled(Style::Cfa, "CFA");
        }
        if let Some((sp, abi)) = frame.sp().zip(report.process.target().abi()) {
            let mark = self.mark(sp);
            let separator = if mark.pointers.is_empty() { "" } else { "=" };
            mark.pointers = report
                .name(selected, abi.stack_pointer)
                .plain(separator)
                .then(mark.pointers.clone());
            mark.is_key = true;
            if frame.cfa.is_none() {
                self.mark_run(sp);
            }
        }
    }

    fn mark_run(&mut self, start: u64) {
        let (size, mask) = (self.size, self.report.process.target().address_mask());
        let words =
            (0..Focus::REVEALED_WORDS).filter_map(|n| (start - start % size).checked_add(n * size));
        for address in words.filter(|&address| address <= mask) {
            self.mark(address);
        }
    }

    fn mark_users_words(&mut self, focus: &Focus) {
        let capture = &self.report.process.capture;
        // With nothing else to show, as before a raw image has its registers.
        let first_known =
            self.marks.is_empty().then(|| capture.memory.ranges().first().map(|range| range.start));
        for start in focus.revealed.iter().copied().chain(first_known.flatten()) {
            self.mark_run(start);
        }
        for &address in capture.edits.words.keys().take(SLOT_LIMIT) {
            self.mark(address);
        }
    }

    /// Only those near the frames, as this is a list of the stack.
    fn mark_changed_words(&mut self) {
        const RED_ZONE: u64 = 288;
        let Some((&low, &high)) = self.marks.keys().next().zip(self.marks.keys().next_back())
        else {
            return;
        };
        let words =
            self.changed.iter().flat_map(|it| [it.start, it.end - 1]).map(|at| at - at % self.size);
        let near = Vec::from_iter(
            words.filter(|at| (low.saturating_sub(RED_ZONE)..=high).contains(at)).take(SLOT_LIMIT),
        );
        for address in near {
            self.mark(address);
        }
    }

    fn into_lines(self) -> Vec<StackLine> {
        let mut lines = Vec::new();
        let mut above = None;
        for &address in self.marks.keys().rev() {
            let next = address.saturating_add(self.size);
            match above {
                Some(above) => self.between(next..above, &mut lines),
                None => lines.extend(self.edge(next, next, "higher words")),
            }
            lines.push(self.word(address));
            above = Some(address);
        }
        if let Some(lowest) = above {
            let reveal = lowest.saturating_sub(Focus::REVEALED_WORDS * self.size);
            lines.extend(self.edge(lowest.wrapping_sub(self.size), reveal, "lower words"));
        }
        lines
    }

    /// A way to go past one end of the list, if the word there is known.
    fn edge(&self, next: u64, reveal: u64, label: &str) -> Option<StackLine> {
        self.report.process.capture.word(next)?;
        Some(StackLine::Gap { label: label.to_owned(), reveal, frame: None })
    }

    fn between(&self, run: Range<u64>, lines: &mut Vec<StackLine>) {
        let count = run.end.saturating_sub(run.start) / self.size;
        if count <= SHORT_RUN {
            lines.extend((0..count).rev().map(|n| self.word(run.start + n * self.size)));
        } else {
            let label = match self.owner(run.start) {
                _ if count > 1 << 24 => "a long way further".to_owned(),
                Some(number) if Some(number) == self.owner(run.end - 1) => {
                    format!("{count} more words of {}", own_name(&self.function(number)))
                }
                _ => format!("{count} more words"),
            };
            let reveal = run.start;
            lines.push(StackLine::Gap { label, reveal, frame: self.owner(run.start) });
        }
    }

    /// The frame that lies between its own stack pointer and its caller's.
    fn owner(&self, address: u64) -> Option<usize> {
        let frames = &self.report.walk.frames;
        self.frames.clone().find(|&number| {
            let end = frames.get(number + 1).and_then(|caller| caller.sp()).or(frames[number].cfa);
            frames[number].sp().zip(end).is_some_and(|(start, end)| (start..end).contains(&address))
        })
    }

    fn is_signal(&self, number: usize) -> bool {
        self.report.walk.frames[number].rules.as_ref().is_some_and(|rules| rules.is_signal())
    }

    /// Whether a word is where the ABI has the caller's stack pointer, and holds that.
    fn is_back_link(&self, number: usize, address: u64) -> bool {
        let (process, frames) = (self.report.process, &self.report.walk.frames);
        let Chain::Back { links, .. } = process.target().arch.chain else { return false };
        let sps = frames[number].sp().zip(frames.get(number + 1).and_then(|caller| caller.sp()));
        sps.is_some_and(|(sp, caller_sp)| {
            links.iter().any(|it| sp.wrapping_add_signed(it.link) == address)
                && process.word(address) == Some(caller_sp)
        })
    }

    fn function(&self, number: usize) -> String {
        let name = self.report.function(number);
        name.map_or_else(
            || format!("frame {number}"),
            |name| unwind_core::demangle(&name).into_owned(),
        )
    }

    fn word(&self, address: u64) -> StackLine {
        let process = self.report.process;
        let (mark, frame) = (self.marks.get(&address), self.owner(address));
        let slot = mark.and_then(|mark| mark.slot);
        let is_edited = process.capture.memory.is_edited(address, self.size);
        let is_first_plain = |number| {
            let below = address.wrapping_sub(self.size);
            self.owner(below) != Some(number)
                || self.is_back_link(number, below)
                || self.marks.get(&below).is_some_and(|mark| mark.slot.is_some())
        };
        let meaning = match (slot, frame) {
            (Some((number, role)), _) => Some(self.label(number, role)),
            (None, Some(number)) if self.is_back_link(number, address) => Some("back chain".into()),
            (None, Some(number)) if is_first_plain(number) => Some(match number == self.selected {
                _ if self.is_signal(number) => "signal context".to_owned(),
                true => "locals".to_owned(),
                false => format!("in {}", own_name(&self.function(number))),
            }),
            _ => None,
        };
        let parts: Vec<_> =
            meaning.into_iter().chain(is_edited.then(|| "edited".to_owned())).collect();
        StackLine::Word(WordView {
            address,
            value: process.word(address),
            is_edited,
            is_changed: self
                .changed
                .iter()
                .any(|it| address < it.end && it.start < address.saturating_add(self.size)),
            frame,
            role: slot.map(|(_, role)| role),
            is_key: mark.is_some_and(|mark| mark.is_key),
            label: parts.join(" · "),
            pointers: mark.map(|mark| mark.pointers.clone()).unwrap_or_default(),
        })
    }

    fn label(&self, number: usize, role: SlotRole) -> String {
        let name = |register| self.report.name(number, register);
        match role {
            SlotRole::ReturnAddress if number + 1 < self.report.walk.frames.len() => {
                let what = if self.is_signal(number) { "PC" } else { "RA" };
                format!("{what} → {}", own_name(&self.report.location(number + 1)))
            }
            SlotRole::ReturnAddress => format!("RA of {}", own_name(&self.function(number))),
            SlotRole::Saved(register) => format!("saved {}", name(register)),
            SlotRole::Cfa => "read for the CFA".to_owned(),
            SlotRole::Operand(register) => format!("read for {}", name(register)),
        }
    }
}

/// A label has room for little more than the last part of a C++ or Rust path.
fn own_name(name: &str) -> String {
    match split_scope(&brief(name)) {
        ("", own) => own.to_owned(),
        (_, own) => format!("…{own}"),
    }
}
