//! The flow and the effects of x86-64 and i386 instructions.
//!
//! iced-x86 lists what any instruction writes. The few that can move the stack pointer, or copy
//! a whole register, are spelled out here. A call's push of the return address is not an effect:
//! the callee's return undoes it.

use std::cell::RefCell;

use iced_x86::{
    Code as Opcode, Decoder, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory,
    Mnemonic, OpAccess, OpKind, Register,
};
use unwind_protocol::Address;

use crate::effects::{Condition, Destination, Effect, Effects, Flow, Reg, Sum};
use crate::instruction::{Code, Decoded, LONGEST_INSTRUCTION, Reference};

/// DWARF numbers of the x86-64 registers, in the order of their encodings.
const NUMBERS_64: [u8; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];

const LOCK: u8 = 0xf0;

thread_local! {
    static INFO: RefCell<InstructionInfoFactory> = RefCell::new(InstructionInfoFactory::new());
}

pub(super) fn decode<const WORD: u8>(code: &Code, out: &mut Effects) -> Option<Decoded> {
    let (sp, fp) = if WORD == 8 { (Reg(7), Reg(6)) } else { (Reg(4), Reg(5)) };
    let i = &fetch(code, WORD)?;
    let flow = Mode { word: WORD, sp, fp }.lower(i, out);
    let is_far_return = matches!(flow, Flow::Return { .. }) && i.mnemonic() != Mnemonic::Ret;
    let reference = i.is_ip_rel_memory_operand().then(|| Address(i.ip_rel_memory_address()));
    Some(Decoded {
        reference: reference.map(Reference::Address),
        is_landing_pad: matches!(i.code(), Opcode::Endbr64 | Opcode::Endbr32),
        skippable: u8::from(code.bytes[0] == LOCK),
        ..Decoded::new(i.len(), flow, !is_far_return)
    })
}

/// `fstcw` and its kin are two instructions to the CPU, `wait` and a no-wait form. Assemblers and
/// objdump treat the pair as one, and so does this.
#[inline(always)]
pub(super) fn fetch(code: &Code, word: u8) -> Option<Instruction> {
    let bytes = &code.bytes[..code.bytes.len().min(LONGEST_INSTRUCTION)];
    let mut decoder =
        Decoder::with_ip(8 * u32::from(word), bytes, code.address.0, DecoderOptions::NONE);
    let first = decoder.decode();
    if first.code() == Opcode::Wait {
        let mut pair = decoder.decode();
        if let Some(opcode) = waiting_form(pair.code()) {
            pair.set_code(opcode);
            pair.set_len(first.len() + pair.len());
            return Some(pair);
        }
    }
    (!first.is_invalid()).then_some(first)
}

fn waiting_form(no_wait: Opcode) -> Option<Opcode> {
    Some(match no_wait {
        Opcode::Fnclex => Opcode::Fclex,
        Opcode::Fninit => Opcode::Finit,
        Opcode::Fnsave_m108byte => Opcode::Fsave_m108byte,
        Opcode::Fnstcw_m2byte => Opcode::Fstcw_m2byte,
        Opcode::Fnstenv_m28byte => Opcode::Fstenv_m28byte,
        Opcode::Fnstsw_AX => Opcode::Fstsw_AX,
        Opcode::Fnstsw_m2byte => Opcode::Fstsw_m2byte,
        _ => return None,
    })
}

struct Mode {
    word: u8,
    sp: Reg,
    fp: Reg,
}

