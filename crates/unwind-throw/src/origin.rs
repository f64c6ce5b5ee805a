//! Finds where in a stack the throw starts, and what the stack itself was throwing.
//!
//! The run-time's own frames are passed over. After `std::terminate` they still lie on top of the
//! frame that threw, unless cleanups have run: then the frames below the last pad are gone.

use unwind_protocol::{Register, Text};
use unwind_walk::{Frame, Walk};

use crate::exception::{InFlight, Thrown};
use crate::runtime::Role;
use crate::world::World;

/// The run-time's frames are looked for among this many.
const MAX_FRAMES: usize = 64;
/// In a stack with no names, an exception is looked for in this many.
const MAX_NAMELESS: usize = 12;
/// This many of its helpers may lie between two of its functions that are known.
const MAX_HELPERS: usize = 3;

#[derive(Clone, Default)]
pub(crate) struct ThrowSite {
    /// The first frame that is searched.
    pub frame: usize,
    /// That of the outermost of the run-time's frames.
    pub called: Option<Role>,
    /// What the stack was throwing, and how that is known.
    pub own: Option<(Thrown, Text)>,
    /// Of the `_Unwind_Exception`.
    pub header: Option<u64>,
    /// The stack is inside `std::terminate`.
    pub has_terminated: bool,
}

