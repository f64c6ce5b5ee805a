//! The `INPUT WHERE` arguments.

use std::process::ExitCode;

use anyhow::{Result, bail};
use unwind_explorer::door::{Error, Located, Place};
use unwind_protocol::{Address, Format};

use crate::input::{InputArgs, format_parser};
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct PlaceArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// An address, a name, name+offset or a line: 0x401130, main, main+0x12, main.c:42. A link has its own
    #[arg(value_name = "WHERE")]
    pub place: Option<String>,
    /// Use this table, and not the first that covers the address
    #[arg(long, value_parser = format_parser())]
    format: Option<Format>,
}

impl PlaceArgs {
    /// Lets the file be opened with only the symbols around the place, if that is an address.
    pub fn narrow(&mut self) {
        let digits = self.place.as_deref().and_then(|place| place.strip_prefix("0x"));
        let address = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
        self.input.others.only_at = address.filter(|_| self.format.is_none()).map(Address);
    }

    /// Calls `each` with the row, or with that of each member of an archive that has one.
    pub fn for_each(
        &self,
        out: &mut Output,
        mut each: impl FnMut(Located, &mut Output) -> Result<()>,
    ) -> Result<ExitCode> {
        let place = Place { typed: self.place.as_deref(), format: self.format };
        let (mut found, mut misses) = (false, Vec::new());
        self.input.for_each(place.typed, out, |binary, out| {
            match binary.locate(place) {
                Ok(located) => {
                    located.ambiguity().inspect(|message| out.warn(message));
                    each(located, out).map(|()| found = true)?;
                }
                Err(error @ Error::Resolve(_)) if binary.member.is_some() => {
                    misses.push((1, error.in_file(&self.input.name())))
                }
                Err(error @ Error::NoRow { .. }) => {
                    if binary.member.is_none() {
                        out.warn_all(&binary.warnings());
                    }
                    misses.push((2, error.in_file(binary.name())));
                }
                Err(error) => misses.push((0, error.in_file(binary.name()))),
            }
            Ok(())
        })?;
        let most_telling =
            misses.into_iter().max_by_key(|(rank, error)| (*rank, error.to_string()));
        match most_telling.filter(|_| !found) {
            None => Ok(ExitCode::SUCCESS),
            Some((_, error)) if matches!(error.cause(), Error::NoRow { .. }) => {
                out.error(&error.to_string());
                Ok(ExitCode::FAILURE)
            }
            Some((_, error)) => bail!(error),
        }
    }
}
