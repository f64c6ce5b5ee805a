//! Checks unwind tables against machine code and against each other.
#![doc(hidden)]
