//! The views of a file and of one function.
