//! Example stacks, whose callers are real call sites where the code shows any.

use std::collections::HashMap;
use std::sync::Arc;

use unwind_core::{EntryId, Function, Program};
use unwind_isa::text::Flow;
use unwind_protocol::explore::Selection;
use unwind_protocol::{Address, Format};
use unwind_stack::{Layout, Snapshot};
use unwind_walk::{CallSites, Preferred, Process};

use crate::code::{self, Listing};

/// How many calls of a function are looked for.
const CALL_LIMIT: usize = 8;
/// How much of a function is searched for a call that it makes.
const SEARCHED_BYTES: u64 = 1024;

/// Makes examples, and remembers its searches of the last program's code.
#[derive(Default)]
pub struct Examples {
    program: Option<Arc<Program>>,
    calls: HashMap<Address, Vec<Address>>,
    /// The callers of the last function, which stay the same while the PC moves through it.
    chosen: Option<(FunctionKey, Vec<u64>)>,
}

/// Where a function starts, and the table on show.
type FunctionKey = (Address, Option<Format>);

impl Examples {
    /// A process stopped at the selected PC, and its callers. With none given, they are chosen.
    pub fn make(
        &mut self,
        program: &Arc<Program>,
        selection: Selection,
        callers: &[Address],
    ) -> (Process, Vec<Address>) {
        self.turn_to(program);
        let snapshot = Snapshot::new(program.image.target);
        let layout = Layout::new(&snapshot, std::slice::from_ref(program), &Default::default());
        let mut process = Process::new(snapshot, layout);
        let format = selection.entry.map(|entry| entry.format).or(selection.format);
        let format = format.or_else(|| Some(program.find(None, selection.pc)?.0.format));
        let entry = selection.entry.map(|entry| EntryId(entry.index));
        process.preferred = format.map(|format| Preferred { format, entry });
        let callers = match callers {
            [] => self.choose(&process, program, selection),
            given => given.iter().map(|address| address.0).collect(),
        };
        process.plant_example(selection.pc.0, &callers);
        (process, callers.into_iter().map(Address).collect())
    }

    /// Whether the search for calls of the function around `pc` was made, and did not find this.
    pub(super) fn is_stand_in(&self, pc: Address, caller: Address) -> bool {
        let function = self.program.as_ref().and_then(|program| function_around(program, pc));
        let calls = function.and_then(|function| self.calls.get(&function.start));
        calls.is_some_and(|calls| !calls.contains(&caller))
    }

    pub(super) fn return_address_in(
        &mut self,
        process: &Process,
        program: &Arc<Program>,
        start: u64,
        callee: u64,
    ) -> Option<u64> {
        self.turn_to(program);
        process.return_address_in(start, callee, &mut Search { program, calls: &mut self.calls })
    }

    fn turn_to(&mut self, program: &Arc<Program>) {
        if !self.program.as_ref().is_some_and(|last| Arc::ptr_eq(last, program)) {
            *self = Self { program: Some(program.clone()), ..Self::default() };
        }
    }

    fn choose(&mut self, process: &Process, program: &Program, selection: Selection) -> Vec<u64> {
        let start =
            function_around(program, selection.pc).map_or(selection.pc, |function| function.start);
        let key = (start, selection.format);
        self.chosen.take_if(|(last, _)| *last != key);
        let mut search = Search { program, calls: &mut self.calls };
        let (_, usual) =
            self.chosen.get_or_insert_with(|| (key, process.choose_callers(start.0, &mut search)));
        match !usual.is_empty() && process.suits(selection.pc.0, usual) {
            true => usual.clone(),
            false => process.choose_callers(selection.pc.0, &mut search),
        }
    }
}

fn function_around(program: &Program, address: Address) -> Option<&Function> {
    program.functions().get(program.function_index(address)?)
}

struct Search<'a> {
    program: &'a Program,
    calls: &'a mut HashMap<Address, Vec<Address>>,
}

impl CallSites for Search<'_> {
    fn calls_to(&mut self, function: Address) -> Vec<Address> {
        let program = self.program;
        let extent = |address| function_around(program, address).map(|f| f.start..f.end);
        let search = || {
            let sites = code::call_sites(&program.image, function, CALL_LIMIT, &extent);
            sites.into_iter().map(|site| site.return_address).collect()
        };
        self.calls.entry(function).or_insert_with(search).clone()
    }

    fn first_call_in(&mut self, function: &Function) -> Option<Address> {
        let image = &self.program.image;
        let end = function.end.min(function.start.saturating_add(SEARCHED_BYTES));
        let listing = Listing::new(image, function.start..end, []).ok()?;
        let lines = listing.lines(image, 0..listing.len(), code::Wording::default());
        let call = lines.iter().position(|line| matches!(line.flow, Flow::Call(_)))?;
        Some(listing.address(call + 1))
    }
}
