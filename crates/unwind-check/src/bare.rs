//! Functions that have no table: those with a symbol, and those known only by the calls to them.

use std::collections::BTreeSet;
use std::ops::Range;

use unwind_core::code::Listing;
use unwind_isa::Directive;
use unwind_isa::effects::Flow;
use unwind_protocol::check::{Derivation, Finding, Kind, Verdict};
use unwind_protocol::{Address, Text};

use crate::checker::{Checker, Outcome, is_cold_part, unknown_effects};
use crate::code::{Analysis, Explainer};
use crate::finding::finding;
use crate::machine::Convention;
use crate::toolchain::is_start_up_code;

/// The most bytes that are taken to belong to a function whose size is not known.
const MAX_UNLISTED: u64 = 64 << 10;

const MAX_PADDING: u64 = 64;

impl Checker<'_> {
    /// The directives that the code needs between `.cfi_startproc` and `.cfi_endproc`.
    pub fn derive(&mut self, addresses: Range<Address>) -> Result<Derivation, Text> {
        let program = self.program;
        let analyser = self.analyser.as_mut().ok_or_else(|| unknown_effects(program))?;
        let analysis = analyser.bare(addresses).map_err(|why| why.explain())?;
        Ok(Explainer { program, machine: &analyser.machine, analysis: &analysis }.derivation())
    }

    /// The functions of a stripped file that have neither entry nor symbol, in order of address.
    ///
    /// `starts` are all the [`Outcome::unlisted_callees`] of the other functions.
    pub fn check_unlisted(&mut self, mut starts: BTreeSet<Address>) -> Vec<Outcome> {
        let mut pending = Vec::from_iter(starts.iter().copied());
        let mut found = Vec::new();
        while let Some(start) = pending.pop() {
            let next = starts.range(start + 1..).next().copied();
            let Some(end) = self.end_of_unlisted(start, next) else { continue };
            let outcome = self.check_bare(start..end);
            pending
                .extend(outcome.unlisted_callees.iter().filter(|&&callee| starts.insert(callee)));
            found.push((start, outcome));
        }
        found.sort_by_key(|&(start, _)| start);
        found.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// It ends with the last instruction that it reaches before anything else starts.
    fn end_of_unlisted(&mut self, start: Address, next: Option<Address>) -> Option<Address> {
        let functions = self.program.functions();
        let listed = functions.get(functions.partition_point(|function| function.start <= start));
        let section = self.program.image.code_section_at(start)?;
        let limits = [next, listed.map(|function| function.start), Some(section.end())];
        let limit =
            limits.into_iter().flatten().fold(start.saturating_add(MAX_UNLISTED), Address::min);
        self.analyser.as_mut()?.bare(start..limit).ok()?.reached_end()
    }

    /// A symbol may only mark the end of some code, and then nothing but padding follows it.
    pub(crate) fn is_padding(&self, addresses: Range<Address>) -> bool {
        let image = &self.program.image;
        let is_mark = image.symbols.at(addresses.start).iter().all(|symbol| symbol.size == 0);
        let listing = || Listing::new(image, addresses.clone(), []).ok();
        is_mark
            && addresses.end - addresses.start <= MAX_PADDING
            && listing().is_some_and(|code| {
                let is_filler = |index| {
                    matches!(code.flow(image, index), None | Some(Flow::Padding | Flow::Trap))
                };
                !code.is_empty() && (0..code.len()).all(is_filler)
            })
    }

    /// The code that an analysis calls, and that is in no function of the program.
    pub(crate) fn unlisted_callees(&self, analysis: &Analysis) -> Vec<Address> {
        let program = self.program;
        let is_unlisted = |&callee: &Address| {
            !program.image.is_excerpt
                && program.function_index(callee).is_none()
                && program.image.code_section_at(callee).is_some_and(|section| {
                    // Without section headers, a PLT cannot be told from other code.
                    !section.is_plt() && !program.image.is_headerless
                })
        };
        analysis.callees().filter(is_unlisted).collect()
    }

    pub(crate) fn check_bare(&mut self, addresses: Range<Address>) -> Outcome {
        let (program, Range { start, end }) = (self.program, addresses);
        let (image, mut outcome) = (&program.image, Outcome::default());
        if image.is_excerpt || image.read(start, 1).is_err() {
            outcome.give_up(start, "its unwind data, if it has any, is not in this file".into());
            return outcome;
        }
        if is_start_up_code(program, start) {
            outcome.give_up(
                start,
                "it is the toolchain's start-up code, which has no unwind table".into(),
            );
            return outcome;
        }
        if self
            .analyser
            .as_ref()
            .is_some_and(|it| matches!(it.convention_at(start), Convention::Go))
        {
            outcome.give_up(
                start,
                "it is Go code with no .debug_frame; Go unwinds it with tables of its own".into(),
            );
            return outcome;
        }
        let mut message = Text::from(
            "no unwind table covers this function, so a backtrace ends or goes astray here",
        );
        let mut fix = Vec::new();
        let is_cold = is_cold_part(program, start);
        let analysis = self
            .analyser
            .as_mut()
            .filter(|_| !is_cold)
            .and_then(|analyser| analyser.bare(start..end).ok());
        if let Some((analyser, analysis)) = self.analyser.as_ref().zip(analysis.as_ref()) {
            let explainer = Explainer { program, machine: &analyser.machine, analysis };
            let is_entry_point = start == image.entry && !image.is_relocatable();
            let opening =
                [Directive::StartProc, Directive::Undefined(analyser.machine.abi.return_address)];
            fix.push(explainer.edit(
                start,
                "at the start".into(),
                &opening[..1 + usize::from(is_entry_point)],
            ));
            if !is_entry_point {
                let Derivation { edits, caveat } = explainer.derivation();
                fix.extend(edits);
                outcome.truth = Some(explainer.overlay());
                if let Some(caveat) = caveat {
                    outcome.has_partial_fix = true;
                    message = message.plain("; the directives may not be enough, as ").then(caveat);
                }
            }
            fix.push(explainer.edit(end, "at the end".into(), &[Directive::EndProc]));
            outcome.unlisted_callees = self.unlisted_callees(analysis);
            outcome.frame = analysis.frame();
        }
        outcome.verdict = Verdict::NotChecked;
        outcome.findings.push(Finding {
            pc: Some(start),
            fix,
            ..finding(Kind::MissingFde, message)
        });
        outcome
    }
}
