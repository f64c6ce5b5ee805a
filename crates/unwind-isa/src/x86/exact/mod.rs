//! The results of x86-64 and i386 instructions.
//!
//! Source: the Intel 64 and IA-32 Architectures Software Developer's Manual, volume 2. A flag that
//! it calls undefined becomes unknown. A `rep` instruction is one step for each repetition.

mod arithmetic;
mod operands;
mod vector;

use iced_x86::{ConditionCode, FlowControl, Instruction, Mnemonic, Register};
use object::elf;
use unwind_protocol::Register as Dwarf;

use super::decode::fetch;
use crate::exact::core::{Core, FLAGS, THREAD};
use crate::exact::operand::{Operand, Origin};
use crate::exact::{Halt, Routine, Semantics, Value};
use crate::instruction::{Code, Decoded};

const CARRY: u32 = FLAGS;
const ZERO: u32 = FLAGS + 1;
const SIGN: u32 = FLAGS + 2;
const OVERFLOW: u32 = FLAGS + 3;
const PARITY: u32 = FLAGS + 4;
const DIRECTION: u32 = FLAGS + 5;

pub(crate) static RUN_64: Semantics = Semantics {
    operand: |kind| match kind {
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
            Some(Operand::whole(Origin::Place, 4).of_slot())
        }
        _ => None,
    },
    canary: Some(0x28),
    cleared: &[(DIRECTION as usize, !0)],
    other_registers: &[(Dwarf(58), THREAD as usize)],
    ..Semantics::new(prepare::<8>, &[5, 4, 1, 2, 8, 9], 0)
};

pub(crate) static RUN_32: Semantics = Semantics {
    operand: |kind| match kind {
        elf::R_386_GOTPC => Some(Operand::whole(Origin::Place, 4)),
        elf::R_386_GOT32 | elf::R_386_GOT32X => Some(Operand::whole(Origin::Zero, 4).of_slot()),
        _ => None,
    },
    canary: Some(0x14),
    cleared: &[(DIRECTION as usize, !0)],
    ..Semantics::new(prepare::<4>, &[], 0)
};

fn prepare<const WORD: u8>(code: &Code, _: &Decoded) -> Routine {
    let instruction = fetch(code, WORD).unwrap_or_default();
    let operands = operands::of(&instruction, WORD);
    Box::new(move |core| {
        let mut x86 = X86 { core, i: &instruction, operands: &operands, word: WORD.into() };
        x86.run().or_else(|| x86.on_vectors()).or_else(|| x86.forget_written())
    })
}

struct X86<'a, 'c> {
    core: &'a mut Core<'c>,
    i: &'a Instruction,
    operands: &'a operands::Operands,
    word: u32,
}

impl X86<'_, '_> {
    fn run(&mut self) -> Option<()> {
        use Mnemonic::*;
        let i = self.i;
        if !self.operands.are_general {
            return None;
        }
        match i.mnemonic() {
            Mov | Movzx | Movnti => self.assign(|value, _| value),
            Movsx | Movsxd => self.assign(Value::signed),
            Movbe => self.assign(Value::bytes_reversed),
            Lea => self.write(0, self.offset()),
            Xchg => {
                let (first, second) = (self.read(0), self.read(1));
                self.write(0, second);
                self.write(1, first);
            }
            Push => {
                let value = self.read(0);
                self.push(value, i.stack_pointer_increment().unsigned_abs());
            }
            Pop => {
                let value = self.pop(i.stack_pointer_increment().unsigned_abs());
                self.write(0, value);
            }
            Leave | Pushad | Popad | Pushfq | Pushfd => self.core.follow_effects(),
            Enter if i.immediate8_2nd() == 0 => self.core.follow_effects(),
            Popfq | Popfd => {
                let flags = self.pop(self.word);
                let places = (CARRY..=DIRECTION).zip([0, 6, 7, 11, 2, 10]);
                places.for_each(|(cell, at)| self.core.set(cell, flags.bit(at)));
            }
            Call if i.segment_prefix() == Register::GS => self.core.stop(Halt::SystemCall),
            Call => {
                let to = self.read(0);
                self.push(i.next_ip().into(), self.word);
                self.core.go(to);
            }
            Jmp => {
                let to = self.read(0);
                self.core.go(to);
            }
            Ret => {
                let to = self.pop(self.word);
                self.move_sp(i.stack_pointer_increment() - self.word as i32);
                self.core.go(to);
            }
            Jrcxz => self.core.branch(self.get(Register::RCX).is_zero(), i.near_branch_target()),
            Jecxz => self.core.branch(self.get(Register::ECX).is_zero(), i.near_branch_target()),
            Loop | Loope | Loopne => {
                let goes_on = self.count_down() & self.condition();
                self.core.branch(goes_on, i.near_branch_target());
            }
            Cld | Std => self.core.set(DIRECTION, (i.mnemonic() == Std).into()),
            Clc | Stc => self.core.set(CARRY, (i.mnemonic() == Stc).into()),
            Cmc => self.core.set(CARRY, self.core.flag(CARRY) ^ 1),
            Nop | Endbr64 | Endbr32 | Pause | Mfence | Lfence | Sfence | Prefetchnta
            | Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetchw | Reservednop | Vzeroupper => {}
            Syscall | Sysenter | Int => self.core.stop(Halt::SystemCall),
            Int3 | Hlt => self.core.stop(Halt::Trap),
            _ if i.is_string_instruction() => self.string()?,
            _ if i.condition_code() != ConditionCode::None => self.conditional()?,
            _ => self.arithmetic()?,
        }
        Some(())
    }

