//! Finds out what a file is, unwraps it, and joins a debug file to its binary.

use std::io::Read;
use std::sync::Arc;

use object::elf::{ELFMAG, PT_NOTE, SHT_NOTE};
use object::read::ReadCache;
use object::read::archive::ArchiveFile;
use unwind_isa::Target;
use unwind_protocol::Address;
use unwind_protocol::hex_bytes;

use crate::image::elf::{HeaderError, Headers, build_id};
use crate::image::inflate::{Codec, TooLarge};
use crate::image::packed_core::{self, PackedCore};
use crate::image::{DebugLink, FileKind, Image, Section, Segment};
use crate::problem::{Problem, ProblemKind};
use crate::program::Program;
use crate::source::{Source, Stream, Window};

/// A file may be compressed this many times over.
const MAX_WRAPPERS: usize = 3;
const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";

/// Why a file, or a member of an archive, is no program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct OpenError {
    pub name: String,
    pub cause: Refusal,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Header(#[from] HeaderError),
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    #[error(
        "the core claims {0} bytes, past the limit of {limit} GiB for a compressed one; decompress it first",
        limit = packed_core::MAX_SIZE >> 30
    )]
    CoreSize(u64),
    #[error("it is compressed more than {MAX_WRAPPERS} times over")]
    TooManyWrappers,
    /// What a decompressor or the reader of archives met.
    #[error("{0}")]
    Damaged(String),
    #[error("the file is empty")]
    Empty,
    #[error("the file is truncated: it has only {0} bytes of an ELF header")]
    CutMagic(usize),
    #[error("not an ELF file: it is {0}")]
    Foreign(&'static str),
    #[error("not an ELF file: it starts with the bytes {}, not 7f454c46", hex_bytes(.0))]
    UnknownMagic(Vec<u8>),
    #[error("this is an ar archive, not one ELF file")]
    IsArchive,
    #[error(
        "this is a core file, which holds a stack but no unwind tables; give its executable too"
    )]
    IsCore,
}

/// A named file.
#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub source: Arc<dyn Source>,
}

/// What a file turned out to be, once any compression is undone.
pub enum Opened {
    Elf(Box<Elf>),
    Archive(Archive),
    /// Neither. It may hold a stack or a link; the error says why it is no program.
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

    fn error(&self, cause: impl Into<Refusal>) -> OpenError {
        OpenError { name: self.name.clone(), cause: cause.into() }
    }

    fn head(&self) -> Result<Vec<u8>, OpenError> {
        let head = self.source.read_up_to(0, 0x210);
        head.map_err(|error| self.error(HeaderError::Unreadable(error.to_string())))
    }

    /// Whether it starts as an ELF file does that is no core, or as an archive that holds one.
    /// Only that much of it is decompressed.
    pub fn holds_code(&self) -> bool {
        let head = self.inflated_head();
        if head.starts_with(ARCHIVE_MAGIC) {
            let is_elf = |it: &Member| it.input.head().is_ok_and(|it| it.starts_with(&ELFMAG));
            let opened = self.clone().open();
            return matches!(opened, Ok(Opened::Archive(it)) if it.members.iter().any(is_elf));
        }
        let is_core = |headers: Headers| headers.kind == FileKind::Core;
        head.starts_with(&ELFMAG)
            && !Headers::read(&(Arc::new(head) as Arc<dyn Source>)).is_ok_and(is_core)
    }

    /// Its first bytes, once any compression is undone.
    pub fn inflated_head(&self) -> Vec<u8> {
        let mut head = self.head().unwrap_or_default();
        if let Some(codec) = Codec::of_file(&head) {
            let room = std::mem::take(&mut head).len().max(64) as u64;
            // What was poured before any damage still tells.
            codec.pour(&*self.source, room, &mut head).ok();
        }
        head
    }

    /// The build id of an ELF file that is not compressed, from its headers and notes alone.
    pub fn build_id(&self) -> Option<Vec<u8>> {
        const MAX_NOTES: u64 = 64 << 10;
        self.source.read_up_to(0, 4).ok().filter(|magic| *magic == ELFMAG)?;
        let Headers { target, kind, segments, sections, .. } = Headers::read(&self.source).ok()?;
        let in_section = |section: &Section| build_id(target, 4, &section.load().0);
        let in_segment = |segment: &Segment| {
            let notes = self.source.read_up_to(segment.offset, segment.file_size.min(MAX_NOTES));
            build_id(target, segment.alignment, &notes.ok()?)
        };
        let mut notes = sections.iter().filter(|it| it.kind == SHT_NOTE.0 && it.size <= MAX_NOTES);
        let mut segments =
            segments.iter().filter(|it| it.kind == PT_NOTE.0 && kind != FileKind::Core);
        notes.find_map(in_section).or_else(|| segments.find_map(in_segment))
    }

    /// Opens a file that must be one ELF program or library.
    pub fn open_elf(self) -> Result<Elf, OpenError> {
        match self.open()? {
            Opened::Elf(elf) => Ok(*elf),
            Opened::Archive(archive) => {
                Err(OpenError { name: archive.name, cause: Refusal::IsArchive })
            }
            Opened::Other(_, error) => Err(error),
        }
    }

    pub fn open_program(self) -> Result<Program, OpenError> {
        Ok(self.open_elf()?.into_program(None))
    }

    pub fn open(self) -> Result<Opened, OpenError> {
        self.open_near(None)
    }

