//! `unwindx at`: the one row that covers an address.

use std::process::ExitCode;

use anyhow::Result;
use unwind_core::{Problem, ProblemKind};
use unwind_engine::explore::sentence;
use unwind_engine::print::Job;
use unwind_protocol::Address;

use super::place::{Place, PlaceArgs, alias};
use crate::output::Output;
use crate::render::{self, Extras};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    place: PlaceArgs,
    #[command(flatten)]
    extras: Extras,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    args.place.for_each(out, |Place { unit, pc, table, id, row, name, .. }, out| {
        let program = &*unit.program;
        let (member, alias) = (unit.member.as_deref(), alias(program, name, table.entry(id).start));
        let job = Job { member, alias, only: Some(pc), ..Job::new(program, table, out.look) };
        out.member_heading(unit)?;
        let mut problems = render::print(args.extras.add_to(job), &[id], out)?;
        if !out.json {
            out.line(&sentence(program, table, id, &row, pc))?;
        }
        // Leftovers at address 0 say nothing about code elsewhere.
        let bears = |problem: &&Problem| {
            problem.kind != ProblemKind::LeftoverEntry || table.find(Address(0)).is_some()
        };
        problems
            .extend(program.image.problems().iter().chain(&table.problems).filter(bears).cloned());
        problems.extend(program.audit_at(table, id, pc));
        out.warn_about(program, &problems);
        Ok(())
    })
}
