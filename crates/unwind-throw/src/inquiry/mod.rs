//! What one frame's personality routine makes of an exception, step by step.
//!
//! Source: `__gxx_personality_v0` of libstdc++, `__gcc_personality_v0` of libgcc, and Rust's
//! `rust_eh_personality`. All three read the same LSDA.

mod actions;

use unwind_core::Lsda;
use unwind_protocol::explore::counted;
use unwind_protocol::{Address, Style, Text};
use unwind_stack::Module;
use unwind_walk::Frame;

use crate::exception::Thrown;
use crate::lookup::Lookup;
use crate::routine::Language;
use crate::verdict::{Doubt, Outcome, Reason, Verdict, noexcept_advice, sentence};
use crate::world::World;

#[derive(Default)]
pub struct Inquiry {
    pub steps: Vec<SearchStep>,
    pub lsda: Option<Lsda>,
    pub action: FrameAction,
    /// The landing pad that the second phase enters, and the selector that it is handed.
    pub(crate) landing: Option<(u64, i64)>,
    /// How the throw ends if it ends here. For a cleanup, that is only in the second phase.
    pub(crate) verdict: Option<Verdict>,
    /// What its cleanup may do that is not followed.
    pub(crate) caveat: Option<Text>,
}

pub struct SearchStep {
    pub title: &'static str,
    pub text: Text,
    /// The offsets of the LSDA's records that it reads.
    pub records: Vec<u64>,
}

/// What the search makes of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FrameAction {
    #[default]
    Pass,
    Cleanup,
    Catch,
    /// It ends the search as a handler does, but only to terminate.
    Terminate,
    NoUnwindData,
    Unknown,
}

impl FrameAction {
    pub fn key(self) -> &'static str {
        match self {
            Self::Pass => "none",
            Self::Cleanup => "cleanup",
            Self::Catch => "catch",
            Self::Terminate => "terminate",
            Self::NoUnwindData => "no-unwind-data",
            Self::Unknown => "unknown",
        }
    }
}

/// One frame, as it is put to its personality routine.
pub(crate) struct Asked<'a> {
    pub world: &'a World<'a>,
    pub module: &'a Module,
    pub thrown: &'a Thrown,
    /// The frame's address in its file: inside its call.
    pub pc: Address,
    pub function: String,
    pub frame: &'a Frame,
    pub inquiry: Inquiry,
}

