//! Standard output and standard error. Text from files passes through `printable` on its way out.

use std::collections::HashMap;
use std::io::{self, BufWriter, IsTerminal, Write};

use unwind_core::{Problem, Program};
use unwind_engine::print::{Look, write_json};
use unwind_protocol::{Style, Text, printable};

use crate::input::Unit;

/// More warnings of one kind than this about one file are only counted.
const MAX_WARNINGS: usize = 20;

pub(crate) struct Output {
    pub json: bool,
    pub look: Look,
    stdout: BufWriter<Box<dyn Write>>,
}

impl Output {
    pub fn new(json: bool, demangle: bool) -> Self {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let colour = !json && !is_set("NO_COLOR") && !is_dumb && io::stdout().is_terminal();
        let stdout =
            BufWriter::with_capacity(64 << 10, Box::new(io::stdout().lock()) as Box<dyn Write>);
        Self { json, look: Look { colour, demangle }, stdout }
    }

    pub fn line(&mut self, text: &Text) -> io::Result<()> {
        let mut line = Vec::new();
        self.look.write(text, &mut line);
        line.push(b'\n');
        self.write_all(&line)
    }

    /// In text, says which member of an archive follows.
    pub fn member_heading(&mut self, unit: &Unit) -> io::Result<()> {
        if self.json || unit.member.is_none() {
            return Ok(());
        }
        self.line(&Text::new().styled(Style::Mnemonic, format!("{}:", unit.program.name)))
    }

    /// One JSON value on a line of its own.
    pub fn json_line(&mut self, value: &impl serde::Serialize) -> io::Result<()> {
        let mut line = Vec::new();
        write_json(value, &mut line);
        line.push(b'\n');
        self.write_all(&line)
    }

    pub fn warn(&mut self, message: &str) {
        self.complain("warning", message);
    }

    pub fn error(&mut self, message: &str) {
        self.complain("error", message);
    }

    fn complain(&mut self, label: &str, message: &str) {
        // There is nobody left to tell if either stream is closed.
        let _ = self.flush();
        let _ = writeln!(io::stderr(), "unwindx: {label}: {}", printable(message));
    }

    pub fn warn_about(&mut self, program: &Program, problems: &[Problem]) {
        let mut counts = HashMap::new();
        let mut left_out = 0;
        for problem in problems {
            let count = counts.entry(problem.kind).or_insert(0);
            *count += 1;
            if *count > MAX_WARNINGS {
                left_out += 1;
            } else {
                self.warn(&format!("{}: {}", program.name, program.image.explain(problem)));
            }
        }
        if left_out > 0 {
            self.warn(&format!(
                "{}: {left_out} more like these; `unwindx check` lists them",
                program.name
            ));
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdout.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}
