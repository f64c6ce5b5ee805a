//! How time and memory grow when the input grows tenfold.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::measure::cost;
use super::report::{Goal, Report};
use crate::shell::{Run, release_cli, target_folder};

/// Ten times, with room for sorting and for the processor's caches.
pub const IN_LINE: Goal = Goal::AtMost(15.0);
const SMALL: usize = 50_000;
const BODY: &str = "push %rbx\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %rbx, 0\n\
                    pop %rbx\n.cfi_adjust_cfa_offset -8\n.cfi_restore %rbx\n";

/// Makes assembly with this many of something.
type Generator = fn(usize) -> String;

pub fn measure(report: &mut Report) -> Result<()> {
    let unwindx = release_cli()?;
    let shapes: [(&str, Generator); 5] = [
        ("FDEs", functions),
        ("rows in one FDE", rows),
        ("FDEs, and the CIE that they share", long_cie),
        ("depth of an expression", deep_expression),
        ("rows, and the expression that they share", long_rule),
    ];
    for (what, source) in shapes {
        let (small, large) = (
            build(&source(SMALL), "-shared", "small")?,
            build(&source(10 * SMALL), "-shared", "large")?,
        );
        for command in ["table", "info"] {
            let before = cost(&[&unwindx, &command, &small])?;
            let after = cost(&[&unwindx, &command, &large])?;
            let job = |of| format!("`unwindx {command}`, 10 × the {what}: {of}");
            report.judge(&job("time"), after.milliseconds / before.milliseconds, "×", IN_LINE);
            report.judge(&job("memory"), after.megabytes / before.megabytes, "×", IN_LINE);
        }
    }
    sections(report, &unwindx)
}

/// An object file as `-ffunction-sections` makes it.
fn sections(report: &mut Report, unwindx: &Path) -> Result<()> {
    let source = |count| -> String {
        let one = |index| {
            format!(
                ".section .text.f{index}, \"ax\"\n{}",
                function(index, &format!("{BODY}call function_0\n"))
            )
        };
        (0..count).map(one).collect()
    };
    let (small, large) =
        (build(&source(3_000), "-c", "small")?, build(&source(30_000), "-c", "large")?);
    for (command, option) in [("check", "--all"), ("table", "--code")] {
        let [before, after] =
            [&small, &large].map(|file| cost(&[&unwindx, &command, &option, file]));
        let job = format!("`unwindx {command} {option}`, 10 × the sections: time");
        report.judge(&job, after?.milliseconds / before?.milliseconds, "×", IN_LINE);
    }
    Ok(())
}

fn function(index: usize, body: &str) -> String {
    let name = format!("function_{index}");
    format!(
        ".type {name}, @function\n{name}: .cfi_startproc\n{body}ret\n.cfi_endproc\n.size {name}, . - {name}\n"
    )
}

fn functions(count: usize) -> String {
    (0..count).map(|index| function(index, BODY)).collect()
}

fn rows(count: usize) -> String {
    function(0, &BODY.repeat(count / 2))
}

/// Written as bytes, as directives would have to repeat the CIE in every function.
fn long_cie(count: usize) -> String {
    let cie = format!(
        "cie: .long 1f - 0f\n0: .long 0\n.byte 1\n.asciz \"zR\"\n.byte 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8\n\
         .fill {count}, 2, 0x080e\n.balign 4, 0\n1:\n"
    );
    let fde = |index| format!(".long 16\n.long . - cie\n.long code + {index} - .\n.long 1, 0\n");
    let fdes: String = (0..count / 10).map(fde).collect();
    format!("code: .fill {count}, 1, 0xc3\n.section .eh_frame, \"a\"\n{cie}{fdes}")
}

/// A CFA that is loaded through `count` pointers.
fn loads(count: usize) -> String {
    let size = count + 2;
    let size =
        [size & 0x7f | 0x80, size >> 7 & 0x7f | 0x80, size >> 14].map(|byte| byte.to_string());
    format!(".cfi_escape 0x0f, {}, 0x77, 0{}\n", size.join(", "), ", 6".repeat(count))
}

fn deep_expression(count: usize) -> String {
    function(0, &loads(count))
}

fn long_rule(count: usize) -> String {
    let saves = "nop\n.cfi_offset %rbx, -16\nnop\n.cfi_restore %rbx\n";
    function(0, &(loads(count) + &saves.repeat(count / 100)))
}

fn build(source: &str, kind: &str, name: &str) -> Result<PathBuf> {
    let folder = target_folder().join("bench");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("input.s"), source)?;
    let mut compiler = Command::new("cc");
    compiler.args([kind, "-nostdlib", "input.s", "-o", name]).current_dir(&folder).run()?;
    Ok(folder.join(name))
}
