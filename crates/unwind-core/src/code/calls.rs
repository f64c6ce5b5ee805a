//! A bounded search for the direct calls of a function.
//!
//! Code is read in blocks, nearest first. Bytes that look like a call may be part of another
//! instruction, or data, so each find counts only once its function has been listed from the start.

use std::collections::BTreeSet;
use std::ops::Range;

use unwind_isa::code::{Decoder, LONGEST_INSTRUCTION};
use unwind_isa::effects::{Destination, Flow};
use unwind_protocol::Address;

use super::listing::Listing;
use super::names::stub_callee;
use crate::image::{Image, SymbolKind};
use crate::program::Program;

const BLOCK_BYTES: u64 = 256 << 10;
/// How much code is searched.
const MAX_SEARCHED: u64 = 4 << 20;
/// How many functions are listed to confirm finds.
const MAX_CALLERS: usize = 64;

/// In bytes.
pub const LONGEST_CALL: u64 = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    pub call: Address,
    /// Without a Thumb bit.
    pub return_address: Address,
    pub caller: Range<Address>,
}

/// Up to `limit` calls of the function that starts at `function`, made directly or through the PLT.
///
/// Calls outside any function are left out.
pub fn call_sites(program: &Program, function: Address, limit: usize) -> Vec<CallSite> {
    let image = &program.image;
    let function_around = |address| program.function_at(address).map(|it| it.start..it.end);
    let entries = entry_points(image, function);
    let finds = blocks(image, function).into_iter().flat_map(|block| {
        let mut finds = possible_calls(image, block, &entries);
        finds.sort_by_key(|at| at.0.abs_diff(function.0));
        finds
    });
    let mut seen = BTreeSet::new();
    let is_new = |caller: &Range<Address>| seen.insert(caller.start);
    let callers = finds.filter_map(function_around).filter(is_new).take(MAX_CALLERS);
    callers.flat_map(|caller| calls_in(image, caller, &entries)).take(limit).collect()
}

/// The addresses in `range` that nearby bytes seem to call, highest first.
pub fn call_targets(image: &Image, range: Range<Address>) -> Vec<Address> {
    let calls = blocks(image, range.end).into_iter().flat_map(|block| seeming_calls(image, block));
    let targets: BTreeSet<_> = calls.map(|(_, to)| to).filter(|to| range.contains(to)).collect();
    targets.into_iter().rev().collect()
}

/// Whether the bytes before `address` can be read as a call. `None` if they are not at hand.
pub fn follows_call(image: &Image, address: Address) -> Option<bool> {
    follows(image, address, |flow| matches!(flow, Flow::Call(_)))
}

/// The same for an instruction of any kind.
pub fn follows(image: &Image, address: Address, is_wanted: fn(Flow) -> bool) -> Option<bool> {
    let fits = |size: u64| {
        let listing =
            Listing::new(image, Address(address.0.checked_sub(size)?)..address, []).ok()?;
        Some(listing.len() == 1 && listing.flow(image, 0).is_some_and(is_wanted))
    };
    (1..=LONGEST_CALL).filter_map(fits).max()
}

/// The addresses that a call of the function can have as its destination.
fn entry_points(image: &Image, function: Address) -> Vec<Address> {
    let symbols = &image.symbols;
    let mut entries = vec![function];
    let local_entry = function + image.target.arch.linking.local_entry;
    if !image.target.has_function_descriptors()
        && local_entry != function
        && symbols.at(local_entry).is_empty()
    {
        entries.push(local_entry);
    }
    let exported = symbols.at(function).iter().filter(|symbol| symbol.global);
    let names: Vec<_> = exported.map(|symbol| symbols.name(symbol)).collect();
    let stubs =
        symbols.all().iter().filter(|it| matches!(it.kind, SymbolKind::Plt | SymbolKind::Label));
    let own = stubs.filter(|stub| {
        stub_callee(&symbols.name(stub))
            .is_some_and(|callee| names.iter().any(|name| name == callee))
    });
    entries.extend(own.map(|stub| stub.address));
    entries
}

/// The code to search, nearest first.
fn blocks(image: &Image, near: Address) -> Vec<Range<Address>> {
    let mut blocks = Vec::new();
    for section in image.sections().iter().filter(|it| it.is_code() && it.has_bytes()) {
        let centre = near.clamp(section.address, section.end());
        let from = centre.0.saturating_sub(MAX_SEARCHED).max(section.address.0);
        let to = centre.saturating_add(MAX_SEARCHED).min(section.end());
        let starts = (from..to.0).step_by(BLOCK_BYTES as usize).map(Address);
        blocks.extend(starts.map(|start| start..start.saturating_add(BLOCK_BYTES).min(to)));
    }
    blocks.sort_by_key(|block| near.clamp(block.start, block.end).0.abs_diff(near.0));
    let mut searched = 0;
    let within_bound = |block: &Range<Address>| {
        searched += block.end - block.start;
        searched <= MAX_SEARCHED
    };
    blocks.into_iter().take_while(within_bound).collect()
}

/// Each place and its destination.
fn seeming_calls(image: &Image, block: Range<Address>) -> Vec<(Address, Address)> {
    let length = block.end - block.start + LONGEST_INSTRUCTION as u64;
    let bytes = image.read(block.start, length).unwrap_or_default();
    let Some(decoder) = Decoder::new(image.target) else { return Vec::new() };
    let sets = [false].into_iter().chain(image.target.arch.has_thumb.then_some(true));
    sets.flat_map(|is_thumb| decoder.possible_calls(block.start, &bytes, is_thumb)).collect()
}

fn possible_calls(image: &Image, block: Range<Address>, entries: &[Address]) -> Vec<Address> {
    let calls = seeming_calls(image, block.clone()).into_iter();
    let mut finds: Vec<_> =
        calls.filter(|(_, to)| entries.contains(to)).map(|(at, _)| at).collect();
    // A relocation names the function, its descriptor, or its section with an addend that is a few bytes off.
    let relocations = image.relocations_in(block).into_iter().filter(|relocation| {
        let Some(value) = relocation.value else { return false };
        let to = value + relocation.addend.unwrap_or(0) as u64;
        let is_in_instruction = relocation.addend.is_none() && relocation.symbol.is_empty();
        let is_descriptor =
            || image.target.has_function_descriptors() && image.pointer_at(to) == Some(entries[0]);
        to.0.abs_diff(entries[0].0) <= 8
            || is_in_instruction && image.is_code(value)
            || is_descriptor()
    });
    finds.extend(relocations.map(|relocation| relocation.at));
    finds
}

fn calls_in(image: &Image, caller: Range<Address>, entries: &[Address]) -> Vec<CallSite> {
    let Ok(listing) = Listing::new(image, caller.clone(), []) else { return Vec::new() };
    let is_call = |&index: &usize| matches!(listing.flow(image, index), Some(Flow::Call(Destination::Direct(to))) if entries.contains(&to));
    let site = |index| CallSite {
        call: listing.address(index),
        return_address: listing.address(index + 1),
        caller: caller.clone(),
    };
    (0..listing.len()).filter(is_call).map(site).collect()
}