impl Mode {
    fn lower(&self, i: &Instruction, out: &mut Effects) -> Flow {
        let near = || Address(i.near_branch_target());
        match i.flow_control() {
            FlowControl::Next if self.is_padding(i) => Flow::Padding,
            FlowControl::Next if i.mnemonic() == Mnemonic::Hlt => Flow::Interrupt,
            FlowControl::Next => {
                if out.0.is_some() && self.spell_out(i, out).is_none() {
                    self.list_writes(i, out);
                }
                Flow::Next
            }
            FlowControl::ConditionalBranch => match i.mnemonic() {
                Mnemonic::Je => Flow::branch(near(), Condition::Equal),
                Mnemonic::Jne => Flow::branch(near(), Condition::NotEqual),
                Mnemonic::Loop | Mnemonic::Loope | Mnemonic::Loopne => {
                    self.list_writes(i, out);
                    Flow::branch(near(), Condition::Other)
                }
                _ => Flow::branch(near(), Condition::Other),
            },
            FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => {
                Flow::Jump(self.destination(i))
            }
            // i386 makes system calls through `gs`.
            FlowControl::IndirectCall if self.word == 4 && i.segment_prefix() == Register::GS => {
                out.push(Effect::Clobber(Reg(0)));
                Flow::Call(Destination::Kernel)
            }
            FlowControl::Call | FlowControl::IndirectCall if i.mnemonic() == Mnemonic::Call => {
                Flow::Call(self.destination(i))
            }
            FlowControl::Return => {
                Flow::Return { pops: if i.op_count() == 1 { i.immediate16() } else { 0 } }
            }
            FlowControl::XbeginXabortXend if i.mnemonic() == Mnemonic::Xbegin => {
                out.push(Effect::Clobber(Reg(0)));
                Flow::branch(near(), Condition::Other)
            }
            FlowControl::XbeginXabortXend => Flow::Next,
            FlowControl::Call | FlowControl::IndirectCall | FlowControl::Interrupt => {
                let is_syscall = self.word == 8 && i.mnemonic() == Mnemonic::Syscall;
                let rax_rcx_r11 = [0, 2, 11].map(Reg).map(Effect::Clobber);
                out.extend(rax_rcx_r11.into_iter().take(if is_syscall { 3 } else { 1 }));
                Flow::Interrupt
            }
            FlowControl::Exception => Flow::Trap,
        }
    }

    /// Besides `nop`, i386 assemblers pad with `lea esi, [esi+0]` and `mov esi, esi`, and linkers
    /// with zeros, which read as `add [eax], al`.
    fn is_padding(&self, i: &Instruction) -> bool {
        let whole = || self.whole(i, 0);
        match i.mnemonic() {
            Mnemonic::Nop => true,
            Mnemonic::Add => {
                i.code() == Opcode::Add_rm8_r8
                    && i.op1_register() == Register::AL
                    && self.address(i) == Some(Sum::at(Reg(0), 0))
            }
            Mnemonic::Lea => whole().is_some_and(|to| self.address(i) == Some(Sum::at(to, 0))),
            Mnemonic::Mov => whole().is_some_and(|to| self.whole(i, 1) == Some(to)),
            _ => false,
        }
    }

    fn destination(&self, i: &Instruction) -> Destination {
        let destination = match i.op0_kind() {
            OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64 => {
                Some(Destination::Direct(Address(i.near_branch_target())))
            }
            OpKind::Register => self.whole(i, 0).map(|to| Destination::Computed(Sum::at(to, 0))),
            OpKind::Memory => self.address(i).map(Destination::Loaded),
            _ => None,
        };
        destination.unwrap_or(Destination::Unknown)
    }

