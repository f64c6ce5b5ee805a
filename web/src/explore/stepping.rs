//! The keys that move the PC.
//!
//! Keys can come faster than the page is drawn, so a step starts from the PC in the state and
//! not from the one on screen.

use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::explore::FunctionView;
use web_sys::KeyboardEvent;

use crate::state::Action;

#[derive(Clone, Copy)]
enum Stride {
    NextLine,
    PreviousLine,
    NextRow,
    PreviousRow,
    First,
    Last,
}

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
    let view = Rc::clone(view);
    Some(Action::Step(Box::new(move |pc| destination(&view, pc, stride))))
}

fn destination(view: &FunctionView, pc: Address, stride: Stride) -> Option<Address> {
    let (line, last) = (view.line_at(pc)?, view.stops.len().checked_sub(1)?);
    let mut rows = view.row_lines.iter().map(|&first| first as usize);
    view.line_start(match stride {
        Stride::NextLine => last.min(line + 1),
        Stride::PreviousLine => line.saturating_sub(1),
        Stride::NextRow => rows.find(|&first| first > line).unwrap_or(last),
        Stride::PreviousRow => rows.rfind(|&first| first < line).unwrap_or(0),
        Stride::First => 0,
        Stride::Last => last,
    })
}
