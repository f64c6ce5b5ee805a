//! The results of RISC-V instructions: I, M, A and C, with Zba, Zbb, Zbs, Zicond and Zcb.
//!
//! Source: the RISC-V unprivileged ISA. The effects of loads, stores and constants are exact, and so
//! are the destinations in the flow, so this file has the arithmetic and the conditions.

use object::elf;
use unwind_protocol::Register;

use crate::effects::{Destination, Effect, Flow, field};
use crate::exact::core::Core;
use crate::exact::operand::{Operand, Origin, put};
use crate::exact::{Halt, Routine, Semantics, Value};
use crate::instruction::{Code, Decoded, signed};

pub(crate) static RUN: Semantics = Semantics {
    operand,
    data_pointer: Some((Register(3), "__global_pointer$")),
    thread_cell: 4,
    ..Semantics::new(prepare, &[10, 11, 12, 13, 14, 15, 16, 17], 10)
};

fn operand(kind: elf::RelocationType) -> Option<Operand> {
    fn high(word: u64, value: u64) -> u64 {
        put(word, 12, 20, value.wrapping_add(0x800) >> 12)
    }
    fn low(word: u64, value: u64) -> u64 {
        match word & 0x7f {
            0x23 | 0x27 => put(put(word, 7, 5, value), 25, 7, value >> 5),
            _ => put(word, 20, 12, value),
        }
    }
    Some(match kind {
        elf::R_RISCV_HI20 => Operand::new(Origin::Zero, 4, high),
        elf::R_RISCV_LO12_I | elf::R_RISCV_LO12_S => Operand::new(Origin::Zero, 4, low),
        elf::R_RISCV_PCREL_HI20 => Operand::new(Origin::Place, 4, high),
        elf::R_RISCV_GOT_HI20 => Operand::new(Origin::Place, 4, high).of_slot(),
        elf::R_RISCV_PCREL_LO12_I | elf::R_RISCV_PCREL_LO12_S => {
            Operand::new(Origin::Partner, 4, low)
        }
        elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT => {
            Operand::new(Origin::Place, 8, |pair, value| {
                put(high(pair, value), 32, 32, low(pair >> 32, value))
            })
        }
        _ => return None,
    })
}

fn prepare(code: &Code, decoded: &Decoded) -> Routine {
    let (length, flow) = (decoded.length, decoded.flow);
    let w = code.read(0, length.into()).unwrap_or_default() as u32;
    let (width, next) = (if code.is_wide() { 64 } else { 32 }, code.relative(length.into()).0);
    let is_zcm = super::zcm::Instruction::read(code).is_some();
    Box::new(move |core| {
        let mut hart = Hart { core, width, next, flow };
        match length {
            _ if is_zcm => hart.on_frame(),
            2 => hart.compressed(w),
            _ => hart.full(w),
        }
    })
}

struct Hart<'a, 'c> {
    core: &'a mut Core<'c>,
    width: u32,
    next: u64,
    flow: Flow,
}

impl Hart<'_, '_> {
    fn get(&self, number: u32) -> Value {
        if number == 0 { Value::ZERO } else { self.core.get(number) }
    }

    fn set(&mut self, number: u32, value: Value) {
        if number != 0 {
            self.core.set(number, value.low(self.width));
        }
    }

    /// Effects name no zero register, and do not box a narrow float.
    fn follow(&mut self) {
        match *self.core.effects {
            [Effect::Store { from: None, address, size }] => {
                self.core.store(self.core.sum(address), size.into(), Value::ZERO);
            }
            [Effect::Load { to, address, size, .. }] if to.0 >= 32 => {
                let width = 8 * u32::from(size.min(8));
                let loaded = self.core.load(self.core.sum(address), width / 8);
                self.core.set(to.0.into(), Value::from(u64::MAX).with_field(0, width, loaded));
            }
            _ => self.core.follow_effects(),
        }
    }

    fn on_frame(&mut self) -> Option<()> {
        self.core.follow_effects();
        match self.flow {
            Flow::Return { .. } => self.core.go(self.get(1)),
            Flow::Next => {}
            _ => return None,
        }
        Some(())
    }

    fn branch(&mut self, truth: Value) -> Option<()> {
        self.core.branch(truth, self.flow.destination()?.0);
        Some(())
    }

    fn jump(&mut self, link: u32, to: Value) {
        self.set(link, self.next.into());
        self.core.go(to & !1);
    }

