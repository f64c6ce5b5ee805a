//! The `.cfi_*` directives, and the one place where they are written as text.

use std::fmt;

use unwind_protocol::Register;

use crate::Target;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Directive {
    StartProc,
    /// With none of the target's usual rules.
    StartSimple,
    EndProc,
    ReturnColumn(Register),
    SignalFrame,
    KeyB,
    DefCfa(Register, i64),
    DefCfaRegister(Register),
    DefCfaOffset(i64),
    AdjustCfaOffset(i64),
    Undefined(Register),
    SameValue(Register),
    Offset(Register, i64),
    ValOffset(Register, i64),
    Register(Register, Register),
    Restore(Register),
    RememberState,
    RestoreState,
    NegateRaState,
    NegateRaStateWithPc,
    WindowSave,
    /// Opcode bytes, and what they mean.
    Escape(Vec<u8>, String),
    /// A comment in place of a directive that not every assembler has.
    Remark(&'static str),
}

impl Directive {
    /// As a person would type it. `{:#}` gives it as a compiler would, with remarks.
    pub fn text(&self, target: Target) -> impl fmt::Display {
        self.naming(move |register, is_listing| register_text(target, register, is_listing))
    }

    /// The same with other names for registers. `name` is told whether it is for a listing.
    pub fn naming(&self, name: impl Fn(Register, bool) -> String) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let is_listing = f.alternate();
            let name = |&register: &Register| name(register, is_listing);
            match self {
                Self::StartProc => write!(f, ".cfi_startproc"),
                Self::StartSimple => write!(f, ".cfi_startproc simple"),
                Self::EndProc => write!(f, ".cfi_endproc"),
                Self::ReturnColumn(column) => write!(f, ".cfi_return_column {}", name(column)),
                Self::SignalFrame => write!(f, ".cfi_signal_frame"),
                Self::KeyB => write!(f, ".cfi_b_key_frame"),
                Self::DefCfa(base, offset) => write!(f, ".cfi_def_cfa {}, {offset}", name(base)),
                Self::DefCfaRegister(base) => write!(f, ".cfi_def_cfa_register {}", name(base)),
                Self::DefCfaOffset(offset) => write!(f, ".cfi_def_cfa_offset {offset}"),
                Self::AdjustCfaOffset(change) => write!(f, ".cfi_adjust_cfa_offset {change}"),
                Self::Undefined(r) => write!(f, ".cfi_undefined {}", name(r)),
                Self::SameValue(r) => write!(f, ".cfi_same_value {}", name(r)),
                Self::Offset(r, offset) => write!(f, ".cfi_offset {}, {offset}", name(r)),
                Self::ValOffset(r, offset) => write!(f, ".cfi_val_offset {}, {offset}", name(r)),
                Self::Register(r, from) => write!(f, ".cfi_register {}, {}", name(r), name(from)),
                Self::Restore(r) => write!(f, ".cfi_restore {}", name(r)),
                Self::RememberState => write!(f, ".cfi_remember_state"),
                Self::RestoreState => write!(f, ".cfi_restore_state"),
                Self::NegateRaState => write!(f, ".cfi_negate_ra_state"),
                Self::NegateRaStateWithPc => write!(f, ".cfi_negate_ra_state_with_pc"),
                Self::WindowSave => write!(f, ".cfi_window_save"),
                Self::Escape(bytes, meaning) => {
                    let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
                    write!(f, ".cfi_escape {}", bytes.join(", "))?;
                    if is_listing { write!(f, " /* {meaning} */") } else { Ok(()) }
                }
                Self::Remark(remark) => write!(f, "/* {remark} */"),
            }
        })
    }
}

/// Every assembler knows the general registers by name; in a listing the rest are safer as numbers.
fn register_text(target: Target, register: Register, is_listing: bool) -> String {
    let named = target.abi().and_then(|abi| {
        let (prefix, name) = (abi.register_prefix?, abi.assembler_name(register)?);
        let is_general = abi.general.contains(&register.0) || register == abi.return_address;
        if is_listing || abi.needs_prefix {
            is_general.then(|| format!("{prefix}{name}"))
        } else {
            Some(name.to_string())
        }
    });
    named.unwrap_or_else(|| register.0.to_string())
}
