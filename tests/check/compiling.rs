//! Compiles a C program to assembly, and links assembly into a program that runs it.
//!
//! `PROGRAM` names another file of `tests/fixtures/check` than `shapes.c`.

use std::path::{Path, PathBuf};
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

    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// `None` if the assembler refuses the directives.
    pub fn link(&self, lines: &[String]) -> Option<PathBuf> {
        self.scratch.write("shapes.s", lines.join("\n") + "\n");
        self.link_again(&[])
    }

    /// From `shapes.s` as it now is.
    pub fn link_again(&self, flags: &[&str]) -> Option<PathBuf> {
        let assemble = |name: &str, flags: &[&str]| {
            let mut assembler = self.target.tool("as");
            assembler.current_dir(self.folder()).args(flags).args(match self.target.key {
                "riscv64" => &["-march=rv64gc"][..],
                "ppc64" | "ppc64le" => &["-a64", "-mpower9", "-many"],
                "s390x" => &["-march=z15"],
                _ => &[],
            });
            assembler.args([&format!("{name}.s"), "-o", &format!("{name}.o")]).outcome().status
        };
        (assemble("shapes", flags) == Some(0)).then_some(())?;
        if !self.scratch.join("start.o").exists() {
            self.scratch.write("start.s", self.target.start());
            assert_eq!(assemble("start", &[]), Some(0));
        }
        let mut linker = self.target.tool("ld");
        linker.current_dir(self.folder()).args([
            "--no-relax",
            "shapes.o",
            "start.o",
            "-o",
            "shapes",
        ]);
        linker.succeed();
        Some(self.scratch.join("shapes"))
    }
}

/// On ARM, GCC writes `.cfi` directives only as debug info, so the rest of that is taken out.
pub fn compile(target: Target, flags: &str) -> Vec<String> {
    let mut compiler = target.tool("gcc");
    compiler.args((target.key == "arm").then_some("-g1"));
    lines(&run_compiler(compiler, flags))
}

/// gas does not know the newest names of RISC-V's extensions, and has no need of them.
fn lines(assembly: &str) -> Vec<String> {
    let code =
        assembly.lines().map(str::trim).take_while(|line| !line.starts_with(".section\t.debug_"));
    let needless = [".attribute", ".option\tarch", ".loc ", ".file", ".cfi_sections"];
    code.filter(|line| !needless.iter().any(|it| line.starts_with(it))).map(str::to_owned).collect()
}

fn run_compiler(mut compiler: Command, flags: &str) -> String {
    let program = std::env::var("PROGRAM").unwrap_or_else(|_| "shapes.c".to_owned());
    compiler.args([
        "-S",
        "-o-",
        "-ffreestanding",
        "-fasynchronous-unwind-tables",
        "-fno-stack-protector",
    ]);
    compiler.args(flags.split(' ')).arg(fixture("check").join(program)).succeed().stdout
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

pub fn is_ehabi(line: &str) -> bool {
    [".fnstart", ".fnend", ".save", ".vsave", ".pad", ".setfp", ".movsp"]
        .iter()
        .any(|it| line.starts_with(it))
}
