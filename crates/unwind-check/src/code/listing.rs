//! One stretch of code, decoded to effects, with its jumps and calls resolved.

use std::ops::Range;

use unwind_core::{Absent, Image, Relocation};
use unwind_isa::Cpu;
use unwind_isa::effects::{Decoder, Destination, Effect, Flow, Sum};
use unwind_protocol::Address;

/// The longest function that is followed, in bytes.
pub(crate) const MAX_CODE: u64 = 4 << 20;

const LOCK: u8 = 0xf0;

/// Where a jump or call to an undefined symbol of a relocatable file is said to go.
pub(crate) const ELSEWHERE: Address = Address(u64::MAX);

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub address: Address,
    pub length: u8,
    pub flow: Flow,
    pub has_lock_prefix: bool,
    effects: Range<u32>,
}

impl Instruction {
    pub fn end(&self) -> Address {
        self.address + self.length.into()
    }

    /// Where it jumps, if it names the place.
    pub fn jump_target(&self) -> Option<Address> {
        match self.flow {
            Flow::Branch(target, _) | Flow::Jump(Destination::Direct(target)) => Some(target),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Listing {
    pub instructions: Vec<Instruction>,
    effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NoCode {
    Absent(Absent),
    Empty,
    TooLong,
}

impl Listing {
    pub fn of(image: &Image, decoder: &mut Decoder, range: Range<Address>) -> Result<Self, NoCode> {
        let mut listing = Self::default();
        listing.append(image, decoder, range)?;
        Ok(listing)
    }

    /// Returns the positions of the instructions that it added.
    pub fn append(
        &mut self,
        image: &Image,
        decoder: &mut Decoder,
        range: Range<Address>,
    ) -> Result<Range<usize>, NoCode> {
        let length = range.end - range.start;
        if range.is_empty() {
            return Err(NoCode::Empty);
        } else if length > MAX_CODE {
            return Err(NoCode::TooLong);
        }
        let code = image.read(range.start, length).map_err(NoCode::Absent)?;
        if (code.len() as u64) < length {
            let absent = if image.is_excerpt { Absent::NotInLink } else { Absent::Unmapped };
            return Err(NoCode::Absent(absent));
        }
        let is_x86 = matches!(image.target.cpu, Cpu::X86_64 | Cpu::I386);
        let first = self.instructions.len();
        let mut done = self.effects.len() as u32;
        self.instructions.reserve(code.len() / 4);
        self.effects.reserve(code.len() / 4);
        decoder.sweep(&code, range.start, &mut self.effects, |address, decoded, count| {
            let effects = std::mem::replace(&mut done, count as u32)..done;
            let (length, flow) = (decoded.length, decoded.flow);
            let has_lock_prefix =
                is_x86 && code.get((address - range.start) as usize) == Some(&LOCK);
            self.instructions.push(Instruction { address, length, flow, has_lock_prefix, effects });
        });
        let added = first..self.instructions.len();
        if image.target.cpu == Cpu::Riscv64 {
            added.clone().skip(1).for_each(|index| self.resolve_far_jump(index));
        }
        for relocation in image.relocations_in(range) {
            let after = self.instructions[first..].partition_point(|i| i.address <= relocation.at);
            self.relocate(image.target.cpu, first + after - 1, &relocation);
        }
        Ok(added)
    }

    pub fn effects(&self, index: usize) -> &[Effect] {
        let Range { start, end } = self.instructions[index].effects;
        &self.effects[start as usize..end as usize]
    }

    /// RISC-V reaches far with `auipc` and then `jalr`.
    fn resolve_far_jump(&mut self, index: usize) {
        if let [Effect::Set { to, sum: Sum { base: None, index: None, offset, .. } }] =
            *self.effects(index - 1)
            && let Flow::Jump(destination) | Flow::Call(destination) =
                &mut self.instructions[index].flow
            && let Destination::Computed(sum) = *destination
            && sum.base == Some(to)
        {
            *destination = Destination::Direct(Address(offset.wrapping_add(sum.offset) as u64));
        }
    }

    /// Unrelocated, `jmp abort` would read as a jump to the next instruction.
    fn relocate(&mut self, cpu: Cpu, index: usize, relocation: &Relocation) {
        let index = match (cpu, relocation.kind) {
            // The linker may shorten the instruction; it has no target.
            (Cpu::Riscv64, 43 | 51) => return,
            // A far call's relocation is on its `auipc`.
            (Cpu::Riscv64, 18 | 19) => index + 1,
            _ => index,
        };
        let Some(instruction) = self.instructions.get_mut(index) else { return };
        let end = instruction.end();
        // x86 counts from the end of the instruction, and the relocation from its field.
        let bias = if matches!(cpu, Cpu::X86_64 | Cpu::I386) { end - relocation.at } else { 0 };
        if let Flow::Branch(target, _)
        | Flow::Jump(Destination::Direct(target))
        | Flow::Call(Destination::Direct(target)) = &mut instruction.flow
        {
            let addend = relocation.addend.unwrap_or(i64::from((*target - end) as i32));
            *target = relocation.value.map_or(ELSEWHERE, |symbol| symbol + addend as u64 + bias);
            return;
        }
        let Some((symbol, addend)) = relocation.value.zip(relocation.addend) else { return };
        let target = symbol + addend as u64;
        // These are how code names its jump tables.
        let offset = match (cpu, relocation.kind) {
            (Cpu::X86_64, 2) => (target + bias).0,
            (Cpu::X86_64, 10 | 11) => target.0,
            (Cpu::Aarch64, 275) => target.0 & !0xfff,
            (Cpu::Aarch64, 277) => target.0 & 0xfff,
            _ => return,
        };
        let Range { start, end } = instruction.effects;
        if let (Flow::Jump(Destination::Loaded(sum)), _)
        | (_, [Effect::Set { sum, .. } | Effect::Load { address: sum, .. }]) =
            (&mut instruction.flow, &mut self.effects[start as usize..end as usize])
        {
            sum.offset = offset as i64;
        }
    }
}
