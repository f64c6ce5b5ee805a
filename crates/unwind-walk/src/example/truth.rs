//! What the code says of an example's frames: their sizes, and the rules where the table is wrong.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use unwind_check::{Checker, TrueFrame};
use unwind_core::{Program, Row};
use unwind_protocol::Address;

use crate::rules::Found;
use crate::{Basis, Process, Rules};

/// The functions that have been followed are forgotten when there are this many.
const KEPT_FUNCTIONS: usize = 64;

/// Remembers what one program's functions have shown.
#[derive(Default)]
pub(crate) struct Truths {
    functions: HashMap<Address, Rc<[TrueFrame]>>,
    /// The innermost frame has only just been called, whatever any table says.
    pub is_call: bool,
}

/// What is true of one chain of frames.
#[derive(Default)]
pub(crate) struct Truth {
    /// Holds the right rules wherever the table's are wrong.
    pub found: Found,
    /// CFA − sp of each frame, where that is a constant.
    pub depths: Vec<Option<u64>>,
    /// The code of some frame could be followed.
    pub is_from_code: bool,
}

impl Truths {
    fn of_function(&mut self, program: &Program, pc: Address) -> Option<Rc<[TrueFrame]>> {
        let function = program.function_at(pc)?;
        if self.functions.len() >= KEPT_FUNCTIONS {
            self.functions.clear();
        }
        let follow = || {
            let mut checker = Checker::new(program);
            let followed = checker.follow(function.start..function.end);
            followed.map_or(Vec::new(), |it| it.true_frames()).into()
        };
        Some(self.functions.entry(function.start).or_insert_with(follow).clone())
    }

    /// Of an example stopped at `pc`, and called from each of `callers` in turn.
    pub fn of_chain(&mut self, process: &Process, pc: u64, callers: &[u64]) -> Truth {
        let mut truth = Truth::default();
        let Some(abi) = process.target().abi() else { return truth };
        let basis = || Basis::Code { parts: Vec::new(), is_on_chain: false };
        let places = callers.iter().map(|caller| (caller.wrapping_sub(1), false));
        for (address, is_interrupted) in [(pc, true)].into_iter().chain(places) {
            let place = process.program_at(address);
            let frames = place.and_then(|(program, at)| self.of_function(program, at));
            let frame = frames.as_ref().zip(place).and_then(|(frames, (_, at))| {
                let frame = frames.get(frames.partition_point(|it| it.instruction.end <= at))?;
                frame.instruction.contains(&at).then_some(frame)
            });
            let row = match frame {
                _ if is_interrupted && self.is_call => Some(Row::at_entry(abi)),
                Some(frame) => frame.rows[usize::from(!is_interrupted)].as_deref().cloned(),
                None => None,
            };
            if let Some(row) = row {
                let rules = Arc::new(Rules::derived(basis(), row, abi));
                truth.found.prefer((address, is_interrupted), rules);
            }
            truth.depths.push(frame.and_then(|frame| frame.depth));
            truth.is_from_code |= frame.is_some();
        }
        truth
    }
}
