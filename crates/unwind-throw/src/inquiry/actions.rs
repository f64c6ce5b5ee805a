//! Tries a call site's actions in turn, and says what the chosen landing pad does.

use unwind_core::{Action, CallSite, Clause, Referent};
use unwind_protocol::{Address, Text};

use super::{Asked, FrameAction};
use crate::exception::Thrown;
use crate::pad::Fate;
use crate::routine::Language;
use crate::types::Match;
use crate::verdict::{Doubt, Outcome, Reason, no_unwind_advice, noexcept_advice};

/// What C++ takes an exception of another language for.
const FOREIGN: &str = "N10__cxxabiv119__foreign_exceptionE";

impl Asked<'_> {
    pub(super) fn try_actions(
        &mut self,
        site: &CallSite,
        pad: Address,
        language: Language,
    ) -> Result<(), Doubt> {
        let (mut has_cleanup, tried) =
            (false, if language == Language::Rust { 1 } else { usize::MAX });
        if site.clauses.is_empty() || language == Language::C {
            self.step(
                "Action",
                "The pad is a cleanup: it runs destructors, and catches nothing.",
                Vec::new(),
            );
            return self.clean_up(pad);
        }

        for (action, clause) in site.actions.iter().zip(&site.clauses).take(tried) {
            let Match { is_taken, why } = self.try_clause(action, clause, language)?;
            let text = Text::new().code(action.to_string()).plain(": ").then(why).plain(".");
            self.step("Action", text, clause.records.clone());

            has_cleanup |= *action == Action::Cleanup;
            if is_taken {
                return self.land(action, clause, pad, language);
            }
        }
        if has_cleanup { self.clean_up(pad) } else { Ok(()) }
    }

    fn try_clause(
        &self,
        action: &Action,
        clause: &Clause,
        language: Language,
    ) -> Result<Match, Doubt> {
        let answer = |is_taken, why: &str| Match { is_taken, why: why.into() };
        let first_taker = || {
            let mut matches = clause.types.iter().map(|&named| self.compare(named));
            matches.find(|it| it.as_ref().is_ok_and(|it| it.is_taken) || it.is_err()).transpose()
        };

        Ok(match (action, clause.types.first()) {
            (Action::Cleanup, _) => {
                answer(false, "it is noted for the second phase, and the search goes on")
            }
            (Action::Allow(_), _) if language == Language::Rust => answer(true, "nothing may pass"),
            (Action::Allow(_), _) => match first_taker()? {
                Some(taker) => {
                    Match { is_taken: false, why: Text::from("it may pass, as ").then(taker.why) }
                }
                None => answer(true, "the exception specification does not let it pass"),
            },
            (_, Some(&named)) if language == Language::Cxx => {
                let Match { is_taken, why } = self.compare(named)?;
                let start = if is_taken { "it matches, as " } else { "no match, as " };
                Match { is_taken, why: Text::from(start).then(why) }
            }
            _ => answer(true, "it matches every exception"),
        })
    }

    fn compare(&self, named: Referent) -> Result<Match, Doubt> {
        let world = self.world;
        let clause = world.type_of(world.follow(self.module, named)).ok_or_else(|| Doubt {
            message: Text::from("a type that ")
                .then(self.about(" catches has no readable type_info")),
            advice: "Add the file that defines it, or get an intact copy of this one.".into(),
        })?;

        match self.thrown {
            Thrown::Cxx(thrown) => world.catches(&clause, thrown),
            Thrown::Panic => Ok(Match { is_taken: clause.name == FOREIGN, why: "a panic is foreign to C++".into() }),
            Thrown::Unread => Err(Doubt {
                message: "the stack does not show the type that is thrown".into(),
                advice: "Name the type, or add the files that are missing and use a core that holds the heap.".into(),
            }),
            Thrown::Unknown(name) => Err(Doubt {
                message: Text::from("no open file has a type_info for ").code(name).plain(", so it cannot be compared with ").code(clause.title()),
                advice: world.where_types_may_be(name).plain(", or check the name: it needs its namespaces, and cannot be an alias."),
            }),
        }
    }

    fn fate(&self, pad: Address) -> Result<Fate, Doubt> {
        self.world
            .fate(self.module, pad, self.frame.is_thumb)
            .ok_or_else(|| Doubt::not_in_link("what this landing pad does"))
    }

    fn clean_up(&mut self, pad: Address) -> Result<(), Doubt> {
        self.inquiry.landing = Some((self.module.to_runtime(pad), 0));
        self.inquiry.action = FrameAction::Cleanup;
        let fate = self.fate(pad)?;
        if fate.exits && !fate.goes_on {
            let message = self.about(" ends the program in its cleanup, with abort or exit");
            let outcome = Outcome::Terminate(Reason::OwnCall);
            self.end(FrameAction::Cleanup, outcome, message, "Look at its destructors.".into());
        } else if fate.ends_cleanup() {
            self.forbid(FrameAction::Cleanup);
        } else if !fate.terminations.is_empty() && !fate.forbids {
            self.inquiry.caveat = Some(Text::from("The cleanup of ").then(self.about(
                " calls std::terminate on some paths, as a joinable std::thread's destructor does. It is not run here.",
            )));
        }
        Ok(())
    }

    fn forbid(&mut self, action: FrameAction) {
        let message = self.about(" is noexcept here: its landing pad terminates");
        self.end(action, Outcome::Terminate(Reason::Noexcept), message, noexcept_advice());
    }

    fn land(
        &mut self,
        action: &Action,
        clause: &Clause,
        pad: Address,
        language: Language,
    ) -> Result<(), Doubt> {
        let is_rust = language == Language::Rust;
        let selector = if is_rust { 0 } else { clause.filter };
        self.inquiry.landing = Some((self.module.to_runtime(pad), selector));

        match action {
            Action::Allow(_) if is_rust => {
                let advice = no_unwind_advice();
                self.end(
                    FrameAction::Terminate,
                    Outcome::Terminate(Reason::Noexcept),
                    self.about(" may not unwind here"),
                    advice,
                );
            }
            Action::Allow(_) => {
                let message = self.about(" is declared ").code(action.to_string());
                let advice = Text::from("Its pad calls ").code("std::unexpected").plain(", which terminates unless the program has set a handler. Add the type to the specification.");
                self.end(
                    FrameAction::Terminate,
                    Outcome::Terminate(Reason::Noexcept),
                    message,
                    advice,
                );
            }
            Action::CatchAll if self.fate(pad)?.forbids && !is_rust => {
                self.step(
                    "Landing pad",
                    "The pad only terminates. This is how clang writes noexcept.",
                    Vec::new(),
                );
                self.forbid(FrameAction::Terminate);
            }
            _ if is_rust && !matches!(self.thrown, Thrown::Panic) => {
                let message = self.about(
                    " stops it with catch_unwind, which aborts on any exception but a panic",
                );
                self.end(
                    FrameAction::Terminate,
                    Outcome::Terminate(Reason::NoHandler),
                    message,
                    "Catch it in C++, before it reaches Rust.".into(),
                );
            }
            _ => {
                let handler = if is_rust { "catch_unwind".to_owned() } else { action.to_string() };
                let message = self.about(" catches it, with ").code(handler);
                self.end(FrameAction::Catch, Outcome::Caught, message, Text::new());
            }
        }
        Ok(())
    }
}
