//! The two phases: the search for a handler, and then the cleanups on the way to it.
//!
//! Nothing is undone until the search has succeeded. So a throw that finds no handler, or a frame
//! with no table, runs no destructor at all.

use std::collections::HashMap;
use std::rc::Rc;

use unwind_core::{EntryId, demangle};
use unwind_protocol::{Address, Text};
use unwind_walk::{Basis, Frame, Report, Stop, Walk};

use crate::exception::Thrown;
use crate::inquiry::{Asked, FrameAction, Inquiry, SearchStep};
use crate::lookup::Lookup;
use crate::runtime::Role;
use crate::thrower::Thrower;
use crate::verdict::{Doubt, Outcome, Reason, Verdict, no_unwind_advice, noexcept_advice};

/// The functions that glibc starts a thread in. On ARM, they have no tables.
const THREAD_STARTS: [&str; 4] = ["clone", "clone3", "thread_start", "start_thread"];

pub struct Throw {
    /// The type, demangled, if it is known.
    pub thrown: Option<String>,
    /// How the type is known, if the stack itself gave it.
    pub source: Option<Text>,
    /// Of the `_Unwind_Exception`, if the stack has one.
    pub header: Option<u64>,
    /// The frames as the run-time finds them, which the others number.
    pub walk: Walk,
    pub searched: Vec<Searched>,
    /// In the order in which they are entered.
    pub pads: Vec<EnteredPad>,
    pub verdict: Verdict,
    pub notes: Vec<Text>,
}

pub struct Searched {
    pub frame: usize,
    /// Frames at one address share it.
    pub inquiry: Rc<Inquiry>,
}

pub struct EnteredPad {
    pub frame: usize,
    pub pc: u64,
    pub sp: Option<u64>,
    pub selector: i64,
    pub action: FrameAction,
}

