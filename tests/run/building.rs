//! Builds the C programs, with either compiler, for any target.

use std::path::{Path, PathBuf};
use std::process::Command;

use unwind_test_support::{Run, Scratch, Target, fixture};

/// Compiles a source of `tests/fixtures/run` to an object file.
pub fn compile(
    folder: &Scratch,
    target: Target,
    compiler: &str,
    source: &str,
    flags: &str,
) -> PathBuf {
    let mut command = if compiler == "gcc" { target.tool("gcc") } else { Command::new("clang") };
    if compiler == "clang" {
        command.arg(format!("--target={}", target.llvm_triple()));
        command.args(
            (target.key == "riscv32").then_some(["-march=rv32gc", "-mabi=ilp32d"]).iter().flatten(),
        );
        // Vector arithmetic gives unknowns.
        command.args(["-fno-vectorize", "-fno-slp-vectorize"]);
    }
    let object = folder.join("program.o");
    command.args(["-c", "-g", "-fasynchronous-unwind-tables"]).args(flags.split(' '));
    command.arg(fixture("run").join(source)).arg("-o").arg(&object).succeed();
    object
}

/// A program that needs no library, and whose `_start` calls `drive`.
pub fn link(folder: &Scratch, target: Target, object: &Path) -> PathBuf {
    let start = folder.write("start.s", target.start());
    let (program, mut linker) = (folder.join("program"), target.tool("gcc"));
    linker.args(["-static", "-nostdlib", "-Wl,--no-relax"]).arg(start).arg(object);
    if target.key == "riscv32" {
        linker.args(["-O2", "-ffreestanding"]).arg(fixture("run/helpers.c"));
    } else {
        linker.args(["-lgcc", "-Wl,--defsym,raise=exit_now"]);
    }
    linker.arg("-o").arg(&program).succeed();
    program
}
