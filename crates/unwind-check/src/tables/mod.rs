//! The checks between tables, which need no code and so work on every target.

mod compare;
pub(crate) mod handlers;
mod sframe;

use unwind_core::{Problem, ProblemKind, Program};
use unwind_protocol::check::{Finding, Kind};

pub(crate) use compare::Comparison;
pub(crate) use sframe::Fit;

/// The faults in how a program's tables are put together, apart from those inside an entry.
pub fn structural_findings(program: &Program) -> Vec<Finding> {
    let problems = program.problems().into_iter().chain(program.audit());
    // The code shows whether an entry fits the functions that it runs on over.
    let problems = problems.filter(|problem| problem.kind != ProblemKind::CoversNeighbour);
    problems.filter_map(|problem| from_problem(program, &problem)).collect()
}

pub(crate) fn from_problem(program: &Program, problem: &Problem) -> Option<Finding> {
    let kind = match problem.kind {
        ProblemKind::Damage => Kind::Damage,
        ProblemKind::EarlyTerminator => Kind::EarlyTerminator,
        ProblemKind::IllegalSequence => Kind::IllegalSequence,
        ProblemKind::EmptyEntry => Kind::EmptyFde,
        ProblemKind::LeftoverEntry => Kind::LeftoverFde,
        ProblemKind::OverlappingEntries => Kind::OverlappingFdes,
        ProblemKind::CoversNeighbour => Kind::MissingFde,
        ProblemKind::StaleIndex => Kind::StaleIndex,
        ProblemKind::MissingIndex => Kind::MissingIndex,
        ProblemKind::Guess | ProblemKind::NeedsFile => return None,
    };
    let named = problem.pc.filter(|_| kind != Kind::LeftoverFde).and_then(|pc| program.name_of(pc));
    let function = named.map(|named| named.name.into_owned());
    Some(Finding {
        function,
        pc: problem.pc,
        pattern: if kind == Kind::MissingFde { "borrowed-entry" } else { "" }.to_owned(),
        ..crate::finding::finding(kind, program.image.explain(problem).into())
    })
}
