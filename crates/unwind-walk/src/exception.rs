//! Crosses the entry of an exception whose registers the CPU pushed, as a Cortex-M does.

use unwind_isa::{ExceptionFrame, ExceptionReturn};

use crate::frame::{FoundBy, Frame};
use crate::process::Process;
use crate::stop::{End, Stop};
use crate::value::{Fault, Origin, Reason, Recovered};

/// The interrupted frame, if `caller` only stands for the return from the handler with that number.
pub(crate) fn cross(process: &Process, caller: Frame, handler: u32) -> Result<Frame, Stop> {
    match caller.raw_pc.value().and_then(process.target().arch.exception_return) {
        // A board could have code up there.
        Some(_) if process.is_code(caller.pc) => Ok(caller),
        Some(ExceptionReturn::Reset) => Err(Stop::Outermost(End::Reset)),
        Some(ExceptionReturn::Frame(layout)) => {
            interrupted(process, caller, &layout, handler).map_err(Stop::Exception)
        }
        None => Ok(caller),
    }
}

fn interrupted(
    process: &Process,
    mut frame: Frame,
    layout: &ExceptionFrame,
    handler: u32,
) -> Result<Frame, Fault> {
    let abi = frame.abi;
    let stack = layout.stack.unwrap_or(abi.stack_pointer);
    let start = frame.register(stack).value().ok_or(Fault::Register(stack))?;
    let load = |offset: u64| {
        let slot = start.wrapping_add(offset);
        process.word(slot).map(|value| (value, slot)).ok_or(Fault::Memory(slot))
    };
    let (status, status_slot) = load(layout.padding.0)?;
    let padding = if status & layout.padding.1 == 0 { 0 } else { abi.word.into() };
    let sp = start.wrapping_add(layout.size + padding) & process.target().address_mask();

    let mut recovered = vec![(
        abi.stack_pointer,
        Recovered::Known { value: sp, origin: Origin::PastException { frame: handler } },
    )];
    for &(register, offset) in &layout.saved {
        let value = match load(offset) {
            Ok((value, slot)) => Recovered::Known { value, origin: Origin::Pushed { slot } },
            Err(fault) if Some(register) == abi.program_counter => return Err(fault),
            Err(fault) => Recovered::Unknown(Reason::Failed { frame: handler, fault }),
        };
        if Some(register) == abi.program_counter {
            frame.raw_pc = value;
        }
        recovered.push((register, value));
    }
    frame.registers.retain(|(own, _)| recovered.iter().all(|(register, _)| register != own));
    frame.registers.extend(recovered);

    let pc = process.code_address(frame.raw_pc.value().unwrap_or(0));
    Ok(Frame {
        pc,
        is_interrupted: true,
        is_thumb: true,
        found_by: FoundBy::Exception { status: status_slot },
        ..frame
    })
}
