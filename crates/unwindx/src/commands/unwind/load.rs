//! Turns the arguments into a scenario, its snapshot and its programs.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use unwind_core::{Input, Opened, Program};
use unwind_isa::Target;
use unwind_protocol::scenario::{Edits, Scenario, StackSource};
use unwind_stack::{MAX_TEXT, Snapshot, StackError, parse_hex, scenario_file};

use super::Args;
use crate::input::{open_file, open_link};
use crate::output::Output;

pub(super) struct Stack {
    pub scenario: Scenario,
    /// Without the scenario's edits.
    pub snapshot: Snapshot,
    pub programs: Vec<Arc<Program>>,
    /// The table that an example was made from.
    pub preferred: Option<unwind_walk::Preferred>,
}

pub(super) fn stack(args: &Args, out: &mut Output) -> Result<Stack> {
    let (programs, load_addresses) = programs(args, out)?;
    let target = programs.first().map(|program| program.image.target);
    let (path, base) = split_address(&args.stack)?;
    let input = open_file(path)?;
    let name = input.name.clone();
    let Stack { mut scenario, snapshot, programs, preferred } = match (base, open_link(&input)) {
        (None, Some(link)) => super::link::stack(link?, programs),
        _ => match base {
            Some(base) => raw(input, base, target),
            None => source(input.open()?, target),
        }
        .map(|(scenario, snapshot)| Stack {
            scenario,
            snapshot,
            programs,
            preferred: None,
        }),
    }
    .with_context(|| name.clone())?;
    if args.thread.is_some() && snapshot.threads.is_empty() {
        bail!("{name}: only a core file has threads to choose from");
    }
    let snapshot = snapshot.with_thread(args.thread).context(name)?;
    scenario.load_addresses.extend(load_addresses);
    scenario.method = args.method.unwrap_or(scenario.method);
    scenario.watches.extend(args.watches.iter().cloned());
    for edit in &args.edits {
        apply(edit, snapshot.target, &mut scenario.edits)
            .with_context(|| format!("--set {edit}"))?;
    }
    Ok(Stack { scenario, snapshot, programs, preferred })
}

/// Splits `FILE@0xADDRESS`, unless a file has that whole name.
fn split_address(argument: &OsStr) -> Result<(&Path, Option<u64>)> {
    let whole = Path::new(argument);
    match argument.to_str().and_then(|text| text.rsplit_once('@')) {
        Some((path, address)) if !whole.exists() && (path == "-" || Path::new(path).exists()) => {
            let parsed = parse_hex(address)
                .with_context(|| format!("{path}: `{address}` is not an address in hex"))?;
            Ok((Path::new(path), Some(parsed)))
        }
        _ => Ok((whole, None)),
    }
}

type LoadAddresses = BTreeMap<String, u64>;

fn programs(args: &Args, out: &mut Output) -> Result<(Vec<Arc<Program>>, LoadAddresses)> {
    let (mut inputs, mut load_addresses) = (Vec::new(), BTreeMap::new());
    for argument in &args.files {
        let (path, address) = split_address(argument)?;
        let input = open_file(path)?;
        load_addresses.extend(address.map(|address| (input.name.clone(), address)));
        inputs.push(input);
    }
    let mut programs = Vec::new();
    for (_, opened) in unwind_core::open_all(inputs) {
        match opened? {
            Opened::Program(program) => {
                out.warn_about(&program, &program.problems());
                programs.push(Arc::from(program));
            }
            Opened::Archive(archive) => {
                bail!("{}: this is an ar archive, which no program loads", archive.name)
            }
            Opened::Core(input) => {
                bail!("{}: this is a core file; put it first, before its program", input.name)
            }
            Opened::Other(_, error) => return Err(error.into()),
        }
    }
    Ok((programs, load_addresses))
}

fn raw(input: Input, base: u64, target: Option<Target>) -> Result<(Scenario, Snapshot)> {
    let snapshot =
        unwind_stack::read_raw(input.source, base, target.ok_or(StackError::TargetUnknown)?);
    Ok((
        Scenario { source: StackSource::Raw { file: input.name, base }, ..Scenario::default() },
        snapshot,
    ))
}

fn source(opened: Opened, target: Option<Target>) -> Result<(Scenario, Snapshot)> {
    let input = match opened {
        Opened::Core(Input { name, source }) => {
            let scenario = Scenario {
                source: StackSource::Core { file: name, thread: None },
                ..Scenario::default()
            };
            return Ok((scenario, unwind_stack::read_core(source)?));
        }
        Opened::Other(input, _) => input,
        _ => {
            bail!("this is a program, not a stack; put a core file or a debugger's text before it")
        }
    };
    if input.source.is_empty() {
        bail!("the file is empty");
    }
    let text = unwind_stack::decode_text(&input.source.read_up_to(0, MAX_TEXT as u64 + 1)?);
    if scenario_file::is_scenario(&text) {
        let scenario = scenario_file::parse(&text, target)?;
        let StackSource::Explicit(state) = &scenario.source else {
            bail!("the scenario holds no stack")
        };
        let snapshot = Snapshot::from_state(state, unwind_stack::target_of(state, target)?);
        return Ok((scenario, snapshot));
    }
    match unwind_stack::read_text(&text, target) {
        Ok(snapshot) => {
            Ok((Scenario { source: StackSource::Text(text), ..Scenario::default() }, snapshot))
        }
        Err(_) if text.contains('\0') => {
            bail!("this is neither a core file nor text; give a raw stack image as FILE@0xADDRESS")
        }
        Err(error) => Err(error.into()),
    }
}

fn apply(edit: &str, target: Target, edits: &mut Edits) -> Result<()> {
    let number = |text: &str| {
        let is_plain = text.len() == 1 || text.to_ascii_lowercase().starts_with("0x");
        let value = parse_hex(text).filter(|&value| is_plain && value <= target.address_mask());
        value.with_context(|| {
            format!("`{text}` is not a word of {} in hex, with 0x", target.title())
        })
    };
    let (place, value) =
        edit.split_once('=').context("expected REGISTER=0xVALUE or 0xADDRESS=0xVALUE")?;
    let (place, value) = (place.trim(), number(value.trim())?);
    let pc = target.abi().and_then(|abi| abi.program_counter);
    match target.register(place) {
        Some(register) if Some(register) != pc => drop(edits.registers.insert(register, value)),
        None if place.starts_with('0') => drop(edits.words.insert(number(place)?, value)),
        None if !place.eq_ignore_ascii_case("pc") => {
            bail!("{} has no register `{place}`", target.title())
        }
        _ => edits.pc = Some(value),
    }
    Ok(())
}
