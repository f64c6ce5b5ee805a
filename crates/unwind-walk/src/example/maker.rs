//! Example stacks, whose callers are real call sites where the code shows any.

use std::sync::Arc;

use unwind_core::{EntryId, Program};
use unwind_protocol::explore::Selection;
use unwind_protocol::{Address, Format};
use unwind_stack::{Capture, Layout};

use super::callers::CallSites;
use crate::Walk;
use crate::process::{Preferred, Process};

/// Makes examples, and remembers its searches of the last program's code.
#[derive(Default)]
pub struct Examples {
    program: Option<Arc<Program>>,
    sites: CallSites,
    /// The callers of the last function, which stay the same while the PC moves through it.
    chosen: Option<(FunctionKey, Vec<u64>)>,
}

pub struct Example {
    pub process: Process,
    /// Return addresses, innermost first.
    pub callers: Vec<Address>,
    /// The frames that it was made to have. A wrong table finds others.
    pub truth: Walk,
    pub is_from_code: bool,
}

/// Where a function starts, and the table on show.
type FunctionKey = (Address, Option<Format>);

impl Examples {
    /// A process stopped at the selected PC. With no callers given, they are chosen.
    pub fn make(
        &mut self,
        program: &Arc<Program>,
        selection: Selection,
        callers: &[Address],
    ) -> Example {
        self.turn_to(program);
        let capture = Capture::new(program.image.target);
        let layout = Layout::new(&capture, std::slice::from_ref(program), &Default::default());
        let mut process = Process::new(capture, layout);
        let format = selection.entry.map(|entry| entry.format).or(selection.format);
        let format = format.or_else(|| Some(program.find(None, selection.pc)?.0.format));
        let entry = selection.entry.map(|entry| EntryId(entry.index));
        process.preferred = format.map(|format| Preferred { format, entry });
        let callers = match callers {
            [] => self.choose(&process, program, selection),
            given => given.iter().map(|address| address.0).collect(),
        };
        let facts = &mut self.sites.truths.of_chain(&process, selection.pc.0, &callers);
        let truth = process.plant_and_walk(selection.pc.0, &callers, facts);
        let callers = callers.into_iter().map(Address).collect();
        Example { process, callers, truth, is_from_code: facts.is_from_code }
    }

    /// The same, as a call of `function` leaves it.
    pub fn make_call(
        &mut self,
        program: &Arc<Program>,
        function: Address,
        callers: &[Address],
    ) -> Example {
        self.turn_to(program);
        let chosen = self.chosen.take();
        self.sites.truths.is_call = true;
        let example = self.make(program, function.into(), callers);
        (self.sites.truths.is_call, self.chosen) = (false, chosen);
        example
    }

    /// Whether the search for calls of the function around `pc` was made, and did not find this.
    pub fn is_stand_in(&self, pc: Address, caller: Address) -> bool {
        let function = self.program.as_ref().and_then(|program| program.function_at(pc));
        let calls = function.and_then(|function| self.sites.found.get(&function.start));
        calls.is_some_and(|calls| !calls.contains(&caller))
    }

    pub fn return_address_in(
        &mut self,
        process: &Process,
        program: &Arc<Program>,
        start: u64,
        callee: u64,
    ) -> Option<u64> {
        self.turn_to(program);
        process.return_address_in(start, callee, &mut self.sites)
    }

    fn turn_to(&mut self, program: &Arc<Program>) {
        if !self.program.as_ref().is_some_and(|last| Arc::ptr_eq(last, program)) {
            *self = Self { program: Some(program.clone()), ..Self::default() };
        }
    }

    fn choose(&mut self, process: &Process, program: &Program, selection: Selection) -> Vec<u64> {
        let start =
            program.function_at(selection.pc).map_or(selection.pc, |function| function.start);
        let key = (start, selection.format);
        self.chosen.take_if(|(last, _)| *last != key);
        let sites = &mut self.sites;
        let (_, usual) =
            self.chosen.get_or_insert_with(|| (key, process.choose_callers(start.0, sites)));
        match !usual.is_empty() && process.suits(selection.pc.0, usual, sites) {
            true => usual.clone(),
            false => process.choose_callers(selection.pc.0, sites),
        }
    }
}
