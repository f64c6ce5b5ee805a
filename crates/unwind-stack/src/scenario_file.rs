//! The JSON scenario file, as `docs/stacks.md` specifies it.
//!
//! Saved files must load for ever: change these structures only by adding a version.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use unwind_isa::Target;
use unwind_protocol::scenario::{
    Edits, MachineState, MappedModule, MemoryBlock, Method, Scenario, StackSource, Throwing,
};
use unwind_protocol::{Register, TargetName, hex_bytes};

use crate::hex::{parse_bytes, parse_prefixed};
use crate::mappings::VDSO;
use crate::{Capture, Layout, MAX_TEXT, StackError, spell_out};

/// How much of a large source is saved, from the stack pointer up.
const SAVED_STACK: u64 = 1 << 20;

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    version: u64,
    target: Option<String>,
    registers: BTreeMap<String, Number>,
    memory: Vec<Block>,
    modules: Vec<FileModule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pac_mask: Option<Number>,
    edits: FileEdits,
    method: Option<String>,
    watches: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    throw: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Block {
    address: Number,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    words: Vec<Number>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    bytes: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FileModule {
    path: String,
    start: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    build_id: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FileEdits {
    registers: BTreeMap<String, Number>,
    words: BTreeMap<Number, Number>,
    load_addresses: BTreeMap<String, Number>,
}

/// Written as a string in hex. A JSON number is read too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Number(u64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:#x}", self.0))
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor)
    }
}

struct NumberVisitor;

