//! Finds the jump table behind an indirect jump.
//!
//! The instructions before the jump are run again over terms that remember a load from a constant
//! address. The table's length is not worked out, since Rust and unreachable defaults leave no
//! comparison to read it from: entries are taken while they lead into the function, and the caller
//! uses them only to reach code that nothing else does.

use unwind_core::Image;
use unwind_isa::effects::{Destination, Effect, Reg, Sum};
use unwind_protocol::Address;

use crate::machine::{Machine, State, members};

const MAX_ENTRIES: u64 = 1 << 14;
const ENTRIES_PER_READ: u64 = 128;

/// Each target is `origin + entry × scale`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct JumpTable {
    address: i64,
    size: u8,
    signed: bool,
    scale: i64,
    origin: i64,
}

#[derive(Clone, Copy)]
enum Term {
    Constant(i64),
    /// A constant plus an unknown index.
    Indexed(i64),
    Entry(JumpTable),
}

const INDEX: Term = Term::Indexed(0);

struct Terms([Term; Reg::COUNT]);

impl JumpTable {
    /// `state` holds before `effects`, which lead straight to the jump.
    pub fn find(
        machine: &Machine,
        state: &State,
        effects: impl Iterator<Item = Effect>,
        destination: Destination,
    ) -> Option<Self> {
        // One path's index can be a constant, which must not hide the rest of the table.
        let term = |number| match state.get(Reg(number as u8)).as_number() {
            Some(address) if !(-256..256).contains(&address) => Term::Constant(address),
            _ => INDEX,
        };
        let mut terms = Terms(std::array::from_fn(term));
        effects.for_each(|effect| terms.apply(effect));
        let target = match destination {
            Destination::Computed(sum) => terms.sum(sum),
            Destination::Loaded(sum) => terms.load(sum, machine.word, false),
            Destination::Direct(_) | Destination::Unknown => INDEX,
        };
        if let Term::Entry(table) = target { Some(table) } else { None }
    }

    /// The targets, as far as `is_target` accepts them.
    pub fn targets<T>(
        self,
        image: &Image,
        mut is_target: impl FnMut(Address) -> Option<T>,
    ) -> Vec<T> {
        let (size, mask) = (u64::from(self.size), image.target.address_mask());
        let unused_bits = 64 - 8 * u32::from(self.size);
        let mut targets = Vec::new();
        for first in (0..MAX_ENTRIES).step_by(ENTRIES_PER_READ as usize) {
            let start = Address(self.address as u64 & mask) + first * size;
            let bytes = image.read(start, ENTRIES_PER_READ * size).unwrap_or_default();
            for (n, bytes) in (0..).zip(bytes.chunks_exact(self.size.into())) {
                let entry = match image.target.endian.read(bytes) {
                    // The dynamic linker fills in the tables of computed gotos.
                    0 if self.origin == 0 => {
                        image.pointer_at(start + n * size).map_or(0, |a| a.0 as i64)
                    }
                    entry if self.signed => (entry << unused_bits) as i64 >> unused_bits,
                    entry => entry as i64,
                };
                let target = self.origin.wrapping_add(entry.wrapping_mul(self.scale));
                match is_target(Address(target as u64 & mask)) {
                    Some(target) => targets.push(target),
                    None => return targets,
                }
            }
            if (bytes.len() as u64) < ENTRIES_PER_READ * size {
                break;
            }
        }
        targets
    }
}

impl Terms {
    fn get(&self, register: Option<Reg>) -> Term {
        register.map_or(Term::Constant(0), |register| self.0[usize::from(register.0)])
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
            Effect::Insert { to, .. } | Effect::Align { to, .. } | Effect::Displace { to, .. } => {
                (to, INDEX)
            }
            Effect::Clobber(set) => {
                return members(set).for_each(|to| self.0[usize::from(to.0)] = INDEX);
            }
            Effect::Store { .. } | Effect::CompareStack(_) | Effect::Sign(_) => return,
        };
        self.0[usize::from(to.0)] = term;
    }

    fn sum(&self, sum: Sum) -> Term {
        combine(self.get(sum.base), self.get(sum.index), sum)
    }

    fn load(&self, address: Sum, size: u8, signed: bool) -> Term {
        // A load is most often of the index itself, which is no entry of a jump table.
        let as_index = |term| if let Term::Entry(_) = term { INDEX } else { term };
        match combine(as_index(self.get(address.base)), as_index(self.get(address.index)), address)
        {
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
