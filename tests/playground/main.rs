//! The assembler against gas, and the frame designer against gdb.

mod compare;
mod designer;
mod errors;
mod gas;
mod properties;
mod transcribe;

use std::process::Command;

use unwind_core::{Input, Program};
use unwind_protocol::TargetName;

fn unwindx() -> Command {
    Command::new(env!("CARGO_BIN_EXE_unwindx"))
}

fn name_of(target: unwind_test_support::Target) -> TargetName {
    TargetName::from_key(target.key).expect("the keys agree")
}

#[track_caller]
fn assembled(source: &str, target: TargetName) -> Program {
    let assembled = unwind_asm::assemble(source, target);
    let Some(elf) = assembled.elf else { panic!("{:#?}\n{source}", assembled.diagnostics) };
    Input::from_bytes("test.o", elf).open_program().expect("the assembler writes an ELF file")
}