impl de::Visitor<'_> for NumberVisitor {
    type Value = Number;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("at most 64 bits in hex, such as \"0x401136\"")
    }

    fn visit_u64<E>(self, value: u64) -> Result<Number, E> {
        Ok(Number(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Number, E> {
        let value = parse_prefixed(text.trim()).map(Number);
        value.ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

fn bad(cause: impl ToString) -> StackError {
    StackError::BadScenario(cause.to_string())
}

/// The scenario that the text is, or that its first Markdown fence holds.
pub(crate) fn within(text: &str) -> Option<&str> {
    let fenced = || {
        let (_, rest) = text.split_once("```").or_else(|| text.split_once("~~~"))?;
        let (_, body) = rest.split_once('\n')?;
        Some(body.split_once("\n```").or_else(|| body.split_once("\n~~~")).map_or(body, |it| it.0))
    };
    [Some(text), fenced()].into_iter().flatten().find(|text| text.trim_start().starts_with('{'))
}

/// `program` is the target of the open ELF file, for a scenario that names none.
pub fn parse(text: &str, program: Option<Target>) -> Result<Scenario, StackError> {
    if text.len() > MAX_TEXT {
        return Err(StackError::TextTooLarge(MAX_TEXT >> 20));
    }

    let Versioned { version } = serde_json::from_str(text).map_err(bad)?;
    if version != 1 {
        return Err(StackError::UnknownVersion(version));
    }
    let file: File = serde_json::from_str(text).map_err(bad)?;
    let name = chosen("target", file.target, &TargetName::ALL, TargetName::key)?;
    let own = program.filter(|program| name.is_none_or(|name| program.name() == Some(name)));
    let target = own.or(name.map(Target::from)).ok_or(StackError::TargetUnknown)?;
    let (pc, registers) = read_registers(&file.registers, target)?;
    let memory = file.memory.iter().map(|block| read_block(block, target));
    let state = MachineState {
        target: target.name(),
        pc,
        registers,
        memory: memory.collect::<Result<_, _>>()?,
        modules: file.modules.into_iter().map(read_module).collect::<Result<_, _>>()?,
        pac_mask: file.pac_mask.map(|mask| mask.0),
    };
    let (pc, registers) = read_registers(&file.edits.registers, target)?;
    let words = file.edits.words.iter().map(|(at, &value)| Ok((at.0, word(value, target)?)));
    Ok(Scenario {
        source: StackSource::Explicit(state),
        edits: Edits { pc, registers, words: words.collect::<Result<_, StackError>>()? },
        load_addresses: file
            .edits
            .load_addresses
            .into_iter()
            .map(|(name, at)| (name, at.0))
            .collect(),
        method: chosen("method", file.method, &Method::ALL, Method::key)?.unwrap_or_default(),
        watches: file.watches,
        run: None,
        throw: Throwing {
            is_followed: file.throw.is_some(),
            type_name: file.throw.unwrap_or_default(),
            facts: String::new(),
        },
    })
}

fn chosen<T: Copy>(
    field: &str,
    given: Option<String>,
    choices: &[T],
    key: fn(T) -> &'static str,
) -> Result<Option<T>, StackError> {
    let Some(given) = given else { return Ok(None) };
    let found = choices.iter().find(|&&choice| key(choice).eq_ignore_ascii_case(given.trim()));
    found.map(|&choice| Some(choice)).ok_or_else(|| {
        let keys: Vec<_> = choices.iter().copied().map(key).collect();
        bad(format!("the {field} `{given}` is none of {}", keys.join(", ")))
    })
}

fn word(value: Number, target: Target) -> Result<u64, StackError> {
    if value.0 > target.address_mask() {
        return Err(bad(format!("{:#x} does not fit in a word of {}", value.0, target.title())));
    }
    Ok(value.0)
}

fn read_registers(
    named: &BTreeMap<String, Number>,
    target: Target,
) -> Result<(Option<u64>, BTreeMap<Register, u64>), StackError> {
    let (mut pc, mut registers) = (None, BTreeMap::new());

    for (name, &Number(value)) in named {
        let earlier = match target.register(name) {
            _ if target.is_pc(name) => pc.replace(value),
            Some(register) => registers.insert(register, value),
            None => return Err(bad(format!("{} has no register `{name}`", target.title()))),
        };
        if earlier.is_some_and(|earlier| earlier != value) {
            return Err(bad(format!("`{name}` has another value under another of its names")));
        }
    }
    Ok((pc, registers))
}

fn read_block(block: &Block, target: Target) -> Result<MemoryBlock, StackError> {
    let (address, size) = (block.address.0, usize::from(target.address_size));
    let mut bytes = vec![0; block.words.len() * size];
    for (slot, &value) in bytes.chunks_mut(size).zip(&block.words) {
        target.endian.write(word(value, target)?, slot);
    }
    let rest = parse_bytes(&block.bytes.split_whitespace().collect::<String>());
    bytes.extend(
        rest.ok_or_else(|| bad(format!("the bytes at {address:#x} are not pairs of hex digits")))?,
    );
    Ok(MemoryBlock { address, bytes })
}

fn read_module(module: FileModule) -> Result<MappedModule, StackError> {
    let FileModule { path, start, end, build_id } = module;
    let not_hex = || bad(format!("the build id of {path} is not pairs of hex digits"));
    let build_id = build_id.map(|digits| parse_bytes(&digits).ok_or_else(not_hex)).transpose()?;
    Ok(MappedModule { path, start: start.0, end: end.map(|end| end.0), build_id })
}

/// A file that needs no core: the capture's registers and stack, and the memory in `also`.
///
/// Pass the capture without its edits, so that they can still be undone after loading.
pub fn write(
    scenario: &Scenario,
    capture: &Capture,
    layout: &Layout,
    also: &[Range<u64>],
) -> String {
    let target = capture.target;
    let state = spell_out(capture, layout, &[&ranges_to_save(capture, layout), also].concat());
    let Scenario { edits, load_addresses, .. } = scenario;
    let module = |module: MappedModule| FileModule {
        path: module.path,
        start: Number(module.start),
        end: module.end.map(Number),
        build_id: module.build_id.as_deref().map(hex_bytes),
    };
    let file = File {
        version: 1,
        target: state.target.map(|name| name.key().to_owned()),
        registers: write_registers(state.pc, &state.registers, target),
        memory: state.memory.iter().map(|block| write_block(block, target)).collect(),
        modules: state.modules.into_iter().map(module).collect(),
        pac_mask: state.pac_mask.map(Number),
        edits: FileEdits {
            registers: write_registers(edits.pc, &edits.registers, target),
            words: edits.words.iter().map(|(&at, &value)| (Number(at), Number(value))).collect(),
            load_addresses: load_addresses
                .iter()
                .map(|(name, &at)| (name.clone(), Number(at)))
                .collect(),
        },
        method: Some(scenario.method.key().to_owned()),
        watches: scenario.watches.clone(),
        throw: scenario.throw.is_followed.then(|| scenario.throw.type_name.clone()),
    };
    serde_json::to_string_pretty(&file).expect("every key is a string") + "\n"
}

/// All that the user typed or pasted. Of a core or a large image, only the stack and the vDSO.
fn ranges_to_save(capture: &Capture, layout: &Layout) -> Vec<Range<u64>> {
    let known = capture.memory.ranges();
    let size: u64 = known.iter().map(|range| range.end - range.start).sum();
    if capture.threads.is_empty() && size <= SAVED_STACK {
        return known;
    }
    let stack = capture.target.abi().and_then(|abi| {
        let sp = capture.register(abi.stack_pointer)?;
        let end = capture.region_at(sp).map_or(u64::MAX, |region| region.range.end);
        Some(sp.saturating_sub(abi.red_zone)..sp.saturating_add(SAVED_STACK).min(end))
    });
    let vdso = layout.modules.iter().find(|module| module.name == VDSO);
    let vdso = vdso.map(|module| module.load_address..module.range.end);
    stack
        .into_iter()
        .chain(vdso.filter(|range| range.end.saturating_sub(range.start) <= SAVED_STACK))
        .collect()
}

fn write_registers(
    pc: Option<u64>,
    registers: &BTreeMap<Register, u64>,
    target: Target,
) -> BTreeMap<String, Number> {
    let named = registers
        .iter()
        .map(|(&register, &value)| (target.register_name(register).to_string(), value));
    named
        .chain(pc.map(|pc| ("pc".to_owned(), pc)))
        .map(|(name, value)| (name, Number(value)))
        .collect()
}

fn write_block(block: &MemoryBlock, target: Target) -> Block {
    let words = block.bytes.chunks_exact(target.address_size.into());
    Block {
        address: Number(block.address),
        bytes: hex_bytes(words.remainder()),
        words: words.map(|word| Number(target.endian.read(word))).collect(),
    }
}
