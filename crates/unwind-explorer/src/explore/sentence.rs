//! A row's rules in plain words.

use unwind_core::{Cfa, EntryId, EntryInfo, Program, Row, RowKind, Rule, Table, Wording};
use unwind_isa::EntryReturnAddress;
use unwind_protocol::{Address, Register, Style, Text, brief};

/// The table shows the rest.
const MAX_NAMED: usize = 4;

pub(super) fn term(key: &'static str, words: &str) -> Text {
    Text::new().styled(Style::Term(key.into()), words)
}

/// What `row`, which is one of the entry's, says about the frame at `pc`.
pub(crate) fn sentence(
    program: &Program,
    table: &Table,
    id: EntryId,
    row: &Row,
    pc: Address,
) -> Text {
    let (info, wording) = (table.info(id), program.wording(table, id));
    let opening = Text::from("At ").code(brief(&program.describe(pc)));
    if row.kind == RowKind::CannotUnwind {
        return opening
            .plain(" the table says that the stack cannot be unwound: a backtrace ends here.");
    }
    let mut text = opening.then(cfa(wording, row));
    let is_outermost =
        row.kind == RowKind::Outermost || row.rule(info.return_address) == Some(&Rule::Undefined);
    if is_outermost {
        let text = text.plain(" The ").styled(Style::ReturnAddress, "return address");
        return text
            .plain(" is undefined, so this is the ")
            .then(term("outermost", "outermost frame"))
            .plain(".");
    }
    for clause in clauses(wording, info, row) {
        text = text.plain(" ").then(clause);
    }
    if row.signed {
        text = text.plain(" The return address is ").then(term("pac", "signed")).plain(".");
    }
    if row.kind == RowKind::Signal {
        text = text.plain(" This is a ").then(term("signal-frame", "signal frame")).plain(".");
    }
    text
}

fn cfa(wording: Wording, row: &Row) -> Text {
    let text = Text::from(" the ").then(term("cfa", "CFA"));
    let abi = wording.target.abi();
    // With a rule of its own, the caller's stack pointer need not follow from the CFA.
    let distance =
        abi.filter(|abi| row.get(abi.stack_pointer).is_none()).map(|abi| -abi.caller_sp_offset);
    let text = match (&row.cfa, distance) {
        (Cfa::Undefined, _) => return text.plain(" has no rule."),
        (_, None) => text,
        (_, Some(0)) => text.plain(" (the caller's stack pointer)"),
        (_, Some(distance)) => text.plain(format!(" (the caller's stack pointer + {distance})")),
    };
    text.plain(" is ").then(wording.cfa(&row.cfa)).plain(".")
}

fn clauses(wording: Wording, info: EntryInfo, row: &Row) -> Vec<Text> {
    let is_return_address = |register| register == info.return_address;
    let mut rules: Vec<_> = row.registers.iter().map(|rule| (rule.register, &rule.rule)).collect();
    rules.retain(|&(register, rule)| is_return_address(register) || *rule != Rule::SameValue);
    let frame_pointer = wording.target.abi().map(|abi| abi.frame_pointer);
    rules.sort_by_cached_key(|&(register, rule)| {
        (!is_return_address(register), Some(register) != frame_pointer, !is_saved(rule))
    });
    let count = if rules.len() > MAX_NAMED { MAX_NAMED - 1 } else { rules.len() };
    let (named, rest) = rules.split_at(count);

    let mut clauses = Vec::new();
    if row.get(info.return_address).is_none() {
        clauses.push(unmentioned(wording, info, info.return_address));
    }
    let groups = named.chunk_by(|(_, first), (_, second)| is_saved(first) && is_saved(second));
    clauses.extend(groups.map(|group| clause(wording, group)));
    if !rest.is_empty() {
        clauses.push(format!("{} more registers have rules.", rest.len()).into());
    }
    clauses
}

fn is_saved(rule: &Rule) -> bool {
    matches!(rule, Rule::Offset(_) | Rule::Expression(_))
}

fn subject(wording: Wording, register: Register) -> Text {
    if register == wording.return_address {
        Text::from("The ").styled(Style::ReturnAddress, "return address")
    } else {
        Text::from("The caller's ").then(wording.register(register))
    }
}

/// One register's rule, or those of several that are all saved in memory.
fn clause(wording: Wording, group: &[(Register, &Rule)]) -> Text {
    let slot = |rule: &Rule| match rule {
        Rule::Offset(offset) => wording.rule(&Rule::ValOffset(*offset)),
        Rule::Expression(address) => wording.expression(address, true),
        _ => wording.rule(rule),
    };
    let (register, rule) = group[0];
    let text = subject(wording, register);
    let mut text = match rule {
        Rule::Undefined => text.plain(" cannot be recovered"),
        Rule::SameValue => text.plain(" is still in ").then(wording.register(register)),
        Rule::Offset(_) | Rule::Expression(_) => text.plain(" is saved at ").then(slot(rule)),
        Rule::Register(source) => text.plain(" is in ").then(wording.register(*source)),
        Rule::ValOffset(_) | Rule::ValExpression(_) => text.plain(" is ").then(wording.rule(rule)),
    };
    for (index, &(register, rule)) in group.iter().enumerate().skip(1) {
        let joint = if index + 1 == group.len() { " and " } else { ", " };
        text = text.plain(joint).then(wording.register(register)).plain(" at ").then(slot(rule));
    }
    text.plain(".")
}

/// What it means that a row has no rule for a register.
pub(super) fn unmentioned(wording: Wording, info: EntryInfo, register: Register) -> Text {
    let (abi, name) = (wording.target.abi(), wording.register(register));
    let silence = Text::from("No rule mentions ").then(name.clone());
    match abi {
        Some(abi) if register == info.return_address => {
            if abi.entry_return_address == EntryReturnAddress::LinkRegister {
                subject(wording, register).plain(" is still in ").then(name).plain(".")
            } else {
                Text::from("No rule gives the ")
                    .styled(Style::ReturnAddress, "return address")
                    .plain(".")
            }
        }
        _ if !info.tracks(register) => {
            Text::from("This format does not track ").then(name).plain(".")
        }
        Some(abi) if register == abi.stack_pointer => {
            silence.plain(", so it follows from the CFA.")
        }
        Some(abi) if abi.is_callee_saved(register) => {
            silence.plain(". Calls preserve it, so it still holds the caller's value.")
        }
        Some(_) => silence.plain(". Calls need not preserve it, so the caller's value is unknown."),
        None => silence.plain("."),
    }
}
