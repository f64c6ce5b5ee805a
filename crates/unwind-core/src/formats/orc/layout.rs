//! Tells which of ORC's layouts a file uses.
//!
//! Since Linux 6.4, `.orc_header` holds a hash of the format's definitions. Without a known
//! hash the layout is a guess, as distributions backport layouts to older version numbers.

use std::fmt;

use unwind_protocol::hex_bytes;

use crate::image::Image;
use crate::problem::{Problem, ProblemKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Layout {
    /// Two type bits, then the end bit.
    Original,
    /// Two type bits, the signal bit, then the end bit.
    Signal,
    /// Three type bits, with "undefined" and "end" as types, then the signal bit.
    #[default]
    Typed,
    /// The same, with the registers in another order.
    Renumbered,
}

/// In the order of their numbers in links.
const LAYOUTS: [Layout; 4] = [Layout::Original, Layout::Signal, Layout::Typed, Layout::Renumbered];

const HASHES: [(&str, Layout); 4] = [
    ("db84aed4103b31dd51e017f8f79783ca985c2c51", Layout::Signal),
    ("fe5d32bf581bd63b2ca9a5c65ba5a625eab3fe24", Layout::Typed),
    ("edfa4d15552fdd2e1d56679728416379f2fe4534", Layout::Typed),
    ("137c36ad7627c4dd55932176bb0ecdbd5041fc82", Layout::Renumbered),
];

#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    pub layout: Layout,
    guessed: bool,
}

pub(super) fn choose(image: &Image, states: &[u8]) -> Choice {
    // A kernel linked from several objects may hold the hash more than once.
    let hash = image
        .section_named(".orc_header")
        .and_then(|header| image.data(header).bytes().get(..20))
        .map(hex_bytes);
    match HASHES.iter().find(|(known, _)| Some(*known) == hash.as_deref()) {
        Some(&(_, layout)) => Choice { layout, guessed: false },
        None => Choice { layout: guess(states), guessed: true },
    }
}

/// Every function starts with "CFA = sp + 8, call", which each layout spells its own way.
fn guess(states: &[u8]) -> Layout {
    let states = || states.chunks_exact(6);
    let votes = |low: u8, high: u8| {
        states().filter(|state| state[4] & 0x0f == low && state[5] == high).count()
    };
    let candidates = [
        (votes(3, 2), Layout::Renumbered),
        (votes(5, 2), Layout::Typed),
        (votes(5, 0), Layout::Original),
    ];
    let best = candidates
        .into_iter()
        .max_by_key(|(votes, _)| *votes)
        .map_or(Layout::Typed, |(_, layout)| layout);
    // Before 6.3, bit 11 was unused, and bit 10 was set only where there is no register.
    let needs_signal_bit = |state: &[u8]| {
        state[5] & 8 != 0 || state[5] & 4 != 0 && state[5] & 3 != 0 && state[4] & 0x0f != 0
    };
    if best == Layout::Original && states().any(needs_signal_bit) { Layout::Signal } else { best }
}

impl Choice {
    pub fn number(self) -> u64 {
        self.layout as u64 * 2 + u64::from(self.guessed)
    }

    pub fn from_number(number: u64) -> Self {
        Self { layout: LAYOUTS[(number / 2 % 4) as usize], guessed: number % 2 == 1 }
    }

    pub fn problem(self) -> Option<Problem> {
        let message = || {
            let layout = self.layout;
            format!(
                "no .orc_header with a known hash says which layout this is; {layout} is a guess from its commonest entries"
            )
        };
        self.guessed.then(|| Problem::new(ProblemKind::Guess, message()))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Original => "the layout of Linux 4.14 to 6.2",
            Self::Signal => "the layout of Linux 6.3",
            Self::Typed => "the layout of Linux 6.4",
            Self::Renumbered => "the layout of Linux 6.4 with renumbered registers",
        })
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, {}",
            self.layout,
            if self.guessed { "a guess" } else { "by its header hash" }
        )
    }
}
