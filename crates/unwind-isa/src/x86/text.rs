//! x86-64 and i386 instructions as text, through iced-x86.
//!
//! `fstcw` and its kin are two instructions to the CPU, `wait` and a no-wait form. Assemblers and
//! objdump treat the pair as one, and so does this.

use std::cell::RefCell;

use iced_x86::{
    Code as Opcode, Decoder, DecoderOptions, FlowControl, Formatter, GasFormatter, Instruction,
    IntelFormatter, MemorySizeOptions, Mnemonic, OpKind,
};
use unwind_protocol::Address;

use crate::Cpu;
use crate::text::{Code, Flow, LONGEST_INSTRUCTION, Reference, Step, Syntax};

thread_local! {
    static INTEL: RefCell<IntelFormatter> = RefCell::new(like_objdump(IntelFormatter::new()));
    static ATT: RefCell<GasFormatter> = RefCell::new(like_objdump(GasFormatter::new()));
}

pub(crate) fn step(code: &Code) -> Option<Step> {
    let instruction = decode(code)?;
    let is_direct = matches!(
        instruction.op0_kind(),
        OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64
    );
    let to = is_direct.then(|| Address(instruction.near_branch_target()));
    let flow = match instruction.flow_control() {
        // iced counts `syscall` and `sysenter` among the calls.
        _ if instruction.mnemonic() == Mnemonic::Call => Flow::Call(to),
        FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => Flow::Jump(to),
        FlowControl::Return => Flow::Return,
        _ if is_direct => Flow::Branch(to),
        _ => Flow::Next,
    };
    let reference = instruction
        .is_ip_rel_memory_operand()
        .then(|| Reference::Address(Address(instruction.ip_rel_memory_address())));
    Some(Step { reference, ..Step::new(instruction.len(), flow) })
}

pub(crate) fn spell(code: &Code, syntax: Syntax) -> Option<String> {
    let instruction = decode(code)?;
    Some(match syntax {
        Syntax::Intel => INTEL.with_borrow_mut(|formatter| format(formatter, &instruction)),
        Syntax::Att => ATT.with_borrow_mut(|formatter| format(formatter, &instruction)),
    })
}

fn format(formatter: &mut dyn Formatter, instruction: &Instruction) -> String {
    let mut line = String::new();
    formatter.format_mnemonic(instruction, &mut line);
    line.push('\t');
    formatter.format_all_operands(instruction, &mut line);
    // iced's Intel syntax spells out the `st` that every x87 load and store implies.
    if line.starts_with('f') && line.contains('[') {
        line = line.replace("\tst, ", "\t").replace("], st", "]");
    }
    line
}

fn decode(code: &Code) -> Option<Instruction> {
    let bitness = if code.target.cpu == Cpu::X86_64 { 64 } else { 32 };
    let bytes = &code.bytes[..code.bytes.len().min(LONGEST_INSTRUCTION)];
    let mut decoder = Decoder::with_ip(bitness, bytes, code.address.0, DecoderOptions::NONE);
    let first = decoder.decode();
    if first.code() == Opcode::Wait {
        let mut pair = decoder.decode();
        if let Some(opcode) = waiting_form(pair.code()) {
            pair.set_code(opcode);
            pair.set_len(first.len() + pair.len());
            return Some(pair);
        }
    }
    (!first.is_invalid()).then_some(first)
}

fn waiting_form(no_wait: Opcode) -> Option<Opcode> {
    Some(match no_wait {
        Opcode::Fnclex => Opcode::Fclex,
        Opcode::Fninit => Opcode::Finit,
        Opcode::Fnsave_m108byte => Opcode::Fsave_m108byte,
        Opcode::Fnstcw_m2byte => Opcode::Fstcw_m2byte,
        Opcode::Fnstenv_m28byte => Opcode::Fstenv_m28byte,
        Opcode::Fnstsw_AX => Opcode::Fstsw_AX,
        Opcode::Fnstsw_m2byte => Opcode::Fstsw_m2byte,
        _ => return None,
    })
}

fn like_objdump<F: Formatter>(mut formatter: F) -> F {
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_small_hex_numbers_in_decimal(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_rip_relative_addresses(true);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Default);
    formatter
}
