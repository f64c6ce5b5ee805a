//! Gives every fragment an address, choosing the size of each branch on the way.
//!
//! Source: the behaviour of gas 2.40.
//!
//! More than one layout can be valid, as padding may shrink when a branch grows. To settle on the
//! same one as gas, the passes go as its do: in order, guessing how far a label ahead will move.

use super::piece::{Filler, Tail, sleb128, uleb128};
use super::{Binding, Definition, LateProblem, Object, Piece, Position, SectionId, SymbolKind};
use crate::dialect::Relaxation;
use crate::error::{Limit, Problem, Result};
use crate::expr::{Base, Expr};
use crate::limits;

/// Where a pass has got to.
struct Pass {
    section: SectionId,
    /// How far this pass has moved the fragment at hand.
    stretch: i64,
    is_first: bool,
    /// For each fragment, its place in address order.
    rank: Vec<usize>,
    /// The ranks and boundaries of the alignments, in order.
    alignments: Vec<(usize, u64)>,
}

impl Object {
    pub fn lay_out(&mut self) -> Result<(), LateProblem> {
        if self.dialect.relaxation == Relaxation::Thumb {
            self.pad_code_sections();
        }
        self.is_laid_out = true;
        let mut passes: Vec<_> =
            (0..self.sections.len()).map(|n| self.plan(SectionId(n))).collect();
        for round in 0..limits::LAYOUT_PASSES {
            let mut changed = None;
            for (pass, order) in &mut passes {
                (pass.stretch, pass.is_first) = (0, round == 0);
                changed = self.run(pass, order)?.or(changed);
            }
            match changed {
                None if round > 0 => return self.check_tails(),
                Some(statement) => self.statement = statement,
                None => {}
            }
        }
        Err((self.statement.clone(), Limit::Layout.into()))
    }

    /// gas ends ARM's code on a word, and the last entry of `.ARM.exidx` reaches that far.
    fn pad_code_sections(&mut self) {
        for id in (0..self.sections.len()).map(SectionId) {
            let section = self.section(id);
            if section.is_code() && section.alignment >= 4 {
                self.stream = (id, i64::MAX);
                self.append_tail(Tail::Align { boundary: 4, most: 4, filler: Filler::Thumb });
            }
        }
    }

    fn plan(&self, id: SectionId) -> (Pass, Vec<usize>) {
        let section = self.section(id);
        let order = section.order();
        let mut rank = vec![0; order.len()];
        let mut alignments = Vec::new();
        for (place, &index) in order.iter().enumerate() {
            rank[index] = place;
            if let Some((Tail::Align { boundary, .. }, _)) = section.fragments[index].tail {
                alignments.push((place, boundary));
            }
        }
        (Pass { section: id, stretch: 0, is_first: true, rank, alignments }, order)
    }

    /// Returns a statement whose size changed.
    fn run(
        &mut self,
        pass: &mut Pass,
        order: &[usize],
    ) -> Result<Option<super::Statement>, LateProblem> {
        let (mut address, mut changed) = (0, None);
        for &index in order {
            let fragment = &mut self.sections[pass.section.0].fragments[index];
            pass.stretch = address as i64 - fragment.address as i64;
            fragment.address = address;
            address += fragment.bytes.len() as u64;
            let fragment = &self.section(pass.section).fragments[index];
            let Some((tail, statement)) = &fragment.tail else { continue };
            let end =
                Position { section: pass.section, fragment: index, offset: fragment.bytes.len() };
            let size = self.size_of(tail, end, fragment.tail_size, pass);
            address = address.saturating_add(size);
            if address > limits::OUTPUT_BYTES {
                return Err((statement.clone(), Limit::Output.into()));
            }
            if size != fragment.tail_size {
                changed = Some(statement.clone());
                self.sections[pass.section.0].fragments[index].tail_size = size;
            }
        }
        Ok(changed)
    }

    fn check_tails(&self) -> Result<(), LateProblem> {
        let fragments = self.sections.iter().flat_map(|section| &section.fragments);
        let size = fragments.map(|fragment| fragment.tail_size).sum();
        self.check_room(size).map_err(|problem| (self.statement.clone(), problem))
    }

    fn size_of(&self, tail: &Tail, at: Position, last_size: u64, pass: &Pass) -> u64 {
        let address = self.address(at);
        match tail {
            Tail::Choice(forms) => self.choose(forms, at, last_size, pass),
            Tail::Align { boundary, most, .. } => {
                Some(address.next_multiple_of(*boundary) - address)
                    .filter(|n| n <= most)
                    .unwrap_or(0)
            }
            Tail::PrefixGuard => 4 * u64::from(address % 64 == 60),
            _ if pass.is_first => 0,
            Tail::Space { .. } | Tail::Until { .. } => self.gap(tail, at).unwrap_or(0),
            // Never shrinking is what makes an exception table's padding settle.
            Tail::Leb128 { value, is_signed } => {
                last_size.max(leb128(value.constant(self).unwrap_or(0), *is_signed, 0).len() as u64)
            }
        }
    }

