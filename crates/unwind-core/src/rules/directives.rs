//! Rules as the `.cfi_*` directives that make the GNU assembler produce them.

use gimli::leb128::write::Leb128;
use unwind_isa::{Directive, Target};
use unwind_protocol::{Address, Register};

use super::{Cfa, EntryInfo, Expression, Row, Rule, Wording};

impl Wording {
    pub fn define_cfa(self, cfa: &Cfa) -> Directive {
        match cfa {
            Cfa::Undefined => Directive::Remark("no rule gives the CFA from here on"),
            Cfa::Register { register, offset } => Directive::DefCfa(*register, *offset),
            Cfa::Expression(expression) => escape(
                &[gimli::DW_CFA_def_cfa_expression.0],
                expression,
                format!("CFA = {}", self.cfa(cfa)),
            ),
        }
    }

    pub fn define_rule(self, register: Register, rule: &Rule) -> Directive {
        let (opcode, expression) = match *rule {
            Rule::Undefined => return Directive::Undefined(register),
            Rule::SameValue => return Directive::SameValue(register),
            Rule::Offset(offset) => return Directive::Offset(register, offset),
            Rule::ValOffset(offset) => return Directive::ValOffset(register, offset),
            Rule::Register(source) => return Directive::Register(register, source),
            Rule::Expression(ref expression) => (gimli::DW_CFA_expression, expression),
            Rule::ValExpression(ref expression) => (gimli::DW_CFA_val_expression, expression),
        };
        let head = [&[opcode.0], Leb128::unsigned(register.0.into()).bytes()].concat();
        escape(&head, expression, format!("{} = {}", self.name(register), self.rule(rule)))
    }
}

fn escape(head: &[u8], expression: &Expression, meaning: String) -> Directive {
    let length = Leb128::unsigned(expression.0.len() as u64);
    Directive::Escape([head, length.bytes(), &expression.0].concat(), meaning)
}

/// Collects an entry's directives.
pub(crate) struct Directives {
    pub wording: Wording,
    pub address: Address,
    list: Vec<(Address, Directive)>,
}

impl Directives {
    /// Starts an entry whose first rules are `first`, and brings the assembler to those.
    pub fn start(target: Target, info: &EntryInfo, first: &Row) -> Self {
        let wording = Wording::new(target, info.return_address);
        let mut directives = Self { wording, address: first.start, list: Vec::new() };
        let keeps = |default: &Row| {
            first.cfa != Cfa::Undefined
                && default.registers.iter().all(|each| first.get(each.register).is_some())
        };
        let default = target.abi().map(Row::at_entry).filter(keeps);
        directives.push(if default.is_some() {
            Directive::StartProc
        } else {
            Directive::StartSimple
        });
        if target.abi().is_none_or(|abi| abi.return_address != info.return_address) {
            directives.push(Directive::ReturnColumn(info.return_address));
        }
        if info.signal {
            directives.push(Directive::SignalFrame);
        }
        directives.change(&default.unwrap_or_default(), first);
        directives
    }

    pub fn finish(mut self, end: Address) -> Vec<(Address, Directive)> {
        self.list.retain(|&(address, _)| address <= end);
        self.address = end;
        self.push(Directive::EndProc);
        self.list
    }

    pub fn push(&mut self, directive: Directive) {
        self.list.push((self.address, directive));
    }

    pub fn escape(&mut self, bytes: &[u8], meaning: &str) {
        self.push(Directive::Escape(bytes.to_vec(), meaning.to_owned()));
    }

    pub fn rule(&mut self, register: Register, rule: &Rule) {
        self.push(self.wording.define_rule(register, rule));
    }

    /// The assembler moves the directives at a function's start into its CIE, up to the first
    /// escape. Those that follow this one stay in the FDE, where `.cfi_restore` can undo them.
    pub fn end_cie(&mut self) {
        self.escape(&[0], "nop: keeps what follows out of the CIE");
    }

    /// The fewest directives that turn one row's rules into another's.
    pub fn change(&mut self, from: &Row, to: &Row) {
        match (&from.cfa, &to.cfa) {
            (before, after) if before == after => {}
            (Cfa::Register { register: before, .. }, Cfa::Register { register, offset })
                if before == register =>
            {
                self.push(Directive::DefCfaOffset(*offset));
            }
            (Cfa::Register { offset: before, .. }, Cfa::Register { register, offset })
                if before == offset =>
            {
                self.push(Directive::DefCfaRegister(*register));
            }
            (_, after) => self.push(self.wording.define_cfa(after)),
        }
        for each in to.registers.iter().filter(|each| from.rule(each.register) != Some(&each.rule))
        {
            self.rule(each.register, &each.rule);
        }
        for each in from.registers.iter().filter(|each| to.get(each.register).is_none()) {
            self.push(Directive::Restore(each.register));
        }
        if from.signed != to.signed {
            self.push(Directive::NegateRaState);
        }
    }
}

/// The directives for rows that came from a format with no DWARF opcodes.
pub(crate) fn from_rows(
    target: Target,
    info: &EntryInfo,
    rows: &[Row],
    range: std::ops::Range<Address>,
) -> Vec<(Address, Directive)> {
    // Only rules that every row keeps may go into the CIE.
    let mut shared = target.abi().map(Row::at_entry).unwrap_or_default();
    shared.start = range.start;
    shared.registers.retain(|each| rows.iter().all(|row| row.get(each.register).is_some()));
    if rows.first().is_none_or(|row| row.cfa == Cfa::Undefined || row.start > range.start) {
        shared.cfa = Cfa::Undefined;
    }
    let mut directives = Directives::start(target, info, &shared);
    let is_dropped_later = |register| rows.iter().any(|row| row.get(register).is_none());
    if rows
        .first()
        .is_some_and(|row| row.registers.iter().any(|each| is_dropped_later(each.register)))
    {
        directives.end_cie();
    }
    // A damaged size must not make a repeating entry endless.
    const MAX_BLOCKS: usize = 1 << 16;
    let size = range.end - range.start;
    let block = info.repeat.and_then(|block| usize::try_from(block).ok()).unwrap_or(usize::MAX);
    let mut previous = &shared;
    for distance in (0..size.max(1)).step_by(block).take(MAX_BLOCKS) {
        for row in rows
            .iter()
            .filter(|row| (row.start - range.start).saturating_add(distance) < size.max(1))
        {
            directives.address = row.start + distance;
            directives.change(previous, row);
            previous = row;
        }
    }
    directives.finish(range.end)
}
