//! What is thrown, and how to read that from an exception in flight.
//!
//! Source: Itanium C++ ABI, "C++ Exception Objects"; libstdc++'s `unwind-cxx.h`.

use unwind_protocol::{Format, Register};
use unwind_walk::Frame;

use crate::types::Type;
use crate::world::World;

pub(crate) const PANIC: &str = "Rust panic";

/// The most words of one frame that are tried as pointers to an exception.
const MAX_WORDS: u64 = 512;
/// The same below the stack pointer.
const MAX_DEAD_WORDS: i64 = 1024;

#[derive(Clone, Debug)]
pub(crate) enum Thrown {
    Cxx(Type),
    /// A name that no open file knows.
    Unknown(String),
    /// The stack is throwing something, but does not show what.
    Unread,
    Panic,
}

impl Thrown {
    pub fn title(&self) -> Option<String> {
        match self {
            Self::Cxx(of) => Some(of.title()),
            Self::Unknown(name) => Some(name.clone()),
            Self::Unread => None,
            Self::Panic => Some(PANIC.to_owned()),
        }
    }
}

/// An exception that the run-time has set up.
#[derive(Clone, Debug)]
pub(crate) struct InFlight {
    pub thrown: Thrown,
    /// Of its `_Unwind_Exception`.
    pub header: u64,
    /// The function that `std::terminate` calls for it.
    pub terminate_handler: Option<u64>,
}

impl World<'_> {
    /// The size of an `_Unwind_Exception`, which the thrown object follows.
    pub fn header_size(&self) -> u64 {
        if self.format() == Format::Ehabi { 88 } else { 32 }
    }

    /// The exception whose `_Unwind_Exception` is at `header`, if a live one is.
    pub fn exception_at(&self, header: u64) -> Option<InFlight> {
        header.is_multiple_of(8).then_some(())?;
        // Most words of a stack are tried, and hardly any get past this.
        let mut class: [u8; 8] = self.process.capture.memory.bytes(header, 8)?.try_into().ok()?;
        if matches!(class[0], 0 | 1 | b'T') {
            class.reverse();
        }
        let is_cxx = matches!(&class[..7], b"GNUCC++" | b"CLNGC++") && class[7] <= 1;
        (is_cxx || class == *b"MOZ\0RUST").then_some(())?;

        self.attempt(|| {
            self.captured(header, 8)?;
            if !is_cxx {
                return Some(InFlight { thrown: Thrown::Panic, header, terminate_handler: None });
            }

            // `std::rethrow_exception` throws a header that only points at the object.
            let fields = self.fields_before(header);
            let primary = match class[7] {
                0 => fields,
                _ => self.fields_before(self.word_at(fields)?.wrapping_sub(self.header_size())),
            };
            if class.starts_with(b"GNU") && !self.is_referenced(primary) {
                return None;
            }

            let thrown = Thrown::Cxx(self.type_of(self.pointer_at(primary))?);
            Some(InFlight {
                thrown,
                header,
                terminate_handler: self.word_at(self.words_on(fields, 3)),
            })
        })
    }

    /// Where the `__cxa_exception` starts, with its pointer to the type.
    fn fields_before(&self, header: u64) -> u64 {
        header.wrapping_sub(match self.format() {
            Format::Ehabi => 32,
            _ => (9 * self.word + 8).next_multiple_of(16),
        })
    }

    /// `free` writes over the count of references, so this tells a dead exception from a live one.
    fn is_referenced(&self, fields: u64) -> bool {
        const MAX_REFERENCES: u32 = 255;
        let padded = if self.format() == Format::Ehabi { 8 } else { 16 };
        let count = self.int_at(fields.wrapping_sub(padded), 0);
        count.is_some_and(|count| (1..=MAX_REFERENCES).contains(&count))
    }

    /// Whether `object` is as `__cxa_allocate_exception` leaves one, after a header of zeros.
    pub fn is_fresh_exception(&self, object: u64) -> bool {
        let fields = self.fields_before(object.wrapping_sub(self.header_size()));
        let is_zero = |bytes: &Vec<u8>| bytes.iter().all(|&byte| byte == 0);
        self.attempt(|| self.captured(fields, object.wrapping_sub(fields)).filter(is_zero))
            .is_some()
    }

    /// The exception that `frames` are about. The last of them is the program's own.
    ///
    /// The run-time keeps its list of exceptions in thread-local memory, which many captures lack.
    /// But its frames point at them, and `std::terminate` is called with the newest on that list.
    pub fn in_flight(&self, frames: &[Frame], has_terminated: bool) -> Option<InFlight> {
        let mut found = self.pointed_at(frames)?;
        let first = found.next()?;
        if !has_terminated {
            return Some(first);
        }

        // A `__cxa_exception` has the next older one in its fifth word.
        let field = |it: &InFlight, index| self.words_on(self.fields_before(it.header), index);
        let is_listed = |it: &InFlight| self.is_handled(it.header);
        let listed = Vec::from_iter([first.clone()].into_iter().chain(found).filter(is_listed));

        let older = Vec::from_iter(listed.iter().filter_map(|it| self.word_at(field(it, 4))));
        listed.into_iter().find(|it| !older.contains(&field(it, 0))).or(Some(first))
    }

    /// Whether a handler has taken the exception, and has not ended.
    pub fn is_handled(&self, header: u64) -> bool {
        self.int_at(self.words_on(self.fields_before(header), 5), 0).is_some_and(|count| count != 0)
    }

    /// The likeliest first: by registers, by saved words, and by words that the unwinder left behind.
    fn pointed_at(&self, frames: &[Frame]) -> Option<impl Iterator<Item = InFlight>> {
        let (general, (last, inner)) = (self.process.target().abi()?.general, frames.split_last()?);
        let exception = move |pointer: u64| {
            self.exception_at(pointer)
                .or_else(|| self.exception_at(pointer.wrapping_sub(self.header_size())))
        };

        let own = inner.iter().rev().flat_map(move |frame| self.own_registers(frame, last));
        let any = frames.iter().flat_map(move |frame| {
            general.iter().filter_map(|&number| frame.register(Register(number)).value())
        });

        let words = move |frame: &Frame| {
            let (low, high) = frame.sp().zip(frame.cfa).unwrap_or_default();
            let count = (high.saturating_sub(low) / self.word).min(MAX_WORDS);
            (0..count as i64).map(move |index| self.words_on(low, index))
        };
        let sp = frames[0].sp().unwrap_or_default();
        let dead = (1..=MAX_DEAD_WORDS).map(move |count| self.words_on(sp, -count));
        let slots = inner.iter().flat_map(words).chain(dead);

        let in_words =
            slots.filter_map(move |slot| self.attempt(|| exception(self.word_at(slot)?)));
        Some(own.filter_map(exception).chain(in_words).chain(any.filter_map(exception)))
    }

    /// The values that `frame` has in its registers, and did not inherit from `outer`.
    fn own_registers(&self, frame: &Frame, outer: &Frame) -> impl Iterator<Item = u64> {
        let general = self.process.target().abi().map_or(&[][..], |abi| abi.general);
        general.iter().map(|&number| Register(number)).filter_map(|register| {
            let value = frame.register(register).value();
            value.filter(|_| value != outer.register(register).value())
        })
    }
}
