//! Runs the DWARF expressions of unwind rules, one operation at a time.
//!
//! Source: DWARF 5, sections 2.5 and 6.4.2. gimli decodes the operations, but its evaluator
//! cannot pause after each one, which showing the work needs.
//!
//! Values have the size of an address. Division and comparisons are signed, and modulo is not.

use gimli::{EndianSlice, Operation, RunTimeEndian};
use unwind_core::Expression;
use unwind_isa::Target;
use unwind_protocol::Register;

use crate::value::{ExpressionError, Fault, OPERATION_LIMIT};

/// What a rule can read: one frame's registers, and memory.
pub trait Machine {
    fn target(&self) -> Target;
    fn register(&mut self, register: Register) -> Option<u64>;
    fn load(&mut self, address: u64, size: u8) -> Option<u64>;
    /// The load bias of the module that the rule comes from.
    fn bias(&self) -> u64;
    /// Told of each operation once it has run, with its place in the bytecode.
    fn ran(&mut self, _offset: usize, _stack: &[u64]) {}
}

type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

/// The value on top of the stack when the expression ends.
pub(crate) fn evaluate(
    expression: &Expression,
    pushed: Option<u64>,
    machine: &mut impl Machine,
) -> Result<u64, Fault> {
    let (bytecode, target) = (&expression.0, machine.target());
    let mut stack = Stack { values: Vec::from_iter(pushed), target };
    let mut offset = 0;
    for _ in 0..=OPERATION_LIMIT {
        if offset == bytecode.len() {
            return Ok(stack.pop()?);
        }
        let (operation, end) =
            expression.operation_at(target, offset).ok_or(ExpressionError::Malformed)?;
        let jump = stack.run(operation, bytecode[offset], machine)?;
        machine.ran(offset, &stack.values);
        let next = end.checked_add_signed(jump.into()).filter(|&next| next <= bytecode.len());
        offset = next.ok_or(ExpressionError::BranchOutside)?;
    }
    Err(ExpressionError::TooLong.into())
}

struct Stack {
    values: Vec<u64>,
    target: Target,
}

impl Stack {
    /// Runs one operation, and returns the distance that it jumps.
    fn run(
        &mut self,
        operation: Operation<Reader<'_>>,
        opcode: u8,
        machine: &mut impl Machine,
    ) -> Result<i16, Fault> {
        let mut read = |register: gimli::Register| {
            let register = Register(register.0);
            machine.register(register).ok_or(Fault::Register(register))
        };
        let result = match operation {
            Operation::Skip { target } => return Ok(target),
            Operation::Bra { target } => return Ok(if self.pop()? == 0 { 0 } else { target }),
            Operation::Nop | Operation::StackValue => return Ok(0),
            Operation::Drop => return Ok(self.pop().and(Ok(0))?),
            Operation::Swap => return Ok(self.bury(2).and(Ok(0))?),
            Operation::Rot => return Ok(self.bury(3).and(Ok(0))?),
            Operation::Pick { index } => self.peek(index)?,
            Operation::UnsignedConstant { value } => value,
            Operation::SignedConstant { value } => value as u64,
            Operation::Address { address } => address.wrapping_add(machine.bias()),
            // Strictly a location and not a value, but libgcc reads the register.
            Operation::Register { register } => read(register)?,
            Operation::RegisterOffset { register, offset, base_type } if base_type.0 == 0 => {
                read(register)?.wrapping_add_signed(offset)
            }
            Operation::Deref { base_type, size: size @ 1..=8, space: false }
                if base_type.0 == 0 =>
            {
                let address = self.pop()?;
                machine.load(address, size).ok_or(Fault::Memory(address))?
            }
            Operation::PlusConstant { value } => self.pop()?.wrapping_add(value),
            Operation::Not => !self.pop()?,
            Operation::Neg => self.pop()?.wrapping_neg(),
            Operation::Abs => self.pop().map(|value| self.signed(value).unsigned_abs())?,
            _ => self.combine(operation, opcode)?,
        };
        self.values.push(result & self.target.address_mask());
        Ok(0)
    }

    /// Runs an operation that takes two values.
    fn combine(
        &mut self,
        operation: Operation<Reader<'_>>,
        opcode: u8,
    ) -> Result<u64, ExpressionError> {
        let operands = self.pop().and_then(|right| Ok((self.pop()?, right)));
        let (left, right) = operands.unwrap_or((0, 1));
        let (signed_left, signed_right) = (self.signed(left), self.signed(right));
        let shift = u32::try_from(right).unwrap_or(u32::MAX);
        let result = match operation {
            Operation::Div | Operation::Mod if right == 0 => {
                return Err(ExpressionError::DivisionByZero);
            }
            Operation::Div => signed_left.wrapping_div(signed_right) as u64,
            Operation::Mod => left % right,
            Operation::Plus => left.wrapping_add(right),
            Operation::Minus => left.wrapping_sub(right),
            Operation::Mul => left.wrapping_mul(right),
            Operation::And => left & right,
            Operation::Or => left | right,
            Operation::Xor => left ^ right,
            Operation::Shl => left.unbounded_shl(shift),
            Operation::Shr => left.unbounded_shr(shift),
            Operation::Shra => signed_left.unbounded_shr(shift) as u64,
            Operation::Eq => (left == right).into(),
            Operation::Ne => (left != right).into(),
            Operation::Lt => (signed_left < signed_right).into(),
            Operation::Le => (signed_left <= signed_right).into(),
            Operation::Gt => (signed_left > signed_right).into(),
            Operation::Ge => (signed_left >= signed_right).into(),
            _ => return Err(ExpressionError::Unsupported(opcode)),
        };
        operands.and(Ok(result))
    }

    fn signed(&self, value: u64) -> i64 {
        let unused = 64 - 8 * u32::from(self.target.address_size);
        (value << unused) as i64 >> unused
    }

    fn pop(&mut self) -> Result<u64, ExpressionError> {
        self.values.pop().ok_or(ExpressionError::StackEmpty)
    }

    fn peek(&self, depth: u8) -> Result<u64, ExpressionError> {
        self.values.iter().nth_back(depth.into()).copied().ok_or(ExpressionError::StackEmpty)
    }

    /// Moves the top value to the bottom of the top `count`.
    fn bury(&mut self, count: usize) -> Result<(), ExpressionError> {
        let start = self.values.len().checked_sub(count).ok_or(ExpressionError::StackEmpty)?;
        self.values[start..].rotate_right(1);
        Ok(())
    }
}

#[cfg(test)]
mod tests;
