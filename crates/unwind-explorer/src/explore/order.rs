//! Sorts the function list. Every function must be measured first, so that goes a slice at a time.

use std::cmp::Reverse;

use unwind_check::Checker;
use unwind_core::{Function, Program};
use unwind_protocol::check::{Kind, Severity, Verdict};
use unwind_protocol::explore::{FrameSize, Order, counted, grouped};
use unwind_protocol::own_name_and_scope;

use super::item::{self, Remark};
use super::stubs::Stubs;

/// A slice is measured in bytes of code that are followed, as a worker has no clock to read.
const SLICE: u64 = 128 << 10;
/// What a function costs besides its code.
const PER_FUNCTION: u64 = 64;
/// Names are told apart by this many characters, which bounds the memory that they take.
const NAME_KEY: usize = 80;

/// What a function is sorted by. The least comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Name(Box<str>),
    Nameless,
    Rows(Reverse<u64>),
    NoRows,
    Frame(Reverse<FrameSize>),
    NotFollowed,
    Errors(Reverse<u64>),
    NoTable,
    NotChecked,
    Agrees,
}

/// The keys of a program's functions for one order, as far as they have been measured.
#[derive(Default)]
pub(super) struct Sorter {
    order: Order,
    keys: Vec<Key>,
}

impl Sorter {
    /// Measures one more slice. Returns what percentage is done, unless all is.
    pub fn advance(&mut self, program: &Program, stubs: &Stubs, order: Order) -> Option<u8> {
        let functions = program.functions();
        if order == Order::Address {
            return None;
        } else if order != self.order {
            *self = Self { order, keys: Vec::with_capacity(functions.len()) };
        }

        let follows_code = matches!(order, Order::FrameSize | Order::Verdict);
        let (mut checker, mut spent) = (None, 0_u64);
        for function in &functions[self.keys.len()..] {
            if spent >= SLICE {
                return Some((self.keys.len() as u64 * 100 / functions.len() as u64) as u8);
            }
            let is_stub = stubs.has(self.keys.len() as u32);
            let code = if follows_code && !is_stub { code_size(program, function) } else { 0 };
            spent = spent.saturating_add(code).saturating_add(PER_FUNCTION);

            let checker = checker.get_or_insert_with(|| Checker::new(program));
            self.keys.push(match order {
                Order::Address | Order::Name => by_name(program, function),
                Order::Rows => {
                    item::rows(program, function).map(Reverse).map_or(Key::NoRows, Key::Rows)
                }
                Order::FrameSize if is_stub => Key::NotFollowed,
                Order::FrameSize => by_frame(checker, function),
                Order::Verdict => by_verdict(checker, function),
            });
        }
        None
    }

    /// Takes positions in the program's functions, all of which must have been measured.
    pub fn sort(&self, functions: &mut [u32]) {
        functions.sort_unstable_by_key(|&index| (&self.keys[index as usize], index));
    }

    /// The key in words, where the list would not show it otherwise.
    pub fn remark(&self, index: u32) -> Option<Remark> {
        Some(match self.keys.get(index as usize)? {
            Key::Name(_) | Key::Nameless | Key::Rows(_) | Key::NoRows => return None,
            Key::Frame(Reverse(FrameSize { bytes, grows })) => {
                let more = if *grows { "+" } else { "" };
                (format!("{}{more} bytes", grouped((*bytes).into())), false)
            }
            Key::NotFollowed => ("size unknown".to_owned(), false),
            Key::Errors(Reverse(errors)) => (counted(*errors, "error"), true),
            Key::NoTable => ("no unwind data".to_owned(), true),
            Key::NotChecked => ("not checked".to_owned(), false),
            Key::Agrees => ("agrees".to_owned(), false),
        })
    }
}

/// A function inside an entry of known length is followed with all of that entry.
fn code_size(program: &Program, function: &Function) -> u64 {
    let entry = program.find(None, function.start).filter(|(table, _)| !table.traits.runs_on);
    entry.map_or(function.end - function.start, |(table, id)| table.entry(id).size())
}

/// As the list shows it: the function's own name, and then its scope.
fn by_name(program: &Program, function: &Function) -> Key {
    if program.function_name(function).is_none() {
        return Key::Nameless;
    }
    let (own, scope) = own_name_and_scope(&item::name(program, function, ""));
    let letters = own.chars().chain(['\0']).chain(scope.chars());
    Key::Name(letters.map(|letter| letter.to_ascii_lowercase()).take(NAME_KEY).collect())
}

fn by_frame(checker: &mut Checker, function: &Function) -> Key {
    let size = checker.follow(function.start..function.end).ok().and_then(|it| it.frame_size());
    size.map(Reverse).map_or(Key::NotFollowed, Key::Frame)
}

fn by_verdict(checker: &mut Checker, function: &Function) -> Key {
    let Some(outcome) = checker.check(function) else { return Key::NotChecked };
    let mut kinds = outcome.findings.iter().map(|finding| finding.kind);
    match outcome.verdict {
        Verdict::Agrees => Key::Agrees,
        Verdict::Disagrees => {
            Key::Errors(Reverse(kinds.filter(|it| it.severity() == Severity::Error).count() as u64))
        }
        Verdict::NotChecked if kinds.any(|kind| kind == Kind::MissingFde) => Key::NoTable,
        Verdict::NotChecked => Key::NotChecked,
    }
}
