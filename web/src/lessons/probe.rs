//! What an exercise asks the simulator, and the edit that it has in mind.

use std::rc::Rc;

use unwind_protocol::message::Problem;
use unwind_protocol::scenario::{Method, Scenario};
use unwind_protocol::stack::{Focus, InspectFrame, Setting, ShowStack, StackView};
use unwind_protocol::{Address, Register};

use crate::state::lesson::hex;
use crate::worker::ask;

const UNKNOWN: &str = "unknown";
const NO_FRAME: &str = "no such frame";

/// A step's `ask:`.
#[derive(Clone, Debug, PartialEq)]
pub enum Probe {
    Selection,
    Backtrace,
    /// The reason why the walk ends.
    Stop,
    Frame(usize),
    Watches(usize, Vec<String>),
    Variables(usize, Vec<String>),
}

impl Probe {
    pub fn parse(text: &str) -> Option<Self> {
        let mut words = text.splitn(3, ' ');
        let (kind, frame) = (words.next()?, words.next().and_then(|frame| frame.parse().ok()));
        let names = words.next().map(|names| names.split(", ").map(str::to_owned).collect());
        Some(match kind {
            "selection" => Self::Selection,
            "backtrace" => Self::Backtrace,
            "stop" => Self::Stop,
            "frame" => Self::Frame(frame?),
            "watch" => Self::Watches(frame?, names?),
            "variable" => Self::Variables(frame?, names?),
            _ => return None,
        })
    }

    /// A reading as a sentence in the lessons' markup.
    pub fn describe(&self, reading: &str) -> String {
        match self {
            Self::Frame(frame) | Self::Watches(frame, _) | Self::Variables(frame, _)
                if reading == NO_FRAME =>
            {
                format!("The walk does not reach frame {frame}.")
            }
            Self::Selection => format!("You have selected `{reading}`."),
            Self::Backtrace => format!("The backtrace is `{reading}`."),
            Self::Stop => format!("The walk ends with: {}.", reading.replace('-', " ")),
            Self::Frame(frame) => format!("Frame {frame} is `{reading}`."),
            Self::Watches(frame, names) | Self::Variables(frame, names) => {
                let pairs = names.iter().zip(reading.split(", "));
                let pairs = pairs.map(|(name, value)| format!("`{name}` is `{value}`"));
                let mut pairs: Vec<_> = pairs.collect();
                let last = pairs.pop().unwrap_or_default();
                let others =
                    if pairs.is_empty() { String::new() } else { pairs.join(", ") + " and " };
                format!("In frame {frame}, {others}{last}.")
            }
        }
    }

    /// What the simulator says, in the form of a step's `answer:`.
    pub async fn read(&self, mut setting: Setting, pc: Option<Address>) -> Result<String, Problem> {
        let view = ask(ShowStack { setting: setting.clone(), focus: Focus::default() }).await?;
        Ok(match *self {
            Self::Selection => pc.map(|pc| pc.to_string()).unwrap_or_default(),
            Self::Backtrace => backtrace(&view),
            Self::Stop => view.stop.reason,
            Self::Frame(frame) | Self::Watches(frame, _) | Self::Variables(frame, _)
                if frame >= view.frames.len() =>
            {
                NO_FRAME.to_owned()
            }
            Self::Frame(frame) => view.frames[frame].location.clone(),
            Self::Watches(frame, ref watches) => {
                Rc::make_mut(&mut setting.scenario).watches.clone_from(watches);
                let values = ask(InspectFrame { setting, frame }).await?.watches;
                numbers(values.iter().map(|value| value.as_deref().ok()))
            }
            Self::Variables(frame, ref names) => {
                let variables = ask(InspectFrame { setting, frame }).await?.variables;
                let named = |name: &str| variables.iter().find(|variable| variable.name == name);
                numbers(names.iter().map(|name| named(name).map(|found| found.value.as_str())))
            }
        })
    }
}

/// The functions of the walk, ending in `?` if it lost its way.
fn backtrace(view: &StackView) -> String {
    let names = view.frames.iter().filter_map(|frame| frame.location.split('+').next());
    let mut names: Vec<_> = names.take_while(|name| !is_number(name)).collect();
    if !view.stop.is_complete() || names.len() < view.frame_count {
        names.push("?");
    }
    names.join(" ← ")
}

/// The number that each value begins with.
fn numbers<'a>(values: impl Iterator<Item = Option<&'a str>>) -> String {
    let words = values.map(|value| value?.split(' ').next().filter(|word| is_number(word)));
    words.map(|word| word.unwrap_or(UNKNOWN)).collect::<Vec<_>>().join(", ")
}

fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// A step's `edit:`: the experiment that tests a prediction, or one way to reach a goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    Word(u64, u64),
    Register(Register, u64),
    Method(Method),
    Select(Address),
}

impl Edit {
    pub fn parse(text: &str) -> Option<Self> {
        Some(match text.split(' ').collect::<Vec<_>>()[..] {
            ["word", address, "=", value] => Self::Word(hex(address)?, hex(value)?),
            ["register", _, number, "=", value] => {
                Self::Register(Register(number.parse().ok()?), hex(value)?)
            }
            ["method", key] => Self::Method(Method::from_key(key)?),
            ["select", address] => Self::Select(Address(hex(address)?)),
            _ => return None,
        })
    }

    pub fn applied_to(self, scenario: &Scenario) -> Scenario {
        let mut scenario = scenario.clone();
        match self {
            Self::Word(address, value) => {
                scenario.edits.words.insert(address, value);
            }
            Self::Register(register, value) => {
                scenario.edits.registers.insert(register, value);
            }
            Self::Method(method) => scenario.method = method,
            Self::Select(_) => {}
        }
        scenario
    }
}

/// Whether two scenarios give the same walk. Their watches may differ.
pub fn walk_alike(one: &Scenario, other: &Scenario) -> bool {
    (&one.source, &one.edits, one.method) == (&other.source, &other.edits, other.method)
}
