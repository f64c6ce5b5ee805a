//! Pointers in the files' data, bound across modules as the dynamic linker binds them.

use unwind_core::Filling;

use super::{Layout, Module};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pointee {
    Address(u64),
    /// A symbol that no open file defines.
    Missing {
        name: String,
        addend: i64,
    },
    Unknown,
}

impl Layout {
    /// Where an exported symbol lies. The executable's definition wins, and then the first.
    pub fn resolve(&self, name: &str) -> Option<u64> {
        self.resolve_among(name, |_| true)
    }

    fn resolve_among(&self, name: &str, may_define: impl Fn(&Module) -> bool) -> Option<u64> {
        let definitions = self.modules.iter().filter(|it| may_define(it)).filter_map(|module| {
            let image = module.image()?;
            let is_library = !image.segments.iter().any(|it| it.kind == object::elf::PT_INTERP.0);
            Some((
                is_library || module.name.contains(".so"),
                module.to_runtime(image.export(name)?),
            ))
        });
        definitions.min_by_key(|&(is_library, _)| is_library).map(|(_, address)| address)
    }

    /// What a word that `module`'s loading fills in comes to hold.
    pub fn bind(&self, module: &Module, filling: Filling) -> Pointee {
        match filling {
            Filling::Own(address) => Pointee::Address(module.to_runtime(address)),
            Filling::Symbol { name, own, addend } => {
                let other = (self.modules.len() > 1).then(|| self.resolve(&name)).flatten();
                match other.or(own.map(|own| module.to_runtime(own))) {
                    Some(address) => Pointee::Address(address.wrapping_add_signed(addend)),
                    None => Pointee::Missing { name, addend },
                }
            }
            Filling::Picked(_) | Filling::Copied(_) | Filling::Unknown => Pointee::Unknown,
        }
    }

    /// The word at `address` once the files are loaded, before any of their code has run.
    pub fn pointer(&self, address: u64) -> Pointee {
        self.pointer_or_copy(address, true).unwrap_or(Pointee::Unknown)
    }

    fn pointer_or_copy(&self, address: u64, may_be_copy: bool) -> Option<Pointee> {
        let module = self.module_at(address)?;
        let (image, at) = (module.image()?, module.to_file(address));
        let Some(fixup) = image.fixups(at..at.saturating_add(1)).pop() else {
            return image.read_uint(at, image.target.address_size).map(Pointee::Address);
        };
        match fixup.filling {
            Filling::Copied(name) if may_be_copy => {
                let original = self.resolve_among(&name, |other| !std::ptr::eq(other, module))?;
                self.pointer_or_copy(original.wrapping_add(at - fixup.at), false)
            }
            filling => (fixup.at == at).then(|| self.bind(module, filling)),
        }
    }
}