impl Asked<'_> {
    pub fn answer(mut self) -> Inquiry {
        if let Err(doubt) = self.find_entry() {
            self.step("Unknown", sentence(&doubt.message), Vec::new());
            (self.inquiry.action, self.inquiry.verdict) =
                (FrameAction::Unknown, Some(doubt.into()));
            self.inquiry.landing = None;
        }
        self.inquiry
    }

    fn step(&mut self, title: &'static str, text: impl Into<Text>, records: Vec<u64>) {
        self.inquiry.steps.push(SearchStep { title, text: text.into(), records });
    }

    fn about(&self, words: &str) -> Text {
        Text::new().code(&self.function).plain(words)
    }

    fn end(&mut self, action: FrameAction, outcome: Outcome, message: Text, advice: Text) {
        self.inquiry.action = action;
        self.inquiry.verdict = Some(Verdict { outcome, frame: None, message, advice });
    }

    fn find_entry(&mut self) -> Result<(), Doubt> {
        let (world, module) = (self.world, self.module);
        let address = module.to_runtime(self.pc);
        let not_in_link = || Doubt::not_in_link("how the run-time finds this frame's entry");
        let way = match world.look_up(address).ok_or_else(not_in_link)? {
            Lookup::Found(way, _) => way,
            Lookup::Failed(failure) => {
                let (message, advice) =
                    failure.explain(&self.function, &module.name, world.format());
                self.step(
                    "No entry",
                    sentence(&message).plain(" The search ends here."),
                    Vec::new(),
                );
                self.end(
                    FrameAction::NoUnwindData,
                    Outcome::Terminate(Reason::NoUnwindData),
                    message,
                    advice,
                );
                return Ok(());
            }
            Lookup::Unsure(why) => return Err(why.doubt(&self.function, &module.name)),
        };

        let ((table, id), image) =
            world.entry_at(address).zip(module.image()).ok_or_else(not_in_link)?;
        self.step(
            "Find the entry",
            way.sentence(&image.describe_place(table.entry(id).place)),
            Vec::new(),
        );

        let Some(referent) = table.routine(id) else {
            let text = "The entry names no routine of a language, so the frame has nothing to run or to catch.";
            self.step("Personality routine", text, Vec::new());
            return Ok(());
        };
        let routine = world
            .routine(module, referent)
            .ok_or_else(|| Doubt::not_in_link("whose personality routine this is"))?;
        self.step("Personality routine", routine.sentence(), Vec::new());

        let language = routine.language.ok_or_else(|| match &routine.name {
            Some(name) => Doubt {
                message: self
                    .about(" has the personality routine ")
                    .code(name)
                    .plain(", which may do anything"),
                advice: "Only those of C++, C and Rust are known.".into(),
            },
            None => Doubt {
                message: self.about(" has a personality routine with no name"),
                advice: Text::from("Add the debug file of ")
                    .code(&module.name)
                    .plain(", or a copy that is not stripped."),
            },
        })?;

        let lsda = table.lsda(id).unwrap_or_default();
        let outcome = self.find_call_site(&lsda, language);
        self.inquiry.lsda = Some(lsda);
        outcome
    }

    fn find_call_site(&mut self, lsda: &Lsda, language: Language) -> Result<(), Doubt> {
        if lsda.address.is_none() {
            self.step(
                "Call site",
                "The entry has no LSDA, so the exception passes through.",
                Vec::new(),
            );
            return Ok(());
        }

        // The table is taken to be in order, so the scan stops at the first site that starts later.
        let pc = self.pc;
        let last = lsda.call_sites.iter().position(|site| pc < site.start || pc < site.end);
        if let Some((problem, image)) =
            lsda.problems.first().zip(self.module.image()).filter(|_| last.is_none())
        {
            return Err(Doubt {
                message: Text::from("the LSDA of ")
                    .then(self.about(" is damaged: "))
                    .plain(image.explain(problem)),
                advice: "Get an intact copy of the file.".into(),
            });
        }

        let site = last.map(|index| &lsda.call_sites[index]).filter(|site| site.start <= pc);
        let header = lsda.records.first().and_then(|record| record.fields.first());
        let passed = &lsda.call_sites[..last.unwrap_or(lsda.call_sites.len())];
        let read = header
            .map(|field| field.place.offset)
            .into_iter()
            .chain(passed.iter().map(|site| site.record));
        let count = format!(" lists {}.", counted(lsda.call_sites.len() as u64, "call site"));
        self.step(
            "LSDA",
            Text::from("Its ").styled(Style::Term("lsda".into()), "LSDA").plain(count),
            read.collect(),
        );

        let Some(site) = site else {
            self.without_call_site(lsda, language);
            return Ok(());
        };
        let covers = Text::from("The one from ")
            .code(site.start.to_string())
            .plain(" to ")
            .code(site.end.to_string())
            .plain(" covers ")
            .code(pc.to_string());
        let Some(pad) = site.landing_pad else {
            self.step(
                "Call site",
                covers.plain(". It has no landing pad, so the exception passes through."),
                vec![site.record],
            );
            return Ok(());
        };

        let pad = Address(self.world.process.target().code_address(pad.0));
        self.step(
            "Call site",
            covers.plain(". Its landing pad is at ").code(pad.to_string()).plain("."),
            vec![site.record],
        );
        self.try_actions(site, pad, language)
    }

    fn without_call_site(&mut self, lsda: &Lsda, language: Language) {
        let none = Text::from("None covers ").code(self.pc.to_string());
        if language == Language::C {
            return self.step(
                "Call site",
                none.plain(", and C lets the exception pass."),
                Vec::new(),
            );
        }
        self.step(
            "Call site",
            none.plain(". That is how a compiler says that no exception may leave from here."),
            Vec::new(),
        );

        let is_hidden =
            lsda.call_sites.iter().any(|site| (site.start..site.end).contains(&self.pc));
        let (words, advice) = if is_hidden {
            (
                " has its call sites out of order, so the routine does not find this one",
                "Sort them by address.".into(),
            )
        } else if self.frame.is_interrupted {
            (
                " lets no exception out at this instruction",
                Text::from("Only calls have call sites, unless the code is built with ")
                    .code("-fnon-call-exceptions")
                    .plain(". To throw from a call, move the PC to it."),
            )
        } else {
            (
                " is noexcept here: its LSDA has no call site for this call",
                noexcept_advice()
                    .plain(" libstdc++ runs the cleanups below it first, and libc++abi does not. GCC also gives no call site to a call that it has proved cannot throw."),
            )
        };
        // Rust's routine fails the search itself, so no cleanup runs.
        let action = if language == Language::Rust {
            FrameAction::NoUnwindData
        } else {
            FrameAction::Terminate
        };
        self.end(action, Outcome::Terminate(Reason::Noexcept), self.about(words), advice);
    }
}
