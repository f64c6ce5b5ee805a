//! Makes up registers and memory that lead to the chosen callers.
//!
//! Where there is code, it gives the size of each frame, and the rules wherever the table is wrong.
//! The rules are run backwards, from the innermost frame out. A register or word is free until
//! some rule needs a particular value in it; what is still free at the end gets a value that is
//! easy to recognise. The innermost CFA is the same for every PC, so that slots and the user's
//! edits stay in place while the PC moves through a function.

pub(crate) mod callers;
mod draft;
pub(crate) mod maker;
mod truth;

use std::ops::ControlFlow;
use std::sync::Arc;

use unwind_core::{Cfa, Row, Rule};
use unwind_isa::{Abi, Chain, Target};
use unwind_protocol::Register;
use unwind_protocol::scenario::Method;
use unwind_stack::Capture;

use self::draft::{Draft, Planned, Probe, is_plausible};
use self::truth::Truth;
use crate::rules::Finder;
use crate::step::{Location, compute_cfa};
use crate::{Frame, Process, Rules};

/// The most callers in an example.
pub const CALLER_LIMIT: usize = 32;

/// Stands for a pointer authentication code.
const SIGNATURE: u64 = 0x2a << 48;
/// How much of each end of a frame is filled in.
const FILL_LIMIT: u64 = 0x8000;
/// How far above the stack pointer a frame pointer is put, where only an expression reads it.
const FRAME_POINTER_HEIGHT: u64 = 64;

/// The innermost frame's.
pub fn example_cfa(target: Target) -> u64 {
    if target.address_size == 4 { 0xbffc_7e00 } else { 0x7ffd_5a3c_7e00 }
}

impl Process {
    /// Replaces the registers and memory with an example: stopped at `pc`, and called from each
    /// of the return addresses in `callers` in turn.
    fn plant_example(&mut self, pc: u64, callers: &[u64], truth: &mut Truth) {
        self.capture = Capture::new(self.target());
        let Some(abi) = self.target().abi() else { return };
        let cfa = example_cfa(self.target());
        let trial = Builder::run(self, abi, cfa, pc, &[], truth);
        let height = trial.draft.frames.first().map_or(0, |frame| frame.cfa.wrapping_sub(cfa));
        let sp = cfa.wrapping_sub(height) & self.target().address_mask();
        let callers = &callers[..callers.len().min(CALLER_LIMIT)];
        self.capture = Builder::run(self, abi, sp, pc, callers, truth).finish(pc, sp);
    }
}

struct Builder<'a> {
    process: &'a Process,
    abi: &'static Abi,
    draft: Draft,
}

impl<'a> Builder<'a> {
    fn run(
        process: &'a Process,
        abi: &'static Abi,
        sp: u64,
        pc: u64,
        callers: &[u64],
        truth: &mut Truth,
    ) -> Self {
        let mut builder = Self { process, abi, draft: Draft::new(process.target(), abi, sp) };
        let Truth { found, depths, .. } = truth;
        let mut finder = Finder {
            process,
            abi,
            method: Method::Auto,
            needs_tables: false,
            chooser: None,
            found,
        };
        let mut frame = Frame::at(pc, true, abi);
        // A return address of zero ends the stack.
        for (&caller, &depth) in callers.iter().chain(&[0]).zip(&*depths) {
            let Ok(rules) = finder.find(&frame) else { break };
            let is_signal = rules.is_signal();
            if builder.add_frame(frame.pc, rules, depth, caller).is_none() {
                break;
            }
            frame = Frame::at(caller, is_signal, abi);
        }
        builder
    }

