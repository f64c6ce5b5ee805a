//! x86-64 and i386 instructions as text, through iced-x86.

use std::cell::RefCell;

use iced_x86::{Formatter, GasFormatter, Instruction, IntelFormatter, MemorySizeOptions};

use super::decode::fetch;
use crate::instruction::{Code, Decoded, Syntax};

thread_local! {
    static INTEL: RefCell<IntelFormatter> = RefCell::new(like_objdump(IntelFormatter::new()));
    static ATT: RefCell<GasFormatter> = RefCell::new(like_objdump(GasFormatter::new()));
}

pub(super) fn spell<const WORD: u8>(code: &Code, _: &Decoded, syntax: Syntax) -> Option<String> {
    let instruction = fetch(code, WORD)?;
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
