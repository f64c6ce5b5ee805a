//! Single instructions of real code, with seeded random operands: no known bit differs from qemu's.
//!
//! Vectors are not compared directly. They are kept from one instruction to the next on both sides,
//! and show when they are stored or moved to a general register.

use std::collections::BTreeMap;
use std::path::PathBuf;

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};
use unwind_isa::code::DecoderState;
use unwind_isa::exact::{Bus, Cells, FLAGS, Runnable, Value};
use unwind_protocol::Address;
use unwind_test_support::{Cpu, Run, Scratch, Stub, Target, all_targets, check_each, fixture};

use crate::building::compile;
use crate::listing::{Listed, instructions};

const SLOT: u64 = 32;
const MEMORY: usize = 1024;
/// How many encodings of each form of instruction are tried, and how often.
const SAMPLES: usize = 3;
const ROUNDS: usize = 3;

/// gdb's number and size of the register with the flags, and the cell and bit of each field.
fn flags(key: &str) -> (usize, usize, &'static [(u32, u32, u32)]) {
    const X86: &[(u32, u32, u32)] = &[
        (FLAGS, 0, 1),
        (FLAGS + 1, 6, 1),
        (FLAGS + 2, 7, 1),
        (FLAGS + 3, 11, 1),
        (FLAGS + 4, 2, 1),
        (FLAGS + 5, 10, 1),
    ];
    const NZCV: &[(u32, u32, u32)] =
        &[(FLAGS, 31, 1), (FLAGS + 1, 30, 1), (FLAGS + 2, 29, 1), (FLAGS + 3, 28, 1)];
    match key {
        "x86_64" => (17, 4, X86),
        "i386" => (9, 4, X86),
        "aarch64" => (33, 4, NZCV),
        "arm" => (25, 4, NZCV),
        "ppc64" | "ppc64le" => (69, 4, &[(FLAGS, 29, 1), (FLAGS + 1, 31, 1)]),
        "s390x" => (0, 8, &[(FLAGS, 44, 2)]),
        _ => (0, 0, &[]),
    }
}

/// A register of gdb's, its size, and the fields that cells hold.
type Shared = (usize, usize, Vec<(u32, u32, u32)>);

fn shared_registers(cpu: &Cpu, machine: unwind_isa::Target) -> Vec<Shared> {
    let whole = |number, size, cell| (number, size, vec![(cell, 0, 8 * size as u32)]);
    let general = machine.abi().unwrap().general.iter().filter(|&&number| number < 32);
    let mut all = Vec::from_iter(
        general.map(|&number| whole(cpu.gdb_number(number), cpu.word, number.into())),
    );
    if cpu.key.starts_with("ppc") {
        all.extend([whole(66, 4, 64), whole(67, 8, 65), whole(68, 8, 66)]);
    }
    let (number, size, fields) = flags(cpu.key);
    all.extend((size > 0).then(|| (number, size, fields.to_vec())));
    all
}

struct Memory {
    start: u64,
    bytes: Vec<Value>,
    is_big_endian: bool,
    /// The first address that was used outside it.
    stray: Option<u64>,
}

impl Memory {
    fn places(&mut self, address: u64, size: u8) -> Vec<usize> {
        let first = address.wrapping_sub(self.start);
        if first > (MEMORY - 8) as u64 {
            self.stray.get_or_insert(address);
            return Vec::new();
        }
        let places = first as usize..first as usize + usize::from(size);
        if self.is_big_endian { places.rev().collect() } else { places.collect() }
    }
}

impl Bus for Memory {
    fn load(&mut self, address: u64, size: u8) -> Value {
        self.places(address, size)
            .into_iter()
            .rfold(Value::ZERO, |all, at| all << 8 | self.bytes[at])
    }

    fn store(&mut self, address: u64, size: u8, value: Value) {
        for (at, shift) in self.places(address, size).into_iter().zip((0..).step_by(8)) {
            self.bytes[at] = (value >> shift).low(8);
        }
    }
}

