//! The arguments of `unwindx unwind`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use unwind_explorer::door::Files;
use unwind_protocol::scenario::Method;
use unwind_protocol::stack::Setting;

use crate::input::Search;
use crate::output::Output;
use crate::setting::{Which, setting, split_address};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A core file, a minidump, a crash report, a backtrace, a debugger's text (- reads it from
    /// standard input), a scenario file, a perf.data, a permalink, or a raw stack image as FILE@0xADDRESS
    #[arg(value_name = "STACK")]
    pub stack: OsString,
    /// The program, its libraries and their debug files. ELF@0xBASE sets a load address
    #[arg(value_name = "ELF")]
    pub files: Vec<OsString>,
    /// How to find each caller [default: auto, or a scenario's own]
    #[arg(long, value_parser = method_parser())]
    pub method: Option<Method>,
    #[command(flatten)]
    pub which: Which,
    /// Unwind every thread. In text, those with the same frames are shown once
    #[arg(long, conflicts_with_all = ["thread", "save"])]
    pub all_threads: bool,
    #[command(flatten)]
    pub search: Search,
    /// Change a register or a word of memory first, as in pc=0x401136 or 0x7ffc0010=0x0
    #[arg(long = "set", value_name = "PLACE=0xVALUE")]
    pub edits: Vec<String>,
    /// Show each frame's registers, and where each value came from
    #[arg(long)]
    pub registers: bool,
    /// Show each step from a frame to its caller
    #[arg(long)]
    pub steps: bool,
    /// Show each frame's parameters and locals
    #[arg(long)]
    pub variables: bool,
    /// Evaluate an expression in each frame, as in 'fp = sp + 72' and then '[fp - 3*8]'
    #[arg(long = "watch", value_name = "EXPRESSION", allow_hyphen_values = true)]
    pub watches: Vec<String>,
    /// Also unwind by every method that the files allow, and say where they part
    #[arg(long)]
    pub compare: bool,
    /// Write the stack as a scenario file
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
}

impl Args {
    pub(super) fn setting(&self, out: &mut Output) -> Result<(Files, Setting)> {
        let (files, mut setting) =
            setting(&self.stack, &self.files, &self.search, &self.which, out)?;
        let scenario = std::rc::Rc::make_mut(&mut setting.scenario);
        scenario.method = self.method.unwrap_or(scenario.method);
        scenario.watches.extend(self.watches.iter().cloned());
        Ok((files, setting))
    }

    /// The files that are read, the stack first.
    pub(super) fn paths(&self) -> Vec<&Path> {
        let arguments = [&self.stack].into_iter().chain(&self.files);
        arguments.filter_map(|argument| Some(split_address(argument).ok()?.0)).collect()
    }
}

pub(crate) fn method_parser() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.map(Method::key))
        .try_map(|key| Method::from_key(&key).ok_or("no such method"))
}
