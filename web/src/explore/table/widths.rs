//! Shares the table's width among its columns, so that nothing is cut while there is room.

use unwind_protocol::Address;
use unwind_protocol::explore::{FunctionView, Line};

/// The widest that a column grows, in characters.
pub const CODE_WIDTH: u16 = 30;
pub const RULE_WIDTH: u16 = 26;
/// The narrowest that instructions get to keep the rest in sight, and their width if that fails.
pub const MIN_CODE_WIDTH: u16 = 15;
const SCROLLING_CODE_WIDTH: u16 = 18;
/// No usual monospaced face is wider, at the sizes in table.css.
const CHARACTER: f64 = 7.25;
const SMALL_CHARACTER: f64 = 6.65;
const PADDING: u32 = 9;
pub const DIFFERS: &str = "≠ formats differ";
pub const NO_RULES: &str = "no rules";

#[derive(Clone, PartialEq)]
pub struct Widths {
    /// In pixels, for all columns but the last.
    pub columns: Vec<u32>,
    /// "Set by" has no room beside the rules, and goes on a second line below them.
    pub wraps: bool,
    pub scrolls: bool,
}

fn pixels(characters: u16) -> u32 {
    (f64::from(characters) * CHARACTER).ceil() as u32 + PADDING
}

/// The characters in a line's "Set by".
pub fn set_by_length(line: &Line) -> usize {
    let Some(row) = &line.row else { return 0 };
    let opcodes: usize = row.set_by.iter().map(|(_, name)| name.len() + "; ".len()).sum();
    let mark = if row.cells.is_empty() {
        NO_RULES
    } else if row.differs {
        DIFFERS
    } else {
        ""
    };
    opcodes.saturating_sub("; ".len()) + mark.len()
}

impl Widths {
    /// `set_by` is the longest "Set by" that is known, and `room` the table's width.
    pub fn new(view: &FunctionView, set_by: usize, room: u32) -> Self {
        let address = Address(view.subject.end - view.base).to_string().len() as u16;
        let rules = view.columns.iter().map(|column| column.width.min(RULE_WIDTH));
        let mut columns: Vec<u32> = [address].into_iter().chain(rules).map(pixels).collect();

        let has_code = view.code_width > 0;
        let least_code = if has_code { pixels(MIN_CODE_WIDTH) } else { 0 };
        let least = columns.iter().sum::<u32>() + least_code;
        let set_by = (set_by as f64 * SMALL_CHARACTER) as u32 + PADDING;
        let wraps = room > 0 && least + set_by > room;
        let scrolls = room > 0 && least > room;

        // Instructions give way until all the rest is in sight.
        if has_code {
            let spare = room.saturating_sub(least + if wraps { 0 } else { set_by });
            let widest = pixels(view.code_width.clamp(SCROLLING_CODE_WIDTH, CODE_WIDTH) + 1);
            let fitted = widest.min(least_code + spare);
            columns.insert(1, if scrolls { pixels(SCROLLING_CODE_WIDTH) } else { fitted });
        }
        Self { columns, wraps, scrolls }
    }
}
