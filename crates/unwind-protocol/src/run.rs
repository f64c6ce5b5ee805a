//! A run of the code: where it starts, what the user did on the way, and how far it has come.
//!
//! This is plain state. The engine gets to any position by running again, so a link can hold it.

use serde::{Deserialize, Serialize};

use crate::stack::{Home, StopView};
use crate::{Address, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// Where an example stack is stopped, as the selection moves on. No other stack has one.
    pub origin: Option<Address>,
    /// As typed. With them, the run starts from a call of the function at `origin`.
    pub arguments: Option<String>,
    /// Each with the number of steps before it, in that order.
    pub events: Vec<(u64, Event)>,
    /// How many steps have been taken.
    pub position: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    Edit(Home, u64),
    /// Whether the next instruction, a branch on an unknown, is taken.
    Choice(bool),
    /// A signal arrives.
    Interrupt,
}

impl Run {
    pub const STEP_LIMIT: u64 = 10_000_000;

    /// Adds what happens now. What was to happen later no longer fits, and goes.
    pub fn add(&mut self, event: Event) {
        let now = self.position;
        let is_replaced = |old| match (old, event) {
            (Event::Edit(old, _), Event::Edit(new, _)) => old == new,
            (old, _) => matches!(old, Event::Choice(_)),
        };
        let this_step = self.events.iter().rposition(|&it| it == (now, Event::Interrupt));
        let mut index = 0..;
        self.events.retain(|&(at, old)| {
            let is_before_signal = index.next() <= this_step;
            at < now || at == now && (is_before_signal || !is_replaced(old))
        });
        self.events.push((now, event));
    }

    /// Going back to a branch that the user chose asks again.
    pub fn go_to(&mut self, position: u64) {
        let is_undone =
            |&(at, event): &(u64, Event)| at >= position && matches!(event, Event::Choice(_));
        if let Some(first) =
            self.events.iter().position(is_undone).filter(|_| position < self.position)
        {
            self.events.truncate(first);
        }
        self.position = position;
    }
}

/// How far to go on. Each takes at least one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Goal {
    Step,
    Over,
    Out,
    /// Until no more than this many calls are in progress.
    Depth(usize),
    /// An address in the file on show.
    Place(Address),
    /// Until the table goes wrong in a new way.
    Fault,
    End,
}

/// How far one slice of work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub position: u64,
    /// What is left to do.
    pub rest: Option<Goal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunView {
    pub position: u64,
    /// The instruction that has just run, and the registers that it changed.
    pub last: Text,
    pub next: Next,
    /// The calls really made, as the places that they return to, innermost first.
    pub calls: Vec<CallView>,
    /// There may be more than are listed.
    pub call_count: usize,
    /// Why the table's backtrace differs from those.
    pub wrong: Option<Text>,
    /// A register that the table recovers wrongly, on the way to the right frames.
    pub wrong_register: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Next {
    Step,
    /// Why the branch cannot be decided, and where it leads if it is taken.
    Choice(Text, Option<String>),
    Stop(StopView),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallView {
    pub location: String,
    pub is_made_up: bool,
    /// The table's walk does not find it.
    pub is_missed: bool,
}
