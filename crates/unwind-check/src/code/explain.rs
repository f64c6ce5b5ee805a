//! Puts what an analysis found into words.

use std::mem::take;

use unwind_core::{Cfa, EntryId, Program, Rule, Table, Wording};
use unwind_isa::Directive;
use unwind_isa::code::{Decoder, Syntax};
use unwind_isa::effects::Reg;
use unwind_protocol::check::{Derivation, Edit, Finding, Kind};
use unwind_protocol::explore::{CfaStep, Overlay};
use unwind_protocol::{Address, Style, Text, Token};

use super::Analysis;
use super::causes::Cause;
use super::directives::{Adjustments, Insertion, true_cfa};
use super::listing::{MAX_CODE, NoCode};
use super::paths::Doubt;
use crate::finding::finding;
use crate::machine::{FrameState, Machine, Rules, SIGNING, Subjects, members};

/// Past this many wrong registers, a message only names them.
const REGISTERS_SPELLED_OUT: usize = 3;
const SEVERAL_DEPTHS: &str = "; it calls from frames of different sizes, which one entry cannot describe, so keep the stack pointer still between its calls, or count from a frame pointer";

#[derive(Clone, Copy)]
pub(crate) struct Explainer<'a> {
    pub program: &'a Program,
    pub machine: &'a Machine,
    pub analysis: &'a Analysis,
}

impl NoCode {
    pub(crate) fn explain(&self) -> Text {
        match self {
            Self::Absent(absent) => format!("its code cannot be read: {absent}").into(),
            Self::Empty => "it has no code".into(),
            Self::TooLong => {
                format!("it is longer than {} MiB, the most that is followed", MAX_CODE >> 20)
                    .into()
            }
        }
    }
}

