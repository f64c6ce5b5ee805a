//! ARM's own unwind directives, `.fnstart` to `.fnend`, which fill `.ARM.exidx` and `.ARM.extab`.
//!
//! Source: "Using as", "ARM Unwinding Tutorial", and the Exception Handling ABI, section 10.3.
//!
//! The directives follow the prologue, but the opcodes undo it, so they come out in reverse.

use crate::cpu::{Context, arm};
use crate::error::{Problem, Result};
use crate::expr::Expr;
use crate::object::uleb128;
use crate::object::{Field, Filler, LateProblem, Object, Piece, Position, Section, Stream};
use crate::syntax::{Statement, operands};
use object::elf;

const FINISH: u8 = 0xb0;
const STACK_POINTER: u32 = 13;
const IP: u32 = 12;
const PC: u32 = 15;
const SHF_LINK_ORDER: u64 = 0x80;
const PREL31: Field =
    Field::distance(4, 31, 1, |value| value as u64 & 0x7fff_ffff).relocated_by(elf::R_ARM_PREL31);

#[derive(Default)]
pub(crate) struct Index(Option<Entry>);

struct Entry {
    opener: Statement,
    start: Position,
    stream: Stream,
    /// In the order of the directives.
    opcodes: Vec<Vec<u8>>,
    frame_size: i64,
    /// Padding that has no opcode yet, as more may follow.
    pending: i64,
    /// The frame pointer, and how far below the top of the frame it points.
    frame_pointer: Option<(u32, i64)>,
    /// The same for the register that `.movsp` named.
    copy: Option<(u32, i64)>,
    personality: Option<Expr>,
    personality_index: Option<u8>,
    cannot_unwind: bool,
    /// Where `.handlerdata` put the table entry.
    table: Option<Position>,
}

impl Index {
    /// `None` if `name` is not one of these directives.
    pub fn directive(
        &mut self,
        name: &str,
        rest: &str,
        context: &mut Context,
    ) -> Option<Result<()>> {
        const INSIDE: &str = ".fnend .cantunwind .personality .personalityindex .handlerdata \
            .save .vsave .pad .setfp .movsp .unwind_raw";
        if name == ".fnstart" {
            return Some(self.start(&mut context.object));
        }
        INSIDE.split(' ').find(|&known| known == name)?;
        let Some(entry) = &mut self.0 else {
            return Some(Err(Problem::NotOpened(name.to_owned(), ".fnstart")));
        };
        if name == ".fnend" {
            return self.0.take().map(|entry| entry.finish(context));
        }
        Some(entry.directive(name, rest, context))
    }

    fn start(&mut self, object: &mut Object) -> Result<()> {
        if let Some(entry) = &self.0 {
            return Err(Problem::StillOpen(".fnstart", entry.opener.written().line));
        }
        self.0 = Some(Entry {
            opener: object.statement.clone(),
            start: object.here(),
            stream: object.stream,
            opcodes: Vec::new(),
            frame_size: 0,
            pending: 0,
            frame_pointer: None,
            copy: None,
            personality: None,
            personality_index: None,
            cannot_unwind: false,
            table: None,
        });
        Ok(())
    }

    pub fn unclosed(&self) -> Option<LateProblem> {
        Some((self.0.as_ref()?.opener.clone(), Problem::NotClosed(".fnstart".into(), ".fnend")))
    }
}

