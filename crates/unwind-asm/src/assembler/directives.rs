//! Finds who handles a directive, and handles those about symbols.

use unwind_protocol::Format;
use unwind_protocol::playground::StatementKind;

use super::Assembler;

use crate::error::{Problem, Result};
use crate::object::{Binding, Symbol, SymbolKind};
use crate::syntax::{operands, split_word, unquote};

/// These change neither an address nor an unwind table.
const IGNORED: &str = ".addrsig .addrsig_sym .arch .arch_extension .cg_profile .comm .cpu \
    .eabi_attribute .eject .endfunc .extern .file .fpu .func .gnu_attribute .ident .largecomm \
    .lcomm .line .list .loc .loc_mark_labels .local .machine .machinemode .noaltmacro .nolist \
    .object_arch .print .psize .reloc .sbttl .stabd .stabn .stabs .symver .title .tlsdesccall \
    .tlsdescseq .variant_cc .variant_pcs .version .weakref";

impl Assembler {
    pub(super) fn directive(&mut self, name: &str, rest: &str) -> Result<()> {
        let start = self.object().here();
        if name.starts_with(".cfi_") {
            self.place(start, StatementKind::Directive);
            let rest = self.without_aliases(rest);
            return self.frames.directive(name, &rest, &mut self.context);
        }
        if self.target().arch.own_format == Some(Format::Ehabi)
            && let Some(outcome) = self.index.directive(name, rest, &mut self.context)
        {
            return outcome;
        }
        self.data_directive(name, rest)
            .or_else(|| self.section_directive(name, rest))
            .or_else(|| self.symbol_directive(name, rest))
            .or_else(|| self.macro_directive(name, rest))
            .or_else(|| (self.context.cpu.directive)(name, rest, &mut self.context))
            .unwrap_or_else(|| self.other_directive(name, rest))
    }

    fn other_directive(&mut self, name: &str, rest: &str) -> Result<()> {
        let unsupported = |why| Err(Problem::Unsupported(name.to_owned(), why));
        match name {
            ".ltorg" | ".pool" => return self.flush_literals(),
            ".inst" | ".inst.n" | ".inst.w" | ".insn" => return self.raw_instructions(name, rest),
            ".end" => self.input.end(),
            ".error" | ".err" | ".abort" => return Err(raised(name, rest)),
            ".warning" => self.warn(raised(name, rest)),
            ".include" | ".incbin" => return unsupported("no other file is read; paste it in"),
            ".altmacro" => return unsupported("write parameters as `\\name`"),
            ".code16" => return unsupported("16-bit code has no unwind tables"),
            _ if IGNORED.split(' ').any(|ignored| ignored == name) => {}
            _ => return Err(Problem::UnknownDirective(name.to_owned(), None)),
        }
        Ok(())
    }

    fn symbol_directive(&mut self, name: &str, rest: &str) -> Option<Result<()>> {
        let mut mark = |change: fn(&mut Symbol)| {
            operands(rest).into_iter().for_each(|name| change(self.symbol(name)));
            Some(Ok(()))
        };
        match name {
            ".globl" | ".global" => mark(|symbol| {
                if symbol.binding == Binding::Local {
                    symbol.binding = Binding::Global;
                }
            }),
            ".weak" => mark(|symbol| symbol.binding = Binding::Weak),
            ".hidden" | ".internal" | ".protected" => mark(|symbol| symbol.is_hidden = true),
            ".set" | ".equ" | ".equiv" | ".eqv" | ".thumb_set" | ".size" | ".localentry" => {
                Some(self.give_value(name, rest))
            }
            ".type" => Some(self.give_type(rest)),
            ".unreq" => {
                self.aliases.remove(rest);
                Some(Ok(()))
            }
            _ => None,
        }
    }

    fn symbol(&mut self, name: &str) -> &mut Symbol {
        let symbols = &mut self.object().symbols;
        let id = symbols.named(unquote(name));
        &mut symbols[id]
    }

    fn give_value(&mut self, directive: &str, rest: &str) -> Result<()> {
        let [name, value] = operands(rest)[..] else {
            return Err(Problem::expected("a name, a comma and a value", rest));
        };
        match directive {
            ".size" => self.symbol(name).size = Some(self.context.expr(value)?),
            ".localentry" => self.symbol(name).local_entry = Some(self.context.expr(value)?),
            ".equiv" | ".eqv" if self.object().symbols.is_defined(name) => {
                return Err(Problem::Redefined(name.to_owned()));
            }
            _ => self.assign(unquote(name), value)?,
        }
        Ok(())
    }

    fn give_type(&mut self, rest: &str) -> Result<()> {
        let (name, kind) = rest.rsplit_once(',').unwrap_or_else(|| split_word(rest));
        self.symbol(name.trim()).kind = match kind.trim_matches([' ', '@', '%', '#', '"']) {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "gnu_indirect_function" | "STT_GNU_IFUNC" => SymbolKind::IndirectFunction,
            "notype" | "STT_NOTYPE" => SymbolKind::Untyped,
            "object" | "tls_object" | "common" | "gnu_unique_object" | "STT_OBJECT" | "STT_TLS" => {
                SymbolKind::Object
            }
            _ => return Err(Problem::expected("a symbol type, such as `%function`", kind)),
        };
        Ok(())
    }
}

fn raised(name: &str, message: &str) -> Problem {
    Problem::Raised(match unquote(message) {
        "" => format!("`{name}` was reached"),
        message => message.to_owned(),
    })
}
