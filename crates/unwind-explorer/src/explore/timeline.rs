//! A function's depths and rows as the steps and lanes of its timeline.

use unwind_core::{Action, Cfa, Lsda, Row, RowKind, Rule};
use unwind_protocol::explore::{DepthStep, Height, Lane, Span, Timeline, Trace};
use unwind_protocol::{Address, Register, Style, brief};

use super::depth::Level;
use super::lines::register_style;
use super::sheet::{Sheet, Track};

/// A line of the timeline has at most about this many pieces, as no screen could show more.
const RESOLUTION: u64 = 512;
const MAX_LANES: usize = 12;

/// A stretch of code, and the row that stands for it.
type Run<'a> = (Address, Address, &'a Row);

pub(super) fn timeline(sheet: &Sheet) -> Timeline {
    let (depths, size) = (&sheet.depths, sheet.subject.end - sheet.subject.start);
    let trace = |title: String, levels: &[Level], track: Option<&Track>| Trace {
        title,
        steps: thinned(levels, size).into_iter().map(|level| step(level, track)).collect(),
    };
    let title = match depths.fallback {
        None => "depth: CFA − sp",
        Some(_) => "rule's offset; depth unknown",
    };

    let mut tables = sheet.tracks.iter().zip(&depths.implied);
    let implied = |(track, levels): (&Track, &Vec<Level>)| {
        trace(track.format.section_name().to_owned(), levels, Some(track))
    };
    Timeline {
        depth: trace(title.to_owned(), &depths.actual, sheet.tracks.first()),
        fallback: depths.fallback.clone(),
        stated: tables.next().filter(|_| depths.is_misstated).map(implied),
        others: tables.map(implied).collect(),
        lanes: sheet.tracks.first().map_or(Vec::new(), |own| lanes(sheet, own, size)),
    }
}

fn step(Level { start, end, height }: Level, track: Option<&Track>) -> DepthStep {
    let rule = track.and_then(|track| Some((track, track.row_at(start)?)));
    let base = rule.and_then(|(_, row)| match row.cfa {
        Cfa::Register { register, .. } => Some(register),
        _ => None,
    });
    let label = rule.map_or(String::new(), |(track, row)| match row.kind {
        RowKind::CannotUnwind => "cannot unwind".to_owned(),
        _ => track.wording.cfa(&row.cfa).to_string(),
    });
    DepthStep { start, end, height, base, label }
}

/// Of levels too short to tell apart, keeps the first, the lowest, the highest and one that is set
/// at run time. Each takes the place of those that follow it.
fn thinned(levels: &[Level], size: u64) -> Vec<Level> {
    let shortest = if levels.len() as u64 > RESOLUTION { size / RESOLUTION } else { 0 };
    let (mut kept, mut rest) = (Vec::<Level>::new(), levels);
    while let Some(first) = rest.first() {
        let count = rest.iter().take_while(|it| it.end - first.start <= shortest).count();
        let group;
        (group, rest) = rest.split_at(count.max(1));

        let heights = || group.iter().filter_map(|level| level.height.bytes());
        let with = |bytes| group.iter().position(|level| level.height.bytes() == bytes);
        let run_time = group.iter().position(|level| level.height == Height::RunTime);
        let picked = [Some(0), with(heights().min()), with(heights().max()), run_time];
        for (index, level) in group.iter().enumerate() {
            match kept.last_mut() {
                Some(last) if !picked.contains(&Some(index)) => last.end = level.end,
                _ => kept.push(*level),
            }
        }
    }
    kept
}

fn lanes(sheet: &Sheet, own: &Track, size: u64) -> Vec<Lane> {
    let registers = own.registers.iter().map(|&register| register_lane(own, register, size));
    let registers = bundled(registers.filter(|lane| !lane.spans.is_empty()).collect()).into_iter();
    let handlers = sheet
        .lsda
        .iter()
        .flat_map(|lsda| [handler_lane(lsda), catch_lane(lsda, sheet.subject.end)]);
    let lanes = registers.chain([signed_lane(own, size)]).chain(handlers);
    lanes.filter(|lane| !lane.spans.is_empty()).collect()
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

/// A call site is too narrow for the names of its types, so they go below it and run on.
fn catch_lane(lsda: &Lsda, end: Address) -> Lane {
    let name = |action: &Action| match action {
        Action::Cleanup => None,
        Action::Catch(name) => Some(brief(name).into_owned()),
        Action::CatchAll => Some("(...)".to_owned()),
        Action::Allow(_) => Some(action.to_string()),
    };

    let mut spans: Vec<Span> = Vec::new();
    let stride = lsda.call_sites.len().div_ceil(RESOLUTION as usize).max(1);
    for site in lsda.call_sites.iter().step_by(stride).filter(|site| site.landing_pad.is_some()) {
        let label = Vec::from_iter(site.actions.iter().filter_map(name)).join(", ");
        if !label.is_empty() && spans.last().is_none_or(|last| last.label != label) {
            spans.last_mut().into_iter().for_each(|last| last.end = site.start);
            spans.push(Span { start: site.start, end, label, leads_to: None });
        }
    }
    Lane { title: "catches".to_owned(), style: Style::Dim, spans }
}

pub(super) fn actions(site: &unwind_core::CallSite) -> String {
    match (site.landing_pad, &site.actions[..]) {
        (None, _) => "no landing pad".to_owned(),
        (_, []) => "cleanup".to_owned(),
        (_, actions) => actions.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
    }
}
