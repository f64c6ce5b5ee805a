//! One call of one function: where its registers and memory come from, and what it was passed.
//!
//! Source for entry values: DWARF 5, section 3.4. The caller's call site describes the arguments
//! of the function that it called, which after a tail call is not the one that is running.

use std::cell::Cell;
use std::rc::Rc;

use gimli::{Operation, Reader};
use num_bigint::BigUint;
use unwind_isa::{FloatLayout, Target};
use unwind_protocol::{Address, Register};

use crate::die::Die;
use crate::inspector::Inspector;
use crate::number::{low_bits, low_word, wide_float};
use crate::paged::Paged;
use crate::thread::{Standing, Thread};
use crate::unknown::Unknown;

/// How much work one variable may take: operations, members and call sites.
const FUEL: u32 = 20_000;
const MAX_DEPTH: u32 = 24;

#[derive(Clone)]
pub(crate) struct Activation<'a> {
    pub inspector: &'a Inspector,
    pub thread: &'a dyn Thread,
    frame: usize,
    standing: Standing,
    pub function: Die,
    pub bias: u64,
    /// The address that selects from location lists.
    pub pc: Address,
    /// For a function that has left by a tail call: the call sites that led to it, outermost
    /// first. It has no frame, so `frame` is its caller's.
    reached_by: Vec<Die>,
    depth: u32,
    fuel: Rc<Cell<u32>>,
}

/// What `DW_OP_entry_value` or `DW_OP_GNU_parameter_ref` asks for.
pub(crate) enum Argument {
    Register(Register),
    PointedToBy(Register),
    Parameter(Die),
}

impl<'a> Activation<'a> {
    pub fn new(inspector: &'a Inspector, thread: &'a dyn Thread, frame: usize) -> Option<Self> {
        let standing = thread.standing(frame)?;
        let (program, pc) = thread.program_at(standing.lookup_pc)?;
        let function = Die::function_at(&inspector.file(program), pc)?;
        let bias = standing.lookup_pc.wrapping_sub(pc.0);
        let (reached_by, fuel) = (Vec::new(), Rc::new(Cell::new(FUEL)));
        Some(Self {
            inspector,
            thread,
            frame,
            standing,
            function,
            bias,
            pc,
            reached_by,
            depth: 0,
            fuel,
        })
    }

    pub fn target(&self) -> Target {
        self.thread.target()
    }

    pub fn refuel(&self) {
        self.fuel.set(FUEL);
    }

    pub fn spend(&self) -> Result<(), Unknown> {
        let left = self.fuel.get().checked_sub(1);
        self.fuel.set(left.ok_or_else(|| {
            Unknown::because(format!("it takes more than {FUEL} steps to work out"))
        })?);
        Ok(())
    }

    /// The same activation, one level of recursion further in.
    pub fn nested(&self) -> Result<Self, Unknown> {
        if self.depth == MAX_DEPTH {
            return Err(Unknown::because(format!("it is nested more than {MAX_DEPTH} deep")));
        }
        Ok(Self { depth: self.depth + 1, ..self.clone() })
    }

    pub fn cfa(&self) -> Result<u64, Unknown> {
        let cfa = self.standing.cfa.filter(|_| self.reached_by.is_empty());
        cfa.ok_or_else(|| Unknown::because("the frame's CFA is unknown"))
    }

    pub fn memory(&self, address: u64, size: usize) -> Result<Vec<u8>, Unknown> {
        let mut bytes = vec![0; size];
        let read = self.thread.read(address, &mut bytes);
        read.map(|()| bytes)
            .ok_or_else(|| Unknown::because(format!("the memory at {address:#x} is unknown")))
    }

    /// A value of `bits` bits as the register holds it.
    pub fn register(&self, register: Register, bits: u64) -> Result<BigUint, Unknown> {
        let (target, abi) = (self.target(), self.target().abi());
        let unknown = || {
            Unknown::because(format!("{} is unknown in this frame", target.register_name(register)))
        };
        let is_moved =
            !self.reached_by.is_empty() && abi.is_some_and(|abi| register == abi.stack_pointer);
        let low =
            self.thread.register(self.frame, register).filter(|_| !is_moved).ok_or_else(unknown)?;
        let whole = || {
            let high = self.thread.upper_half(self.frame, register).ok_or_else(unknown)?;
            Ok(BigUint::from(high) << 64u8 | BigUint::from(low))
        };
        let odd = abi.and_then(|abi| abi.odd_floats);
        let odd = odd.filter(|&(first, last, _)| (first..=last).contains(&register.0));
        Ok(match (odd.map(|(.., layout)| layout), bits) {
            (Some(FloatLayout::Doubles), 32) => (f64::from_bits(low) as f32).to_bits().into(),
            (Some(FloatLayout::LeftAligned), ..64) => (low.unbounded_shr(64 - bits as u32)).into(),
            (Some(FloatLayout::Extended), 32) => {
                (wide_float(&whole()?, true) as f32).to_bits().into()
            }
            (Some(FloatLayout::Extended), 64) => wide_float(&whole()?, true).to_bits().into(),
            (_, ..=64) => low_bits(&low.into(), bits),
            (_, ..=128) => low_bits(&whole()?, bits),
            _ => return Err(unknown()),
        })
    }

