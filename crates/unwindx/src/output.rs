//! Standard output and standard error. Text from files passes through `printable` on its way out.

use std::io::{self, BufWriter, IsTerminal, Write};

use unwind_explorer::door::{Binary, Look, write_json};
use unwind_protocol::{Style, Text, printable};

/// The exit status when the input or the call is unusable.
pub(crate) const UNUSABLE: u8 = 2;

pub(crate) struct Output {
    pub json: bool,
    pub look: Look,
    /// The exit status is an answer too, so the work goes on when nobody reads the output.
    pub outlives_reader: bool,
    stdout: BufWriter<Box<dyn Write>>,
}

impl Output {
    pub fn new(json: bool, demangle: bool) -> Self {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let colour = !json && !is_set("NO_COLOR") && !is_dumb && io::stdout().is_terminal();
        let stdout =
            BufWriter::with_capacity(64 << 10, Box::new(io::stdout().lock()) as Box<dyn Write>);
        Self { json, look: Look { colour, demangle }, outlives_reader: false, stdout }
    }

    pub fn line(&mut self, text: &Text) -> io::Result<()> {
        let mut line = Vec::new();
        self.look.write(text, &mut line);
        line.push(b'\n');
        self.write_all(&line)
    }

    /// In text, says which member of an archive follows.
    pub fn member_heading(&mut self, binary: &Binary) -> io::Result<()> {
        if self.json || binary.member.is_none() {
            return Ok(());
        }
        self.line(&Text::new().styled(Style::Mnemonic, format!("{}:", binary.name())))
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

    fn excuse(&mut self, error: io::Error) -> io::Result<()> {
        if !self.outlives_reader || error.kind() != io::ErrorKind::BrokenPipe {
            return Err(error);
        }
        self.stdout = BufWriter::new(Box::new(io::sink()));
        Ok(())
    }

    pub fn warn_all(&mut self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.warn(warning));
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdout.write(bytes).or_else(|error| self.excuse(error).map(|()| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush().or_else(|error| self.excuse(error))
    }
}

pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let from_json = || cause.downcast_ref::<serde_json::Error>()?.io_error_kind();
        let kind = cause.downcast_ref::<io::Error>().map(io::Error::kind).or_else(from_json);
        kind == Some(io::ErrorKind::BrokenPipe)
    })
}
