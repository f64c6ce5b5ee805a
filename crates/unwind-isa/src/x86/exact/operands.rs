//! Reading and writing an x86 instruction's operands.

use iced_x86::{Instruction, OpKind, Register};

use super::X86;
use crate::exact::Value;
use crate::exact::core::THREAD;
use crate::x86::decode::general;

/// A general register, or some of its bits.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Part {
    cell: u32,
    low: u32,
    width: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Register(Part),
    Constant(u64),
    Memory,
    /// The memory that a string instruction's register points at.
    Pointed(Register),
    Other,
}

/// Worked out once, as an instruction may run millions of times.
pub(super) struct Operands {
    list: [Operand; 4],
    base: Option<Part>,
    index: Option<Part>,
    memory_size: u32,
    /// None is a vector, or a register of the x87 or the system.
    pub are_general: bool,
}

fn part(register: Register, word: u8) -> Option<Part> {
    let is_high = (Register::AH..=Register::BH).contains(&register);
    let cell = general(word, register)?.0.into();
    Some(Part { cell, low: 8 * u32::from(is_high), width: 8 * register.size() as u32 })
}

pub(super) fn of(i: &Instruction, word: u8) -> Operands {
    let operand = |n| match i.op_kind(n) {
        _ if n >= i.op_count() => Operand::Constant(0),
        OpKind::Register => part(i.op_register(n), word).map_or(Operand::Other, Operand::Register),
        OpKind::NearBranch32 | OpKind::NearBranch64 => Operand::Constant(i.near_branch_target()),
        OpKind::Memory if !i.is_vsib() => Operand::Memory,
        OpKind::MemorySegRSI => Operand::Pointed(Register::RSI),
        OpKind::MemorySegESI => Operand::Pointed(Register::ESI),
        OpKind::MemoryESRDI => Operand::Pointed(Register::RDI),
        OpKind::MemoryESEDI => Operand::Pointed(Register::EDI),
        _ => i.try_immediate(n).map_or(Operand::Other, Operand::Constant),
    };
    let (list, memory_size) = ([0, 1, 2, 3].map(operand), i.memory_size().size() as u32);
    let is_far = i.is_call_far_indirect() || i.is_jmp_far_indirect();
    Operands {
        list,
        base: part(i.memory_base(), word),
        index: part(i.memory_index(), word),
        memory_size,
        are_general: !list.contains(&Operand::Other) && memory_size <= 8 && !is_far,
    }
}

impl Operands {
    pub fn string_pointers(&self) -> impl Iterator<Item = Register> {
        self.list.iter().filter_map(|operand| match *operand {
            Operand::Pointed(register) => Some(register),
            _ => None,
        })
    }

    /// Whether the first two are one register, so that its value does not matter to a difference.
    pub fn are_same(&self) -> bool {
        matches!(self.list, [first @ Operand::Register(_), second, ..] if first == second)
    }
}

impl X86<'_, '_> {
    /// A 64-bit register, or its 32-bit half on i386.
    pub(super) fn whole(&self, register: Register) -> Register {
        if self.word == 8 { register } else { register.full_register32() }
    }

    fn get_part(&self, part: Part) -> Value {
        self.core.get(part.cell).field(part.low, part.width)
    }

    fn set_part(&mut self, Part { cell, low, width }: Part, value: Value) {
        let whole = match width {
            32.. => value.low(width),
            _ => self.core.get(cell).with_field(low, width, value),
        };
        self.core.set(cell, whole);
    }

    pub(super) fn get(&self, register: Register) -> Value {
        part(register, self.word as u8).map_or(Value::UNKNOWN, |part| self.get_part(part))
    }

    pub(super) fn set(&mut self, register: Register, value: Value) {
        if let Some(part) = part(register, self.word as u8) {
            self.set_part(part, value);
        }
    }

    /// In bits. A constant has the first operand's.
    pub(super) fn width(&self, n: usize) -> u32 {
        match self.operands.list[n] {
            Operand::Register(part) => part.width,
            Operand::Constant(_) if n > 0 => self.width(0),
            Operand::Constant(_) | Operand::Other => 64,
            Operand::Memory | Operand::Pointed(_) => 8 * self.operands.memory_size,
        }
    }

    /// The memory operand's address within its segment.
    pub(super) fn offset(&self) -> Value {
        let (base, index) = (self.operands.base, self.operands.index);
        let value = |part: Option<Part>| part.map_or(Value::ZERO, |part| self.get_part(part));
        let scaled = value(index) << self.i.memory_index_scale().trailing_zeros();
        let width = base.or(index).map_or(8 * self.word, |part| part.width);
        (value(base) + scaled + self.i.memory_displacement64()).low(width)
    }

    pub(super) fn address(&self) -> Value {
        match (self.i.segment_prefix(), self.word) {
            (Register::FS, 8) | (Register::GS, 4) => self.offset() + self.core.get(THREAD),
            (Register::FS | Register::GS, _) => Value::UNKNOWN,
            _ => self.offset(),
        }
    }

    pub(super) fn read(&mut self, n: usize) -> Value {
        let size = self.operands.memory_size;
        match self.operands.list[n] {
            Operand::Register(part) => self.get_part(part),
            Operand::Constant(value) => Value::from(value).low(self.width(n)),
            Operand::Memory => self.core.load(self.address(), size),
            Operand::Pointed(register) => self.core.load(self.get(register), size),
            Operand::Other => Value::UNKNOWN,
        }
    }

    pub(super) fn write(&mut self, n: usize, value: Value) {
        let size = self.operands.memory_size;
        match self.operands.list[n] {
            Operand::Register(part) => self.set_part(part, value),
            Operand::Memory => self.core.store(self.address(), size, value),
            Operand::Pointed(register) => self.core.store(self.get(register), size, value),
            Operand::Constant(_) | Operand::Other => {}
        }
    }
}
