//! Compiles `shapes.c` to assembly, and links assembly into a program that runs it.

use std::path::PathBuf;
use std::process::Command;

use unwind_test_support::{Run, Scratch, Target, fixture, llvm, target};

pub struct Build {
    target: Target,
    scratch: Scratch,
}

impl Build {
    pub fn new(key: &str) -> Self {
        Self { target: target(key), scratch: Scratch::new() }
    }

    /// `None` if the assembler refuses the directives.
    pub fn link(&self, lines: &[String]) -> Option<PathBuf> {
        let start = if self.target.key == "aarch64" { "bl drive" } else { "call drive" };
        let flags = (self.target.key == "riscv64").then_some("-march=rv64gc");
        let source = format!("{}\n.text\n.globl _start\n_start: {start}\n", lines.join("\n"));
        let (object, program) = (self.scratch.join("shapes.o"), self.scratch.join("shapes"));
        let source = self.scratch.write("shapes.s", source);
        let assembled =
            self.target.tool("as").args(flags).arg(source).arg("-o").arg(&object).outcome();
        (assembled.status == Some(0)).then_some(())?;
        self.target.tool("ld").arg("--no-relax").arg(object).arg("-o").arg(&program).succeed();
        Some(program)
    }
}

pub fn compile(compiler: Command, flags: &str) -> Vec<String> {
    lines(&run_compiler(compiler, flags))
}

/// gas does not know the newest names of RISC-V's extensions, and has no need of them.
fn lines(assembly: &str) -> Vec<String> {
    let is_needed =
        |line: &&str| !line.starts_with(".attribute") && !line.starts_with(".option\tarch");
    assembly.lines().map(str::trim).filter(is_needed).map(str::to_owned).collect()
}

fn run_compiler(mut compiler: Command, flags: &str) -> String {
    compiler.args([
        "-S",
        "-o-",
        "-ffreestanding",
        "-fasynchronous-unwind-tables",
        "-fno-stack-protector",
    ]);
    compiler.args(flags.split(' ')).arg(fixture("check/shapes.c")).succeed().stdout
}

/// Debian's clang describes only call sites on some targets, so a current LLVM generates the code.
pub fn compile_with_llvm(target: Target) -> Vec<String> {
    let ir = run_compiler(
        Command::new("clang"),
        &format!("--target={} -O2 -emit-llvm", target.llvm_triple()),
    );
    let mut generator = llvm("llc");
    generator.args(["-O2", "-asm-verbose=false", "-relocation-model=pic"]);
    generator.args(target.key.starts_with("riscv").then_some("-mattr=+d"));
    lines(&generator.outcome_with_input(ir.as_bytes()).expect_status(0).stdout)
}

pub fn is_instruction(line: &str) -> bool {
    line.starts_with(|first: char| first.is_ascii_lowercase()) && !line.contains(':')
}
