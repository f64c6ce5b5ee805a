//! An Android tombstone, or the part of one that logcat shows.
//!
//! Source: Android's `debuggerd`. Numbers are hex with no `0x`. The backtrace counts from each
//! file's own addresses, and names the call and not its return address.

use std::collections::BTreeMap;

use unwind_isa::Target;
use unwind_protocol::scenario::MappedModule;

use super::backtrace::without_build_id;
use super::clean::{Line, counted};
use super::panic::own_target;
use crate::capture::{Dump, ModulesFrom};
use crate::hex::parse_hex;
use crate::mappings::Mapping;
use crate::{Capture, Listed, Note, Registers, StackError, Thread};

pub(crate) const DUMP: Dump = Dump::Text { recognises, read };

fn recognises(lines: &[Line]) -> bool {
    lines.iter().any(|line| line.text.starts_with("*** *** ***") || frame(line).is_some())
}

fn read(lines: &[Line], program: Option<Target>) -> Result<Capture, StackError> {
    let mut reports = lines.split(|line| line.text.starts_with("*** *** ***"));
    let lines = reports
        .find(|report| report.iter().any(|it| frame(it).is_some() || abi(it).is_some()))
        .unwrap_or(lines);
    let target = match lines.iter().find_map(abi) {
        Some(name) => own_target(
            Target::called(name).ok_or(StackError::UnknownCpu(name.to_owned()))?,
            program,
        )?,
        None => program.ok_or(StackError::TargetUnknown)?,
    };
    let mut capture = Capture::new(target);
    let parts = Vec::from_iter(lines.split(|line| line.text.starts_with("--- --- ---")));
    capture.threads = parts.iter().filter_map(|part| thread(part, target)).collect();
    let words = read_memory(lines, &mut capture);
    read_map(lines, &mut capture);

    let mut frames = backtrace(parts[0]);
    let pc = capture.threads.first().and_then(|thread| thread.registers.pc);
    place(&mut frames, pc, &capture.modules);
    if frames.is_empty() && pc.is_none() {
        return Err(StackError::NothingUnderstood(
            " (the tombstone ends before its registers)".to_owned(),
        ));
    }
    let (threads, bytes) =
        (counted(capture.threads.len(), "thread"), words * usize::from(target.address_size));
    capture.notes.push(Note::understood(format!(
        "a tombstone for {}, with the registers of {threads} and {} of memory",
        target.title(),
        counted(bytes, "byte")
    )));
    capture.set_list(frames, "its own backtrace");
    capture.with_thread(None)
}

fn abi(line: &Line) -> Option<&str> {
    line.text.strip_prefix("ABI: '")?.strip_suffix('\'')
}

fn thread(lines: &[Line], target: Target) -> Option<Thread> {
    let after = |label: &str| lines.iter().find_map(|line| Some(line.text.split_once(label)?.1));
    let id = after("tid: ").and_then(|rest| rest.split([',', ' ']).next()?.parse().ok());
    let signal =
        lines.iter().find_map(|line| line.text.strip_prefix("signal ")?.split(['(', ')']).nth(1));

    let mut registers = Registers::default();
    for line in lines.iter().take_while(|line| frame(line).is_none()) {
        let words = Vec::from_iter(line.text.split(' '));
        let value = |digits: &str| {
            parse_hex(digits).filter(|_| digits.len() == 2 * usize::from(target.address_size))
        };
        let pairs = words.chunks(2).map(|pair| Some((pair[0], value(pair.get(1)?)?)));
        for (name, value) in pairs.map_while(|pair| pair) {
            match target.register(name) {
                _ if target.is_pc(name) => registers.pc = Some(value),
                Some(register) => drop(registers.values.insert(register, value)),
                None => {}
            }
        }
    }
    registers.pc?;
    Some(Thread { id: id.unwrap_or(0), signal: signal.map(str::to_owned), registers })
}

/// The rows under `memory near`, and under the `stack:` of older versions. Returns the count of words.
fn read_memory(lines: &[Line], capture: &mut Capture) -> usize {
    let (size, mut count, mut in_a_row) = (usize::from(capture.target.address_size), 0, 0);
    for line in lines {
        let is_heading = |start: &str| line.text.starts_with(start);
        if line.text.ends_with(':') {
            in_a_row = match () {
                () if is_heading("memory near") || is_heading("code around") => 16 / size,
                () => usize::from(is_heading("stack:")),
            };
        }
        let mut words = line.text.split(' ').skip_while(|word| word.starts_with('#'));
        let number = |word: &str| parse_hex(word).filter(|_| word.len() == 2 * size);
        // A tagged address has its tag in the top byte.
        let Some(address) = words.next().and_then(number).map(|it| it & u64::MAX >> 8) else {
            continue;
        };
        for (offset, word) in (0..).step_by(size).zip(words.take(in_a_row)) {
            let Some(value) = number(word) else { continue };
            let mut bytes = vec![0; size];
            capture.target.endian.write(value, &mut bytes);
            capture.memory.insert(address + offset, bytes);
            count += 1;
        }
    }
    count
}

