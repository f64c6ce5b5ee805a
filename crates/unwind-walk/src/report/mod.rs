//! Puts a walk into words, one frame at a time and only when asked.

mod compare;
mod inspect;
mod listed;
mod steps;
mod stop;
mod trace;
mod values;

use unwind_core::{Named, Precision, Wording};
use unwind_isa::{Chain, Target};
use unwind_protocol::scenario::Method;
use unwind_protocol::{Register, Style, Text};
use unwind_stack::Module;

pub use compare::compare;
pub use trace::Slot;

use crate::basis::INTERRUPTED_PC;
use crate::frame::FoundBy;
use crate::{Basis, Frame, Process, Rules, Walk};

#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub process: &'a Process,
    pub walk: &'a Walk,
    is_brief: bool,
}

/// A method's name in prose.
pub fn method_title(method: Method, target: Target) -> &'static str {
    match (method, &target.arch.chain) {
        (Method::FramePointer, Chain::Back { .. }) => "back chain",
        _ => method.title(),
    }
}

/// Every method that takes the number of a frame panics if the walk has no such frame.
impl<'a> Report<'a> {
    pub fn new(process: &'a Process, walk: &'a Walk) -> Self {
        Self { process, walk, is_brief: false }
    }

    /// Shortens stack addresses to their last four digits, as the page's list of words does.
    #[must_use]
    pub fn brief(self) -> Self {
        Self { is_brief: true, ..self }
    }