impl Explainer<'_> {
    /// Each error's fix runs up to the next error.
    pub fn errors(self, table: &Table, id: EntryId, known: &Adjustments) -> Vec<Finding> {
        let (machine, analysis) = (self.machine, self.analysis);
        let causes = analysis.causes(machine);
        let is_usual = self.program.tables().next().is_some_and(|it| it.format == table.format);
        let name = if is_usual { "the table" } else { table.format.section_name() };
        let entry = Some(table.entry_id(id));
        if let Some(write) = table.traits.write_entry {
            // One row serves every call, so there is one mistake however many it fails.
            let row = analysis.row_for_calls(machine);
            let mut first = causes.first().and_then(|cause| self.error(cause, name));
            if let Some(error) = first
                .as_mut()
                .filter(|_| row.is_none() && analysis.calls_from_several_depths(machine))
            {
                error.message = take(&mut error.message).plain(SEVERAL_DEPTHS);
            }
            let rewrite = row.and_then(|row| write(&row)).unwrap_or_default();
            return Vec::from_iter(first.map(|error| Finding { entry, rewrite, ..error }));
        }
        let mut insertions = match table.traits.is_from_code {
            true => Vec::new(),
            false => analysis.mend(machine, &causes, &table.directives(id), known),
        };
        let error = |cause: &Cause| {
            let fix =
                insertions.split_off(insertions.partition_point(|&(at, _)| at < cause.onset.at));
            Some(Finding { entry, fix: self.edits(fix), ..self.error(cause, name)? })
        };
        let mut errors: Vec<_> = causes.iter().rev().filter_map(error).collect();
        errors.reverse();
        errors
            .iter_mut()
            .take(1)
            .for_each(|first| first.fix.extend(self.edits(take(&mut insertions))));
        errors
    }

    fn error(self, cause: &Cause, table: &str) -> Option<Finding> {
        let (machine, region, onset) = (self.machine, &self.analysis.region, cause.onset);
        let rules = region.rules(onset.at)?;
        let wording = Wording::new(machine.target, rules.info.return_address);
        let (kind, truth, stated) = if onset.is_adrift {
            let truth = (self.subject(machine.sp).plain(" is no fixed distance from "))
                .then(wording.register(machine.abi.stack_pointer));
            let advice = "; copy the stack pointer to a frame pointer first, and count from that";
            (Kind::CfaMismatch, truth, wording.cfa(&rules.row.cfa).plain(advice))
        } else if cause.subjects & machine.sp.bit() != 0 {
            let (truth, stated) = self.cfa(&onset.state, rules, wording)?;
            (Kind::CfaMismatch, truth, stated)
        } else if cause.subjects == SIGNING {
            let (truth, stated) =
                if rules.row.signed { ("not signed", "it is") } else { ("signed", "it is not") };
            (
                Kind::SigningMismatch,
                self.subject(machine.return_address).plain(" is ").plain(truth),
                stated.into(),
            )
        } else {
            let is_return_address = cause.subjects & machine.return_address.bit() != 0;
            let kind = if is_return_address {
                Kind::ReturnAddressMismatch
            } else {
                Kind::RegisterMismatch
            };
            let (truth, stated) = self.registers(cause, rules, wording);
            (kind, truth, stated)
        };
        let when = match onset.after {
            None if onset.at == 0 => "at the first instruction".into(),
            None => Text::from("on a call to ").then(self.link(onset.pc)),
            Some(after) if after == onset.at => {
                Text::from("during and after ").then(self.instruction(after))
            }
            Some(after) if region.instruction(after).end() == onset.pc => self.after(after),
            Some(after) => {
                self.after(after).plain(" at ").then(self.link(region.instruction(after).address))
            }
        };
        Some(Finding {
            impact: Some(cause.impact),
            pattern: self.pattern(cause),
            resembles: self.analysis.habit(machine, cause),
            pc: Some(onset.pc),
            blamed: onset.after.map(|after| region.instruction(after).address),
            ..finding(
                kind,
                when.plain(" ").then(truth).plain(format!(", but {table} says ")).then(stated),
            )
        })
    }

    /// Which instruction the table fails to keep up with, and whether it tries.
    fn pattern(self, cause: &Cause) -> String {
        let (region, onset) = (&self.analysis.region, cause.onset);
        match onset.after {
            None => "on-entry".to_owned(),
            Some(blamed) if blamed == onset.at => "during-call".to_owned(),
            Some(blamed) if region.instruction(blamed).end() != onset.pc => "after-jump".to_owned(),
            Some(blamed) => {
                let how =
                    if region.share_row(blamed, onset.at) { "undescribed" } else { "misdescribed" };
                let text = self.instruction(blamed).to_string();
                format!("{how}-{}", text.split([' ', '.']).next().unwrap_or_default())
            }
        }
    }

    /// What is true of the CFA, and what the table says of it.
    fn cfa(self, state: &FrameState, rules: Rules, wording: Wording) -> Option<(Text, Text)> {
        let (sp, truth) =
            (self.machine.abi.stack_pointer, true_cfa(self.machine, state, &rules.row.cfa)?);
        let (subject, stated) = match rules.row.rule(sp).filter(|_| truth == rules.row.cfa) {
            Some(rule) => {
                (Text::from("the caller's ").then(wording.register(sp)), wording.rule(rule))
            }
            None => (self.subject(self.machine.sp), wording.cfa(&rules.row.cfa)),
        };
        Some((subject.plain(" is ").then(wording.cfa(&truth)), stated))
    }

    /// What is true of the wrong registers, and what the table says of them.
    fn registers(self, cause: &Cause, rules: Rules, wording: Wording) -> (Text, Text) {
        let (machine, subjects) = (self.machine, cause.subjects & !SIGNING);
        let place = |subject: Reg, rule: &Rule| match rule {
            Rule::Undefined => "overwritten".into(),
            Rule::SameValue if machine.fields.contains(&subject) => {
                Text::from("still in ").then(wording.register(machine.dwarf(subject)))
            }
            Rule::SameValue => {
                Text::from("still in ").then(wording.register(rules.column(machine, subject)))
            }
            Rule::Register(_) => Text::from("in ").then(wording.rule(rule)),
            Rule::Offset(_) | Rule::Expression(_) => Text::from("at ").then(wording.rule(rule)),
            Rule::ValOffset(_) | Rule::ValExpression(_) => wording.rule(rule),
        };
        let spelled = || members(subjects).take(REGISTERS_SPELLED_OUT);
        let truth = |subject| {
            let rule = cause.onset.state.true_rule(machine, subject);
            self.subject(subject).plain(" is ").then(place(subject, &rule))
        };
        let mut stated =
            listed(spelled().map(|subject| place(subject, rules.rule(machine, subject))));
        if subjects.count_ones() as usize > REGISTERS_SPELLED_OUT {
            let rest = members(subjects).skip(REGISTERS_SPELLED_OUT);
            let rest = listed(rest.map(|subject| wording.register(machine.dwarf(subject))));
            stated = stated.plain("; it is also wrong about ").then(rest);
        }
        (listed(spelled().map(truth)), stated)
    }

    /// Where the analysis first fell short, and why.
    pub fn doubt(self) -> Option<(Address, Text)> {
        let (at, doubt) = self.analysis.first_doubt(self.machine)?;
        let names =
            |subjects: Subjects| listed(members(subjects).map(|subject| self.subject(subject)));
        let reason = match doubt {
            Doubt::Unsure(subjects) => Text::from("the rule for ")
                .then(names(subjects))
                .plain(" needs a value that is known only at run time"),
            Doubt::Lost(subjects) => Text::from("no register or stack slot is known to hold ")
                .then(names(subjects))
                .plain(", so no rule can be judged"),
            Doubt::Unproven(subjects) if subjects == self.machine.sp.bit() => {
                "the stack pointer cannot be followed back to where it started".into()
            }
            Doubt::Unproven(subjects) => Text::from("the code is not seen to restore ")
                .then(names(subjects))
                .plain(" before it returns"),
            Doubt::Unbalanced(distance) => {
                let side = if distance < 0 { "below" } else { "above" };
                format!("the code seems to return with the stack pointer {} bytes {side} where it started", distance.unsigned_abs()).into()
            }
            Doubt::SwitchesStacks => {
                "it loads the stack pointer with a value that is known only at run time".into()
            }
            Doubt::OwnConvention => "it does not preserve the registers that the usual calling convention asks for, so it has one of its own".into(),
            Doubt::UnknownInstruction => {
                Text::from("the effects of ").then(self.instruction(at)).plain(" are not known")
            }
            Doubt::JumpsIntoInstruction => "it jumps into the middle of an instruction".into(),
            Doubt::UnknownWayIn => "no path is known to lead to some of its code".into(),
            Doubt::OddEntryPoint => "another function starts inside it, and could not be followed from a call to a return".into(),
            Doubt::TooManyPaths => "it has too many paths to follow".into(),
            Doubt::StartsInFrame => "it starts inside a frame that no code is seen to build; its later rows agree with its first".into(),
            Doubt::NoRow => "the table has no row for some of its code".into(),
            Doubt::WrongBefore => "the table is already wrong in the code that jumps here".into(),
        };
        Some((self.analysis.region.instruction(at).address, reason))
    }

    pub fn derivation(self) -> Derivation {
        let paths = &self.analysis.paths;
        let caveat = self.doubt().map(|(_, reason)| reason).or_else(|| match paths.imbalance {
            _ if paths.switches_stacks => Some("it switches stacks".into()),
            Some(_) => {
                Some("it does not return with the stack pointer that it started with".into())
            }
            None => paths.states.is_empty().then(|| "it is too long".into()),
        });
        Derivation { edits: self.edits(self.analysis.derive(self.machine)), caveat }
    }

    /// The true CFA at each instruction that a path is known to reach.
    pub fn overlay(self) -> Overlay {
        let (machine, analysis) = (self.machine, self.analysis);
        let mut steps: Vec<CfaStep> = Vec::new();
        for (index, (range, state)) in analysis.own.clone().zip(analysis.states()) {
            let stated =
                analysis.region.rules(index).map_or(&Cfa::Undefined, |rules| &rules.row.cfa);
            let Some(cfa) = state.and_then(|state| true_cfa(machine, state, stated)) else {
                continue;
            };
            let offset = if let Cfa::Register { register, offset } = cfa {
                Some((register, offset))
            } else {
                None
            };
            match steps.last_mut() {
                Some(last) if last.offset == offset => last.end = range.end,
                _ => {
                    let label = self.wording().cfa(&cfa).to_string();
                    steps.push(CfaStep { start: range.start, end: range.end, offset, label });
                }
            }
        }
        Overlay { title: "true CFA".to_owned(), steps }
    }

    pub fn edit(self, at: Address, place: Text, directives: &[Directive]) -> Edit {
        let text = |directive: &Directive| directive.text(self.machine.target).to_string();
        Edit { at, place, directives: directives.iter().map(text).collect() }
    }

    fn edits(self, insertions: Vec<Insertion>) -> Vec<Edit> {
        let region = &self.analysis.region;
        let edit = |(index, directives): Insertion| {
            // No directive can be written inside one line of source.
            let index = index - usize::from(region.instruction(index).ends_far_call);
            let at = region.instruction(index).address;
            let place = match region.runs_into(index) {
                true if region.share_row(index - 1, index)
                    || directives.iter().all(|it| matches!(it, Directive::AdjustCfaOffset(_))) =>
                {
                    self.after(index - 1)
                }
                true => self.after(index - 1).plain(" and its directives"),
                false => Text::from("before ").then(self.instruction(index)),
            };
            self.edit(at, place, &directives)
        };
        insertions.into_iter().map(edit).collect()
    }

    fn wording(self) -> Wording {
        Wording::new(self.machine.target, self.machine.abi.return_address)
    }

    fn subject(self, subject: Reg) -> Text {
        if subject == self.machine.sp {
            Text::from("the ").styled(Style::Cfa, "CFA")
        } else if subject.bit() == SIGNING {
            "the return address's signature".into()
        } else if subject == self.machine.return_address {
            Text::from("the ").styled(Style::ReturnAddress, "return address")
        } else {
            Text::from("the caller's ").then(self.wording().register(self.machine.dwarf(subject)))
        }
    }

    fn after(self, index: usize) -> Text {
        Text::from("after ").then(self.instruction(index))
    }

    fn link(self, address: Address) -> Text {
        Text::new().styled(Style::Link(address), self.program.describe(address))
    }

    fn instruction(self, index: usize) -> Text {
        let (image, instruction) = (&self.program.image, self.analysis.region.instruction(index));
        let bytes = image.read(instruction.address, instruction.length.into()).unwrap_or_default();
        let decoder = Decoder::new(image.target).filter(|_| !bytes.is_empty());
        let spell =
            |it: Decoder| it.spell(instruction.address, &bytes, instruction.state, Syntax::Intel);
        let mut text = decoder.map(|decoder| spell(decoder).text).unwrap_or_default();
        for token in &mut text.0 {
            if let Style::Link(address) = token.style {
                *token = self.target_name(index, address);
            }
        }
        text
    }

    /// What an instruction refers to, which in a relocatable file is not what its bytes say.
    fn target_name(self, index: usize, encoded: Address) -> Token {
        let instruction = self.analysis.region.instruction(index);
        let relocation = self
            .program
            .image
            .relocations_in(instruction.address..instruction.end())
            .into_iter()
            .next();
        match (relocation, instruction.jump_target()) {
            (Some(relocation), _) if !relocation.symbol.is_empty() => {
                Token { style: Style::Code, text: relocation.symbol }
            }
            (_, target) => {
                let target = target.unwrap_or(encoded);
                Token { style: Style::Link(target), text: self.program.describe(target) }
            }
        }
    }
}

/// Joins with commas, and the last two with "and".
fn listed(items: impl Iterator<Item = Text>) -> Text {
    let mut items = items.peekable();
    let mut list = items.next().unwrap_or_default();
    while let Some(item) = items.next() {
        list = list.plain(if items.peek().is_some() { ", " } else { " and " }).then(item);
    }
    list
}