    fn full(&mut self, w: u32) -> Option<()> {
        let (rd, kind, width) = (field(w, 7, 5), field(w, 12, 3), self.width);
        let (a, b) = (self.get(field(w, 15, 5)), self.get(field(w, 20, 5)));
        let constant = Value::from(signed(w >> 20, 12) as u64);
        match (w & 0x7f, kind) {
            (0x03 | 0x23 | 0x17 | 0x37 | 0x0f, _) | (0x07 | 0x27, 1..=3) => self.follow(),
            (0x13, 1 | 5) => self.set(rd, by_constant(w, a, width)?),
            (0x13, _) => self.set(rd, operate(0, kind, a, constant, width)?),
            (0x1b, 0) => self.set(rd, (a + constant).signed(32)),
            (0x1b, 1) if w >> 26 == 2 => self.set(rd, a.low(32) << field(w, 20, 6)),
            (0x1b, 1 | 5) => self.set(rd, by_constant(w, a, 32)?.signed(32)),
            (0x33, _) => self.set(rd, operate(w >> 25, kind, a, b, width)?),
            (0x3b, 0) if w >> 25 == 4 => self.set(rd, a.low(32) + b),
            (0x3b, _) if w >> 25 == 0x10 => self.set(rd, (a.low(32) << (kind / 2)) + b),
            (0x3b, _) => self.set(rd, operate(w >> 25, kind, a, b, 32)?.signed(32)),
            (0x2f, _) => self.atomic(w, a, b)?,
            (0x63, 0 | 1) => self.branch((a ^ b).low(width).is_zero() ^ u64::from(kind))?,
            (0x63, 4..) => self.branch(a.is_less(b, width, kind < 6) ^ u64::from(kind & 1))?,
            (0x67, _) => self.jump(rd, a + constant),
            (0x6f, _) => self.jump(rd, self.flow.destination()?.0.into()),
            (0x73, 0) => self.core.stop(if w == 0x73 { Halt::SystemCall } else { Halt::Trap }),
            (0x53, 0) => self.move_float(w, a)?,
            (0x27, _) => {
                self.core.stop(Halt::Unsupported);
                return None;
            }
            _ => return None,
        }
        Some(())
    }

    fn move_float(&mut self, w: u32, general: Value) -> Option<()> {
        let (rd, source) = (field(w, 7, 5), field(w, 15, 5));
        let float = self.core.get(32 + source);
        match w >> 25 {
            0x11 if source == field(w, 20, 5) => self.core.set(32 + rd, float),
            0x70 => self.set(rd, float.signed(32)),
            0x71 => self.set(rd, float),
            0x78 => self.core.set(32 + rd, general | u64::MAX << 32),
            0x79 => self.core.set(32 + rd, general),
            _ => return None,
        }
        Some(())
    }

    /// No other thread runs, so a conditional store succeeds.
    fn atomic(&mut self, w: u32, address: Value, operand: Value) -> Option<()> {
        let size = 1 << field(w, 12, 2);
        let (width, kind) = (8 * size, w >> 27);
        let old = self.core.load(address, size);
        let is_less = old.is_less(operand, width, kind < 24);
        let new = match kind {
            0 => Some(old + operand),
            1 | 3 => Some(operand),
            2 => None,
            4 => Some(old ^ operand),
            8 => Some(old | operand),
            12 => Some(old & operand),
            16 | 24 => Some(is_less.select(old, operand)),
            20 | 28 => Some(is_less.select(operand, old)),
            _ => {
                self.core.stop(Halt::Unsupported);
                return None;
            }
        };
        new.into_iter().for_each(|new| self.core.store(address, size, new));
        self.set(field(w, 7, 5), if kind == 3 { Value::ZERO } else { old.signed(width) });
        Some(())
    }

