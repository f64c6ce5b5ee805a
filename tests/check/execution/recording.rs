//! Records the registers and the stack at every step of a run.
//!
//! Each call is given new values in the callee-saved registers, and the old ones are put back when
//! it returns. What earlier calls left on the stack is wiped. So a wrong rule can seldom find the
//! right value by chance.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use unwind_test_support::{Cpu, Stub};

/// How many bytes below the stack pointer are wiped.
const STALE: u64 = 320;

/// One call of a function.
pub struct Call {
    pub number: usize,
    /// The caller's stack pointer.
    pub sp: u64,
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
    pub fn read(&self, cpu: &Cpu, address: u64, width: usize) -> Option<u64> {
        self.memory.iter().find_map(|(start, bytes)| {
            let rest = bytes.get(usize::try_from(address.checked_sub(*start)?).ok()?..)?;
            rest.get(..width).map(|bytes| cpu.number(bytes))
        })
    }
}

pub struct Recording {
    pub cpu: &'static Cpu,
    pub steps: Vec<Step>,
}

impl Recording {
    pub fn of(cpu: &'static Cpu, program: &Path) -> Self {
        let functions = functions(cpu, program);
        let mut stub = Stub::start(unwind_test_support::target(cpu.key), program);
        let (mut steps, mut calls) = (Vec::new(), Vec::<Rc<Call>>::new());
        let mut previous_pc = cpu.registers(&mut stub)[usize::from(cpu.pc)];
        while stub.step() {
            let mut registers = cpu.registers(&mut stub);
            let (pc, sp) = (registers[usize::from(cpu.pc)], registers[usize::from(cpu.sp)]);
            if functions.range(..=pc).next_back().is_some_and(|(_, name)| is_helper(name)) {
                continue;
            }
            let has_returned =
                |call: &mut Rc<Call>| pc == cpu.code_address(call.return_address) && sp >= call.sp;
            if let Some(ended) = calls.pop_if(has_returned) {
                set_callee_saved(cpu, &mut stub, &mut registers, |n| {
                    ended.replaced[usize::from(n)]
                });
            } else if [pc, pc - cpu.local_entry].iter().any(|at| functions.contains_key(at)) {
                let (callers_sp, return_address) = match cpu.link {
                    Some(link) => (sp, registers[usize::from(link)]),
                    None => (sp + cpu.word as u64, cpu.number(&stub.read(sp, cpu.word as u64))),
                };
                // A tail call arrives with an old return address.
                if (previous_pc + 1..previous_pc + 8).contains(&return_address) {
                    let (number, replaced) = (steps.len(), registers.clone());
                    let fresh = |n| 0x5000_0000 + 64 * number as u64 + u64::from(n);
                    set_callee_saved(cpu, &mut stub, &mut registers, fresh);
                    stub.write(sp - STALE, &[0xa5; STALE as usize]);
                    stub.write(sp + cpu.save_area.0, &vec![0xa5; cpu.save_area.1]);
                    let registers = registers.clone();
                    calls.push(Rc::new(Call {
                        number,
                        sp: callers_sp,
                        return_address,
                        registers,
                        replaced,
                        recent_sps: RefCell::default(),
                    }));
                }
            }
            if let Some(call) = calls.last().cloned() {
                let mut around = BTreeSet::from([call.sp, registers[usize::from(cpu.fp)]]);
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
        stub.set_register(cpu.gdb_number(register), &cpu.bytes(value(register)));
    }
}

/// It is no function: it works on its caller's callee-saved registers, or ends the run.
fn is_helper(name: &str) -> bool {
    ["pc_thunk", "_savegpr", "_restgpr", "_savefpr", "_restfpr", "exit_now"]
        .iter()
        .any(|it| name.contains(it))
}

fn functions(cpu: &Cpu, program: &Path) -> BTreeMap<u64, String> {
    let bytes = std::fs::read(program).expect("the program is readable");
    let file = object::File::parse(&*bytes).expect("the program is an ELF file");
    let descriptors = file.section_by_name(".opd");
    let code = |address| {
        let descriptor = descriptors.as_ref().and_then(|it| it.data_range(address, 8).ok()?);
        descriptor.map_or(cpu.code_address(address), |bytes| cpu.number(bytes))
    };
    let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    functions
        .map(|symbol| (code(symbol.address()), symbol.name().unwrap_or_default().to_owned()))
        .collect()
}
