//! The checker's findings.

use std::ops::{AddAssign, Range};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::explore::{EntryId, Overlay, Selection, Subject};
use crate::id::ProgramId;
use crate::question::queries;
use crate::scenario::Scenario;
use crate::{Address, Text};

queries! {
    /// Once the whole program is checked, the findings have the habits that only that shows.
    CheckFunction { subject: Subject, after_program: bool } -> FunctionReport;
    /// All the directives that the code needs, whatever table it has.
    DeriveDirectives { subject: Subject } -> Derivation;
    /// Each `round` after round 0 checks some more functions. To cancel, stop asking.
    /// The answer has the marks from position `marks_from` on.
    CheckProgram { program: ProgramId, round: u32, marks_from: u32 } -> Progress;
    /// A stretch of the findings so far, the most severe first. `checked` tells the rounds apart.
    ListFindings { program: ProgramId, only: Option<Only>, range: Range<u32>, checked: u32 } -> FindingPage;
    /// A stretch of the changes from one build to another. Each `round` checks some more of both.
    DiffBuilds { builds: [ProgramId; 2], round: u32, range: Range<u32> } -> DiffPage;
    /// The stack as it really is at a finding's `pc`, for the simulator to go wrong on.
    Demonstrate { subject: Subject, pc: Address, entry: Option<EntryId> } -> Demonstration;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    /// The name in JSON and SARIF.
    pub fn key(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

macro_rules! kinds {
    ($($name:ident: $severity:ident, $key:literal, $title:literal;)*) => {
        /// In order of severity.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Kind {
            $($name,)*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn severity(self) -> Severity {
                match self {
                    $(Self::$name => Severity::$severity,)*
                }
            }

            /// The name in JSON and SARIF.
            pub fn key(self) -> &'static str {
                match self {
                    $(Self::$name => $key,)*
                }
            }

            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$name => $title,)*
                }
            }
        }
    };
}

kinds! {
    CfaMismatch: Error, "cfa-mismatch", "Wrong CFA";
    ReturnAddressMismatch: Error, "return-address-mismatch", "Wrong return address";
    RegisterMismatch: Error, "register-mismatch", "Wrong callee-saved register";
    SigningMismatch: Error, "signing-mismatch", "Wrong signing state";
    TableMismatch: Error, "table-mismatch", "Two tables disagree";
    MissingFde: Warning, "missing-fde", "No unwind data";
    OverlappingFdes: Warning, "overlapping-fdes", "Overlapping FDEs";
    EmptyFde: Warning, "empty-fde", "Empty FDE";
    LeftoverFde: Warning, "leftover-fde", "FDE of discarded code";
    StaleIndex: Warning, "stale-eh-frame-hdr", "Stale .eh_frame_hdr";
    MissingIndex: Warning, "missing-eh-frame-hdr", "No .eh_frame_hdr";
    StrayLandingPad: Warning, "stray-landing-pad", "Landing pad outside its function";
    UnorderedCallSites: Warning, "unordered-call-sites", "Call sites out of order";
    IllegalSequence: Warning, "illegal-sequence", "Illegal opcode sequence";
    EarlyTerminator: Warning, "early-terminator", "Terminator before the end";
    Damage: Warning, "damage", "Damaged data";
    NotChecked: Note, "not-checked", "Not checked";
    NotInSframe: Note, "not-expressible-in-sframe", "Not expressible in SFrame";
}

/// What an error breaks, the worse first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Impact {
    /// The table is wrong in the row that an unwinder uses for some call.
    Calls,
    BetweenCalls,
}

impl Impact {
    /// The name in JSON and SARIF.
    pub fn key(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::BetweenCalls => "between-calls",
        }
    }

    pub fn consequence(self) -> &'static str {
        match self {
            Self::Calls => "wrong at a call, so it breaks exceptions and every backtrace",
            Self::BetweenCalls => {
                "right at every call, so only profilers, signal handlers and single-stepping suffer"
            }
        }
    }
}

/// A fault that a compiler is known to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Habit {
    GccRealignedFrame,
    GccLargeFrame,
    GccUnsavedLink,
    GccEarlyEpilogue,
    GccSplitEpilogue,
    LlvmLateDirective,
    LlvmBareEpilogue,
    Go,
    OCaml,
    GccProfilingCall,
    GccRestoreRoutine,
    GccLateCondition,
    LlvmEarlyDirective,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    /// Every error has one.
    pub impact: Option<Impact>,
    /// The symbol as stored.
    pub function: Option<String>,
    /// The first address at which a stopped program would unwind wrongly.
    pub pc: Option<Address>,
    /// The instruction that made the table wrong.
    pub blamed: Option<Address>,
    /// The entry at fault.
    pub entry: Option<EntryId>,
    pub message: Text,
    /// What tells it from other findings of its kind, with no address, name or number.
    pub pattern: String,
    /// The habit that has this pattern. Code by hand can have it too.
    pub resembles: Option<Habit>,
    /// Which habit it is, in words, if the file shows that the compiler is to blame.
    pub habit: Option<String>,
    /// The path and the line, from debug info.
    pub source: Option<(String, u64)>,
    /// For an error, the first edit is at `pc`, and any others undo it or mend other paths.
    pub fix: Vec<Edit>,
    /// For an entry with one row: all the directives that it should have, in place of its own.
    pub rewrite: Vec<String>,
}

