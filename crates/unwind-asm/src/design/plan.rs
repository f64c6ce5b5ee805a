//! Checks a design and gives each slot its offset.

use unwind_isa::{Abi, EntryReturnAddress, Target};
use unwind_protocol::playground::{Design, PlacedSlot, Slot, SlotKind};
use unwind_protocol::{Register, printable};

use crate::cfi::registers;
use crate::cpu;
use crate::dialect::Prologue;

/// So that any offset is one 16-bit constant.
const LARGEST: i64 = 65_000;
const MOST_SLOTS: usize = 64;

/// What the user must change.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DesignError {
    #[error("The designer has no such target.")]
    NoSuchTarget,
    #[error("The slots come to {0} bytes; the most is {LARGEST}.")]
    TooLarge(i64),
    #[error("{0} is saved twice. Remove one of its slots.")]
    SavedTwice(String),
    #[error("\"{name}\" is not a callee-saved register of {target}. These are: {choices}.")]
    NotCalleeSaved { name: String, target: String, choices: String },
    #[error("{0}")]
    Order(&'static str),
    #[error("{0}")]
    NotAssembled(String),
}

pub(super) struct Plan<'a> {
    pub design: &'a Design,
    pub machine: &'static Prologue,
    pub abi: &'static Abi,
    pub slots: Vec<PlacedSlot>,
    /// From the CFA down to the stack pointer.
    pub size: i64,
    padding: i64,
    /// The registers that the prologue stores, and their offsets from the CFA.
    pub saved: Vec<(Register, i64)>,
    /// Its offset from the CFA.
    pub frame_pointer: Option<i64>,
}

impl<'a> Plan<'a> {
    pub fn lay_out(design: &'a Design, machine: &'static Prologue) -> Result<Self, DesignError> {
        let target = Target::from(design.target);
        let abi = target.abi().ok_or(DesignError::NoSuchTarget)?;
        check_order(&design.slots, abi)?;
        let word = i64::from(target.address_size);
        let size_of = |slot: &Slot| match slot.kind {
            kind if kind.is_data() => round_up(slot.size.into(), word),
            SlotKind::Saved => register(&slot.name, target)
                .map_or(word, |it| word.max(abi.slot_size(it).min(8).into())),
            _ => word,
        };
        let total = |wanted: fn(SlotKind) -> bool| {
            design.slots.iter().filter(|slot| wanted(slot.kind)).map(size_of).sum::<i64>()
        };
        if total(|_| true) > LARGEST {
            return Err(DesignError::TooLarge(total(|_| true)));
        }
        let used = total(|kind| kind != SlotKind::Incoming);
        let size = round_up(used, abi.stack_alignment as i64);
        let mut frame = Self {
            design,
            machine,
            abi,
            slots: Vec::new(),
            size,
            padding: size - used,
            saved: Vec::new(),
            frame_pointer: None,
        };
        let mut offset = total(|kind| kind == SlotKind::Incoming);
        for slot in &design.slots {
            offset -= size_of(slot);
            let from_cfa = offset - if slot.kind == SlotKind::Outgoing { frame.padding } else { 0 };
            frame.place(slot, size_of(slot), from_cfa, target)?;
        }
        for slot in &mut frame.slots {
            slot.from_frame_pointer = frame.frame_pointer.map(|pointer| slot.from_cfa - pointer);
        }
        Ok(frame)
    }

    fn place(
        &mut self,
        slot: &Slot,
        size: i64,
        from_cfa: i64,
        target: Target,
    ) -> Result<(), DesignError> {
        let register = match slot.kind {
            SlotKind::ReturnAddress
                if self.abi.entry_return_address == EntryReturnAddress::LinkRegister =>
            {
                Some(self.abi.return_address)
            }
            SlotKind::FramePointer => Some(self.abi.frame_pointer),
            SlotKind::Saved => Some(self.callee_saved(slot.name.trim(), target)?),
            _ => None,
        };
        if let Some(register) = register {
            if self.saved.iter().any(|(known, _)| *known == register) {
                return Err(DesignError::SavedTwice(self.name(register)));
            }
            self.saved.push((register, from_cfa));
        }
        if slot.is_pointed_at {
            self.frame_pointer = Some(from_cfa);
        }
        let from_stack_pointer = self.size + from_cfa;
        self.slots.push(PlacedSlot {
            size: size as u32,
            from_cfa,
            from_stack_pointer,
            from_frame_pointer: None,
        });
        Ok(())
    }

    fn callee_saved(&self, name: &str, target: Target) -> Result<Register, DesignError> {
        // ARM's single-precision registers are saved as the doubles that they are halves of.
        let floats = self.abi.other_callee_saved.iter().flat_map(|&(first, last)| first..=last);
        let floats = floats.map(Register).filter(|&it| self.abi.slot_size(it) >= 8);
        let general = self.abi.callee_saved.iter().copied().map(Register);
        let choices: Vec<_> = general.chain(floats).collect();

        let is_allowed = |it: &Register| *it == self.abi.frame_pointer || choices.contains(it);
        register(name, target).filter(is_allowed).ok_or_else(|| DesignError::NotCalleeSaved {
            name: printable(name).into(),
            target: target.title(),
            choices: choices.iter().map(|&it| self.name(it)).collect::<Vec<_>>().join(", "),
        })
    }

