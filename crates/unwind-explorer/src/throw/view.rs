//! The stack panel's view of a throw: the verdict, both phases, and one step.

use unwind_core::{Record, demangle};
use unwind_protocol::stack::{LsdaRecord, ThrowPosition, ThrowStage, ThrowStep, ThrowView};
use unwind_protocol::{Style, Text, brief};
use unwind_throw::{EnteredPad, Inquiry, Throw};
use unwind_walk::Report;

use super::{finding, purpose, title};
use crate::stack::report::RegisterReport;
use crate::stack::unwound::Unwound;

/// Stages and records are listed this far on each side of the one on show.
const REACH: usize = 24;
const MAX_BYTES: usize = 32;

/// One frame in one phase.
struct Stage<'a> {
    first: ThrowPosition,
    inquiry: &'a Inquiry,
    /// In the second phase.
    pad: Option<&'a EnteredPad>,
}

impl Stage<'_> {
    fn step_count(&self) -> usize {
        if self.pad.is_some() { 1 } else { self.inquiry.steps.len() }
    }
}

fn stages(throw: &Throw) -> Vec<Stage<'_>> {
    let first_frame = throw.searched.first().map_or(0, |searched| searched.frame);
    let search = throw.searched.iter().map(|searched| (searched, None));
    let cleanup =
        throw.pads.iter().map(|pad| (&throw.searched[pad.frame - first_frame], Some(pad)));

    let (mut stages, mut step) = (Vec::new(), 0);
    for (searched, pad) in search.chain(cleanup) {
        let first = ThrowPosition { step, frame: searched.frame };
        let stage = Stage { first, inquiry: &searched.inquiry, pad };
        step += stage.step_count();
        stages.push(stage);
    }
    stages
}

impl Unwound {
    /// Past the end, the last step is shown.
    pub fn show_throw(&self, step: usize) -> Option<ThrowView> {
        let throw = self.with_thrower(|thrower| self.chosen_throw(&thrower))?;
        let stages = stages(&throw);
        let step_count = stages.last().map_or(0, |last| last.first.step + last.step_count());
        let number = step.min(step_count.saturating_sub(1));

        let stage_of = |step| stages.partition_point(|it| it.first.step <= step).saturating_sub(1);
        let position = |step| ThrowPosition { step, frame: stages[stage_of(step)].first.frame };
        let current = stage_of(number);
        let step = stages.get(current).map(|stage| ThrowStep {
            previous: number.checked_sub(1).map(position),
            next: (number + 1 < step_count).then(|| position(number + 1)),
            ..self.step(&throw, stage, number)
        });

        let listed = current.saturating_sub(REACH)..stages.len().min(current + REACH);
        let stage = |index: usize| {
            let is_first = index == listed.start || index == throw.searched.len();
            ThrowStage {
                is_current: index == current,
                ..self.stage(&throw, &stages[index], is_first)
            }
        };

        let Throw { thrown, source, verdict, notes, .. } = &throw;
        let source = source.clone().zip(thrown.as_ref()).map(|(source, name)| {
            Text::from("The type is ").code(name).plain(": ").then(source).plain(".")
        });
        let notes = [verdict.advice.clone()].into_iter().chain(source).chain(notes.iter().cloned());
        let pads = stages[throw.searched.len()..].iter().take(REACH);
        let route = pads.map(|pad| self.stage(&throw, pad, false).function);
        let route = Vec::from_iter(route.chain([verdict.outcome.key().to_owned()]));
        Some(ThrowView {
            route: route.join(" → "),
            type_name: thrown.clone().unwrap_or_default(),
            outcome: verdict.outcome.key().to_owned(),
            title: title(verdict.outcome).to_owned(),
            message: verdict.message.clone().plain("."),
            notes: notes.filter(|note| !note.is_empty()).collect(),
            stages: listed.clone().map(stage).collect(),
            step_count,
            step,
        })
    }

    fn stage(&self, throw: &Throw, stage: &Stage, is_first: bool) -> ThrowStage {
        let (report, frame) = (Report::new(&self.process, &throw.walk), stage.first.frame);
        let (phase, summary) = match stage.pad {
            None => ("Phase 1: search", finding(stage.inquiry.action)),
            Some(pad) => ("Phase 2: clean up", purpose(throw, pad)),
        };
        let name = report.function(frame).map(|name| brief(&demangle(&name)).to_string());
        ThrowStage {
            phase: is_first.then(|| phase.to_owned()),
            at: stage.first,
            function: name.unwrap_or_else(|| report.location(frame)),
            summary: summary.to_owned(),
            is_current: false,
        }
    }

    fn step(&self, throw: &Throw, stage: &Stage, number: usize) -> ThrowStep {
        let steps = &stage.inquiry.steps;
        let (title, text, done, lit) = match stage.pad {
            None => {
                let index = number - stage.first.step;
                (
                    steps[index].title,
                    steps[index].text.clone(),
                    &steps[..index],
                    &steps[index].records[..],
                )
            }
            Some(pad) => {
                let text = Text::from("The unwinder restores this frame's registers and jumps to ")
                    .code(self.pad_location(pad))
                    .plain(format!(", which {}.", purpose(throw, pad)));
                ("Landing pad", text, &steps[..], &[][..])
            }
        };

        let mut all = Vec::from_iter(stage.inquiry.lsda.iter().flat_map(|lsda| &lsda.records));
        let offset = |record: &Record| record.fields.first().map_or(0, |field| field.place.offset);
        all.sort_by_key(|record| offset(record));
        let is_lit = |record: &Record| lit.contains(&offset(record));
        let centre = all.iter().rposition(|record| is_lit(record)).unwrap_or(0);
        let is_shown = |(index, record): &(usize, &Record)| {
            index.abs_diff(centre) <= REACH || lit.len() <= REACH && is_lit(record)
        };
        let record = |(_, record): (usize, &Record)| LsdaRecord {
            is_lit: is_lit(record),
            was_read: done.iter().any(|step| step.records.contains(&offset(record))),
            ..lsda_record(record)
        };

        let registers = stage.pad.map(|pad| self.pad_registers(throw, pad)).unwrap_or_default();
        ThrowStep {
            number,
            previous: None,
            next: None,
            title: title.to_owned(),
            text,
            registers: registers.into_iter().map(register_line).collect(),
            records: all.into_iter().enumerate().filter(is_shown).map(record).collect(),
        }
    }
}

fn lsda_record(record: &Record) -> LsdaRecord {
    let fields = record.fields.iter().take(MAX_BYTES);
    let bytes = fields.clone().flat_map(|field| &field.bytes).take(MAX_BYTES);
    let meanings = fields.map(|field| format!("{}: {}", field.name, field.value));
    LsdaRecord {
        title: record.title.to_owned(),
        bytes: Vec::from_iter(bytes.map(|byte| format!("{byte:02x}"))).join(" "),
        meaning: Vec::from_iter(meanings).join("; "),
        is_lit: false,
        was_read: false,
    }
}

fn register_line(RegisterReport { register, name, value, origin }: RegisterReport) -> Text {
    let value = value.map_or_else(|| "unknown".to_owned(), |value| value.to_string());
    let line = Text::new().styled(Style::Register(register), name).code(format!(" = {value}"));
    line.styled(Style::Dim, format!("  {origin}"))
}
