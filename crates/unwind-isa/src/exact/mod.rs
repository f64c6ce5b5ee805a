//! Running one instruction, over values that are known or unknown.
//!
//! Each CPU's `exact` module gives the results that [`Effect`]s leave open: arithmetic, flags and
//! conditions. An instruction that it does not model makes unknown what its effects name.

pub(crate) mod core;
pub(crate) mod nzcv;
pub mod operand;
pub(crate) mod value;

use object::elf::RelocationType;
use unwind_protocol::{Address, Register};

pub use self::core::{Bus, Cells, FLAGS, Halt};
use self::core::{Core, Mode};
use self::operand::Operand;
pub use self::value::Value;
use crate::Target;
use crate::code::Decoder;
use crate::effects::{Effect, Flow};
use crate::instruction::{Code, Decoded, DecoderState};

/// Gives `None` for what it does not model, once it has forgotten the flags, the memory and the
/// vectors that the instruction may write.
pub(crate) type Routine = Box<dyn Fn(&mut Core) -> Option<()>>;

/// How a CPU's code runs, and what it expects of its caller and its thread.
pub struct Semantics {
    /// The bytes have been decoded, so they are all there.
    pub(crate) prepare: fn(&Code, &Decoded) -> Routine,
    /// What a relocation in code does, where that is not what it does in data.
    pub operand: fn(RelocationType) -> Option<Operand>,
    /// The registers of the first integer arguments.
    pub arguments: &'static [u16],
    /// How far above the caller's stack pointer the others start, given whether functions have
    /// descriptors.
    pub stack_arguments: fn(bool) -> u64,
    pub result: Register,
    /// The offsets from the caller's stack pointer between which a callee saves registers.
    pub save_area: (u64, u64),
    /// Holds a function's own address as it is entered.
    pub entry_register: Option<Register>,
    /// Points into the file's data for as long as its code runs, at the symbol named.
    pub data_pointer: Option<(Register, &'static str)>,
    pub thread_cell: usize,
    /// Where the stack protector's word is, from the thread pointer.
    pub canary: Option<i64>,
    /// The cells, and the bits of each, that are zero between functions.
    pub cleared: &'static [(usize, u64)],
    /// Those that calls preserve, besides the ABI's registers.
    pub preserved: &'static [(usize, u64)],
    /// The registers that no effect names, and their cells.
    pub other_registers: &'static [(Register, usize)],
}

impl Semantics {
    pub(crate) const fn new(
        prepare: fn(&Code, &Decoded) -> Routine,
        arguments: &'static [u16],
        result: u16,
    ) -> Self {
        Self {
            prepare,
            operand: |_| None,
            arguments,
            stack_arguments: |_| 0,
            result: Register(result),
            save_area: (0, 0),
            entry_register: None,
            data_pointer: None,
            thread_cell: core::THREAD as usize,
            canary: None,
            cleared: &[],
            preserved: &[],
            other_registers: &[],
        }
    }
}

/// An instruction that is ready to run, any number of times.
pub struct Runnable {
    pub decoded: Decoded,
    pub effects: Vec<Effect>,
    /// An operand is left to the linker, so no result is known.
    pub is_unlinked: bool,
    routine: Routine,
    target: Target,
}

pub struct Outcome {
    /// Where it leads, if it branched. On ARM the lowest bit marks Thumb code.
    pub jump: Option<u64>,
    pub halt: Option<Halt>,
    pub is_modelled: bool,
}

impl Runnable {
    /// `None` if the machine's instructions are not known. `bytes` must not be empty.
    pub fn new(
        target: Target,
        address: Address,
        bytes: &[u8],
        state: DecoderState,
    ) -> Option<Self> {
        let (decoder, mut effects) = (Decoder::new(target)?, Vec::new());
        let decoded = decoder.decode(address, bytes, state, Some(&mut effects));
        let halting = |halt| -> Routine {
            Box::new(move |core| {
                core.stop(halt);
                Some(())
            })
        };
        let routine = match decoded.flow {
            Flow::Unknown => halting(Halt::Unsupported),
            Flow::Trap => halting(Halt::Trap),
            _ => (target.semantics()?.prepare)(&decoder.code(address, bytes, state), &decoded),
        };
        Some(Self { decoded, effects, is_unlinked: false, routine, target })
    }

    /// `blame` is the reason given to what it makes unknown, and `choice` says which way a branch
    /// on an unknown goes.
    #[inline]
    pub fn run(
        &self,
        cells: &mut Cells,
        bus: &mut dyn Bus,
        blame: u32,
        choice: Option<bool>,
    ) -> Outcome {
        let mut core = Core {
            cells,
            bus,
            effects: &self.effects,
            endian: self.target.endian,
            address_mask: self.target.address_mask(),
            mode: if self.is_unlinked { Mode::Blind } else { Mode::Plain },
            blame,
            choice,
            jump: None,
            halt: None,
        };
        let is_modelled = (self.routine)(&mut core).is_some();
        if !is_modelled {
            core.blur_effects();
            if !matches!(self.decoded.flow, Flow::Next | Flow::Padding) {
                core.stop(Halt::Unsupported);
            }
        }
        Outcome { jump: core.jump, halt: core.halt, is_modelled }
    }
}