    fn gap(&self, tail: &Tail, at: Position) -> Result<u64> {
        let size = match tail {
            Tail::Space { size, .. } => size.value(self)?.constant(),
            Tail::Until { offset, .. } => {
                let value = offset.value(self)?;
                let is_here = value.plus.is_none_or(|base| base == Base::Section(at.section));
                is_here.then(|| value.number.wrapping_sub(self.address(at) as i64))
            }
            _ => Some(0),
        };
        u64::try_from(size.ok_or(Problem::NeedsLinker)?).map_err(|_| Problem::MovesBackwards)
    }

    fn choose(&self, forms: &[Piece], at: Position, last_size: u64, pass: &Pass) -> u64 {
        let size = |form: &Piece| form.bytes.len() as u64;
        let relaxation = self.dialect.relaxation;
        let may_shrink = relaxation == Relaxation::ByLinker
            || relaxation == Relaxation::Thumb && pass.stretch > 0;
        let fits = |form: &&Piece| {
            (may_shrink || size(form) >= last_size) && self.reaches(form, at, pass) == Some(true)
        };
        forms.iter().find(fits).or(forms.last()).map_or(0, size)
    }

    fn reaches(&self, form: &Piece, at: Position, pass: &Pass) -> Option<bool> {
        let fixup = form.fixups.first()?;
        let value = fixup.value.value(self).ok()?;
        if value.plus != Some(Base::Section(at.section)) || self.is_left_to_linker(fixup) {
            return None;
        }
        if pass.is_first && self.dialect.relaxation != Relaxation::ByLinker {
            return Some(true);
        }
        let address = self.address(at);
        let mut target = value.number;
        let label = fixup.value.symbol().and_then(|id| self.symbols[id].definition.as_ref());
        if let Some(Definition::Label(label)) = label.filter(|_| pass.stretch != 0)
            && label.section == at.section
            && pass.rank[label.fragment] > pass.rank[at.fragment]
        {
            let moved = self.expected_move(pass.rank[at.fragment], pass.rank[label.fragment], pass);
            target = target.wrapping_add(moved);
            if self.dialect.relaxation == Relaxation::Growing && target < address as i64 {
                return Some(true);
            }
        }
        let origin = fixup.field.origin(address + fixup.offset as u64)?;
        Some(fixup.field.holds(target.wrapping_sub(origin)))
    }

    /// How far this pass is likely to move a fragment that it has not reached.
    fn expected_move(&self, from: usize, to: usize, pass: &Pass) -> i64 {
        let first = pass.alignments.partition_point(|&(rank, _)| rank < from);
        let mut between = pass.alignments[first..].iter().take_while(|&&(rank, _)| rank < to);
        match self.dialect.relaxation {
            Relaxation::ByLinker => 0,
            Relaxation::Thumb => {
                between.fold(pass.stretch, |n, &(_, boundary)| n - n % boundary as i64)
            }
            Relaxation::Growing if pass.stretch > 0 && between.next().is_some() => 0,
            Relaxation::Growing => pass.stretch,
        }
    }

    /// Whether gas keeps the long form, as another file may supply the target.
    fn is_left_to_linker(&self, fixup: &super::Fixup) -> bool {
        let Some(symbol) = fixup.value.symbol().map(|id| &self.symbols[id]) else { return false };
        let is_exported = symbol.binding == Binding::Global && !symbol.is_hidden;
        let is_thumb_branch = !fixup.field.rounds_origin;
        symbol.binding == Binding::Weak
            || match self.dialect.relaxation {
                Relaxation::ByLinker => false,
                Relaxation::Thumb if is_thumb_branch => {
                    is_exported || symbol.kind == SymbolKind::Function && !symbol.is_thumb
                }
                Relaxation::Thumb => symbol.kind == SymbolKind::Function && symbol.is_thumb,
                Relaxation::Growing => {
                    symbol.kind == SymbolKind::IndirectFunction
                        || is_exported && matches!(fixup.value, Expr::Plt(_))
                }
            }
    }

    /// What a tail became, given the size that layout chose.
    pub(super) fn settled(&self, tail: &Tail, at: Position, size: u64) -> Result<Piece> {
        let size = size as usize;
        Ok(match tail {
            Tail::Choice(forms) => {
                forms.iter().find(|form| form.bytes.len() == size).cloned().unwrap_or_default()
            }
            Tail::Align { filler, .. } => self.padding(*filler, size).into(),
            Tail::PrefixGuard => self.padding(Filler::Code, size).into(),
            Tail::Space { byte, .. } | Tail::Until { byte, .. } => {
                self.gap(tail, at)?;
                vec![*byte; size].into()
            }
            Tail::Leb128 { value, is_signed } => {
                leb128(value.constant(self).unwrap_or(0), *is_signed, size).into()
            }
        })
    }
}

/// Padded to at least `size` bytes.
fn leb128(value: i64, is_signed: bool, size: usize) -> Vec<u8> {
    let mut bytes = if is_signed { sleb128(value) } else { uleb128(value as u64) };
    while bytes.len() < size {
        let last = bytes.len() - 1;
        bytes[last] |= 0x80;
        bytes.push(if is_signed && value < 0 { 0x7f } else { 0 });
    }
    bytes
}
