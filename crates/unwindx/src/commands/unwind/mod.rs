//! `unwindx unwind`: the frames of a stack.

mod args;
mod save;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use unwind_explorer::StackReport;
use unwind_explorer::door::{Detail, Unwinder, Unwound, write_json};

pub(crate) use self::args::{Args, method_parser};
use crate::output::Output;

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let ((files, mut setting), mut unwinder) = (args.setting(out)?, Unwinder::default());
    let name = &files.name(setting.files[0])?;
    for edit in &args.edits {
        unwinder.edit(&files, &mut setting, edit).with_context(|| format!("--set {edit}"))?;
    }
    let unwound = unwinder.unwind(&files, &setting).map_err(|error| error.in_file(name))?;
    files.ensure_unchanged()?;
    let summary = unwound.summary();
    out.warn_all(&summary.warnings);
    if unwound.frame_count() == 0 {
        bail!("{}; `--set pc=0x...` sets a register", summary.stop.message.0);
    }
    if let Some(path) = &args.save {
        save::save(path, &unwound.save(), &args.paths())
            .with_context(|| format!("--save {}", path.display()))?;
    }
    let Args { registers, steps, variables, .. } = args;
    let detail = Detail { look: out.look, registers: registers || out.json, steps, variables };
    let comparison = |unwound: &Unwound| args.compare.then(|| unwound.compare());
    let print_json = |unwound: &Unwound, out: &mut Output| {
        let mut summary = unwound.summary();
        summary.methods =
            comparison(unwound).map(|it| it.columns.into_iter().map(Into::into).collect());
        print_json(unwound, &summary, detail, out)
    };
    match (out.json, args.all_threads) {
        (true, true) => unwound.for_each_thread(|thread| print_json(thread, out))?,
        (true, false) => print_json(&unwound, out)?,
        (false, true) => text::print_threads(&unwound, comparison, detail, out)?,
        (false, false) => text::print(&unwound, comparison(&unwound), detail, out)?,
    }
    if !out.json {
        text::print_source(&summary, args.all_threads, out)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// One object, whose frames are written one at a time.
fn print_json(
    unwound: &Unwound,
    summary: &StackReport,
    detail: Detail,
    out: &mut Output,
) -> io::Result<()> {
    let mut text = Vec::from(b"{\"frames\":[");
    for index in 0..unwound.frame_count() {
        text.extend((index > 0).then_some(b','));
        write_json(&unwound.frame(index, detail), &mut text);
        out.write_all(&std::mem::take(&mut text))?;
    }
    write_json(summary, &mut text);
    [b"],", &text[1..], b"\n"].into_iter().try_for_each(|part| out.write_all(part))
}
