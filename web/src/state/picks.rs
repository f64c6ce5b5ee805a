//! What the user has picked in the stack panel. None of it changes the walk.

use unwind_protocol::stack::{Focus, ThrowPosition};

/// What is shown above the frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extra {
    #[default]
    Nothing,
    /// With the number of the step on show. Past the end, the frame's last.
    Steps(usize),
    Comparison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawer {
    Registers,
    Variables,
    Callers,
    Modules,
    Files,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Picks {
    pub focus: Focus,
    pub extra: Extra,
    /// The step of the throw. Past the end, the last.
    pub throw_step: usize,
    pub drawer: Option<Drawer>,
    /// The address of the variable that was clicked.
    pub variable: Option<u64>,
    /// The paste box is open.
    pub is_pasting: bool,
}

/// A change to the picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Frame(usize),
    /// A frame, and what to show about it.
    Extra(usize, Extra),
    Throw(ThrowPosition),
    Drawer(Option<Drawer>),
    /// Lists the words from this address up.
    Reveal(u64),
    Variable(u64),
    PasteBox(bool),
}

impl Picks {
    pub fn apply(&mut self, pick: Pick) {
        match pick {
            Pick::Frame(frame) if self.focus.with_steps => self.show(frame, Extra::Steps(0)),
            Pick::Frame(frame) => self.show(frame, self.extra),
            Pick::Extra(frame, extra) => self.show(frame, extra),
            Pick::Throw(ThrowPosition { step, frame }) => {
                self.throw_step = step;
                self.apply(Pick::Frame(frame));
            }
            Pick::Drawer(drawer) => (self.drawer, self.variable) = (drawer, None),
            Pick::Reveal(address) => _ = self.focus.revealed.insert(address),
            Pick::Variable(address) => {
                self.variable = Some(address);
                self.focus.revealed.insert(address);
            }
            Pick::PasteBox(is_open) => self.is_pasting = is_open,
        }
    }

    /// Another stack has other frames and words. What is open stays open.
    pub fn start_again(&mut self) {
        self.focus.revealed.clear();
        self.apply(Pick::Throw(ThrowPosition { step: 0, frame: 0 }));
    }

    fn show(&mut self, frame: usize, extra: Extra) {
        (self.focus.frame, self.extra, self.variable) = (frame, extra, None);
        self.focus.with_steps = matches!(extra, Extra::Steps(_));
    }
}
