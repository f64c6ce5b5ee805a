//! Compares two builds, function by function.
//!
//! A function's rules are compared as a sequence, without their addresses: code that has moved or
//! been padded has the same rules, and a directive that has slipped shows in the verdict.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::Hash;

use serde::Serialize;
use unwind_check::FrameFacts;
use unwind_core::{Cfa, Row, RowKind, Rule, Wording};
use unwind_isa::Target;
use unwind_protocol::check::{Change, DiffTotals, FunctionChange, Verdict};
use unwind_protocol::{Address, Format, Register};

use super::baseline::lasting_name;
use super::whole::{Check, Judged};
use crate::error::Error;
use crate::print::look::Look;

/// All that is compared of one function.
pub struct Profile {
    name: Option<String>,
    start: Address,
    target: Target,
    shape: Shape,
}

#[derive(PartialEq, Eq, Hash)]
struct Shape {
    /// The rules of each table that has any for it.
    tables: Vec<(Format, Vec<Rules>)>,
    verdict: Verdict,
    frame: Option<FrameFacts>,
}

type Rules = (Cfa, Vec<(Register, Rule)>, bool, RowKind);

#[derive(Serialize)]
pub struct DiffReport<'a> {
    function: Option<String>,
    change: Change,
    message: &'a str,
}

impl<'a> DiffReport<'a> {
    pub fn new(found: &'a FunctionChange, look: Look) -> Self {
        let function = found.function.as_deref().map(|name| look.name(name.into()).into_owned());
        Self { function, change: found.change, message: &found.message }
    }
}

impl Check {
    /// Finishes the check.
    pub fn profiles(&mut self) -> Vec<Profile> {
        let (binary, judged) = self.judged();
        let program = &*binary.program;
        let rules = |row: Row| {
            let registers = row.registers.into_iter().map(|it| (it.register, it.rule));
            (row.cfa, registers.collect(), row.signed, row.kind)
        };
        let profile = |&Judged { function, verdict, frame }: &Judged| {
            let table = |(format, id)| {
                let rows = program.table(format)?.rows(id).rows.into_iter();
                let mut rows =
                    Vec::from_iter(rows.filter(|row| row.kind != RowKind::CannotUnwind).map(rules));
                rows.dedup();
                (!rows.is_empty()).then_some((format, rows))
            };
            Profile {
                name: program.function_name(&function).map(Into::into),
                start: function.start,
                target: program.image.target,
                shape: Shape {
                    tables: function.entries().filter_map(table).collect(),
                    verdict,
                    frame,
                },
            }
        };
        let is_stub = |it: &&Judged| {
            program.image.code_section_at(it.function.start).is_some_and(|section| section.is_plt())
        };
        judged.iter().filter(|it| !is_stub(it)).map(profile).collect()
    }
}

/// The changed functions come first, then the added and the removed.
pub fn diff(old: &[Profile], new: &[Profile]) -> Result<(Vec<FunctionChange>, DiffTotals), Error> {
    if let Some((old, new)) = old.first().zip(new.first())
        && !old.target.is_like(new.target)
    {
        return Err(Error::OtherTarget(old.target.title(), new.target.title()));
    }
    let mut unpaired = [old, new].map(Vec::from_iter);
    let name = |profile: &Profile| profile.name.as_deref().map(lasting_name);
    // Static functions may share a name, and stripped ones have none.
    let same = pair(&mut unpaired, |it| Some((name(it), &it.shape)));
    let changed = pair(&mut unpaired, name);
    let [removed, added] = unpaired;

    let [added_count, removed_count, changed_count, same] =
        [added.len(), removed.len(), changed.len(), same.len()].map(|count| count as u32);
    let totals =
        DiffTotals { added: added_count, removed: removed_count, changed: changed_count, same };
    let changed = changed.into_iter().map(|(old, new)| FunctionChange {
        function: new.name.clone(),
        change: Change::Changed,
        message: differences(&old.shape, &new.shape, new.target).join("; "),
        starts: [Some(old.start), Some(new.start)],
    });
    let added = added.into_iter().map(|it| alone(it, Change::Added));
    let removed = removed.into_iter().map(|it| alone(it, Change::Removed));
    Ok((changed.chain(added).chain(removed).collect(), totals))
}

