//! Which versions of SFrame can express a function's rows.
//!
//! Source: The SFrame Format, as of binutils 2.46. This is about the format: an assembler may drop
//! a function that the format could hold, or write it wrongly.

use unwind_core::{Algebra, Cfa, EntryInfo, Row, RowKind, Rule, Term, Terms, Wording};
use unwind_isa::{Abi, EntryReturnAddress, Sframe, Target};
use unwind_protocol::{Address, Register, Text};

/// Stands for a version after the last.
const NEVER: u8 = 4;
/// Version 3 counts a function's rows in 16 bits.
const MAX_ROWS_IN_V3: usize = 0xffff;

/// The row that asks the most of SFrame.
pub(crate) struct Obstacle {
    pub pc: Address,
    /// The first version that can express it.
    version: u8,
    why: Text,
}

pub(crate) struct Fit {
    /// Whether versions 1, 2 and 3 can express the function.
    pub versions: [bool; 3],
    pub obstacle: Option<Obstacle>,
}

impl Fit {
    pub fn of(target: Target, info: &EntryInfo, rows: &[Row], is_plt: bool) -> Option<Self> {
        let cpu = target.arch.sframe.as_ref().filter(|_| target.address_size == 8)?;
        let (first, abi) = (cpu.first_version, target.abi()?);
        let mut obstacle = None::<Obstacle>;
        // SFrame repeats a block of rows where DWARF computes a PLT's CFA from the PC.
        for row in rows.iter().filter(|_| !is_plt) {
            let needed = obstacle.as_ref().map_or(first, |worst| worst.version);
            let needs = Needs { target, cpu, abi, info, row, beyond: needed };
            obstacle = needs.worst().or(obstacle);
        }
        let needed = obstacle.as_ref().map_or(first, |worst| worst.version);
        let versions = [1, 2, 3].map(|v| v >= needed && (v < 3 || rows.len() <= MAX_ROWS_IN_V3));
        Some(Self { versions, obstacle })
    }

    pub fn describe(&self) -> Text {
        let able = match self.versions {
            [true, true, true] => "SFrame 1, 2 and 3 can express this function",
            [false, true, true] => "SFrame 2 and 3 can express this function, but not 1",
            [false, false, true] => "only SFrame 3 can express this function",
            [false, false, false] => "no version of SFrame can express this function",
            _ => "SFrame 3 cannot hold this many rows, though earlier versions can",
        };
        match &self.obstacle {
            Some(obstacle) => Text::from(able).plain(": ").then(obstacle.why.clone()),
            None => able.into(),
        }
    }
}

struct Needs<'a> {
    target: Target,
    cpu: &'a Sframe,
    abi: &'a Abi,
    info: &'a EntryInfo,
    row: &'a Row,
    /// Only what needs a later version than this is of interest.
    beyond: u8,
}

type Need = Option<(u8, Text)>;

impl Needs<'_> {
    fn worst(&self) -> Option<Obstacle> {
        let needs = match self.row.kind {
            RowKind::Outermost => {
                [self.need(2, || "the return address is undefined".into()), None, None, None]
            }
            _ => [
                self.signal(),
                self.saved(self.abi.frame_pointer),
                self.saved(self.info.return_address),
                self.cfa(),
            ],
        };
        let (version, why) = needs.into_iter().flatten().max_by_key(|&(version, _)| version)?;
        Some(Obstacle { pc: self.row.start, version, why })
    }

    fn need(&self, version: u8, why: impl FnOnce() -> Text) -> Need {
        (version > self.beyond).then(|| (version, why()))
    }

    fn terms(&self) -> Terms {
        Terms { target: self.target, pc: self.row.start }
    }

    fn signal(&self) -> Need {
        self.need(3, || "it is a signal frame".into()).filter(|_| self.row.kind == RowKind::Signal)
    }

    fn cfa(&self) -> Need {
        let (sp, fp) = (self.abi.stack_pointer, self.abi.frame_pointer);
        let stated = |more| {
            Text::from("the CFA is ")
                .then(Wording::new(self.target, self.info.return_address).cfa(&self.row.cfa))
                .plain(more)
        };
        let is_usual = |register| register == sp || register == fp;
        if let Cfa::Register { register, offset } = self.row.cfa
            && is_usual(register)
            && i32::try_from(offset).is_ok()
        {
            return None;
        }
        match self.terms().cfa(&self.row.cfa).filter(is_flexible) {
            Some(Term { register: Some(register), loads, .. }) if loads.is_empty() => {
                match is_usual(register) {
                    true => None,
                    false => self
                        .need(3, || stated(", based on neither the stack nor the frame pointer")),
                }
            }
            Some(_) => self.need(3, || stated(", a load from memory")),
            None => self
                .need(NEVER, || stated(", which is more than a register, an offset and one load")),
        }
    }

    /// The return address or the frame pointer.
    fn saved(&self, column: Register) -> Need {
        let is_return_address = column == self.info.return_address;
        let name =
            if is_return_address { "the return address" } else { "the caller's frame pointer" };
        let rule = self.row.rule(column).unwrap_or(&Rule::SameValue);
        let wording = Wording::new(self.target, self.info.return_address);
        let stated = |more| Text::from(name).plain(" is ").then(wording.rule(rule)).plain(more);
        let in_register = |holder: Register| {
            let version = if self.cpu.has_register_rules { 2 } else { 3 };
            let stated = || Text::from(name).plain(" is in ").then(wording.register(holder));
            self.need(version, || stated().plain(UNTRACKED))
        };
        match *rule {
            Rule::SameValue if column != self.abi.return_address && is_return_address => {
                in_register(column)
            }
            Rule::SameValue | Rule::Undefined => None,
            Rule::Register(holder) => in_register(holder),
            Rule::Offset(offset) if is_return_address => match self.abi.entry_return_address {
                EntryReturnAddress::OnStack(usual) if offset != usual => {
                    self.need(3, || stated(", not just below the CFA"))
                }
                _ => None,
            },
            Rule::Offset(_) => {
                let is_alone =
                    !matches!(self.row.rule(self.info.return_address), Some(Rule::Offset(_)));
                let why = || "the frame pointer is saved while the return address is not".into();
                let has_link = self.abi.entry_return_address == EntryReturnAddress::LinkRegister;
                (is_alone && has_link && !self.cpu.has_register_rules).then(|| self.need(3, why))?
            }
            Rule::ValOffset(_) | Rule::Expression(_) | Rule::ValExpression(_) => {
                let terms = self.terms();
                let cfa = Term { register: Some(self.abi.stack_pointer), ..terms.number(0) };
                match terms
                    .recover(column, rule, cfa)
                    .filter(is_flexible)
                    .and_then(|term| term.register)
                {
                    Some(base)
                        if base == self.abi.stack_pointer || base == self.abi.frame_pointer =>
                    {
                        self.need(3, || stated(", not at an offset from the CFA"))
                    }
                    Some(_) => self.need(3, || stated(", on a second stack").plain(UNTRACKED)),
                    None => self.need(NEVER, || {
                        stated(", which is more than a register, an offset and one load")
                    }),
                }
            }
        }
    }
}

const UNTRACKED: &str =
    "; SFrame does not restore that register, so this works in the innermost frame only";

/// Whether a flexible row can hold it: a register plus an offset, and then at most a load.
fn is_flexible(term: &Term) -> bool {
    term.register.is_some() && i32::try_from(term.offset).is_ok() && matches!(*term.loads, [] | [0])
}
