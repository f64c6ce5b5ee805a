//! Rules as the `.cfi_*` directives that make the GNU assembler produce them.

use gimli::leb128::write::Leb128;
use unwind_isa::{Cpu, EntryReturnAddress, Target};
use unwind_protocol::{Address, Register};

use super::{Cfa, EntryInfo, Expression, Row, Rule, Wording};

/// One line of assembly, which goes before the instruction at `address`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub address: Address,
    pub text: String,
}

/// Collects an entry's directives.
pub(crate) struct Directives {
    wording: Wording,
    pub address: Address,
    list: Vec<Directive>,
}

/// The rules that `.cfi_startproc` gives by itself.
pub(crate) fn default_row(target: Target) -> Option<Row> {
    let abi = target.abi()?;
    let cfa = Cfa::Register { register: abi.stack_pointer, offset: abi.entry_cfa_offset };
    let mut row = Row { cfa, ..Row::default() };
    if let EntryReturnAddress::OnStack(offset) = abi.entry_return_address {
        row.set(abi.return_address, Rule::Offset(offset), super::Origin::Implied);
    }
    Some(row)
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
        let default = default_row(target).filter(keeps);
        directives.push(if default.is_some() { ".cfi_startproc" } else { ".cfi_startproc simple" });
        if target.abi().is_none_or(|abi| abi.return_address != info.return_address) {
            directives
                .push(format!(".cfi_return_column {}", directives.register(info.return_address)));
        }
        if info.signal {
            directives.push(".cfi_signal_frame");
        }
        directives.change(&default.unwrap_or_default(), first);
        directives
    }

    pub fn finish(mut self, end: Address) -> Vec<Directive> {
        self.list.retain(|directive| directive.address <= end);
        self.address = end;
        self.push(".cfi_endproc");
        self.list
    }

    pub fn push(&mut self, text: impl Into<String>) {
        self.list.push(Directive { address: self.address, text: text.into() });
    }

    /// Every assembler knows the general registers by name; the rest are safer as numbers.
    pub fn register(&self, register: Register) -> String {
        let target = self.wording.target;
        let is_named = target
            .abi()
            .is_some_and(|abi| abi.general.contains(&register.0) || register == abi.return_address);
        match target.cpu {
            Cpu::X86_64 | Cpu::I386 | Cpu::S390x if is_named => {
                format!("%{}", target.register_name(register))
            }
            Cpu::Aarch64 | Cpu::Arm | Cpu::Riscv64 if is_named => {
                target.register_name(register).to_string()
            }
            _ => register.0.to_string(),
        }
    }

    pub fn escape(&mut self, bytes: &[u8], comment: &str) {
        let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        self.push(format!(".cfi_escape {} /* {comment} */", bytes.join(", ")));
    }

    fn escape_expression(
        &mut self,
        opcode: gimli::DwCfa,
        register: Option<Register>,
        expression: &Expression,
        comment: &str,
    ) {
        let number = register.map(|register| Leb128::unsigned(register.0.into()));
        let length = Leb128::unsigned(expression.0.len() as u64);
        let number = number.as_ref().map_or(&[][..], Leb128::bytes);
        self.escape(&[&[opcode.0], number, length.bytes(), &expression.0].concat(), comment);
    }

    pub fn cfa(&mut self, cfa: &Cfa) {
        match cfa {
            Cfa::Undefined => self.push("/* no rule gives the CFA from here on */"),
            Cfa::Register { register, offset } => {
                self.push(format!(".cfi_def_cfa {}, {offset}", self.register(*register)))
            }
            Cfa::Expression(expression) => {
                let comment = format!("CFA = {}", self.wording.cfa(cfa));
                self.escape_expression(
                    gimli::DW_CFA_def_cfa_expression,
                    None,
                    expression,
                    &comment,
                );
            }
        }
    }

    pub fn rule(&mut self, register: Register, rule: &Rule) {
        let name = self.register(register);
        let (opcode, expression) = match rule {
            Rule::Undefined => return self.push(format!(".cfi_undefined {name}")),
            Rule::SameValue => return self.push(format!(".cfi_same_value {name}")),
            Rule::Offset(offset) => return self.push(format!(".cfi_offset {name}, {offset}")),
            Rule::ValOffset(offset) => {
                return self.push(format!(".cfi_val_offset {name}, {offset}"));
            }
            Rule::Register(source) => {
                return self.push(format!(".cfi_register {name}, {}", self.register(*source)));
            }
            Rule::Expression(expression) => (gimli::DW_CFA_expression, expression),
            Rule::ValExpression(expression) => (gimli::DW_CFA_val_expression, expression),
        };
        let comment = format!("{} = {}", self.wording.name(register), self.wording.rule(rule));
        self.escape_expression(opcode, Some(register), expression, &comment);
    }

    pub fn restore(&mut self, register: Register) {
        self.push(format!(".cfi_restore {}", self.register(register)));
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
                self.push(format!(".cfi_def_cfa_offset {offset}"));
            }
            (Cfa::Register { offset: before, .. }, Cfa::Register { register, offset })
                if before == offset =>
            {
                self.push(format!(".cfi_def_cfa_register {}", self.register(*register)));
            }
            (_, after) => self.cfa(after),
        }
        for each in to.registers.iter().filter(|each| from.rule(each.register) != Some(&each.rule))
        {
            self.rule(each.register, &each.rule);
        }
        for each in from.registers.iter().filter(|each| to.get(each.register).is_none()) {
            self.restore(each.register);
        }
        if from.signed != to.signed {
            self.push(".cfi_negate_ra_state");
        }
    }
}

/// The directives for rows that came from a format with no DWARF opcodes.
pub(crate) fn from_rows(
    target: Target,
    info: &EntryInfo,
    rows: &[Row],
    range: std::ops::Range<Address>,
) -> Vec<Directive> {
    // Only rules that every row keeps may go into the CIE.
    let mut shared = default_row(target).unwrap_or_default();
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
