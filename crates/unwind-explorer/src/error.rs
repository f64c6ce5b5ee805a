//! Why a question has no answer.

use unwind_core::code::NoCode;
use unwind_core::{OpenError, ResolveError};
use unwind_link::LinkError;
use unwind_protocol::Format;
use unwind_protocol::message::Problem;
use unwind_stack::StackError;
use unwind_walk::CALLER_LIMIT;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0} is not code, so it cannot be run")]
    NotCode(String),
    #[error(transparent)]
    Run(#[from] unwind_run::StartError),
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Stack(#[from] StackError),
    #[error(transparent)]
    Resolve(#[from] ResolveError),
    #[error("{name}: {cause}")]
    InFile { name: String, cause: Box<Error> },

    #[error("That file has been closed.")]
    Closed,
    #[error("the file changed while it was being read; try again")]
    Changed,
    #[error("That file holds no such program.")]
    NoSuchProgram,
    #[error("it leads to a page of the app, and holds no tables")]
    LinkWithoutTables,
    #[error("this is a program, not a stack; put a core file or a debugger's text before it")]
    NotAStack,
    #[error("only a core file has threads to choose from")]
    NoThreads,

    /// With the file's own account of what it lacks.
    #[error("{0}")]
    NoTables(String),
    #[error("no directive here gives {}; a function's directives go between .cfi_startproc and .cfi_endproc", .0.map_or("an unwind table", Format::section_name))]
    NoDirectives(Option<Format>),
    #[error("no entry covers {0}")]
    NotCovered(String),
    #[error("no row covers {place}: {why}")]
    NoRow { place: String, why: String },
    #[error("No row covers that address: {0}.")]
    OutsideCode(String),
    #[error("{0} functions match: pick one from the list, or give more of its name.")]
    Ambiguous(usize),
    #[error("That entry is not in this file.")]
    NoSuchEntry,
    #[error("This code has no entry.")]
    NoEntry,
    #[error("This entry has no opcodes.")]
    NoOpcodes,
    #[error("No directives can be worked out: {0}.")]
    NotDerivable(String),
    #[error("The checker does not know what the stack holds there.")]
    NoSample,
    #[error(
        "line {0} is not a finding or a summary; a baseline is what `unwindx check --json` printed"
    )]
    NotABaseline(usize),
    #[error("the old build is for {0} and the new one for {1}, so their rules cannot be compared")]
    OtherTarget(String, String),
    #[error("This cannot be opened in the playground: {0}.")]
    NotTranscribed(#[from] NotTranscribed),

    #[error("Select a function to get an example stack.")]
    NoSelection,
    #[error("the stack is not in a throw, so name the type to throw from it")]
    NothingThrown,
    #[error("the program called std::terminate itself, and the stack shows no exception")]
    TerminatedByHand,
    #[error("An example can have at most {CALLER_LIMIT} callers.")]
    TooManyCallers,
    #[error("That is not a hex number, and {0}.")]
    NoAddress(ResolveError),
    #[error("expected REGISTER=0xVALUE or 0xADDRESS=0xVALUE")]
    NotAnEdit,
    #[error("`{text}` is not a word of {target} in hex, with 0x")]
    NotAWord { text: String, target: String },
    #[error("{target} has no register `{name}`")]
    NoSuchRegister { name: String, target: String },
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotTranscribed {
    #[error("it has no assembler for this kind of {0}")]
    NoAssembler(String),
    #[error(transparent)]
    NoCode(#[from] NoCode),
    #[error("it has more than {0} instructions")]
    TooLong(usize),
}

impl Error {
    pub const NOT_A_LINK: Self = Self::Link(LinkError::NotALink);

    /// Says which file is meant, unless the error does already.
    #[must_use]
    pub fn in_file(self, name: &str) -> Self {
        match self {
            Self::Open(_) | Self::InFile { .. } => self,
            cause => Self::InFile { name: name.to_owned(), cause: Box::new(cause) },
        }
    }

    /// The error without the name of its file.
    pub fn cause(&self) -> &Self {
        if let Self::InFile { cause, .. } = self { cause } else { self }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::NoEntry | Error::NoOpcodes => Self::warning(message),
            Error::Link(_) | Error::Stack(StackError::NotOpen(_) | StackError::TargetUnknown) => {
                Self::error(format!("{}{}.", message[..1].to_uppercase(), &message[1..]))
            }
            _ => Self::error(message),
        }
    }
}