    /// For one lookup: see [`Program::knows_all_of`].
    pub fn open_near(mut self, near: Option<Address>) -> Result<Opened, OpenError> {
        let (mut head, mut wrappers, mut damage) = (self.head()?, Vec::new(), None);
        while let Some(codec) = Codec::of_file(&head) {
            if wrappers.len() == MAX_WRAPPERS {
                return Err(self.error(Refusal::TooManyWrappers));
            }
            if let Some(core) = PackedCore::open(codec, &self.source) {
                self.source = Arc::new(core.map_err(|size| self.error(Refusal::CoreSize(size)))?);
                return Ok(Opened::Other(self.clone(), self.error(Refusal::IsCore)));
            }
            let inflated = codec.inflate(&*self.source, None).map_err(|cause| self.error(cause))?;
            wrappers.push(codec.name());
            damage = damage.or(inflated.failure);
            self.source = Arc::new(inflated.bytes);
            head = self.head()?;
        }
        if head.starts_with(ARCHIVE_MAGIC) {
            let archive = archive(&self)?;
            return Ok(Opened::Archive(Archive { damage: damage.or(archive.damage), ..archive }));
        }
        let blame = |cause| self.error(damage.clone().map_or(cause, Refusal::Damaged));
        if !head.starts_with(&ELFMAG) {
            return Ok(Opened::Other(self.clone(), blame(what_it_is(&head))));
        }
        let mut image = Image::load(&self.source, near).map_err(|cause| blame(cause.into()))?;
        if image.kind == FileKind::Core {
            return Ok(Opened::Other(self.clone(), self.error(Refusal::IsCore)));
        }
        image.problems.splice(..0, damage.map(Problem::damage));
        Ok(Opened::Elf(Box::new(Elf { input: self, image, wrappers })))
    }
}

/// An ELF file that has been read, and may yet be given its debug file.
pub struct Elf {
    input: Input,
    image: Image,
    wrappers: Vec<&'static str>,
}

/// What decides whether one ELF file is another's debug file.
#[derive(Clone)]
pub struct Identity {
    input: Input,
    pub target: Target,
    pub build_id: Option<Vec<u8>>,
    pub debug_link: Option<DebugLink>,
    pub is_debug_file: bool,
    /// It holds only what other files' debug info refers to: it is dwz's shared file, or split DWARF.
    pub is_companion: bool,
    pub has_debug_info: bool,
    has_symbols: bool,
}

impl Elf {
    pub fn identity(&self) -> Identity {
        let image = &self.image;
        Identity {
            input: self.input.clone(),
            target: image.target,
            build_id: image.build_id.clone(),
            debug_link: image.debug_link.clone(),
            is_debug_file: image.is_debug_file(),
            is_companion: image.kind == FileKind::Relocatable
                && !image.sections().iter().any(Section::is_code)
                && [".debug_str", ".debug_info.dwo"]
                    .iter()
                    .any(|it| image.section_named(it).is_some()),
            has_debug_info: image.section_named(".debug_line").is_some(),
            has_symbols: image.section_named(".symtab").is_some(),
        }
    }

    /// Joins `debug` to it, or says among its problems why that is not its debug file.
    pub fn into_program(mut self, debug: Option<Elf>) -> Program {
        let mut debug_file = None;
        match debug {
            None => {}
            Some(debug) if self.identity().is_described_by(&debug.identity()) => {
                self.image.adopt(debug.image);
                debug_file = Some(debug.input.name);
            }
            Some(debug) => {
                let reason = match (debug.image.build_id_hex(), self.image.build_id_hex()) {
                    (Some(theirs), Some(ours)) => format!("its build id is {theirs}, not {ours}"),
                    _ => "neither a build id nor a .gnu_debuglink checksum matches".to_owned(),
                };
                let message = format!(
                    "the debug file {} is of another file or build, and was not joined to this one: {reason}",
                    debug.input.name
                );
                self.image.problems.push(Problem::new(ProblemKind::NeedsFile, message));
            }
        }
        Program { wrappers: self.wrappers, debug_file, ..Program::new(self.input.name, self.image) }
    }
}

impl Identity {
    pub fn is_described_by(&self, debug: &Self) -> bool {
        // An unstripped copy serves as a debug file too.
        let adds = debug.is_debug_file
            || debug.has_symbols && !self.has_symbols
            || debug.has_debug_info && !self.has_debug_info;
        if !adds || self.is_debug_file || !self.target.is_like(debug.target) {
            return false;
        }
        match (&self.build_id, &debug.build_id, &self.debug_link) {
            (Some(ours), Some(theirs), _) => ours == theirs,
            (_, _, Some(link)) => checksum(&*debug.input.source) == Some(link.crc),
            _ => false,
        }
    }

    /// Whether `.gnu_debuglink` names that file.
    pub fn names(&self, debug: &Self) -> bool {
        self.debug_link.as_ref().is_some_and(|link| debug.input.name.ends_with(&link.name))
    }
}

fn what_it_is(head: &[u8]) -> Refusal {
    let holds = |offset: usize, magic: &[u8]| {
        head.get(offset..).is_some_and(|rest| rest.starts_with(magic))
    };
    let kind = match head {
        [] => return Refusal::Empty,
        _ if object::elf::ELFMAG.starts_with(head) => return Refusal::CutMagic(head.len()),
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
        _ => return Refusal::UnknownMagic(head[..head.len().min(4)].to_vec()),
    };
    Refusal::Foreign(kind)
}

fn archive(input: &Input) -> Result<Archive, OpenError> {
    let cache = ReadCache::new(Stream::new(&*input.source));
    let file = ArchiveFile::parse(&cache).map_err(|error| {
        input.error(Refusal::Damaged(format!("the ar archive is damaged: {error}")))
    })?;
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
        return Err(input.error(Refusal::Damaged(
            archive.damage.unwrap_or_else(|| "the ar archive has no members".to_owned()),
        )));
    }
    Ok(archive)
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