    pub fn is_general(&self, register: Register) -> bool {
        self.abi.general.contains(&register.0)
    }

    /// A register as instructions name it.
    pub fn name(&self, register: Register) -> String {
        let mut name = Target::from(self.design.target).register_name(register);
        if let Some(letter) = self.machine.float_letter.filter(|_| !self.is_general(register)) {
            name.prefix = letter;
        }
        match register {
            _ if register == self.abi.frame_pointer => self.machine.frame_pointer.to_owned(),
            _ if register == self.abi.return_address => self.machine.return_address.to_owned(),
            _ => format!("{}{name}", self.machine.register_prefix),
        }
    }

    /// What the prologue takes from the stack pointer. On x86-64 the call took the first word.
    pub fn own_size(&self) -> i64 {
        self.size - self.abi.entry_cfa_offset
    }

    /// The aligned room that a caller must leave above the CFA.
    pub fn incoming_size(&self) -> i64 {
        let top = self.slots.first().map_or(0, |slot| slot.from_cfa + i64::from(slot.size));
        round_up(top.max(0), self.abi.stack_alignment as i64)
    }

    pub fn summary(&self) -> String {
        let size = format!("The frame takes {} bytes below the CFA", self.size);
        match self.padding {
            0 => size + ".",
            padding => format!(
                "{size}, of which {padding} are padding, as the stack pointer must be a multiple of {}.",
                self.abi.stack_alignment
            ),
        }
    }

    /// The register that the body addresses slots from, and a slot's offset from it.
    fn address(&self, slot: &PlacedSlot) -> (&str, i64) {
        match slot.from_frame_pointer {
            Some(offset) => (self.machine.frame_pointer, offset),
            None => (self.machine.stack_pointer, slot.from_stack_pointer),
        }
    }

    pub fn picture(&self) -> Vec<String> {
        let line = |(slot, placed): (&Slot, &PlacedSlot)| {
            let (base, offset) = self.address(placed);
            let name = match slot.kind {
                SlotKind::Saved => format!("saved {}", slot.name),
                kind if kind.is_data() && !slot.name.is_empty() => slot.name.clone(),
                kind => kind.title().to_lowercase(),
            };
            format!(
                "{:<10} {:<10} {}",
                format!("CFA{:+}", placed.from_cfa),
                format!("{base}{offset:+}"),
                printable(&name)
            )
        };
        self.design.slots.iter().zip(&self.slots).map(line).collect()
    }

    /// A symbol for each named slot, with its offset as in the picture.
    pub fn constants(&self) -> Vec<(String, i64)> {
        let mut constants: Vec<(String, i64)> = Vec::new();
        for (number, (slot, placed)) in (1..).zip(self.design.slots.iter().zip(&self.slots)) {
            if !slot.kind.is_data() || slot.name.trim().is_empty() {
                continue;
            }
            let words = slot.name.split(|c: char| !c.is_ascii_alphanumeric());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            let mut name = match words.is_empty() {
                true => format!("FRAME_SLOT_{number}"),
                false => format!("FRAME_{}", words.join("_").to_ascii_uppercase()),
            };
            while constants.iter().any(|(known, _)| *known == name) {
                name.push('_');
            }
            constants.push((name, self.address(placed).1));
        }
        constants
    }
}

/// By any name that a directive takes.
fn register(name: &str, target: Target) -> Option<Register> {
    registers::named(name.trim(), target, &cpu::of(target).dialect).map(Register)
}

fn round_up(size: i64, step: i64) -> i64 {
    (size + step - 1) / step * step
}

fn check_order(slots: &[Slot], abi: &Abi) -> Result<(), DesignError> {
    let count = |kind| slots.iter().filter(|slot| slot.kind == kind).count();
    let rank = |slot: &Slot| {
        u8::from(slot.kind != SlotKind::Incoming) + u8::from(slot.kind == SlotKind::Outgoing)
    };
    let first_own = slots.iter().find(|slot| slot.kind != SlotKind::Incoming).map(|slot| slot.kind);
    let is_pushed = abi.entry_return_address != EntryReturnAddress::LinkRegister;
    let pointed_at = slots.iter().filter(|slot| slot.is_pointed_at).count();
    let faults = [
        (slots.len() > MOST_SLOTS, "A frame has at most 64 slots."),
        (
            count(SlotKind::ReturnAddress) != 1,
            "The frame needs one slot for the return address, as it makes calls.",
        ),
        (
            !slots.is_sorted_by_key(rank),
            "Slots from the caller go at the top, and slots for the callee at the bottom.",
        ),
        (
            is_pushed && first_own != Some(SlotKind::ReturnAddress),
            "On x86-64 the call pushes the return address, so its slot comes straight after those from the caller.",
        ),
        (pointed_at > 1, "The frame pointer can point at one slot only."),
        (
            pointed_at == 1 && count(SlotKind::FramePointer) == 0,
            "To set a frame pointer, the frame needs a slot for the caller's.",
        ),
    ];
    faults
        .iter()
        .find(|(is_so, _)| *is_so)
        .map_or(Ok(()), |(_, message)| Err(DesignError::Order(message)))
}
