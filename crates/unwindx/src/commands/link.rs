//! `unwindx link`: a permalink to a row.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use unwind_protocol::share::{LOCAL_BASE, MadeLink, PUBLIC_BASE, SAFE_LENGTH, is_loopback, url};

use super::place::PlaceArgs;
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    place: PlaceArgs,
    /// The address of the site that the link leads to
    #[arg(long, value_name = "URL", env = "UNWIND_EXPLORER_BASE_URL", default_value = PUBLIC_BASE.unwrap_or(LOCAL_BASE))]
    base: String,
    /// Put the function's machine code in the link too
    #[arg(long)]
    code: bool,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    args.place.for_each(out, |located, out| {
        let MadeLink { fragment, contents } = located.link(args.code)?;
        let url = url(args.base.trim(), &fragment);
if out.json {
            out.json_line(&json!({ "url": url, "length": url.len(), "contents": contents }))?;
        } else {
            out.line(&url.as_str().into())?;
        }
        if is_loopback(&url) {
            out.warn("the link points at this machine; others can paste it into any copy of the app, or give --base");
        }
        if url.len() > SAFE_LENGTH {
            out.warn(&format!("the link has {} characters, and some programs cut one at {SAFE_LENGTH}; send it as a file", url.len()));
        }
        Ok(())
    })
}
