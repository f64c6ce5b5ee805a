//! The steps that the PC can take through a function.

use unwind_protocol::Address;
use unwind_protocol::explore::FunctionView;

#[derive(Clone, Copy)]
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
