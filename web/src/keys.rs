//! What the keys mean, wherever they have the same job.

use web_sys::KeyboardEvent;

use crate::state::intent::Direction;
use crate::state::stride::{ListMove, Stride};

fn has_command(event: &KeyboardEvent) -> bool {
    event.ctrl_key() || event.meta_key()
}

/// Ctrl+Z, and Ctrl+Shift+Z or Ctrl+Y.
pub fn undo(event: &KeyboardEvent) -> Option<Direction> {
    match (event.key().to_ascii_lowercase().as_str(), has_command(event), event.shift_key()) {
        ("z", true, false) => Some(Direction::Undo),
        ("z", true, true) | ("y", true, _) => Some(Direction::Redo),
        _ => None,
    }
}

/// Arrows move the PC by instruction, and with Shift by row.
pub fn stride(event: &KeyboardEvent) -> Option<Stride> {
    if event.alt_key() || has_command(event) {
        return None;
    }
    Some(match (event.key().as_str(), event.shift_key()) {
        ("ArrowRight" | "ArrowDown", false) => Stride::NextLine,
        ("ArrowLeft" | "ArrowUp", false) => Stride::PreviousLine,
        ("ArrowRight" | "ArrowDown" | "PageDown", _) => Stride::NextRow,
        ("ArrowLeft" | "ArrowUp" | "PageUp", _) => Stride::PreviousRow,
        ("Home", _) => Stride::First,
        ("End", _) => Stride::Last,
        _ => return None,
    })
}

/// `page` is how many items Page Up and Page Down pass.
pub fn list_move(event: &KeyboardEvent, page: i32) -> Option<ListMove> {
    Some(match event.key().as_str() {
        "ArrowDown" => ListMove::By(1),
        "ArrowUp" => ListMove::By(-1),
        "PageDown" => ListMove::By(page),
        "PageUp" => ListMove::By(-page),
        "Home" => ListMove::To(0),
        "End" => ListMove::LAST,
        "Enter" => ListMove::Enter,
        _ => return None,
    })
}
