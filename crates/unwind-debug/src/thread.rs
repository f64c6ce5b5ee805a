//! What the variables of a frame are read from.

use std::sync::Arc;

use unwind_core::Program;
use unwind_isa::Target;
use unwind_protocol::{Address, Register};

/// A stopped thread whose stack has been walked. Frames are numbered from the innermost.
pub trait Thread {
    fn target(&self) -> Target;
    fn standing(&self, frame: usize) -> Option<Standing>;
    fn register(&self, frame: usize, register: Register) -> Option<u64>;
    /// The high 64 bits of a wide register.
    fn upper_half(&self, frame: usize, register: Register) -> Option<u64>;
    fn read(&self, address: u64, buffer: &mut [u8]) -> Option<()>;
    /// Whether some file is mapped at `address`, whether or not it has been added.
    fn is_in_module(&self, address: u64) -> bool;
    /// The file at an address, and the address within it.
    fn program_at(&self, address: u64) -> Option<(&Arc<Program>, Address)>;
}

/// Where a frame stands.
#[derive(Clone, Copy)]
pub struct Standing {
    /// An address within the instruction that is running, or the call that is in progress.
    pub lookup_pc: u64,
    pub cfa: Option<u64>,
    pub is_interrupted: bool,
}
