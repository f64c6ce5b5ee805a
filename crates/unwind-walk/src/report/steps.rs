//! One frame's unwinding as steps: look up, compute the CFA, recover each register, return.

use unwind_core::{Cfa, Expression, RegisterRule, Rule};
use unwind_isa::Chain;
use unwind_protocol::stack::{OperationView, WalkStep};
use unwind_protocol::{Style, Text};

use super::trace::Trace;
use super::{Report, cfa_word, hex};
use crate::{Basis, Origin, Recovered, Rules};

/// The most steps listed for one frame. Only a table made to be awkward has more.
const STEP_LIMIT: usize = 2_000;

fn step(title: impl Into<Text>, text: Text) -> WalkStep {
    WalkStep { title: title.into(), text, ..WalkStep::default() }
}

impl Report<'_> {
    pub fn steps(&self, index: usize) -> Vec<WalkStep> {
        let mut steps = vec![step("Look up the rules", self.lookup(index))];
        if let Some(rules) = self.rules(index) {
            self.cfa_steps(index, rules, &mut steps);
            let cfa = self.frame(index).cfa;
            if cfa.is_some() && self.callee(index).is_some_and(|callee| callee.end(cfa).is_none()) {
                self.register_steps(index, rules, &mut steps);
            }
        }
        if index + 1 == self.walk.frames.len() {
            let stop = self.stop();
            steps.push(step(
                "Stop",
                Text::from("The walk ends: ").then(stop.message).plain(". ").then(stop.advice),
            ));
        }
        steps
    }

    fn lookup(&self, index: usize) -> Text {
        let frame = self.frame(index);
        let pc = Text::new().code(hex(frame.pc));
        let text = match (index, frame.is_interrupted) {
            _ if frame.is_late => Text::from("This signal reports the address after the instruction that raised it, ")
                .then(pc)
                .plain(", so PC−1 is looked up. "),
            (1.., true) if !self.holds_context(index - 1) => Text::from("The frame before is marked as a signal frame, so ")
                .then(pc)
                .plain(" itself is looked up. "),
            (0, _) => Text::from("The program stopped at ").then(pc).plain(", so the PC itself is looked up. "),
            (_, true) => Text::from("A signal interrupted this frame at ")
                .then(pc)
                .plain(". It made no call, so the PC itself is looked up. "),
            (_, false) => pc
                .plain(" is a return address. The call before it may be the last instruction of its function, so PC−1 = ")
                .code(hex(frame.lookup_pc()))
                .plain(" is looked up. "),
        };
        let Some(rules) = self.rules(index) else {
            return text.plain("There are no rules for it.");
        };
        match &rules.basis {
            Basis::Table(entry) => {
                let text = match self.module(index).filter(|module| module.bias != 0) {
                    Some(module) => {
                        let address = module.to_file(frame.lookup_pc()).to_string();
                        text.plain("That is ").code(address).plain(" in ").code(&module.name).plain(". ")
                    }
                    None => text,
                };
                let start = self.module(index).and_then(|module| module.image());
                let start = start.map(|image| image.location(rules.row.start).to_string());
                text.plain("In ")
                    .code(entry.format.section_name())
                    .plain(", it falls in the entry for ")
                    .code(self.function_or_location(index))
                    .plain(", in the row from ")
                    .code(start.unwrap_or_default())
                    .plain(".")
            }
            Basis::FramePointer { register, .. } => Text::from("No table is used: ")
                .then(self.name(index, *register))
                .plain(format!(" is taken to point at the next link of the {}.", self.chain())),
            Basis::Trampoline { .. } => Text::from("The code at ")
                .code(hex(frame.pc))
                .plain(" asks the kernel to return from a signal handler, so the stack holds a signal context."),
            Basis::Code { .. } => text.plain("No table covers it, so the function's instructions are followed from its start to here."),
            Basis::PltStub { .. } => text.plain("It is in a PLT stub, which leaves the return address where the call put it."),

            Basis::FunctionEntry => text.plain("There is no code there, so the rules of a function's first instruction apply."),
        }
    }

    pub(super) fn chain(&self) -> &'static str {
        match self.process.target().arch.chain {
            Chain::Records(_) => "frame pointer chain",
            Chain::Back { .. } => "back chain",
        }
    }

    fn cfa_steps(&self, index: usize, rules: &Rules, steps: &mut Vec<WalkStep>) {
        let Some(result) = self.cfa(index) else { return };
        let title = Text::from("Compute the ").then(cfa_word());
        if let Cfa::Expression(expression) = &rules.row.cfa {
            let rule = cfa_word().code(" = ").then(self.wording(index).cfa(&rules.row.cfa));
            self.operation_steps(
                index,
                expression,
                self.trace_cfa(index),
                step(title.clone(), rule),
                steps,
            );
        }
        steps.push(step(title, result));
    }

    fn operation_steps(
        &self,
        index: usize,
        expression: &Expression,
        trace: Trace,
        heading: WalkStep,
        steps: &mut Vec<WalkStep>,
    ) {
        let room = STEP_LIMIT.saturating_sub(steps.len());
        steps.extend(trace.operations.into_iter().take(room).map(|mut operation| {
            let name = self.wording(index).operation(expression, operation.offset);
            let text = Text::new().styled(Style::Mnemonic, name.unwrap_or_default().0);
            operation.stack.reverse();
            let view = OperationView { text, stack: operation.stack };
            WalkStep { slot: operation.read, operation: Some(view), ..heading.clone() }
        }));
    }

    fn register_steps(&self, index: usize, rules: &Rules, steps: &mut Vec<WalkStep>) {
        let column = rules.return_address;
        for rule in rules.row.registers.iter().filter(|rule| rule.register != column) {
            if steps.len() < STEP_LIMIT {
                let title = Text::from("Recover ").then(self.name(index, rule.register));
                self.rule_steps(index, rule, title, steps);
            }
        }
        let has_caller = index + 1 < self.walk.frames.len();
        if has_caller {
            steps.push(step("The other registers", self.unmentioned(index, rules)));
        }
        let title = Text::from("Take the ").styled(Style::ReturnAddress, "return address");
        let unmentioned =
            RegisterRule { register: column, rule: Rule::SameValue, origin: Default::default() };
        self.rule_steps(index, rules.row.get(column).unwrap_or(&unmentioned), title, steps);
        if let Some(last) = steps.last_mut().filter(|_| has_caller) {
            last.text = std::mem::take(&mut last.text).then(self.arrival(index + 1));
        }
    }

    fn rule_steps(
        &self,
        index: usize,
        rule: &RegisterRule,
        title: Text,
        steps: &mut Vec<WalkStep>,
    ) {
        let (Some(mut callee), Some(cfa)) = (self.callee(index), self.frame(index).cfa) else {
            return;
        };
        let said = match rule.rule {
            Rule::SameValue => Text::from("The frame has left it in place"),
            _ => Text::from("The rule is ").then(self.wording(index).rule(&rule.rule)),
        };
        let trace = self.trace_rule(index, rule);
        let slot = trace.slot;
        if let Rule::Expression(expression) | Rule::ValExpression(expression) = &rule.rule {
            let text =
                said.clone().plain(". Its stack starts with the ").then(cfa_word()).plain(".");
            self.operation_steps(index, expression, trace, step(title.clone(), text), steps);
        }
        let value = match rule.register == callee.rules.return_address {
            true => callee.return_address(cfa).ok(),
            false => Some(callee.recover(rule.register, &rule.rule, cfa)),
        };
        let result =
            value.map(|value| Text::from(": ").then(self.recovery(index, rule.register, value)));
        steps.push(WalkStep {
            slot,
            ..step(title, said.then(result.unwrap_or_default()).plain("."))
        });
    }

    fn unmentioned(&self, index: usize, rules: &Rules) -> Text {
        let abi = self.frame(index).abi;
        let mut text = Text::new();
        let sp = self.frame(index + 1).register(abi.stack_pointer);
        if matches!(sp, Recovered::Known { origin: Origin::Cfa { frame }, .. } if frame as usize == index)
        {
            text = Text::from("The caller's ")
                .then(self.name(index, abi.stack_pointer))
                .plain(" is ")
                .then(self.origin(index + 1, abi.stack_pointer))
                .plain(". ");
        }
        let tracks_all =
            abi.callee_saved.iter().all(|&number| rules.tracks(unwind_protocol::Register(number)));
        text.plain(match tracks_all {
            true => "A callee-saved register with no rule keeps its value. ",
            false => "These rules do not describe the other callee-saved registers, so those become unknown. ",
        })
        .plain("A caller-saved register with no rule becomes unknown, as a call may change it.")
    }

    /// How the return address becomes the PC of frame `index`.
    fn arrival(&self, index: usize) -> Text {
        let frame = self.frame(index);
        let text = match frame.raw_pc {
            Recovered::Known { value, .. } if value ^ frame.pc > 1 => {
                let mask = match self.process.capture.pac_mask {
                    Some(mask) => format!(" (mask {mask:#x})"),
                    None => " (the stack gives no mask, so the usual bits)".to_owned(),
                };
                Text::from(format!(" Without its signature{mask}, that is "))
            }
            Recovered::Known { value, .. } if value != frame.pc => {
                " Without its Thumb bit, that is ".into()
            }
            _ => " That is ".into(),
        };
        text.code(self.location(index)).plain(format!(", frame {index}."))
    }
}
