//! The frames to start from in the designer, and the changes that can be made to one.

use unwind_protocol::TargetName;
use unwind_protocol::playground::{Design, Slot, SlotKind};

/// Each with its title. The first for a target is the one that choosing the target gives.
const PRESETS: [(&str, &str); 6] = [
    ("Static link (a teaching compiler)", include_str!("presets/arm-static-link.frame")),
    ("GCC's ARM frame", include_str!("presets/arm-gcc.frame")),
    ("Frame record at the bottom", include_str!("presets/aarch64.frame")),
    ("With a frame pointer", include_str!("presets/x86_64.frame")),
    ("Without a frame pointer", include_str!("presets/x86_64-bare.frame")),
    ("Frame pointer at the CFA", include_str!("presets/riscv64.frame")),
];

const NEW_SLOT_SIZE: u32 = 8;

pub fn presets(target: TargetName) -> impl Iterator<Item = (&'static str, Design)> {
    let designs =
        PRESETS.into_iter().filter_map(|(title, text)| Some((title, Design::parse(text)?)));
    designs.filter(move |(_, design)| design.target == target)
}

/// Each names a slot by its position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SlotChange {
    Add,
    Remove(usize),
    /// Swaps it with the one below.
    Lower(usize),
    Kind(usize, SlotKind),
    Name(usize, String),
    Size(usize, u32),
    /// Points the frame pointer at it, or does without one.
    PointAt(Option<usize>),
}

impl SlotChange {
    pub fn is_typing(&self) -> bool {
        matches!(self, Self::Name(..) | Self::Size(..))
    }

    /// `None` if there is no such slot.
    pub fn apply(self, slots: &mut Vec<Slot>) -> Option<()> {
        match self {
            Self::Add => {
                let outgoing = slots.iter().position(|slot| slot.kind == SlotKind::Outgoing);
                let (kind, name) = (SlotKind::Local, String::new());
                let slot = Slot { kind, name, size: NEW_SLOT_SIZE, is_pointed_at: false };
                slots.insert(outgoing.unwrap_or(slots.len()), slot);
            }
            Self::Remove(index) => _ = (index < slots.len()).then(|| slots.remove(index))?,
            Self::Lower(index) => slots.get_mut(index..index + 2)?.reverse(),
            Self::Kind(index, kind) => {
                let slot = slots.get_mut(index)?;
                if !(slot.kind.is_data() && kind.is_data()) {
                    slot.name.clear();
                    slot.size = if kind.is_data() { NEW_SLOT_SIZE } else { 0 };
                }
                slot.kind = kind;
            }
            Self::Name(index, name) => slots.get_mut(index)?.name = name,
            Self::Size(index, size) => slots.get_mut(index)?.size = size,
            Self::PointAt(chosen) => {
                for (index, slot) in slots.iter_mut().enumerate() {
                    slot.is_pointed_at = Some(index) == chosen;
                }
            }
        }
        Some(())
    }
}
