//! The instructions that a run has met, each decoded once.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use unwind_core::{Absent, Image};
use unwind_isa::code::{DecoderState, LONGEST_INSTRUCTION};
use unwind_isa::effects::Effect;
use unwind_isa::exact::Runnable;
use unwind_isa::linking::Plt;
use unwind_protocol::Address;
use unwind_stack::Module;

use crate::cause::Cause;
use crate::ending::Ending;
use crate::verdict::Plan;
use crate::world::World;

pub(crate) struct Instruction {
    pub runnable: Runnable,
    /// The address of the one after it.
    pub end: u64,
    /// The reason for what it makes unknown.
    pub blame: u32,
    /// Where a linker would have it lead.
    pub destination: Option<u64>,
    /// A bit for each register that it stores whole.
    pub stored: u128,
    /// It may be a linker's, on the way to another file.
    pub may_be_stub: bool,
    /// The table's rules while it is next, and while a call that it makes is in progress.
    pub plans: [OnceCell<Option<Plan>>; 2],
}

#[derive(Default)]
pub(crate) struct Code {
    known: FxHashMap<(u64, DecoderState), Rc<Instruction>>,
}

impl Code {
    #[inline]
    pub fn at(
        &mut self,
        world: &World,
        pc: u64,
        state: DecoderState,
    ) -> Result<Rc<Instruction>, Ending> {
        if let Some(known) = self.known.get(&(pc, state)) {
            return Ok(known.clone());
        }
        let instruction = Rc::new(decode(world, pc, state)?);
        self.known.insert((pc, state), instruction.clone());
        Ok(instruction)
    }

    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        self.known.keys().map(|&(pc, _)| pc)
    }
}

fn decode(world: &World, pc: u64, state: DecoderState) -> Result<Instruction, Ending> {
    let module = world.process.layout.module_at(pc).ok_or(Ending::OutsideCode)?;
    let (image, at) = (module.image().ok_or(Ending::MissingFile)?, module.to_file(pc));
    if !image.is_code(at) {
        return Err(if image.is_excerpt && image.section_at(at).is_none() {
            Ending::NoCode(Absent::NotInLink)
        } else {
            Ending::OutsideCode
        });
    }
    image.read(at, 1).map_err(Ending::NoCode)?;

    let code = world.backdrop.code(module, at, LONGEST_INSTRUCTION as u64);
    let mut runnable =
        Runnable::new(world.target, Address(pc), &code.bytes, state).ok_or(Ending::OutsideCode)?;
    let own = at..at.saturating_add(runnable.decoded.length.into());
    let is_unlinked = code.unlinked.iter().any(|place| own.contains(place));
    let is_branch = runnable.decoded.flow.destination().is_some();
    let destination = (is_unlinked && is_branch)
        .then(|| destination(world, module, image, &runnable, at))
        .flatten();
    runnable.is_unlinked = is_unlinked && destination.is_none();

    let stored = runnable.effects.iter().filter_map(|effect| match effect {
        Effect::Store { from, .. } => from.map(|from| from.bit()),
        _ => None,
    });
    Ok(Instruction {
        end: pc.wrapping_add(runnable.decoded.length.into()),
        blame: world.backdrop.blame(Cause::Instruction(pc)),
        destination,
        stored: stored.fold(0, |all, bit| all | bit),
        may_be_stub: may_be_stub(image, at),
        plans: Default::default(),
        runnable,
    })
}

fn destination(
    world: &World,
    module: &Module,
    image: &Image,
    runnable: &Runnable,
    at: Address,
) -> Option<u64> {
    let relocations = image.relocations_in(at..at.saturating_add(runnable.decoded.length.into()));
    let linked = image.linked(&relocations, at, &runnable.decoded)?;
    Some(match linked.address {
        Some(to) => {
            let is_thumb = image.is_thumb(to).unwrap_or(runnable.decoded.next.is_thumb);
            module.to_runtime(to) | u64::from(is_thumb)
        }
        None => world.backdrop.import(&linked.symbol),
    })
}

/// Where the PLT holds no code, linkers put its stubs among the functions.
fn may_be_stub(image: &Image, at: Address) -> bool {
    let is_among_functions = || {
        let name = image.symbols.function_at(at).map(|(symbol, _)| image.symbols.name(symbol));
        matches!(image.target.arch.linking.plt, Plt::Listed { .. })
            && name.is_none_or(|it| it.contains("plt_"))
    };
    image.code_section_at(at).is_some_and(|section| section.is_plt())
        || image.is_headerless
        || is_among_functions()
}
