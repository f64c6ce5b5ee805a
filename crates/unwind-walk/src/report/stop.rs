//! Words for why a walk ended, and what to do next.

use unwind_isa::Directive;
use unwind_protocol::scenario::Method;
use unwind_protocol::stack::StopView;
use unwind_protocol::{Format, Register, Text, hex_bytes};

use super::{Report, hex};
use crate::stop::WORK_LIMIT;
use crate::{End, FRAME_LIMIT, Fault, Reason, Recovered, Stop};

const CHECK_THE_TABLE: &str = "Check the function's table against its code.";

fn view(reason: &str, message: impl Into<Text>, advice: impl Into<Text>) -> StopView {
    StopView { reason: reason.to_owned(), message: message.into(), advice: advice.into() }
}

impl Report<'_> {
    pub fn stop(&self) -> StopView {
        let Some(last) = self.walk.frames.len().checked_sub(1) else { return self.no_start() };
        let place = self.function_or_location(last);
        let about = |before: &str, after: &str| Text::from(before).code(&place).plain(after);
        match &self.walk.stop {
            Stop::NoPc | Stop::UnknownMachine => self.no_start(),
            Stop::Outermost(end) => {
                view("outermost", end_message(*end, &place), "This is the outermost frame.")
            }
            Stop::OutsideCode => self.outside_code(last),
            Stop::MissingModule => self.missing_module(last),
            Stop::ListEnds => {
                view("list-ends", about("the list ends at ", ""), self.why_list_ends(last))
            }
            Stop::Exception(Fault::Register(stack)) => view(
                "register-unknown",
                about("the exception that ", " handles pushed its registers at ")
                    .then(self.name(last, *stack))
                    .plain(", which is unknown"),
                "Give its value, and the memory there.",
            ),
            Stop::Exception(fault) => view(
                "memory-missing",
                about("what the CPU pushed to run ", " ").then(self.fault(last, *fault)),
                "Give the memory of the stack that was interrupted; in gdb, `x/256wx $psp` prints a task's.",
            ),
            Stop::NoEntry => self.no_entry(last),
            Stop::NotInLink => view(
                "not-in-link",
                about("the unwind entry for ", " is not in this link"),
                "Open the file that the link was made from.",
            ),
            Stop::CannotUnwind(format) => {
                let message = about(
                    "",
                    &format!(" is marked as impossible to unwind in {}", format.section_name()),
                );
                let advice = match format {
                    Format::Orc => {
                        "objtool could not follow this code; give it an unwind hint.".into()
                    }
                    _ => self.how_to_get_a_table(),
                };
                view("cannot-unwind", message, advice)
            }
            Stop::DamagedEntry(damage) => view(
                "bad-rule",
                about("the entry for ", &format!(" is damaged: {damage}")),
                "Its bytes show the damage. Get an intact copy of the file.",
            ),
            Stop::OffChain => view(
                "no-frame-record",
                about(
                    "",
                    &format!(" is not on the {}: its link or return address is zero", self.chain()),
                ),
                "It was built without one, or has not made its record yet. Try the auto method.",
            ),
            Stop::NeverCalled(start) => self.never_called(last, *start),
            Stop::NoCfaRule => {
                view("bad-rule", about("the row for ", " has no rule for the CFA"), CHECK_THE_TABLE)
            }
            Stop::NoReturnAddressRule => view(
                "bad-rule",
                about("the row for ", " does not say where the return address is"),
                CHECK_THE_TABLE,
            ),
            Stop::Cfa(fault) => self.failed(last, about("the CFA of ", " "), *fault),
            Stop::ReturnAddress(Reason::Failed { frame, fault }) if *frame as usize == last => {
                self.failed(last, about("the rule for the return address of ", " "), *fault)
            }
            Stop::ReturnAddress(_) => {
                let column = self.wording(last).return_address;
                self.failed(last, about("the return address of ", " "), Fault::Register(column))
            }
            Stop::Loop(repeated) => view(
                "loop",
                format!(
                    "the caller of frame {last} would be frame {repeated} again, so the walk would loop"
                ),
                format!(
                    "A saved frame pointer or return address of frame {last} was overwritten, or its rules are wrong."
                ),
            ),
            Stop::FrameLimit => view(
                "frame-limit",
                format!("it has reached the limit of {FRAME_LIMIT} frames"),
                "The stack goes on. Look for runaway recursion in the frames that repeat.",
            ),
            Stop::WorkLimit => view(
                "frame-limit",
                format!(
                    "it has reached the limit of {WORK_LIMIT} registers recovered and operations run"
                ),
                "The stack goes on. Look for runaway recursion in the frames that repeat.",
            ),
        }
    }

    pub(super) fn function_or_location(&self, index: usize) -> String {
        match self.function(index) {
            Some(name) => unwind_core::demangle(&name).into_owned(),
            None => self.location(index),
        }
    }

    fn no_start(&self) -> StopView {
        match self.walk.stop {
            Stop::UnknownMachine => view(
                "unknown-machine",
                format!("the calling convention of {} is not known", self.process.target().title()),
                "Its tables can be read, but not followed.",
            ),
            _ => {
                view("register-unknown", "the PC is unknown", "Give the PC and the stack pointer.")
            }
        }
    }

    fn missing_module(&self, last: usize) -> StopView {
        let name = self.module_name(last).unwrap_or_default();
        let message = Text::from(format!("frame {last} is in "))
            .code(name)
            .plain(", which has not been added");
        let id = self
            .module(last)
            .and_then(|it| it.build_id.as_ref())
            .or(self.listed(last).and_then(|it| it.build_id.as_ref()));
        let advice = match id.map(|id| hex_bytes(id)) {
            _ if name == "[vdso]" => Text::from("It is part of the kernel. ")
                .code("perf record")
                .plain(" keeps a copy under ")
                .code("~/.debug")
                .plain("; search that folder."),
            None => Text::from("Add the same build of ").code(name).plain(" to go on."),
            Some(id) => (Text::from("Add the same build of ").code(name))
                .plain(format!(" to go on. Its build id is {id}; "))
                .code(format!("debuginfod-find executable {id}"))
                .plain(" fetches it, and ")
                .code(format!("debuginfod-find debuginfo {id}"))
                .plain(" its lines."),
        };
        view("missing-module", message, advice)
    }

    fn outside_code(&self, last: usize) -> StopView {
        let pc = self.frame(last).pc;
        let what = if self.frame(last).is_interrupted { "the PC " } else { "the return address " };
        let message = Text::from(what).code(hex(pc)).plain(" is outside any code");
        let can_sign = self.frame(last).abi.sign_state.is_some();
        let advice = match last.checked_sub(1) {
            None => "Add the file that it is in, and check that file's load address.".into(),
            Some(callee) if can_sign && self.process.is_code(self.process.strip_signature(pc)) => {
                Text::from(format!("It looks signed, but the row of frame {callee} does not say so: "))
                    .code(".cfi_negate_ra_state")
                    .plain(" is missing.")
            }
            Some(callee) => Text::from("It was ").then(self.pc_origin(last)).plain(format!(
                ". That value was overwritten, the rules of frame {callee} are wrong, or a library has not been added."
            )),
        };
        view("outside-code", message, advice)
    }

    fn never_called(&self, last: usize, start: u64) -> StopView {
        let place = self.function_or_location(last);
        let named = self.process.program_at(start).and_then(|(program, at)| program.name_of(at));
        let entered = named.map_or_else(|| hex(start), |named| format!("{named:#}"));
        let is_start = self.process.function_start(start) == Some(start);
        let message = Text::from("the return address of ")
            .code(&place)
            .plain(if is_start { " is the first instruction of " } else { " is " })
            .code(&entered)
            .plain(", and no call comes before that");
        let mark = Directive::Undefined(self.frame(last).abi.return_address);
        let mark = mark.text(self.process.target());
        let advice = Text::from("Either it was overwritten, or a fiber's stack starts here and other unwinders run past its end. To mark the end, put ").code(mark.to_string());
        let is_own = self.process.function_start(self.frame(last).lookup_pc()) == Some(start);
        let advice = match is_own || !is_start {
            true => advice.plain(" in ").code(place).plain("."),
            false => advice
                .plain(" and a ")
                .code("nop")
                .plain(" at the start of the FDE of ")
                .code(entered)
                .plain(", and return to the address after that."),
        };
        view("never-called", message, advice)
    }

    fn no_entry(&self, last: usize) -> StopView {
        let place = self.function_or_location(last);
        let message = match self.walk.method {
            Method::Auto => Text::from("no FDE or other unwind entry covers "),
            Method::Dwarf => "no FDE covers ".into(),
            Method::Sframe => "no SFrame FDE covers ".into(),
            method => format!("no {} entry covers ", self.title(method)).into(),
        };
        let chain = self.title(Method::FramePointer);
        let advice = match (self.module(last), self.walk.method) {
            (None, _) => format!("No added file holds this code. Add its library, or if it was generated at run time, try the {chain} method.").into(),
            (Some(module), _) if module.program.as_ref().is_some_and(|it| it.image.is_debug_file()) => {
                "Only its separate debug file was added, which has no .eh_frame. Add the binary too.".into()
            }
            (_, Method::Auto) => self.how_to_get_a_table(),
            _ if self.process.walk(Method::Auto).frames.len() > last + 1 => "The auto method, which uses every table and the code, gets further.".into(),
            _ => self.how_to_get_a_table(),
        };
        view("no-fde", message.code(place), advice)
    }

    pub fn how_to_get_a_table(&self) -> Text {
        let (directives, flag) = match self.process.target().arch.own_format {
            Some(Format::Ehabi) => (".fnstart", "-funwind-tables"),
            _ => (".cfi", "-fasynchronous-unwind-tables"),
        };
        Text::from("Build it with ")
            .code(flag)
            .plain(", or if it is assembly give it ")
            .code(directives)
            .plain(" directives, or add a debug file that has ")
            .code(".debug_frame")
            .plain(".")
    }

    fn failed(&self, last: usize, subject: Text, fault: Fault) -> StopView {
        let message = subject.then(self.fault(last, fault));
        let register = match fault {
            Fault::Expression(_) => return view("bad-rule", message, CHECK_THE_TABLE),
            Fault::Memory(_) => return view("memory-missing", message, self.memory_advice(last)),
            Fault::Register(register) => register,
        };
        let (holder, register) = self.first_unknown(last, register);
        let name = self.name(holder, register);
        let advice = match self.frame(holder).register(register) {
            Recovered::Unknown(Reason::NotGiven) => {
                Text::from("Give the value of ").then(name).plain(".")
            }
            Recovered::Unknown(Reason::NotTracked { .. }) => Text::from(
                "Only a table that describes every register, as DWARF does, can recover ",
            )
            .then(name)
            .plain("."),
            Recovered::Unknown(Reason::CallerSaved | Reason::OverwrittenByCall) => {
                Text::from("A rule cannot rely on ")
                    .then(name)
                    .plain(" across a call. ")
                    .plain(CHECK_THE_TABLE)
            }
            Recovered::Unknown(Reason::Failed { fault: Fault::Memory(_), frame }) => {
                return view("memory-missing", message, self.memory_advice(frame as usize));
            }
            _ => CHECK_THE_TABLE.into(),
        };
        view("register-unknown", message, advice)
    }

    fn memory_advice(&self, index: usize) -> String {
        format!(
            "Give more of the stack, or type the word in. If the address is wild, a register or rule of frame {index} is wrong."
        )
    }

    /// The register that the walk stopped for want of, if `index` is its last frame.
    pub(super) fn needed_registers(&self, index: usize) -> Option<Register> {
        match self.walk.stop {
            Stop::Cfa(Fault::Register(register))
            | Stop::ReturnAddress(Reason::Failed { fault: Fault::Register(register), .. }) => {
                let last = self.walk.frames.len() - 1;
                match index {
                    0 => Some(self.first_unknown(last, register).1),
                    _ => (index == last).then_some(register),
                }
            }
            Stop::Exception(Fault::Register(register)) => (index == 0).then_some(register),
            _ => None,
        }
    }
}

fn end_message(end: End, place: &str) -> Text {
    let (before, after) = match end {
        End::Undefined => ("the return address is undefined in ", ""),
        End::ZeroReturnAddress => ("the return address of ", " is zero"),
        End::ZeroLink => ("the chain's link is zero in ", ""),
        End::Reset => ("", " was started by the CPU's reset"),
        End::EntryFunction => ("", " is where the program starts"),
    };
    Text::from(before).code(place).plain(after)
}
