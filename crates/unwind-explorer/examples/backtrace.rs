//! Prints the backtrace of a crash.
//!
//! `cargo run --example backtrace -- examples/panic.txt examples/app.elf`

use std::env;
use std::process::ExitCode;

use unwind_explorer::{Error, Input, Program};

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [stack, program, others @ ..] = &arguments[..] else {
        eprintln!("usage: backtrace STACK PROGRAM [LIBRARY or DEBUG FILE...]");
        return ExitCode::FAILURE;
    };
    let outcome = print(stack, program, others).inspect_err(|error| eprintln!("{error}"));
    ExitCode::from(u8::from(outcome.is_err()))
}

fn print(stack: &str, program: &str, others: &[String]) -> Result<(), Error> {
    let mut program = Program::open(Input::file(program)?)?;
    for path in others {
        program.add(Input::file(path)?)?;
    }

    let backtrace = program.unwind(Input::file(stack)?)?;
    for (number, frame) in backtrace.frames.iter().enumerate() {
        let pc = frame.pc.map_or("?".to_owned(), |pc| pc.to_string());
        let function = frame.function.as_deref().unwrap_or("?");
        let source = frame.file.as_ref().zip(frame.line);
        let source = source.map(|(file, line)| format!(" at {file}:{line}")).unwrap_or_default();
        // Names come from the file, and may hold control characters.
        println!("#{number} {pc} {}{}", function.escape_debug(), source.escape_debug());
    }
    println!("stopped: {}", backtrace.stack.stop.reason);
    Ok(())
}
