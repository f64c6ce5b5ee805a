//! The text of a grid's cells. A few hundred make up nearly all of a table, so each is worded once.

use unwind_core::{Cfa, Rule, Wording};
use unwind_protocol::Register;

/// Spaces follow a cell up to this size, so that it and its padding are one copy of a fixed size.
pub(super) const PADDED: usize = 32;
const SLOTS: usize = 1024;
/// Past this many bytes, the next entry starts afresh.
const MAX_KEPT: usize = 256 << 10;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    start: u32,
    len: u32,
}

impl Cell {
    /// The register has no rule.
    pub const NO_RULE: Self = Self { start: 0, len: 1 };
    pub const CFA_TITLE: Self = Self { start: PADDED as u32, len: 3 };

    pub fn len(self) -> usize {
        self.len as usize
    }
}

/// The cells that are worth remembering.
#[derive(Clone, Copy, PartialEq)]
struct Key {
    /// A title has no offset, and a saved register's place no register.
    register: Option<Register>,
    offset: Option<i64>,
}

#[derive(Default)]
pub(super) struct Cells {
    text: Vec<u8>,
    wording: Option<Wording>,
    /// A newer key takes the slot of an older one.
    known: Vec<Option<(Key, Cell)>>,
}

impl Cells {
    /// To be called before each entry. It may end the life of all earlier cells.
    pub fn prepare(&mut self, wording: Wording) {
        if self.wording.replace(wording) != Some(wording) || self.text.len() > MAX_KEPT {
            self.text.clear();
            self.known.clear();
            self.known.resize(SLOTS, None);
            self.add(&"-");
            self.add(&"CFA");
        }
    }

    pub fn text(&self, cell: Cell) -> &[u8] {
        &self.text[cell.start as usize..][..cell.len()]
    }

    #[inline]
    pub fn padded(&self, cell: Cell) -> Option<&[u8; PADDED]> {
        self.text[cell.start as usize..].first_chunk()
    }

    #[inline]
    pub fn title(&mut self, register: Register, wording: &Wording) -> Cell {
        let key = Key { register: Some(register), offset: None };
        self.remembered(key, |cells| cells.add(&wording.name(register)))
    }

    #[inline]
    pub fn cfa(&mut self, cfa: &Cfa, wording: &Wording) -> Cell {
        let word = |cells: &mut Self| cells.add(&wording.cfa(cfa));
        match *cfa {
            Cfa::Register { register, offset } => {
                self.remembered(Key { register: Some(register), offset: Some(offset) }, word)
            }
            _ => word(self),
        }
    }

    #[inline]
    pub fn rule(&mut self, rule: &Rule, wording: &Wording) -> Cell {
        let word = |cells: &mut Self| cells.add(&wording.rule(rule));
        match *rule {
            Rule::Offset(offset) => {
                self.remembered(Key { register: None, offset: Some(offset) }, word)
            }
            _ => word(self),
        }
    }

    #[inline]
    fn remembered(&mut self, key: Key, word: impl FnOnce(&mut Self) -> Cell) -> Cell {
        let register = key.register.map_or(0, |register| u64::from(register.0) + 1);
        let mixed =
            (register << 40 ^ key.offset.unwrap_or(1) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = (mixed >> (64 - SLOTS.ilog2())) as usize;
        match self.known[slot] {
            Some((known, cell)) if known == key => cell,
            _ => {
                let cell = word(self);
                self.known[slot] = Some((key, cell));
                cell
            }
        }
    }

    #[cold]
    fn add(&mut self, text: &dyn ToString) -> Cell {
        let start = self.text.len();
        self.text.extend(text.to_string().bytes());
        let len = self.text.len() - start;
        self.text.resize(start + len.max(PADDED), b' ');
        Cell { start: start as u32, len: len as u32 }
    }
}
