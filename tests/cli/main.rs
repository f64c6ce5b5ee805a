//! The terminal output and the handling of bad input.