impl Entry {
    fn directive(&mut self, name: &str, rest: &str, context: &mut Context) -> Result<()> {
        let register =
            |text| arm::register(text).ok_or_else(|| Problem::expected("a register", text));
        match (name, &operands(rest)[..]) {
            (".cantunwind", []) => self.cannot_unwind = true,
            (".personality", [routine]) => self.personality = Some(context.expr(routine)?),
            (".personalityindex", [index]) => {
                self.personality_index = Some(context.constant(index)? as u8 & 15)
            }
            (".handlerdata", []) => self.table = Some(self.write_table(context)?),
            (".save" | ".vsave", [list]) => self.save(list, name == ".save")?,
            (".pad", [size]) => {
                let size = offset(&[size], context)?;
                self.frame_size += size;
                self.pending += size;
            }
            (".setfp", [pointer, base, more @ ..]) => {
                let from = match (register(base)?, self.frame_pointer.or(self.copy)) {
                    (STACK_POINTER, _) => self.frame_size,
                    (base, Some((known, depth))) if base == known => depth,
                    _ => {
                        return Err(Problem::expected(
                            "sp, or the register of the last .movsp or .setfp",
                            base,
                        ));
                    }
                };
                let depth = from - offset(more, context)?;
                self.frame_pointer = Some((register(pointer)?, depth));
            }
            (".movsp", [pointer, more @ ..]) => {
                let number = register(pointer)?;
                if [STACK_POINTER, PC].contains(&number) {
                    return Err(Problem::expected("a register other than sp and pc", pointer));
                } else if self
                    .frame_pointer
                    .or(self.copy)
                    .is_some_and(|(it, _)| it != STACK_POINTER)
                {
                    return Err(Problem::OutOfRange(
                        name.to_owned(),
                        "the frame already has a base other than sp",
                    ));
                }
                self.add(vec![0x90 | number as u8], 0);
                self.copy = Some((number, self.frame_size - offset(more, context)?));
            }
            (".unwind_raw", [size, bytes @ ..]) => {
                let bytes = bytes.iter().map(|byte| Ok(context.constant(byte)? as u8));
                self.add(bytes.collect::<Result<_>>()?, offset(&[size], context)?);
            }
            _ => return Err(Problem::expected("this directive's operands", rest)),
        }
        Ok(())
    }

    fn add(&mut self, opcode: Vec<u8>, size: i64) {
        self.flush();
        self.opcodes.push(opcode);
        self.frame_size += size;
    }

    fn flush(&mut self) {
        let short = |size: i64| ((size - 4) >> 2) as u8;
        match std::mem::take(&mut self.pending) {
            0 => {}
            size @ 0x201.. => {
                self.opcodes.push([vec![0xb2], uleb128((size - 0x204).max(0) as u64 >> 2)].concat())
            }
            size @ 0x101.. => self.opcodes.push(vec![short(size - 0x100), 0x3f]),
            size @ 1.. => self.opcodes.push(vec![short(size)]),
            size => {
                let whole = (-size - 1) / 0x100;
                self.opcodes.extend((0..whole.min(1024)).map(|_| vec![0x7f]));
                self.opcodes.push(vec![0x40 | short(-size - 0x100 * whole)]);
            }
        }
    }

    /// With `is_fstmx`, `d` registers are taken to be stored with a word of padding.
    fn save(&mut self, list: &str, is_fstmx: bool) -> Result<()> {
        // The authentication code is pushed from ip, and so lies where ip would.
        let with_ip = list.to_ascii_lowercase().replace("ra_auth_code", "ip");
        if let Some(mask) = arm::register_list(&with_ip) {
            if with_ip.len() == list.len() {
                self.save_core(mask);
            } else {
                self.save_core(mask & !0 << (IP + 1));
                self.add(vec![0xb4], 4);
                self.save_core(mask & !(!0 << IP));
            }
            return Ok(());
        }
        let doubles = arm::vector_list(list).filter(|list| list.is_double);
        let list =
            doubles.ok_or_else(|| Problem::expected("a list of core or `d` registers", list))?;
        let end = list.first + list.count;
        if is_fstmx {
            let opcode = match (list.first, list.count - 1) {
                _ if end > 16 => {
                    return Err(Problem::expected("`.vsave`, for d16 to d31", ".save"));
                }
                (8, more) => vec![0xb8 | more as u8],
                (first, more) => vec![0xb3, (first << 4 | more) as u8],
            };
            self.add(opcode, 8 * i64::from(list.count) + 4);
            return Ok(());
        }
        for (opcode, first, end) in
            [(0xc8, list.first.max(16), end), (0xc9, list.first, end.min(16))]
        {
            if first < end {
                self.add(
                    vec![opcode, ((first % 16) << 4 | (end - first - 1)) as u8],
                    8 * i64::from(end - first),
                );
            }
        }
        Ok(())
    }

