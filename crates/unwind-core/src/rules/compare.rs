//! Whether two rows say the same, however their formats spell it.

use unwind_isa::Target;
use unwind_protocol::{Address, Register};

use super::algebra::Algebra;
use super::term::{Term, Terms};
use super::{EntryInfo, Row, RowKind, Rule};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    Same,
    /// One of them says nothing, or more than a formula can.
    Unclear,
    Differ {
        about: Disputed,
        /// They cannot both be right, whatever the registers hold. Two bases for one CFA can.
        is_contradiction: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disputed {
    Cfa,
    ReturnAddress,
    Register(Register),
    Signing,
}

/// The first thing that both rows follow and differ about, for a program stopped at `pc`.
pub fn compare_rules(target: Target, pc: Address, both: [(&Row, &EntryInfo); 2]) -> Agreement {
    let differ = |about, is_contradiction| Agreement::Differ { about, is_contradiction };
    let contradict = |[a, b]: [Option<Term>; 2]| {
        a.zip(b).is_some_and(|(a, b)| a.register == b.register && a.loads.len() == b.loads.len())
    };
    let [(first, first_info), (second, second_info)] = both;
    match [first.kind, second.kind] {
        [RowKind::CannotUnwind, _] | [_, RowKind::CannotUnwind] => return Agreement::Unclear,
        [RowKind::Outermost, RowKind::Outermost] => return Agreement::Same,
        [RowKind::Outermost, _] | [_, RowKind::Outermost] => {
            return differ(Disputed::ReturnAddress, false);
        }
        _ => {}
    }
    let terms = Terms { target, pc };
    let cfa = match [terms.cfa(&first.cfa), terms.cfa(&second.cfa)] {
        // Whatever it is, it is the same for both.
        [None, None] if first.cfa == second.cfa => terms.number(0),
        [_, None] => return Agreement::Unclear,
        [one, Some(other)] if one.as_ref() == Some(&other) => other,
        cfas => return differ(Disputed::Cfa, contradict(cfas)),
    };

    let columns = both.map(|(_, info)| info.return_address);
    let mentioned = first.registers.iter().chain(&second.registers).map(|rule| rule.register);
    let is_followed =
        |&r: &Register| first_info.tracks(r) && second_info.tracks(r) && !columns.contains(&r);
    let others = mentioned.filter(is_followed).map(|r| (Disputed::Register(r), [r, r]));
    let mut agreement = Agreement::Same;
    for (about, columns) in [(Disputed::ReturnAddress, columns)].into_iter().chain(others) {
        let rules =
            [0, 1].map(|n| (columns[n], both[n].0.rule(columns[n]).unwrap_or(&Rule::SameValue)));
        if rules[0] == rules[1] {
            continue;
        }
        match rules.map(|(column, rule)| terms.recover(column, rule, cfa.clone())) {
            [None, None] => agreement = Agreement::Unclear,
            _ if *rules[0].1 == Rule::Undefined => agreement = Agreement::Unclear,
            [one, other] if one == other => {}
            values => return differ(about, contradict(values)),
        }
    }
    if first.signed == second.signed { agreement } else { differ(Disputed::Signing, true) }
}
