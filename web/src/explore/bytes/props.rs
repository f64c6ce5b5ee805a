//! What the panel and each of its records are given.

use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::explore::FunctionView;
use yew::prelude::*;

use crate::explore::pointer::Pointer;

#[derive(Clone, Properties, PartialEq)]
pub struct BytesPanelProps {
    pub view: Rc<FunctionView>,
    /// The start of the selected row.
    pub row: Address,
    pub pointer: Pointer,
    pub on_point: Callback<Pointer>,
    pub on_go: Callback<Address>,
    /// Whatever the user last chose.
    pub starts_open: bool,
}
