//! A row's rules in plain words.

use unwind_core::{Cfa, EntryId, EntryInfo, Program, Row, RowKind, Rule, Table, Wording};
use unwind_isa::EntryReturnAddress;
use unwind_protocol::{Address, Register, Style, Text};

/// The table shows the rest.
const MAX_NAMED: usize = 7;

pub(super) fn term(key: &'static str, words: &str) -> Text {
    Text::new().styled(Style::Term(key.into()), words)
}

/// What `row`, which is one of the entry's, says about the frame at `pc`.
pub fn sentence(program: &Program, table: &Table, id: EntryId, row: &Row, pc: Address) -> Text {
    let (info, wording) = (table.info(id), program.wording(table, id));
    let opening = Text::from("At ").code(program.describe(pc));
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
        (_, Some(0)) => text.plain(", the caller's stack pointer,"),
        (_, Some(distance)) => {
            text.plain(format!(", {distance} bytes above the caller's stack pointer,"))
        }
    };
    text.plain(" is ").then(wording.cfa(&row.cfa)).plain(".")
}

fn clauses(wording: Wording, info: EntryInfo, row: &Row) -> Vec<Text> {
    let is_return_address = |register| register == info.return_address;
    let mut rules: Vec<_> = row.registers.iter().map(|rule| (rule.register, &rule.rule)).collect();
    rules.retain(|&(register, rule)| is_return_address(register) || *rule != Rule::SameValue);
    rules.sort_by_cached_key(|&(register, rule)| {
        let depth = if let Rule::Offset(offset) = rule { offset.unsigned_abs() } else { u64::MAX };
        if is_return_address(register) { 0 } else { depth }
    });
    // An expression takes several times the room of an offset.
    let mut room = MAX_NAMED + 1;
    let fits = |(_, rule): &&(Register, &Rule)| {
        let has_room = room > 0;
        room = room.saturating_sub(if matches!(rule, Rule::Offset(_)) { 1 } else { 3 });
        has_room
    };
    let (named, rest) = rules.split_at(rules.iter().take_while(fits).count());

    let mut clauses = Vec::new();
    if row.get(info.return_address).is_none() {
        clauses.push(unmentioned(wording, info, info.return_address));
    }
    let same_side = |a: &(Register, &Rule), b: &(Register, &Rule)| matches!((a.1, b.1), (Rule::Offset(a), Rule::Offset(b)) if a.signum() == b.signum());
    clauses.extend(named.chunk_by(same_side).map(|group| clause(wording, group)));
    match rest.len() {
        0 => {}
        1 => clauses.push(clause(wording, rest)),
        more => clauses.push(format!("{more} more registers have rules.").into()),
    }
    clauses
}

fn subject(wording: Wording, register: Register) -> Text {
    if register == wording.return_address {
        Text::from("The ").styled(Style::ReturnAddress, "return address")
    } else {
        Text::from("The caller's ").then(wording.register(register))
    }
}

/// One register's rule, or those of several that are saved on one side of the CFA.
fn clause(wording: Wording, group: &[(Register, &Rule)]) -> Text {
    let (register, rule) = group[0];
    let text = subject(wording, register);
    let mut text = match rule {
        Rule::Undefined => text.plain(" cannot be recovered"),
        Rule::SameValue => text.plain(" is still in ").then(wording.register(register)),
        Rule::Offset(0) => text.plain(" is saved at the CFA"),
        Rule::Offset(offset) => {
            let side = if *offset < 0 { "below" } else { "above" };
            text.plain(format!(" is saved {} bytes {side} the CFA", offset.unsigned_abs()))
        }
        Rule::Register(source) => text.plain(" is in ").then(wording.register(*source)),
        Rule::Expression(address) => {
            text.plain(" is saved at ").then(wording.expression(address, true))
        }
        Rule::ValOffset(_) | Rule::ValExpression(_) => text.plain(" is ").then(wording.rule(rule)),
    };
    for (index, &(register, rule)) in group.iter().enumerate().skip(1) {
        if let Rule::Offset(offset) = rule {
            let joint = if index + 1 == group.len() { " and " } else { ", " };
            let distance = format!(" {}", offset.unsigned_abs());
            text = text.plain(joint).then(wording.register(register)).plain(distance);
        }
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
