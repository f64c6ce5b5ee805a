//! The few instructions that a prologue needs, on each of the designer's targets.
//!
//! An offset that an instruction cannot hold goes through a register that no call preserves and
//! that passes no argument.

use unwind_protocol::TargetName;

pub(super) struct Machine {
    target: TargetName,
    pub comment: &'static str,
    pub preamble: &'static [&'static str],
    pub register_prefix: &'static str,
    pub stack_pointer: &'static str,
    pub frame_pointer: &'static str,
    pub return_address: &'static str,
    pub scratch: &'static str,
    /// The largest offset that every `add`, load and store can hold.
    reach: i64,
    pub call: &'static str,
    pub return_: &'static str,
    /// Linux's `exit(0)`.
    pub exit: [&'static str; 3],
}

const MACHINES: [Machine; 4] = [
    Machine {
        target: TargetName::Arm,
        comment: "@",
        // gdb reads `.debug_frame` on ARM, where `.eh_frame` is not the custom.
        preamble: &[".syntax unified", ".arm", ".cfi_sections .debug_frame", ".text"],
        register_prefix: "",
        stack_pointer: "sp",
        frame_pointer: "fp",
        return_address: "lr",
        scratch: "ip",
        reach: 1020,
        call: "bl",
        return_: "bx lr",
        exit: ["mov r0, #0", "mov r7, #1", "svc #0"],
    },
    Machine {
        target: TargetName::Aarch64,
        comment: "//",
        preamble: &[".text"],
        register_prefix: "",
        stack_pointer: "sp",
        frame_pointer: "x29",
        return_address: "x30",
        scratch: "x16",
        reach: 4095,
        call: "bl",
        return_: "ret",
        exit: ["mov x0, #0", "mov x8, #93", "svc #0"],
    },
    Machine {
        target: TargetName::X86_64,
        comment: "#",
        preamble: &[".text"],
        register_prefix: "%",
        stack_pointer: "%rsp",
        frame_pointer: "%rbp",
        return_address: "%rip",
        scratch: "%r11",
        reach: i64::MAX,
        call: "call",
        return_: "ret",
        exit: ["xor %edi, %edi", "mov $60, %eax", "syscall"],
    },
    Machine {
        target: TargetName::Riscv64,
        comment: "#",
        preamble: &[".text"],
        register_prefix: "",
        stack_pointer: "sp",
        frame_pointer: "s0",
        return_address: "ra",
        scratch: "t0",
        reach: 2047,
        call: "call",
        return_: "ret",
        exit: ["li a0, 0", "li a7, 93", "ecall"],
    },
];

impl Machine {
    pub fn of(target: TargetName) -> Option<&'static Self> {
        MACHINES.iter().find(|machine| machine.target == target)
    }

    pub fn set(&self, register: &str, value: usize) -> String {
        match self.target {
            TargetName::X86_64 => format!("mov ${value:#x}, {register}"),
            TargetName::Riscv64 => format!("li {register}, {value:#x}"),
            TargetName::Arm if value > 0xff => format!("movw {register}, #{value:#x}"),
            _ => format!("mov {register}, #{value:#x}"),
        }
    }

    /// `to` changes only at the last instruction.
    pub fn add(&self, to: &str, from: &str, amount: i64) -> Vec<String> {
        let (name, size) = (if amount < 0 { "sub" } else { "add" }, amount.abs());
        if size > self.reach {
            return vec![
                self.set(self.scratch, size as usize),
                format!("{name} {to}, {from}, {}", self.scratch),
            ];
        }
        vec![match self.target {
            TargetName::X86_64 if to == from => format!("{name} ${size}, {to}"),
            TargetName::X86_64 => format!("lea {amount}({from}), {to}"),
            TargetName::Riscv64 => format!("addi {to}, {from}, {amount}"),
            _ => format!("{name} {to}, {from}, #{size}"),
        }]
    }

    /// Stores or loads a register, at an offset from the stack pointer.
    pub fn transfer(&self, register: &str, offset: i64, stores: bool) -> Vec<String> {
        let (mut code, base, offset) = if offset > self.reach {
            (self.add(self.scratch, self.stack_pointer, offset), self.scratch, 0)
        } else {
            (Vec::new(), self.stack_pointer, offset)
        };
        code.push(match (self.target, stores) {
            (TargetName::X86_64, true) => format!("mov {register}, {offset}({base})"),
            (TargetName::X86_64, false) => format!("mov {offset}({base}), {register}"),
            (TargetName::Riscv64, _) => {
                format!("{} {register}, {offset}({base})", if stores { "sd" } else { "ld" })
            }
            _ => format!("{} {register}, [{base}, #{offset}]", if stores { "str" } else { "ldr" }),
        });
        code
    }
}