    fn compressed(&mut self, w: u32) -> Option<()> {
        let (rd, high, low) = (field(w, 7, 5), 8 + field(w, 7, 3), 8 + field(w, 2, 3));
        let small = field(w, 12, 1) << 5 | field(w, 2, 5);
        let (constant, a, b) = (signed(small, 6) as u64, self.get(high), self.get(low));
        match (w & 3, w >> 13, self.flow) {
            (.., Flow::Interrupt) => self.core.stop(Halt::Trap),
            (.., Flow::Branch(..)) => {
                self.branch(a.low(self.width).is_zero() ^ u64::from(w >> 13 & 1))?
            }
            (.., Flow::Return { .. }) => self.jump(0, self.get(1)),
            (.., Flow::Jump(to) | Flow::Call(to)) => {
                let to = if let Destination::Direct(to) = to { to.0.into() } else { self.get(rd) };
                self.jump(matches!(self.flow, Flow::Call(_)).into(), to);
            }
            (0, 4, _) => {
                let size = 1 + field(w, 10, 1);
                let address = a + u64::from(2 * field(w, 5, 1) + field(w, 6, 1) * (2 - size));
                if field(w, 11, 1) == 1 {
                    self.core.store(address, size, b);
                } else {
                    let loaded = self.core.load(address, size);
                    self.set(low, loaded.extended(8 * size, size == 2 && field(w, 6, 1) == 1));
                }
            }
            (1, 1, _) => self.set(rd, (self.get(rd) + constant).signed(32)),
            (1, 4, _) => {
                let result = match (field(w, 10, 2), small >> 5, field(w, 5, 2)) {
                    (0, ..) => a.low(self.width) >> small,
                    (1, ..) => a.signed(self.width).shift_signed(small),
                    (2, ..) => a & constant,
                    (_, 0, kind) => [a - b, a ^ b, a | b, a & b][kind as usize],
                    (_, _, 0) => (a - b).signed(32),
                    (_, _, 1) => (a + b).signed(32),
                    (_, _, 2) => a * b,
                    _ if low == 13 => !a,
                    _ => a.extended(8 << ((low - 8) / 2), low & 1 == 1),
                };
                self.set(high, result);
            }
            (2, 0, _) => self.set(rd, self.get(rd) << small),
            _ => self.follow(),
        }
        Some(())
    }
}

/// The shifts by a constant, and the instructions of one operand that share their encodings.
fn by_constant(w: u32, a: Value, width: u32) -> Option<Value> {
    let kind = field(w, 12, 3);
    Some(match (kind, w >> 20) {
        (1, 0x600) => a.leading_zeros(width),
        (1, 0x601) => a.trailing_zeros(width),
        (1, 0x602) => a.low(width).population(),
        (1, 0x604) => a.signed(8),
        (1, 0x605) => a.signed(16),
        (1, 0x600..=0x63f) => return None,
        (5, 0x287) => a.by_lanes(8, |byte| byte.is_zero() - 1),
        (5, 0x698 | 0x6b8) => a.bytes_reversed(width),
        (_, high) => operate(high >> 6 << 1, kind, a, u64::from(high).into(), width)?,
    })
}

/// By `funct7` and `funct3`. Only the low `width` bits of the result count.
fn operate(group: u32, kind: u32, a: Value, b: Value, width: u32) -> Option<Value> {
    let shifted = |shift: &dyn Fn(u32) -> Value| b.low(width.ilog2()).then(|by| shift(by as u32));
    let bit = || shifted(&|at| Value::ONE << at);
    let is_zero = b.low(width).is_zero();
    Some(match (group, kind) {
        (0, 0) => a + b,
        (0x20, 0) => a - b,
        (0, 1) => shifted(&|by| a << by),
        (0, 2 | 3) => a.is_less(b, width, kind == 2),
        (0, 4) => a ^ b,
        (0, 5) => shifted(&|by| a.low(width) >> by),
        (0x20, 5) => shifted(&|by| a.signed(width).shift_signed(by)),
        (0, 6) => a | b,
        (0, 7) => a & b,
        (1, 0) => a * b,
        (1, 1 | 3) => a.high_product(b, width, kind == 1),
        (1, 2) => a.high_product(b, width, false) - a.bit(width - 1).select(b, Value::ZERO),
        (1, 4 | 5) => is_zero.select(u64::MAX.into(), a.divided(b, width, kind == 4)[0]),
        (1, _) => is_zero.select(a, a.divided(b, width, kind == 6)[1]),
        (0x20, 4) => !(a ^ b),
        (0x20, 6) => a | !b,
        (0x20, 7) => a & !b,
        (4, 4) if b == Value::ZERO => a.low(16),
        (5, 4 | 5) => a.is_less(b, width, kind == 4).select(a, b),
        (5, 6 | 7) => a.is_less(b, width, kind == 6).select(b, a),
        (7, 5) => is_zero.select(Value::ZERO, a),
        (7, 7) => is_zero.select(a, Value::ZERO),
        (0x10, 2 | 4 | 6) => (a << (kind / 2)) + b,
        (0x14, 1) => a | bit(),
        (0x24, 1) => a & !bit(),
        (0x24, 5) => shifted(&|at| a.bit(at)),
        (0x34, 1) => a ^ bit(),
        (0x30, 1) => shifted(&|by| a.rotated_left(by, width)),
        (0x30, 5) => shifted(&|by| a.rotated_right(by, width)),
        _ => return None,
    })
}
