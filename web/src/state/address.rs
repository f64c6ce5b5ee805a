//! The address bar, and what each step of the browser's history showed.
//!
//! The engine makes a link, which takes a moment. So a step is added at once, and gets its address
//! when that is ready. Back returns to the remembered visit, with its whole files; the link is for
//! a reload, and for other people.

use std::collections::HashMap;
use std::rc::Rc;

use unwind_protocol::explore::Selection;
use unwind_protocol::share::{Extent, MakeLink, Route};
use unwind_protocol::stack::Setting;

use super::drafts::DraftId;
use super::mode::{Desk, Mode};
use super::spot::Spot;
use super::stack::GivenStack;

#[derive(Clone, Default)]
pub struct AddressBar {
    /// The number of the step on show. Numbers are times, so none is used again after a reload.
    pub step: Option<u64>,
    pub visits: Rc<HashMap<u64, Visit>>,
    /// The last move is one that Back should undo, unlike scrubbing and editing.
    pub jump: Option<Jump>,
    /// When the user last went through a list by key.
    pub browsed_at: Option<u64>,
    /// It holds a link that could not be read, which stays where the user can copy it.
    pub is_refused: bool,
    /// The user has chosen a view since they last opened anything, so no link on its way may.
    pub is_overtaken: bool,
    /// What it holds, or is about to.
    pub wanted: Option<Rc<Linked>>,
    pub wanted_at: u64,
    /// When to ask for that link. `None` once it is written.
    pub due_at: Option<u64>,
    /// The stack in the link that was last written: its workspace, and that one's `stack_count`.
    pub holds_stack: Option<(Desk, u32)>,
    /// That link leaves out something that is too large.
    pub is_shortened: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Single,
    /// A run of these is one step, as browsers refuse a flood of them.
    Browsing,
}

/// It names a draft and a stack, and not their texts: going back never takes typing away.
#[derive(Clone)]
pub struct Visit {
    pub mode: Mode,
    pub lesson: Option<String>,
    pub is_assignment: bool,
    pub compare: bool,
    pub draft: Option<DraftId>,
    pub spot: Option<Spot>,
    /// The function's name, which finds the place again once its file has been rebuilt.
    pub function: Option<String>,
    pub given: Option<Rc<GivenStack>>,
}

type NamedText = (&'static str, Rc<str>);

/// All that a link is made from.
#[derive(Clone, Default, PartialEq)]
pub struct Linked {
    pub route: Route,
    pub setting: Setting,
    pub selection: Option<Selection>,
    pub texts: Vec<NamedText>,
    pub parts: Vec<NamedText>,
}

impl Linked {
    pub fn request(&self, extent: Extent) -> MakeLink {
        let owned = |(name, text): &NamedText| ((*name).to_owned(), (**text).to_owned());
        MakeLink {
            setting: self.setting.clone(),
            selection: self.selection,
            route: self.route.clone(),
            texts: self.texts.iter().map(owned).collect(),
            parts: self.parts.iter().map(owned).collect(),
            extent,
        }
    }
}

/// Whether the engine should look for a link in this text. Mail may have broken it anywhere.
pub fn looks_like_link(text: &str) -> bool {
    const REACH: usize = 16 << 10;
    const MARKS: [&str; 7] = ["#v", "*v", "%23v%3d", "%23v", "#v%3d", "%2523v%253d", "#embed1&v"];

    // Quoted-printable ends a broken line with `=`, so that sign is no guide.
    let is_noise = |c: char| c.is_whitespace() || matches!(c, '>' | '|' | '\\' | '=');
    let head = &text[..text.floor_char_boundary(REACH)];
    let joined = head.replace(is_noise, "").to_ascii_lowercase();

    let has_version = |mark: &&str| {
        let mut rests = joined.split(*mark).skip(1);
        rests.any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    head.contains(['=', '%']) && MARKS.iter().any(has_version)
        || text.trim_start().starts_with("v=1&")
}

#[test]
fn a_link_is_known_wherever_it_is_broken() {
    let link = "https://example.org/#v=1&pc=0x10&d=eJw";
    for at in 0..link.len() {
        for joint in ["\n", "\r\n> ", "=\r\n"] {
            let broken = [&link[..at], joint, &link[at..]].concat();
            assert!(looks_like_link(&broken), "{broken}");
        }
    }
    for other in ["main+0x12", "#0  vfprintf (s=0x1)", "rsp 0x7ffc0000", "ld1 {v0.16b}, [x0]"] {
        assert!(!looks_like_link(other), "{other}");
    }
}
