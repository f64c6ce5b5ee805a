//! `unwindx info`: what a file is, and what its tables cover.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use crate::input::InputArgs;
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    input: InputArgs,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    args.input.for_each(out, |unit, out| {
        let (program, image) = (&unit.program, &unit.program.image);
        let describe = |t: &unwind_core::Table| json!({"format": t.format.key(), "size": t.size(), "entries": t.entries().len(), "detail": t.detail});
        let formats: Vec<_> = program.tables().map(describe).collect();
        let target = image.target.name().map_or_else(|| image.target.title(), |name| name.key().to_owned());
        out.json_line(&json!({"target": target, "build_id": image.build_id_hex(), "formats": formats}))?;
        out.warn_about(program, &program.problems());
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}
