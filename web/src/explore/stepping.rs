//! The keys that move the PC.
//!
//! Keys can come faster than the page is drawn, so a step starts from the PC in the state and
//! not from the one on screen.

use std::rc::Rc;

use unwind_protocol::explore::FunctionView;
use web_sys::KeyboardEvent;

use crate::state::{Action, Stride};

/// What a key does to the PC: arrows go by instruction, and with Shift by row.
pub fn step(view: &Rc<FunctionView>, event: &KeyboardEvent) -> Option<Action> {
    if event.alt_key() || event.ctrl_key() || event.meta_key() {
        return None;
    }
    let stride = match (event.key().as_str(), event.shift_key()) {
        ("ArrowRight" | "ArrowDown", false) => Stride::NextLine,
        ("ArrowLeft" | "ArrowUp", false) => Stride::PreviousLine,
        ("ArrowRight" | "ArrowDown" | "PageDown", _) => Stride::NextRow,
        ("ArrowLeft" | "ArrowUp" | "PageUp", _) => Stride::PreviousRow,
        ("Home", _) => Stride::First,
        ("End", _) => Stride::Last,
        _ => return None,
    };
    event.prevent_default();
    Some(Action::Step(Rc::clone(view), stride))
}
