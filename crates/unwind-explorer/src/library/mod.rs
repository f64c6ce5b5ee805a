//! What other programs may build on. `public-api.txt` lists it, and no line of that may change.

mod answers;
mod error;
mod input;
mod program;

pub use answers::{Backtrace, Checked};
pub use error::{Error, ErrorKind};
pub use input::Input;
pub use program::Program;
