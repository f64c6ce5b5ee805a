//! The vector instructions with which compilers copy and clear memory, and what the others spoil.
//!
//! Only the low 128 bits of a vector are kept.

use iced_x86::{InstructionInfoFactory, Mnemonic, OpKind, Register, RflagsBits};

use super::{CARRY, DIRECTION, OVERFLOW, PARITY, SIGN, X86, ZERO};
use crate::exact::core::VECTORS;
use crate::exact::{Halt, Value};
use crate::x86::decode::writes;

fn cell(register: Register) -> Option<u32> {
    register.is_vector_register().then(|| VECTORS + register.number() as u32)
}

impl X86<'_, '_> {
    fn read_vector(&mut self, n: u32) -> [Value; 2] {
        match (self.i.op_kind(n), cell(self.i.op_register(n))) {
            (OpKind::Register, Some(cell)) => self.core.vector(cell),
            (OpKind::Memory, _) if self.i.memory_size().size() == 16 => {
                self.core.load_pair(self.address())
            }
            _ => [self.read(n as usize), Value::ZERO],
        }
    }

    fn write_vector(&mut self, value: [Value; 2]) {
        match (self.i.op0_kind(), cell(self.i.op0_register())) {
            (OpKind::Register, Some(cell)) => self.core.set_vector(cell, value),
            (OpKind::Memory, _) if self.i.memory_size().size() == 16 => {
                self.core.store_pair(self.address(), value);
            }
            _ => self.write(0, value[0]),
        }
    }

    pub(super) fn on_vectors(&mut self) -> Option<()> {
        use Mnemonic::*;
        let i = self.i;
        let is_plain = |n| {
            let register = i.op_register(n);
            i.op_kind(n) != OpKind::Register || register.is_xmm() || register.is_gpr()
        };
        let is_masked = i.has_op_mask() || i.is_broadcast();
        let is_odd = is_masked || !matches!(i.memory_size().size(), 0 | 1 | 2 | 4 | 8 | 16);
        if i.op_count() < 2 || !(0..i.op_count()).all(is_plain) || is_odd {
            return None;
        }

        // The last two operands that are no constant. An SSE instruction's first is also its result.
        let constant = i.try_immediate(i.op_count() - 1).ok().map(|value| value as u32);
        let last = i.op_count() - 1 - u32::from(constant.is_some());
        let first = last.checked_sub(1)?;
        let (a, b) = (self.read_vector(first), self.read_vector(last));
        let is_same = (i.op_kind(first), i.op_kind(last)) == (OpKind::Register, OpKind::Register)
            && i.op_register(first) == i.op_register(last);
        let (is_store, is_load) =
            (i.op0_kind() == OpKind::Memory, i.op_kind(last) == OpKind::Memory);
        let lane = |of: [Value; 2], n: u32| of[(n as usize & 3) / 2].field(32 * (n & 1), 32);
        let joined = |low: Value, high: Value| low.low(32) | high << 32;
        let result = match i.mnemonic() {
            Movaps | Movups | Movapd | Movupd | Movdqa | Movdqu | Movntdq | Movntps | Lddqu
            | Vmovaps | Vmovups | Vmovapd | Vmovupd | Vmovdqa | Vmovdqu => b,
            Movq | Vmovq => [b[0], Value::ZERO],
            Movd | Vmovd => [b[0].low(32), Value::ZERO],
            Movsd | Movss | Vmovsd | Vmovss if is_store || is_load => b,
            Movsd | Movlps | Movlpd => [b[0], a[1]],
            Movss => [a[0].with_field(0, 32, b[0]), a[1]],
            Movhps | Movhpd if is_store => [b[1]; 2],
            Movhps | Movhpd | Movlhps | Punpcklqdq | Vpunpcklqdq | Unpcklpd => [a[0], b[0]],
            Movhlps => [b[1], a[1]],
            Punpckhqdq | Unpckhpd => [a[1], b[1]],
            Punpckldq | Vpunpckldq | Unpcklps => [0, 1].map(|n| joined(lane(a, n), lane(b, n))),
            Pshufd | Vpshufd => {
                let order = constant?;
                [0, 4].map(|at| joined(lane(b, order >> at), lane(b, order >> (at + 2))))
            }
            Pinsrq | Vpinsrq if constant? & 1 == 1 => [a[0], b[0]],
            Pextrq | Vpextrq => [b[constant? as usize & 1]; 2],
            Pxor | Xorps | Xorpd | Vpxor | Vxorps | Vxorpd if is_same => [Value::ZERO; 2],
            Pcmpeqd | Vpcmpeqd if is_same => [u64::MAX.into(); 2],
            _ => return None,
        };
        self.write_vector(result);
        Some(())
    }

    pub(super) fn forget_written(&mut self) -> Option<()> {
        let (i, mut factory) = (self.i, InstructionInfoFactory::new());
        let info = factory.info(i);
        if info.used_memory().iter().any(|memory| writes(memory.access())) {
            match (i.op0_kind(), i.memory_size().size()) {
                (OpKind::Memory, size @ 1..) if !i.is_vsib() => {
                    self.core.smear(self.address(), size as u32);
                }
                _ => self.core.stop(Halt::Unsupported),
            }
        }
        let written = info.used_registers().iter().filter(|used| writes(used.access()));
        for cell in written.filter_map(|used| cell(used.register())) {
            self.core.set_vector(cell, [Value::UNKNOWN; 2]);
        }
        if i.is_save_restore_instruction() {
            (VECTORS..VECTORS + 32)
                .for_each(|cell| self.core.set_vector(cell, [Value::UNKNOWN; 2]));
        }
        let flags = [
            (CARRY, RflagsBits::CF),
            (ZERO, RflagsBits::ZF),
            (SIGN, RflagsBits::SF),
            (OVERFLOW, RflagsBits::OF),
            (PARITY, RflagsBits::PF),
            (DIRECTION, RflagsBits::DF),
        ];
        let modified = flags.into_iter().filter(|(_, bit)| i.rflags_modified() & bit != 0);
        self.core.forget(modified.map(|(cell, _)| cell));
        None
    }
}
