//! Finds out what a file is, unwraps it, and pairs debug files with their binaries.

use std::io::Read;
use std::sync::Arc;

use object::read::ReadCache;
use object::read::archive::ArchiveFile;

use crate::image::inflate::Codec;
use crate::image::{FileKind, Image};
use crate::problem::{Problem, ProblemKind};
use crate::program::Program;
use crate::source::{Source, Stream, Window};

/// A file may be compressed this many times over.
const MAX_WRAPPERS: usize = 3;

/// Why a file, or a member of an archive, cannot be used at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct OpenError {
    pub name: String,
    pub cause: String,
}

/// A named file.
#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub source: Arc<dyn Source>,
}

/// What a file turned out to be, once any compression is undone.
pub enum Opened {
    Program(Box<Program>),
    Archive(Archive),
    /// An ELF core file.
    Core(Input),
    /// None of those. It may be text or a raw stack; the error says why it is no program.
    Other(Input, OpenError),
}

pub struct Archive {
    pub name: String,
    /// Each is named `archive(member)`.
    pub members: Vec<Member>,
    /// Why the list of members ends early.
    pub damage: Option<String>,
}

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub input: Input,
}

impl Input {
    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: name.to_owned(), source: Arc::new(bytes) }
    }

    fn error(&self, cause: impl Into<String>) -> OpenError {
        OpenError { name: self.name.clone(), cause: cause.into() }
    }

    fn head(&self) -> Result<Vec<u8>, OpenError> {
        self.source
            .read_up_to(0, 0x210)
            .map_err(|error| self.error(format!("cannot be read: {error}")))
    }

    /// Opens a file that must be one ELF program or library.
    pub fn open_program(self) -> Result<Program, OpenError> {
        let refuse = |name: String, cause: &str| Err(OpenError { name, cause: cause.to_owned() });
        match self.open()? {
            Opened::Program(program) => Ok(*program),
            Opened::Archive(archive) => {
                refuse(archive.name, "this is an ar archive, not one ELF file")
            }
            Opened::Core(input) => refuse(input.name, CORE_HAS_NO_TABLES),
            Opened::Other(_, error) => Err(error),
        }
    }

    pub fn open(self) -> Result<Opened, OpenError> {
        open_all(vec![self]).remove(0).1
    }
}

pub const CORE_HAS_NO_TABLES: &str =
    "this is a core file, which holds a stack but no unwind tables; give its executable too";

/// Opens files that were given together. Each result carries its file's position in `inputs`.
///
/// A debug file that matches one of the binaries is joined to it, and has no result of its own.
pub fn open_all(inputs: Vec<Input>) -> Vec<(usize, Result<Opened, OpenError>)> {
    let mut results = Vec::new();
    let mut binaries = Vec::new();
    for (index, input) in inputs.into_iter().enumerate() {
        match unwrap(input) {
            Ok(Unwrapped::Elf(binary)) => binaries.push((index, binary)),
            Ok(Unwrapped::Done(opened)) => results.push((index, Ok(opened))),
            Err(error) => results.push((index, Err(error))),
        }
    }
    pair_debug_files(&mut binaries);
    for (index, binary) in binaries {
        let Binary { input, image, wrappers, debug_file } = *binary;
        let program = Program { wrappers, debug_file, ..Program::new(input.name, image) };
        results.push((index, Ok(Opened::Program(Box::new(program)))));
    }
    results.sort_by_key(|(index, _)| *index);
    results
}

struct Binary {
    input: Input,
    image: Image,
    wrappers: Vec<&'static str>,
    debug_file: Option<String>,
}

enum Unwrapped {
    Elf(Box<Binary>),
    Done(Opened),
}

fn unwrap(mut input: Input) -> Result<Unwrapped, OpenError> {
    let mut head = input.head()?;
    let mut wrappers = Vec::new();
    let mut damage = None;
    while let Some(codec) = Codec::of_file(&head) {
        if wrappers.len() == MAX_WRAPPERS {
            return Err(
                input.error(format!("it is compressed more than {MAX_WRAPPERS} times over"))
            );
        }
        let inflated = codec.inflate(&*input.source, None).map_err(|cause| input.error(cause))?;
        wrappers.push(codec.name());
        damage = damage.or(inflated.failure);
        input.source = Arc::new(inflated.bytes);
        head = input.head()?;
    }
    if head.starts_with(b"!<arch>\n") {
        let archive = archive(&input)?;
        return Ok(Unwrapped::Done(Opened::Archive(Archive {
            damage: damage.or(archive.damage),
            ..archive
        })));
    }
    if !head.starts_with(&object::elf::ELFMAG) {
        let error = input.error(damage.unwrap_or_else(|| what_it_is(&head)));
        return Ok(Unwrapped::Done(Opened::Other(input, error)));
    }
    let mut image =
        Image::load(&input.source).map_err(|cause| input.error(damage.clone().unwrap_or(cause)))?;
    if image.kind == FileKind::Core {
        return Ok(Unwrapped::Done(Opened::Core(input)));
    }
    image.problems.splice(..0, damage.map(Problem::damage));
    Ok(Unwrapped::Elf(Box::new(Binary { input, image, wrappers, debug_file: None })))
}

