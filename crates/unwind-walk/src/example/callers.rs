//! Chooses the callers of an example: real call sites where there are any, or else a stand-in.

use std::collections::HashMap;

use unwind_core::code::{Listing, call_sites};
use unwind_core::{Cfa, Function, Program, Row};
use unwind_isa::effects::Flow;
use unwind_protocol::Address;
use unwind_protocol::scenario::Method;

use super::truth::{Truth, Truths};
use crate::{FRAME_LIMIT, Process, Stop, Walk};

/// How many callers an example gets, unless the user chooses.
const DEPTH: usize = 3;
/// How many return addresses are tried for each caller.
const TRIES: usize = 16;

/// How many calls of a function are looked for.
const CALL_LIMIT: usize = 8;
/// How much of a function is searched for a call that it makes.
const SEARCHED_BYTES: u64 = 1024;

/// The searches of one program's code. An example's addresses are the file's own.
#[derive(Default)]
pub(super) struct CallSites {
    /// The return addresses of some calls to the function that starts at each address.
    pub(super) found: HashMap<Address, Vec<Address>>,
    pub(super) truths: Truths,
}

impl CallSites {
    fn calls_to(&mut self, program: &Program, function: Address) -> Vec<Address> {
        let search = || {
            call_sites(program, function, CALL_LIMIT)
                .iter()
                .map(|site| site.return_address)
                .collect()
        };
        self.found.entry(function).or_insert_with(search).clone()
    }
}

/// The return address of the first call that `function` makes.
fn first_call_in(Program { image, .. }: &Program, function: &Function) -> Option<Address> {
    let end = function.end.min(function.start.saturating_add(SEARCHED_BYTES));
    let listing = Listing::new(image, function.start..end, []).ok()?;
    let is_call = |&index: &usize| matches!(listing.flow(image, index), Some(Flow::Call(_)));
    Some(listing.address((0..listing.len()).find(is_call)? + 1))
}

impl Process {
    /// Return addresses for an example stopped at `pc`, innermost first.
    pub(super) fn choose_callers(&self, pc: u64, sites: &mut CallSites) -> Vec<u64> {
        let mut chain = Vec::new();
        let mut starts = Vec::new();
        let mut callee = pc;
        while let Some((program, function)) = self.function_around(callee)
            && chain.len() < DEPTH
        {
            starts.push(function.start);
            let is_new = |site: &Address| {
                let caller = self.function_around(site.0.wrapping_sub(1));
                caller.is_some_and(|(_, caller)| !starts.contains(&caller.start))
            };
            let real = sites.calls_to(program, function.start).into_iter().filter(is_new);
            let mut next = self.first_usable(pc, &chain, real, sites);
            if next.is_none() && chain.is_empty() {
                let others = || stand_ins(program, function);
                let calling = others().filter_map(|other| first_call_in(program, other));
                let stand_ins =
                    calling.chain(others().filter_map(|other| after_fullest_row(program, other)));
                next = self.first_usable(pc, &chain, stand_ins, sites);
                next = next.or_else(|| {
                    self.reaches(pc, &[function.end.0], sites).and(Some(function.end.0))
                });
            }
            let Some(next) = next else { break };
            chain.push(next);
            callee = next.wrapping_sub(1);
        }
        chain
    }

    /// A return address in the function that starts at `start`, after a call to the function
    /// around `callee` if it makes one.
    pub(super) fn return_address_in(
        &self,
        start: u64,
        callee: u64,
        sites: &mut CallSites,
    ) -> Option<u64> {
        let (program, caller) = self.function_around(start).filter(|(_, f)| f.start.0 == start)?;
        let real =
            self.function_around(callee).map(|(_, callee)| sites.calls_to(program, callee.start));
        let is_inside = |site: &Address| caller.start < *site && *site <= caller.end;
        let site = real.into_iter().flatten().find(is_inside);
        Some(
            site.or_else(|| first_call_in(program, caller))
                .or_else(|| after_fullest_row(program, caller))?
                .0,
        )
    }

    fn function_around(&self, address: u64) -> Option<(&Program, &Function)> {
        let (program, address) = self.program_at(address)?;
        Some((program, program.function_at(address)?))
    }

    /// The first candidate that the walk gets to and past.
    fn first_usable(
        &self,
        pc: u64,
        chain: &[u64],
        candidates: impl Iterator<Item = Address>,
        sites: &mut CallSites,
    ) -> Option<u64> {
        let is_usable = |&site: &u64| self.suits(pc, &[chain, &[site]].concat(), sites);
        candidates.take(TRIES).map(|site| site.0).find(is_usable)
    }

    /// Whether an example with these callers walks through them all to a clean end.
    ///
    /// It may not, as when a caller's CFA is in a register that the row at `pc` loses.
    pub(super) fn suits(&self, pc: u64, callers: &[u64], sites: &mut CallSites) -> bool {
        matches!(self.reaches(pc, callers, sites), Some(Stop::Outermost(_)))
    }

    /// How the example's walk ends, if its frames are exactly these callers.
    fn reaches(&self, pc: u64, callers: &[u64], sites: &mut CallSites) -> Option<Stop> {
        let truth = &mut sites.truths.of_chain(self, pc, callers);
        let walk = self.clone().plant_and_walk(pc, callers, truth);
        let found = walk.frames.iter().skip(1).map(|frame| frame.pc);
        found.eq(callers.iter().copied()).then_some(walk.stop)
    }

    /// Plants an example, and walks it as a right table would.
    pub(super) fn plant_and_walk(&mut self, pc: u64, callers: &[u64], truth: &mut Truth) -> Walk {
        self.plant_example(pc, callers, truth);
        self.walk_with(Method::Auto, false, FRAME_LIMIT, &mut truth.found)
    }
}

/// Functions that could have called `callee`: `main`, its neighbours, and in the end itself.
fn stand_ins<'a>(program: &'a Program, callee: &'a Function) -> impl Iterator<Item = &'a Function> {
    let functions = program.functions();
    let named = |name| {
        let symbol = program.image.symbols.named(name).next()?;
        functions.get(program.function_index(symbol.address)?)
    };
    let next = functions.partition_point(|function| function.start <= callee.start);
    let neighbours =
        functions[next..].iter().take(TRIES).chain(functions[..next].iter().rev().take(TRIES));
    let others = named("main").into_iter().chain(neighbours);
    let others = others.filter(move |function| function.start != callee.start);
    others.filter(|function| function.entries().next().is_some()).chain([callee])
}

/// Where a call could return to, in a function that is not known to make any.
fn after_fullest_row(program: &Program, function: &Function) -> Option<Address> {
    let (format, id) = function.entries().next()?;
    let rows = program.table(format)?.rows(id).rows;
    let fullness = |row: &&Row| match row.cfa {
        Cfa::Register { offset, .. } => (row.registers.len(), offset),
        _ => (row.registers.len(), 0),
    };
    Some(rows.iter().rev().max_by_key(fullness)?.end.min(function.end))
}