    /// Adds the exact effects, or else adds nothing and returns `None`.
    fn spell_out(&self, i: &Instruction, out: &mut Effects) -> Option<()> {
        let (sp, fp, word) = (self.sp, self.fp, self.word);
        match i.mnemonic() {
            Mnemonic::Push | Mnemonic::Pushfq | Mnemonic::Pushfd => self.push(i, out),
            Mnemonic::Pop | Mnemonic::Popfq | Mnemonic::Popfd => {
                self.pop(self.whole(i, 0), i.stack_pointer_increment().into(), out);
                if i.op_count() == 1 && self.whole(i, 0).is_none() {
                    out.extend(self.operand(i, 0).map(Effect::Clobber));
                }
            }
            Mnemonic::Pushad => {
                let store = |n| {
                    let address = Sum::at(sp, -4 * i64::from(n + 1));
                    Effect::Store { from: Some(Reg(n)), address, size: 4 }
                };
                out.extend((0..8).map(store));
                out.push(Effect::Set { to: sp, sum: Sum::at(sp, -32) });
            }
            Mnemonic::Popad => {
                (0..8).rev().for_each(|n| self.pop(Some(Reg(n)).filter(|&to| to != sp), 4, out));
            }
            Mnemonic::Leave => {
                out.push(Effect::Set { to: sp, sum: Sum::at(fp, 0) });
                self.pop(Some(fp), word.into(), out);
            }
            Mnemonic::Enter if i.immediate8_2nd() == 0 => {
                let (saved, locals) = (-i64::from(word), i64::from(i.immediate16()));
                out.push(Effect::Store { from: Some(fp), address: Sum::at(sp, saved), size: word });
                out.push(Effect::Set { to: fp, sum: Sum::at(sp, saved) });
                out.push(Effect::Set { to: sp, sum: Sum::at(fp, -locals) });
            }
            Mnemonic::Xchg => out.push(Effect::Swap(self.whole(i, 0)?, self.whole(i, 1)?)),
            Mnemonic::Cmp => match (self.whole(i, 0), self.whole(i, 1)) {
                (Some(a), Some(b)) if a == sp => out.push(Effect::CompareStack(b)),
                (Some(a), Some(b)) if b == sp => out.push(Effect::CompareStack(a)),
                _ => {}
            },
            Mnemonic::Test => {}
            // A stack probe, or a memory fence.
            Mnemonic::Or | Mnemonic::Add if immediate(i, 1) == Some(0) => {}
            _ => out.push(self.single_effect(i)?),
        }
        Some(())
    }

    fn single_effect(&self, i: &Instruction) -> Option<Effect> {
        let size = || i.memory_size().size() as u8;
        let mnemonic = i.mnemonic();
        if mnemonic == Mnemonic::Cdqe {
            let sum = Sum::indexed(None, Some(Reg(0)), 1);
            return Some(Effect::SetExtended { to: Reg(0), sum, size: 4, signed: true });
        }
        if mnemonic == Mnemonic::Mov && i.op0_kind() == OpKind::Memory {
            let address = self.address(i)?;
            return Some(Effect::Store { from: self.whole(i, 1), address, size: size() });
        }
        let to = self.operand(i, 0).filter(|_| i.op0_register().size() >= 4)?;
        let is_whole = self.whole(i, 0).is_some();
        let from_memory = i.op1_kind() == OpKind::Memory;
        let sum = match (mnemonic, immediate(i, 1)) {
            (Mnemonic::Mov | Mnemonic::Movzx | Mnemonic::Movsx | Mnemonic::Movsxd, _)
                if from_memory =>
            {
                let signed = matches!(mnemonic, Mnemonic::Movsx | Mnemonic::Movsxd);
                return Some(Effect::Load { to, address: self.address(i)?, size: size(), signed });
            }
            (Mnemonic::Mov, Some(value)) if is_whole => Sum::constant(value),
            (Mnemonic::Mov, Some(value)) => Sum::constant(i64::from(value as u32)),
            _ if !is_whole => return None,
            (Mnemonic::Mov, None) => Sum::at(self.whole(i, 1)?, 0),
            (Mnemonic::Lea, _) => self.address(i)?,
            (Mnemonic::Inc, _) => Sum::at(to, 1),
            (Mnemonic::Dec, _) => Sum::at(to, -1),
            (Mnemonic::Add, Some(value)) => Sum::at(to, value),
            (Mnemonic::Sub, Some(value)) => Sum::at(to, value.wrapping_neg()),
            (Mnemonic::Add | Mnemonic::Sub, None) if !from_memory => {
                let scale = if mnemonic == Mnemonic::Add { 1 } else { -1 };
                Sum::indexed(Some(to), Some(self.whole(i, 1)?), scale)
            }
            (Mnemonic::Add, _) => {
                return Some(Effect::AddLoaded { to, address: self.address(i)?, size: size() });
            }
            (Mnemonic::And, Some(mask)) => return Some(Effect::masked(to, to, mask as u64)),
            (Mnemonic::Sub | Mnemonic::And, _) => {
                return Some(Effect::Displace { to, from: to });
            }
            _ => return None,
        };
        Some(Effect::Set { to, sum })
    }

