//! One change to a step's stack or place. Lessons, links and stored work all spell it the same way.

use std::fmt;

use unwind_protocol::run::{Event, Run};
use unwind_protocol::scenario::{Method, Scenario, StackSource};
use unwind_protocol::stack::Home;
use unwind_protocol::{Address, Register};

use super::lesson::hex;

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Text that takes the place of the step's stack. Its line feeds are written as returns.
    Paste(String),
    Word(u64, u64),
    Register(Register, u64),
    Pc(u64),
    Method(Method),
    /// An example's callers.
    Callers(Vec<Address>),
    Watches(Vec<String>),
    /// The name of the type that is thrown.
    Throw(String),
    Select(Address),
    /// Runs the code this far. It has no events, as each is an edit of its own.
    Run(Run),
    /// What happens in a run, after this many steps.
    At(u64, Event),
}

impl Edit {
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(pasted) = text.strip_prefix("paste ") {
            return Some(Self::Paste(pasted.replace('\r', "\n")));
        }
        if let Some(watches) = text.strip_prefix("watches ") {
            return Some(Self::Watches(watches.split_terminator('\t').map(Into::into).collect()));
        }
        if let Some(run) = text.strip_prefix("run ") {
            return parse_run(run).map(Self::Run);
        }
        if let Some((step, event)) = text.strip_prefix("at ").and_then(|it| it.split_once(' ')) {
            return Some(Self::At(step.parse().ok()?, parse_event(event)?));
        }
        if let Some(name) = text.strip_prefix("throw ") {
            return Some(Self::Throw(name.to_owned()));
        }
        let address = |text: &&str| hex(text).map(Address);
        Some(match text.split(' ').collect::<Vec<_>>()[..] {
            ["word", address, "=", value] => Self::Word(hex(address)?, hex(value)?),
            ["register", .., number, "=", value] => {
                Self::Register(Register(number.parse().ok()?), hex(value)?)
            }
            ["pc", "=", value] => Self::Pc(hex(value)?),
            ["method", key] => Self::Method(Method::from_key(key)?),
            ["callers", ref all @ ..] => {
                Self::Callers(all.iter().map(address).collect::<Option<_>>()?)
            }
            ["select", pc] => Self::Select(address(&pc)?),
            _ => return None,
        })
    }

    /// All that `now` has and `start` has not.
    pub fn between(start: &Scenario, now: &Scenario) -> Vec<Self> {
        let mut edits = Self::values_in(now);
        if let StackSource::Text(text) = &now.source {
            edits.insert(0, Self::Paste(text.clone()));
        }
        if let Some(run) = &now.run {
            edits.push(Self::Run(Run { events: Vec::new(), ..run.clone() }));
            edits.extend(run.events.iter().map(|&(step, event)| Self::At(step, event)));
        }
        edits.extend([Self::Method(now.method), Self::Watches(now.watches.clone())]);
        if let StackSource::Example { callers } = &now.source {
            edits.push(Self::Callers(callers.clone()));
        }
        edits.push(Self::Throw(now.throw.type_name.clone()));
        edits.retain(|edit| !edit.is_in(start));
        edits
    }

    /// Takes out the edits of words and registers. Of a run, those since its last step.
    pub fn take_values(scenario: &mut Scenario) -> Vec<Self> {
        if let Some(Run { events, position, .. }) = &mut scenario.run {
            let is_new =
                |it: &mut (u64, Event)| it.0 == *position && matches!(it.1, Event::Edit(..));
            return events.extract_if(.., is_new).map(|(step, it)| Self::At(step, it)).collect();
        }
        let edits = Self::values_in(scenario);
        scenario.edits = Default::default();
        edits
    }

    fn as_event(&self) -> Option<Event> {
        Some(match *self {
            Self::Word(address, value) => Event::Edit(Home::Word(address), value),
            Self::Register(register, value) => Event::Edit(Home::Register(register), value),
            Self::Pc(pc) => Event::Edit(Home::Pc, pc),
            _ => return None,
        })
    }

    /// Like `is_in`, but a value may also have been entered at any step of a run.
    pub fn is_made_in(&self, scenario: &Scenario) -> bool {
        let mut events = scenario.run.iter().flat_map(|run| &run.events);
        self.is_in(scenario) || events.any(|&(_, event)| Some(event) == self.as_event())
    }

    fn values_in(Scenario { edits, .. }: &Scenario) -> Vec<Self> {
        let words = edits.words.iter().map(|(&address, &value)| Self::Word(address, value));
        let registers = edits.registers.iter().map(|(&name, &value)| Self::Register(name, value));
        words.chain(registers).chain(edits.pc.map(Self::Pc)).collect()
    }

    /// A selection is no part of a scenario, so any has it.
    pub fn is_in(&self, scenario: &Scenario) -> bool {
        let edits = &scenario.edits;
        match self {
            Self::Paste(text) => matches!(&scenario.source, StackSource::Text(it) if it == text),
            Self::Word(address, value) => edits.words.get(address) == Some(value),
            Self::Register(register, value) => edits.registers.get(register) == Some(value),
            Self::Pc(pc) => edits.pc == Some(*pc),
            Self::Method(method) => scenario.method == *method,
            Self::Callers(wanted) => {
                matches!(&scenario.source, StackSource::Example { callers } if callers == wanted)
            }
            Self::Watches(watches) => scenario.watches == *watches,
            Self::Throw(name) => scenario.throw.type_name == *name,
            Self::Select(_) => true,
            Self::Run(wanted) => scenario
                .run
                .as_ref()
                .is_some_and(|run| Run { events: Vec::new(), ..run.clone() } == *wanted),
            Self::At(step, event) => {
                scenario.run.iter().any(|run| run.events.contains(&(*step, *event)))
            }
        }
    }

    pub fn applied(edits: &[Self], scenario: &Scenario) -> Scenario {
        let mut scenario = scenario.clone();
        for edit in edits.iter().cloned() {
            match edit {
                Self::Paste(text) => {
                    let Scenario { method, watches, .. } = scenario;
                    let source = StackSource::Text(text);
                    scenario = Scenario { source, method, watches, ..Scenario::default() };
                }
                Self::Word(address, value) => _ = scenario.edits.words.insert(address, value),
                Self::Register(name, value) => _ = scenario.edits.registers.insert(name, value),
                Self::Pc(pc) => scenario.edits.pc = Some(pc),
                Self::Method(method) => scenario.method = method,
                Self::Callers(new) => {
                    if let StackSource::Example { callers } = &mut scenario.source {
                        *callers = new;
                    }
                }
                Self::Watches(watches) => scenario.watches = watches,
                Self::Throw(name) => {
                    (scenario.throw.is_followed, scenario.throw.type_name) = (true, name);
                }
                Self::Select(_) => {}
                Self::Run(run) => {
                    let events = scenario.run.take().map(|old| old.events).unwrap_or_default();
                    scenario.run = Some(Run { events, ..run });
                }
                Self::At(step, event) => {
                    let events = &mut scenario.run.get_or_insert_default().events;
                    events.insert(events.partition_point(|it| it.0 <= step), (step, event));
                }
            }
        }
        scenario
    }

    pub fn selected(edits: &[Self]) -> Option<Address> {
        edits.iter().find_map(|edit| if let Self::Select(pc) = edit { Some(*pc) } else { None })
    }
}

