//! Nested exceptions of a Cortex-M, against what the firmware itself noted as it ran.

use std::process::Command;

use unwind_test_support::{Run, Scratch, check_each, fixture, hex};

use crate::frames::{json, list, unwind};

const QEMU: &str = "target remote | qemu-system-arm -M mps2-an386 -display none -serial none \
                    -monitor none -S -gdb stdio -kernel firmware.elf";

#[test]
#[ignore = "live: needs clang, lld, qemu-system-arm and gdb-multiarch"]
fn either_stack_with_padding_and_floating_point() {
    check_each([(0, 1), (0, 2), (2, 1), (2, 2)], |(control, words)| {
        let scratch = Scratch::new();
        Command::new("clang")
            .args(["--target=thumbv7em-none-eabihf", "-mcpu=cortex-m4", "-O1", "-g", "-c"])
            .args([
                "-fomit-frame-pointer",
                &format!("-DCONTROL=\"{control}\""),
                &format!("-DWORDS={words}"),
            ])
            .arg(fixture("stacks/src/nested.c"))
            .current_dir(scratch.path())
            .succeed();
        Command::new("ld.lld")
            .args(["-n", "nested.o", "-o", "firmware.elf", "-T"])
            .arg(fixture("dumps/cortex-m-hardfault/firmware.ld"))
            .current_dir(scratch.path())
            .succeed();
        let commands = [
            QEMU,
            "break *HardFault_Handler",
            "continue",
            "stepi",
            "echo BEGIN\\n",
            "info registers r4 r7 sp lr pc xpsr",
            r#"printf "psp %#x\n", $r0"#,
            "x/96wx $sp",
            "x/64wx $r0",
            r#"printf "END %u %u %u %u END\n", seen[0], seen[1], seen[2], seen[3]"#,
            "kill",
        ];
        let mut gdb = Command::new("gdb-multiarch");
        gdb.args(["-q", "-nx", "-batch", "firmware.elf"]).current_dir(scratch.path());
        let said = gdb.args(commands.iter().flat_map(|it| ["-ex", it])).outcome().stdout;
        let parts = Vec::from_iter(said.split_once("BEGIN").ok_or(&said)?.1.split("END"));
        let seen = Vec::from_iter(parts[1].split_whitespace().map(|it| it.parse::<u64>().unwrap()));

        let walk = json(unwind(scratch.write("paste", parts[0])).arg(scratch.join("firmware.elf")));
        let frames = list(&walk["frames"]);
        let names = Vec::from_iter(frames.iter().map(|it| it["function"].as_str().unwrap_or("?")));
        assert_eq!(
            names,
            ["HardFault_Handler", "faulting", "SVC_Handler", "calling", "task", "Reset_Handler"]
        );
        let found = [1, 3].map(|index| ["pc", "sp"].map(|field| hex(&frames[index][field])));
        assert_eq!(found.concat(), seen);
        Ok(())
    });
}
