//! Takes frames from another unwinder's list, where there is no memory to find them by.

use std::sync::Arc;

use unwind_isa::Abi;
use unwind_protocol::scenario::Method;

use crate::frame::{FoundBy, Frame};
use crate::process::Process;
use crate::rules::table;
use crate::stop::{End, Stop};

/// A list may name the call where a walk names the address after it.
pub(crate) const LONGEST_CALL: u64 = 4;
/// The PC of a frame whose address is not known. No module holds it.
const NOWHERE: u64 = u64::MAX;

/// Goes on from where the walk stopped, if the list has the same frame there and more after it.
pub(crate) fn go_on(
    process: &Process,
    abi: &'static Abi,
    method: Method,
    frames: &mut Vec<Frame>,
    stop: Stop,
) -> Stop {
    let (listed, done) = (&process.layout.listed, frames.len());
    let agrees = |last: &Frame| {
        listed[done - 1].address.is_some_and(|address| address.abs_diff(last.pc) <= LONGEST_CALL)
    };
    if listed.len() <= done
        || matches!(stop, Stop::Outermost(_))
        || !process.capture.edits.is_empty()
        || !frames.last().is_none_or(agrees)
    {
        return stop;
    }

    let mut stop = Stop::ListEnds;
    for (position, placed) in (0..).zip(listed).skip(done) {
        let follows_signal =
            frames.last().and_then(|it| it.rules.as_ref()).is_some_and(|it| it.is_signal());
        let is_return = placed.listed.is_return && placed.address.is_some() && !follows_signal;
        let pc = placed.address.map_or(NOWHERE, |address| process.target().code_address(address));
        let frame = Frame { found_by: FoundBy::List(position), ..Frame::at(pc, !is_return, abi) };

        let rules = table::find(process, method, frame.lookup_pc());
        stop = match &rules {
            Ok(rules) if rules.is_outermost() => Stop::Outermost(End::Undefined),
            _ if process.starts_in(&frame) => Stop::Outermost(End::EntryFunction),
            _ if !placed.has_file && placed.listed.module.is_some() => Stop::MissingModule,
            Ok(_) | Err(Stop::OutsideCode) => Stop::ListEnds,
            Err(stop) => stop.clone(),
        };
        frames.push(Frame { rules: rules.ok().map(Arc::new), ..frame });
    }
    stop
}