    fn add_frame(
        &mut self,
        pc: u64,
        rules: Arc<Rules>,
        depth: Option<u64>,
        caller: u64,
    ) -> Option<()> {
        let number = self.draft.frames.len();
        let sp = self.draft.settle(0, |probe| probe.value(number, self.abi.stack_pointer))?;
        self.draft.frames.push(Planned { pc, sp, cfa: sp, rules: rules.clone() });
        let cfa = self.place_cfa(number, sp, &rules, depth)?;
        self.draft.frames[number].cfa = cfa;
        let highest_slot = self.place_slots(number, &rules.row);
        self.place_caller_sp(number, highest_slot);
        self.link_chain(number, &rules.row);
        let signature = if rules.row.signed && caller != 0 { SIGNATURE } else { 0 };
        let raw = (caller ^ signature) | u64::from(self.process.is_thumb(caller.wrapping_sub(2)));
        self.set_register(number + 1, rules.return_address, raw).then_some(())
    }

    /// Makes `register` hold `value` in a frame, if nothing has decided otherwise.
    fn set_register(&mut self, frame: usize, register: Register, value: u64) -> bool {
        self.draft.solve(0, value, |probe| probe.recovered(frame, register))
    }

    fn place_cfa(
        &mut self,
        number: usize,
        sp: u64,
        rules: &Rules,
        depth: Option<u64>,
    ) -> Option<u64> {
        let row = &rules.row;
        let compute = |probe: &mut Probe| compute_cfa(&row.cfa, &mut probe.at(number))?.ok();
        let pointer = sp.wrapping_add(FRAME_POINTER_HEIGHT);
        let (natural, loads) = self.draft.try_out(pointer, compute);
        if !natural.is_some_and(is_plausible) || matches!(row.cfa, Cfa::Register { .. }) {
            let near = loads.into_iter().filter(|load| load.wrapping_sub(sp) < 0x1000).max();
            let floor = near.map_or(sp, |load| load.wrapping_add(16));
            let guess = || self.least_frame_size(row).max(self.size_so_far(rules));
            let wanted = match depth.filter(|_| near.is_none()) {
                Some(depth) => sp.wrapping_add(depth),
                None => floor.wrapping_add(guess()),
            };
            self.draft.solve(pointer, wanted & self.process.target().address_mask(), compute);
        }
        self.draft.settle(pointer, compute)
    }

    /// The room that a frame needs when its CFA is not given by the stack pointer.
    fn least_frame_size(&self, row: &Row) -> u64 {
        let mut size = self.abi.entry_cfa_offset.unsigned_abs();
        if let Cfa::Register { offset, .. } = row.cfa {
            size = size.max(offset.max(0).unsigned_abs());
        }
        for rule in &row.registers {
            size = size.max(match rule.rule {
                Rule::Offset(offset) => offset.min(0).unsigned_abs(),
                Rule::Expression(_) => 2 * FRAME_POINTER_HEIGHT,
                _ => 0,
            });
        }
        size.checked_next_multiple_of(self.abi.stack_alignment).unwrap_or(size)
    }

    /// The frame's size when the table last gave the CFA by the stack pointer, before this row.
    fn size_so_far(&self, rules: &Rules) -> u64 {
        let mut size = 0;
        let table = rules.entry().and_then(|entry| {
            let program = self.process.layout.modules[entry.module].program.as_ref()?;
            Some((program.table(entry.format)?, entry.id))
        });
        if let Some((table, id)) = table {
            table.for_each_row(id, &mut Row::default(), |row| match row.cfa {
                _ if row.start >= rules.row.start => ControlFlow::Break(()),
                Cfa::Register { register, offset } if register == self.abi.stack_pointer => {
                    size = offset.max(0).unsigned_abs();
                    ControlFlow::Continue(())
                }
                _ => ControlFlow::Continue(()),
            });
        }
        size
    }

