//! Finds where an indirect jump gets its destination: from a jump table, or from one fixed slot.
//!
//! The instructions before the jump are run over terms that remember a load from a constant address.

use crate::effects::{Destination, Effect, InlineTable, Reg, Sum};

pub enum JumpSource {
    Table(JumpTable),
    /// The word at this address.
    Slot(u64),
}

/// Each target is `origin + entry × scale`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JumpTable {
    pub address: i64,
    pub size: u8,
    pub signed: bool,
    pub scale: i64,
    pub origin: i64,
}

impl InlineTable {
    /// `end` is where the jump ends. `None` if the table holds no numbers.
    pub fn after(self, end: u64) -> Option<JumpTable> {
        let (address, origin) = (end as i64, end as i64);
        Some(match self {
            Self::Halfwords(size) => JumpTable { address, size, signed: false, scale: 2, origin },
            Self::Distances => JumpTable { address, size: 4, signed: true, scale: 1, origin },
            Self::Addresses => JumpTable {
                address: address.wrapping_add(4),
                size: 4,
                signed: false,
                scale: 1,
                origin: 0,
            },
            Self::Jumps => return None,
        })
    }
}

#[derive(Clone, Copy)]
enum Term {
    Constant(i64),
    /// A constant plus an unknown index.
    Indexed(i64),
    Entry(JumpTable),
    /// The word at a constant address.
    Word(i64),
}

const INDEX: Term = Term::Indexed(0);

struct Terms<F> {
    /// The constant that a register held at the start, if any.
    known: F,
    /// The latest last.
    written: Vec<(Reg, Term)>,
}

/// `effects` lead straight to the jump, and `known` gives the registers' values before them.
pub fn trace(
    known: impl Fn(Reg) -> Option<i64>,
    effects: impl IntoIterator<Item = Effect>,
    destination: Destination,
    word: u8,
) -> Option<JumpSource> {
    let mut terms = Terms { known, written: Vec::new() };
    effects.into_iter().for_each(|effect| terms.apply(effect));
    let target = match destination {
        Destination::Computed(Sum { base, index: None, offset: 0, .. }) => terms.get(base),
        Destination::Computed(sum) => terms.sum(sum),
        Destination::Loaded(sum) => terms.load(sum, word, false),
        _ => INDEX,
    };
    match target {
        Term::Entry(table) => Some(JumpSource::Table(table)),
        Term::Word(slot) => Some(JumpSource::Slot(slot as u64)),
        Term::Constant(_) | Term::Indexed(_) => None,
    }
}

impl<F: Fn(Reg) -> Option<i64>> Terms<F> {
    fn get(&self, register: Option<Reg>) -> Term {
        let Some(register) = register else { return Term::Constant(0) };
        match self.written.iter().rfind(|(written, _)| *written == register) {
            Some(&(_, term)) => term,
            None => (self.known)(register).map_or(INDEX, Term::Constant),
        }
    }

    fn apply(&mut self, effect: Effect) {
        let (to, term) = match effect {
            Effect::Set { to, sum } => (to, self.sum(sum)),
            Effect::SetExtended { to, sum, size, signed } => {
                let index = match self.get(sum.index) {
                    Term::Entry(table) if table.size == size => {
                        Term::Entry(JumpTable { signed, ..table })
                    }
                    index => index,
                };
                (to, combine(self.get(sum.base), index, sum))
            }
            Effect::Load { to, address, size, signed } => (to, self.load(address, size, signed)),
            Effect::AddLoaded { to, address, size } => {
                let entry = self.load(address, size, false);
                (to, combine(self.get(Some(to)), entry, Sum { scale: 1, offset: 0, ..address }))
            }
            Effect::Insert { to, .. }
            | Effect::Or { to, .. }
            | Effect::Align { to, .. }
            | Effect::Displace { to, .. }
            | Effect::Pack { to, .. }
            | Effect::Clobber(to) => (to, INDEX),
            Effect::Swap(a, b) => {
                return self.written.extend([(a, self.get(Some(b))), (b, self.get(Some(a)))]);
            }
            Effect::Store { .. } | Effect::CompareStack(_) | Effect::Sign(..) => return,
        };
        self.written.push((to, term));
    }

    fn sum(&self, sum: Sum) -> Term {
        combine(self.get(sum.base), self.get(sum.index), sum)
    }

    fn load(&self, address: Sum, size: u8, signed: bool) -> Term {
        // A load is most often of the index itself, which is no entry of a jump table.
        let as_index = |term| if let Term::Entry(_) = term { INDEX } else { term };
        match combine(as_index(self.get(address.base)), as_index(self.get(address.index)), address)
        {
            Term::Constant(address) => Term::Word(address),
            Term::Indexed(address) if address != 0 && (1..=8).contains(&size) => {
                Term::Entry(JumpTable { address, size, signed, scale: 1, origin: 0 })
            }
            _ => INDEX,
        }
    }
}

fn combine(base: Term, index: Term, sum: Sum) -> Term {
    let scale = i64::from(sum.scale);
    let total = |base: i64, index: i64| {
        base.wrapping_add(index.wrapping_mul(scale)).wrapping_add(sum.offset)
    };
    match (base, index) {
        (Term::Word(_), _) => combine(INDEX, index, sum),
        (_, Term::Word(_)) => combine(base, INDEX, sum),
        (Term::Constant(base), Term::Constant(index)) => Term::Constant(total(base, index)),
        (Term::Indexed(base), Term::Constant(index)) if scale == 1 => {
            Term::Indexed(total(base, index))
        }
        (Term::Constant(base) | Term::Indexed(base), Term::Constant(_) | Term::Indexed(_)) => {
            Term::Indexed(total(base, 0))
        }
        (Term::Entry(table), Term::Constant(index)) => {
            Term::Entry(JumpTable { origin: total(table.origin, index), ..table })
        }
        (Term::Constant(base), Term::Entry(table)) => {
            let scale = table.scale.wrapping_mul(scale);
            Term::Entry(JumpTable { origin: total(base, table.origin), scale, ..table })
        }
        (Term::Entry(_), _) | (_, Term::Entry(_)) => INDEX,
    }
}
