//! `unwindx at`: the one row that covers an address.

use std::process::ExitCode;

use anyhow::Result;

use super::place::PlaceArgs;
use crate::input::Extras;
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    place: PlaceArgs,
    #[command(flatten)]
    extras: Extras,
}

pub(crate) fn run(mut args: Args, out: &mut Output) -> Result<ExitCode> {
    if !args.extras.names_others() {
        args.place.narrow();
    }
    args.place.for_each(out, |located, out| {
        out.member_heading(located.binary)?;
        let warnings = located.print(args.extras.printing(out), out)?;
        if !out.json {
            out.line(&located.sentence())?;
        }
        out.warn_all(&warnings);
        Ok(())
    })
}
