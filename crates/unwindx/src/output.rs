//! Standard output and standard error. Text from files passes through `printable` on its way out.

use std::collections::HashMap;
use std::io::{self, BufWriter, IsTerminal, Write};

use unwind_core::{Problem, Program};
use unwind_protocol::{Style, Text, printable};

/// More warnings of one kind than this about one file are only counted.
const MAX_WARNINGS: usize = 20;

/// The user's choices about how things look.
#[derive(Clone, Copy)]
pub(crate) struct Look {
    pub colour: bool,
    pub demangle: bool,
}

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

impl Look {
    /// The escape sequence that starts a style, if colour is on and the style has one.
    pub fn start(self, style: &Style) -> Option<&'static [u8]> {
        const REGISTERS: [&[u8]; 4] = [b"\x1b[32m", b"\x1b[35m", b"\x1b[36m", b"\x1b[31m"];
        let sequence: &[u8] = match style {
            Style::Plain | Style::Code | Style::Term(_) => return None,
            Style::Dim => b"\x1b[2m",
            Style::Mnemonic => b"\x1b[1m",
            Style::Cfa | Style::Link(_) => b"\x1b[34m",
            Style::ReturnAddress => b"\x1b[33m",
            Style::Register(register) => REGISTERS[usize::from(register.0) % REGISTERS.len()],
        };
        self.colour.then_some(sequence)
    }

    /// Appends bytes that are known to be printable.
    #[inline]
    pub fn paint(self, style: &Style, text: &[u8], out: &mut Vec<u8>) {
        match self.colour.then(|| self.start(style)).flatten() {
            Some(start) => out.extend([start, text, b"\x1b[0m"].concat()),
            None => out.extend_from_slice(text),
        }
    }

    pub fn write(self, text: &Text, out: &mut Vec<u8>) {
        for token in &text.0 {
            self.paint(&token.style, printable(&token.text).as_bytes(), out);
        }
    }
}

/// Appends JSON in which the control characters that JSON allows are escaped too.
pub(crate) fn write_json(value: &(impl serde::Serialize + ?Sized), out: &mut Vec<u8>) {
    let start = out.len();
    serde_json::to_writer(&mut *out, value).expect("plain data goes into memory without fail");
    if out[start..].iter().all(|&byte| byte < 0x7f) {
        return;
    }
    for c in String::from_utf8_lossy(&out.split_off(start)).chars() {
        let mut buffer = [0; 4];
        let text = c.encode_utf8(&mut buffer);
        match printable(text) {
            std::borrow::Cow::Borrowed(_) => out.extend(text.bytes()),
            std::borrow::Cow::Owned(_) => out.extend(format!("\\u{:04x}", u32::from(c)).bytes()),
        }
    }
}
