//! A stack to unwind, as the user gave and edited it.