impl Finding {
    /// Whether it comes from checking one function, and not from the tables' structure.
    pub fn is_of_function(&self) -> bool {
        self.kind.severity() != Severity::Warning || self.kind == Kind::MissingFde
    }

    /// The worst has the least.
    pub fn rank(&self) -> (Severity, Option<Impact>) {
        (self.kind.severity(), self.impact)
    }

    /// Equal for the findings of one pattern.
    pub fn group(&self) -> String {
        let kind = Some(self.kind.key()).filter(|_| self.habit.is_none());
        let pattern = Some(&*self.pattern).filter(|pattern| !pattern.is_empty());
        Vec::from_iter([kind, self.impact.map(Impact::key), pattern].into_iter().flatten())
            .join("/")
    }
}

impl AsRef<Self> for Finding {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// Directives that go just before the instruction at `at`, after any label or directive there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub at: Address,
    /// The place in words, such as "after pop rbx".
    pub place: Text,
    pub directives: Vec<String>,
}

/// In order of weight: a function's verdict is the weightiest of its tables'.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub enum Verdict {
    #[default]
    Agrees,
    NotChecked,
    Disagrees,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionReport {
    pub subject: Subject,
    pub verdict: Verdict,
    /// The verdict in words.
    pub summary: String,
    pub findings: Vec<Finding>,
    /// The true CFA, if the table's is wrong anywhere.
    pub truth: Option<Rc<Overlay>>,
    /// Which versions of SFrame can express the function, where the target has SFrame.
    pub sframe: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Derivation {
    /// What goes between `.cfi_startproc` and `.cfi_endproc`, in order of address.
    pub edits: Vec<Edit>,
    /// Why the edits may not cover all of the code.
    pub caveat: Option<Text>,
}

/// Counts of functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub agree: u32,
    pub disagree: u32,
    pub not_checked: u32,
    /// Those with DWARF rules, on a target that has SFrame.
    pub sframe_tried: u32,
    /// Those of them that SFrame 1, 2 and 3 can express.
    pub sframe_fits: [u32; 3],
}

impl AddAssign for Totals {
    fn add_assign(&mut self, more: Self) {
        self.agree += more.agree;
        self.disagree += more.disagree;
        self.not_checked += more.not_checked;
        self.sframe_tried += more.sframe_tried;
        self.sframe_fits.iter_mut().zip(more.sframe_fits).for_each(|(sum, more)| *sum += more);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub program: ProgramId,
    pub functions: u32,
    pub checked: u32,
    pub totals: Totals,
    /// How many findings there are of each kind that has any.
    pub kinds: Vec<(Kind, u32)>,
    /// Says so if much of the program went unchecked.
    pub caveat: Option<String>,
    /// The start of each function that has errors, with how many.
    pub marks: Vec<(Address, u32)>,
}

impl Progress {
    pub fn is_complete(&self) -> bool {
        self.checked == self.functions
    }
}

/// Narrows the list of findings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Only {
    Kind(Kind),
    /// Every finding of one [`Finding::group`].
    Group(String),
}

/// A larger group of findings is shown by one example.
pub const SMALL_GROUP: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingPage {
    pub total: u32,
    pub first: u32,
    pub items: Vec<FindingItem>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingItem {
    /// As `name+offset`.
    pub place: String,
    /// The code to show for it.
    pub selection: Option<Selection>,
    pub finding: Finding,
    /// The size of its group, if it is listed for all of that.
    pub stands_for: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Demonstration {
    pub scenario: Scenario,
    /// What a right table would have found.
    pub expected: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Changed,
    Added,
    Removed,
}

/// How one function differs between two builds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionChange {
    /// The symbol as stored.
    pub function: Option<String>,
    pub change: Change,
    pub message: String,
    /// Where it starts in the old build and in the new.
    pub starts: [Option<Address>; 2],
}

/// Counts of functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiffTotals {
    pub added: u32,
    pub removed: u32,
    pub changed: u32,
    pub same: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiffPage {
    /// How much of the two builds has been checked.
    pub percent: u32,
    /// `None` until both have been.
    pub totals: Option<DiffTotals>,
    pub first: u32,
    /// With their names demangled.
    pub items: Vec<FunctionChange>,
}
