//! One row, laid out to be applied quickly at every step.

use std::ops::Range;
use std::sync::Arc;

use unwind_core::Rule;
use unwind_isa::Target;
use unwind_protocol::Register;
use unwind_walk::{Found, Location, Machine, Rules, compute_cfa, locate};

use crate::calls::Call;
use crate::state::State;
use crate::world::World;

pub(crate) struct Plan {
    rules: Arc<Rules>,
    return_address: Rule,
    sp: Option<Rule>,
    /// The rule of each kept register that the row speaks for, with its position among them.
    kept: Vec<(usize, Option<Rule>)>,
}

/// The running program, as a rule reads it.
struct Reader<'a> {
    world: &'a World,
    state: &'a State,
    /// The call that it is making, which has yet to change the stack pointer and the PC.
    making: Option<&'a Call>,
    bias: u64,
    read: Range<u64>,
}

impl Machine for Reader<'_> {
    fn target(&self) -> Target {
        self.world.target
    }

    #[inline]
    fn register(&mut self, register: Register) -> Option<u64> {
        let abi = self.world.abi;
        match self.making {
            Some(call) if register == abi.stack_pointer => call.sp,
            Some(call) if register == abi.return_address => call.link,
            Some(_) if !abi.is_callee_saved(register) => None,
            _ if register == abi.stack_pointer => self.state.sp(self.world),
            _ => self.state.get(self.world, register).get(),
        }
    }

    #[inline]
    fn load(&mut self, address: u64, size: u8) -> Option<u64> {
        self.read =
            self.read.start.min(address)..self.read.end.max(address.saturating_add(size.into()));
        self.state.memory.peek(address, size).get()
    }

    fn bias(&self) -> u64 {
        self.bias
    }
}

impl Reader<'_> {
    #[inline]
    fn apply(&mut self, register: Register, rule: &Rule, cfa: u64) -> Option<u64> {
        match locate(register, rule, cfa, self).ok()? {
            Location::Nowhere => None,
            Location::Register(source) => self.register(source),
            Location::Memory(address) => self.load(address, self.world.word()),
            Location::Value(value) => Some(value),
        }
    }
}

impl Plan {
    /// `None` where only the walker can tell.
    pub fn new(world: &World, pc: u64, is_interrupted: bool, found: &mut Found) -> Option<Self> {
        let rules = world.process.rules_at(pc, is_interrupted, world.method, found)?;
        let rule = |register| rules.row.rule(register).cloned();
        // A helper that is there to change a register preserves none.
        let is_helper = super::words::is_helper(&world.function(pc));
        let tracked =
            world.kept.iter().enumerate().filter(|(_, it)| rules.tracks(it.0) && !is_helper);
        let spoken = tracked.map(|(position, it)| (position, rule(it.0)));
        let plan = Self {
            return_address: rule(rules.return_address).unwrap_or(Rule::SameValue),
            sp: rule(world.abi.stack_pointer),
            kept: spoken.collect(),
            rules: rules.clone(),
        };
        (!rules.is_signal()).then_some(plan)
    }

    /// If the row gives just what `call`'s caller left, the words that it read.
    #[inline]
    pub fn leads_to(
        &self,
        world: &World,
        state: &State,
        making: Option<&Call>,
        call: &Call,
    ) -> Option<Range<u64>> {
        #[allow(clippy::reversed_empty_ranges, reason = "any address widens it")]
        let mut reader =
            Reader { world, state, making, bias: self.rules.bias(), read: u64::MAX..0 };
        let cfa = compute_cfa(&self.rules.row.cfa, &mut reader)?.ok()?;
        let sp = match &self.sp {
            Some(rule) => reader.apply(world.abi.stack_pointer, rule, cfa)?,
            None => cfa.wrapping_add_signed(world.abi.caller_sp_offset),
        };
        let back = reader.apply(self.rules.return_address, &self.return_address, cfa)?;
        if Some(sp) != call.sp || world.target.code_address(back) != call.return_address {
            return None;
        }
        for (position, rule) in &self.kept {
            let ((register, cell), left) = (world.kept[*position], call.kept[*position]);
            let value = match rule {
                None => state.cells[cell].get(),
                Some(rule) => reader.apply(register, rule, cfa),
            };
            if value != left && left.is_some() {
                return None;
            }
        }
        Some(reader.read)
    }
}
