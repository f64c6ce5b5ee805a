//! Records the registers and the stack at every step of a run.
//!
//! Each call is given new values in the callee-saved registers, and the old ones are put back when
//! it returns, so that a wrong rule cannot find the right value by chance.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use object::{Object, ObjectSymbol, SymbolKind};

use super::stub::Stub;

/// What the judge must know of a CPU, from its psABI and from gdb's register layouts.
pub struct Cpu {
    pub key: &'static str,
    pub word: usize,
    /// DWARF numbers in gdb's order, where that differs. The PC comes last.
    order: &'static [u16],
    pub pc: u16,
    pub sp: u16,
    fp: u16,
    link: Option<u16>,
    pub callee_saved: &'static [u16],
}

#[rustfmt::skip]
const CPUS: [Cpu; 5] = [
    Cpu { key: "x86_64", word: 8, order: &[0, 3, 2, 1], pc: 16, sp: 7, fp: 6, link: None, callee_saved: &[3, 6, 12, 13, 14, 15] },
    Cpu { key: "i386", word: 4, order: &[], pc: 8, sp: 4, fp: 5, link: None, callee_saved: &[3, 5, 6, 7] },
    Cpu { key: "aarch64", word: 8, order: &[], pc: 32, sp: 31, fp: 29, link: Some(30), callee_saved: &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29] },
    Cpu { key: "riscv64", word: 8, order: &[], pc: 32, sp: 2, fp: 8, link: Some(1), callee_saved: &[8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27] },
    Cpu { key: "riscv32", word: 4, order: &[], pc: 32, sp: 2, fp: 8, link: Some(1), callee_saved: &[8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27] },
];

impl Cpu {
    pub fn named(key: &str) -> &'static Self {
        CPUS.iter().find(|cpu| cpu.key == key).expect("the checker knows the CPU")
    }

    fn gdb_number(&self, register: u16) -> usize {
        self.order.iter().position(|&number| number == register).unwrap_or(register.into())
    }

    fn registers(&self, stub: &mut Stub) -> Vec<u64> {
        let bytes = stub.registers();
        let value =
            |register| little_endian(&bytes[self.gdb_number(register) * self.word..][..self.word]);
        (0..=self.pc).map(value).collect()
    }
}

/// One call of a function.
pub struct Call {
    pub number: usize,
    pub cfa: u64,
    pub return_address: u64,
    /// The registers at the function's first instruction.
    pub registers: Vec<u64>,
    /// The caller's own values, which the recording replaced.
    replaced: Vec<u64>,
    recent_sps: RefCell<Vec<u64>>,
}

pub struct Step {
    pub call: Rc<Call>,
    /// By DWARF number.
    pub registers: Vec<u64>,
    /// The stack around the CFA, the stack pointer and the frame pointer.
    memory: Vec<(u64, Vec<u8>)>,
}

impl Step {
    pub fn read(&self, address: u64, width: usize) -> Option<u64> {
        self.memory.iter().find_map(|(start, bytes)| {
            let rest = bytes.get(usize::try_from(address.checked_sub(*start)?).ok()?..)?;
            rest.get(..width).map(little_endian)
        })
    }
}

pub struct Recording {
    pub cpu: &'static Cpu,
    pub steps: Vec<Step>,
}

impl Recording {
    pub fn of(cpu: &'static Cpu, program: &Path) -> Self {
        let functions = functions(program);
        let mut stub = Stub::start(unwind_test_support::target(cpu.key), program);
        let (mut steps, mut calls) = (Vec::new(), Vec::<Rc<Call>>::new());
        let mut previous_pc = cpu.registers(&mut stub)[usize::from(cpu.pc)];
        while stub.step() {
            let mut registers = cpu.registers(&mut stub);
            let (pc, sp) = (registers[usize::from(cpu.pc)], registers[usize::from(cpu.sp)]);
            // A PC thunk returns its answer in a callee-saved register, and calls nothing.
            if functions.range(..=pc).next_back().is_some_and(|(_, name)| name.contains("pc_thunk"))
            {
                continue;
            }
            if let Some(ended) = calls.pop_if(|call| pc == call.return_address && sp >= call.cfa) {
                set_callee_saved(cpu, &mut stub, &mut registers, |n| {
                    ended.replaced[usize::from(n)]
                });
            } else if functions.contains_key(&pc) {
                let (cfa, return_address) = match cpu.link {
                    Some(link) => (sp, registers[usize::from(link)]),
                    None => (sp + cpu.word as u64, little_endian(&stub.read(sp, cpu.word as u64))),
                };
                // A tail call arrives with an old return address.
                if (previous_pc + 1..previous_pc + 8).contains(&return_address) {
                    let (number, replaced) = (steps.len(), registers.clone());
                    let fresh = |n| 0x5000_0000 + 64 * number as u64 + u64::from(n);
                    set_callee_saved(cpu, &mut stub, &mut registers, fresh);
                    let registers = registers.clone();
                    calls.push(Rc::new(Call {
                        number,
                        cfa,
                        return_address,
                        registers,
                        replaced,
                        recent_sps: RefCell::default(),
                    }));
                }
            }
            if let Some(call) = calls.last().cloned() {
                let mut around = BTreeSet::from([call.cfa, registers[usize::from(cpu.fp)]]);
                // An epilogue's rules may still name slots near where the stack pointer used to be.
                let mut recent = call.recent_sps.borrow_mut();
                recent.retain(|old| old.abs_diff(sp) > 64);
                recent.push(sp);
                around.extend(recent.iter().rev().take(3));
                drop(recent);
                let starts = around.into_iter().map(|address| address.saturating_sub(320));
                let memory = starts.map(|start| (start, stub.read(start, 512))).collect();
                steps.push(Step { call, registers, memory });
            }
            previous_pc = pc;
        }
        Self { cpu, steps }
    }
}

fn set_callee_saved(cpu: &Cpu, stub: &mut Stub, registers: &mut [u64], value: impl Fn(u16) -> u64) {
    for &register in cpu.callee_saved {
        registers[usize::from(register)] = value(register);
        stub.set_register(cpu.gdb_number(register), &value(register).to_le_bytes()[..cpu.word]);
    }
}

fn functions(program: &Path) -> BTreeMap<u64, String> {
    let bytes = std::fs::read(program).expect("the program is readable");
    let file = object::File::parse(&*bytes).expect("the program is an ELF file");
    let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    functions
        .map(|symbol| (symbol.address(), symbol.name().unwrap_or_default().to_owned()))
        .collect()
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
