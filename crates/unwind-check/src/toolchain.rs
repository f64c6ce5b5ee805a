//! What the names and sections of a file say about who made a function.

use unwind_core::{Image, Program};
use unwind_isa::code::Decoder;
use unwind_protocol::{Address, Format};

use crate::machine::Convention;

/// From `crti.o`, `crtbegin.o` and their kin, in GCC, LLVM, glibc and musl.
const START_UP: &[&str] = &[
    "__do_fini",
    "__do_global_ctors_aux",
    "__do_global_dtors_aux",
    "__do_init",
    "_fini",
    "_init",
    "call_gmon_start",
    "call_weak_fn",
    "deregister_tm_clones",
    "frame_dummy",
    "load_gp",
    "register_tm_clones",
];
/// What ocamlopt calls its helpers. A module's functions are `caml` and the module's name.
const OCAML_HELPERS: [&str; 5] = ["_apply", "_curry", "_program", "_send", "_tuplify"];

/// Whether the linker put the function there, so that the program's author cannot mend it.
pub(crate) fn is_start_up_code(program: &Program, start: Address) -> bool {
    let image = &program.image;
    let has = |name| image.symbols.named(name).next().is_some();
    let is_named_so = |name: &str| {
        START_UP.contains(&name)
            || name.starts_with("__x86.get_pc_thunk.")
            || name == "_start" && (has("_start_c") || has("_IO_stdin_used"))
    };
    let section = image.code_section_at(start).map(|section| section.name.as_str());
    !image.is_relocatable()
        && (matches!(section, Some(".init" | ".fini"))
            || program.name_of(start).is_some_and(|named| is_named_so(&named.name)))
}

/// Whether it is a routine that the linker supplies to save or restore its caller's registers.
pub(crate) fn is_linkers_routine(program: &Program, start: Address) -> bool {
    let image = &program.image;
    let by_name = Decoder::new(image.target).and_then(Decoder::millicode);
    let named = by_name.filter(|_| !image.is_relocatable()).zip(program.name_of(start));
    named.is_some_and(|(by_name, named)| {
        by_name(&named.name, image.target.address_size, &mut Vec::new()).is_some()
    })
}

/// Tells apart the calling conventions of one program's functions.
pub(crate) struct Conventions {
    has_go: bool,
}

impl Conventions {
    pub fn of(image: &Image) -> Self {
        Self { has_go: image.go_section().is_some() }
    }

    pub fn at(&self, program: &Program, start: Address) -> Convention {
        let symbols = &program.image.symbols;
        let is_ocaml = |name: &[u8]| {
            name.strip_prefix(b"caml").is_some_and(|rest| {
                rest.first().is_some_and(u8::is_ascii_uppercase)
                    || OCAML_HELPERS.iter().any(|helper| rest.starts_with(helper.as_bytes()))
            })
        };
        // The C in a Go program has `.eh_frame`, which Go does not write.
        if self.has_go && program.find(Some(Format::EhFrame), start).is_none() {
            Convention::Go
        } else if symbols.at(start).iter().any(|symbol| is_ocaml(symbols.name_bytes(symbol))) {
            Convention::OCaml
        } else {
            Convention::C
        }
    }
}
