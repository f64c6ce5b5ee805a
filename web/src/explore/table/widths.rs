//! Shares the table's width among its columns, so that nothing is cut while there is room.

use unwind_protocol::Address;
use unwind_protocol::explore::{FunctionView, Line};

/// The widest that a column grows, in characters.
pub const CODE_WIDTH: u16 = 30;
pub const RULE_WIDTH: u16 = 26;
/// Instructions give way to "Set by" down to the first, and to the rules down to the second.
const USUAL_CODE_WIDTH: u16 = 18;
pub const MIN_CODE_WIDTH: u16 = 14;
/// No usual monospaced face is wider, at the sizes in function.css.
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
    opcodes + mark.len()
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
        let usual =
            least + u32::from(has_code) * (pixels(USUAL_CODE_WIDTH) - pixels(MIN_CODE_WIDTH));
        let wraps = room > 0 && usual + set_by > room;

        // Instructions give way until all the rest is in sight.
        if has_code {
            let spare = room.saturating_sub(least + if wraps { 0 } else { set_by });
            let widest = pixels(view.code_width.clamp(USUAL_CODE_WIDTH, CODE_WIDTH) + 1);
            columns.insert(1, widest.min(least_code + spare));
        }
        Self { columns, wraps, scrolls: room > 0 && least > room }
    }
}
