//! The walkers that ours is measured against. Neither records where a value came from.

use std::ops::Range;

use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, Module, Unwinder};
use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, EndianSlice, LittleEndian, ParsedEhFrameHdr,
    RegisterRule, UnwindContext, UnwindSection,
};
use object::{Object, ObjectSection};

use crate::stack::{BOTTOM, Stack};

type Reader<'a> = EndianSlice<'a, LittleEndian>;

const RSP: usize = 7;
const RIP: usize = 16;

pub struct Library<'a> {
    frames: (Range<u64>, &'a [u8]),
    index: (Range<u64>, &'a [u8]),
}

impl<'a> Library<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let file = object::File::parse(bytes).unwrap();
        let section = |name| {
            let section = file.section_by_name(name).unwrap();
            (section.address()..section.address() + section.size(), section.data().unwrap())
        };
        Self { frames: section(".eh_frame"), index: section(".eh_frame_hdr") }
    }
}

/// The plain way to walk with gimli: search `.eh_frame_hdr`, find the row, apply its rules.
pub struct Gimli<'a> {
    pub frames: EhFrame<Reader<'a>>,
    pub bases: BaseAddresses,
    index: ParsedEhFrameHdr<Reader<'a>>,
}

impl<'a> Gimli<'a> {
    pub fn new(Library { frames, index }: &Library<'a>) -> Self {
        let bases =
            BaseAddresses::default().set_eh_frame(frames.0.start).set_eh_frame_hdr(index.0.start);
        let index = EhFrameHdr::new(index.1, LittleEndian).parse(&bases, 8).unwrap();
        Self { frames: EhFrame::new(frames.1, LittleEndian), bases, index }
    }

    pub fn walk(&self, stack: &Stack) -> Vec<u64> {
        let (index, mut context) = (self.index.table().unwrap(), UnwindContext::new());
        let (mut registers, mut pcs) = ([BOTTOM; RIP + 1], Vec::new());
        registers[RIP] = stack.pcs[0];
        while registers[RIP] != 0 {
            let lookup = registers[RIP] - u64::from(!pcs.is_empty());
            pcs.push(registers[RIP]);
            let (frames, bases) = (&self.frames, &self.bases);
            let row = index
                .unwind_info_for_address(
                    frames,
                    bases,
                    &mut context,
                    lookup,
                    EhFrame::cie_from_offset,
                )
                .unwrap();
            let CfaRule::RegisterAndOffset { register, offset } = *row.cfa() else { break };
            let cfa = registers[usize::from(register.0)].wrapping_add_signed(offset);
            for (register, rule) in row.registers() {
                if let RegisterRule::Offset(offset) = *rule {
                    registers[usize::from(register.0)] =
                        stack.word(cfa.wrapping_add_signed(offset)).unwrap();
                }
            }
            registers[RSP] = cfa;
        }
        pcs
    }
}

/// framehop recovers only rip, rsp and rbp. Like ours, each walk starts with an empty cache.
pub fn framehop<'a>(Library { frames, index }: &Library<'a>) -> impl Fn(&Stack) -> Vec<u64> + 'a {
    let sections = ExplicitModuleSectionInfo {
        eh_frame_svma: Some(frames.0.clone()),
        eh_frame: Some(frames.1),
        eh_frame_hdr_svma: Some(index.0.clone()),
        eh_frame_hdr: Some(index.1),
        ..Default::default()
    };
    let mut unwinder: UnwinderX86_64<&[u8]> = UnwinderX86_64::new();
    unwinder.add_module(Module::new("libc".to_owned(), 0..frames.0.end, 0, sections));
    move |stack| {
        let (pc, mut cache) = (stack.pcs[0], CacheX86_64::new());
        let mut read = |address| stack.word(address).ok_or(());
        let registers = UnwindRegsX86_64::new(pc, BOTTOM, BOTTOM);
        let mut frames = unwinder.iter_frames(pc, registers, &mut cache, &mut read);
        std::iter::from_fn(|| frames.next().ok()?.map(|frame| frame.address())).collect()
    }
}
