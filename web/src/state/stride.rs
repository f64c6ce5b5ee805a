//! The steps that keys take: through a function, and through a list.

use unwind_protocol::Address;
use unwind_protocol::explore::FunctionView;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    NextLine,
    PreviousLine,
    NextRow,
    PreviousRow,
    First,
    Last,
}

impl Stride {
    /// The likeliest first.
    pub const ARROWS: [Self; 4] =
        [Self::NextLine, Self::PreviousLine, Self::NextRow, Self::PreviousRow];

    pub fn destination(self, view: &FunctionView, pc: Address) -> Option<Address> {
        let (line, last) = (view.line_at(pc)?, view.stops.len().checked_sub(1)?);
        let mut rows = view.row_lines.iter().map(|&first| first as usize);
        view.line_start(match self {
            Self::NextLine => last.min(line + 1),
            Self::PreviousLine => line.saturating_sub(1),
            Self::NextRow => rows.find(|&first| first > line).unwrap_or(last),
            Self::PreviousRow => rows.rfind(|&first| first < line).unwrap_or(0),
            Self::First => 0,
            Self::Last => last,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListMove {
    By(i32),
    To(u32),
    /// To the first item, unless one is selected.
    Enter,
}

impl ListMove {
    pub const LAST: Self = Self::To(u32::MAX);

    /// The position that it leads to in a list of `total` items.
    pub fn destination(self, current: Option<u32>, total: u32) -> Option<u32> {
        let wanted = match (self, current) {
            (Self::To(position), _) => position,
            (Self::By(distance), Some(current)) => current.saturating_add_signed(distance),
            (Self::By(distance), None) => (distance.max(1) - 1).cast_unsigned(),
            (Self::Enter, _) => current.unwrap_or(0),
        };
        Some(wanted.min(total.checked_sub(1)?))
    }

    /// One move that leads where this and then `next` would.
    pub fn then(self, next: Self) -> Option<Self> {
        match (self, next) {
            (Self::By(first), Self::By(second)) if first.signum() == second.signum() => {
                Some(Self::By(first.saturating_add(second)))
            }
            (_, Self::To(_)) => Some(next),
            _ => None,
        }
    }
}
