//! A function's rows as the steps and lanes of its timeline.

use unwind_core::{Cfa, Lsda, Row, RowKind, Rule};
use unwind_protocol::explore::{CfaStep, Lane, Overlay, Span, Timeline};
use unwind_protocol::{Address, Register, Style};

use super::lines::register_style;
use super::sheet::{Sheet, Track};

/// A line of the timeline has at most about this many pieces, as no screen could show more.
const RESOLUTION: u64 = 512;
const MAX_LANES: usize = 12;

/// A stretch of code, and the row that stands for it.
type Run<'a> = (Address, Address, &'a Row);

pub(super) fn timeline(sheet: &Sheet) -> Timeline {
    let Some((own, others)) = sheet.tracks.split_first() else { return Timeline::default() };
    let size = sheet.subject.end - sheet.subject.start;
    let overlay = |track: &Track| Overlay {
        title: track.format.section_name().to_owned(),
        steps: cfa_steps(track, size),
    };
    let registers = own.registers.iter().map(|&register| register_lane(own, register, size));
    let registers = bundled(registers.filter(|lane| !lane.spans.is_empty()).collect()).into_iter();
    let lanes =
        registers.chain([signed_lane(own, size)]).chain(sheet.lsda.iter().map(handler_lane));
    Timeline {
        cfa: cfa_steps(own, size),
        others: others.iter().map(overlay).collect(),
        lanes: lanes.filter(|lane| !lane.spans.is_empty()).collect(),
    }
}

/// The runs of rows that agree on `key`. If there are too many, short ones absorb their successors.
fn runs<'a, K: PartialEq>(rows: &'a [Row], size: u64, key: impl Fn(&'a Row) -> K) -> Vec<Run<'a>> {
    let shortest = if rows.len() as u64 > RESOLUTION { size / RESOLUTION } else { 0 };
    let mut runs: Vec<Run> = Vec::new();
    for row in rows {
        match runs.last_mut() {
            Some((start, end, first))
                if *end == row.start
                    && (key(first) == key(row) || row.end - *start <= shortest) =>
            {
                *end = row.end;
            }
            _ => runs.push((row.start, row.end, row)),
        }
    }
    runs
}

fn cfa_steps(track: &Track, size: u64) -> Vec<CfaStep> {
    let step = |(start, end, row): Run| CfaStep {
        start,
        end,
        offset: match row.cfa {
            Cfa::Register { register, offset } => Some((register, offset)),
            _ => None,
        },
        label: match row.kind {
            RowKind::CannotUnwind => "cannot unwind".to_owned(),
            _ => track.wording.cfa(&row.cfa).to_string(),
        },
    };
    let runs = runs(&track.rows, size, |row| &row.cfa);
    runs.into_iter().flat_map(|run| with_extremes(&track.rows, run)).map(step).collect()
}

/// Cuts out of a run its highest and lowest row, so that merging never narrows the range on show.
fn with_extremes<'a>(rows: &'a [Row], (start, end, first): Run<'a>) -> Vec<Run<'a>> {
    let later = &rows[rows.partition_point(|row| row.start < start)..];
    let offsets = later.iter().take_while(|row| row.start < end).filter_map(|row| match row.cfa {
        Cfa::Register { offset, .. } => Some((offset, row)),
        _ => None,
    });
    let extremes = [offsets.clone().min_by_key(|it| it.0), offsets.max_by_key(|it| it.0)];
    let mut extremes: Vec<_> = extremes.into_iter().flatten().map(|(_, row)| row).collect();
    extremes.sort_by_key(|row| row.start);
    let (mut pieces, mut done) = (Vec::new(), start);
    for row in extremes.into_iter().filter(|row| row.cfa != first.cfa) {
        if row.start >= done && row.end <= end {
            pieces.extend((done < row.start).then_some((done, row.start, first)));
            pieces.push((row.start, row.end, row));
            done = row.end;
        }
    }
    pieces.extend((done < end || pieces.is_empty()).then_some((done, end, first)));
    pieces
}

fn register_lane(track: &Track, register: Register, size: u64) -> Lane {
    let span = |(start, end, row): Run| {
        let rule = row.rule(register).filter(|rule| **rule != Rule::SameValue)?;
        Some(Span { start, end, label: track.wording.rule(rule).to_string(), leads_to: None })
    };
    let runs = runs(&track.rows, size, |row| row.rule(register));
    Lane {
        title: track.wording.name(register).to_string(),
        style: register_style(track, register),
        spans: runs.into_iter().filter_map(span).collect(),
    }
}

/// Where there are too many lanes to label, neighbours that are saved at the same times share one.
fn bundled(lanes: Vec<Lane>) -> Vec<Lane> {
    if lanes.len() <= MAX_LANES {
        return lanes;
    }
    let extents = |lane: &Lane| -> Vec<_> { lane.spans.iter().map(|s| (s.start, s.end)).collect() };
    let bundle = |group: &[Lane]| {
        let mut lane = group[0].clone();
        if let [first, .., last] = group {
            lane.title = format!("{}…", first.title);
            for (index, span) in lane.spans.iter_mut().enumerate() {
                let name = |lane: &Lane| format!("{} {}", lane.title, lane.spans[index].label);
                span.label = match group.len() {
                    2 => format!("{}, {}", name(first), name(last)),
                    count => format!("{count} registers: {} … {}", name(first), name(last)),
                };
            }
        }
        lane
    };
    let goes_with =
        |a: &Lane, b: &Lane| a.style != Style::ReturnAddress && extents(a) == extents(b);
    lanes.chunk_by(goes_with).map(bundle).collect()
}

fn signed_lane(track: &Track, size: u64) -> Lane {
    let label = "the return address is signed";
    let span = |(start, end, row): Run| {
        row.signed.then(|| Span { start, end, label: label.to_owned(), leads_to: None })
    };
    let spans = runs(&track.rows, size, |row| row.signed).into_iter().filter_map(span).collect();
    Lane { title: "signed".to_owned(), style: Style::ReturnAddress, spans }
}

fn handler_lane(lsda: &Lsda) -> Lane {
    let span = |site: &unwind_core::CallSite| Span {
        start: site.start,
        end: site.end,
        label: actions(site),
        leads_to: site.landing_pad,
    };
    let stride = lsda.call_sites.len().div_ceil(RESOLUTION as usize).max(1);
    let spans = lsda.call_sites.iter().step_by(stride).map(span).collect();
    Lane { title: "LSDA".to_owned(), style: Style::Plain, spans }
}

pub(super) fn actions(site: &unwind_core::CallSite) -> String {
    match (site.landing_pad, &site.actions[..]) {
        (None, _) => "no landing pad".to_owned(),
        (_, []) => "cleanup".to_owned(),
        (_, actions) => actions.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
    }
}
