//! Knows the run-time's own functions: by name, or in a stripped file by their few instructions.

use serde::{Deserialize, Serialize};
use unwind_core::code::straight_from;
use unwind_core::{Program, SymbolKind, demangle};
use unwind_isa::effects::Flow;
use unwind_protocol::Address;
use unwind_stack::Module;
use unwind_walk::Frame;

use crate::routine::Language;
use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    /// Its second argument is the type.
    Throw,
    /// It throws an exception that exists already.
    Raise,
    Panic,
    Personality,
    /// It goes on with the second phase after a cleanup.
    Resume,
    BeginCatch,
    Terminate,
    /// It terminates, and only a landing pad calls it.
    Forbid,
}

impl Role {
    pub fn of_name(stored: &str) -> Option<Self> {
        let name = stored.split('@').next()?;
        // A linker's stub for a far or an interworking call does what its function does.
        let stubbed =
            ["_veneer", "_from_thumb", "_from_arm"].iter().find_map(|end| name.strip_suffix(end));
        let name = stubbed.and_then(|name| name.strip_prefix("__")).unwrap_or(name);

        Some(match &*demangle(name.split(".cold").next()?) {
            "__cxa_throw" => Self::Throw,
            "__cxa_rethrow" | "__cxa_rethrow_primary_exception" => Self::Raise,
            "_Unwind_RaiseException"
            | "___Unwind_RaiseException"
            | "__gnu_Unwind_RaiseException" => Self::Raise,
            "_Unwind_Resume_or_Rethrow" | "___Unwind_Resume_or_Rethrow" => Self::Raise,
            "_Unwind_Resume" | "___Unwind_Resume" | "__gnu_Unwind_Resume" | "__cxa_end_cleanup" => {
                Self::Resume
            }
            "__cxa_begin_catch" => Self::BeginCatch,
            "std::terminate()" | "__cxxabiv1::__terminate(void (*)())" => Self::Terminate,
            "__clang_call_terminate" | "__cxa_call_terminate" | "__cxa_call_unexpected" => {
                Self::Forbid
            }
            "core::panicking::panic_cannot_unwind" | "core::panicking::panic_in_cleanup" => {
                Self::Forbid
            }
            name if name.starts_with("std::rethrow_exception(") => Self::Raise,
            name if Language::of_routine(name).is_some() => Self::Personality,
            name => match name.rsplit("::").next()? {
                "rust_panic" | "__rust_start_panic" => Self::Panic,
                _ => return None,
            },
        })
    }
}

