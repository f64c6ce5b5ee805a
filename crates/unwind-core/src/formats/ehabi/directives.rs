//! A row as the directives that go between `.fnstart` and `.fnend`.

use std::cmp::Reverse;

use crate::rules::{Cfa, Row, Rule};

const SP: u16 = 13;
const D0: u16 = 256;

/// `None` unless every rule names a slot of the frame.
pub(super) fn write(row: &Row) -> Option<Vec<String>> {
    let Cfa::Register { register: base, offset: base_depth } = row.cfa else { return None };
    let slot = |rule: &crate::rules::RegisterRule| match rule.rule {
        Rule::Offset(offset) => Some((-offset, rule.register.0)),
        _ => None,
    };
    let mut slots: Vec<(i64, u16)> = row.registers.iter().map(slot).collect::<Option<_>>()?;
    slots.sort_by_key(|&(depth, register)| (depth, Reverse(register)));

    let size = |register: u16| if register < D0 { 4 } else { 8 };
    // One instruction stores lower registers at lower addresses, and `d` registers with no gaps.
    let is_one_push = |&(above, high): &(i64, u16), &(below, low): &(i64, u16)| {
        below - above == size(low) && if high < D0 { low < high } else { low + 1 == high }
    };
    let (mut directives, mut depth) = (Vec::new(), 0);
    let mut pad_to = |directives: &mut Vec<String>, top: i64, bottom: i64| {
        let gap = top - std::mem::replace(&mut depth, bottom);
        directives.extend((gap > 0).then(|| format!(".pad #{gap}")));
        (gap >= 0 && gap % 4 == 0).then_some(())
    };
    for push in slots.chunk_by(is_one_push) {
        let (&(first, high), &(last, _)) = (push.first()?, push.last()?);
        pad_to(&mut directives, first - size(high), last)?;
        let names = Vec::from_iter(push.iter().rev().map(|&(_, register)| name(register)));
        let directive = if high < D0 { ".save" } else { ".vsave" };
        directives.push(format!("{directive} {{{}}}", names.join(", ")));
    }

    let saved = slots.last().map_or(0, |&(depth, _)| depth);
    let bottom = if base.0 == SP { base_depth } else { base_depth.max(saved) };
    pad_to(&mut directives, bottom, bottom)?;
    if base.0 != SP {
        directives.push(format!(".setfp {}, sp, #{}", name(base.0), bottom - base_depth));
    }
    Some(directives)
}

fn name(register: u16) -> String {
    match register {
        14 => "lr".to_owned(),
        D0.. => format!("d{}", register - D0),
        _ => format!("r{register}"),
    }
}
