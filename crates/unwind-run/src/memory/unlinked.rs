//! The bytes of code, with the operands filled in that an object file leaves to the linker.

use object::elf::RelocationType;
use unwind_core::{Image, Relocation};
use unwind_isa::exact::operand::{Operand, Origin};
use unwind_isa::linking::Patch;
use unwind_protocol::Address;
use unwind_stack::Module;

use super::backdrop::{Backdrop, MadeUp};

/// No relocation reaches further than this.
const REACH: u64 = 8;

#[derive(Default)]
pub(crate) struct Code {
    /// Fewer than were asked for where the section or the link ends.
    pub bytes: Vec<u8>,
    /// The places of the relocations that could not be applied.
    pub unlinked: Vec<Address>,
}

impl Backdrop {
    pub fn code(&self, module: &Module, start: Address, size: u64) -> Code {
        let Some(image) = module.image() else { return Code::default() };
        let mut code =
            Code { bytes: image.read(start, size).unwrap_or_default(), unlinked: Vec::new() };
        if !image.is_relocatable() {
            return code;
        }
        let near = Address(start.0.saturating_sub(REACH))..start.saturating_add(size);
        for relocation in image.relocations_in(near) {
            let Some(patched) = self.patched(module, image, &relocation) else {
                code.unlinked.push(relocation.at);
                continue;
            };
            for (byte, address) in patched.into_iter().zip(relocation.at.0..) {
                let own =
                    address.checked_sub(start.0).and_then(|at| code.bytes.get_mut(at as usize));
                own.into_iter().for_each(|own| *own = byte);
            }
        }
        code
    }

    fn operand(&self, kind: u32) -> Option<Operand> {
        let kind = RelocationType(kind);
        (self.target.semantics()?.operand)(kind).or(match (self.target.arch.linking.patch)(kind) {
            Some(Patch::Nothing) => Some(Operand::whole(Origin::Zero, 0)),
            Some(Patch::Absolute(bits @ (32 | 64))) => Some(Operand::whole(Origin::Zero, bits / 8)),
            Some(Patch::Relative(bits @ (32 | 64))) => {
                Some(Operand::whole(Origin::Place, bits / 8))
            }
            _ => None,
        })
    }

    fn patched(&self, module: &Module, image: &Image, relocation: &Relocation) -> Option<Vec<u8>> {
        let (operand, endian) = (self.operand(relocation.kind)?, self.target.code_endian());
        let mut bytes = image.read(relocation.at, operand.size.into()).ok()?;
        if !bytes.is_empty() {
            let source = match operand.origin {
                Origin::Partner => {
                    let at = relocation.value? + relocation.addend.unwrap_or(0) as u64;
                    image.relocations_in(at..at.saturating_add(1)).into_iter().next()?
                }
                _ => relocation.clone(),
            };
            let word = endian.read(&bytes);
            let addend = source.addend.map_or((operand.stored)(word), |addend| addend as u64);
            let value = self.value(module, &source, addend)?;
            endian.write((operand.place)(word, value), &mut bytes);
        }
        Some(bytes)
    }

    fn value(&self, module: &Module, relocation: &Relocation, addend: u64) -> Option<u64> {
        let (operand, place) = (self.operand(relocation.kind)?, module.to_runtime(relocation.at));
        let symbol = match (relocation.value, &*relocation.symbol) {
            (Some(value), _) => module.to_runtime(value),
            (None, "_GLOBAL_OFFSET_TABLE_" | ".TOC.") => 0,
            (None, name) => self.layout.resolve(name).unwrap_or_else(|| self.import(name)),
        };
        let symbol = if operand.is_slot { self.make_up(MadeUp::Slot(symbol)) } else { symbol };
        let address = symbol.wrapping_add(addend);
        Some(match operand.origin {
            Origin::Zero => address,
            Origin::Place => address.wrapping_sub(place),
            Origin::Page => (address & !0xfff).wrapping_sub(place & !0xfff),
            Origin::Partner => return None,
        })
    }
}