impl World<'_> {
    /// Of the function that a frame is in.
    pub fn role_at(&self, address: u64) -> Option<Role> {
        let module = self.module_at(address)?;
        let (program, at) = (module.program.as_ref()?, module.to_file(address));
        if let Some(named) = program.name_of(at) {
            return Role::of_name(&named.name);
        }

        let unnamed = |program: &Program| {
            let (table, id) = program.find(Some(self.format()), at)?;
            let start = table.entry(id).start;
            let is_routine =
                || self.is_routine(module, program, start).then_some(Role::Personality);
            self.known_role(module, program, start).or_else(is_routine)
        };
        self.facts.roles.recall(module, at, unnamed).flatten()
    }

    /// Of the function that a call leads to.
    pub fn role_of_callee(
        &self,
        module: &Module,
        program: &Program,
        start: Address,
    ) -> Option<Role> {
        self.known_role(module, program, start).or_else(|| {
            let is_unnamed = name_at(program, start).is_none();
            (is_unnamed && self.is_clangs_stub(module, program, start)).then_some(Role::Forbid)
        })
    }

    fn known_role(&self, module: &Module, program: &Program, start: Address) -> Option<Role> {
        match name_at(program, start) {
            Some(name) => Role::of_name(&name),
            None => self.deduced.borrow().get(&module.to_runtime(start)).copied(),
        }
    }

    /// `__clang_call_terminate` calls `__cxa_begin_catch` and `std::terminate`, and no more.
    fn is_clangs_stub(&self, module: &Module, program: &Program, start: Address) -> bool {
        const LONGEST: u64 = 40;
        let Some([(first, _), (second, end)]) =
            straight_calls(program, start, LONGEST).first_chunk().copied()
        else {
            return false;
        };

        let roles = [first, second].map(|callee| self.known_role(module, program, callee));
        if roles == [Some(Role::BeginCatch), Some(Role::Terminate)] {
            return true;
        }
        let is_blind = !self.deduced.borrow().values().any(|&role| role == Role::BeginCatch)
            && [first, second].iter().all(|&callee| name_at(program, callee).is_none());
        is_blind && program.function_at(start).is_some_and(|it| (it.start, it.end) == (start, end))
    }

    /// Of a frame with no name that has called `std::terminate`, if it is the run-time's. Both
    /// `__cxa_throw` and `__clang_call_terminate` call `__cxa_begin_catch` just before.
    pub fn role_of_terminator(&self, frame: &Frame) -> Option<Role> {
        const TWO_CALLS: [u64; 3] = [8, 10, 12];
        let module = self.module_at(frame.lookup_pc())?;
        let end = module.to_file(frame.pc);

        let find = |program: &Program| {
            let earlier_callee = |size: u64| {
                let mut code = straight_from(
                    &program.image,
                    Address(end.0.checked_sub(size)?),
                    frame.is_thumb,
                );
                let (first, second) = (code.next()?, code.next()?);
                let are_calls = [first, second].iter().all(|it| matches!(it.flow, Flow::Call(_)));
                first.flow.destination().filter(|_| are_calls && second.next == end)
            };
            let callee = TWO_CALLS.into_iter().find_map(earlier_callee)?;
            if let Some(name) = name_at(program, callee) {
                return (Role::of_name(&name) == Some(Role::BeginCatch)).then_some(Role::Forbid);
            }

            let start = self.entry_at(frame.lookup_pc()).map(|(table, id)| table.entry(id).start);
            let is_stub = start.is_none_or(|start| self.is_clangs_stub(module, program, start));
            Some(if is_stub { Role::Forbid } else { Role::Throw })
        };
        self.facts.roles.recall(module, end, find).flatten()
    }

    /// libstdc++'s `__cxa_throw` ends by calling `__cxa_begin_catch` and `std::terminate`.
    pub fn learn_from_throw(&self, start: u64) {
        const LONGEST: u64 = 160;
        let mut deduced = self.deduced.borrow_mut();
        deduced.insert(start, Role::Throw);

        let Some(module) = self.module_at(start) else { return };
        let Some(program) = &module.program else { return };
        if let [_, _, _, (begin, _), (terminate, _), ..] =
            straight_calls(program, module.to_file(start), LONGEST)[..]
        {
            deduced.insert(module.to_runtime(begin), Role::BeginCatch);
            deduced.insert(module.to_runtime(terminate), Role::Terminate);
        }
    }
}

pub(crate) fn name_at(program: &Program, start: Address) -> Option<String> {
    let symbols = &program.image.symbols;
    // A Thumb caller enters a PLT entry a few bytes early.
    let stub = || {
        symbols
            .within(start..start.saturating_add(5))
            .first()
            .filter(|it| it.kind == SymbolKind::Plt)
    };
    symbols.at(start).first().or_else(stub).map(|symbol| symbols.name(symbol).into_owned())
}

/// The callee and the return address of each call before the first jump or return.
fn straight_calls(program: &Program, start: Address, size: u64) -> Vec<(Address, Address)> {
    let calls = |is_thumb| {
        let straight = straight_from(&program.image, start, is_thumb).take_while(|passed| {
            passed.address - start < size
                && matches!(passed.flow, Flow::Next | Flow::Padding | Flow::Call(_))
        });
        Vec::from_iter(straight.filter_map(|it| Some((it.flow.destination()?, it.next))))
    };
    // Read in the wrong instruction set, code has no calls to speak of.
    std::cmp::max_by_key(calls(false), calls(true), Vec::len)
}
