//! What a call does that its caller cannot see: whether it returns, and what it pops.

use std::collections::HashMap;

use unwind_core::{Image, Program, SymbolKind};
use unwind_isa::code::Decoder;
use unwind_isa::effects::{Destination, Effect, Flow, Reg, Sum};
use unwind_protocol::Address;

use super::listing::{Instruction, Listing};
use super::millicode::Millicode;

/// Imports that never return. Others are found out by what follows their calls.
const NEVER_RETURN: &[&str] = &[
    "_Exit",
    "_Unwind_Resume",
    "_ZSt9terminatev",
    "__assert_fail",
    "__chk_fail",
    "__cxa_bad_cast",
    "__cxa_bad_typeid",
    "__cxa_call_terminate",
    "__cxa_call_unexpected",
    "__cxa_rethrow",
    "__cxa_throw",
    "__cxa_throw_bad_array_new_length",
    "__longjmp_chk",
    "__stack_chk_fail",
    "__stack_chk_fail_local",
    "_exit",
    "_longjmp",
    "abort",
    "err",
    "errx",
    "exit",
    "longjmp",
    "pthread_exit",
    "siglongjmp",
];
/// `mov ebx, [esp]` and `ret`.
const THUNK_SIZE: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Returns {
        pops: u16,
    },
    NeverReturns,
    /// Puts its return address in this register, and changes nothing else.
    Thunk(Reg),
    Unknown,
}

pub(crate) struct Callees<'p> {
    pub program: &'p Program,
    pub decoder: Decoder,
    pub(super) millicode: Millicode,
    known: HashMap<Address, Callee>,
}

impl<'p> Callees<'p> {
    pub fn new(program: &'p Program) -> Option<Self> {
        Some(Self {
            program,
            decoder: Decoder::new(program.image.target)?,
            millicode: Millicode::default(),
            known: HashMap::new(),
        })
    }

    pub fn image(&self) -> &'p Image {
        &self.program.image
    }

    pub fn at(&mut self, call: &Instruction) -> Callee {
        let image = self.image();
        match call.flow {
            Flow::Call(Destination::Direct(target)) if image.is_code(target) => {
                self.function(target)
            }
            Flow::Call(Destination::Loaded(Sum { base: None, index: None, offset, .. }))
                if !image.is_relocatable() =>
            {
                image
                    .pointee_name(Address(offset as u64))
                    .map_or(Callee::Unknown, |name| by_name(&name))
            }
            Flow::Call(_) => {
                let relocations = image.relocations_in(call.address..call.end());
                relocations
                    .first()
                    .map_or(Callee::Unknown, |relocation| by_name(&relocation.symbol))
            }
            _ => Callee::Unknown,
        }
    }

    /// Whether the callee is in another file, and is not one of the toolchain's own helpers, such
    /// as stack probes and profiling hooks, which preserve more than the convention asks.
    pub fn is_ordinary_import(&self, call: &Instruction) -> bool {
        self.import_name(call).is_some_and(|name| {
            let is_reserved = name.starts_with('_') && !name.starts_with("_Z");
            !is_reserved && !name.starts_with("mcount")
        })
    }

    fn import_name(&self, call: &Instruction) -> Option<String> {
        let image = self.image();
        match call.flow {
            Flow::Call(Destination::Direct(target)) if image.is_code(target) => {
                let stub = image.symbols.at(target).first()?;
                (stub.kind == SymbolKind::Plt).then(|| image.symbols.name(stub).into_owned())
            }
            Flow::Call(Destination::Direct(_)) => {
                let relocations = image.relocations_in(call.address..call.end());
                relocations.into_iter().next().map(|relocation| relocation.symbol)
            }
            _ => None,
        }
    }

    fn function(&mut self, start: Address) -> Callee {
        if let Some(&callee) = self.known.get(&start) {
            return callee;
        }
        let symbols = &self.image().symbols;
        let callee = match symbols.at(start).first() {
            Some(symbol) if symbol.kind == SymbolKind::Plt => by_name(&symbols.name(symbol)),
            _ => self.thunk(start).or_else(|| self.by_code(start)).unwrap_or(Callee::Unknown),
        };
        self.known.insert(start, callee);
        callee
    }

    fn thunk(&mut self, start: Address) -> Option<Callee> {
        let image = self.image();
        let range = start..start + THUNK_SIZE;
        let abi = image.target.abi().filter(|abi| abi.callees_pop)?;
        let listing = Listing::of(image, self.decoder, range).ok()?;
        let sp = abi.reg(abi.stack_pointer);
        match (listing.effects(0), listing.instructions.get(1)?.flow) {
            (
                &[Effect::Load { to, address: Sum { base, index: None, offset: 0, .. }, .. }],
                Flow::Return { .. },
            ) if base == sp => Some(Callee::Thunk(to)),
            _ => None,
        }
    }

    fn by_code(&mut self, start: Address) -> Option<Callee> {
        let function = self.program.function_at(start)?;
        let local_entry = function.start + self.image().target.arch.linking.local_entry;
        let range =
            [function.start, local_entry].contains(&start).then_some(start..function.end)?;
        let code = Listing::of(self.image(), self.decoder, range.clone()).ok()?.instructions;
        let pops = |instruction: &Instruction| match instruction.flow {
            Flow::Return { pops } => Some(Callee::Returns { pops }),
            Flow::Branch(Destination::Caller, _) => Some(Callee::Returns { pops: 0 }),
            _ => None,
        };
        let may_leave = |instruction: &Instruction| match instruction.jump_target() {
            Some(target) => !range.contains(&target),
            None => matches!(instruction.flow, Flow::Jump(_) | Flow::Branch(..) | Flow::Unknown),
        };
        let last = code.iter().rfind(|instruction| instruction.flow != Flow::Padding)?;
        let runs_on = matches!(last.flow, Flow::Next | Flow::Branch(..));
        let is_endless = || !runs_on && !code.iter().any(may_leave);
        code.iter().find_map(pops).or_else(|| is_endless().then_some(Callee::NeverReturns))
    }
}

fn by_name(symbol: &str) -> Callee {
    if never_returns(symbol) { Callee::NeverReturns } else { Callee::Unknown }
}

/// Whether a library's function is known by its name not to return.
pub fn never_returns(symbol: &str) -> bool {
    let name = symbol.split('@').next().unwrap_or(symbol);
    let throws = name.starts_with("_ZSt") && name.contains("__throw_");
    throws || NEVER_RETURN.contains(&name)
}