    /// Decides whatever the addresses of the slots depend on, and returns the highest one nearby.
    fn place_slots(&mut self, number: usize, row: &Row) -> u64 {
        let Planned { sp, cfa, .. } = self.draft.frames[number];
        let has_room = cfa.wrapping_sub(sp) >= 2 * FRAME_POINTER_HEIGHT;
        let second_stack = (sp & !0xfff).wrapping_sub(0x10_0000 * (number as u64 + 1));
        let pointer = if has_room { sp.wrapping_add(FRAME_POINTER_HEIGHT) } else { second_stack };
        let in_memory = |rule: &Rule| matches!(rule, Rule::Offset(_) | Rule::Expression(_));
        let slots = row.registers.iter().filter(|rule| in_memory(&rule.rule)).filter_map(|rule| {
            self.draft.settle_address(pointer, |probe| {
                match probe.locate(number, rule.register, &rule.rule)? {
                    Location::Memory(address) => Some(address),
                    _ => None,
                }
            })
        });
        slots.filter(|slot| slot.wrapping_sub(cfa) < 0x1000).max().unwrap_or(0)
    }

    /// Where a rule restores the stack pointer, puts the caller's frame above this one's slots.
    fn place_caller_sp(&mut self, number: usize, highest_slot: u64) {
        let usual = self.draft.frames[number].cfa.wrapping_add_signed(self.abi.caller_sp_offset);
        let above_slots = if highest_slot == 0 { 0 } else { (highest_slot | 15).wrapping_add(1) };
        self.set_register(number + 1, self.abi.stack_pointer, usual.max(above_slots));
    }

    /// Adds the links of the frame pointer chain that the tables do not mention.
    fn link_chain(&mut self, number: usize, row: &Row) {
        let Planned { sp, cfa, .. } = self.draft.frames[number];
        let (fp, lr) = (self.abi.frame_pointer, self.abi.return_address);
        match (&self.process.target().arch.chain, row.rule(fp), row.rule(lr)) {
            (Chain::Back { is_required: true, .. }, ..) if cfa > sp => {
                self.draft.solve(0, cfa, |probe| probe.load(sp, self.abi.word));
            }
            // Where the record may be anywhere in the frame, the CFA is not based on it.
            (
                Chain::Records([record, ..]),
                Some(&Rule::Offset(fp_at)),
                Some(&Rule::Offset(lr_at)),
            ) if record.cfa.is_none()
                && record.return_address == Some(lr_at.wrapping_sub(fp_at)) =>
            {
                self.set_register(number, fp, cfa.wrapping_add_signed(fp_at));
            }
            _ => {}
        }
    }

    fn finish(mut self, pc: u64, sp: u64) -> Capture {
        self.fill_registers();
        let target = self.process.target();
        let mut capture = Capture::new(target);
        let word = u64::from(target.address_size);
        let mut zeros =
            |start: u64, size: u64| capture.memory.insert(start, vec![0; size as usize]);
        zeros(sp, 4 * word);
        for frame in &self.draft.frames {
            let size = frame.cfa.saturating_sub(frame.sp).min(FILL_LIMIT);
            zeros(frame.sp, size);
            zeros(frame.cfa - size, size + 3 * word);
        }
        self.draft.write_into(&mut capture);
        capture.registers.pc = Some(pc);
        capture.registers.thumb = Some(self.process.is_thumb(pc));
        capture
    }

    /// Gives register number n the value 0x100 × f + n, where f is the outermost frame to hold it.
    fn fill_registers(&mut self) {
        let abi = self.abi;
        self.set_register(self.draft.frames.len(), abi.frame_pointer, 0);
        for frame in (0..=self.draft.frames.len()).rev() {
            let registers: Vec<Register> = match frame.checked_sub(1) {
                None => abi.general.iter().copied().map(Register).collect(),
                Some(callee) => {
                    let row = &self.draft.frames[callee].rules.row;
                    row.registers.iter().map(|rule| rule.register).collect()
                }
            };
            for register in registers {
                let value = 0x100 * frame as u64 + u64::from(register.0 & 0xff);
                if !self.set_register(frame, register, value) {
                    self.draft.settle(0, |probe| probe.recovered(frame, register));
                }
            }
        }
    }
}
