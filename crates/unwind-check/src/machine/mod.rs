//! A CPU that computes with symbols: what is true of the frame at one point of one path.

mod judge;
mod state;
mod truth;
mod value;

use unwind_isa::effects::Reg;
use unwind_isa::{Abi, Chain, Target};
use unwind_protocol::Register;

pub(crate) use judge::{Judgement, Rules};
pub(crate) use state::FrameState;
pub(crate) use value::{Base, Value};

/// A set of the things that a row can get wrong.
///
/// Each preserved register has its own bit. The stack pointer's stands for the CFA.
pub(crate) type Subjects = u128;

/// Whether the return address is signed. No CPU preserves the register with this bit.
pub(crate) const SIGNING: Subjects = 1 << 127;

/// Go and OCaml have no callee-saved registers, but Go keeps a frame pointer on some CPUs.
#[derive(Clone, Copy)]
pub(crate) enum Convention {
    C,
    Go,
    OCaml,
}

/// The vector length that is computed with. It is so large that a distance in a frame can be split
/// again into its vectors and its bytes.
pub(crate) const VECTOR_LENGTH: i64 = 1 << 20;

/// A target's calling convention, in the terms of effects.
pub(crate) struct Machine {
    pub target: Target,
    pub abi: &'static Abi,
    pub convention: Convention,
    pub word: u8,
    pub sp: Reg,
    pub fp: Reg,
    pub return_address: Reg,
    pub vector_length: Option<Reg>,
    /// The registers in which a constant outlasts a call.
    pub constants: Subjects,
    /// The callee-saved registers.
    pub preserved: Subjects,
    /// Those of the target's C.
    preserved_by_c: Subjects,
    /// The condition register's fields among them, in order.
    pub fields: Vec<Reg>,
    /// The DWARF number of each register. A return address that no register holds comes last.
    numbers: Vec<Register>,
}

impl Machine {
    /// `None` if the target's calling convention is not known, or an address does not fill a
    /// register, as effects take it to.
    pub fn new(target: Target) -> Option<Self> {
        let abi = target.abi().filter(|abi| abi.word == target.address_size)?;
        let reg = |register| abi.reg(register);
        let mut numbers: Vec<_> = abi.tracked().collect();
        let return_address = reg(abi.return_address).unwrap_or(Reg(numbers.len() as u8));
        numbers.extend(reg(abi.return_address).is_none().then_some(abi.return_address));
        let others = abi.other_callee_saved.iter().flat_map(|&(low, high)| low..=high);
        let is_whole = |&number: &u16| abi.fields.is_none_or(|fields| fields.whole.0 != number);
        let preserved = abi.callee_saved.iter().copied().chain(others).filter(is_whole);
        let preserved = preserved.filter_map(|n| reg(Register(n))).map(Reg::bit).sum();
        let constants = abi.size_holders.iter().copied().map(Register).chain(abi.vector_length);
        let fields = abi.fields.iter().flat_map(|fields| fields.preserved);
        Some(Self {
            fields: fields.filter_map(|&number| reg(Register(number))).collect(),
            constants: constants.filter_map(reg).map(Reg::bit).sum(),
            target,
            abi,
            convention: Convention::C,
            word: target.address_size,
            sp: reg(abi.stack_pointer)?,
            fp: reg(abi.frame_pointer)?,
            return_address,
            vector_length: abi.vector_length.and_then(reg),
            numbers,
            preserved,
            preserved_by_c: preserved,
        })
    }

    pub fn adopt(&mut self, convention: Convention, is_thumb: bool) {
        let records = match self.target.arch.chain {
            Chain::Records(records) => records,
            Chain::Back { .. } => &[],
        };
        let record = records.iter().find(|record| record.is_thumb == is_thumb);
        self.fp = record.and_then(|record| self.reg(Register(record.register))).unwrap_or(self.fp);
        self.convention = convention;
        self.preserved = match convention {
            Convention::C => self.preserved_by_c,
            Convention::Go if self.abi.has_go_frame_pointer => self.fp.bit(),
            Convention::Go | Convention::OCaml => 0,
        };
    }

