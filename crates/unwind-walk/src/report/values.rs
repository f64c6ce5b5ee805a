//! Words for where a value came from, or why it is unknown.

use unwind_core::Cfa;
use unwind_protocol::{Register, Style, Text};

use super::{Report, cfa_word, hex};
use crate::basis::INTERRUPTED_PC;
use crate::{Basis, Fault, Origin, Reason, Recovered, Stop};

impl Report<'_> {
    /// The registers to list for a frame: the general ones, and any that a rule recovered.
    pub fn registers(&self, index: usize) -> Vec<Register> {
        let abi = self.frame(index).abi;
        let mut registers: Vec<_> = abi.general.iter().copied().map(Register).collect();
        let has_rule = |register| {
            let rules = [Some(index), index.checked_sub(1)].into_iter().flatten();
            rules
                .filter_map(|index| self.rules(index))
                .any(|rules| rules.row.get(register).is_some())
        };
        let others = self.frame(index).registers.iter().map(|&(register, _)| register);
        let is_whole = |register| abi.fields.is_some_and(|fields| fields.whole == register);
        registers.extend(others.filter(|&register| has_rule(register) || is_whole(register)));
        registers.extend(self.needed_registers(index));
        registers.retain(|&register| {
            Some(register) != abi.program_counter && register != INTERRUPTED_PC
        });
        registers.sort_unstable();
        registers.dedup();
        registers
    }

    /// Where a frame's register came from, or why it is unknown.
    pub fn origin(&self, index: usize, register: Register) -> Text {
        self.explain(index, Some(register), self.frame(index).register(register))
    }

    /// Where a frame's PC came from.
    pub fn pc_origin(&self, index: usize) -> Text {
        self.explain(index, None, self.frame(index).raw_pc)
    }

    fn explain(&self, index: usize, register: Option<Register>, value: Recovered) -> Text {
        let origin = match value {
            Recovered::Known { origin, .. } => origin,
            Recovered::Unknown(_) if self.listed(index).is_some() => {
                return "a backtrace holds no registers".into();
            }
            Recovered::Unknown(reason) => return self.reason(reason),
        };
        let by = |frame| format!(" by frame {frame}");
        match origin {
            Origin::Given => self.given(index, register),
            Origin::Loaded { frame, slot } => Text::from("saved at ")
                .code(self.address(slot))
                .plain(by(frame))
                .plain(self.edited(slot)),
            Origin::Copied { frame, source } => {
                Text::from("held in ").then(self.name(frame as usize, source)).plain(by(frame))
            }
            Origin::Pushed { slot } => Text::from("pushed by the CPU at ")
                .code(self.address(slot))
                .plain(self.edited(slot)),
            Origin::PastException { frame } => {
                format!("just above what the CPU pushed to run frame {frame}").into()
            }
            Origin::Computed { frame } => format!("computed by the rule of frame {frame}").into(),
            Origin::Cfa { frame } => {
                let text = Text::from("the ").then(cfa_word()).plain(format!(" of frame {frame}"));
                match self.frame(index).abi.caller_sp_offset {
                    0 => text,
                    offset => text.plain(format!(", less {}", -offset)),
                }
            }
        }
    }

    fn given(&self, index: usize, register: Option<Register>) -> Text {
        let edits = &self.process.capture.edits;
        let is_edited = match register {
            Some(register) => edits.registers.contains_key(&register),
            None => index == 0 && edits.pc.is_some(),
        };
        match (index, register, is_edited) {
            _ if self.listed(index).is_some() => "as the backtrace lists it".into(),
            (0, _, true) => "set by you".into(),
            (0, _, false) => "as the program stopped".into(),
            (_, None, _) => {
                let column = self.wording(index - 1).return_address;
                Text::from("still in ").then(self.name(index - 1, column))
            }
            (_, Some(_), true) => "unchanged since frame 0, where you set it".into(),
            (_, Some(_), false) => "unchanged since frame 0".into(),
        }
    }

    fn edited(&self, slot: u64) -> &'static str {
        let size = self.process.target().address_size.into();
        if self.process.capture.memory.is_edited(slot, size) { ", which you edited" } else { "" }
    }

    pub(super) fn reason(&self, reason: Reason) -> Text {
        match reason {
            Reason::NotGiven => "not among the registers given".into(),
            Reason::CallerSaved => "caller-saved, and no rule restores it".into(),
            Reason::OverwrittenByCall => "overwritten by the frame's own call".into(),
            Reason::Undefined { frame } => {
                format!("marked undefined by the rule of frame {frame}").into()
            }
            Reason::NotTracked { frame } => {
                let method = match self.rules(frame as usize).map(|rules| &rules.basis) {
                    Some(Basis::Table(entry)) => self.title(entry.format.method()).to_owned(),
                    Some(Basis::Code { is_on_chain: false, .. }) => {
                        return format!(
                            "the code of frame {frame} may overwrite it, and keeps no copy"
                        )
                        .into();
                    }
                    _ => format!("the {}", self.basis(frame as usize)),
                };
                format!("{method} does not say what frame {frame} did with it").into()
            }
            Reason::Failed { frame, fault } => Text::from(format!("the rule of frame {frame} "))
                .then(self.fault(frame as usize, fault)),
        }
    }

    /// The frame and register that an unknown register goes back to, through the rules that need it.
    pub(super) fn first_unknown(
        &self,
        mut index: usize,
        mut register: Register,
    ) -> (usize, Register) {
        while let Recovered::Unknown(Reason::Failed { frame, fault: Fault::Register(source) }) =
            self.frame(index).register(register)
        {
            (index, register) = (frame as usize, source);
        }
        (index, register)
    }

    /// What is wrong with a rule of a frame, to follow its subject.
    pub(super) fn fault(&self, index: usize, fault: Fault) -> Text {
        match fault {
            Fault::Register(register) => {
                let text = Text::from("needs ")
                    .then(self.name(index, register))
                    .plain(", which is unknown");
                let (holder, source) = self.first_unknown(index, register);
                let Recovered::Unknown(reason) = self.frame(holder).register(source) else {
                    return text;
                };
                let route = match holder == index {
                    true => Text::new(),
                    false => Text::from("it comes from ")
                        .then(self.name(holder, source))
                        .plain(format!(" of frame {holder}: ")),
                };
                text.plain(" (").then(route).then(self.reason(reason)).plain(")")
            }
            Fault::Memory(address) => {
                Text::from("reads ").code(hex(address)).plain(", which is not in the stack image")
            }
            Fault::Expression(error) => format!("fails: {error}").into(),
        }
    }

    /// As in `CFA = rsp + 48 = 0x7fa8 + 48 = 0x7fd8`.
    pub fn cfa(&self, index: usize) -> Option<Text> {
        let (frame, rules) = (self.frame(index), self.rules(index)?);
        let mut text = cfa_word().code(" = ");
        match rules.row.cfa {
            Cfa::Undefined => return None,
            Cfa::Register { register, offset } if offset != 0 => {
                let sum =
                    format!(" {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
                text = text.then(self.name(index, register)).code(&sum);
                if let Some(base) = frame.register(register).value() {
                    text = text.code(format!(" = {}{sum}", self.address(base)));
                }
            }
            Cfa::Register { register, .. } => text = text.then(self.name(index, register)),
            Cfa::Expression(_) => text = text.then(self.wording(index).cfa(&rules.row.cfa)),
        }
        Some(match (frame.cfa, &self.walk.stop) {
            (Some(cfa), _) => text.code(format!(" = {}", self.address(cfa))),
            (None, Stop::Cfa(_)) => text.plain(", which is unknown"),
            (None, _) => text,
        })
    }

    /// A line for each register that the rules of the frame before recover for this one.
    pub fn recoveries(&self, index: usize) -> Vec<Text> {
        let Some((callee, rules)) = index.checked_sub(1).and_then(|i| Some((i, self.rules(i)?)))
        else {
            return Vec::new();
        };
        let (frame, column) = (self.frame(index), rules.return_address);
        let others = rules.row.registers.iter().map(|rule| rule.register).filter(|&r| r != column);
        let others =
            others.map(|register| self.recovery(callee, register, frame.register(register)));
        [self.recovery(callee, column, frame.raw_pc)].into_iter().chain(others).collect()
    }

    /// As in `rbx = 0x2a read from 0x7fc0`, for the caller of frame `index`.
    pub(super) fn recovery(&self, index: usize, register: Register, value: Recovered) -> Text {
        let name = self.name(index, register);
        let is_own = |frame: u32| frame as usize == index;
        let (value, origin) = match value {
            Recovered::Known { value, origin } => (value, origin),
            Recovered::Unknown(reason) => {
                return name.plain(" unknown: ").then(self.reason(reason));
            }
        };
        let text = name.code(format!(" = {}", self.address(value)));
        match origin {
            Origin::Loaded { frame, slot } if is_own(frame) => {
                text.plain(" read from ").code(self.address(slot)).plain(self.edited(slot))
            }
            Origin::Copied { frame, source } if is_own(frame) => {
                text.plain(" copied from ").then(self.name(index, source))
            }
            Origin::Computed { frame } if is_own(frame) => {
                let rule = self.rules(index).and_then(|rules| rules.row.rule(register));
                text.plain(" computed as ")
                    .then(rule.map(|rule| self.wording(index).rule(rule)).unwrap_or_default())
            }
            _ => text.styled(Style::Plain, " still in the register"),
        }
    }
}
