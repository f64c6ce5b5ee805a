//! The frame designer: from a list of slots to a prologue and an epilogue with their directives.
//!
//! The whole frame is made with one change of the stack pointer, and registers are stored only
//! after that, so nothing ever lies below the stack pointer where a signal would overwrite it.

pub(crate) mod plan;

use unwind_isa::Directive;
use unwind_protocol::playground::{Design, Designed, Source, StatementKind};

use self::plan::{DesignError, Plan};
use crate::assembler::assemble;
use crate::cpu;

const FUNCTIONS: [&str; 3] = ["outer", "middle", "inner"];

pub fn design(design: &Design) -> Result<Designed, DesignError> {
    let machine =
        cpu::of(design.target.into()).dialect.designer.as_ref().ok_or(DesignError::NoSuchTarget)?;
    let frame = Plan::lay_out(design, machine)?;
    let program = Source { target: design.target, text: program(&frame) };
    let assembled = assemble(&program.text, program.target);
    let first_error = assembled.diagnostics.iter().find(|diagnostic| diagnostic.is_error);
    let elf = assembled.elf.ok_or_else(|| {
        DesignError::NotAssembled(
            first_error.map(|error| error.message.clone()).unwrap_or_default(),
        )
    })?;
    let offset_of = |start: &str| {
        let line = program.text.lines().position(|line| line.starts_with(start))? as u32;
        let mut instructions =
            assembled.placements.iter().filter(|it| it.kind != StatementKind::Directive);
        instructions.find(|placement| placement.line > line).map(|placement| placement.offset)
    };
    let depth =
        offset_of(".Ldeepest:").zip(offset_of("inner:")).map_or(0, |(at, start)| at - start);
    let body = format!("\t{} The body goes here.\n", design.target.comment_mark());
    Ok(Designed {
        function: [header(&frame), function(&frame, "name", &body)].join("\n"),
        summary: frame.summary(),
        slots: frame.slots,
        deepest: format!("inner+{depth:#x}"),
        program,
        elf,
    })
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("\t{line}\n")).collect()
}

/// A picture of the frame, and a constant for each named slot.
fn header(frame: &Plan) -> String {
    let comment = frame.design.target.comment_mark();
    let picture = frame.picture().into_iter().map(|line| format!("{comment} {line}\n"));
    let constants =
        frame.constants().into_iter().map(|(name, offset)| format!(".equ {name}, {offset}"));
    let saves_float = frame.saved.iter().any(|&(register, _)| !frame.is_general(register));
    let float_preamble = frame.machine.float_preamble.iter().filter(|_| saves_float);
    let preamble = frame.machine.preamble.iter().chain(float_preamble);
    picture.collect::<String>() + &lines(preamble.map(|&line| line.to_owned()).chain(constants))
}

fn function(frame: &Plan, name: &str, body: &str) -> String {
    let (prologue, epilogue) = (lines(prologue(frame)), lines(epilogue(frame)));
    wrapped(name, &[prologue.as_str(), body, &epilogue].join("\n"))
}

fn wrapped(name: &str, code: &str) -> String {
    format!(
        "\t.globl {name}\n\t.type {name}, %function\n{name}:\n\t.cfi_startproc\n\
         {code}\t.cfi_endproc\n\t.size {name}, . - {name}\n"
    )
}

fn prologue(frame: &Plan) -> Vec<String> {
    let machine = frame.machine;
    let mut code = Vec::new();
    if frame.own_size() > 0 {
        code.extend(machine.add(machine.stack_pointer, machine.stack_pointer, -frame.own_size()));
        code.push(text(frame, Directive::DefCfaOffset(frame.size)));
    }
    for &(register, from_cfa) in &frame.saved {
        code.extend(machine.transfer(
            &frame.name(register),
            frame.size + from_cfa,
            frame.abi.word,
            true,
        ));
        code.push(text(frame, Directive::Offset(register, from_cfa)));
    }
    if let Some(from_cfa) = frame.frame_pointer {
        code.extend(machine.add(
            machine.frame_pointer,
            machine.stack_pointer,
            frame.size + from_cfa,
        ));
        code.push(text(frame, Directive::DefCfa(frame.abi.frame_pointer, -from_cfa)));
    }
    code
}

/// Starts from the frame pointer, if there is one, so the body may move the stack pointer.
fn epilogue(frame: &Plan) -> Vec<String> {
    let machine = frame.machine;
    let mut code = Vec::new();
    if let Some(from_cfa) = frame.frame_pointer {
        code.extend(machine.add(
            machine.stack_pointer,
            machine.frame_pointer,
            -frame.size - from_cfa,
        ));
        code.push(text(frame, Directive::DefCfa(frame.abi.stack_pointer, frame.size)));
    }
    for &(register, from_cfa) in frame.saved.iter().rev() {
        code.extend(machine.transfer(
            &frame.name(register),
            frame.size + from_cfa,
            frame.abi.word,
            false,
        ));
        code.push(text(frame, Directive::Restore(register)));
    }
    if frame.own_size() > 0 {
        code.extend(machine.add(machine.stack_pointer, machine.stack_pointer, frame.own_size()));
        code.push(text(frame, Directive::DefCfaOffset(frame.size - frame.own_size())));
    }
    code.push(machine.return_.to_owned());
    code
}

fn text(frame: &Plan, directive: Directive) -> String {
    directive.naming(|register, _| frame.name(register)).to_string()
}

/// Each function overwrites the general registers that it saved, so that only the table can recover them.
fn program(frame: &Plan) -> String {
    let machine = frame.machine;
    let mut parts = vec![header(frame)];
    for (depth, name) in FUNCTIONS.iter().enumerate().rev() {
        let scratch =
            frame.saved.iter().map(|&(register, _)| register).filter(|&it| frame.is_general(it));
        let scratch =
            scratch.filter(|&it| it != frame.abi.frame_pointer || frame.frame_pointer.is_none());
        let mut body = lines(
            (1..)
                .zip(scratch)
                .map(|(n, register)| (machine.set)(&frame.name(register), 0x10 * (depth + 1) + n)),
        );
        body += &match FUNCTIONS.get(depth + 1) {
            Some(callee) => format!("\t{} {callee}\n", machine.call),
            None => format!(".Ldeepest:\n\t{}\n", (machine.set)(machine.scratch, 0)),
        };
        parts.push(function(frame, name, &body));
    }
    let room = frame.incoming_size();
    let start = [
        text(frame, Directive::Undefined(frame.abi.return_address)),
        (machine.set)(machine.frame_pointer, 0),
    ]
    .into_iter();
    let make_room = machine.add(machine.stack_pointer, machine.stack_pointer, -room).into_iter();
    let make_room =
        make_room.chain([text(frame, Directive::AdjustCfaOffset(room))]).filter(|_| room > 0);
    let finish = [format!("{} {}", machine.call, FUNCTIONS[0])]
        .into_iter()
        .chain(machine.exit.map(str::to_owned));
    parts.push(wrapped("_start", &lines(start.chain(make_room).chain(finish))));
    parts.join("\n")
}