    pub fn is_thumb(&self) -> bool {
        self.dwarf(self.fp) != self.abi.frame_pointer
    }

    pub fn reg(&self, register: Register) -> Option<Reg> {
        self.abi.reg(register).or_else(|| {
            let (whole, half) = self.abi.halves?;
            let place =
                register.0.checked_sub(half.0).filter(|place| place % 2 == 0 && *place < 32)?;
            self.abi.reg(Register(whole.0 + place / 2))
        })
    }

    /// The column of the first half of a register, where halves have columns.
    pub fn first_half(&self, register: Register) -> Option<Register> {
        let (whole, half) = self.abi.halves?;
        Some(Register(half.0 + 2 * register.0.checked_sub(whole.0)?))
    }

    /// Whether `value` gives back what the caller had in `subject`.
    pub fn is_callers(&self, subject: Reg, value: Value) -> bool {
        match value.base {
            _ if value.offset != 0 => false,
            Base::Entry(register) => register == subject,
            Base::Signed => subject == self.return_address,
            Base::Fields(held) => self
                .fields
                .iter()
                .position(|&it| it == subject)
                .is_some_and(|at| held >> at & 1 == 1),
            _ => false,
        }
    }

    /// The columns that may speak for a field: the first that vouches for its bits, and that of the
    /// whole register.
    pub fn field_columns(&self, field: Reg) -> Option<[Register; 2]> {
        let fields = self.abi.fields.filter(|_| self.fields.contains(&field))?;
        let mask = |column| (fields.mask)(self.target, column).unwrap_or(0);
        let mut columns = fields.preserved.iter().copied().map(Register);
        Some([columns.find(|&column| mask(column) & mask(self.dwarf(field)) != 0)?, fields.whole])
    }

    pub fn dwarf(&self, reg: Reg) -> Register {
        self.numbers[usize::from(reg.0)]
    }

    pub fn registers(&self) -> impl ExactSizeIterator<Item = Reg> + use<> {
        (0..self.numbers.len() as u8).map(Reg)
    }

    /// The stack pointer at a function's first instruction, and at its return.
    pub fn entry_sp(&self) -> Value {
        self.add(Value::CFA, -self.abi.entry_cfa_offset)
    }

    pub fn number(&self, number: i64) -> Value {
        self.add(Value::new(Base::Zero), number)
    }

    /// `value` with its low `bits` cleared, if that has a name.
    pub fn align(&self, value: Value, bits: u8) -> Option<Value> {
        let below =
            i16::try_from(value.offset).ok().filter(|_| value.base == Base::Cfa && bits < 16)?;
        // The ABI aligns the CFA, but i386 code cannot count on its callers for that.
        Some(match !self.abi.callees_pop && 1 << bits <= self.abi.stack_alignment {
            true => Value { offset: value.offset & -1 << bits, ..value },
            false => Value::new(Base::Aligned(
                bits,
                below & -1 << bits.min(self.abi.stack_alignment.ilog2() as u8),
            )),
        })
    }

    pub fn add(&self, value: Value, amount: i64) -> Value {
        let sum = i64::from(value.offset).wrapping_add(amount);
        match i32::try_from(sum) {
            _ if !value.is_known() => Value::OTHER,
            Ok(offset) => Value { offset, ..value },
            Err(_) if self.word == 4 => Value { offset: sum as i32, ..value },
            Err(_) => Value::OTHER,
        }
    }
}

/// The registers of a set, in order of number.
pub(crate) fn members(mut set: Subjects) -> impl Iterator<Item = Reg> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| Reg(set.trailing_zeros() as u8))?;
        set &= set - 1;
        Some(lowest)
    })
}
