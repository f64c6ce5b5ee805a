//! The keys that move the PC.

use unwind_protocol::Address;
use unwind_protocol::explore::FunctionView;
use web_sys::KeyboardEvent;

/// Where a key takes the PC from `line`: arrows go by instruction, and with Shift by row.
pub fn step(view: &FunctionView, line: Option<usize>, event: &KeyboardEvent) -> Option<Address> {
    if event.alt_key() || event.ctrl_key() || event.meta_key() {
        return None;
    }
    let (line, last) = (line.unwrap_or(0), view.stops.len().checked_sub(1)?);
    let rows = || view.row_lines.iter().map(|&first| first as usize);
    let target = match (event.key().as_str(), event.shift_key()) {
        ("ArrowRight" | "ArrowDown", false) => last.min(line + 1),
        ("ArrowLeft" | "ArrowUp", false) => line.saturating_sub(1),
        ("ArrowRight" | "ArrowDown" | "PageDown", _) => {
            rows().find(|&first| first > line).unwrap_or(last)
        }
        ("ArrowLeft" | "ArrowUp" | "PageUp", _) => rows().rfind(|&first| first < line).unwrap_or(0),
        ("Home", _) => 0,
        ("End", _) => last,
        _ => return None,
    };
    event.prevent_default();
    view.line_start(target)
}
