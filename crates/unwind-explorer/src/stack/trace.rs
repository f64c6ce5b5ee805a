//! A run from its start to its end, as a line for each instruction.

use std::collections::HashMap;
use std::io::{self, Write};

use serde::Serialize;
use unwind_protocol::explore::counted;
use unwind_protocol::stack::Setting;
use unwind_protocol::{Address, Style, Text};
use unwind_run::{Ending, Runner, Verdict};

use super::unwinder::Unwinder;
use crate::error::Error;
use crate::files::Files;
use crate::print::look::{Look, write_json};

/// Lines are written this many bytes at a time.
const BATCH: usize = 64 << 10;
/// Text is indented by no more calls than this.
const DEEPEST_INDENT: i64 = 20;

pub struct Trace {
    /// About the stack that it starts from.
    pub warnings: Vec<String>,
    runner: Runner,
    first_depth: usize,
    /// The place and the text of each instruction.
    spelled: HashMap<u64, (String, Text)>,
}

#[derive(Serialize)]
struct EndReport {
    stop: StopReport,
    steps: u64,
    result: Option<String>,
}

#[derive(Serialize)]
struct StopReport {
    reason: String,
    message: String,
    pc: String,
}

impl Unwinder {
    pub fn trace(&mut self, files: &Files, setting: &Setting) -> Result<Trace, Error> {
        let (start, runner) = self.start_run(files, setting)?;
        Ok(Trace {
            warnings: start.notes(true),
            first_depth: runner.depth(),
            runner,
            spelled: HashMap::new(),
        })
    }
}

impl Trace {
    /// With no `look`, the lines are JSON.
    pub fn print(mut self, limit: u64, look: Option<Look>, out: &mut dyn Write) -> io::Result<()> {
        let (mut text, mut steps, mut before) = (Vec::new(), 0, Verdict::default());
        let (ending, pc) = loop {
            let pc = self.runner.pc();
            if self.runner.has_instruction() {
                if steps == limit {
                    break (Ending::StepLimit, pc);
                }
                let verdict = self.runner.verdict();
                match look {
                    Some(look) => self.text_line(&verdict, &before, look, &mut text),
                    None => self.json_line(&verdict, &mut text),
                }
                (steps, before) = (steps + 1, verdict);
            }
            if let Err(ending) = self.runner.step(None) {
                break (ending, pc);
            }
            if text.len() >= BATCH {
                out.write_all(&text)?;
                text.clear();
            }
        };
        self.last_line(&ending, pc, steps, look, &mut text);
        out.write_all(&text)
    }

    fn depth(&self) -> i64 {
        self.runner.depth() as i64 - self.first_depth as i64
    }

    fn json_line(&self, verdict: &Verdict, text: &mut Vec<u8>) {
        text.extend_from_slice(b"{\"pc\":");
        push_hex(self.runner.pc(), text);
        text.extend_from_slice(b",\"sp\":");
        match self.runner.sp() {
            Some(sp) => push_hex(sp, text),
            None => text.extend_from_slice(b"null"),
        }
        text.extend_from_slice(b",\"depth\":");
        text.extend_from_slice(itoa::Buffer::new().format(self.depth()).as_bytes());
        let parting = verdict.parting.as_ref().map(|it| &it.message);
        let is_uncovered = verdict.parting.as_ref().is_some_and(|it| it.is_uncovered);
        let key = if is_uncovered { ",\"uncovered\":" } else { ",\"wrong\":" };
        for (key, message) in [(key, parting), (",\"wrong_register\":", verdict.register.as_ref())]
        {
            if let Some(message) = message {
                text.extend_from_slice(key.as_bytes());
                write_json(&message.to_string(), text);
            }
        }
        text.extend_from_slice(b"}\n");
    }

    /// A fault is explained where it first shows, and marked for as long as it lasts.
    fn text_line(&mut self, verdict: &Verdict, before: &Verdict, look: Look, text: &mut Vec<u8>) {
        let (indent, runner) =
            ("  ".repeat(self.depth().clamp(0, DEEPEST_INDENT) as usize), &self.runner);
        let spell = || (runner.place(runner.pc()), runner.spell(runner.pc()));
        let (place, instruction) = self.spelled.entry(runner.pc()).or_insert_with(spell);
        let sp = runner.sp().map_or("unknown".to_owned(), |sp| format!("{sp:#x}"));
        let mark = if *verdict == Verdict::default() { "   " } else { " ! " };
        let line = Text::new().styled(Style::Dim, format!("sp {sp}")).styled(Style::Mnemonic, mark);
        let mut lines = vec![line.plain(format!("{indent}{place:<24} ")).then(instruction.clone())];
        if verdict.is_worse_than(before) {
            let message =
                verdict.parting.as_ref().map(|it| &it.message).or(verdict.register.as_ref());
            lines.extend(
                message.map(|it| Text::new().styled(Style::Mnemonic, "  ! ").then(it.clone())),
            );
        }
        for line in lines {
            look.write(&line, text);
            text.push(b'\n');
        }
    }

    fn last_line(
        &self,
        ending: &Ending,
        pc: u64,
        steps: u64,
        look: Option<Look>,
        text: &mut Vec<u8>,
    ) {
        let stop = self.runner.explain(ending, pc);
        let result = self.runner.result().filter(|_| *ending == Ending::Returned);
        if let Some(look) = look {
            let value = match result {
                Some(value) => format!(" with {value:#x}"),
                None if *ending == Ending::Returned => " with an unknown result".to_owned(),
                None => String::new(),
            };
            text.push(b'\n');
            let line = Text::from(format!("After {}, ", counted(steps, "step"))).then(stop.message);
            look.write(&line.plain(value).plain("."), text);
        } else {
            let stop = StopReport {
                reason: stop.reason,
                message: stop.message.to_string(),
                pc: Address(pc).to_string(),
            };
            write_json(
                &EndReport { stop, steps, result: result.map(|it| format!("{it:#x}")) },
                text,
            );
        }
        text.push(b'\n');
    }
}

/// With its quotes. The formatting machinery would take as long as the step.
fn push_hex(value: u64, text: &mut Vec<u8>) {
    let count = (value | 1).ilog2() / 4 + 1;
    text.extend_from_slice(b"\"0x");
    text.extend((0..count).rev().map(|at| b"0123456789abcdef"[(value >> (4 * at)) as usize & 15]));
    text.push(b'"');
}