impl Thrower<'_> {
    pub(crate) fn run(&self, thrown: &Thrown, source: Option<Text>) -> Throw {
        let walk = self.runtime_walk();
        let mut notes = Vec::new();
        if self.site.called == Some(Role::Resume) {
            notes.push("Cleanups have run, so the frames that they belonged to, and the throw itself, are gone from this stack.".into());
        }

        let (searched, verdict) =
            match self.already_forbidden(&walk).or_else(|| self.own_call(&walk)) {
                Some(verdict) => (Vec::new(), verdict),
                None => self.search(&walk, thrown),
            };
        let (pads, ended_early) = clean_up(&walk, &searched);
        let is_entered =
            |it: &&Searched| pads.binary_search_by_key(&it.frame, |pad| pad.frame).is_ok();
        notes.extend(searched.iter().filter(is_entered).find_map(|it| it.inquiry.caveat.clone()));

        Throw {
            thrown: thrown.title(),
            header: self.site.header.filter(|_| source.is_some()),
            source,
            searched,
            pads,
            verdict: ended_early.unwrap_or(verdict),
            notes,
            walk,
        }
    }

    pub(crate) fn runtime_walk(&self) -> Walk {
        let world = &self.world;
        let chooser = |address| world.entry_at(address).map(|(table, id)| (table.format, id));
        match self.walk.frames.get(..=self.site.frame) {
            Some(inner) => world.process.walk_on(inner, &chooser),
            None => self.walk.clone(),
        }
    }

    fn function(&self, walk: &Walk, index: usize) -> String {
        let report = Report::new(self.world.process, walk);
        report
            .function(index)
            .map_or_else(|| report.location(index), |name| demangle(&name).into_owned())
    }

    /// The stack is past both phases: a landing pad of its first frame is terminating.
    pub(crate) fn already_forbidden(&self, walk: &Walk) -> Option<Verdict> {
        let (world, index) = (&self.world, self.site.frame);
        let is_from_pad = || {
            let frame = walk.frames.get(index)?;
            let module = world.module_at(frame.lookup_pc())?;
            let call = module.to_file(frame.pc).0;
            let terminates = |pad| {
                world
                    .fate(module, pad, frame.is_thumb)
                    .is_some_and(|it| it.ends_cleanup() && it.terminations.contains(&call))
            };
            Some(self.pads_of_function(frame).into_iter().any(terminates))
        };
        let is_forbidden = match self.site.called? {
            Role::Forbid => true,
            Role::Terminate => is_from_pad()?,
            _ => false,
        };

        // On ARM, `__clang_call_terminate` does not keep its return address.
        let frame = Some(index).filter(|&index| index < walk.frames.len());
        let subject = match frame {
            Some(index) => Text::new().code(self.function(walk, index)),
            None => "a function that the stack no longer shows".into(),
        };
        let (cure, thrower) = match self.function(walk, index - 1).starts_with("core::panicking") {
            true => (no_unwind_advice(), "rust_panic"),
            false => (noexcept_advice(), "__cxa_throw"),
        };
        is_forbidden.then(|| Verdict {
            outcome: Outcome::Terminate(Reason::Noexcept),
            frame,
            message: subject.plain(" lets no exception out, and its landing pad has terminated"),
            advice: cure
                .plain(" The frames below it are gone: to see the throw, stop at ")
                .code(thrower)
                .plain("."),
        })
    }

    /// The program's own code has called `std::terminate`, so nothing is searched for.
    fn own_call(&self, walk: &Walk) -> Option<Verdict> {
        self.is_terminated_by_hand().then_some(())?;
        let (when, advice) = match self.site.header.map(|it| self.world.is_handled(it)) {
            Some(true) => (", while a handler had this exception", "Look at the handler."),
            Some(false) => (
                ", and no handler had taken this exception",
                "A destructor that a cleanup runs may do so, as that of a joinable std::thread does.",
            ),
            None => ("", "No throw is seen to have led there."),
        };
        let caller = Text::new().code(self.function(walk, self.site.frame));
        Some(Verdict {
            outcome: Outcome::Terminate(Reason::OwnCall),
            frame: Some(self.site.frame),
            message: caller.plain(" called ").code("std::terminate").plain(" itself").plain(when),
            advice: advice.into(),
        })
    }

    /// GCC keeps a pad in the function's hot part, from where it jumps to the cold one.
    fn pads_of_function(&self, frame: &Frame) -> Vec<Address> {
        let Some((table, id)) = self.world.entry_at(frame.lookup_pc()) else { return Vec::new() };
        let before = id.0.checked_sub(1).map(EntryId);
        let lsdas =
            [Some(id), before].into_iter().flatten().filter_map(|id| table.lsda_outline(id));
        lsdas.flat_map(|lsda| lsda.call_sites).filter_map(|site| site.landing_pad).collect()
    }

    fn search(&self, walk: &Walk, thrown: &Thrown) -> (Vec<Searched>, Verdict) {
        let (mut searched, mut known) = (Vec::new(), HashMap::new());
        for (index, frame) in walk.frames.iter().enumerate().skip(self.site.frame) {
            let inquiry = known
                .entry((frame.pc, frame.is_interrupted))
                .or_insert_with(|| self.inquire(walk, index, thrown).map(Rc::new));
            let Some(inquiry) = inquiry.clone() else { break };

            let verdict =
                inquiry.verdict.clone().filter(|_| inquiry.action != FrameAction::Cleanup);
            searched.push(Searched { frame: index, inquiry });
            if let Some(verdict) = verdict {
                return (searched, Verdict { frame: Some(index), ..verdict });
            }
        }
        (searched, self.out_of_frames(walk))
    }

    /// `None` if the frame is in no open file's code.
    fn inquire(&self, walk: &Walk, index: usize, thrown: &Thrown) -> Option<Inquiry> {
        let (world, frame) = (&self.world, &walk.frames[index]);
        let passing = |title, text: &str| {
            let steps = vec![SearchStep { title, text: text.into(), records: Vec::new() }];
            Some(Inquiry { steps, ..Inquiry::default() })
        };
        if frame.rules.as_ref().is_some_and(|rules| matches!(rules.basis, Basis::Trampoline { .. }))
        {
            return passing(
                "Signal frame",
                "The unwinder knows this trampoline by its instructions, and passes through it.",
            );
        } else if self.is_outermost(frame) && frame.rules.is_none() {
            return passing("Outermost frame", "The stack ends here.");
        }

        let module = world.module_at(frame.lookup_pc())?;
        let pc = module.to_file(frame.lookup_pc());
        module.image().filter(|image| image.is_code(pc))?;

        let (function, inquiry) = (self.function(walk, index), Inquiry::default());
        Some(Asked { world, module, thrown, pc, function, frame, inquiry }.answer())
    }

    /// The first function of a program or a thread needs no table.
    fn is_outermost(&self, frame: &Frame) -> bool {
        let starts_thread = || {
            let (program, at) = self.world.process.program_at(frame.lookup_pc())?;
            let symbols = &program.image.symbols;
            let names = symbols.at(symbols.function_at(at)?.0.address).iter();
            names
                .map(|it| symbols.name(it))
                .find(|name| THREAD_STARTS.contains(&name.trim_start_matches('_')))
        };

        // Where they have no names, they are the last two frames, and in the C library.
        let is_in_libc = |frame: &Frame| {
            self.world.module_at(frame.lookup_pc()).is_some_and(|it| it.name.starts_with("libc.so"))
        };
        let mut last_of_libc =
            self.walk.frames.iter().rev().take(2).take_while(|it| is_in_libc(it));
        let is_threads_first =
            last_of_libc.any(|last| (last.pc, last.sp()) == (frame.pc, frame.sp()));
        self.world.process.starts_in(frame)
            || starts_thread().is_some()
            || is_threads_first && self.has_failed_lookup(frame)
    }

    fn has_failed_lookup(&self, frame: &Frame) -> bool {
        matches!(self.world.look_up(frame.lookup_pc()), Some(Lookup::Failed(_)))
    }

    fn out_of_frames(&self, walk: &Walk) -> Verdict {
        let last = walk.frames.len().checked_sub(1).filter(|&last| last >= self.site.frame);
        let has_ended = matches!(walk.stop, Stop::Outermost(_))
            || walk.frames.last().is_some_and(|it| self.is_outermost(it));
        if last.is_none() || !has_ended {
            let stop = Report::new(self.world.process, walk).stop();
            let message = Text::from("the search cannot go on, as ").then(stop.message);
            return Verdict { frame: last, ..Doubt { message, advice: stop.advice }.into() };
        }

        let advice = match self.is_example {
            true => {
                "An example has only the callers that it lists. Add the one that should catch it."
            }
            false => {
                "The search fails before any cleanup, so no destructor runs, and a core still shows the throw. Catch this type, or a public base of it."
            }
        };
        Verdict {
            outcome: Outcome::Terminate(Reason::NoHandler),
            frame: None,
            message: "no frame has a handler for it".into(),
            advice: advice.into(),
        }
    }
}

/// The pads that are entered if the search found a handler, and the verdict of one that terminates.
fn clean_up(walk: &Walk, searched: &[Searched]) -> (Vec<EnteredPad>, Option<Verdict>) {
    let is_handler = |last: &Searched| {
        matches!(last.inquiry.action, FrameAction::Catch | FrameAction::Terminate)
    };
    let mut pads = Vec::new();
    if !searched.last().is_some_and(is_handler) {
        return (pads, None);
    }

    for Searched { frame: index, inquiry } in searched {
        let Some((pc, selector)) = inquiry.landing else { continue };
        let frame = &walk.frames[*index];
        // The unwinder takes a call's pushed arguments off the stack.
        let pushed = frame.rules.as_ref().map_or(0, |rules| rules.row.args_size);
        let sp = frame.sp().map(|sp| sp.wrapping_add(pushed));
        pads.push(EnteredPad { frame: *index, pc, sp, selector, action: inquiry.action });

        if let Some(verdict) = inquiry.verdict.clone() {
            return (pads, Some(Verdict { frame: Some(*index), ..verdict }));
        }
    }
    (pads, None)
}
