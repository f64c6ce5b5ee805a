//! Reads registers and memory from core files, debugger text and scenario files.
#![doc(hidden)]