    fn push(&self, i: &Instruction, out: &mut Effects) {
        let step = i64::from(i.stack_pointer_increment());
        let (address, size) = (Sum::at(self.sp, step), step.unsigned_abs() as u8);
        out.push(Effect::Store { from: self.whole(i, 0), address, size });
        out.push(Effect::Set { to: self.sp, sum: address });
    }

    fn pop(&self, to: Option<Reg>, step: i64, out: &mut Effects) {
        if let Some(to) = to {
            let address = Sum::at(self.sp, 0);
            out.push(Effect::Load { to, address, size: self.word, signed: false });
        }
        if to != Some(self.sp) {
            out.push(Effect::Set { to: self.sp, sum: Sum::at(self.sp, step) });
        }
    }

    fn list_writes(&self, i: &Instruction, out: &mut Effects) {
        INFO.with_borrow_mut(|factory| {
            let info = factory.info(i);
            let stores = i.op0_kind() == OpKind::Memory && writes(info.op0_access());
            // A masked store may leave any part of its operand alone.
            if stores && info.op0_access() != OpAccess::CondWrite {
                let size = i.memory_size().size().min(u8::MAX.into()) as u8;
                out.extend(self.address(i).map(|address| Effect::Store {
                    from: None,
                    address,
                    size,
                }));
            }
            let written = info.used_registers().iter().filter(|used| writes(used.access()));
            out.extend(
                written.filter_map(|used| general(self.word, used.register())).map(Effect::Clobber),
            );
        });
    }

    /// The general register that operand `n` is, or is a part of.
    fn operand(&self, i: &Instruction, n: u32) -> Option<Reg> {
        let is_register = n < i.op_count() && i.op_kind(n) == OpKind::Register;
        is_register.then(|| general(self.word, i.op_register(n)))?
    }

    fn whole(&self, i: &Instruction, n: u32) -> Option<Reg> {
        self.operand(i, n).filter(|_| i.op_register(n).size() == usize::from(self.word))
    }

    /// The address of the memory operand, unless it is thread-local, narrow or a vector of them.
    fn address(&self, i: &Instruction) -> Option<Sum> {
        if matches!(i.segment_prefix(), Register::FS | Register::GS) {
            return None;
        }
        let part = |register: Register| match register {
            Register::None | Register::RIP => Some(None),
            _ if register.size() == usize::from(self.word) => {
                general(self.word, register).map(Some)
            }
            _ => None,
        };
        let (base, index) = (part(i.memory_base())?, part(i.memory_index())?);
        let offset = match self.word {
            8 => i.memory_displacement64() as i64,
            _ => i64::from(i.memory_displacement32() as i32),
        };
        let scale = if index.is_some() { i.memory_index_scale() as i32 } else { 0 };
        Some(Sum { base, index, scale, offset })
    }
}

pub(super) fn general(word: u8, register: Register) -> Option<Reg> {
    let number = register.is_gpr().then(|| register.full_register().number())?;
    Some(Reg(if word == 8 { *NUMBERS_64.get(number)? } else { number as u8 }))
}

fn immediate(i: &Instruction, n: u32) -> Option<i64> {
    let value = (n < i.op_count()).then(|| i.try_immediate(n).ok())??;
    let is_32_bits = matches!(i.op_kind(n), OpKind::Immediate32 | OpKind::Immediate8to32);
    Some(if is_32_bits { i64::from(value as i32) } else { value as i64 })
}

pub(super) fn writes(access: OpAccess) -> bool {
    use OpAccess::{CondWrite, ReadCondWrite, ReadWrite, Write};
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}
