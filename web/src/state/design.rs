//! The frames to start from in the designer, and the changes that can be made to one.

use unwind_protocol::TargetName;
use unwind_protocol::playground::{Design, PlacedSlot, Slot, SlotKind};
use unwind_protocol::stack::{StackLine, StackView};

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

/// Decimal, or hex after `0x`.
pub fn parse_size(text: &str) -> Option<u32> {
    let text = text.trim().to_ascii_lowercase();
    let (digits, radix) = text.strip_prefix("0x").map_or((&*text, 10), |digits| (digits, 16));
    let is_number = !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
    is_number.then(|| u32::from_str_radix(digits, radix).unwrap_or(u32::MAX))
}

/// Labels the words of a stack of designed frames with the names of their slots.
pub fn name_words(view: &mut StackView, design: &Design, placed: &[PlacedSlot]) {
    // The outermost frame is `_start`'s, which is not designed.
    let cfas = view.frames.iter().filter(|it| it.number + 1 < view.frame_count);
    let cfas: Vec<u64> = cfas.filter_map(|frame| frame.cfa).collect();
    let named = || {
        design.slots.iter().zip(placed).filter(|(it, _)| it.kind.is_data() && !it.name.is_empty())
    };
    let name_at = |address: u64| {
        let mut slots = cfas.iter().flat_map(|&cfa| named().map(move |slot| (cfa, slot)));
        slots.find_map(|(cfa, (slot, place))| {
            let offset = address.wrapping_sub(cfa.wrapping_add_signed(place.from_cfa));
            let suffix = if offset == 0 { String::new() } else { format!(" +{offset}") };
            (offset < place.size.into()).then(|| slot.name.clone() + &suffix)
        })
    };

    for line in &mut view.lines {
        match line {
            StackLine::Word(word) if word.role.is_none() => {
                if let Some(name) = name_at(word.address) {
                    word.label = name + if word.is_edited { " · edited" } else { "" };
                }
            }
            StackLine::Gap { label, reveal, frame: Some(_) } => {
                label.extend(name_at(*reveal).map(|name| format!(", from {name}")));
            }
            _ => {}
        }
    }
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

#[test]
fn a_size_is_a_whole_number() {
    let cases =
        [("16", Some(16)), (" 0X10", Some(16)), ("08", Some(8)), ("99999999999", Some(u32::MAX))];
    for (text, size) in
        cases.into_iter().chain(["1.5", "-8", "+8", "0x", "", "1a"].map(|it| (it, None)))
    {
        assert_eq!(parse_size(text), size, "{text}");
    }
}
