//! Register values, as `info registers`, `print` and `register read` show them.
//!
//! On x86, lldb's `sp` is the low 16 bits of the stack pointer, not another name for it.

use std::collections::BTreeMap;

use unwind_isa::Target;
use unwind_protocol::Register;

use super::clean::{Line, counted, line_span};

use crate::hex::{after_prefix, parse_hex, parse_prefixed};
use crate::{Capture, Note, StackError};

pub(super) struct Assignment {
    line: usize,
    /// In lower case.
    name: String,
    /// As printed, for a value that cannot be read.
    value: Result<u64, String>,
}

impl Assignment {
    pub fn has_value(&self) -> bool {
        self.value.is_ok()
    }
}

/// The registers that the text gives, by listing them or by printing them one at a time.
pub(super) fn assignments(lines: &[Line]) -> Vec<Assignment> {
    let printed = lines.windows(2).filter_map(|pair| printed(&pair[0], &pair[1]));
    let mut all: Vec<_> = lines.iter().flat_map(listed).chain(printed).collect();
    all.sort_by_key(|assignment| assignment.line);
    all
}

/// Whether the text gives some CPU's program counter.
pub(super) fn has_pc(lines: &[Line]) -> bool {
    let is_pc = |name: &str| Target::all().any(|target| slot(name, target) == Some(Slot::Pc));
    assignments(lines).iter().any(|given| given.has_value() && is_pc(&given.name))
}

/// gdb's `p $pc`, and then `$1 = (void (*)()) 0x401136 <main+4>`.
fn printed(command: &Line, answer: &Line) -> Option<Assignment> {
    let (verb, name) = command.text.rsplit_once(" $").filter(|_| command.is_command)?;
    let verb = verb.to_ascii_lowercase().replace(' ', "");
    let is_print = matches!(&*verb, "p" | "p/x" | "print" | "print/x");
    // gdb's `$fp` is its own idea of the frame's base, and need not be any register.
    if !is_print || name.eq_ignore_ascii_case("fp") {
        return None;
    }
    let value = printed_value(answer)?.split(" <").next()?.rsplit(' ').next()?;
    Some(Assignment {
        line: answer.number,
        name: name.to_ascii_lowercase(),
        value: parse_prefixed(value).ok_or_else(|| value.to_owned()),
    })
}

fn printed_value(line: &Line) -> Option<&str> {
    let (number, value) = line.text.strip_prefix('$')?.split_once(" = ")?;
    number.parse::<u32>().ok().map(|_| value)
}

/// A warning at the first value that gdb printed with no command in sight, as `gdb -batch` does.
pub(super) fn unnamed_value(lines: &[Line]) -> Option<Note> {
    let follows_command = [false].into_iter().chain(lines.iter().map(|line| line.is_command));
    let mut bare = lines.iter().zip(follows_command).filter(|&(_, follows)| !follows);
    let (line, _) = bare.find(|(line, _)| printed_value(line).is_some())?;
    let doubt =
        "a printed value was left out, as nothing says which register it is; use `info registers`";
    Some(Note::at_line(line.number, doubt))
}

/// `rax 0x1c 28`, `rax = 0x1c`, `f0 1.5 (raw 0x3ff8000000000000)`, or several `RAX: 0000001c`.
fn listed(line: &Line) -> Vec<Assignment> {
    let mut words = line.text.split([' ', '=', ':']).filter(|word| !word.is_empty());
    let mut found = Vec::new();
    while let (Some(name), Some(printed)) = (words.next(), words.next()) {
        let name = name.trim_start_matches(['$', '%', '*']).to_ascii_lowercase();
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic());
        let is_padded = matches!(printed.len(), 8 | 16) && line.text.contains([':', '=']);
        let value = match line.text.rsplit_once("(raw ") {
            Some((_, raw)) => parse_prefixed(raw.trim_end_matches(')')),
            None if is_padded => parse_hex(printed),
            None => parse_prefixed(printed),
        };
        let is_number = printed.starts_with(|c: char| c.is_ascii_digit());
        let is_doubtful = found.is_empty() && is_number;
        if !is_name || value.is_none() && !is_doubtful {
            break;
        }
        found.push(Assignment {
            line: line.number,
            name,
            value: value.ok_or_else(|| printed.to_owned()),
        });
    }
    found
}

