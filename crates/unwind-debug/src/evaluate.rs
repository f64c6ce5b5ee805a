//! Runs the DWARF expression that locates a variable.
//!
//! Source: DWARF 5, sections 2.5 and 2.6. A piece that cannot be worked out costs only that piece.

use std::cmp::Ordering;

use gimli::{DieReference, Operation, Reader, UnitOffset};
use unwind_protocol::Register;

use crate::activation::{Activation, Argument};
use crate::die::Die;
use crate::number::{Binary, Kind, Number, Type, compare};
use crate::object::{Object, Piece, Storage, from_bytes};
use crate::paged::Paged;
use crate::types::base_type;
use crate::unknown::Unknown;

fn malformed() -> Unknown {
    Unknown::because("its location expression is malformed")
}

impl Activation<'_> {
    /// Runs an expression from `owner`'s unit, starting with `stack`.
    pub fn locate(&self, owner: &Die, code: Paged, stack: Vec<Number>) -> Object {
        let mut machine = Machine { frame: self, owner, stack, ending: None, pieces: Vec::new() };
        machine.run(code);
        if machine.pieces.is_empty() {
            return Object::Whole(machine.take_storage());
        }
        Object::Pieces(machine.pieces)
    }

    /// Runs an expression for the number that it leaves, or for the register that it names.
    pub fn value_of(&self, owner: &Die, code: Paged) -> Result<Number, Unknown> {
        let mut machine =
            Machine { frame: self, owner, stack: Vec::new(), ending: None, pieces: Vec::new() };
        machine.run(code);
        match machine.ending.take() {
            Some(Storage::Unknown(why)) => Err(why),
            Some(Storage::Register(register)) => machine.register(register, self.generic()),
            Some(Storage::Computed(number)) => Ok(number),
            _ => machine.pop(),
        }
    }

    pub fn generic(&self) -> Type {
        Type { kind: Kind::Generic, bits: 8 * u64::from(self.target().address_size) }
    }
}

struct Machine<'a> {
    frame: &'a Activation<'a>,
    owner: &'a Die,
    stack: Vec<Number>,
    /// What the piece at hand has come to, if that is not an address on the stack.
    ending: Option<Storage>,
    pieces: Vec<Piece>,
}