fn is_comparable(listed: &Listed) -> bool {
    // An exclusive store fails in qemu unless its load comes just before, and it runs `xabort` as
    // a move. Before version 8, its `ctzw` also counts in the upper half. `vmsr` of a random value
    // turns on short vectors, which the ABI keeps off.
    let unlike = [
        "strex", "stxr", "stlxr", "sc.", "stwcx", "stdcx", "stbcx", "sthcx", "xabort", "ctzw",
        "vmsr",
    ];
    // objdump joins `wait` to what follows it, and reads the constants among ARM code as instructions.
    let is_joined = listed.bytes[0] == 0x9b && listed.text.starts_with('f');
    let is_data = ["ldf", "stf", "lfm", "sfm", "smmls"]
        .iter()
        .any(|it| listed.text.starts_with(it) && listed.text.contains(", "))
        || ["d32", "d33", "d34", "illegal"].iter().any(|it| listed.text.contains(it));
    !unlike.iter().any(|it| listed.mnemonic().starts_with(it)) && !is_joined && !is_data
}

/// A few of each form, from the target's libraries from code for its newer CPUs, and from a list
/// of the modelled instructions that those lack.
fn corpus(target: Target, random: &mut TestRng) -> Vec<Listed> {
    let newer: &[&str] = match target.key {
        "x86_64" => &["-march=haswell"],
        "arm" => &["-marm -mcpu=cortex-a15", "-mthumb -mcpu=cortex-a15"],
        "ppc64le" => &["-mcpu=power10"],
        "riscv64" => &["-march=rv64gc_zba_zbb_zbs"],
        "riscv32" => &["-march=rv32gc", "-march=rv32g_zba_zbb_zbs"],
        "s390x" => &["-march=z15"],
        _ => &[],
    };
    let mut all = Vec::new();
    for (flags, level) in newer.iter().flat_map(|flags| ["-O0", "-O2"].map(|it| (flags, it))) {
        let (folder, flags) = (Scratch::new(), format!("-ffreestanding {level} {flags}"));
        all.extend(instructions(target, &compile(&folder, target, "gcc", "program.c", &flags)));
    }
    let rare = fixture("run").join(format!("{}.s", target.key.trim_end_matches("le")));
    if rare.exists() {
        let folder = Scratch::new();
        target.tool("gcc").args(["-c", "-o"]).arg(folder.join("rare.o")).arg(rare).succeed();
        all.extend(instructions(target, &folder.join("rare.o")));
    }
    if target.key != "riscv32" {
        all.extend(
            ["libc.so.6", "libm.so.6"]
                .iter()
                .flat_map(|name| instructions(target, &target.library(name)))
                .filter(|listed| target.key != "arm" || listed.is_thumb),
        );
    }

    let mut forms = BTreeMap::<_, Vec<Listed>>::new();
    for listed in all.into_iter().filter(is_comparable) {
        let operands = listed.text.split_once(listed.mnemonic()).map_or("", |it| it.1);
        let marks: String = operands.chars().filter(|it| "[](){}!$#".contains(*it)).collect();
        let shift = ["lsl", "lsr", "asr", "ror", "xt"].map(|it| operands.contains(it));
        let form = (
            listed.mnemonic().to_owned(),
            marks,
            shift,
            listed.bytes.len().min(5),
            listed.is_thumb,
        );
        forms.entry(form).or_default().push(listed);
    }
    let samples = std::env::var("SAMPLES").map_or(SAMPLES, |count| count.parse().unwrap());
    let mut pick = |form: &Vec<Listed>| {
        Vec::from_iter((0..samples).map(|_| form[random.random_range(0..form.len())].clone()))
    };
    forms.values().flat_map(&mut pick).collect()
}

