//! `unwindx link`: a permalink to a row, or to a stack.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;
use unwind_explorer::door::{Files, Unwinder};
use unwind_protocol::explore::{FileKind, Selection};
use unwind_protocol::share::{
    Extent, LOCAL_BASE, MadeLink, MakeLink, PUBLIC_BASE, Route, SAFE_LENGTH, is_loopback, url,
};

use super::place::PlaceArgs;
use crate::input::InputArgs;
use crate::output::Output;
use crate::setting::{Which, setting};
use crate::source;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    place: PlaceArgs,
    /// If INPUT is a stack of any kind that `unwind` takes, WHERE and these are its programs
    #[arg(value_name = "ELF")]
    files: Vec<OsString>,
    #[command(flatten)]
    which: Which,
    /// The address of the site that the link leads to
    #[arg(long, value_name = "URL", env = "UNWIND_EXPLORER_BASE_URL", default_value = PUBLIC_BASE.unwrap_or(LOCAL_BASE))]
    base: String,
    /// Put the function's machine code in the link too
    #[arg(long)]
    code: bool,
    /// Put the source lines of its functions in the link too, with their text if that is found
    #[arg(long)]
    lines: bool,
    /// Throw this type from the stack. One that is in a throw brings its own
    #[arg(long, value_name = "TYPE")]
    throw: Option<String>,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    if !is_stack(&args.place.input.input) {
        ensure!(
            args.files.is_empty(),
            "only a stack is followed by several files; a program takes one WHERE"
        );
        ensure!(!args.which.is_given(), "only a stack has threads or samples to choose from");
        ensure!(args.throw.is_none(), "only a stack can be thrown from");
        return args.place.for_each(out, |located, out| {
            print(located.link(args.code, args.lines)?, &args.base, out)
        });
    }

    let InputArgs { input, others } = &args.place.input;
    let first = args
        .place
        .place
        .iter()
        .map(OsString::from)
        .chain(others.debug_file.iter().map(OsString::from));
    let programs = Vec::from_iter(first.chain(args.files));
    let (files, mut setting) =
        setting(input.as_os_str(), &programs, &others.search, &args.which, out)?;
    super::throw::choose_type(&mut setting, args.throw);
    let mut unwinder = Unwinder::default();
    let unwound = unwinder
        .unwind(&files, &setting)
        .map_err(|error| error.in_file(&args.place.input.name()))?;
    out.warn_all(&unwound.summary().warnings);

    let (program, pc) = unwound.first_code().unzip();
    setting.program = program;
    let selection = pc.map(|pc| Selection { pc, format: None, entry: None });
    let extent = Extent {
        code: args.code,
        stack: true,
        lines: args.lines,
        as_typed: false,
        unedited: false,
    };
    let ask = MakeLink {
        setting,
        selection,
        route: Route::default(),
        texts: Default::default(),
        parts: Default::default(),
        extent,
    };
    print(files.link(&mut unwinder, ask)?, &args.base, out)?;
    Ok(ExitCode::SUCCESS)
}

/// A pipe can be read only once, so it is taken to bring a program.
fn is_stack(path: &Path) -> bool {
    let mut files = Files::default();
    let added = path.is_file().then(|| source::add(&mut files, path).ok()).flatten();
    added.is_some_and(|id| !files.holds_code(id) && files.kind(id) == Ok(FileKind::Stack))
}

fn print(MadeLink { fragment, contents }: MadeLink, base: &str, out: &mut Output) -> Result<()> {
    let url = url(base.trim(), &fragment);
    if out.json {
        out.json_line(&json!({ "url": url, "length": url.len(), "contents": contents }))?;
    } else {
        out.line(&url.as_str().into())?;
    }
    if is_loopback(&url) {
        out.warn("the link points at this machine; others can paste it into any copy of the app, or give --base");
    }
    if url.len() > SAFE_LENGTH {
        let length = url.len();
        out.warn(&format!("the link has {length} characters, and some programs cut one at {SAFE_LENGTH}; send it as a file"));
    }
    Ok(())
}