impl Machine<'_> {
    fn run(&mut self, code: Paged) {
        let mut rest = code.clone();
        while !rest.is_empty() {
            let parsed = Operation::parse(&mut rest, self.owner.unit.raw.encoding())
                .map_err(|_| malformed());
            let result = match self.frame.spend().and(parsed) {
                Err(why) => return self.ending = Some(Storage::Unknown(why)),
                Ok(Operation::Piece { size_in_bits: bits, bit_offset }) => {
                    let storage = self.take_storage();
                    self.pieces.push(Piece { storage, bits, offset: bit_offset.unwrap_or(0) });
                    continue;
                }
                Ok(_) if matches!(self.ending, Some(Storage::Unknown(_))) => continue,
                Ok(Operation::Skip { target }) => jump(&code, &mut rest, target),
                Ok(Operation::Bra { target }) => self.pop().and_then(|condition| {
                    jump(&code, &mut rest, if condition.raw.bits() == 0 { 0 } else { target })
                }),
                Ok(operation) => self.step(operation),
            };
            if let Err(why) = result {
                self.ending = Some(Storage::Unknown(why));
            }
        }
    }

    fn take_storage(&mut self) -> Storage {
        let address = self.stack.pop().map(|address| Storage::Memory(address.word()));
        self.stack.clear();
        self.ending.take().or(address).unwrap_or(Storage::Unknown(Unknown::OptimizedOut))
    }

    fn pop(&mut self) -> Result<Number, Unknown> {
        self.stack.pop().ok_or_else(malformed)
    }

    fn top(&mut self, count: usize) -> Result<&mut [Number], Unknown> {
        let start = self.stack.len().checked_sub(count).ok_or_else(malformed)?;
        Ok(&mut self.stack[start..])
    }

    fn type_(&self, offset: UnitOffset) -> Result<Type, Unknown> {
        match offset.0 {
            0 => Ok(self.frame.generic()),
            _ => base_type(&self.owner.in_same_unit(offset).ok_or_else(malformed)?),
        }
    }

    fn register(&self, register: Register, type_: Type) -> Result<Number, Unknown> {
        Ok(type_.wrap(self.frame.register(register, type_.bits)?))
    }

    /// The operations that do not just push one number.
    fn step(&mut self, operation: Operation<Paged>) -> Result<(), Unknown> {
        match operation {
            Operation::Nop | Operation::Uninitialized => {}
            Operation::Drop => drop(self.pop()?),
            Operation::Swap => self.top(2)?.reverse(),
            Operation::Rot => self.top(3)?.rotate_right(1),
            Operation::Register { register } => {
                self.ending = Some(Storage::Register(Register(register.0)))
            }
            Operation::StackValue => self.ending = Some(Storage::Computed(self.pop()?)),
            Operation::ImplicitValue { data } => {
                self.ending =
                    Some(Storage::Constant(data.to_slice().map_err(|_| malformed())?.into_owned()));
            }
            Operation::ImplicitPointer { .. } => return Err(Unknown::SyntheticPointer),
            Operation::Call { offset } => self.call(offset)?,
            other => {
                let number = self.number(other)?;
                self.stack.push(number);
            }
        }
        Ok(())
    }

    fn call(&mut self, callee: DieReference) -> Result<(), Unknown> {
        let callee = match callee {
            DieReference::UnitRef(offset) => self.owner.in_same_unit(offset),
            DieReference::DebugInfoRef(offset) => self.owner.in_same_file(offset),
        };
        let (callee, frame) = (callee.ok_or_else(malformed)?, self.frame.nested()?);
        let Some(code) = callee.expression(gimli::DW_AT_location, frame.pc) else { return Ok(()) };
        let stack = std::mem::take(&mut self.stack);
        let mut inner =
            Machine { frame: &frame, owner: &callee, stack, ending: None, pieces: Vec::new() };
        inner.run(code);
        (self.stack, self.ending) = (inner.stack, inner.ending);
        Ok(())
    }

    fn number(&mut self, operation: Operation<Paged>) -> Result<Number, Unknown> {
        let (frame, generic) = (self.frame, self.frame.generic());
        let endian = frame.target().endian;
        let indexed = |index| {
            self.owner.file.dwarf.address(&self.owner.unit.raw, index).map_err(|_| malformed())
        };
        Ok(match operation {
            Operation::UnsignedConstant { value } => generic.wrap(value),
            Operation::SignedConstant { value } => generic.wrap(value),
            Operation::Address { address } => generic.wrap(address.wrapping_add(frame.bias)),
            Operation::AddressIndex { index } => {
                generic.wrap(indexed(index)?.wrapping_add(frame.bias))
            }
            Operation::ConstantIndex { index } => generic.wrap(indexed(index)?),
            Operation::CallFrameCFA => generic.wrap(frame.cfa()?),
            Operation::Pick { index } => self.top(usize::from(index) + 1)?[0].clone(),
            Operation::FrameOffset { offset } => {
                let base = frame
                    .function
                    .expression(gimli::DW_AT_frame_base, frame.pc)
                    .ok_or(Unknown::OptimizedOut)?;
                generic.wrap(frame.nested()?.value_of(&frame.function, base)?.integer() + offset)
            }
            Operation::RegisterOffset { register, offset, base_type } => {
                let value = self.register(Register(register.0), self.type_(base_type)?)?;
                value.type_.wrap(value.integer() + offset)
            }
            Operation::Deref { base_type, size, space: false } => {
                let bytes = frame.memory(self.pop()?.word(), size.into())?;
                self.type_(base_type)?.wrap(from_bytes(&bytes, endian))
            }
            Operation::TypedLiteral { base_type, value } => self
                .type_(base_type)?
                .wrap(from_bytes(&value.to_slice().map_err(|_| malformed())?, endian)),
            Operation::Convert { base_type } => self.pop()?.convert(self.type_(base_type)?)?,
            Operation::Reinterpret { base_type } => self.type_(base_type)?.wrap(self.pop()?.raw),
            Operation::EntryValue { expression } => self.entry_value(expression)?,
            Operation::ParameterRef { offset } => {
                let formal = self.owner.in_same_unit(offset).ok_or_else(malformed)?;
                self.argument(&Argument::Parameter(formal))?
            }
            Operation::VariableValue { offset } => frame
                .nested()?
                .integer_variable(&self.owner.in_same_file(offset).ok_or_else(malformed)?)?,
            Operation::TLS => return Err(Unknown::because("it is thread-local")),
            other => self.arithmetic(&other)?,
        })
    }

    fn arithmetic(&mut self, operation: &Operation<Paged>) -> Result<Number, Unknown> {
        let binary = match operation {
            Operation::Neg => return self.pop()?.negated(),
            Operation::Abs => return self.pop()?.absolute(),
            Operation::Not => return self.pop().map(|value| value.type_.wrap(!value.integer())),
            Operation::PlusConstant { value } => {
                return self.pop().map(|base| base.type_.wrap(base.integer() + *value));
            }
            Operation::Eq => return self.comparison(|order| order == Some(Ordering::Equal)),
            Operation::Ne => return self.comparison(|order| order != Some(Ordering::Equal)),
            Operation::Lt => return self.comparison(|order| order.is_some_and(Ordering::is_lt)),
            Operation::Le => return self.comparison(|order| order.is_some_and(Ordering::is_le)),
            Operation::Gt => return self.comparison(|order| order.is_some_and(Ordering::is_gt)),
            Operation::Ge => return self.comparison(|order| order.is_some_and(Ordering::is_ge)),
            Operation::Plus => Binary::Plus,
            Operation::Minus => Binary::Minus,
            Operation::Mul => Binary::Mul,
            Operation::Div => Binary::Div,
            Operation::Mod => Binary::Mod,
            Operation::And => Binary::And,
            Operation::Or => Binary::Or,
            Operation::Xor => Binary::Xor,
            Operation::Shl => Binary::Shl,
            Operation::Shr => Binary::Shr,
            Operation::Shra => Binary::Shra,
            _ => {
                return Err(Unknown::because(
                    "its location uses an operation that has no meaning here",
                ));
            }
        };
        let (right, left) = (self.pop()?, self.pop()?);
        binary.apply(&left, &right)
    }

    fn comparison(&mut self, holds: fn(Option<Ordering>) -> bool) -> Result<Number, Unknown> {
        let (right, left) = (self.pop()?, self.pop()?);
        Ok(self.frame.generic().wrap(u8::from(holds(compare(&left, &right)?))))
    }

    fn entry_value(&self, mut code: Paged) -> Result<Number, Unknown> {
        let mut next = || Operation::parse(&mut code, self.owner.unit.raw.encoding()).ok();
        match (next(), next()) {
            (Some(Operation::Register { register }), None) => {
                self.argument(&Argument::Register(Register(register.0)))
            }
            (Some(Operation::RegisterOffset { register, offset: 0, base_type }), None) => Ok(self
                .type_(base_type)?
                .wrap(self.argument(&Argument::Register(Register(register.0)))?.raw)),
            (
                Some(Operation::RegisterOffset { register, offset: 0, .. }),
                Some(Operation::Deref { .. }),
            ) => self.argument(&Argument::PointedToBy(Register(register.0))),
            _ => Err(Unknown::OptimizedOut),
        }
    }

    fn argument(&self, wanted: &Argument) -> Result<Number, Unknown> {
        let (caller, owner, code) = self.frame.argument(wanted)?;
        caller.value_of(&owner, code)
    }
}

fn jump(code: &Paged, rest: &mut Paged, distance: i16) -> Result<(), Unknown> {
    let offset =
        rest.offset_from(code).checked_add_signed(distance.into()).ok_or_else(malformed)?;
    let mut moved = code.clone();
    moved.skip(offset).map_err(|_| malformed())?;
    *rest = moved;
    Ok(())
}
