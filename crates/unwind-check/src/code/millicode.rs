//! Routines that save or restore their caller's registers, and so are followed as part of it.
//!
//! A linked file has their code, even when it is stripped. An object has only their names.

use std::collections::HashMap;
use std::rc::Rc;

use unwind_core::Image;
use unwind_isa::Abi;
use unwind_isa::code::{Decoder, DecoderState};
use unwind_isa::effects::{Destination, Effect, Flow, Reg, Sum};
use unwind_protocol::Address;

use super::listing::{Instruction, Listing};

const MAX_INSTRUCTIONS: usize = 48;

#[derive(Default)]
pub(super) struct Millicode(HashMap<(Address, bool), Option<Rc<[Effect]>>>);

impl Millicode {
    /// Puts the routine's effects in place of each call of one, from instruction `first` on.
    pub fn inline(&mut self, image: &Image, decoder: Decoder, listing: &mut Listing, first: usize) {
        inline_hooks(image, listing, first);
        let Some((by_name, abi)) = decoder.millicode().zip(image.target.abi()) else { return };
        let Some((start, last)) = listing.instructions.get(first).zip(listing.instructions.last())
        else {
            return;
        };
        let own = start.address..last.end();
        for index in first..listing.instructions.len() {
            let instruction = &listing.instructions[index];
            let effects = match instruction.flow {
                Flow::Call(Destination::Direct(to)) | Flow::Jump(Destination::Direct(to))
                    if !own.contains(&to) =>
                {
                    match image.is_code(to) {
                        true => self
                            .0
                            .entry((to, instruction.has_odd_link))
                            .or_insert_with(|| by_code(image, decoder, abi, to, instruction))
                            .clone(),
                        false => symbol(image, instruction).and_then(|name| {
                            let mut effects = Vec::new();
                            by_name(&name, abi.word, &mut effects).map(|()| effects.into())
                        }),
                    }
                }
                _ => None,
            };
            let is_call = matches!(instruction.flow, Flow::Call(_));
            let link = abi.reg(abi.return_address).filter(|_| is_call && !instruction.has_odd_link);
            match effects {
                Some(effects) => {
                    let effects =
                        link.map(Effect::Clobber).into_iter().chain(effects.iter().copied());
                    listing.replace(
                        index,
                        if is_call { Flow::Next } else { Flow::Return { pops: 0 } },
                        effects,
                    );
                }
                None if instruction.has_odd_link => {
                    listing.instructions[index].flow = Flow::Unknown
                }
                None => {}
            }
        }
    }
}

/// The profiling hook that pops a word is no ordinary callee: its caller's frame ends above that.
fn inline_hooks(image: &Image, listing: &mut Listing, first: usize) -> Option<()> {
    let abi = image.target.abi()?;
    let (hook, sp) = (abi.popping_hook?, abi.reg(abi.stack_pointer)?);
    let above = |offset| Sum { base: Some(sp), index: None, scale: 0, offset };
    let (link, size) = (abi.reg(abi.return_address)?, abi.word);
    let pop = [
        Effect::Load { to: link, address: above(0), size, signed: false },
        Effect::Set { to: sp, sum: above(size.into()) },
    ];
    for index in first..listing.instructions.len() {
        let call = &listing.instructions[index];
        let Flow::Call(Destination::Direct(to)) = call.flow else { continue };
        let is_hook =
            |name: &[u8]| name.split(|&byte| byte == b'@').next() == Some(hook.as_bytes());
        let is_hook = match image.is_code(to) {
            true => image.symbols.at(to).iter().any(|it| is_hook(image.symbols.name_bytes(it))),
            false => {
                let relocations = image.relocations_in(call.address..call.end());
                relocations.iter().any(|it| is_hook(it.symbol.as_bytes()))
            }
        };
        if is_hook {
            listing.replace(index, Flow::Next, pop.into_iter());
        }
    }
    Some(())
}

fn symbol(image: &Image, instruction: &Instruction) -> Option<String> {
    // A far call's relocation is on the first of its two instructions.
    let relocations =
        image.relocations_in(Address(instruction.address.0.saturating_sub(4))..instruction.end());
    relocations.into_iter().rev().map(|it| it.symbol).find(|name| !name.is_empty())
}

/// It runs straight to a return, and no function could do what it does.
fn by_code(
    image: &Image,
    decoder: Decoder,
    abi: &Abi,
    mut at: Address,
    user: &Instruction,
) -> Option<Rc<[Effect]>> {
    let mut effects = Vec::new();
    let is_preserved = |data: Reg| {
        abi.tracked()
            .nth(data.0.into())
            .is_some_and(|it| abi.is_callee_saved(it) || it == abi.return_address)
    };
    // A function that saves a register loads it again, and one that loads it has saved it.
    let moves = |effects: &[Effect], loads: bool| {
        effects.iter().any(|effect| match *effect {
            Effect::Load { to, .. } => loads && is_preserved(to),
            Effect::Store { from: Some(from), .. } => !loads && is_preserved(from),
            _ => false,
        })
    };
    let (mut start, mut code) = (at, Vec::new());
    for _ in 0..MAX_INSTRUCTIONS {
        if at < start || at - start + 8 > code.len() as u64 {
            (start, code) = (at, image.read(at, 4 * MAX_INSTRUCTIONS as u64).ok()?);
        }
        let decoded = decoder.decode(
            at,
            &code[(at - start) as usize..],
            DecoderState::default(),
            Some(&mut effects),
        );
        at = match decoded.flow {
            Flow::Next | Flow::Padding => at + decoded.length.into(),
            Flow::Jump(Destination::Direct(to)) if !image.is_relocatable() => to,
            Flow::Jump(Destination::Computed(_)) if user.has_odd_link => {
                return Some(effects.into());
            }
            Flow::Return { .. } => {
                let moved = effects
                    .iter()
                    .filter(|it| matches!(it, Effect::Load { .. } | Effect::Store { .. }))
                    .count();
                let is_all_moves = effects.len() <= 2 * moved + 2
                    && !effects.iter().any(|it| matches!(it, Effect::Clobber(_)));
                return (is_all_moves && moves(&effects, true) != moves(&effects, false))
                    .then(|| effects.into());
            }
            _ => return None,
        };
    }
    None
}