    /// The expression for an argument's value at the call, and who must evaluate it.
    pub fn argument(&self, wanted: &Argument) -> Result<(Self, Die, Paged), Unknown> {
        let (caller, site) = self.caller().ok_or(Unknown::OptimizedOut)?;
        let names = match wanted {
            Argument::PointedToBy(_) => {
                [gimli::DW_AT_call_data_value, gimli::DW_AT_GNU_call_site_data_value]
            }
            _ => [gimli::DW_AT_call_value, gimli::DW_AT_GNU_call_site_value],
        };
        let is_wanted = |parameter: &Die| match wanted {
            Argument::Register(register) | Argument::PointedToBy(register) => {
                let location = parameter.expression(gimli::DW_AT_location, caller.pc);
                location.and_then(|location| only_register(parameter, location)) == Some(*register)
            }
            Argument::Parameter(formal) => {
                parameter
                    .follow(gimli::DW_AT_call_parameter)
                    .or_else(|| parameter.origin())
                    .as_ref()
                    == Some(formal)
            }
        };
        let parameter = site.children().into_iter().find(is_wanted).ok_or(Unknown::OptimizedOut)?;
        let expression = names.into_iter().find_map(|name| parameter.expression(name, caller.pc));
        Ok((caller.nested()?, parameter, expression.ok_or(Unknown::OptimizedOut)?))
    }

    fn caller(&self) -> Option<(Self, Die)> {
        let (frame, mut sites) = match self.reached_by.as_slice() {
            [] => (self.frame + 1, None),
            sites => (self.frame, Some(sites.to_vec())),
        };
        let real = Self::new(self.inspector, self.thread, frame)
            .filter(|real| !real.standing.is_interrupted)?;
        let real = Self { depth: self.depth, fuel: self.fuel.clone(), ..real };
        if sites.is_none() {
            let returned_to = Some(real.pc + 1);
            let first = real
                .function
                .call_sites()
                .into_iter()
                .find(|site| return_address(site) == returned_to)?;
            sites = self.only_path(real.callee(&first)?, first);
        }
        let mut reached_by = sites?;
        let site = reached_by.pop()?;
        if reached_by.is_empty() {
            return Some((real, site));
        }
        let pc = Address(return_address(&site)?.0.wrapping_sub(1));
        let function = Die::function_at(&site.file, pc)?;
        Some((Self { function, pc, bias: self.bias, reached_by, ..real }, site))
    }

    /// The call sites from `first` to this function, if tail calls allow just one way there.
    fn only_path(&self, called: Callee, first: Die) -> Option<Vec<Die>> {
        let mut pending = vec![(called, vec![first])];
        let mut found = Vec::new();
        while let Some((callee, path)) = pending.pop() {
            self.spend().ok().filter(|()| path.len() <= 8 && found.len() <= 1)?;
            let function = self.resolve(&callee)?;
            for site in function.call_sites().into_iter().filter(is_tail_call) {
                pending.push((named_callee(&site)?, [&path[..], &[site]].concat()));
            }
            found.extend((function == self.function).then_some(path));
        }
        found.pop().filter(|_| found.is_empty())
    }

    fn callee(&self, site: &Die) -> Option<Callee> {
        named_callee(site).or_else(|| {
            let names = [gimli::DW_AT_call_target, gimli::DW_AT_GNU_call_site_target];
            let expression = names.into_iter().find_map(|name| site.expression(name, self.pc))?;
            Some(Callee::At(low_word(&self.nested().ok()?.value_of(site, expression).ok()?.raw)))
        })
    }

    /// The definition of a callee in this function's file.
    fn resolve(&self, callee: &Callee) -> Option<Die> {
        let file = &self.function.file;
        let address = match callee {
            Callee::At(address) => Address(address.wrapping_sub(self.bias)),
            Callee::Described(die) if die.ranges().next().is_some() => return Some(die.clone()),
            Callee::Described(die) if self.function.origin().as_ref() == Some(die) => {
                return Some(self.function.clone());
            }
            Callee::Described(die) => {
                let name = die.string(gimli::DW_AT_linkage_name).or_else(|| die.name())?;
                file.program.image.symbols.named(&name).next()?.address
            }
        };
        Die::function_at(file, address)
    }
}

enum Callee {
    Described(Die),
    At(u64),
}

fn named_callee(site: &Die) -> Option<Callee> {
    site.follow(gimli::DW_AT_call_origin).or_else(|| site.origin()).map(Callee::Described)
}

fn is_tail_call(site: &Die) -> bool {
    site.has(gimli::DW_AT_call_tail_call) || site.has(gimli::DW_AT_GNU_tail_call)
}

fn return_address(site: &Die) -> Option<Address> {
    let after =
        site.address(gimli::DW_AT_call_return_pc).or_else(|| site.address(gimli::DW_AT_low_pc));
    after.or_else(|| Some(site.address(gimli::DW_AT_call_pc)? + 1))
}

fn only_register(owner: &Die, mut expression: Paged) -> Option<Register> {
    match Operation::parse(&mut expression, owner.unit.raw.encoding()).ok()? {
        Operation::Register { register } if expression.is_empty() => Some(Register(register.0)),
        _ => None,
    }
}