fn what_it_is(head: &[u8]) -> String {
    let holds = |offset: usize, magic: &[u8]| {
        head.get(offset..).is_some_and(|rest| rest.starts_with(magic))
    };
    let kind = match head {
        [] => return "the file is empty".to_owned(),
        _ if object::elf::ELFMAG.starts_with(head) => {
            return format!(
                "the file is truncated: it has only {} bytes of an ELF header",
                head.len()
            );
        }
        _ if holds(0x202, b"HdrS") => {
            "a compressed Linux boot image; take vmlinux out of it with extract-vmlinux"
        }
        [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => {
            "a Mach-O file, for macOS or iOS"
        }
        [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, ..=30, ..] | [0xca, 0xfe, 0xba, 0xbf, ..] => {
            "a universal Mach-O file, for macOS or iOS"
        }
        [0xca, 0xfe, 0xba, 0xbe, ..] => "a Java class file",
        [b'M', b'Z', ..] => "a PE file, for Windows or UEFI",
        [0, b'a', b's', b'm', ..] => "a WebAssembly module",
        [b'B', b'C', 0xc0, 0xde, ..] => {
            "LLVM bitcode, which has no machine code yet; build without -flto"
        }
        [b'P', b'K', 3, 4, ..] => "a zip archive; unpack it first",
        [0xed, 0xab, 0xee, 0xdb, ..] => "an RPM package; unpack it first",
        [b'B', b'Z', b'h', ..] => "bzip2 data; decompress it first",
        [b'#', b'!', ..] => "a script",
        _ if holds(257, b"ustar") => "a tar archive; unpack it first",
        _ if holds(0, b"!<thin>\n") => {
            "a thin ar archive, which only names its members; open those"
        }
        _ if holds(0, b"/* GNU ld script") || holds(0, b"INPUT(") || holds(0, b"GROUP") => {
            "a linker script; open the library that it names"
        }
        _ if head.iter().all(|byte| *byte >= b' ' || byte.is_ascii_whitespace()) => {
            "text; assembly goes in the playground, or to `unwindx assemble`"
        }
        _ => {
            let start = unwind_protocol::hex_bytes(&head[..head.len().min(4)]);
            return format!("not an ELF file: it starts with the bytes {start}, not 7f454c46");
        }
    };
    format!("not an ELF file: it is {kind}")
}

fn archive(input: &Input) -> Result<Archive, OpenError> {
    let cache = ReadCache::new(Stream::new(&*input.source));
    let file = ArchiveFile::parse(&cache)
        .map_err(|error| input.error(format!("the ar archive is damaged: {error}")))?;
    let mut archive = Archive { name: input.name.clone(), members: Vec::new(), damage: None };
    for member in file.members() {
        let member = match member {
            Ok(member) => member,
            Err(error) => {
                let count = archive.members.len();
                archive.damage =
                    Some(format!("the ar archive is damaged after member {count}: {error}"));
                break;
            }
        };
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let (offset, size) = member.file_range();
        let source = Arc::new(Window::new(Arc::clone(&input.source), offset, size));
        let input = Input { name: format!("{}({name})", input.name), source };
        archive.members.push(Member { name, input });
    }
    if archive.members.is_empty() {
        return Err(input
            .error(archive.damage.unwrap_or_else(|| "the ar archive has no members".to_owned())));
    }
    Ok(archive)
}

fn pair_debug_files(binaries: &mut Vec<(usize, Box<Binary>)>) {
    let mut index = 0;
    while index < binaries.len() {
        let debug = &binaries[index].1;
        let owner = (0..binaries.len())
            .find(|&other| other != index && binaries[other].1.is_described_by(debug));
        let Some(owner) = owner else {
            index += 1;
            continue;
        };
        let (_, debug) = binaries.remove(index);
        let binary = &mut binaries[owner - usize::from(owner > index)].1;
        binary.image.adopt(debug.image);
        binary.debug_file = Some(debug.input.name);
    }
    let unmatched = binaries.iter().filter(|(_, binary)| binary.image.is_debug_file());
    let unmatched: Vec<_> = unmatched
        .map(|(_, debug)| (debug.input.name.clone(), debug.image.build_id_hex()))
        .collect();
    // Among several binaries, a debug file may belong to none of them.
    let is_a_pair = binaries.len() == 2;
    for (_, binary) in
        binaries.iter_mut().filter(|(_, b)| !b.image.is_debug_file() && b.debug_file.is_none())
    {
        let link = binary.image.debug_link.as_ref().map(|link| link.name.clone());
        let could_match =
            |name: &str| is_a_pair || link.as_ref().is_some_and(|link| name.ends_with(link));
        for (name, theirs) in unmatched.iter().filter(|(name, _)| could_match(name)) {
            let reason = match (theirs, binary.image.build_id_hex()) {
                (Some(theirs), Some(ours)) => format!("its build id is {theirs}, not {ours}"),
                _ => "neither a build id nor a .gnu_debuglink checksum matches".to_owned(),
            };
            let message = format!(
                "the debug file {name} is of another file or build, and was not joined to this one: {reason}"
            );
            binary.image.problems.push(Problem::new(ProblemKind::NeedsFile, message));
        }
    }
}

impl Binary {
    fn is_described_by(&self, debug: &Binary) -> bool {
        let has_symbols = |binary: &Binary| binary.image.section_named(".symtab").is_some();
        // An unstripped copy serves as a debug file too.
        let adds = debug.image.is_debug_file() || has_symbols(debug) && !has_symbols(self);
        if !adds
            || self.image.is_debug_file()
            || self.debug_file.is_some()
            || self.image.target != debug.image.target
        {
            return false;
        }
        match (&self.image.build_id, &debug.image.build_id, &self.image.debug_link) {
            (Some(ours), Some(theirs), _) => ours == theirs,
            (_, _, Some(link)) => checksum(&*debug.input.source) == Some(link.crc),
            _ => false,
        }
    }
}

fn checksum(source: &dyn Source) -> Option<u32> {
    let mut hasher = crc32fast::Hasher::new();
    let (mut stream, mut buffer) = (Stream::new(source), vec![0; 1 << 20]);
    loop {
        match stream.read(&mut buffer).ok()? {
            0 => return Some(hasher.finalize()),
            count => hasher.update(&buffer[..count]),
        }
    }
}
