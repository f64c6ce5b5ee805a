//! `unwindx table`: every entry with its rows.

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use unwind_protocol::Format;

use crate::input::{Extras, InputArgs, format_parser};
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Print only the entries of this function, given by name or by an address in it
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Print only this table
    #[arg(long, value_parser = format_parser())]
    format: Option<Format>,
    #[command(flatten)]
    extras: Extras,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let mut printed_any = false;
    let mut refusal = None;
    let function = args.function.as_deref();
    args.input.for_each(function, out, |binary, out| {
        match binary.entries(args.format, function) {
            Ok(entries) => {
                printed_any = true;
                out.member_heading(binary)?;
                let warnings = entries.print(args.extras.printing(out), out)?;
                out.warn_all(&warnings);
            }
            // A member with nothing to show is usual in an archive.
            Err(cause) if binary.member.is_some() => {
                out.warn_all(&binary.warnings());
                let wanted =
                    args.function.as_ref().map_or(String::new(), |name| format!(" for \"{name}\""));
                refusal.get_or_insert(format!(
                    "{}: no member has unwind tables{wanted} ({cause})",
                    args.input.name()
                ));
            }
            Err(cause) => refusal = Some(format!("{}: {cause}", binary.name())),
        }
        Ok(())
    })?;
    refusal.filter(|_| !printed_any).map_or(Ok(ExitCode::SUCCESS), |message| Err(anyhow!(message)))
}
