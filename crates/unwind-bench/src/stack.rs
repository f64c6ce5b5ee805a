//! A deep stack whose frames belong to real functions, laid out by gimli's reading of their rows.

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, Reader, RegisterRule, UnwindContext, UnwindSection,
    X86_64,
};

/// The stack pointer of the innermost frame. Every other register starts with it too.
pub const BOTTOM: u64 = 0x7ffc_0000_0000;
/// The frames go round this many functions.
const FUNCTIONS: usize = 1_000;
const MAX_FRAME: i64 = 256;

pub struct Stack {
    /// Innermost first.
    pub pcs: Vec<u64>,
    pub bytes: Vec<u8>,
}

impl Stack {
    pub fn new(table: &EhFrame<impl Reader>, bases: &BaseAddresses, frames: usize) -> Self {
        let chain: Vec<(u64, usize)> =
            bodies(table, bases).into_iter().cycle().take(frames).collect();
        let pcs: Vec<u64> = chain.iter().map(|&(pc, _)| pc).collect();
        let mut bytes = Vec::new();
        for (index, (_, size)) in chain.into_iter().enumerate() {
            bytes.resize(bytes.len() + size - 8, 0x11);
            bytes.extend(pcs.get(index + 1).unwrap_or(&0).to_le_bytes());
        }
        Self { pcs, bytes }
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        let rest = self.bytes.get(address.checked_sub(BOTTOM)? as usize..)?;
        rest.first_chunk().map(|bytes| u64::from_le_bytes(*bytes))
    }
}

/// An address in the longest row of each function, where that row is a plain frame, and its size.
fn bodies(frames: &EhFrame<impl Reader>, bases: &BaseAddresses) -> Vec<(u64, usize)> {
    let (mut bodies, mut context) = (Vec::new(), UnwindContext::new());
    let mut entries = frames.entries(bases);
    while let Some(entry) = entries.next().unwrap() {
        let CieOrFde::Fde(partial) = entry else { continue };
        let fde = partial.parse(EhFrame::cie_from_offset).unwrap();
        let mut table = fde.rows(frames, bases, &mut context).unwrap();
        let rows = std::iter::from_fn(|| table.next_row().unwrap().cloned());
        let row = rows.max_by_key(|row| row.end_address() - row.start_address()).unwrap();
        if let CfaRule::RegisterAndOffset { register: X86_64::RSP, offset: size @ 16..=MAX_FRAME } =
            *row.cfa()
            && row.register(X86_64::RA) == Some(RegisterRule::Offset(-8))
            && row.end_address() - row.start_address() > 8
        {
            bodies.push((row.start_address() + 5, size as usize));
        }
    }
    bodies.truncate(FUNCTIONS);
    bodies
}