    /// Writes the first operand with what `change` makes of the second and its width.
    fn assign(&mut self, change: impl FnOnce(Value, u32) -> Value) {
        let value = change(self.read(1), self.width(1));
        self.write(0, value);
    }

    fn move_sp(&mut self, distance: i32) -> Value {
        let sp = self.whole(Register::RSP);
        self.set(sp, self.get(sp) + i64::from(distance) as u64);
        self.get(sp)
    }

    fn push(&mut self, value: Value, size: u32) {
        let address = self.move_sp(-(size as i32));
        self.core.store(address, size, value);
    }

    fn pop(&mut self, size: u32) -> Value {
        let address = self.move_sp(size as i32) - u64::from(size);
        self.core.load(address, size)
    }

    /// Takes one from the counter, and says whether anything is left.
    fn count_down(&mut self) -> Value {
        let counter = self.whole(Register::RCX);
        self.set(counter, self.get(counter) - 1);
        self.get(counter).is_zero() ^ 1
    }

    fn condition(&self) -> Value {
        use ConditionCode as When;
        let flag = |cell| self.core.flag(cell);
        let code = self.i.condition_code();
        let truth = match code {
            When::None => return Value::ONE,
            When::o | When::no => flag(OVERFLOW),
            When::b | When::ae => flag(CARRY),
            When::e | When::ne => flag(ZERO),
            When::be | When::a => flag(CARRY) | flag(ZERO),
            When::s | When::ns => flag(SIGN),
            When::p | When::np => flag(PARITY),
            When::l | When::ge => flag(SIGN) ^ flag(OVERFLOW),
            When::le | When::g => flag(SIGN) ^ flag(OVERFLOW) | flag(ZERO),
        };
        // Each condition comes before its opposite, from 1 on.
        truth ^ (!(code as u64) & 1)
    }

    /// `jcc`, `setcc` and `cmovcc`.
    fn conditional(&mut self) -> Option<()> {
        let truth = self.condition();
        match (self.i.flow_control(), self.i.op_count()) {
            (FlowControl::ConditionalBranch, _) => {
                self.core.branch(truth, self.i.near_branch_target());
            }
            (_, 1) => self.write(0, truth),
            (_, 2) => {
                let chosen = truth.select(self.read(1), self.read(0));
                self.write(0, chosen);
            }
            _ => return None,
        }
        Some(())
    }

    fn string(&mut self) -> Option<()> {
        use Mnemonic::*;
        let i = self.i;
        let compares = matches!(i.mnemonic(), Cmpsb | Cmpsw | Cmpsd | Cmpsq)
            || matches!(i.mnemonic(), Scasb | Scasw | Scasd | Scasq);
        let repeats = i.has_rep_prefix() || i.has_repne_prefix();
        if repeats && !self.core.decide(self.get(self.whole(Register::RCX)).is_zero() ^ 1) {
            return Some(());
        }
        if compares {
            let (first, second) = (self.read(0), self.read(1));
            self.subtract(first, second, Value::ZERO);
        } else {
            self.assign(|value, _| value);
        }

        let size = i.memory_size().size() as u64;
        let step = self.core.flag(DIRECTION).select(-Value::from(size), size.into());
        for pointer in self.operands.string_pointers() {
            self.set(pointer, self.get(pointer) + step);
        }
        if repeats {
            let is_alike = self.core.flag(ZERO) ^ u64::from(i.has_repne_prefix());
            let goes_on = self.count_down() & if compares { is_alike } else { Value::ONE };
            self.core.branch(goes_on, i.ip());
        }
        Some(())
    }
}
