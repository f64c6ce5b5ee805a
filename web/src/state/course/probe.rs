//! What an exercise asks the simulator.

pub const NO_FRAME: &str = "no such frame";

/// A step's `ask:`.
#[derive(Clone, Debug, PartialEq)]
pub enum Probe {
    Selection,
    Backtrace,
    /// The reason why the walk ends.
    Stop,
    /// The landing pads that the throw enters, and its outcome.
    Throw,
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
            "throw" => Self::Throw,
            "frame" => Self::Frame(frame?),
            "watch" => Self::Watches(frame?, names?),
            "variable" => Self::Variables(frame?, names?),
            _ => return None,
        })
    }

    pub fn frame(&self) -> Option<usize> {
        match *self {
            Self::Frame(frame) | Self::Watches(frame, _) | Self::Variables(frame, _) => Some(frame),
            Self::Selection | Self::Backtrace | Self::Stop | Self::Throw => None,
        }
    }

    /// A reading as a sentence, with code between backticks.
    pub fn describe(&self, reading: &str) -> String {
        match self {
            Self::Frame(frame) | Self::Watches(frame, _) | Self::Variables(frame, _)
                if reading == NO_FRAME =>
            {
                format!("The walk does not reach frame {frame}.")
            }
            Self::Selection => format!("You have selected `{reading}`."),
            Self::Backtrace => format!("The backtrace is `{reading}`."),
            Self::Throw => format!("The exception's route is `{reading}`."),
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
}