fn host(folder: &Scratch, target: Target, corpus: &[Listed]) -> PathBuf {
    let slot = |listed: &Listed| {
        let bytes = Vec::from_iter(listed.bytes.iter().map(u8::to_string));
        format!(".balign {SLOT}, 0\n.byte {}\n", bytes.join(","))
    };
    let slots: String = corpus.iter().map(slot).collect();
    let source = format!(
        "{}\n.balign 64, 0\n.globl drive\ndrive:\n{slots}.zero 64\n.data\n.balign 4096\n.zero 4096\nmemory: .zero 8192\n",
        target.start()
    );
    let program = folder.join("host");
    target
        .tool("gcc")
        .args(["-static", "-nostdlib", "-Wl,--no-relax", "-o"])
        .arg(&program)
        .arg(folder.write("host.s", source))
        .succeed();
    program
}

fn operand(random: &mut TestRng) -> u64 {
    let (bits, edge) = (random.next_u64(), 1_u64 << [7, 15, 31, 32, 63][random.random_range(0..5)]);
    [bits, bits, bits as i32 as u64, bits & 63, bits & 3, (bits & 3).wrapping_neg(), edge, edge - 1]
        [random.random_range(0..8)]
}

struct Bench {
    cpu: &'static Cpu,
    machine: unwind_isa::Target,
    stub: Stub,
    shared: Vec<Shared>,
    cells: Cells,
    memory: u64,
    random: TestRng,
}

impl Bench {
    /// Registers with which the instruction stays within the memory, and what it makes of them.
    fn prepare(
        &mut self,
        runnable: &Runnable,
        bytes: &[u8],
    ) -> Option<(Cells, Cells, Memory, Option<u64>)> {
        let mut pointer = self.memory + MEMORY as u64 / 2;
        (0..40).find_map(|attempt| {
            let mut before = self.cells;
            for &(cell, _, width) in self.shared.iter().flat_map(|it| &it.2) {
                let near = pointer.wrapping_add(16 * self.random.random_range(0..8));
                let choices =
                    [operand(&mut self.random), near, near, self.random.random_range(0..3) * 16];
                let kind =
                    if attempt == 0 || cell >= 64 { 0 } else { self.random.random_range(0..4) };
                before[cell as usize] = Value::from(choices[kind]).low(width);
            }
            let bytes = bytes.iter().map(|&byte| u64::from(byte).into()).collect();
            let mut memory = Memory {
                start: self.memory,
                bytes,
                is_big_endian: self.cpu.is_big_endian,
                stray: None,
            };
            let mut after = before;
            let outcome = runnable.run(&mut after, &mut memory, 1, None);
            if let Some(distance) = memory
                .stray
                .map(|stray| stray.wrapping_sub(pointer) as i32 as i64)
                .filter(|it| it.abs() < 1 << 19)
            {
                pointer = (self.memory + MEMORY as u64 / 2).wrapping_add_signed(-distance & !15);
            }
            (outcome.halt.is_none() && memory.stray.is_none()).then_some((
                before,
                after,
                memory,
                outcome.jump,
            ))
        })
    }

    fn set(&mut self, number: usize, size: usize, value: u64) {
        let bytes = if self.cpu.is_big_endian {
            value.to_be_bytes()[8 - size..].to_vec()
        } else {
            value.to_le_bytes()[..size].to_vec()
        };
        self.stub.set_register(number, &bytes);
    }