impl World<'_> {
    pub fn throw_site(&self, walk: &Walk) -> ThrowSite {
        let frames = &walk.frames[..walk.frames.len().min(MAX_FRAMES)];
        if let Some(site) = self.at_throw(frames) {
            return site;
        }

        let mut outermost = self.outermost_of_runtime(frames, None);
        let searched = match outermost {
            Some((index, _)) => index + 2,
            None if frames.iter().all(|frame| !self.is_named(frame)) => MAX_NAMELESS,
            // A stripped program may have the C++ run-time linked in, and the C library apart.
            None if frames.iter().any(|frame| self.is_abort(frame)) => MAX_NAMELESS,
            None => 0,
        };
        let inner = &frames[..searched.min(frames.len())];
        let is_ending = |frame: &Frame| {
            matches!(self.role_at(frame.lookup_pc()), Some(Role::Terminate | Role::Forbid))
        };
        let in_flight = self.in_flight(inner, outermost.is_none() || inner.iter().any(is_ending));
        let terminate = in_flight.as_ref().and_then(|it| self.nameless_terminate(frames, it));
        if terminate.is_some() {
            outermost = self.outermost_of_runtime(frames, terminate);
        }

        let Some(outermost) = outermost else { return ThrowSite::default() };
        let (index, role) = self.past_nameless(frames, outermost);
        let own = match &in_flight {
            _ if role == Role::Panic => {
                Some((Thrown::Panic, "the stack is in Rust's panic machinery".into()))
            }
            Some(it) => Some((
                it.thrown.clone(),
                format!("it is the exception in flight, at {:#x}", it.header).into(),
            )),
            None => None,
        };
        ThrowSite {
            frame: index + 1,
            called: Some(role),
            own,
            header: in_flight.map(|it| it.header),
            has_terminated: terminate.is_some() || frames[..=index].iter().any(is_ending),
        }
    }

    /// Takes in the run-time's frames that have no name, after the last one that is known.
    fn past_nameless(&self, frames: &[Frame], (index, role): (usize, Role)) -> (usize, Role) {
        let entry = |frame: &Frame| self.entry_at(frame.lookup_pc());
        let has_routine =
            |frame: &Frame| entry(frame).is_some_and(|(table, id)| table.routine(id).is_some());
        let is_plain = |frame: &&Frame| !self.is_named(frame) && !has_routine(frame);

        let Some(caller) = frames.get(index + 1).filter(is_plain) else { return (index, role) };
        match role {
            // The frame that the routine was asked about has one, and the unwinder's have none.
            Role::Personality => {
                (index + frames[index + 1..].iter().take_while(is_plain).count(), role)
            }
            Role::Terminate => {
                self.role_of_terminator(caller).map_or((index, role), |own| (index + 1, own))
            }
            _ => (index, role),
        }
    }

    fn is_abort(&self, frame: &Frame) -> bool {
        let code = self.process.program_at(frame.lookup_pc());
        code.and_then(|(program, at)| program.name_of(at))
            .is_some_and(|it| it.name.ends_with("abort"))
    }

    pub fn is_named(&self, frame: &Frame) -> bool {
        let code = self.process.program_at(frame.lookup_pc());
        code.is_some_and(|(program, at)| program.name_of(at).is_some())
    }

    /// The stack stands at `__cxa_throw`, whose arguments are still where they were passed.
    fn at_throw(&self, frames: &[Frame]) -> Option<ThrowSite> {
        let first = frames.first()?;
        let argument = |index: usize| match self.process.target().semantics()?.arguments.get(index)
        {
            Some(&number) => first.register(Register(number)).value(),
            None => self.word_at(self.words_on(first.cfa?, index as i64)),
        };

        let role = self.role_at(first.lookup_pc());
        let (object, thrown) = self.attempt(|| {
            (role == Some(Role::Throw) || !self.is_named(first)).then_some(())?;
            let (object, thrown) = (argument(0), self.sure_type_at(argument(1)?)?);
            let is_fresh = || object.is_some_and(|object| self.is_fresh_exception(object));
            (role == Some(Role::Throw) || is_fresh()).then_some((object, thrown))
        })?;
        if !self.is_named(first) {
            self.learn_from_throw(first.pc);
        }

        let source = Text::from("it is the second argument of ").code("__cxa_throw");
        Some(ThrowSite {
            frame: 1,
            called: Some(Role::Throw),
            own: Some((Thrown::Cxx(thrown), source)),
            header: object.map(|object| object.wrapping_sub(self.header_size())),
            has_terminated: false,
        })
    }

    /// The last frame of the first run of the run-time's frames. `terminate` is known to be in it.
    fn outermost_of_runtime(
        &self,
        frames: &[Frame],
        terminate: Option<usize>,
    ) -> Option<(usize, Role)> {
        let mut outermost: Option<(usize, Role)> = None;
        let mut is_raised = false;
        for (index, frame) in frames.iter().enumerate() {
            let role = self.role_at(frame.lookup_pc()).filter(|&role| role != Role::BeginCatch);
            let role = role.or((Some(index) == terminate).then_some(Role::Terminate));
            match (role, outermost) {
                (_, Some((last, _))) if index > last + MAX_HELPERS + 1 => break,
                // A throw inside a terminate handler is a throw of its own.
                (Some(Role::Terminate | Role::Forbid), _) if is_raised => break,
                (Some(role), _) => outermost = Some((index, role)),
                (None, _) => {}
            }
            is_raised |= matches!(role, Some(Role::Throw | Role::Raise | Role::Panic));
        }
        outermost
    }

    /// In a stripped program: the frame of `std::terminate`, two above that of its handler.
    fn nameless_terminate(&self, frames: &[Frame], exception: &InFlight) -> Option<usize> {
        let handler = self.process.target().code_address(exception.terminate_handler?);
        let (program, start) = self.process.program_at(handler)?;
        let (table, own) = program.find(Some(self.format()), start)?;

        // Its call of `abort` may lie in its cold part, whose FDE comes next.
        let is_in_handler = |frame: &Frame| {
            let entry =
                self.process.program_at(frame.lookup_pc()).and_then(|(_, at)| table.find(at));
            entry.is_some_and(|id| id == own || id.0 == own.0 + 1 && table.entry(id).start < start)
        };
        let index = frames.iter().position(is_in_handler)? + 2;
        frames.get(index).filter(|frame| !self.is_named(frame)).map(|_| index)
    }
}