/// Takes out the functions that have the same key in both builds, in order.
fn pair<'a, K: Hash + Eq>(
    [old, new]: &mut [Vec<&'a Profile>; 2],
    key: impl Fn(&'a Profile) -> Option<K>,
) -> Vec<(&'a Profile, &'a Profile)> {
    let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
    for (position, &profile) in old.iter().enumerate() {
        key(profile)
            .into_iter()
            .for_each(|key| waiting.entry(key).or_default().push_back(position));
    }
    let (mut left, mut pairs) = (Vec::from_iter(old.drain(..).map(Some)), Vec::new());
    new.retain(|&profile| {
        let twin = key(profile).and_then(|key| left[waiting.get_mut(&key)?.pop_front()?].take());
        pairs.extend(twin.map(|twin| (twin, profile)));
        twin.is_none()
    });
    old.extend(left.into_iter().flatten());
    pairs
}

fn alone(profile: &Profile, change: Change) -> FunctionChange {
    let Profile { name, start, shape, .. } = profile;
    let is_new = change == Change::Added;
    let build = if is_new { "new" } else { "old" };
    let mut message = match name {
        Some(_) => format!("it is only in the {build} build"),
        None => format!(
            "the function at {start} in the {build} build has no name, and no like in the other"
        ),
    };
    if is_new && shape.tables.is_empty() {
        message += ", and has no unwind data";
    } else if is_new && shape.verdict == Verdict::Disagrees {
        message += ", and its table disagrees with the code";
    }
    let starts = [Some(*start).filter(|_| !is_new), Some(*start).filter(|_| is_new)];
    FunctionChange { function: name.clone(), change, message, starts }
}

/// Never empty for shapes that differ.
fn differences(old: &Shape, new: &Shape, target: Target) -> Vec<String> {
    let mut said = Vec::new();
    let has_tables = !old.tables.is_empty() && !new.tables.is_empty();
    for (verb, with, without) in [("lost its", old, new), ("gained", new, old)] {
        let lacks = |format: &&Format| without.tables.iter().all(|(other, _)| other != *format);
        let missing = with.tables.iter().map(|(format, _)| format).filter(lacks);
        match Vec::from_iter(missing.map(|format| format.section_name())).join(" and ") {
            names if names.is_empty() => {}
            names if has_tables => said.push(format!("it {verb} rules in {names}")),
            _ => said.push(format!("it {verb} unwind data")),
        }
    }
    if has_tables && old.verdict != new.verdict {
        said.push(
            match new.verdict {
                Verdict::Agrees => "its table now agrees with the code",
                Verdict::Disagrees => "its table now disagrees with the code",
                Verdict::NotChecked => "it can no longer be checked",
            }
            .to_owned(),
        );
    }
    said.extend(old.frame.zip(new.frame).into_iter().flat_map(frame_differences).flatten());

    let twins = old.tables.iter().filter_map(|(format, rules)| {
        Some((rules, &new.tables.iter().find(|(other, _)| other == format)?.1))
    });
    if let Some((before, after)) = twins.into_iter().find(|(before, after)| before != after) {
        said.extend(save_differences(before, after, target));
        if said.is_empty() {
            let first = before.iter().zip(after).take_while(|(a, b)| a == b).count() + 1;
            said.push(format!("its rules differ from row {first} on"));
        }
    }
    if said.is_empty() {
        said.push("its code builds its frame in another way".to_owned());
    }
    said
}

fn frame_differences((old, new): (FrameFacts, FrameFacts)) -> [Option<String>; 2] {
    let pointer = match [old, new].map(|frame| frame.keeps_frame_pointer == Some(true)) {
        [true, false] => Some("it lost its frame pointer".to_owned()),
        [false, true] => Some("it gained a frame pointer".to_owned()),
        _ => None,
    };
    let verb = if new.size > old.size { "grew" } else { "shrank" };
    let size = format!("the frame {verb} from {} to {} bytes", old.size, new.size);
    [pointer, (old.size != new.size).then_some(size)]
}

fn save_differences(old: &[Rules], new: &[Rules], target: Target) -> Vec<String> {
    let saved = |rows: &[Rules]| {
        let rules = rows.iter().flat_map(|(_, registers, ..)| registers);
        let saves = rules.filter(|(_, rule)| !matches!(rule, Rule::SameValue | Rule::Undefined));
        BTreeSet::from_iter(saves.map(|&(register, _)| register))
    };
    let wording =
        Wording::new(target, target.abi().map_or(Register(u16::MAX), |abi| abi.return_address));
    let (old, new) = (saved(old), saved(new));
    let clause = |(verb, registers): (&str, BTreeSet<Register>)| {
        let names = Vec::from_iter(registers.iter().map(|&it| wording.register(it).to_string()));
        (!names.is_empty()).then(|| format!("its table {verb} {}", names.join(", ")))
    };
    [("now saves", &new - &old), ("no longer saves", &old - &new)]
        .into_iter()
        .filter_map(clause)
        .collect()
}