    fn save_core(&mut self, mut mask: u32) {
        // Straight after `.movsp ip`, a saved ip is the caller's sp.
        let is_copied = self.opcodes.last() == Some(&vec![0x90 | IP as u8]) && self.copy.is_some();
        if is_copied && mask >> IP & 3 == 1 {
            self.opcodes.pop();
            (mask, self.pending) = (mask ^ 3 << IP, 0);
        }
        let run = (mask >> 4).trailing_ones().min(8);
        let size = |mask: u32| 4 * i64::from(mask.count_ones());
        let others = mask & 0xfff0 & !(((1 << run) - 1) << 4);
        if run > 0 && others & !(1 << 14) == 0 {
            self.add(vec![0xa0 | (others >> 11) as u8 | (run - 1) as u8], size(mask & 0xfff0));
        } else if mask & 0xfff0 != 0 {
            self.add(vec![0x80 | (mask >> 12) as u8, (mask >> 4) as u8], size(mask & 0xfff0));
        }
        if mask & 15 != 0 {
            self.add(vec![0xb1, mask as u8 & 15], size(mask & 15));
        }
    }

    fn bytes(&mut self) -> Vec<u8> {
        if let Some((register, depth)) = self.frame_pointer.take() {
            self.pending += depth - self.frame_size;
            self.add(vec![0x90 | register as u8], 0);
        }
        self.flush();
        self.opcodes.iter().rev().flatten().copied().collect()
    }

    fn is_short(&mut self) -> bool {
        self.personality.is_none()
            && self.personality_index.unwrap_or(0) == 0
            && self.bytes().len() <= 3
    }

    /// The opcodes behind their header, as whole words.
    fn words(&mut self) -> Result<Piece> {
        let opcodes = self.bytes();
        let more_words = |header: usize| {
            u8::try_from((header + opcodes.len()).div_ceil(4) - 1).map_err(|_| {
                Problem::OutOfRange(".fnend".into(), "an entry holds 255 words of opcodes")
            })
        };
        let is_short = self.is_short();
        let mut bytes = match &self.personality {
            Some(_) => vec![more_words(1)?],
            None if is_short => vec![0x80],
            None => vec![0x80 | self.personality_index.unwrap_or(1), more_words(2)?],
        };
        bytes.extend(opcodes);
        bytes.resize(bytes.len().next_multiple_of(4), FINISH);
        bytes.chunks_mut(4).for_each(<[u8]>::reverse);
        let routine = self.personality.clone().map(|routine| Piece::field(PREL31, routine));
        Ok(routine.unwrap_or_default().then(bytes))
    }

    fn enter(&self, prefix: &str, flags: u64, object: &mut Object) {
        let code = &object.section(self.stream.0).name;
        let name = format!("{prefix}{}", if code == ".text" { "" } else { code });
        object.stream = (object.section_named(&name, &format!("{:?}", self.stream.0), flags), 0);
    }

    fn write_table(&mut self, context: &mut Context) -> Result<Position> {
        self.enter(".ARM.extab", Section::ALLOC, &mut context.object);
        context.align(4, u64::MAX, Filler::Byte(0))?;
        let start = context.object.here();
        context.object.append(self.words()?)?;
        Ok(start)
    }

    fn finish(mut self, context: &mut Context) -> Result<()> {
        if self.table.is_none() && !self.cannot_unwind && !self.is_short() {
            self.table = Some(self.write_table(context)?);
            context.object.append([0; 4].into())?;
        }
        let content = match self.table {
            _ if self.cannot_unwind => 1u32.to_le_bytes().into(),
            Some(table) => Piece::field(PREL31, Expr::At(table)),
            None => self.words()?,
        };
        let object = &mut context.object;
        self.enter(".ARM.exidx", Section::ALLOC | SHF_LINK_ORDER, object);
        let section = object.current_section();
        (section.describes, section.alignment) = (Some(self.stream.0), 4);
        object.append(Piece::field(PREL31, Expr::At(self.start)).then(content))?;
        object.stream = self.stream;
        Ok(())
    }
}

/// An optional `#offset`.
fn offset(operand: &[&str], context: &mut Context) -> Result<i64> {
    let Some(text) = operand.first() else { return Ok(0) };
    match i32::try_from(context.constant(text.trim_start_matches('#'))?) {
        Ok(number) if number % 4 == 0 => Ok(number.into()),
        _ => Err(Problem::OutOfRange((*text).to_owned(), "it must be a 32-bit multiple of 4")),
    }
}
