//! Words for the frames that another unwinder listed, and for why it may have stopped.

use unwind_check::Checker;
use unwind_core::code::follows_call;
use unwind_core::{ProblemKind, demangle};
use unwind_protocol::{Format, Style, Text, file_name};
use unwind_stack::Listed;

use super::Report;
use crate::frame::FoundBy;
use crate::listed::LONGEST_CALL;

impl<'a> Report<'a> {
    pub fn listed(&self, index: usize) -> Option<&'a Listed> {
        let FoundBy::List(position) = self.frame(index).found_by else { return None };
        Some(&self.process.layout.listed.get(position as usize)?.listed)
    }

    /// The same, or the list's entry for a frame that the walk found in no file.
    pub(super) fn as_listed(&self, index: usize) -> Option<&'a Listed> {
        let placed = self.process.layout.listed.get(index).filter(|it| !it.has_file);
        let is_same = |at: u64| at.abs_diff(self.frame(index).pc) <= LONGEST_CALL;
        self.listed(index)
            .or(placed.filter(|it| it.address.is_some_and(is_same)).map(|it| &it.listed))
    }

    /// In the running program. If a list does not tell that, as the file was linked.
    pub fn pc(&self, index: usize) -> Option<u64> {
        let (pc, Some(listed)) = (self.frame(index).pc, self.listed(index)) else {
            return Some(self.frame(index).pc);
        };
        let in_file = self.module(index).and_then(|module| match module.is_placed() {
            true => Some(pc),
            false => Some(module.image()?.location(module.to_file(pc)).offset),
        });
        listed.pc.or(in_file).or(listed.offset)
    }

    /// The name of its file, whether or not that was added.
    pub fn module_name(&self, index: usize) -> Option<&'a str> {
        let listed = || self.as_listed(index)?.module.as_deref().map(file_name);
        self.module(index).map(|module| &*module.name).or_else(listed)
    }

    /// A return address at the start of a function belongs to the one before it.
    pub(super) fn listed_function(&self, index: usize) -> Option<String> {
        let listed = self.as_listed(index).filter(|it| !it.is_return || it.distance != Some(0))?;
        listed.function.clone()
    }

    pub(super) fn listed_location(&self, index: usize) -> Option<String> {
        let listed = self.as_listed(index)?;
        match (self.listed_function(index), listed.distance) {
            (Some(name), Some(distance @ 1..)) => {
                Some(format!("{}+{distance:#x}", demangle(&name)))
            }
            (Some(name), _) => Some(demangle(&name).into_owned()),
            (None, _) => Some(format!("{}+{:#x}", self.module_name(index)?, listed.offset?)),
        }
    }

    /// The frame's rules for the CFA and the return address.
    pub fn row(&self, index: usize) -> Option<Text> {
        let (rules, wording) = (self.rules(index)?, self.wording(index));
        let cfa =
            Text::new().styled(Style::Cfa, "CFA").plain(" = ").then(wording.cfa(&rules.row.cfa));
        Some(rules.row.registers.iter().fold(cfa, |text, rule| {
            text.plain(", ")
                .then(wording.register(rule.register))
                .plain(" = ")
                .then(wording.rule(&rule.rule))
        }))
    }

    pub(super) fn listed_notes(&self, index: usize) -> Vec<Text> {
        let frame = self.frame(index);
        let place = self.process.program_at(frame.lookup_pc()).filter(|_| !frame.is_interrupted);
        let is_signal = self.rules(index).is_some_and(|rules| rules.is_signal());
        let is_odd = place.is_some_and(|(program, at)| {
            !is_signal && follows_call(&program.image, at + 1) == Some(false)
        });
        let odd = match index.checked_sub(1).filter(|&callee| self.rules(callee).is_none()) {
            Some(callee) => format!(
                "No call comes before this address, so frame {callee} may be a signal's. Its file would tell."
            ),
            None => {
                "No call comes before this return address. Is the file the build that ran?".into()
            }
        };
        Vec::from_iter(is_odd.then(|| odd.into()))
    }

    /// What the last frame's table shows about why the list has no more.
    pub(super) fn why_list_ends(&self, last: usize) -> Text {
        let frame = self.frame(last);
        let place = self.process.program_at(frame.lookup_pc());
        let Some(((program, pc), entry)) =
            place.zip(self.rules(last).and_then(|rules| rules.entry()))
        else {
            return "No added file has its code, so its table cannot be looked at.".into();
        };
        let outcome =
            program.function_at(pc).and_then(|function| Checker::new(program).check(function));
        let is_indexed =
            || program.audit().iter().all(|problem| problem.kind != ProblemKind::MissingIndex);

        match outcome.as_ref().and_then(|outcome| outcome.fault_at(pc, !frame.is_interrupted)) {
            Some(fault) => Text::from("Its table is wrong here, so an unwinder goes astray: ").then(fault.message.clone()).plain("."),
            None if entry.format == Format::DebugFrame => {
                "Only .debug_frame covers it, which debuggers read but a running program does not. Build it with -fasynchronous-unwind-tables.".into()
            }
            None if entry.format == Format::EhFrame && !is_indexed() => {
                "Its file has no .eh_frame_hdr, so a running program cannot find its FDE. Link with --eh-frame-hdr.".into()
            }
            None => "No fault is known in its row. The list may have reached its limit, the stack may have been damaged, or the unwinder followed frame pointers.".into(),
        }
    }
}
