//! Why a source gives no stack at all. Lesser faults are notes on the capture.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StackError {
    #[error("the stack is in {0}, which is not open")]
    NotOpen(String),
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("the file is empty")]
    Empty,
    #[error("this is neither a core file nor text; give a raw stack image as FILE@0xADDRESS")]
    NotText,
    #[error("this is neither an ELF core file nor a minidump")]
    NotCore,
    #[error("the core file is truncated inside its headers")]
    TruncatedHeaders,
    #[error("the core file claims {0} segments, more than the limit of {1}")]
    TooManySegments(u64, u64),
    #[error("the core file is for {0}, whose registers are not known here")]
    UnknownMachine(String),
    #[error("the core file is from {0}; only Linux's are read")]
    UnknownSystem(String),
    #[error(
        "the core file's registers are laid out in an unknown way: NT_PRSTATUS has {size} bytes, \
         and Linux on {target} writes {known}"
    )]
    UnknownLayout { target: String, size: usize, known: usize },
    #[error("the core file holds no thread's registers{0}")]
    NoThreads(&'static str),
    #[error("the minidump is damaged: {0}")]
    BadMinidump(String),
    #[error("the minidump is from {0}; only those of Linux and Android are read")]
    ForeignMinidump(String),
    #[error("the dump is for {0}, whose registers are not known here")]
    UnknownCpu(String),
    #[error("the minidump is larger than the limit of {0} GiB")]
    MinidumpTooLarge(u64),
    #[error("this is not a perf.data file")]
    NotProfile,
    #[error("the profile is damaged: {0}")]
    BadProfile(String),
    #[error("the profile's records are compressed, and such are not read; record it without `-z`")]
    CompressedProfile,
    #[error(
        "the profile has no copies of the stack; record it with `perf record --call-graph dwarf`"
    )]
    NoStackCopies,
    #[error("there is no sample {wanted}; the profile has {count}, numbered from 0")]
    NoSuchSample { wanted: u32, count: u32 },
    #[error("there is no thread {wanted}; the threads are {present}")]
    NoSuchThread { wanted: u32, present: String },
    #[error("the text is larger than the limit of {0} MiB")]
    TextTooLarge(usize),
    #[error(
        "no registers, memory or backtrace were found in the text; in gdb, `info registers` and \
         `x/256gx $sp` (`wx` on a 32-bit CPU) print them{0}"
    )]
    NothingUnderstood(String),
    #[error("the stack does not say which CPU it is from; add its program")]
    TargetUnknown,
    #[error("the list does not say which CPU it is from; add one of its files: {0}")]
    ListWithoutFiles(String),
    #[error("the registers are {stack}'s, but the program is for {program}")]
    WrongTarget { stack: String, program: String },
    #[error("the scenario is of version {0}, and this program reads only version 1")]
    UnknownVersion(u64),
    #[error("the scenario cannot be read: {0}")]
    BadScenario(String),
}
