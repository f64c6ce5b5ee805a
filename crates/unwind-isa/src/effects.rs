//! Instructions as effects on registers and memory.