    /// `Ok(false)` if no operands suit it, or qemu does not run it.
    fn try_out(&mut self, listed: &Listed, address: u64) -> Result<bool, String> {
        let state = DecoderState::start(listed.is_thumb);
        let runnable = Runnable::new(self.machine, Address(address), &listed.bytes, state).unwrap();
        let mut bytes = vec![0; MEMORY];
        bytes
            .chunks_mut(8)
            .for_each(|word| word.copy_from_slice(&operand(&mut self.random).to_le_bytes()));
        let Some((before, after, memory, jump)) = self.prepare(&runnable, &bytes) else {
            return Ok(false);
        };

        self.stub.write(self.memory, &bytes);
        for (number, size, fields) in self.shared.clone() {
            let is_whole = fields[0].2 == 8 * size as u32;
            let mut value = if is_whole { 0 } else { self.cpu.number(&self.stub.register(number)) };
            for (cell, low, width) in fields {
                value = value & !((u64::MAX >> (64 - width)) << low)
                    | before[cell as usize].bits << low;
            }
            let is_status = self.cpu.key == "arm" && !is_whole;
            self.set(
                number,
                size,
                if is_status {
                    value & 0xf000_01df | u64::from(listed.is_thumb) << 5
                } else {
                    value
                },
            );
        }
        let pc = match self.cpu.key {
            "ppc64" | "ppc64le" => 64,
            "s390x" => 1,
            _ => self.cpu.gdb_number(self.cpu.pc),
        };
        self.set(pc, self.cpu.word, address);
        if !self.stub.try_step() {
            self.cells = [Value::UNKNOWN; _];
            return Ok(false);
        }
        self.cells = after;

        let next = self.machine.code_address(jump.unwrap_or(address + listed.bytes.len() as u64));
        let mut compared =
            vec![("pc".to_owned(), Value::from(next), self.cpu.number(&self.stub.register(pc)))];
        for (number, _, fields) in &self.shared {
            let theirs = self.cpu.number(&self.stub.register(*number));
            let field = |&(cell, low, width): &(u32, u32, u32)| {
                let name = format!("cell {cell}, which was {:#x},", before[cell as usize].bits);
                (name, after[cell as usize].low(width), theirs >> low & u64::MAX >> (64 - width))
            };
            compared.extend(fields.iter().map(field));
        }
        let stored =
            self.stub.read(self.memory, MEMORY as u64).into_iter().zip(memory.bytes).enumerate();
        let mut stored = stored
            .filter(|(_, (theirs, ours))| (ours.bits ^ u64::from(*theirs)) & !ours.unknown != 0);
        compared.extend(
            stored.next().map(|(at, (theirs, ours))| (format!("byte {at}"), ours, theirs.into())),
        );
        match compared
            .into_iter()
            .find(|(_, ours, theirs)| (ours.bits ^ theirs) & !ours.unknown != 0)
        {
            Some((what, ours, theirs)) => Err(format!(
                "`{}` {:02x?}: {what} is {:#x}, and {theirs:#x} in qemu",
                listed.text, listed.bytes, ours.bits
            )),
            None => Ok(true),
        }
    }
}

#[test]
#[ignore = "live: needs the compilers, each target's libraries and qemu"]
fn each_instruction_does_what_it_does_in_qemu() {
    let only = std::env::var("TARGET_KEY").ok();
    check_each(
        all_targets().filter(|it| only.as_ref().is_none_or(|key| key.contains(it.key))),
        |&target| {
            let (folder, mut random) =
                (Scratch::new(), TestRng::deterministic_rng(RngAlgorithm::ChaCha));
            let corpus = corpus(target, &mut random);
            let path = host(&folder, target, &corpus);
            let (program, cpu) = (crate::open(&path), Cpu::named(target.key));
            let [code, memory] = ["drive", "memory"]
                .map(|name| program.image.symbols.named(name).next().unwrap().address.0);
            let machine = program.image.target;
            let (stub, shared) = (Stub::start(target, &path), shared_registers(cpu, machine));
            let mut bench =
                Bench { cpu, machine, stub, shared, cells: [Value::UNKNOWN; _], memory, random };

            let (mut count, mut failures) = (0, BTreeMap::new());
            for _ in 0..ROUNDS * corpus.len() {
                let index = bench.random.random_range(0..corpus.len());
                let listed = &corpus[index];
                match bench.try_out(listed, code + SLOT * index as u64) {
                    Ok(is_compared) => count += usize::from(is_compared),
                    Err(failure) => {
                        bench.cells = [Value::UNKNOWN; _];
                        failures.entry(listed.mnemonic()).or_insert(failure);
                    }
                }
            }
            println!("{}: {count} runs of {} encodings", target.key, corpus.len());
            assert!(count > corpus.len(), "{}: only {count} runs were compared", target.key);
            let failures = Vec::from_iter(failures.into_values());
            failures.is_empty().then_some(()).ok_or_else(|| format!("\n{}", failures.join("\n")))
        },
    );
}
