//! Gives numbers to a symbolic state, so that the simulator can walk it.

use std::collections::BTreeMap;

use unwind_protocol::scenario::{MachineState, MemoryBlock};
use unwind_protocol::{Address, Register};

use crate::machine::{Base, FrameState, Machine, Value};

const CFA: u64 = 0x7ffc_0100;
/// How far below the CFA a stack address lies when its distance is known only at run time.
const MOVED_BY: u64 = 0x200;
/// The words that are filled in on each side of the CFA and of the stack pointer.
const MARGIN: u64 = 32;
/// What the caller left in each register is this plus the register's number.
const CALLERS: u64 = 0xca11_0000;
/// What the function's own data looks like.
const SCRATCH: u64 = 0x5c5c_5c5c;

pub struct Sample {
    pub state: MachineState,
    /// The true CFA.
    pub cfa: u64,
}

impl Sample {
    pub(crate) fn of(
        machine: &Machine,
        state: &FrameState,
        pc: Address,
        return_address: u64,
    ) -> Self {
        let target = machine.target;
        let number = |value: Value| {
            let base = match value.base {
                Base::Other | Base::Unsure => SCRATCH,
                Base::Zero => 0,
                Base::Fields(_) => CALLERS,
                Base::Cfa => CFA,
                Base::Aligned(bits, offset) => {
                    CFA.wrapping_add_signed(offset.into()) >> bits << bits
                }
                Base::Moved(_) => CFA - MOVED_BY,
                Base::Entry(register) if register != machine.return_address => {
                    CALLERS + u64::from(register.0)
                }
                Base::Entry(_) | Base::Signed => return_address,
            };
            base.wrapping_add_signed(value.offset.into()) & target.address_mask()
        };
        let general =
            machine.abi.general.iter().filter_map(|&number| machine.reg(Register(number)));
        let registers = general.map(|reg| (machine.dwarf(reg), number(state.get(reg)))).collect();

        let word = u64::from(machine.word);
        let around = |centre: u64| {
            (0..2 * MARGIN).map(move |n| (centre + n * word).wrapping_sub(MARGIN * word))
        };
        let filled = around(CFA).chain(around(number(state.get(machine.sp)) & u64::from(u32::MAX)));
        let mut words: BTreeMap<_, _> = filled.map(|address| (address, SCRATCH)).collect();
        words.extend(state.slots().map(|(address, value)| (number(address), number(value))));
        let mut memory: Vec<MemoryBlock> = Vec::new();
        for (address, value) in words {
            let mut bytes = vec![0; machine.word.into()];
            target.endian.write(value, &mut bytes);
            match memory.last_mut() {
                Some(last) if address - last.address == last.bytes.len() as u64 => {
                    last.bytes.extend(bytes)
                }
                _ => memory.push(MemoryBlock { address, bytes }),
            }
        }
        let state = MachineState {
            target: target.name(),
            pc: Some(pc.0),
            registers,
            memory,
            ..MachineState::default()
        };
        Self { state, cfa: CFA }
    }
}