/// `00000055'00000000-00000055'00000fff r-x 0 1000 /system/bin/app (BuildId: f037)`
fn mapping(line: &Line) -> Option<(Mapping, Option<Vec<u8>>)> {
    let text = line.text.trim_start_matches(['-', '>', ' ']);
    let (build_id, text) = without_build_id(text.split(" (load b").next()?);
    let mut words = text.splitn(5, ' ');
    let (first, last) = words.next()?.split_once('-')?;
    let [start, last] = [first, last].map(|number| parse_hex(&number.replace('\'', "")));
    let is_executable = Some(words.next().filter(|access| access.len() == 3)?.ends_with('x'));
    let (range, offset) = (start?..last?.checked_add(1)?, parse_hex(words.next()?)?);
    Some((
        Mapping { range, offset, path: words.nth(1).unwrap_or_default().to_owned(), is_executable },
        build_id,
    ))
}

fn read_map(lines: &[Line], capture: &mut Capture) {
    let (mut mappings, mut build_ids) = (Vec::new(), BTreeMap::new());
    // Where in its archive each library starts that was loaded straight from one.
    let mut starts = BTreeMap::new();
    for (mut mapping, build_id) in lines.iter().filter_map(mapping) {
        if let Some(id) = &build_id {
            if mapping.path.ends_with(".apk") {
                mapping.offset = mapping
                    .offset
                    .saturating_sub(*starts.entry(id.clone()).or_insert(mapping.offset));
                mapping.path = format!("{}!{}.so", mapping.path, unwind_protocol::hex_bytes(id));
            }
            build_ids.insert(mapping.path.clone(), id.clone());
        }
        mappings.push(mapping);
    }
    capture.set_mappings(mappings);
    capture.hints_mut().modules_from = ModulesFrom::Dump;
    capture
        .modules
        .iter_mut()
        .for_each(|module| module.build_id = build_ids.get(&module.path).cloned());
}

/// The first list: later ones say where memory was allocated and freed.
fn backtrace(lines: &[Line]) -> Vec<Listed> {
    let mut frames = lines.iter().filter_map(frame);
    let first = frames.next();
    first
        .into_iter()
        .chain(frames.take_while(|&(number, _)| number != 0))
        .map(|(_, frame)| frame)
        .collect()
}

/// `#02 pc 0000000000001420 /data/libcodec.so (offset 0x4000) (codec_decode+52) (BuildId: 9ee3)`
fn frame(line: &Line) -> Option<(u32, Listed)> {
    let (number, rest) = line.text.split_once('#')?.1.split_once(" pc ")?;
    let (offset, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    let (build_id, text) = without_build_id(rest);
    let (path, remarks) = text.split_once(" (").unwrap_or((text, ""));
    let symbol = match remarks.strip_prefix("offset ").or_else(|| remarks.strip_prefix("deleted")) {
        Some(rest) => rest.split_once(") (").map_or("", |(_, symbol)| symbol),
        None => remarks,
    };
    let symbol = symbol.strip_suffix(')').unwrap_or_default();
    let numbered =
        symbol.rsplit_once('+').and_then(|(name, distance)| Some((name, distance.parse().ok()?)));
    let (function, distance) = numbered.unwrap_or((symbol, 0));

    let frame = Listed {
        line: line.number,
        module: Some(path.rsplit('!').next()?.to_owned()),
        build_id,
        offset: Some(parse_hex(offset)?),
        function: Some(function.to_owned()).filter(|it| !it.is_empty()),
        distance: Some(distance),
        ..Listed::default()
    };
    Some((number.parse().ok()?, frame))
}

/// Without a map, the PC still shows where the first frame's file lay.
fn place(frames: &mut [Listed], pc: Option<u64>, modules: &[MappedModule]) {
    let first = frames.first().cloned().unwrap_or_default();
    for frame in frames {
        let is_its = |it: &&MappedModule| match (&it.build_id, &frame.build_id) {
            (Some(mapped), Some(listed)) => mapped == listed,
            _ => Some(&it.path) == frame.module.as_ref(),
        };
        let by_pc = pc.zip(first.offset).filter(|_| frame.module == first.module);
        let bias = by_pc.map(|(pc, offset)| pc.wrapping_sub(offset));
        let bias = bias.or_else(|| Some(modules.iter().find(is_its)?.start));
        frame.pc = bias.zip(frame.offset).map(|(bias, offset)| bias.wrapping_add(offset));
    }
}