/// The program's target, unless the register names show another CPU.
pub(super) fn target(
    assignments: &[Assignment],
    program: Option<Target>,
) -> Result<Target, StackError> {
    let has =
        |name: &&str| assignments.iter().any(|given| given.name == *name && given.has_value());
    let telling = |target: Target| target.arch.kernel.telling_names;
    let shown = Target::all().find(|&target| telling(target).iter().all(has));
    // RISC-V registers can be printed as x19 and x29 too.
    let fits =
        |shown, program: Target| telling(shown).iter().all(|name| slot(name, program).is_some());
    match (shown, program) {
        (Some(shown), Some(program)) if !fits(shown, program) => {
            Err(StackError::WrongTarget { stack: shown.title(), program: program.title() })
        }
        (_, Some(program)) => Ok(program),
        // Nothing in the registers tells their byte order.
        (Some(shown), None)
            if Target::all().all(|it| it.machine != shown.machine || it.endian == shown.endian) =>
        {
            Ok(shown)
        }
        _ => Err(StackError::TargetUnknown),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Pc,
    Register(Register),
    ThumbStatus,
    PacMask,
}

fn slot(name: &str, target: Target) -> Option<Slot> {
    let is_status = target.arch.kernel.thumb_status.is_some_and(|(status, _)| status == name);
    Some(match name {
        _ if name == "nip" || target.is_pc(name) => Slot::Pc,
        _ if is_status => Slot::ThumbStatus,
        "pauth_cmask" if target.abi()?.sign_state.is_some() => Slot::PacMask,
        _ => Slot::Register(target.register(name)?),
    })
}

/// Sets the registers, and says what was understood, if anything.
pub(super) fn apply(assignments: &[Assignment], capture: &mut Capture) -> Option<Note> {
    let target = capture.target;
    let has_wide_sp = assignments.iter().any(|given| matches!(&*given.name, "rsp" | "esp"));
    let mut first: BTreeMap<Slot, (usize, u64)> = BTreeMap::new();
    for Assignment { line, name, value } in assignments {
        let Some(slot) = slot(name, target).filter(|_| name != "sp" || !has_wide_sp) else {
            continue;
        };
        let is_general = match slot {
            Slot::Register(register) => {
                target.abi().is_some_and(|abi| abi.general.contains(&register.0))
            }
            _ => true,
        };
        let doubt = match value {
            Ok(value) if is_general && *value > target.address_mask() => {
                format!("{value:#x} is too wide for {name}")
            }
            Ok(value) => match *first.entry(slot).or_insert((*line, *value)) {
                (_, kept) if kept == *value => continue,
                (earlier, kept) => format!(
                    "{name} is {value:#x} here, but {kept:#x} on line {earlier}, which was used"
                ),
            },
            Err(_) if !is_general => continue,
            Err(printed) if after_prefix(printed).is_some() => {
                format!("`{printed}` is not a value for {name}")
            }
            Err(printed) => {
                format!("{name} was left out: without 0x, `{printed}` could be decimal or hex")
            }
        };
        capture.notes.push(Note::at_line(*line, doubt));
    }
    for (&slot, &(_, value)) in &first {
        match slot {
            Slot::Pc => capture.registers.pc = Some(value),
            Slot::Register(register) => capture.set_register(register, value),
            Slot::ThumbStatus => capture.registers.set_thumb_status(value),
            Slot::PacMask => capture.pac_mask = Some(value).filter(|&mask| mask != 0),
        }
    }
    let lines = || first.values().map(|&(line, _)| line);
    let place = line_span(lines().min()?, lines().max()?);
    Some(Note::understood(format!(
        "{} of {} ({place})",
        counted(first.len(), "register"),
        target.title()
    )))
}
