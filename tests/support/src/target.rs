//! Each target's cross tools, real C library and emulator, as Debian installs them.

use std::path::PathBuf;
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The name that `--target` takes.
    pub key: &'static str,
    /// The prefix of its GNU tools, without the last dash.
    pub triple: &'static str,
    qemu_name: &'static str,
}

pub const TARGETS: [Target; 8] = [
    Target::new("x86_64", "x86_64-linux-gnu", "x86_64"),
    Target::new("i386", "i686-linux-gnu", "i386"),
    Target::new("aarch64", "aarch64-linux-gnu", "aarch64"),
    Target::new("arm", "arm-linux-gnueabihf", "arm"),
    Target::new("ppc64", "powerpc64-linux-gnu", "ppc64"),
    Target::new("ppc64le", "powerpc64le-linux-gnu", "ppc64le"),
    Target::new("riscv64", "riscv64-linux-gnu", "riscv64"),
    Target::new("s390x", "s390x-linux-gnu", "s390x"),
];

/// Debian has no C library for it, so it is built with the 64-bit tools, and runs bare.
const RISCV32: Target = Target::new("riscv32", "riscv64-linux-gnu", "riscv32");

/// Those with a C library, and the one without.
pub fn all_targets() -> impl Iterator<Item = Target> {
    TARGETS.into_iter().chain([RISCV32])
}

#[track_caller]
pub fn target(key: &str) -> Target {
    let found = all_targets().find(|target| target.key == key);
    found.expect("the key names a target")
}

impl Target {
    const fn new(key: &'static str, triple: &'static str, qemu_name: &'static str) -> Self {
        Self { key, triple, qemu_name }
    }

    /// A GNU tool for this target: `gcc`, `as`, `ld`, `objdump`, `readelf`.
    pub fn tool(self, name: &str) -> Command {
        let mut command = Command::new(format!("{}-{name}", self.triple));
        command.args(match name {
            "gcc" | "as" if self == RISCV32 => &["-march=rv32gc", "-mabi=ilp32d"][..],
            "ld" if self == RISCV32 => &["-melf32lriscv"],
            _ => &[],
        });
        command
    }

    /// The triple that LLVM knows it by.
    pub fn llvm_triple(self) -> &'static str {
        if self == RISCV32 { "riscv32-linux-gnu" } else { self.triple }
    }

    /// The user-mode emulator, set up to find the target's shared libraries.
    pub fn qemu(self) -> Command {
        let mut command = Command::new(format!("qemu-{}", self.qemu_name));
        command.arg("-L").arg(self.sysroot());
        command
    }

    /// The source of `_start`, which calls `drive`, and `exit_now`, which ends the process with status 0.
    pub fn start(self) -> String {
        let (opening, call, exit) = match self.key {
            "x86_64" => ("_start:", "call drive", "mov $60, %eax; xor %edi, %edi; syscall"),
            "i386" => ("_start:", "call drive", "mov $1, %eax; xor %ebx, %ebx; int $0x80"),
            "aarch64" => ("_start:", "bl drive", "mov x0, 0; mov x8, 93; svc 0"),
            "arm" => (
                ".arch armv7-a; .globl __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1; \
             __aeabi_unwind_cpp_pr0: __aeabi_unwind_cpp_pr1: _start:",
                "bl drive",
                "mov r0, #0; mov r7, #1; svc 0",
            ),
            "ppc64" => (
                ".section .opd, \"aw\"; _start: .quad 1f, .TOC.@tocbase, 0; .text; 1:",
                "stdu 1, -128(1); bl drive; nop",
                "li 3, 0; li 0, 1; sc",
            ),
            "ppc64le" => (
                ".abiversion 2; _start: lis 2, .TOC.@ha; addi 2, 2, .TOC.@l;",
                "stdu 1, -128(1); bl drive; nop",
                "li 3, 0; li 0, 1; sc",
            ),
            "s390x" => ("_start:", "aghi %r15, -160; brasl %r14, drive", "lghi %r2, 0; svc 1"),
            _ => ("_start:", "call drive", "li a0, 0; li a7, 93; ecall"),
        };
        format!(
            ".text; .globl _start, exit_now\n{opening} {call}\n.type exit_now, %function\nexit_now: {exit}\n"
        )
    }

    /// The folder that stands for `/` to this target's programs.
    pub fn sysroot(self) -> PathBuf {
        let cross = PathBuf::from("/usr").join(self.triple);
        let is_cross = cross.join("lib/libc.so.6").exists();
        if is_cross { cross } else { "/".into() }
    }

    /// One of the target's real libraries, such as `libm.so.6` or `libc.a`.
    #[track_caller]
    pub fn library(self, name: &str) -> PathBuf {
        let triple = self.triple;
        let places = [format!("/usr/{triple}/lib"), format!("/usr/lib/{triple}")];
        let mut paths = places.iter().map(|place| PathBuf::from(place).join(name));
        match paths.find(|path| path.exists()) {
            Some(path) => path,
            None => panic!("no {name} in {places:?}. .ci/install gets every library"),
        }
    }

    #[track_caller]
    pub fn libc(self) -> PathBuf {
        self.library("libc.so.6")
    }
}