    fn frame(&self, index: usize) -> &'a Frame {
        &self.walk.frames[index]
    }

    fn rules(&self, index: usize) -> Option<&'a Rules> {
        self.frame(index).rules.as_deref()
    }

    fn holds_context(&self, index: usize) -> bool {
        self.rules(index).is_some_and(|rules| rules.holds_context(self.frame(index).abi))
    }

    pub fn module(&self, index: usize) -> Option<&'a Module> {
        self.process.layout.module_at(self.frame(index).lookup_pc())
    }

    pub fn sp(&self, index: usize) -> Option<u64> {
        self.frame(index).sp()
    }

    /// Nothing calls a signal trampoline, so the byte before it is not part of it.
    fn named(&self, index: usize) -> Option<Named<'a>> {
        let frame = self.frame(index);
        let is_signal = self.rules(index).is_some_and(Rules::is_signal);
        let address = if is_signal { frame.pc } else { frame.lookup_pc() };
        let (program, at) = self.process.program_at(address)?;
        let named = program.name_of(at)?;
        Some(Named { offset: named.offset.wrapping_add(frame.pc.wrapping_sub(address)), ..named })
    }

    /// The symbol as stored.
    pub fn function(&self, index: usize) -> Option<String> {
        self.named(index)
            .map(|named| named.name.into_owned())
            .or_else(|| self.listed_function(index))
    }

    /// As in `main+0x12`, demangled. Failing that, an offset in a module, or the address.
    pub fn location(&self, index: usize) -> String {
        let pc = self.frame(index).pc;
        match (self.named(index), self.module(index)) {
            (Some(named), _) => format!("{named:#}"),
            _ if self.holds_context(index) => "signal trampoline".to_owned(),
            _ if let Some(location) = self.listed_location(index) => location,
            (_, Some(module)) if module.bias != 0 => {
                format!("{}+{}", module.name, module.to_file(pc))
            }
            (_, Some(Module { program: Some(program), .. })) => {
                program.image.location(unwind_protocol::Address(pc)).to_string()
            }
            _ => format!("{pc:#x}"),
        }
    }

    /// The name in JSON of what unwinds the frame. A last frame that nothing unwinds has the
    /// method that led to it.
    pub fn method(&self, index: usize) -> &'static str {
        let rules = self.rules(index).or_else(|| self.rules(index.checked_sub(1)?));
        match rules.map(|rules| &rules.basis) {
            _ if self.listed(index).is_some() => "list",
            Some(Basis::Table(entry)) => entry.format.method().key(),
            Some(Basis::FramePointer { .. } | Basis::Code { is_on_chain: true, .. }) => {
                Method::FramePointer.key()
            }
            Some(Basis::Code { .. }) => "code",
            Some(Basis::Trampoline { .. }) => "signal-context",
            Some(Basis::FunctionEntry | Basis::PltStub { .. }) => "function-entry",
            None => "none",
        }
    }

    /// Where the frame's rules come from, in a word or two.
    pub fn basis(&self, index: usize) -> &'static str {
        match self.rules(index).map(|rules| &rules.basis) {
            Some(Basis::Table(entry)) => entry.format.section_name(),
            Some(Basis::FramePointer { .. } | Basis::Code { is_on_chain: true, .. }) => {
                self.title(Method::FramePointer)
            }
            Some(Basis::Code { .. }) => "derived from code",
            Some(Basis::Trampoline { .. }) => "signal context",
            Some(Basis::FunctionEntry) => "function entry",
            Some(Basis::PltStub { .. }) => "PLT stub",
            None => "no rules",
        }
    }

    fn title(&self, method: Method) -> &'static str {
        method_title(method, self.process.target())
    }

    /// What is unusual about a frame, and how far its rules can be trusted.
    pub fn notes(&self, index: usize) -> Vec<Text> {
        let frame = self.frame(index);
        if self.listed(index).is_some() {
            return self.listed_notes(index);
        }
        let Some(rules) = self.rules(index) else { return Vec::new() };
        let mut notes = Vec::from_iter(match &rules.basis {
            _ if self.holds_context(index) => {
                Some("A signal frame: it holds the interrupted code's registers.")
            }
            _ if rules.is_signal() => Some(
                "Its entry is marked as a signal frame, but restores no signal context. Run-time systems mark a switch of stacks in this way.",
            ),
            Basis::Code { is_on_chain: false, .. } => Some(
                "No FDE covers this function, so its rules were derived from its code. Exceptions and most profilers stop here.",
            ),
            Basis::FramePointer { is_fallback: true, .. } | Basis::Code { .. } => Some(
                "No FDE covers this function. It is on the frame pointer chain, so the walk follows that.",
            ),
            Basis::FunctionEntry => Some(
                "There is no code here, so this is taken for a call through a bad pointer, with the stack as the call left it.",
            ),
            Basis::Table(entry) if entry.is_premature => Some(
                "EHABI describes only the finished frame, and none is made yet, so the return address is still in lr.",
            ),
            Basis::Table(entry)
                if frame.is_interrupted && entry.info.precision == Precision::FinishedFrame =>
            {
                Some(
                    "EHABI describes only the finished frame: in a prologue or an epilogue, the caller is wrong.",
                )
            }
            _ => None,
        });
        if frame.is_interrupted
            && frame.raw_pc.value().is_some_and(|raw| raw ^ frame.pc > 1)
            && frame.abi.sign_state.is_some()
        {
            notes.push("The PC held a pointer authentication code, which was removed. A return or branch to here failed its authentication.");
        }
        let caller_sp = self.walk.frames.get(index + 1).and_then(Frame::sp);
        if self
            .walk
            .frames
            .get(index + 1)
            .is_some_and(|it| matches!(it.found_by, FoundBy::Exception { .. }))
        {
            notes.push("An exception's handler: the CPU pushed the registers of the frame that it interrupted.");
        } else if frame.sp().zip(caller_sp).is_some_and(|(own, callers)| callers < own) {
            notes.push(match self.holds_context(index) {
                true => "The handler ran on an alternate stack.",
                false => "The caller's stack pointer is below this frame's: either the stack was switched here, or a rule or a word is wrong.",
            });
        }
        notes.into_iter().map(Text::from).collect()
    }

    fn wording(&self, index: usize) -> Wording {
        let usual = self.frame(index).abi.return_address;
        Wording::new(
            self.process.target(),
            self.rules(index).map_or(usual, |rules| rules.return_address),
        )
    }

    /// A register's name in its colour, as a frame's rules use it.
    pub fn name(&self, index: usize, register: Register) -> Text {
        match register {
            INTERRUPTED_PC => Text::new().styled(Style::ReturnAddress, "pc"),
            _ => self.wording(index).register(register),
        }
    }

    /// An address on the stack.
    fn address(&self, address: u64) -> String {
        let is_nearby = || {
            let sp = self.walk.frames.first().and_then(Frame::sp);
            sp.is_some_and(|sp| sp.abs_diff(address) < 0x100_0000)
        };
        if self.is_brief && address > 0xf_ffff && is_nearby() {
            format!("…{:04x}", address & 0xffff)
        } else {
            format!("{address:#x}")
        }
    }
}

fn hex(value: u64) -> String {
    format!("{value:#x}")
}

fn cfa_word() -> Text {
    Text::new().styled(Style::Cfa, "CFA")
}
