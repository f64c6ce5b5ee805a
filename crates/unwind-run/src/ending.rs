//! Why a run cannot take its next step, and that in words.

use unwind_core::Absent;
use unwind_isa::exact::Halt;
use unwind_protocol::explore::grouped;
use unwind_protocol::stack::StopView;
use unwind_protocol::{Address, Text};

use crate::cause::Cause;
use crate::memory::{Fault, MEMORY_LIMIT};
use crate::runner::Runner;
use crate::step::{CALL_LIMIT, STACK_LIMIT};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned,
    Halt(Halt),
    Fault(Fault),
    OutsideCode,
    MissingFile,
    NoCode(Absent),
    /// A function of another file, by its name.
    NeverReturns(String),
    StackOverflow,
    MemoryLimit,
    StepLimit,
}

impl Ending {
    /// Whether the user can say which way to go.
    pub fn is_choice(&self) -> bool {
        matches!(self, Self::Halt(Halt::Branch(_)))
    }
}

impl Runner {
    /// `ending` is what the step from `pc` came to.
    pub fn explain(&self, ending: &Ending, pc: u64) -> StopView {
        let world = &self.world;
        let at = |before: &str, after: &str| Text::from(before).code(world.place(pc)).plain(after);
        let unknown = |before, after, why| {
            at(before, after).plain(" is unknown: ").then(self.why_unknown(why))
        };
        const GIVE: &str = "Give the function its arguments, or edit the value.";
        let (reason, message, advice): (_, Text, &str) = match ending {
            Ending::Returned if world.backdrop.is_example() => {
                ("returned", "the example's outermost function returned".into(), "")
            }
            Ending::Returned => {
                let start = world.process.capture.registers.pc.unwrap_or(pc);
                let is_resolver =
                    world.program_at(start).is_some_and(|(it, at)| it.image.is_resolver(at));
                let lead = if is_resolver { "the resolver of the indirect function " } else { "" };
                let name = Text::from(lead).code(world.function(start));
                ("returned", name.plain(" returned to its caller"), "")
            }
            &Ending::Halt(Halt::Branch(why)) => {
                ("unknown-branch", unknown("which way the branch at ", " goes", why), GIVE)
            }
            &Ending::Halt(Halt::Destination(why)) => {
                ("unknown-destination", unknown("where the jump at ", " leads", why), GIVE)
            }
            &Ending::Halt(Halt::Store(why)) => {
                ("unknown-store", unknown("what memory the instruction at ", " changes", why), GIVE)
            }
            Ending::Halt(Halt::Trap) => ("trap", at("the instruction at ", " traps"), ""),
            Ending::Halt(Halt::Division) => (
                "trap",
                at("the division at ", " traps: it is by zero, or its quotient does not fit"),
                "",
            ),
            Ending::Halt(Halt::SystemCall) => (
                "system-call",
                at("the instruction at ", " is a system call, and none is ever made"),
                "To go on, set the PC to the next instruction.",
            ),
            Ending::Halt(Halt::Unsupported) => (
                "unsupported",
                at("what the instruction at ", " does to memory or to the PC is not modelled"),
                "To go on, set the PC to the next instruction.",
            ),
            Ending::Fault(Fault::Unmapped(address)) => (
                "fault",
                at("the instruction at ", &format!(" uses {address:#x}, where nothing is mapped")),
                "A pointer may be null, or a number given for one.",
            ),
            Ending::Fault(Fault::ReadOnly(address)) => (
                "fault",
                at("the instruction at ", &format!(" writes to {address:#x}, which is read-only")),
                "",
            ),
            Ending::OutsideCode => (
                "outside-code",
                at("the PC is ", ", where there is no code"),
                "A return address or a pointer to a function is wrong.",
            ),
            Ending::MissingFile => {
                let name = world.process.layout.module_at(pc).map_or("", |module| &module.name);
                (
                    "missing-code",
                    Text::from("the PC is in ").code(name).plain(", which is not open"),
                    "Add that file.",
                )
            }
            Ending::NoCode(Absent::NotInLink) => (
                "missing-code",
                at("the code at ", " is not in this link"),
                "Open the file that the link was made from.",
            ),
            Ending::NoCode(why) => {
                ("missing-code", at("the code at ", &format!(" cannot be read: {why}")), "")
            }
            Ending::NeverReturns(name) => {
                let message = at("", " calls ")
                    .code(unwind_core::demangle(name))
                    .plain(", which is in another file and does not return");
                ("never-returns", message, "")
            }
            Ending::StackOverflow => {
                let limits = format!(
                    " overflows the stack: the limits are {} MiB and {} calls",
                    STACK_LIMIT >> 20,
                    grouped(CALL_LIMIT as u64)
                );
                ("stack-overflow", at("the call at ", &limits), "The recursion may have no end.")
            }
            Ending::MemoryLimit => (
                "memory-limit",
                format!("the run has used the limit of {} MiB of memory", MEMORY_LIMIT >> 20)
                    .into(),
                "",
            ),
            Ending::StepLimit => (
                "step-limit",
                format!("the run has reached its limit of {} steps", grouped(self.steps())).into(),
                "",
            ),
        };
        StopView { reason: reason.to_owned(), message, advice: advice.into() }
    }

    fn why_unknown(&self, why: u32) -> Text {
        let (world, start) = (&self.world, Text::from("it depends on "));
        match world.backdrop.cause(why) {
            Some(Cause::NotGiven(register)) => start
                .code(world.target.register_name(register).to_string())
                .plain(", which was not given"),
            Some(Cause::NotGivenAtAll) | None => {
                start.plain("a flag or a register that was not given")
            }
            Some(Cause::Unwritten(address)) => match world.program_at(address) {
                Some((program, _)) if program.image.is_excerpt => {
                    start.plain("data that is not in this link")
                }
                Some((program, _)) if !world.backdrop.is_fresh => start
                    .plain("a variable of ")
                    .code(&program.name)
                    .plain(" that the stack does not hold"),
                _ => start.plain(format!("memory near {address:#x} that nothing has written")),
            },
            Some(Cause::Instruction(pc)) => start
                .plain("what ")
                .then(self.spell(pc))
                .plain(" at ")
                .code(world.place(pc))
                .plain(" gave, which is not worked out"),
            Some(Cause::Call(name)) => start
                .plain("what ")
                .code(unwind_core::demangle(&name))
                .plain(" did, which is in another file and was stepped over"),
            Some(Cause::Linked(name)) if name.is_empty() => {
                start.plain("a word that the dynamic linker fills in")
            }
            Some(Cause::Linked(name)) => {
                start.code(unwind_core::demangle(&name)).plain(", which is in another file")
            }
            Some(Cause::Signal) => start.plain("memory that the signal frame overwrote"),
        }
    }

    /// The instruction at `pc`, with names for its addresses.
    pub fn spell(&self, pc: u64) -> Text {
        let spelled = self.world.program_at(pc).and_then(|(program, at): (_, Address)| {
            let range = at..at.saturating_add(unwind_isa::code::LONGEST_INSTRUCTION as u64);
            let listing = unwind_core::code::Listing::new(&program.image, range, []).ok()?;
            let spelling = unwind_core::code::Spelling { demangle: true, ..self.spelling };
            Some(listing.lines(&program.image, 0..1, spelling).pop()?.text.to_string())
        });
        Text::new().code(spelled.unwrap_or_else(|| "the instruction".to_owned()))
    }
}
