//! gimli's own table for a linked file. Unlike readelf's, it tells undefined from no rule,
//! and shows when the return address is signed.

use std::fs;
use std::path::Path;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, EndianSlice, Register, RegisterRule,
    RunTimeEndian, UnwindContext, UnwindContextStorage, UnwindSection, UnwindTableRow, Vendor,
};
use object::{Architecture, Object, ObjectSection};

use crate::model::{Cfa, Entry, Row, Rule};

type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

/// gimli's default storage holds only three remembered states.
struct Unbounded;

impl UnwindContextStorage<usize> for Unbounded {
    type Rules = Vec<(Register, RegisterRule<usize>)>;
    type Stack = Vec<UnwindTableRow<usize, Self>>;
}

pub fn read(path: &Path) -> Vec<Entry> {
    let bytes = fs::read(path).unwrap();
    let file = object::File::parse(bytes.as_slice()).unwrap();
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let address_size = if file.is_64() { 8 } else { 4 };
    let is_aarch64 = file.architecture() == Architecture::Aarch64;
    let vendor = if is_aarch64 { Vendor::AArch64 } else { Vendor::Default };

    let mut found = Vec::new();
    if let Some(section) = file.section_by_name(".eh_frame") {
        let mut table = EhFrame::new(section.data().unwrap(), endian);
        table.set_address_size(address_size);
        table.set_vendor(vendor);
        let bases = BaseAddresses::default().set_eh_frame(section.address());
        found.extend(entries("eh_frame", &table, &bases));
    }
    if let Some(section) = file.section_by_name(".debug_frame") {
        let mut table = DebugFrame::new(section.data().unwrap(), endian);
        table.set_address_size(address_size);
        table.set_vendor(vendor);
        found.extend(entries("debug_frame", &table, &BaseAddresses::default()));
    }
    found
}

fn entries<'a, S>(format: &str, section: &S, bases: &BaseAddresses) -> Vec<Entry>
where
    S: UnwindSection<Reader<'a>>,
{
    let mut context = UnwindContext::<usize, Unbounded>::new_in();
    let mut found = Vec::new();
    let mut records = section.entries(bases);
    while let Some(record) = records.next().unwrap() {
        let CieOrFde::Fde(partial) = record else { continue };
        let fde = partial.parse(S::cie_from_offset).unwrap();
        let mut table = fde.rows(section, bases, &mut context).unwrap();
        found.push(Entry {
            format: format.into(),
            start: fde.initial_address(),
            end: fde.end_address(),
            return_address: fde.cie().return_address_register().0,
            rows: std::iter::from_fn(|| table.next_row().unwrap().map(row)).collect(),
            ..Entry::default()
        });
    }
    found
}

fn row(theirs: &UnwindTableRow<usize, Unbounded>) -> Row {
    let cfa = match *theirs.cfa() {
        CfaRule::RegisterAndOffset { register, offset } => {
            Cfa::Register { register: register.0, offset }
        }
        CfaRule::Expression(_) => Cfa::Expression,
    };
    let mut row = Row { start: theirs.start_address(), cfa, ..Row::default() };
    for (register, rule) in theirs.registers() {
        let rule = match *rule {
            RegisterRule::Undefined => Rule::Undefined,
            RegisterRule::SameValue => Rule::SameValue,
            RegisterRule::Offset(offset) => Rule::Offset { offset },
            RegisterRule::ValOffset(offset) => Rule::ValOffset { offset },
            RegisterRule::Register(source) => Rule::Register { source: source.0 },
            RegisterRule::Expression(_) => Rule::Expression,
            RegisterRule::ValExpression(_) => Rule::ValExpression,
            RegisterRule::Constant(sign_state) => {
                row.signed = sign_state & 1 == 1;
                continue;
            }
            RegisterRule::Architectural => unreachable!("no instruction sets this rule"),
        };
        row.registers.insert(register.0, rule);
    }
    row
}
