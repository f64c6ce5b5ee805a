//! The check of the one function on show.

use unwind_check::Checker;
use unwind_core::code::call_sites;
use unwind_core::{EntryId, Function, Program};
use unwind_protocol::check::{
    Demonstrate, Demonstration, Derivation, Finding, FunctionReport, Kind, Severity, Verdict,
};
use unwind_protocol::explore::Subject;

use unwind_protocol::scenario::{Method, Scenario, StackSource};
use unwind_protocol::{Address, Format, Style, Text};

use super::blame::blame;
use crate::binary::Binary;
use crate::error::Error;

/// The return address of a function that nothing in its file is seen to call.
const OUTSIDE_CALLER: u64 = 0x0ca1_1e40;

/// The function whose check takes in the subject: the one that starts where its first table's entry does.
fn function_of(program: &Program, subject: Subject) -> Option<&Function> {
    let first = program.find(None, subject.start).filter(|(table, _)| !table.traits.runs_on);
    let start = first.map_or(subject.start, |(table, id)| table.entry(id).start);
    let function = program.function_at(start)?;
    let is_its_entry = |entry: unwind_protocol::explore::EntryId| {
        program.table(entry.format).and_then(|table| table.find(subject.start))
            == Some(EntryId(entry.index))
    };
    (function.start == start && subject.entry.is_none_or(is_its_entry)).then_some(function)
}

impl Binary {
    pub fn check_function(&self, subject: Subject) -> FunctionReport {
        let program = &*self.program;
        let Some(mut outcome) = function_of(program, subject)
            .and_then(|function| Checker::new(program).check(function))
        else {
            let (verdict, summary) = (Verdict::NotChecked, "not checked".to_owned());
            return FunctionReport {
                subject,
                verdict,
                summary,
                findings: Vec::new(),
                truth: None,
                sframe: None,
            };
        };
        outcome.findings.retain(Finding::is_of_function);
        blame(self, &mut outcome.findings, &|_| None);
        let errors =
            outcome.findings.iter().filter(|finding| finding.kind.severity() == Severity::Error);
        let summary = match outcome.verdict {
            Verdict::Agrees => "agrees with the code",
            Verdict::Disagrees if errors.clone().all(|error| error.kind == Kind::TableMismatch) => {
                "its tables disagree"
            }
            Verdict::Disagrees => "disagrees with the code",
            Verdict::NotChecked => "not checked",
        };
        let (verdict, summary, sframe) = (outcome.verdict, summary.to_owned(), outcome.sframe());
        FunctionReport {
            subject,
            verdict,
            summary,
            sframe,
            findings: outcome.findings,
            truth: outcome.truth.map(Into::into),
        }
    }

    pub fn derive(&self, subject: Subject) -> Result<Derivation, Error> {
        let derived = Checker::new(&self.program).derive(subject.start..subject.end);
        derived.map_err(|why| Error::NotDerivable(why.to_string()))
    }

    pub fn demonstrate(&self, query: &Demonstrate) -> Result<Demonstration, Error> {
        let program = &*self.program;
        let (table, id) = program.find(None, query.pc).ok_or(Error::NoSample)?;
        let caller =
            call_sites(program, table.entry(id).start, 1).pop().map(|site| site.return_address);
        let return_address = caller.map_or(OUTSIDE_CALLER, |caller| caller.0);
        let sample = Checker::new(program)
            .sample(table, id, query.pc, return_address)
            .ok_or(Error::NoSample)?;
        // The automatic method tries DWARF first.
        let method = query.entry.map(|entry| entry.format).filter(|format| !format.is_dwarf());
        let method = method.map_or(Method::Auto, Format::method);
        let expected =
            Text::from("This stack is built from the code. A right table would find the ")
                .styled(Style::Cfa, "CFA")
                .plain(" at ")
                .code(Address(sample.cfa).to_string())
                .plain(", the caller at ")
                .code(program.describe(Address(return_address)))
                .plain(", and ")
                .code("0xca1100…")
                .plain(" in each callee-saved register.");
        let scenario =
            Scenario { source: StackSource::Explicit(sample.state), method, ..Scenario::default() };
        Ok(Demonstration { scenario, expected })
    }
}
