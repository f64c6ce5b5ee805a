//! Says how the table's walk parts from the calls really made, and why.

use unwind_core::{Precision, Wording};
use unwind_protocol::{Register, Style, Text};
use unwind_walk::{Origin, Reason, Recovered, Report, Stop, Walk};

use super::Parting;
use crate::calls::{Call, Kind};
use crate::runner::Runner;

/// Whether a compiler's routine works on its caller's registers.
pub(super) fn is_helper(function: &str) -> bool {
    ["get_pc_thunk", "_restgpr", "__riscv_restore"].iter().any(|part| function.contains(part))
}

impl Runner {
    /// The walk has found `found` callers, and misses the call at `position`.
    pub(super) fn describe_parting(&self, walk: &Walk, found: usize, position: usize) -> Parting {
        let (world, call) = (&*self.world, &*self.state.calls[position]);
        let (frame, report) = (&walk.frames[found], Report::new(&self.walker, walk));
        let real = match call.kind {
            Kind::Signal(_) => world.place(call.return_address),
            _ => world.return_place(call.return_address),
        };
        let function = world.function(frame.lookup_pc());
        let whose = match position + 1 == self.state.calls.len() && frame.lookup_pc() == self.pc() {
            true => Text::from("the caller"),
            false => Text::from("the caller of ").code(&function),
        };
        let given = walk.frames.get(found + 1);
        let is_uncovered = given.is_none()
            && matches!(walk.stop, Stop::NoEntry | Stop::NotInLink | Stop::CannotUnwind(_));
        let message = match given {
            Some(given) if given.pc != call.return_address => {
                let text = Text::from("the table gives ").then(whose).plain(" as ");
                text.code(world.return_place(given.pc)).plain(", but it is ").code(real)
            }
            Some(given) => {
                let hex =
                    |sp: Option<u64>| sp.map_or("unknown".to_owned(), |sp| format!("{sp:#x}"));
                let text = Text::from("the table finds ")
                    .then(whose)
                    .plain(", but gives its stack pointer as ");
                text.code(hex(given.sp())).plain(", and it is ").code(hex(call.sp))
            }
            None => Text::from("the table's walk stops short of ").code(real),
        };
        let why = self
            .why_astray(walk, found, call)
            .or_else(|| given.is_none().then(|| report.stop().message));
        let message = why.into_iter().fold(message, |text, why| text.plain(": ").then(why));
        Parting {
            position,
            message,
            function: world.function_start(frame.lookup_pc()),
            is_uncovered,
        }
    }

    fn why_astray(&self, walk: &Walk, number: usize, call: &Call) -> Option<Text> {
        let (world, frame) = (&*self.world, &walk.frames[number]);
        let rules = frame.rules.as_ref().filter(|_| {
            !matches!(walk.stop, Stop::Outermost(unwind_walk::End::Undefined))
                || walk.frames.len() > number + 1
        })?;
        let wording = Wording::new(world.target, rules.return_address);
        if frame.lookup_pc() == frame.pc
            && rules.entry().is_some_and(|it| it.info.precision == Precision::FinishedFrame)
        {
            return Some("EHABI describes only a finished frame, as it is at a call".into());
        }

        let true_cfa = call.sp?.wrapping_add_signed(-world.abi.caller_sp_offset);
        let cfa = || Text::new().styled(Style::Cfa, "CFA");
        if frame.cfa != Some(true_cfa) && !rules.is_signal() {
            let offset = true_cfa.wrapping_sub(frame.sp()?) as i64;
            let truth = unwind_core::Cfa::Register { register: world.abi.stack_pointer, offset };
            let said = Text::from("its row has the ")
                .then(cfa())
                .plain(" at ")
                .then(wording.cfa(&rules.row.cfa));
            return Some(said.plain(", and it is at ").then(wording.cfa(&truth)));
        }

        let holds_it = |address: &u64| {
            let word = self.state.memory.peek(*address, world.word()).get();
            word.map(|it| world.target.code_address(it)) == Some(call.return_address)
        };
        let slot = Report::new(&self.walker, walk).slots(number).into_iter();
        let slot = slot
            .filter(|it| it.role == unwind_protocol::stack::SlotRole::ReturnAddress)
            .map(|it| it.address)
            .next();
        let said = rules.row.rule(rules.return_address);
        let said = Text::from("its row has the return address ").then(match said {
            Some(rule) => Text::from("as ").then(wording.rule(rule)),
            None => Text::from("still in ").then(wording.register(rules.return_address)),
        });
        Some(match (call.saves.iter().copied().find(holds_it), slot) {
            (Some(home), _) if Some(home) != slot => {
                let truth = unwind_core::Rule::Offset(home.wrapping_sub(true_cfa) as i64);
                said.plain(", and it is ").then(wording.rule(&truth))
            }
            (None, Some(slot)) if call.saves.contains(&slot) => format!(
                "the table is right, but the return address at {slot:#x} has been overwritten"
            )
            .into(),
            (None, _) => said.plain(", which holds something else"),
            _ => return None,
        })
    }

    /// Of the innermost frame's caller, which the walk has found.
    pub(super) fn wrong_register(&self, walk: &Walk) -> Option<Text> {
        let (world, call, caller) = (&*self.world, self.state.calls.last()?, walk.frames.get(1)?);
        let describe = |(&(register, _), &left): (&(Register, usize), &Option<u64>)| {
            let given = match caller.register(register) {
                Recovered::Known { value, .. } if value == left? => return None,
                Recovered::Known { value, origin: Origin::Given } => {
                    format!("as unchanged, {value:#x}, but it is")
                }
                Recovered::Known { value, .. } => format!("as {value:#x}, but it is"),
                Recovered::Unknown(Reason::NotGiven) => {
                    "as unchanged, but it has been overwritten: it was".to_owned()
                }
                Recovered::Unknown(Reason::Failed { .. }) => {
                    "from a word that does not hold its value,".to_owned()
                }
                Recovered::Unknown(_) => return None,
            };
            let name = world.target.register_name(register).to_string();
            let text =
                Text::from("the table gives the caller's ").styled(Style::Register(register), name);
            Some(text.plain(format!(" {given} {:#x}", left?)))
        };
        let mut kept =
            world.kept.iter().zip(&call.kept).filter(|_| !is_helper(&world.function(self.pc())));
        kept.find_map(describe)
    }
}
