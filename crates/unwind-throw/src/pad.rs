//! Follows a landing pad's code, to see whether it is there only to terminate.
//!
//! The tables do not tell. Clang writes `noexcept` as a `catch (...)` whose pad terminates, and GCC
//! writes it as a cleanup where the function has handlers or inlined destructors. Every path is
//! followed as far as the first call to the run-time.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use unwind_core::code::{Passed, straight_from};
use unwind_core::{CallSite, Program};
use unwind_isa::effects::Flow;
use unwind_protocol::Address;
use unwind_stack::Module;

use crate::runtime::{Role, name_at};
use crate::world::World;

const MAX_INSTRUCTIONS: usize = 20_000;
const EXITS: [&str; 5] = ["abort", "exit", "_exit", "_Exit", "quick_exit"];

/// How the paths from a landing pad end.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Fate {
    /// One hands the exception back to the unwinder, or cannot be followed to its end.
    pub goes_on: bool,
    /// One calls a function whose only use is to terminate for a landing pad.
    pub forbids: bool,
    /// One calls `abort` or `exit`.
    pub exits: bool,
    /// The return address of each call that terminates.
    pub terminations: Vec<u64>,
}

impl Fate {
    /// Whether the pad terminates when it is entered for a cleanup.
    pub fn ends_cleanup(&self) -> bool {
        !self.goes_on && !self.terminations.is_empty()
    }
}

struct Follower<'a> {
    world: &'a World<'a>,
    module: &'a Module,
    program: &'a Program,
    is_thumb: bool,
    pending: Vec<Address>,
    seen: BTreeSet<Address>,
    /// The start and the call sites of the part of the function that was last looked at.
    part: Option<(Address, Vec<CallSite>)>,
    fate: Fate,
}

impl World<'_> {
    /// `None` if a link does not say.
    pub fn fate(&self, module: &Module, pad: Address, is_thumb: bool) -> Option<Fate> {
        self.facts.pads.recall(module, pad, |program| {
            let (pending, seen, fate) = (vec![pad], BTreeSet::new(), Fate::default());
            let mut follower = Follower {
                world: self,
                module,
                program,
                is_thumb,
                pending,
                seen,
                part: None,
                fate,
            };
            while let Some(start) = follower.pending.pop() {
                follower.fate.goes_on |= follower.follow(start).is_none();
            }
            follower.fate
        })
    }
}

impl Follower<'_> {
    /// Follows straight code from `start`. `None` if the exception may go on from there.
    fn follow(&mut self, start: Address) -> Option<()> {
        let image = &self.program.image;
        let (table, id) = self.program.find(Some(self.world.format()), start)?;
        let entry = table.entry(id);
        if self.part.as_ref().is_none_or(|(known, _)| *known != entry.start) {
            self.part = Some((entry.start, table.lsda_outline(id)?.call_sites));
        }

        let instructions = straight_from(image, start, self.is_thumb);
        for passed in instructions.take_while(|passed| passed.address < entry.end) {
            if !self.seen.insert(passed.address) {
                return Some(());
            }
            (self.seen.len() < MAX_INSTRUCTIONS).then_some(())?;

            match passed.flow {
                Flow::Next | Flow::Padding | Flow::Interrupt => {}
                flow @ Flow::Branch(..) => self.pending.push(flow.destination()?),
                flow @ Flow::Jump(_) => return flow.destination().map(|to| self.pending.push(to)),
                Flow::Call(_) if self.ends_path(passed)? => return Some(()),
                Flow::Call(_) => {}
                Flow::Trap => return Some(()),
                Flow::Return { .. } | Flow::Unknown => return None,
            }
        }
        None
    }

    /// Whether a call is the end of its path. `None` if the exception may go on from it.
    fn ends_path(&mut self, call: Passed) -> Option<bool> {
        let (callee, next) = (call.flow.destination(), call.next);
        let role = callee.and_then(|to| self.world.role_of_callee(self.module, self.program, to));
        let role = role.or_else(|| self.role_through_slot(call));
        match role {
            Some(Role::Resume) => return None,
            Some(Role::BeginCatch) => return Some(true),
            Some(role @ (Role::Terminate | Role::Forbid)) => {
                self.fate.forbids |= role == Role::Forbid;
                self.fate.terminations.push(next.0);
                return Some(true);
            }
            _ => {}
        }
        let name = callee.and_then(|to| name_at(self.program, to));
        if name.as_ref().and_then(|it| it.split('@').next()).is_some_and(|it| EXITS.contains(&it)) {
            self.fate.exits = true;
            return Some(true);
        }

        // A call with no name may be `_Unwind_Resume`, if an exception is let out of it.
        let (_, sites) = self.part.as_ref()?;
        let lets_out =
            |site: &CallSite| site.start < next && next <= site.end && site.landing_pad.is_none();
        let is_named = name.is_some();
        let has_no_names = self.program.image.symbols.functions().len() == 0;
        self.fate.goes_on |= !is_named && has_no_names && sites.iter().any(lets_out);

        // It does not return if another pad follows it.
        let is_last = sites.iter().any(|site| site.landing_pad == Some(next));
        if is_last && !is_named { None } else { Some(false) }
    }

    /// Code built with `-fno-plt`, as Rust's is, calls through the GOT.
    fn role_through_slot(&self, call: Passed) -> Option<Role> {
        let slot = call.mentioned.filter(|_| call.flow.is_indirect())?;
        Role::of_name(&self.program.image.pointee_name(slot)?)
    }
}