/// `STEPS [from ADDRESS] [call ARGUMENTS]`.
fn parse_run(text: &str) -> Option<Run> {
    let cut =
        |text, word| str::split_once(text, word).map_or((text, None), |it| (it.0, Some(it.1)));
    let (text, arguments) = cut(text, " call ");
    let (steps, origin) = cut(text, " from ");
    Some(Run {
        origin: origin.and_then(hex).map(Address),
        arguments: arguments.map(str::to_owned),
        events: Vec::new(),
        position: steps.parse().ok().filter(|&steps| steps <= Run::STEP_LIMIT)?,
    })
}

fn parse_event(text: &str) -> Option<Event> {
    match text {
        "interrupt" => Some(Event::Interrupt),
        "taken" | "not-taken" => Some(Event::Choice(text == "taken")),
        _ if text.starts_with("at ") => None,
        _ => Edit::parse(text)?.as_event(),
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paste(text) => {
                write!(f, "paste {}", text.replace("\r\n", "\r").replace('\n', "\r"))
            }
            Self::Word(address, value) => write!(f, "word {address:#x} = {value:#x}"),
            Self::Register(register, value) => write!(f, "register {} = {value:#x}", register.0),
            Self::Pc(pc) => write!(f, "pc = {pc:#x}"),
            Self::Method(method) => write!(f, "method {}", method.key()),
            Self::Callers(callers) => {
                f.write_str("callers")?;
                callers.iter().try_for_each(|caller| write!(f, " {caller}"))
            }
            Self::Watches(watches) => write!(f, "watches {}", watches.join("\t")),
            Self::Throw(name) => write!(f, "throw {name}"),
            Self::Select(pc) => write!(f, "select {pc}"),
            Self::Run(run) => {
                write!(f, "run {}", run.position)?;
                run.origin.iter().try_for_each(|origin| write!(f, " from {origin}"))?;
                run.arguments.iter().try_for_each(|arguments| write!(f, " call {arguments}"))
            }
            Self::At(step, event) => {
                write!(f, "at {step} ")?;
                match *event {
                    Event::Interrupt => f.write_str("interrupt"),
                    Event::Choice(is_taken) => {
                        f.write_str(if is_taken { "taken" } else { "not-taken" })
                    }
                    Event::Edit(Home::Word(address), value) => Self::Word(address, value).fmt(f),
                    Event::Edit(Home::Register(name), value) => Self::Register(name, value).fmt(f),
                    Event::Edit(Home::Pc, pc) => Self::Pc(pc).fmt(f),
                }
            }
        }
    }
}
