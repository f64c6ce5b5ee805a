//! A walk as lines of text, and the walks of all threads with equal ones folded together.

use std::collections::HashMap;

use unwind_debug::SourceLine;
use unwind_protocol::stack::ThreadGroup;
use unwind_protocol::{Style, Text};

use super::unwound::Unwound;
use crate::lines::in_words;

/// A group names this many of its frames.
const FRAMES_NAMED: usize = 12;

impl Unwound {
    /// By the debug info, or else as the frame was listed.
    pub(super) fn frame_line(&self, index: usize) -> Option<SourceLine> {
        let report = self.report();
        self.inspector.source(&report, index).or_else(|| {
            let (path, line) = report.listed(index)?.source.clone()?;
            Some(SourceLine { file: path.clone(), path, line })
        })
    }

    /// The frame's line in its own function, and the calls inlined there, innermost first.
    pub(super) fn frame_source(&self, index: usize) -> (Option<String>, Vec<String>) {
        in_words(self.frame_line(index), &self.inspector.inlined(&self.report(), index))
    }

    /// A line for each call inlined in the frame, and then its own.
    pub fn frame_lines(&self, index: usize) -> Vec<Text> {
        let (report, (source, inlined)) = (self.report(), self.frame_source(index));
        let width = 2 + 2 * usize::from(self.process.target().address_size);
        let number = format!("#{index:<2} ");
        let pc = report.pc(index).map_or(format!("{:width$}", "?"), |pc| format!("{pc:#0width$x}"));
        let sp = report.sp(index).map_or("sp unknown".to_owned(), |sp| format!("sp {sp:#x}"));
        let facts = [
            Some(sp).filter(|_| report.listed(index).is_none()),
            Some(report.basis(index).to_owned()),
            report.module_name(index).map(|name| format!("in {name}")),
        ];

        let call = |call: String| {
            Text::from(&*number).styled(Style::Dim, format!("{:>width$} ", "inlined")).plain(call)
        };
        let own = Text::from(&*number)
            .styled(Style::ReturnAddress, pc + " ")
            .styled(Style::Mnemonic, report.location(index))
            .plain(source.map(|source| format!(" at {source}")).unwrap_or_default())
            .styled(
                Style::Dim,
                format!("  ({})", Vec::from_iter(facts.into_iter().flatten()).join(", ")),
            );
        inlined.into_iter().map(call).chain([own]).collect()
    }

    /// Every frame, and why there are no more.
    pub fn backtrace(&self) -> String {
        let stop = self.report().stop();
        let frames = (0..self.frame_count()).flat_map(|index| self.frame_lines(index));
        let lines =
            frames.chain([Text::from(format!("stop ({}): ", stop.reason)).then(stop.message)]);
        lines
            .map(|line| unwind_protocol::printable(&line.to_string()).into_owned() + "\n")
            .collect()
    }

    /// Calls `each` with the walk of every thread, in the capture's order. Each knows only its own.
    pub fn for_each_thread<E>(
        &self,
        mut each: impl FnMut(&Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut own = self.clone();
        let threads = std::mem::take(&mut own.unedited.threads);
        if threads.is_empty() {
            return each(self);
        }
        for (position, thread) in threads.into_iter().enumerate() {
            // Edits of registers were made for the chosen thread.
            let is_chosen = Some(thread.id) == self.process.capture.thread;
            let capture = &mut own.process.capture;
            capture.registers =
                if is_chosen { &self.process.capture.registers } else { &thread.registers }.clone();
            (capture.thread, capture.threads) = (Some(thread.id), vec![thread]);
            if position > 0 {
                own.process.layout.listed.clear();
            }
            own.walk = own.process.walk(own.scenario.method);
            each(&own)?;
        }
        Ok(())
    }

    /// The threads that have the same frames, in order of each group's first.
    pub fn thread_groups(&self) -> Vec<ThreadGroup> {
        let (mut groups, mut positions) = (Vec::<ThreadGroup>::new(), HashMap::new());
        let Ok(()) = self.for_each_thread(|unwound| {
            let (report, count) = (unwound.report(), unwound.frame_count());
            let Some(thread) = unwound.process.capture.threads.first() else { return Ok(()) };
            let pcs = Vec::from_iter(unwound.walk.frames.iter().map(|frame| frame.pc));
            let position = *positions.entry((pcs, thread.signal.clone())).or_insert(groups.len());
            if position == groups.len() {
                let frames =
                    (0..count.min(FRAMES_NAMED)).map(|index| report.location(index)).collect();
                groups.push(ThreadGroup {
                    threads: Vec::new(),
                    signal: thread.signal.clone(),
                    frames,
                    frame_count: count,
                });
            }
            groups[position].threads.push(thread.id);
            Ok::<(), std::convert::Infallible>(())
        });
        groups
    }
}
